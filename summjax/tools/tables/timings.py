"""The results of `bench` as tables for the terminal."""

from typing import Any

from summjax.tools.tables.style import new_table, plain_console

_COSTS = ("MFU", "compile s", "peak GB")
_SETTINGS = ("model", "data", "device", "precision", "parameters", "matmul_gigaflops")
_FORCED = (
    "Every summary is forced to {} tokens, decoding.max_length. A trained model that ends sooner is faster: "
    "bench its run, or set that key to its usual length."
)


def print_timings(results: dict[str, Any]) -> None:
    console = plain_console()
    if results["training"]:
        table = new_table("training batch", "examples/s", "source tokens/s", "target tokens/s", *_COSTS)
        for row in results["training"]:
            rates = (row[f"{unit}_per_second"] for unit in ("examples", "source_tokens", "target_tokens"))
            table.add_row(str(row["batch_size"]), *_cells(*rates), *_costs(row))
        console.print(table, "")
    if results["decoding"]:
        headers = ("beam", "summaries/s", "tokens/s", "length", "p50 ms", "p90 ms", "p99 ms", *_COSTS)
        table = new_table("decoding batch", *headers)
        for row in results["decoding"]:
            speeds = row["summaries_per_second"], row["tokens_per_second"]
            figures = _cells(*speeds, row["mean_length"], *row["latency_ms"].values())
            table.add_row(str(row["batch_size"]), str(row["beam_size"] or ""), *figures, *_costs(row))
        console.print(table, "")
        if results["forced_length"]:
            console.print(_FORCED.format(results["forced_length"]), "", sep="\n")
    console.print(", ".join(f"{key}: {results[key]}" for key in _SETTINGS if key in results))


def _cells(*values: float | None) -> list[str]:
    return ["" if value is None else f"{value:,.1f}" for value in values]


def _costs(row: dict[str, Any]) -> tuple[str, str, str]:
    mfu = f"{row['mfu']:.0%}" if "mfu" in row else ""
    return mfu, f"{row['compile_seconds']:.1f}", f"{row['peak_memory_bytes'] / 2**30:.2f}"
