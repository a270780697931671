"""Pretrained BERT and RoBERTa models, as encoders and as classifiers."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import Self

import jax
import numpy as np
from jax.typing import DTypeLike
from jaxtyping import Array, Float, PyTree

from summjax.data.files import PathLike
from summjax.errors import InputError
from summjax.models.bert import Bert, Encoded
from summjax.pretrained import tokenizer
from summjax.pretrained.encoder_checkpoint import open_encoder

Text = str | tuple[str, str]

_SHORTEST_PADDED = 32


@dataclasses.dataclass(frozen=True)
class PretrainedEncoder:
    """A text may be a pair, such as premise and hypothesis. The longer one is cut to fit the window."""

    model: Bert
    params: PyTree
    """In float32, so that they can be trained."""
    tokenizer: tokenizer.Tokenizer
    multi_label: bool = False
    """Whether any number of the labels may hold at once."""

    @classmethod
    def read(cls, name: PathLike, dtype: DTypeLike) -> Self:
        found = open_encoder(name)
        cutting = tokenizer.Tokenizer(found.codec.saved_tokenizer, found.model.max_positions)
        model = Bert(found.model, found.codec.vocabulary_size, dtype)
        return cls(model, found.read_params(), cutting, found.multi_label)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.model.config.labels

    def inputs(self, texts: Sequence[Text], rows: int = 0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The model's `ids`, `real` and `segments`, padded to a power of two and to at least `rows` rows."""
        encodings = self.tokenizer.encode(texts, framed=True)
        longest = max((len(each.ids) for each in encodings), default=1)
        width = min(max(_SHORTEST_PADDED, 1 << (longest - 1).bit_length()), self.model.config.max_positions)
        ids, real, segments = np.zeros((3, max(rows, len(texts)), width), np.int32)
        for row, each in enumerate(encodings):
            place = row, slice(len(each.ids))
            ids[place], real[place], segments[place] = each.ids, 1, each.type_ids
        return ids, real > 0, segments

    def encode(self, texts: Sequence[Text], batch_size: int = 16) -> list[Float[np.ndarray, "S D"]]:
        """The last layer's state at each token of each text."""
        states: dict[int, np.ndarray] = {}
        for chosen, real, encoded in self._batches(texts, batch_size):
            for index, row, kept in zip(chosen, np.asarray(encoded.states), real, strict=False):
                states[index] = row[kept]
        return [states[index] for index in range(len(texts))]

    def classify(self, texts: Sequence[Text], batch_size: int = 16) -> Float[np.ndarray, "N L"]:
        """The probability of each of `labels`. They sum to 1, unless `multi_label` or there is only one."""
        if not self.labels:
            raise InputError(
                "this model has no classifier; its architecture must end in ForSequenceClassification"
            )
        normalized = jax.nn.sigmoid if self.multi_label or len(self.labels) == 1 else jax.nn.softmax
        probabilities = np.zeros((len(texts), len(self.labels)), np.float32)
        for chosen, _, encoded in self._batches(texts, batch_size):
            assert encoded.logits is not None
            probabilities[chosen] = np.asarray(normalized(encoded.logits))[: len(chosen)]
        return probabilities

    def _batches(
        self, texts: Sequence[Text], batch_size: int
    ) -> Iterator[tuple[list[int], np.ndarray, Encoded]]:
        """Texts of like length together: their places in `texts`, the batch's `real`, and its results."""
        if isinstance(texts, str):
            raise InputError("give a list of texts, even for one: [text]")
        if batch_size < 1:
            raise InputError(f"batch_size must be at least 1, not {batch_size}")
        order = sorted(range(len(texts)), key=lambda index: len("".join(texts[index])))
        rows = min(batch_size, 1 << (len(texts) - 1).bit_length())
        for start in range(0, len(texts), rows):
            chosen = order[start : start + rows]
            ids, real, segments = self.inputs([texts[index] for index in chosen], rows)
            yield chosen, real, _apply(self.model, self.params, ids, real, segments)


@functools.partial(jax.jit, static_argnums=0)
def _apply(model: Bert, params: PyTree, *inputs: Array) -> Encoded:
    return Encoded(*model.apply({"params": params}, *inputs))
