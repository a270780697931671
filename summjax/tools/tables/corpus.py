"""The results of `describe` as tables for the terminal."""

from typing import Any

from summjax.tools.tables.style import new_table, plain_console


def print_corpus(found: dict[str, Any]) -> None:
    counts = new_table("split", "examples", "pairs", "skipped as empty", "also in")
    lengths = new_table("tokens", "mean", "median", "95%", "longest", "limit", "cut", "unknown")
    for name, split in found["splits"].items():
        overlap = ", ".join(f"{other}: {count:,}" for other, count in split["overlap"].items())
        counts.add_row(name, *(f"{split[key]:,}" for key in ("examples", "pairs", "skipped")), overlap)
    for side in ("source", "summary"):
        for name, split in found["splits"].items():
            if row := split.get(side):
                lengths.add_row(
                    f"{side}, {name}",
                    f"{row['mean']:,.1f}",
                    *(f"{row[key]:,}" for key in ("median", "p95", "longest", "limit")),
                    f"{row['cut'] / split['pairs']:.1%}",
                    "" if row["unknown_share"] is None else f"{row['unknown_share']:.1%}",
                )
    console, size = plain_console(), found["vocabulary_size"]
    console.print(counts, "", lengths, "", sep="\n")
    console.print("conventions:", ", ".join(found["conventions"]).replace("_", " ") or "raw, cased")
    console.print("vocabulary:", f"{size:,} tokens" if size else "none, without a training split")
