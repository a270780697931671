"""Text in, summaries out, for every model that writes token by token."""

import bisect
import collections
import copy
import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from jax.sharding import Mesh
from jaxtyping import PyTree

from summjax.base.counted_warnings import warn_count
from summjax.base.errors import InputError
from summjax.base.search_config import FEATURES, SearchConfig
from summjax.base.summarizer import Summarizer, Summary
from summjax.decoding.hypotheses import Hypotheses
from summjax.decoding.weights import for_decoding
from summjax.devices.mesh import replicate
from summjax.models import Model
from summjax.summarizers.batching import BatchedSearch, Row
from summjax.summarizers.long_documents import select
from summjax.summarizers.tokenizer import Output, Part, Request, Tokenizer
from summjax.text.numbers import without_last_number
from summjax.text.scripts import is_mostly_in
from summjax.text.sentences import split_sentences
from summjax.text.stop_words import language_code
from summjax.text.vocabulary import UNKNOWN, warn_of_unknown

_TOKENS_FOR_A_STOP = 2
_WARNINGS = {
    "unreadable": "sources are in a script that the model can't read, and got no summary",
    "cut": "sources were cut to the model's limit of {} tokens",
    "divided": "sources exceed the model's {} tokens and were summarized in parts",
}


@dataclasses.dataclass(frozen=True)
class NeuralSummary(Summary):
    features: dict[str, float] | None = None
    """With feature weights: what one unit of each weight adds to `score`."""


class _Written(NamedTuple):
    """The summary of one part."""

    text: str
    length: int
    ended: bool
    output: Output | None


class NeuralSummarizer(Summarizer):
    def __init__(
        self,
        model: Model,
        params: PyTree,
        tokenizer: Tokenizer,
        defaults: SearchConfig,
        mesh: Mesh,
        in_parts: bool = True,
    ) -> None:
        """`in_parts` is the default of the option that reads a long source whole, and doesn't cut it."""
        self.model, self.tokenizer, self.defaults, self.mesh = model, tokenizer, defaults, mesh
        self.params = replicate(for_decoding(model, params, mesh), mesh)
        self.own_options = tokenizer.options | {"language", "safeguards"}
        self._switches = {"safeguards": True, "in_parts": in_parts}
        self._search = BatchedSearch(
            model,
            self.params,
            tokenizer.max_source_length,
            mesh,
            large_model=tokenizer.pretrained,
            word_order=tokenizer.frequency_ranks,
        )

    def with_references(self, references: Sequence[Sequence[str]]) -> Self:
        """Published scores are those of cut sources."""
        return self._without("in_parts")

    def as_published(self) -> Self:
        return self._without("safeguards")

    def _without(self, switch: str) -> Self:
        other = copy.copy(self)
        other._switches = self._switches | {switch: False}
        return other

    def _stream(
        self, texts: Iterator[str], sentences: int | None, tokenized: bool | None, options: dict[str, Any]
    ) -> Iterator[Summary]:
        request = self._request(sentences, tokenized, options)
        config, rules = request.search, self.tokenizer.rules(request)
        if self.tokenizer.pretrained and config.unknown == "replace":  # Its source has unknown tokens too.
            config = config.model_copy(update={"unknown": "keep"})
        sources = (self._readable(parts, request) for parts in self.tokenizer.encode(texts, request))
        return self._summaries(self._search(sources, config, rules), request)

    def _request(self, sentences: int | None, tokenized: bool | None, options: dict[str, Any]) -> Request:
        own: dict[str, Any] = {key: options.pop(key) for key in self.own_options & options.keys()}
        switches = {key: own.pop(key, default) for key, default in self._switches.items()}
        for key, value in switches.items():
            if not isinstance(value, bool):
                raise InputError(f"decoding: {key} should be true or false, not {value!r}")
        config = self.defaults.with_options(**options)
        config.refuse_unused(options)
        minimum = config.max_length if config.fixed_length else config.min_length
        given = "min_length" in options or options.get("cap_min_length") is False
        firm_minimum = minimum if given or minimum == config.max_length else 0
        language = language_code(own.pop("language", "en"))
        return Request(config, firm_minimum, sentences, tokenized, language, own=own, **switches)

    def _readable(self, parts: list[Part], request: Request) -> tuple[tuple[list[Part], bool], list[Row]]:
        """The parts that the model can read and whether there were others; and their rows for the search."""
        scripts = self.tokenizer.scripts
        kept = [part for part in parts if is_mostly_in(part.text, scripts)] if request.safeguards else parts
        rows = [part.row._replace(min_length=_min_length(part, len(kept), request)) for part in kept]
        return (kept, len(kept) < len(parts)), rows

    def _summaries(
        self, results: Iterator[tuple[tuple[list[Part], bool], list[Hypotheses]]], request: Request
    ) -> Iterator[Summary]:
        counts, n_best = collections.Counter[str](), request.search.n_best
        for (parts, skipped), found in results:
            counts["sources"] += 1
            if not parts:
                counts["unreadable"] += skipped
                yield Summary("", "unreadable_script" if skipped else "empty_source")
                continue
            truncated = skipped or parts[0].row.truncated
            counts["cut"] += truncated
            counts["divided"] += len(parts) > 1
            for part in parts:
                counts["tokens"] += len(part.row.ids)
                counts["unknown"] += part.row.ids.count(UNKNOWN)
            ranks = [rank for rank in range(1, n_best) if all(each.scores[rank] > -np.inf for each in found)]
            others = [self._summary(parts, found, rank, request) for rank in ranks] if n_best > 1 else None
            yield self._summary(parts, found, 0, request, source_truncated=truncated, alternatives=others)
        warn_of_unknown(counts["unknown"], counts["tokens"])
        for kind, what in _WARNINGS.items():
            warn_count(counts[kind], counts["sources"], what.format(self.tokenizer.max_source_length))

    def _summary(
        self, parts: list[Part], found: list[Hypotheses], rank: int, request: Request, **fields: Any
    ) -> Summary:
        config = request.search
        written = [self._write(part, each, rank, request) for part, each in zip(parts, found, strict=True)]
        whole, length, ended, output = written[0]
        if len(parts) > 1:
            texts = [each.text for each in written if each.text]
            whole, length = "\n".join(texts), sum(each.length for each in written)
            ended, output = all(each.ended for each in written), None
            if request.safeguards:
                whole, length = select(texts, self.tokenizer, request)
        if (text := config.within_bytes(whole)) != whole:
            text, ended = without_last_number(text) if request.safeguards else text, False
            if output:
                output = output.first(length := self._length_of(text, output, request))
        if output:
            fields |= self._details(output, found[0], rank, request)
        score = sum(float(each.scores[rank]) for each in found) / len(found)
        return NeuralSummary(text, "end" if ended else "max_length", length, score=score, **fields)

    def _write(self, part: Part, found: Hypotheses, rank: int, request: Request) -> _Written:
        config, tokenizer, trail = request.search, self.tokenizer, found.trail
        steps = slice(int(config.first_token is not None), found.lengths[rank])
        output = Output(part, trail.tokens[rank, steps].tolist(), trail.positions[rank, steps].tolist())
        ended = bool(found.ended[rank]) and not (config.force_end and len(output.ids) == config.max_length)
        if request.sentences:
            output = output.first(tokenizer.sentences_length(output, request.sentences, request))
        written = _Written(tokenizer.decode(output, request), len(output.ids), ended, output)
        return self._whole_sentences(written, output, request) if request.safeguards else written

    def _whole_sentences(self, written: _Written, output: Output, request: Request) -> _Written:
        """Without a sentence that was cut, or one that makes the summary of a short text longer than that."""
        cut = self.tokenizer.pretrained and not written.ended and not _ends_sentence(written.text)
        source, room = output.part, written.length - cut
        as_asked = request.firm_minimum or "prefix" in request.own  # Another task may well write more.
        short = source.length < request.search.min_length and not as_asked
        if outgrows := short and written.length > source.length + _TOKENS_FOR_A_STOP:
            room = source.length + _TOKENS_FOR_A_STOP
        if room == written.length:
            return written
        for sentences in range(written.text.count("\n"), 0, -1):
            length = self.tokenizer.sentences_length(output, sentences, request)
            if request.firm_minimum <= length <= room:
                output = output.first(length)
                return _Written(self.tokenizer.decode(output, request), length, written.ended, output)
        if outgrows:  # The text is its own summary.
            lines = split_sentences(source.text, request.tokenized, request.language)[: request.sentences]
            return _Written("\n".join(lines), source.length, True, None)
        return written._replace(text=without_last_number(written.text))

    def _length_of(self, text: str, output: Output, request: Request) -> int:
        """How many of the ids it takes to spell `text`, the start of their summary."""

        def spelt(length: int) -> int:
            return len(self.tokenizer.decode(output.first(length), request))

        return bisect.bisect_left(range(len(output.ids)), len(text), key=spelt)

    def _details(self, output: Output, found: Hypotheses, rank: int, request: Request) -> dict[str, Any]:
        fields, trail = dict[str, Any](), found.trail
        if found.features is not None:
            fields["features"] = dict(zip(FEATURES, found.features[rank].tolist(), strict=True))
        if trail.attention is not None and trail.p_gen is not None and trail.copy_share is not None:
            start = int(request.search.first_token is not None)
            steps = rank, slice(start, start + len(output.ids))
            fields |= self.tokenizer.inspect(output, request)
            fields["attention"] = trail.attention[steps][:, : len(output.part.row.ids)].tolist()
            if not self.tokenizer.pretrained:
                fields["p_gen"] = trail.p_gen[steps].tolist()
                fields["copy_share"] = trail.copy_share[steps].tolist()
        return fields


def _min_length(part: Part, parts: int, request: Request) -> int:
    """A model that has to go on once it has said all that a short source holds makes things up."""
    config = request.search
    if request.firm_minimum:
        return -(-request.firm_minimum // parts) if request.safeguards else request.firm_minimum
    if request.safeguards:
        return min(config.min_length, part.length // 2)
    return min(config.min_length, len(part.row.ids)) if config.cap_min_length else config.min_length


def _ends_sentence(text: str) -> bool:
    """A full stop at the end may be an abbreviation's, and only what follows it can tell."""
    continued = " ".join([*text.split(), "It goes on."])
    return text.endswith(" .") or split_sentences(continued, tokenized=False)[-1] == "It goes on."
