"""A pretrained BERT or RoBERTa, or a BART classifier such as facebook/bart-large-mnli, in our own terms."""

import dataclasses
import functools
from collections.abc import Mapping

import jax
import numpy as np
from jax.typing import DTypeLike
from jaxtyping import PyTree

from summjax.data.files import PathLike
from summjax.models.papers.bart_classifier import BartClassifier, BartClassifierConfig
from summjax.models.papers.bert import Bert, BertConfig
from summjax.pretrained import tokenizer
from summjax.pretrained.architectures import ENCODERS, architecture_of, bart, labels_of, reading_config
from summjax.pretrained.codec import PlainCodec, PlainCodecConfig
from summjax.pretrained.hub import CONFIG, ModelFiles
from summjax.pretrained.weights import Origin, Weights, linear, read_params

_FRESH_SPREAD = 0.02  # BERT's own.


@dataclasses.dataclass(frozen=True)
class EncoderCheckpoint:
    model: BertConfig
    codec: PlainCodec
    origins: Mapping[str, Origin]
    weights: Weights

    def read_params(self) -> PyTree:
        return read_params(self._shapes(self.model), self.origins, self.weights)

    def with_fresh_head(self, labels: tuple[str, ...], seed: int) -> PyTree:
        """Parameters for other labels. The layer below the classifier is kept if the weights have it."""
        shapes, random = (
            self._shapes(self.model.model_copy(update={"labels": labels})),
            np.random.default_rng(seed),
        )

        def fresh(layer: PyTree) -> PyTree:
            kernel = random.normal(0, _FRESH_SPREAD, layer["kernel"].shape).astype(np.float32)
            return {"kernel": kernel, "bias": np.zeros(layer["bias"].shape, np.float32)}

        head = {"classifier": fresh(shapes.pop("classifier"))}
        if self.origins["pooler/kernel"].names[0] not in self.weights:
            head["pooler"] = fresh(shapes.pop("pooler"))
        return read_params(shapes, self.origins, self.weights) | head

    def _shapes(self, config: BertConfig) -> PyTree:
        model, ids = Bert(config, self.codec.vocabulary_size), np.zeros((1, 1), np.int32)
        return jax.eval_shape(model.init, jax.random.key(0), ids, ids == 0, ids)["params"]


def is_encoder(name: PathLike) -> bool:
    """By the model's config, which is downloaded if it is missing."""
    return str(ModelFiles(name).config.get("model_type")) in ENCODERS


def open_encoder(name: PathLike) -> EncoderCheckpoint:
    """Downloads what is missing, the weights last, and reads all but them."""
    files, origin = ModelFiles(name), f"{name}: {CONFIG}"
    translate = architecture_of(files, ENCODERS, "encoding and classifying")
    with reading_config(files):
        values, origins = translate(files.config)
        model = BertConfig.parse(values, origin)
    return EncoderCheckpoint(model, plain_codec(files), origins, Weights(files))


def plain_codec(files: ModelFiles) -> PlainCodec:
    with reading_config(files):
        sizes = PlainCodecConfig.parse(
            {"vocabulary_size": files.config["vocab_size"]}, f"{files.name}: {CONFIG}"
        )
    return PlainCodec(files.read(tokenizer.FILE, tokenizer.HOW_TO_GET_ONE), sizes)


def is_bart_classifier(files: ModelFiles) -> bool:
    with reading_config(files):
        return files.config.get("model_type") == "bart" and bool(labels_of(files.config))


def read_bart_classifier(files: ModelFiles, words: int, dtype: DTypeLike) -> tuple[BartClassifier, PyTree]:
    """It is never trained here, so its kernels are kept in `dtype`."""
    weights = Weights(files)
    with reading_config(files):
        values, origins = bart(files.config, weights, np.arange(words))
        values = {key: values[key] for key in values.keys() & BartClassifierConfig.model_fields}
        values |= {"labels": labels_of(files.config), "start_token": files.config["decoder_start_token_id"]}
    model = BartClassifier(BartClassifierConfig.parse(values, f"{files.name}: {CONFIG}"), words, dtype)
    origins |= linear("pooler", "classification_head.dense")
    origins |= linear("classifier", "classification_head.out_proj")
    initial = functools.partial(model.init, method=model.packed_logits)
    shapes = jax.tree.map_with_path(
        lambda path, leaf: leaf.update(dtype=dtype) if path[-1].key == "kernel" else leaf,
        jax.eval_shape(initial, jax.random.key(0), *np.zeros((4, 1, 1), np.int32))["params"],
    )
    return model, read_params(shapes, origins, weights)
