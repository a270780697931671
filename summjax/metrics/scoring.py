"""Scoring one system, and comparing several."""

import importlib.metadata
import logging
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from summjax.base.errors import InputError
from summjax.metrics import facts, inputs, names
from summjax.metrics.bleu import bleu
from summjax.metrics.bootstrap import RESAMPLES, Estimate, Samples, estimate
from summjax.metrics.cider import cider
from summjax.metrics.copying import copying
from summjax.metrics.meteor import meteor
from summjax.metrics.protocols import PROTOCOLS, Protocol, find_protocol
from summjax.metrics.rouge import rouge
from summjax.metrics.tokenizers import TOKENIZERS, bleu_tokenizer
from summjax.text.tokens import mostly_raw

logger = logging.getLogger(__name__)

Result = dict[str, Any]
_Key = tuple[str, str]
"""A metric and one of its fields, such as ("rouge1", "f1")."""


def score(summaries: Sequence[str], references: inputs.References, **options: Any) -> Result:
    """One system, with the options of `compare`. `summjax.score` also loads the `judges`."""
    (result,) = compare([("", summaries)], references, **options)
    del result["model"], result["paired_test"]
    return result


def compare(
    systems: Sequence[tuple[str, Sequence[str]]],
    references: inputs.References,
    *,
    protocol: str | Protocol | None = None,
    metrics: str | Sequence[str] | None = None,
    sources: Sequence[str] | None = None,
    judges: facts.Judges = facts.NO_JUDGES,
) -> list[Result]:
    """For each (name, summaries): `model`, the keys of `score`, and `paired_test` against the first."""
    scorer = _Scorer(references, protocol, metrics, sources, judges)
    results: list[Result] = []
    for name, summaries in systems:
        result, estimates = scorer.score(summaries)
        if not results:
            first_name, baseline, test = name, estimates, None
        else:
            test = {"against": first_name, **_paired_tests(estimates, baseline)}
        results.append({"model": name, **result, "paired_test": test})
    for note in dict.fromkeys(note for result in results for note in result["notes"]):
        logger.warning(note)
    return results


def score_examples(
    summaries: Sequence[str], references: inputs.References, *, protocol: str | Protocol | None = None
) -> dict[str, list[float]]:
    """Each example's ROUGE-1, -2 and -L from 0 to 100: F1, or recall if the protocol reports that."""
    scorer = _Scorer(references, protocol, ["rouge1", "rouge2", "rougeL"], None)
    summaries = inputs.check_texts(summaries, "summaries", len(scorer.references))
    return {
        metric: (samples.columns[:, 0] * samples.scale).tolist()
        for (metric, field), samples in scorer._rouge(summaries, {"notes": [], "settings": {}})
        if field == scorer.protocol.reported
    }


def _paired_tests(estimates: dict[_Key, Estimate], baseline: dict[_Key, Estimate]) -> Result:
    tests: Result = {}
    for (metric, field), ours in estimates.items():
        outcome = ours.against(baseline[metric, field])
        tests.setdefault(metric, {}).update({f"{field}_{key}": value for key, value in outcome.items()})
    return tests


class _Scorer:
    """What stays the same from one system to the next."""

    def __init__(
        self,
        references: inputs.References,
        protocol: str | Protocol | None,
        metrics: str | Sequence[str] | None,
        sources: Sequence[str] | None,
        judges: facts.Judges = facts.NO_JUDGES,
    ) -> None:
        self.protocol, self.judges = find_protocol(protocol), judges
        self.metrics = names.choose_metrics(metrics, self.protocol)
        self.references = inputs.check_references(references)
        self.all_references = [text for texts in self.references for text in texts]
        if sources is not None:
            self.sources = inputs.check_texts(sources, "sources", len(self.references))
            self.metrics += [name for name in names.COPYING if name not in self.metrics]
        else:
            names.refuse_without_sources(self.metrics)
            self.sources = [""] * len(self.references)
        for name in names.FACTS:
            if name in self.metrics and not (judges.checker if name == "factual" else judges.extractor):
                raise InputError(f"the metric {name} needs judges=summjax.scoring.load_judges(...)")

    def score(self, summaries: Sequence[str]) -> tuple[Result, dict[_Key, Estimate]]:
        protocol = self.protocol
        summaries = inputs.check_texts(summaries, "summaries", len(self.references))
        result: Result = {
            "count": len(summaries),
            **{name: {} for name in self.metrics},
            "empty_summaries": sum(not any(map(str.isalnum, text)) for text in summaries),
            "protocol": protocol.name,
            "comparable_with_published": protocol in PROTOCOLS.values()
            and inputs.is_whole_test_set(self.references, protocol),
            "settings": {"resamples": RESAMPLES},
            "notes": [],
            "version": importlib.metadata.version("summjax"),
        }
        samples = dict(
            each for part in (self._rouge, self._others, self._facts) for each in part(summaries, result)
        )
        estimates = dict(zip(samples, estimate(list(samples.values())), strict=True))
        for (metric, field), found in estimates.items():
            value, interval = found.summary(like_perl=protocol.follows_perl and names.is_rouge(metric))
            result[metric] |= {field: value, f"{field}_interval": interval}
        return result, estimates

    def _rouge(self, summaries: list[str], result: Result) -> Iterator[tuple[_Key, Samples]]:
        """Also records in `result` how the scores were made."""
        protocol, references = self.protocol, self.references
        split: list[str] = []
        chosen = [name for name in self.metrics if names.is_rouge(name)]
        if not chosen:
            return
        if {"rougeLsum", "rougeW", "rougeL" if protocol.follows_perl else ""}.intersection(chosen):
            summaries, references, split = inputs.with_sentence_breaks(summaries, references, protocol)
        if split:
            result["notes"].append(
                f"the {' and '.join(split)} have no line breaks, so they were split into sentences for "
                "ROUGE; JSON Lines can hold the true breaks"
            )
        result["notes"] += inputs.cautions(summaries, references, protocol)
        result["settings"] |= {
            "equals": "ROUGE-1.5.5" if protocol.follows_perl else "rouge-score",
            "tokenizer": protocol.tokenizer,
            "stemmer": protocol.stemmer,
            "split_into_sentences": split,
            "max_bytes": protocol.max_bytes,
            "max_words": protocol.max_words,
            "references": "best" if protocol.best_reference else "pooled",
            "reported": protocol.reported,
        }
        for metric, fields in rouge(summaries, references, chosen, protocol).items():
            for field, samples in fields.items():
                yield (metric, field), samples

    def _others(self, summaries: list[str], result: Result) -> Iterator[tuple[_Key, Samples]]:
        """Also records in `result` how the scores were made, and the references' own rates of copying."""
        settings = result["settings"]
        if "bleu" in self.metrics:
            settings["bleu_tokenizer"] = bleu_tokenizer(self.all_references)
            yield ("bleu", "score"), bleu(summaries, self.references, settings["bleu_tokenizer"])
        for name, metric in (("meteor", meteor), ("cider", cider)):
            if name in self.metrics:
                tokenizer = "punctuation" if mostly_raw(self.all_references) else "spaces"
                settings[f"{name}_tokenizer"] = tokenizer
                yield (name, "score"), metric(summaries, self.references, TOKENIZERS[tokenizer])
        if "cider" in self.metrics and len(summaries) == 1:
            result["notes"].append(
                "CIDEr-D weighs n-grams by their rarity among examples, so one example scores 0"
            )
        if chosen := [name for name in self.metrics if name in names.COPYING]:
            measures = copying(summaries, [texts[0] for texts in self.references], self.sources)
            for name in chosen:
                ours, theirs = measures[name]
                result[name]["references"] = None if np.isnan(theirs.mean()) else theirs.mean()
                yield (name, "score"), ours

    def _facts(self, summaries: list[str], result: Result) -> Iterator[tuple[_Key, Samples]]:
        """Also records in `result` who judged, and the counts behind the matching rates."""
        checker, extractor = self.judges
        empty = sum(not source.strip() for source in self.sources)
        if empty and not set(names.FACTS).isdisjoint(self.metrics):
            result["notes"].append(f"{empty:,} of {len(summaries):,} sources are empty, and support nothing")
        if checker and "factual" in self.metrics:
            result["settings"]["checker"] = checker.name
            yield ("factual", "score"), facts.factual(summaries, self.sources, checker)
        if extractor and (chosen := [name for name in self.metrics if name in names.MATCHING_RATES]):
            result["settings"]["triples"] = extractor.name
            hits = facts.relation_hits(summaries, self.sources, extractor)
            for name in chosen:
                result[name] |= dict(zip(facts.HITS, map(int, hits.sum(axis=0)), strict=True))
                yield (name, "score"), facts.matching_rates(hits)[name]
