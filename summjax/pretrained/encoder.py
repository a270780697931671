"""Pretrained BERT and RoBERTa models, as encoders and as classifiers."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Self

import jax
import numpy as np
from jax.typing import DTypeLike
from jaxtyping import Array, Float, PyTree

from summjax.data.files import PathLike
from summjax.errors import InputError
from summjax.models.bert import Bert, BertConfig, Encoded
from summjax.pretrained import tokenizer
from summjax.pretrained.architectures import ENCODERS, architecture_of, reading_config
from summjax.pretrained.hub import CONFIG, ModelFiles
from summjax.pretrained.weights import Weights, read_params

Text = str | tuple[str, str]

_SHORTEST_PADDED = 32


@dataclasses.dataclass(frozen=True)
class PretrainedEncoder:
    """A text may be a pair, such as premise and hypothesis. The longer one is cut to fit the window."""

    model: Bert
    params: PyTree
    """In float32, so that they can be trained."""
    tokenizer: tokenizer.Tokenizer

    @classmethod
    def read(cls, name: PathLike, dtype: DTypeLike) -> Self:
        files = ModelFiles(name)
        translate = architecture_of(files, ENCODERS, "encoding and classifying")
        with reading_config(files):
            values, origins = translate(files.config)
            model = Bert(BertConfig.parse(values, f"{name}: {CONFIG}"), files.config["vocab_size"], dtype)
        saved = files.read(tokenizer.FILE, tokenizer.HOW_TO_GET_ONE)
        ids = np.zeros((1, 1), np.int32)
        shapes = jax.eval_shape(model.init, jax.random.key(0), ids, ids == 0, ids)["params"]
        params = read_params(shapes, origins, Weights(files))
        return cls(model, params, tokenizer.Tokenizer(saved, model.config.max_positions))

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

    def encode(self, texts: Sequence[Text]) -> list[Float[np.ndarray, "S D"]]:
        """The last layer's state at each token of each text, from one batch."""
        ids, real, segments = self.inputs(texts)
        states = np.asarray(_apply(self.model, self.params, ids, real, segments).states)
        return [row[kept] for row, kept in zip(states, real, strict=True)]

    def classify(self, texts: Sequence[Text], batch_size: int = 16) -> Float[np.ndarray, "N L"]:
        """The probability of each of `labels`."""
        if not self.labels:
            raise InputError(
                "this model has no classifier; its architecture must end in ForSequenceClassification"
            )
        order = np.argsort([len("".join(text)) for text in texts], kind="stable")
        rows = min(batch_size, 1 << (len(texts) - 1).bit_length())
        probabilities = np.zeros((len(texts), len(self.labels)), np.float32)
        for start in range(0, len(texts), rows):
            chosen = order[start : start + rows]
            logits = _apply(self.model, self.params, *self.inputs([texts[i] for i in chosen], rows)).logits
            probabilities[chosen] = np.asarray(jax.nn.softmax(logits))[: len(chosen)]
        return probabilities


@functools.partial(jax.jit, static_argnums=0)
def _apply(model: Bert, params: PyTree, *inputs: Array) -> Encoded:
    return Encoded(*model.apply({"params": params}, *inputs))
