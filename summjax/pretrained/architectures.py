"""Each architecture's config in our terms, and where our parameters lie among its tensors."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import numpy as np

from summjax.base.errors import InputError
from summjax.pretrained.hub import CONFIG, ModelFiles
from summjax.pretrained.weights import Origin, Weights, linear, norm

T = TypeVar("T")
Translation = tuple[dict[str, Any], dict[str, Origin]]

_ACTIVATIONS = {"gelu_new": "gelu_tanh", "gelu_pytorch_tanh": "gelu_tanh", "swish": "silu"}
_SIDES = ("encoder", "decoder")


def bart(config: Mapping[str, Any], weights: Weights, order: np.ndarray) -> Translation:
    for size in ("attention_heads", "ffn_dim"):
        if config[f"encoder_{size}"] != config[f"decoder_{size}"]:
            raise InputError(
                f"{weights.name}: encoder_{size} and decoder_{size} differ, which is not supported"
            )
    values = {
        "width": config["d_model"],
        "heads": config["encoder_attention_heads"],
        "hidden_size": config["encoder_ffn_dim"],
        "encoder_layers": config["encoder_layers"],
        "decoder_layers": config["decoder_layers"],
        "activation": _activation(config.get("activation_function", "gelu")),
        "norm_first": False,
        "embedding_norm": True,
        "positions": "learned",
        "max_positions": config["max_position_embeddings"],
        "tie_embeddings": "lm_head.weight" not in weights,
        "scale_embedding": config.get("scale_embedding", False),
        "dropout": config.get("dropout", 0.1),
    }
    origins = _vocabulary(weights, order)
    for side in _SIDES:
        origins[f"{side}/positions"] = Origin([f"{side}.embed_positions.weight"], slice(2, None))
        origins |= norm(f"{side}/embedding_norm", f"{side}.layernorm_embedding")
        for number in range(config[f"{side}_layers"]):
            ours, theirs = f"{side}/{number}", f"{side}.layers.{number}"
            for kind, name in (("attention", "self_attn"), ("cross_attention", "encoder_attn")):
                projections = (f"{theirs}.{name}.{part}_proj" for part in ("q", "k", "v", "out"))
                origins |= _attention(f"{ours}_{kind}", f"{theirs}.{name}_layer_norm", *projections)
            origins |= _sublayer(
                f"{ours}_feed_forward", f"{theirs}.final_layer_norm", [f"{theirs}.fc1"], f"{theirs}.fc2"
            )
    return values, origins


def t5(config: Mapping[str, Any], weights: Weights, order: np.ndarray) -> Translation:
    feed_forward = config.get("feed_forward_proj", "relu")
    gated = feed_forward.startswith("gated-")
    values = {
        "width": config["d_model"],
        "heads": config["num_heads"],
        "head_size": config["d_kv"],
        "hidden_size": config["d_ff"],
        "encoder_layers": config["num_layers"],
        "decoder_layers": config.get("num_decoder_layers") or config["num_layers"],
        "activation": "gelu_tanh"
        if feed_forward == "gated-gelu"
        else _activation(feed_forward.split("-")[-1]),
        "gated": gated,
        "biases": False,
        "norm": "rms",
        "norm_epsilon": config.get("layer_norm_epsilon", 1e-6),
        "scale_attention": False,
        "positions": "relative",
        "max_positions": config.get("n_positions", 512),
        "position_buckets": config.get("relative_attention_num_buckets", 32),
        "max_distance": config.get("relative_attention_max_distance", 128),
        "tie_embeddings": "lm_head.weight" not in weights,
        "scale_embedding": False,
        "scale_output": config.get("scale_decoder_outputs", config.get("tie_word_embeddings", True)),
        "dropout": config.get("dropout_rate", 0.1),
    }
    origins = _vocabulary(weights, order)
    for side in _SIDES:
        origins[f"{side}/positions"] = Origin(
            [f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"]
        )
        origins |= norm(f"{side}/final_norm", f"{side}.final_layer_norm")
        for number in range(values[f"{side}_layers"]):
            ours, theirs = f"{side}/{number}", f"{side}.block.{number}.layer"
            for place, kind, name in ((0, "attention", "Self"), (1, "cross_attention", "EncDec")):
                projections = (f"{theirs}.{place}.{name}Attention.{part}" for part in "qkvo")
                origins |= _attention(f"{ours}_{kind}", f"{theirs}.{place}.layer_norm", *projections)
            last = f"{theirs}.{1 + (side == 'decoder')}"
            inner = [f"{last}.DenseReluDense.{part}" for part in (("wi_0", "wi_1") if gated else ("wi",))]
            origins |= _sublayer(
                f"{ours}_feed_forward", f"{last}.layer_norm", inner, f"{last}.DenseReluDense.wo"
            )
    return values, origins


def bert(config: Mapping[str, Any], first_position: int = 0) -> Translation:
    values = {
        "width": config["hidden_size"],
        "heads": config["num_attention_heads"],
        "hidden_size": config["intermediate_size"],
        "layers": config["num_hidden_layers"],
        "activation": _activation(config.get("hidden_act", "gelu")),
        "norm_epsilon": config.get("layer_norm_eps", 1e-12),
        "positions": config.get("position_embedding_type", "absolute").replace("absolute", "learned"),
        "max_positions": config["max_position_embeddings"] - first_position,
        "segments": config.get("type_vocab_size", 2),
        "labels": labels_of(config),
        "dropout": config.get("hidden_dropout_prob", 0.1),
    }
    origins = {
        "embedding": Origin(["embeddings.word_embeddings.weight"]),
        "segments": Origin(["embeddings.token_type_embeddings.weight"]),
        "encoder/positions": Origin(["embeddings.position_embeddings.weight"], slice(first_position, None)),
    }
    origins |= norm("encoder/embedding_norm", "embeddings.LayerNorm")
    for number in range(values["layers"]):
        ours, theirs = f"encoder/{number}", f"encoder.layer.{number}"
        projections = (
            f"{theirs}.attention.{part}" for part in ("self.query", "self.key", "self.value", "output.dense")
        )
        origins |= _attention(f"{ours}_attention", f"{theirs}.attention.output.LayerNorm", *projections)
        inner, outer = f"{theirs}.intermediate.dense", f"{theirs}.output.dense"
        origins |= _sublayer(f"{ours}_feed_forward", f"{theirs}.output.LayerNorm", [inner], outer)
    return values, origins | linear("pooler", "pooler.dense") | linear("classifier", "classifier")


def roberta(config: Mapping[str, Any]) -> Translation:
    values, origins = bert(config, first_position=config.get("pad_token_id", 1) + 1)
    return values, origins | linear("pooler", "classifier.dense") | linear(
        "classifier", "classifier.out_proj"
    )


GENERATORS = {"bart": bart, "t5": t5}
PROMPTED = {"t5"}
"""The generators that learnt several tasks, and are told which by a prefix."""
ENCODERS: dict[str, Callable[[Mapping[str, Any]], Translation]] = {
    "bert": bert,
    "roberta": roberta,
    "xlm-roberta": roberta,
}


def labels_of(config: Mapping[str, Any]) -> list[str]:
    """Empty unless the model classifies."""
    classifies = any(name.endswith("ForSequenceClassification") for name in config.get("architectures") or ())
    names = config.get("id2label") or {"0": "LABEL_0", "1": "LABEL_1"}
    return [str(names[key]) for key in sorted(names, key=int)] if classifies else []


def architecture_of(files: ModelFiles, supported: Mapping[str, T], purpose: str) -> T:
    kind = files.config.get("model_type")
    if not isinstance(kind, str) or kind not in supported:
        raise InputError(
            f"{files.name}: the architecture {kind!r} is not supported for {purpose}; "
            f"the model_type in {CONFIG} must be one of {', '.join(supported)}"
        )
    return supported[kind]


@contextlib.contextmanager
def reading_config(files: ModelFiles) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise InputError(f"{files.name}: {CONFIG} lacks {error}") from None
    except (TypeError, AttributeError, IndexError) as error:
        raise InputError(f"{files.name}: one of its settings has a wrong type or value ({error})") from None


def _activation(name: str) -> str:
    return _ACTIVATIONS.get(name, name)


def _vocabulary(weights: Weights, order: np.ndarray) -> dict[str, Origin]:
    """Of tensors that are tied, a file holds any one."""
    tied = ("shared.weight", "encoder.embed_tokens.weight", "decoder.embed_tokens.weight")
    return {
        "embedding": Origin([next(filter(weights.__contains__, tied), tied[0])], order),
        "words/kernel": Origin(["lm_head.weight"], order),
        "word_bias": Origin(["final_logits_bias"] if "final_logits_bias" in weights else [], order),
    }


def _attention(
    ours: str, their_norm: str, query: str, key: str, value: str, output: str
) -> dict[str, Origin]:
    if ours.endswith("cross_attention"):
        return _sublayer(ours, their_norm, [query], output) | linear(f"{ours}_memory", key, value)
    return _sublayer(ours, their_norm, [query, key, value], output)


def _sublayer(ours: str, their_norm: str, inner: list[str], outer: str) -> dict[str, Origin]:
    return norm(f"{ours}_norm", their_norm) | linear(f"{ours}_inner", *inner) | linear(f"{ours}_outer", outer)
