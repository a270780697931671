"""A checker against people's labels on FactCC, FRANK and Falke et al.'s pairs, and its speed.

SUMMJAX_DATA=... uv run python -m benchmarks.facts [--model MODEL] [--split validation] [--sets factcc,frank]

Make every choice on `--split validation`. Falke's pairs are a test set only.
"""

import argparse
import json
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.stats import mannwhitneyu

import summjax
from benchmarks.corpora import data_root
from summjax.data.files import read_lines
from summjax.facts.checker import THRESHOLD, Checker

Records = list[dict[str, Any]]


def read(name: str) -> Records:
    return [json.loads(line) for line in read_lines(data_root() / "facts" / f"{name}.jsonl.xz")]


def labelled_sets(split: str) -> Iterator[tuple[str, Records]]:
    yield f"FactCC {split}", read(f"factcc_{split}")
    frank = [record for record in read("frank") if record["split"] == split]
    for corpus in ("cnndm", "xsum"):  # Apart, because the corpus alone nearly tells the label.
        yield f"FRANK {split}, {corpus}", [record for record in frank if record["dataset"] == corpus]


def judge(checker: Checker, records: Records, *fields: str) -> tuple[np.ndarray, float]:
    """The probability of each record's `fields`, and the pairs judged a second."""
    start = time.perf_counter()
    verdicts = checker.stream((record["source"], record[field]) for record in records for field in fields)
    probabilities = np.array([verdict.probability for verdict in verdicts])
    return probabilities.reshape(-1, len(fields)).T, len(probabilities) / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    parser.add_argument("--split", choices=["validation", "test"], default="test")
    parser.add_argument("--sets", default="factcc,frank,falke")
    parser.add_argument("--limit", type=int, help="records of each set, evenly spaced")
    arguments = parser.parse_args()
    checker, sets = summjax.load_checker(arguments.model), tuple(arguments.sets.split(","))

    def sample(records: Records) -> Records:
        return records[:: -(-len(records) // (arguments.limit or len(records)))]

    judge(checker, read("factcc_validation")[:30], "claim")  # Compiles.
    print(f"{checker.name}\n\n| set | size | balanced accuracy | area under ROC | ranked right | pairs/s |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, whole in labelled_sets(arguments.split):
        if name.lower().startswith(sets):
            records = sample(whole)
            (found,), speed = judge(checker, records, "claim")
            labels = np.array([record["consistent"] for record in records])
            right, wrong = found[labels], found[~labels]
            balanced = 50 * (np.mean(right >= THRESHOLD) + np.mean(wrong < THRESHOLD))
            area = 100 * mannwhitneyu(right, wrong).statistic / (len(right) * len(wrong))
            print(f"| {name} | {len(records):,} | {balanced:.1f} | {area:.1f} | | {speed:.1f} |", flush=True)
    if arguments.split == "test" and "falke" in sets:
        records = sample(read("falke"))
        (right, wrong), speed = judge(checker, records, "correct", "incorrect")
        print(f"| Falke | {len(records):,} | | | {100 * np.mean(right > wrong):.1f} | {speed:.1f} |")


if __name__ == "__main__":
    summjax.configure_process()
    main()
