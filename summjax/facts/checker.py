"""Judges each sentence of a summary against the evidence for it in the source."""

import dataclasses
import functools
import itertools
import logging
import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, overload

from summjax.base.counted_warnings import warn_count
from summjax.base.errors import InputError
from summjax.base.summarizer import Summarizer, Summary, checked_texts
from summjax.facts.calibration import ENGLISH_MODELS, Calibration
from summjax.facts.evidence import Article, Evidence, claims_of
from summjax.knowledge.sentences import is_english

if TYPE_CHECKING:
    from summjax.pretrained.encoder import PretrainedEncoder

logger = logging.getLogger(__name__)

THRESHOLD = 0.5

_PAIRS_AT_A_TIME = 256
_CANDIDATES = 4


@dataclasses.dataclass(frozen=True)
class SentenceVerdict:
    claim: str
    consistent: bool
    probability: float
    evidence: str
    """The source's sentence that covers most of the claim."""
    premise: str
    """All that the model read of the source."""


@dataclasses.dataclass(frozen=True)
class Verdict:
    """One wrong sentence makes a summary wrong, so the first three fields are its weakest sentence's."""

    consistent: bool
    probability: float
    evidence: str
    score: float
    """The mean of the sentences' probabilities. A system's factual score is 100 times the mean of these."""
    sentences: list[SentenceVerdict]

    @staticmethod
    def of(sentences: list[SentenceVerdict]) -> "Verdict":
        if not sentences:  # Saying nothing must not be the way to a perfect score.
            return Verdict(False, 0.0, "", 0.0, [])
        weakest = min(sentences, key=lambda sentence: sentence.probability)
        score = statistics.fmean(sentence.probability for sentence in sentences)
        return Verdict(weakest.consistent, weakest.probability, weakest.evidence, score, sentences)

    def as_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)


class Checker:
    """An entailment model or a trained fact classifier, with the search for evidence before it."""

    def __init__(self, classifier: "PretrainedEncoder", name: str, identify: Callable[[], str] = str) -> None:
        self.classifier, self.name, self._identify = classifier, name, functools.cache(identify)
        self.calibration = Calibration.of(name, classifier.labels)
        self._expects_english = name in ENGLISH_MODELS

    def __repr__(self) -> str:
        """Equal for two checkers only if they give the same verdicts."""
        return f"Checker({self._identify()})"

    @overload
    def check(self, sources: str, summaries: str) -> Verdict: ...  # type: ignore[overload-overlap]
    @overload
    def check(self, sources: str | Iterable[str], summaries: Iterable[str]) -> list[Verdict]: ...
    def check(self, sources: str | Iterable[str], summaries: str | Iterable[str]) -> Verdict | list[Verdict]:
        """A verdict for each summary, or one for one string. A single source serves all the summaries."""
        claims = list(checked_texts(summaries))
        articles = [sources] * len(claims) if isinstance(sources, str) else list(checked_texts(sources))
        if len(articles) != len(claims):
            raise InputError(f"{len(claims):,} summaries need as many sources, not {len(articles):,}")
        verdicts = list(self.stream(zip(articles, claims, strict=True)))
        return verdicts[0] if isinstance(summaries, str) else verdicts

    def stream(self, pairs: Iterable[tuple[str, str]]) -> Iterator[Verdict]:
        """A verdict for each source and summary, in order, holding only a bounded number at a time."""
        remaining, read = iter(pairs), functools.lru_cache(maxsize=8)(Article)
        count = blank = 0
        while batch := list(itertools.islice(remaining, _PAIRS_AT_A_TIME)):
            count, blank = count + len(batch), blank + sum(not all(map(str.strip, pair)) for pair in batch)
            window = [
                [(claim, read(source).evidence(claim)) for claim in claims_of(summary)]
                for source, summary in batch
            ]
            probabilities = self._probabilities([found for claims in window for _, found in claims])
            for claims in window:
                yield Verdict.of([_verdict(claim, found, probabilities[found]) for claim, found in claims])
        warn_count(blank, count, "pairs have an empty source or summary, and so get 0")

    def choosing_for(self, summarizer: Summarizer) -> Summarizer:
        return MostConsistent(summarizer, self)

    def _probabilities(self, evidence: Sequence[Evidence]) -> dict[Evidence, float]:
        probabilities = {found: float(found.verbatim) for found in evidence}
        doubtful = [found for found in probabilities if found.premise and not found.verbatim]
        if self._expects_english and not all(is_english(found.premise) for found in doubtful):
            logger.warning(f"{self.name} reads only English; for other languages, name a multilingual model")
            self._expects_english = False
        logits = self.classifier.logits([(found.premise, found.claim) for found in doubtful])
        return probabilities | dict(zip(doubtful, self.calibration(logits, doubtful).tolist(), strict=True))


def _verdict(claim: str, found: Evidence, probability: float) -> SentenceVerdict:
    return SentenceVerdict(claim, probability >= THRESHOLD, probability, found.sentence, found.premise)


class MostConsistent(Summarizer):
    """Of a search's n best summaries, the one that the source supports best (Falke et al. 2019).

    The runners-up are reported only to a caller who asked for `n_best`.
    """

    def __init__(self, summarizer: Summarizer, checker: Checker) -> None:
        self.summarizer, self.checker = summarizer, checker
        self.own_options = summarizer.own_options

    def _stream(
        self, texts: Iterator[str], sentences: int | None, tokenized: bool | None, options: dict[str, Any]
    ) -> Iterator[Summary]:
        sources, ahead = itertools.tee(texts)
        count = options.get("beam_size", _CANDIDATES) if self.summarizer.takes("n_best") else None
        wider = {"n_best": count} | options
        results = self.summarizer.stream(ahead, sentences=sentences, tokenized=tokenized, **wider)
        return self._chosen(sources, results, reports_others="n_best" in options)

    def _chosen(
        self, sources: Iterable[str], results: Iterable[Summary], reports_others: bool
    ) -> Iterator[Summary]:
        groups, ahead = itertools.tee([best, *(best.alternatives or ())] for best in results)
        verdicts = self.checker.stream(
            (source, each.summary) for group, source in zip(ahead, sources, strict=True) for each in group
        )
        for group in groups:
            judged = [
                dataclasses.replace(each, consistency=next(verdicts).probability, alternatives=None)
                for each in group
            ]
            # The sort is stable, so the search's order decides between equals.
            best, *others = sorted(judged, key=lambda each: -(each.consistency or 0))
            yield dataclasses.replace(
                best,
                source_truncated=group[0].source_truncated,
                alternatives=others if reports_others and others else None,
            )
