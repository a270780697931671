"""Scoring with every metric, those included that need a parser or a model."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from summjax import metrics as plain
from summjax.base.errors import InputError
from summjax.data.files import PathLike
from summjax.metrics import Protocol, names
from summjax.metrics.facts import Judge, Judges, Triples
from summjax.metrics.inputs import References
from summjax.metrics.protocols import find_protocol

if TYPE_CHECKING:
    from summjax.facts.checker import Checker


def score(
    summaries: Sequence[str],
    references: References,
    *,
    protocol: str | Protocol | None = None,
    metrics: str | Sequence[str] | None = None,
    sources: Sequence[str] | None = None,
    checker: "PathLike | Checker | None" = None,
    triples: PathLike | None = None,
) -> dict[str, Any]:
    """Scores each summary against its reference, or its list of references. Sentences are one to a line.

    The result has `count`, an entry for each metric, and the protocol, settings and version that made it.
    `sources` adds measures of copying, repetition and length. `checker` gives the factual score in place
    of the default model, and `triples` gives the relation matching rates in place of the parser.
    """
    chosen = names.choose_metrics(metrics, find_protocol(protocol))
    if triples is not None and not names.need_triples(chosen):
        raise InputError("supplied triples serve only the metric rmr; add it to --metrics")
    if sources is None:  # Before a model is downloaded in vain.
        names.refuse_without_sources(chosen)
    judges = load_judges(protocol, metrics, checker, triples)
    return plain.score(
        summaries, references, protocol=protocol, metrics=metrics, sources=sources, judges=judges
    )


def load_judges(
    protocol: str | Protocol | None,
    metrics: str | Sequence[str] | None,
    checker: "PathLike | Checker | None" = None,
    triples: PathLike | None = None,
) -> Judges:
    """For `summjax.metrics.compare`. Loads only what `metrics` need, and says now if any of it is missing."""
    chosen = names.choose_metrics(metrics, find_protocol(protocol))
    if checker is not None and "factual" not in chosen:
        raise InputError("a checker serves only the metric factual; add it to --metrics")
    return Judges(
        _load_checker(checker) if "factual" in chosen else None,
        _load_extractor(triples) if names.need_triples(chosen) else None,
    )


def _load_checker(model: "PathLike | Checker | None") -> Judge:
    from summjax.facts.checker import Checker
    from summjax.runs.loading import load_checker

    checker = model if isinstance(model, Checker) else load_checker(model)

    def probabilities(pairs: Iterable[tuple[str, str]]) -> Iterator[float]:
        return (verdict.score for verdict in checker.stream(pairs))

    return Judge(checker.name, probabilities)


def _load_extractor(supplied: PathLike | None) -> Judge:
    from summjax.knowledge.extraction import mentions
    from summjax.knowledge.locating import comparable
    from summjax.knowledge.parsing import require_spacy
    from summjax.knowledge.supplied import open_supplied

    def triples(texts: Sequence[str]) -> Iterator[Triples]:
        for found in mentions(texts, supplied=supplied):
            yield {comparable(mention.triple) for mention in found}

    if supplied is None:
        require_spacy()
    else:
        open_supplied(supplied)
    return Judge("parsed" if supplied is None else "supplied", triples)
