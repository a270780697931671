"""Text in, summaries out: batching, the sharded search, and the way back to text."""

import dataclasses
import functools
import itertools
import logging
from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh
from jaxtyping import PyTree

from summjax.decoding.beam import Hypotheses, WordRules, search
from summjax.errors import InputError
from summjax.mesh import BY_EXAMPLE, on_each_device, replicate, shard_examples
from summjax.models import Model
from summjax.runtime import fetched, keep_freed_memory
from summjax.search_config import FEATURES, WEIGHT_KEYS, SearchConfig
from summjax.summarizer import Summarizer, Summary
from summjax.text.conventions import RARE_WORD, Conventions
from summjax.text.sentences import sentence_spans
from summjax.text.surface import Source, Word
from summjax.text.vocabulary import PAD, UNKNOWN, Vocabulary

logger = logging.getLogger(__name__)

_BATCHES_SORTED_TOGETHER = 16
_SHORTEST_PADDED_SOURCE = 64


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
        self._placeholders = np.array(placeholders, np.int32)

    def _stream(
        self, texts: Iterator[str], sentences: int | None, tokenized: bool | None, options: dict[str, Any]
    ) -> Iterator[Summary]:
        config = self.defaults.with_options(**options)
        keep_freed_memory()
        weights = config.feature_weights and np.array(config.feature_weights, np.float32)
        rules = replicate((self._placeholders, self._exempt(config), weights), self.mesh)
        sources = (Source.read(text, self.conventions, self.max_source_length, tokenized) for text in texts)
        return self._windows(sources, rules, config, sentences)

    def _windows(
        self, sources: Iterator[Source], rules: PyTree, config: SearchConfig, sentences: int | None
    ) -> Iterator[Summary]:
        count = truncated = 0
        rows = 1
        while window := list(
            itertools.islice(sources, _BATCHES_SORTED_TOGETHER * config.batch_size * self.mesh.size)
        ):
            # Few shapes: a power of four for a small job, and whole batches for all of a larger one.
            while rows * self.mesh.size < len(window) and rows < config.batch_size:
                rows = min(4 * rows, config.batch_size)
            yield from self._summarize_window(window, rows * self.mesh.size, rules, config, sentences)
            count += len(window)
            truncated += sum(source.truncated for source in window)
        if truncated:
            message = "%s of %s sources were cut to the model's limit of %d tokens"
            logger.warning(message, f"{truncated:,}", f"{count:,}", self.max_source_length)

    def _summarize_window(
        self, window: list[Source], rows: int, rules: PyTree, config: SearchConfig, sentences: int | None
    ) -> list[Summary]:
        order = sorted(
            (i for i, source in enumerate(window) if source.words), key=lambda i: -len(window[i].words)
        )
        groups = [order[start : start + rows] for start in range(0, len(order), rows)]
        running = (self._launch([window[i] for i in group], rows, rules, config) for group in groups)
        results = [Summary("", "empty_source")] * len(window)
        for group, found in zip(groups, fetched(running), strict=True):
            for row, index in enumerate(group):
                results[index] = self._summary(window[index], found, row, config, sentences)
        return results

    def _launch(self, sources: list[Source], rows: int, rules: PyTree, config: SearchConfig) -> Hypotheses:
        width = max(_SHORTEST_PADDED_SOURCE, 1 << (len(sources[0].words) - 1).bit_length())
        ids = np.full((rows, min(width, self.max_source_length)), PAD, np.int32)
        plain = np.zeros(rows, bool)
        for row, source in enumerate(sources):
            ids[row, : len(source.words)] = self.vocabulary.encode(source.words)
            plain[row] = source.shows_everything
        shape_of_search = config.model_copy(update=dict.fromkeys(("max_bytes", *WEIGHT_KEYS)))
        compiled = _sharded_search(self.model, shape_of_search, self.mesh)
        return compiled((self.params, *rules), shard_examples((ids, plain), self.mesh))

    def _summary(
        self, source: Source, found: Hypotheses, row: int, config: SearchConfig, sentences: int | None
    ) -> Summary:
        def hypothesis(rank: int, **extra: Any) -> Summary:
            length, trail = int(found.lengths[row, rank]), found.trail
            pairs = zip(
                trail.tokens[row, rank, :length].tolist(), trail.positions[row, rank].tolist(), strict=False
            )
            words = [self._word(token, position, source, config) for token, position in pairs]
            if sentences:
                _, length = list(sentence_spans([word.text for word in words]))[:sentences][-1]
                words = words[:length]
            whole = source.write(words)
            text = config.within_bytes(whole)
            while text != whole and words and len(source.write(words[:-1])) >= len(text):
                words, length = words[:-1], length - 1
            if trail.attention is not None and trail.p_gen is not None:
                extra["tokens"], extra["source_tokens"] = [word.text for word in words], source.words
                extra["attention"] = trail.attention[row, rank, :length, : len(source.words)].tolist()
                extra["p_gen"] = trail.p_gen[row, rank, :length].tolist()
            if found.features is not None:
                extra["features"] = dict(zip(FEATURES, found.features[row, rank].tolist(), strict=True))
            reason: Any = "end" if found.ended[row, rank] and text == whole else "max_length"
            return NeuralSummary(text, reason, length, score=float(found.scores[row, rank]), **extra)

        others = [
            hypothesis(rank) for rank in range(1, config.n_best) if np.isfinite(found.scores[row, rank])
        ]
        return hypothesis(
            0, source_truncated=source.truncated, alternatives=others if config.n_best > 1 else None
        )

    def _word(self, token: int, position: int, source: Source, config: SearchConfig) -> Word:
        if token == UNKNOWN and config.unknown == "keep":
            return Word(RARE_WORD)
        if (
            token == UNKNOWN
            or token >= len(self.vocabulary)
            or self.vocabulary.word(token) == source.words[position]
        ):
            return Word(source.words[position], position)
        return Word(self.vocabulary.word(token))

    def _exempt(self, config: SearchConfig) -> np.ndarray | None:
        ids = self.vocabulary.encode([self.conventions.normalize(word) for word in config.block_exempt])
        for word, index in zip(config.block_exempt, ids, strict=True):
            if index >= len(self.vocabulary):
                raise InputError(f"decoding: block_exempt names {word!r}, which the vocabulary lacks")
        return np.isin(np.arange(len(self.vocabulary)), ids) if ids else None


@functools.lru_cache(maxsize=32)
def _sharded_search(model: Model, config: SearchConfig, mesh: Mesh) -> Any:
    """Each device runs a loop of its own, and stops when its own examples are done."""

    def on_device(shared: PyTree, examples: PyTree) -> Hypotheses:
        (params, placeholders, exempt, weights), (ids, plain) = shared, examples
        copy_only = jnp.where(plain[:, None], placeholders, PAD)
        return search(model, params, ids, config, WordRules(copy_only, exempt, weights))

    return jax.jit(on_each_device(on_device, mesh, BY_EXAMPLE))
