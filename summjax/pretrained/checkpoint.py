"""A pretrained encoder-decoder in our own terms, to decode with or to train further."""

import dataclasses
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax.sharding import Mesh
from jaxtyping import PyTree

from summjax.base.search_config import SearchConfig
from summjax.data.files import PathLike
from summjax.decoding.weights import for_decoding
from summjax.models import Model, Transformer, TransformerConfig
from summjax.pretrained import tokenizer
from summjax.pretrained.architectures import GENERATORS, PROMPTED, architecture_of, reading_config
from summjax.pretrained.codec import Codec, CodecConfig
from summjax.pretrained.generation import generation_settings, search_config
from summjax.pretrained.hub import CONFIG, ModelFiles
from summjax.pretrained.weights import Weights, read_params


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    model: TransformerConfig
    decoding: SearchConfig
    codec: Codec
    params_to_train: Callable[[], PyTree]
    params_for_decoding: Callable[[Model, Mesh], PyTree]
    identity: Callable[[], str]
    lacks_prefix: bool


def open_checkpoint(name: PathLike) -> Checkpoint:
    """Downloads what is missing, the weights last, and reads all but them."""
    files = ModelFiles(name)
    translate = architecture_of(files, GENERATORS, "summarizing")
    with reading_config(files):
        settings = generation_settings(files)
        ends = settings["eos_token_id"]
        values = {
            "vocabulary_size": settings["vocab_size"],
            "pad": settings["pad_token_id"],
            "end": ends[0] if isinstance(ends, list) and len(ends) == 1 else ends,
            "prefix": settings["prefix"],
            "clean_spaces": bool(files.json("tokenizer_config.json").get("clean_up_tokenization_spaces")),
        }
        origin = f"{name}: {CONFIG}"
        codec = Codec(files.read(tokenizer.FILE, tokenizer.HOW_TO_GET_ONE), CodecConfig.parse(values, origin))
        first = (
            codec.ours([settings["forced_bos_token_id"]])[0] if "forced_bos_token_id" in settings else None
        )
        decoding = search_config(settings, first, str(name))
        weights = Weights(files)
        values, origins = translate(files.config, weights, codec.order)
        (start,) = codec.ours([settings.get("decoder_start_token_id", codec.config.pad)])
        config = TransformerConfig.parse(values | {"start_token": start}, origin)

    def shapes(model: Model) -> PyTree:
        return jax.eval_shape(lambda: model.init(jax.random.key(0), method=_create)["params"])

    def to_train() -> PyTree:
        return read_params(shapes(Transformer(config, codec.vocabulary_size, jnp.float32)), origins, weights)

    def to_decode(model: Model, mesh: Mesh) -> PyTree:
        layout = jax.eval_shape(lambda params: for_decoding(model, params, mesh), shapes(model))
        return read_params(layout, origins, weights)

    lacks_prefix = files.config["model_type"] in PROMPTED and not codec.config.prefix.strip()
    return Checkpoint(config, decoding, codec, to_train, to_decode, files.identity, lacks_prefix)


def _create(model: Transformer) -> PyTree:
    """All parameters, without the time that `initial_params` takes to trace a loss."""
    return model.encoder(), model.decoder(), model.projection()
