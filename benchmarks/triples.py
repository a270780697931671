"""Triples: F1 on CaRB's development set by its matching rule (Bhardwaj et al. 2019), and speed.

    python -m benchmarks.triples DATA

DATA holds openie/carb_dev.jsonl.xz and cnndm/validation.jsonl.xz.
"""

import argparse
import itertools
import json
import os
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import summjax
from benchmarks.processes import run_summjax
from summjax.data.files import read_lines
from summjax.data.records import read_sources
from summjax.text.sentences import split_sentences

FORMS_OF_BE = frozenset(["be", "is", "am", "are", "was", "were", "been", "being"])
REPORTING = ("said", "told", "added", "adds", "says")  # Their two arguments may come in either order.


class Gold(NamedTuple):
    relation: str
    arguments: list[str]


def match(gold: Gold, triple: Sequence[str]) -> tuple[float, float]:
    """The precision and recall of a triple's words. The gold arguments after the first count as one."""
    subject, relation, object_ = triple
    straight = _match_in_order(gold, relation, [subject, object_])
    if not any(verb in gold.relation for verb in REPORTING):
        return straight
    return max(straight, _match_in_order(gold, relation, [object_, subject]))


def _match_in_order(gold: Gold, relation: str, arguments: list[str]) -> tuple[float, float]:
    first, *others = gold.arguments
    wanted = [Counter(part.split()) for part in [gold.relation, first, *[" ".join(others)] * bool(others)]]
    found = [Counter(part.split()) for part in [relation, *arguments]][: len(wanted)]
    hits = [(want & have).total() for want, have in zip(wanted, found, strict=True)]
    hits[0] += "be" in found[0] - wanted[0] and not FORMS_OF_BE.isdisjoint(wanted[0])
    if not hits[0] or (others and not all(arguments)):
        return 0.0, 0.0
    return sum(hits) / sum(map(Counter.total, found)), sum(hits) / sum(map(Counter.total, wanted))


def carb(golds: Sequence[list[Gold]], found: Sequence[Sequence[Sequence[str]]]) -> tuple[float, float, float]:
    """Precision, recall and F1. A triple may serve the recall of many tuples, but its precision takes one."""
    precision = recall = 0.0
    for tuples, triples in zip(golds, found, strict=True):
        table = [[match(gold, triple) for triple in triples] for gold in tuples]
        recall += sum(max((cell[1] for cell in row), default=0) for row in table)
        cells = sorted((-cell[0], i, j) for i, row in enumerate(table) for j, cell in enumerate(row))
        rows, columns = set[int](), set[int]()
        for negative, i, j in cells:
            if i not in rows and j not in columns:
                rows.add(i)
                columns.add(j)
                precision -= negative
    precision, recall = 100 * precision / sum(map(len, found)), 100 * recall / sum(map(len, golds))
    return precision, recall, 2 * precision * recall / (precision + recall)


def read_gold(path: Path) -> tuple[list[str], list[list[Gold]]]:
    records = [json.loads(line) for line in read_lines(path)]
    golds = [[Gold(each["relation"], each["arguments"]) for each in record["tuples"]] for record in records]
    return [record["sentence"] for record in records], golds


def quality(sentences: list[str], golds: list[list[Gold]]) -> Iterator[str]:
    found = summjax.triples(sentences)
    lower_golds = [[Gold(r.lower(), [a.lower() for a in rest]) for r, rest in each] for each in golds]
    rows = {
        "all": (golds, found),
        "odd lines, which the rules were developed on": (golds[::2], found[::2]),
        "even lines": (golds[1::2], found[1::2]),
        "all, in lower case": (lower_golds, summjax.triples(map(str.lower, sentences))),
    }
    yield "| CaRB dev | sentences | precision | recall | F1 |\n|---|---|---|---|---|"
    for name, (wanted, got) in rows.items():
        yield f"| {name} | {len(got)} | " + " | ".join(f"{value:.1f}" for value in carb(wanted, got)) + " |"


def speed(sentences: list[str], articles: list[str], folder: Path) -> Iterator[str]:
    yield "| timed | sentences | seconds | sentences/s |\n|---|---|---|---|"
    summjax.triples(["This loads the model."])
    start = time.perf_counter()
    summjax.triples(sentences, processes=1)
    yield _row("CaRB dev, model loaded, one process", len(sentences), time.perf_counter() - start)
    count = sum(len(split_sentences(text)) for text in articles)
    for name, texts, size, cache, flags in [
        ("CaRB dev, whole command", sentences, len(sentences), "a", []),
        ("CNN/DM, whole command, one process", articles, count, "b", ["--processes", "1"]),
        ("CNN/DM, whole command, all cores", articles, count, "c", []),
        ("CNN/DM, whole command, from the cache", articles, count, "c", []),
    ]:
        (path := folder / "texts.jsonl").write_text("".join(json.dumps({"source": t}) + "\n" for t in texts))
        done = run_summjax(
            "triples", path, "--json", *flags, environment={"SUMMJAX_CACHE": f"{folder}/{cache}"}
        )
        yield _row(name, size, done.seconds)


def _row(name: str, sentences: int, seconds: float) -> str:
    return f"| {name} | {sentences:,} | {seconds:.1f} | {sentences / seconds:,.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--articles", type=int, default=1000)
    arguments = parser.parse_args()
    sentences, golds = read_gold(arguments.data / "openie/carb_dev.jsonl.xz")
    articles = itertools.islice(
        read_sources(arguments.data / "cnndm/validation.jsonl.xz"), arguments.articles
    )
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SUMMJAX_CACHE"] = folder
        print(*speed(sentences, list(articles), Path(folder)), "", *quality(sentences, golds), sep="\n")


if __name__ == "__main__":
    main()
