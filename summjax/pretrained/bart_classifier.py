"""A pretrained BART classifier, such as facebook/bart-large-mnli, in our own terms."""

import functools

import jax
import numpy as np
from jax.typing import DTypeLike
from jaxtyping import PyTree

from summjax.models.papers.bart_classifier import BartClassifier, BartClassifierConfig
from summjax.pretrained.architectures import bart, labels_of, reading_config
from summjax.pretrained.hub import CONFIG, ModelFiles
from summjax.pretrained.weights import Weights, linear, read_params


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
