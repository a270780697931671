"""A trained neural selector as a summarizer: batching, and scoring on the devices."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh
from jaxtyping import PyTree

from summjax.data.batches import FILLER
from summjax.data.sentence_examples import FlatDocuments, Padder, Sentences
from summjax.decoding.weights import for_decoding
from summjax.devices.mesh import BY_EXAMPLE, on_each_device, replicate, shard_examples
from summjax.devices.runtime import fetched
from summjax.extractive.document import Document
from summjax.extractive.model_inputs import model_inputs
from summjax.extractive.trained import TrainedExtractor
from summjax.metrics.texts import Floats
from summjax.models.selector import Selector
from summjax.text.vocabulary import UNKNOWN, Vocabulary

_BATCHES_AT_A_TIME = 4


class NeuralExtractor(TrainedExtractor):
    def __init__(
        self, model: Selector, params: PyTree, vocabulary: Vocabulary, batch_size: int, mesh: Mesh
    ) -> None:
        super().__init__(model.config.redundancy)
        self.model, self.vocabulary, self.mesh = model, vocabulary, mesh
        self.params = replicate(for_decoding(model, params, mesh), mesh)
        self._batch_size, self._rows = batch_size, 1
        self.window = _BATCHES_AT_A_TIME * batch_size * mesh.size

    def score_texts(self, texts: Sequence[Document]) -> Iterable[Floats]:
        config, ids = self.model.config, self.vocabulary.ids
        inputs = [
            model_inputs(text, config.max_sentences, lambda word: ids.get(word, UNKNOWN)) for text in texts
        ]
        padder = Padder(FlatDocuments.join(inputs), config.max_words)
        # Two shapes: one row on each device for a small job, and whole batches for all of a larger one.
        if len(texts) > _BATCHES_AT_A_TIME * self.mesh.size:
            self._rows = self._batch_size
        rows, rank = self._rows * self.mesh.size, _sharded_rank(self.model, self.mesh)
        groups = np.pad(np.arange(len(texts)), (0, -len(texts) % rows), constant_values=FILLER)
        running = (
            rank(self.params, shard_examples(padder(group, config.max_sentences), self.mesh))
            for group in groups.reshape(-1, rows)
        )
        scored = np.concatenate(list(fetched(running)), dtype=float)
        return (
            scores[: len(own.lengths)] - config.word_cost * own.lengths
            for scores, own in zip(scored, inputs, strict=False)
        )


@functools.lru_cache(maxsize=8)
def _sharded_rank(model: Selector, mesh: Mesh) -> Any:
    def on_device(params: PyTree, source: Sentences) -> Any:
        return model.apply({"params": params}, source, method="rank")

    return jax.jit(on_each_device(on_device, mesh, BY_EXAMPLE))
