"""Triples on CaRB's development set: F1 by its matching rule (Bhardwaj et al. 2019), and speed.

python benchmarks/triples.py $SUMMJAX_DATA/openie/carb_dev.jsonl.xz
"""

import json
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from summjax.data.files import read_lines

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
        rows, columns = set(), set()
        for negative, i, j in cells:
            if i not in rows and j not in columns:
                rows.add(i), columns.add(j)  # type: ignore[func-returns-value]
                precision -= negative
    precision, recall = 100 * precision / sum(map(len, found)), 100 * recall / sum(map(len, golds))
    return precision, recall, 2 * precision * recall / (precision + recall)


def read_gold(path: str) -> tuple[list[str], list[list[Gold]]]:
    records = [json.loads(line) for line in read_lines(path)]
    golds = [[Gold(each["relation"], each["arguments"]) for each in record["tuples"]] for record in records]
    return [record["sentence"] for record in records], golds
