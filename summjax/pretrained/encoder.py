"""Pretrained BERT and RoBERTa models as encoders, and they and BART as classifiers."""

import dataclasses
import functools
import itertools
from collections.abc import Sequence
from typing import Self

import jax
import numpy as np
from jax.typing import DTypeLike
from jaxtyping import Array, Float, PyTree

from summjax.base.choices import Kernels
from summjax.base.errors import InputError, require_positive
from summjax.data.files import PathLike
from summjax.devices.mesh import host_mesh
from summjax.devices.runtime import fetched, tuning
from summjax.devices.target import compiling_for
from summjax.models.papers.bart_classifier import BartClassifier
from summjax.models.papers.bert import Bert
from summjax.pretrained import tokenizer
from summjax.pretrained.encoder_checkpoint import (
    is_bart_classifier,
    open_encoder,
    plain_codec,
    read_bart_classifier,
)
from summjax.pretrained.hub import ModelFiles
from summjax.pretrained.packing import Packed, packed_batches

Text = str | tuple[str, str]

_SHORTEST_PADDED = 32


@dataclasses.dataclass(frozen=True)
class PretrainedEncoder:
    """A text may be a pair, such as premise and hypothesis. The longer one is cut to fit the window."""

    model: Bert | BartClassifier
    params: PyTree
    """A `Bert`'s are in float32, so that they can be trained."""
    tokenizer: tokenizer.Tokenizer
    multi_label: bool = False
    """Whether any number of the labels may hold at once."""

    @classmethod
    def read(cls, name: PathLike, dtype: DTypeLike, kernels: Kernels = "auto") -> Self:
        files = ModelFiles(name)
        model: Bert | BartClassifier
        if is_bart_classifier(files):
            codec = plain_codec(files)
            model, params = read_bart_classifier(files, codec.vocabulary_size, dtype)
        else:
            found = open_encoder(name)
            codec, params = found.codec, found.read_params()
            model = Bert(found.model, codec.vocabulary_size, dtype)
        cutting = tokenizer.Tokenizer(codec.saved_tokenizer, model.config.max_positions)
        return cls(
            model.clone(kernels=kernels),
            params,
            cutting,
            files.config.get("problem_type") == "multi_label_classification",
        )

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
        if not isinstance(self.model, Bert):
            raise InputError("a BART model only classifies; to encode, load a BERT or RoBERTa model")
        _check(texts, batch_size)
        order = sorted(range(len(texts)), key=lambda index: len("".join(texts[index])))
        rows = min(batch_size, 1 << (len(texts) - 1).bit_length())
        states: dict[int, np.ndarray] = {}
        for start in range(0, len(texts), rows):
            chosen = order[start : start + rows]
            ids, real, segments = self.inputs([texts[index] for index in chosen], rows)
            encoded = np.asarray(_states(self.model, self.params, ids, real, segments))
            states |= {index: row[kept] for index, row, kept in zip(chosen, encoded, real, strict=False)}
        return [states[index] for index in range(len(texts))]

    def classify(self, texts: Sequence[Text], batch_size: int = 16) -> Float[np.ndarray, "N L"]:
        """The probability of each of `labels`. They sum to 1, unless `multi_label` or there is only one."""
        logits = self.logits(texts, batch_size)  # The rest is NumPy's: JAX would compile for each count.
        if self.multi_label or len(self.labels) == 1:
            return np.exp(logits - np.logaddexp(logits, 0))
        return np.exp(logits - np.logaddexp.reduce(logits, -1, keepdims=True))

    def logits(self, texts: Sequence[Text], batch_size: int = 16) -> Float[np.ndarray, "N L"]:
        """Short texts share a row, and a batch has at most `batch_size` rows."""
        if not self.labels:
            raise InputError(
                "this model has no classifier; its architecture must end in ForSequenceClassification"
            )
        _check(texts, batch_size)
        rows = min(batch_size, tuning().most_packed_rows)
        encodings = self.tokenizer.encode(texts, framed=True)
        batches, ahead = itertools.tee(packed_batches(encodings, rows, self.model.config.max_positions))
        results = fetched(_packed_logits(self.model, self.params, batch) for batch in ahead)
        logits = np.zeros((len(texts), len(self.labels)), np.float32)
        for batch, found in zip(batches, results, strict=True):
            for text in np.unique(batch.texts[batch.texts >= 0]):
                logits[text] = found[batch.texts == text][self.model.classified_token]
        return logits


def _check(texts: Sequence[Text], batch_size: int) -> None:
    if isinstance(texts, str):
        raise InputError("give a list of texts, even for one: [text]")
    require_positive(batch_size=batch_size)


@functools.partial(jax.jit, static_argnums=0)
def _states(model: Bert, params: PyTree, *inputs: Array) -> Array:
    with compiling_for(host_mesh(1)):
        return model.apply({"params": params}, *inputs)[0]


@functools.partial(jax.jit, static_argnums=0)
def _packed_logits(model: Bert | BartClassifier, params: PyTree, batch: Packed) -> PyTree:
    with compiling_for(host_mesh(1)):
        return model.apply({"params": params}, *batch, method=model.packed_logits)
