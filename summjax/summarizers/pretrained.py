"""Text in, summaries out, for the models that bring their own tokenizer."""

import copy
import functools
import logging
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

import numpy as np
from jax.sharding import Mesh
from jaxtyping import PyTree

from summjax.base.errors import InputError
from summjax.base.search_config import SearchConfig
from summjax.base.summarizer import Summarizer, Summary
from summjax.decoding.beam import WordRules
from summjax.decoding.hypotheses import Hypotheses
from summjax.devices.mesh import replicate
from summjax.models import Model, TransformerConfig
from summjax.pretrained.codec import Codec
from summjax.pretrained.tokenizer import warn_of_unknown
from summjax.summarizers import OWN_OPTIONS
from summjax.summarizers.batching import BatchedSearch, Row
from summjax.summarizers.parts import even_parts
from summjax.text.sentences import split_sentences
from summjax.text.vocabulary import UNKNOWN

logger = logging.getLogger(__name__)


class PretrainedSummarizer(Summarizer):
    own_options = OWN_OPTIONS
    _warn_of_no_prefix: Callable[[], None] | None = None

    def __init__(
        self,
        model: Model,
        params: PyTree,
        codec: Codec,
        max_source_length: int,
        defaults: SearchConfig,
        mesh: Mesh,
        in_parts: bool = True,
    ) -> None:
        """`in_parts` is the default of the option that summarizes a long source whole, and doesn't cut it."""
        self.model, self.codec, self.max_source_length = model, codec, max_source_length
        self.defaults, self.mesh, self.in_parts = defaults, mesh, in_parts
        self.params = replicate(model.for_decoding(params), mesh)
        # Tokenizers number their tokens from the commonest.
        self._search = BatchedSearch(
            model, self.params, max_source_length, mesh, tight=True, word_order=codec.order
        )

    def expect_prefix(self, name: str) -> None:
        """The first call that gives none is warned, whichever copy of this summarizer gets it."""
        message = f"""{name} names no task; T5 needs --set prefix='"summarize:"' or the like"""
        self._warn_of_no_prefix = functools.cache(lambda: logger.warning(message))

    def with_references(self, references: Sequence[Sequence[str]]) -> Self:
        """Published scores are those of cut sources."""
        cutting = copy.copy(self)
        cutting.in_parts = False
        return cutting

    def _stream(
        self, texts: Iterator[str], sentences: int | None, tokenized: bool | None, options: dict[str, Any]
    ) -> Iterator[Summary]:
        in_parts = options.pop("in_parts", self.in_parts)
        if not isinstance(in_parts, bool):
            raise InputError(f"decoding: in_parts should be true or false, not {in_parts!r}")
        if self._warn_of_no_prefix and "prefix" not in options:
            self._warn_of_no_prefix()
        codec = self._codec_with(options.pop("prefix")) if "prefix" in options else self.codec
        config = self.defaults.with_options(**options)
        check_search(config, self.model.config, codec)
        if config.unknown == "replace":  # There is no word to copy: the tokenizer has dropped it.
            config = config.model_copy(update={"unknown": "keep"})
        rules = WordRules(copying=self.model.config.copying)
        sources = (self._rows(codec, text, in_parts, tokenized) for text in texts)
        found = self._search(((rows, rows) for rows in sources), config, rules)
        return self._summaries(found, config, sentences, tokenized)

    def _codec_with(self, prefix: object) -> Codec:
        if not isinstance(prefix, str):
            raise InputError(
                f"""decoding: prefix should be text, as in prefix='"summarize:"', not {prefix!r}"""
            )
        spaced = f"{prefix.strip()} ".lstrip()
        return Codec(self.codec.saved_tokenizer, self.codec.config.model_copy(update={"prefix": spaced}))

    def _rows(self, codec: Codec, text: str, in_parts: bool, tokenized: bool | None) -> list[Row]:
        room, (ids,) = codec.room(self.max_source_length), codec.source_pieces([text])
        if len(ids) <= room or not in_parts:
            return [Row(codec.framed(ids[:room]), len(ids) > room)] if ids else []
        sentences = codec.pieces([f" {sentence}" for sentence in split_sentences(text, tokenized)])
        return [Row(codec.framed(part)) for part in even_parts(sentences, room)]

    def _summaries(
        self,
        results: Iterator[tuple[list[Row], list[Hypotheses]]],
        config: SearchConfig,
        sentences: int | None,
        tokenized: bool | None,
    ) -> Iterator[Summary]:
        def summary(rows: list[Row], found: list[Hypotheses], rank: int, **extra: Any) -> Summary:
            start = int(config.first_token is not None)
            written = [part.trail.tokens[rank, start : part.lengths[rank]].tolist() for part in found]
            lines = (summary_lines(self.codec.text(ids, tokenized))[:sentences] for ids in written)
            whole = "\n".join(line for part in lines for line in part)
            text = config.within_bytes(whole)
            if len(rows) == 1 and (sentences or text != whole):
                written = [self._enough_for(text, written[0], tokenized)]
            if config.inspect and len(rows) == 1:
                extra["tokens"], extra["source_tokens"] = map(self.codec.tokens, (written[0], rows[0].ids))
                attention = np.asarray(found[0].trail.attention)[rank, start:]
                extra["attention"] = attention[: len(written[0]), : len(rows[0].ids)].tolist()
            forced = start + config.max_length if config.force_end else -1
            ended = text == whole and all(part.ended[rank] and part.lengths[rank] != forced for part in found)
            score = float(np.mean([part.scores[rank] for part in found]))
            return Summary(
                text, "end" if ended else "max_length", sum(map(len, written)), score=score, **extra
            )

        count = divided = tokens = unknown = 0
        for rows, found in results:
            count, divided = count + 1, divided + (len(rows) > 1)
            tokens += sum(len(row.ids) for row in rows)
            unknown += sum(row.ids.count(UNKNOWN) for row in rows)
            if not rows:
                yield Summary("", "empty_source")
                continue
            ranks = [
                rank for rank in range(1, config.n_best) if all(part.scores[rank] > -np.inf for part in found)
            ]
            others = [summary(rows, found, rank) for rank in ranks] if config.n_best > 1 else None
            yield summary(rows, found, 0, source_truncated=rows[0].truncated, alternatives=others)
        warn_of_unknown(unknown, tokens)
        if divided:
            logger.warning(
                f"{divided:,} of {count:,} sources exceed the model's {self.max_source_length} tokens "
                "and were summarized in parts; limits on length hold for each part"
            )

    def _enough_for(self, text: str, ids: list[int], tokenized: bool | None) -> list[int]:
        """The start of `ids` that spells `text`."""

        def letters(text: str) -> int:
            return len("".join(text.split()))

        starts = (ids[:length] for length in range(len(ids)))
        return next(
            (start for start in starts if letters(self.codec.text(start, tokenized)) >= letters(text)), ids
        )


def check_search(config: SearchConfig, model: TransformerConfig, codec: Codec) -> None:
    if config.block_exempt or config.unknown == "source":
        raise InputError("decoding: block_exempt and unknown=source need a model that reads whole words")
    if (config.first_token or 0) >= codec.vocabulary_size:
        raise InputError(f"decoding: first_token must be below {codec.vocabulary_size}")
    if (most := model.longest_summary) and config.max_length > most:
        raise InputError(f"decoding: this model writes at most {most} tokens, not {config.max_length}")


def summary_lines(text: str) -> list[str]:
    """A summary's sentences. They are parted only at spaces, so that joining them gives the text again."""
    rest, lines = " ".join(text.split()), [""]
    for sentence in split_sentences(rest, tokenized=False):
        lines[-1] += rest[: len(sentence)]
        rest = rest[len(sentence) :]
        if rest.startswith(" "):
            lines, rest = [*lines, ""], rest[1:]
    lines[-1] += rest
    return list(filter(None, lines))
