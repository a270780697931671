"""Text in, summaries out, for the models that read words: the way to ids and back."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh
from jaxtyping import PyTree

from summjax.base.errors import InputError
from summjax.base.search_config import FEATURES, SearchConfig
from summjax.base.summarizer import Summarizer, Summary
from summjax.decoding.beam import WordRules
from summjax.decoding.hypotheses import Hypotheses
from summjax.devices.mesh import replicate
from summjax.models import Model
from summjax.summarizers.batching import BatchedSearch, Row
from summjax.text.conventions import RARE_WORD, Conventions
from summjax.text.sentences import sentence_spans
from summjax.text.subwords import continues
from summjax.text.surface import Source, Word
from summjax.text.vocabulary import UNKNOWN, Vocabulary


@dataclasses.dataclass(frozen=True)
class NeuralSummary(Summary):
    features: dict[str, float] | None = None
    """With feature weights: what one unit of each weight adds to `score`."""


class NeuralSummarizer(Summarizer):
    def __init__(
        self,
        model: Model,
        params: PyTree,
        vocabulary: Vocabulary,
        conventions: Conventions,
        max_source_length: int,
        defaults: SearchConfig,
        mesh: Mesh,
    ) -> None:
        self.model, self.vocabulary, self.conventions = model, vocabulary, conventions
        self.max_source_length, self.defaults, self.mesh = max_source_length, defaults, mesh
        self.params = replicate(model.for_decoding(params), mesh)
        masked = [word for word in vocabulary.words if "#" in word] if conventions.masked_digits else []
        placeholders = [vocabulary.ids[word] for word in (RARE_WORD, *masked) if word in vocabulary.ids]
        self._placeholders = replicate(np.array(placeholders, np.int32), mesh)
        self._search = BatchedSearch(model, self.params, max_source_length, mesh)

    def _stream(
        self, texts: Iterator[str], sentences: int | None, tokenized: bool | None, options: dict[str, Any]
    ) -> Iterator[Summary]:
        own = {key: options.pop(key) for key in self.own_options & options.keys()}
        config = self.defaults.with_options(**options)
        rules = WordRules(self._placeholders, self._exempt(config))
        return (
            self._summary(source, found[0], config, sentences) if found else Summary("", "empty_source")
            for source, found in self._search(self._read(texts, tokenized, **own), config, rules)
        )

    def _read(self, texts: Iterator[str], tokenized: bool | None) -> Iterator[tuple[Source, list[Row]]]:
        """Also takes a subclass's `own_options`."""
        for text in texts:
            source = Source.read(text, self.conventions, self.max_source_length, tokenized)
            ids = tuple(self.vocabulary.encode(source.words))
            yield source, [Row(ids, source.truncated, source.shows_everything)] if ids else []

    def _summary(
        self, source: Source, found: Hypotheses, config: SearchConfig, sentences: int | None
    ) -> Summary:
        def hypothesis(rank: int, **extra: Any) -> Summary:
            length, trail = int(found.lengths[rank]), found.trail
            words = self._words(
                trail.tokens[rank, :length].tolist(), trail.positions[rank].tolist(), source, config
            )
            if sentences:
                _, length = list(sentence_spans([word.text for word in words]))[:sentences][-1]
                words = words[:length]
            whole = source.write(words)
            text = config.within_bytes(whole)
            while text != whole and words and len(source.write(words[:-1])) >= len(text):
                words, length = words[:-1], length - 1
            if trail.attention is not None and trail.p_gen is not None:
                extra["tokens"], extra["source_tokens"] = [word.text for word in words], source.words
                extra["attention"] = trail.attention[rank, :length, : len(source.words)].tolist()
                extra["p_gen"] = trail.p_gen[rank, :length].tolist()
                extra["copy_share"] = np.asarray(trail.copy_share)[rank, :length].tolist()
                if self.conventions.subwords:
                    extra["continues_word"] = list(map(continues, extra["tokens"]))
                    extra["source_continues_word"] = list(map(continues, source.words))
            if found.features is not None:
                extra["features"] = dict(zip(FEATURES, found.features[rank].tolist(), strict=True))
            reason: Any = "end" if found.ended[rank] and text == whole else "max_length"
            return NeuralSummary(text, reason, length, score=float(found.scores[rank]), **extra)

        others = [hypothesis(rank) for rank in range(1, config.n_best) if np.isfinite(found.scores[rank])]
        return hypothesis(
            0, source_truncated=source.truncated, alternatives=others if config.n_best > 1 else None
        )

    def _words(
        self, tokens: list[int], positions: list[int], source: Source, config: SearchConfig
    ) -> list[Word]:
        size, spell, words = len(self.vocabulary), self.vocabulary.word, []
        for token, position in zip(tokens, positions, strict=False):
            attended = source.words[position]
            text = attended if token == UNKNOWN or token >= size else spell(token)
            if token == UNKNOWN and config.unknown == "keep":
                words.append(Word(RARE_WORD))
            else:
                words.append(Word(text, position if text == attended else None))
        return words

    def _exempt(self, config: SearchConfig) -> jax.Array | None:
        ids = self.vocabulary.encode([self.conventions.normalize(word) for word in config.block_exempt])
        for word, index in zip(config.block_exempt, ids, strict=True):
            if index >= len(self.vocabulary):
                raise InputError(f"decoding: block_exempt names {word!r}, which the vocabulary lacks")
        return jnp.asarray(np.isin(np.arange(len(self.vocabulary)), ids)) if ids else None
