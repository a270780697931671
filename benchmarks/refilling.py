"""What refilling a batch gains on unforced lengths, and how long one source takes.

    uv run python -m benchmarks.refilling MODEL DATA [--limit 1024] [--batch-size 32] [--set KEY=VALUE]...

A call with a single batch has nothing to refill it with. Those batches get sources of similar length.
"""

import argparse
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import summjax
from benchmarks.fast import add_decoding_arguments, read_arguments


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float, float]:
    """The result, the seconds and the CPU's seconds."""
    start, used = time.perf_counter(), time.process_time()
    return work(*arguments, **options), time.perf_counter() - start, time.process_time() - used


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    add_decoding_arguments(parser)
    parser.add_argument("--batch-size", type=int, default=32)
    parser.add_argument("--single-calls", type=int, default=200)
    arguments = parser.parse_args()
    sources, _, options = read_arguments(arguments)
    summarizer, size = summjax.load(arguments.model, devices=1), arguments.batch_size
    ordered = sorted(sources, key=lambda source: -len(source.split()))

    def in_calls_of(count: int) -> list[str]:
        calls = (ordered[start : start + count] for start in range(0, len(ordered), count))
        return [text for call in calls for text in summarizer.summarize(call, batch_size=size, **options)]

    print("| batches | a second | CPU seconds | same text |\n|---|---|---|---|")
    first = None
    for name, count in (("wait for their slowest", size), ("refilled", len(ordered))):
        in_calls_of(count)
        summaries, seconds, used = timed(in_calls_of, count)
        first = first or summaries
        same = np.mean(np.array(first) == summaries)
        print(f"| {name} | {len(ordered) / seconds:,.1f} | {used:.2f} | {same:.1%} |", flush=True)
    if single := sources[: arguments.single_calls]:
        summarizer.summarize(single[0], **options)
        times = [1000 * timed(summarizer.summarize, text, **options)[1] for text in single]
        print(f"\nOne source: {np.median(times):.1f} ms in the median, {max(times):.1f} ms at most")


if __name__ == "__main__":
    summjax.configure_process()
    main()
