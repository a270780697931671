"""What a user waits for: one input and many, by command line and in Python, with warm compilation caches.

    SUMMJAX_DATA=... uv run python -m benchmarks.interfaces MODEL:CORPUS...

For example runs/a:gigaword lexrank:xsum lexrank:lcsts. Inputs come from the corpus's validation split.
"""

import argparse
import itertools
import json
import statistics
import tempfile
import time
import timeit
from pathlib import Path

import summjax
from benchmarks.corpora import data_root
from benchmarks.processes import run_summjax
from summjax.data.corpus import Corpus

COLUMNS = (
    "model",
    "inputs",
    "command, one input: s",
    "MB",
    "Python, one input: median ms",
    "slowest ms",
    "command, many: a second",
    "Python, many: a second",
)
_SINGLE_CALLS = 50


def measure(model: str, texts: list[str], folder: Path) -> list[str]:
    one, many = folder / "one.txt", folder / "many.jsonl"
    one.write_text(texts[0], encoding="utf-8")
    many.write_text("".join(json.dumps({"source": text}) + "\n" for text in texts), encoding="utf-8")
    summarizer = summjax.load(model)

    def singly() -> list[float]:
        calls = (lambda text=text: summarizer.summarize(text) for text in texts[:_SINGLE_CALLS])
        return [1000 * timeit.timeit(call, number=1) for call in calls]

    singly()
    summarizer.summarize(texts)
    latencies, start = singly(), time.perf_counter()
    summarizer.summarize(texts)
    rate = len(texts) / (time.perf_counter() - start)
    alone = sorted((run_summjax("summarize", model, one) for _ in range(3)), key=lambda run: run.seconds)[1]
    together = run_summjax("summarize", model, many)
    return [
        f"{alone.seconds:.2f}",
        f"{alone.peak_bytes / 2**20:,.0f}",
        *(f"{value:.1f}" for value in (statistics.median(latencies), max(latencies))),
        *(f"{value:,.0f}" for value in (len(texts) / together.seconds, rate)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="+", metavar="MODEL:CORPUS")
    parser.add_argument("--count", type=int, default=1000, help="the most inputs that count as many")
    arguments = parser.parse_args()
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    for model, _, corpus in (case.rpartition(":") for case in arguments.cases):
        split = Corpus.open(data_root() / corpus).split("validation")
        texts = [record.source for record in itertools.islice(split, arguments.count)]
        with tempfile.TemporaryDirectory() as scratch:
            cells = [f"`{model}`", f"{len(texts):,} of {corpus}", *measure(model, texts, Path(scratch))]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    summjax.configure_process()
    main()
