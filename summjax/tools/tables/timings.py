"""The results of `bench` as tables for the terminal."""

from typing import Any

from summjax.tools.tables.style import new_table, plain_console

_COSTS = ("of product rate", "compile s", "peak GB")


def print_timings(results: dict[str, Any]) -> None:
    console = plain_console()
    if results["training"]:
        table = new_table("training batch", "examples/s", "source tokens/s", "target tokens/s", *_COSTS)
        for row in results["training"]:
            rates = (row[f"{unit}_per_second"] for unit in ("examples", "source_tokens", "target_tokens"))
            table.add_row(str(row["batch_size"]), *_cells(*rates), *_costs(row))
        console.print(table, "")
    if results["decoding"]:
        headers = ("beam", "summaries/s", "tokens/s", "p50 ms", "p90 ms", "p99 ms", *_COSTS)
        table = new_table("decoding batch", *headers)
        for row in results["decoding"]:
            figures = _cells(
                row["summaries_per_second"], row["tokens_per_second"], *row["latency_ms"].values()
            )
            table.add_row(str(row["batch_size"]), str(row["beam_size"] or ""), *figures, *_costs(row))
        console.print(table, "")
    console.print(
        ", ".join(f"{key}: {value}" for key, value in results.items() if not isinstance(value, list))
    )


def _cells(*values: float) -> list[str]:
    return [f"{value:,.1f}" for value in values]


def _costs(row: dict[str, Any]) -> tuple[str, str, str]:
    share = f"{row['product_share']:.0%}" if "product_share" in row else ""
    return share, f"{row['compile_seconds']:.1f}", f"{row['peak_memory_bytes'] / 2**30:.2f}"
