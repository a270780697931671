"""Triples and unsupported sentences, as far as they can be had on this machine."""

import contextlib
import importlib.util
import logging
from collections.abc import Iterator
from itertools import chain
from typing import Any

from summjax.base.errors import InputError
from summjax.base.extras import extra_advice
from summjax.data.files import PathLike
from summjax.facts.checker import Checker
from summjax.knowledge.extraction import mentions
from summjax.knowledge.sentences import is_english
from summjax.runs.loading import load_checker
from summjax.tools.report.alignment import align

logger = logging.getLogger(__name__)

Example = dict[str, Any]

_GRAPH_WORDS = 400


def add_facts(
    examples: list[Example], most: int, checker: Checker | None, supplied: PathLike | None
) -> list[str]:
    """Adds them to the first `most` examples in English, and returns notes on what is left out."""
    english = [example for example in examples if is_english(example["source"])]
    chosen, notes = english[:most], []
    if len(english) < len(examples):
        notes.append("Only examples in English get a knowledge graph and a fact check.")
    if not chosen:
        return notes
    if not (checker or supplied or importlib.util.find_spec("spacy")):
        logger.info(f"For knowledge graphs and unsupported sentences, {extra_advice('facts')}")
        return [*notes, "Knowledge graphs and unsupported sentences need the extra summjax[facts]."]
    if len(chosen) < len(english):
        notes.append(f"Graphs and fact checks: the first {len(chosen):,} of {len(english):,} examples.")
    logger.info(f"Checking the facts of {len(chosen):,} examples; --no-facts skips this and its download")
    summaries = [summary for example in chosen for summary in example["summaries"]]
    with _or_note("Triples are missing", notes):
        _add_triples(chosen, "source", supplied)
        _add_triples(summaries, "text", supplied)
    with _or_note("No fact check", notes):
        _add_verdicts(chosen, checker or load_checker())
    return notes


@contextlib.contextmanager
def _or_note(lack: str, notes: list[str]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        notes.append(f"{lack}: {error}")
        logger.warning(notes[-1])


def _add_triples(owners: list[dict[str, Any]], field: str, supplied: PathLike | None) -> None:
    found = mentions([owner[field] for owner in owners], supplied=supplied, max_words=_GRAPH_WORDS)
    for owner, stated in zip(owners, found, strict=True):
        owner["triples"] = [{"parts": triple, "places": list(chain(*spans))} for triple, spans in stated]


def _add_verdicts(examples: list[Example], checker: Checker) -> None:
    pairs = [(example["source"], summary) for example in examples for summary in example["summaries"]]
    verdicts = checker.stream((source, summary["text"]) for source, summary in pairs)
    for (_, summary), verdict in zip(pairs, verdicts, strict=True):
        summary["scores"]["support"] = round(100 * verdict.score, 2)
        places = align([sentence.claim for sentence in verdict.sentences], summary["text"])
        summary["unsupported"] = [
            {"place": place, "probability": round(sentence.probability, 2), "evidence": sentence.evidence}
            for sentence, place in zip(verdict.sentences, places, strict=True)
            if place and not sentence.consistent
        ]
