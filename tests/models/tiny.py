"""Tiny settings for every generating model, and its predictions through the decoding interface."""

import functools

import jax
import jax.numpy as jnp
import numpy as np

from summjax.data.batches import ids_of
from summjax.models import MODELS, build_model
from summjax.models.generator import previous_tokens
from summjax.models.state import widen
from tests.helpers import WORDS, for_this_machine, random_batch, random_params, with_random_graphs
from tests.models.reference import EXTRA_IDS

_RECURRENT = {"embedding_size": 12, "attention_size": 9, "output_size": 14, "initialization": "scaled"}
_BLOCKS = {"width": 16, "heads": 2, "hidden_size": 24, "encoder_layers": 1, "decoder_layers": 2}
_TIED = {"tie_embeddings": True, "output_size": 12}

# By model: the settings that every test uses, then changes to them, which the tests without training use too.
TINY = {
    "pointer_generator": (
        _RECURRENT | {"encoder_size": 8, "decoder_size": 18, "feed_size": 10},
        {"coverage": _TIED | {"coverage": True, "feed_size": None}, "baseline": {"copying": False}},
    ),
    "bucketed_lstm": (_RECURRENT | {"layers": 2, "hidden_size": 16, "feed_size": 10}, {}),
    "textsum": (_RECURRENT | {"layers": 2, "hidden_size": 16, "feed_size": 10}, {}),
    "lopyrev": (
        _RECURRENT | {"layers": 2, "hidden_size": 24, "output_size": None},
        {"complex": _TIED | {"attention": "complex"}},
    ),
    "copynet": (_RECURRENT | {"encoder_size": 8, "decoder_size": 18, "output_size": None}, {}),
    "abs": (
        {"embedding_size": 12, "hidden_size": 24, "context": 3, "layers": 2, "rescale_embeddings": False},
        {"tied": {"tie_embeddings": True}} | {name: {"encoder": name} for name in ("none", "bow", "conv")},
    ),
    "transformer": (_BLOCKS | {"copying": True}, {"plain": {"copying": False}}),
    "fasum": (
        _BLOCKS | {"graph_heads": 2, "graph_head_size": 3, "copy_context": 2, "norm_first": True},
        {"no_graph": {"graph": False, "copy_context": 0, "norm_first": False}},
    ),
}
GENERATING = [name for name, (config, _) in MODELS.items() if config.task == "generate"]
CASES = [(name, variant) for name in GENERATING for variant in (None, *TINY.get(name, ({}, {}))[1])]
BATCH = random_batch(6, 7, 5)


def tiny(name, variant=None, **changes):
    settings, variants = TINY[name]
    config = MODELS[name][0](**settings | variants.get(variant, {}) | changes)
    model = build_model(config, WORDS, np.dtype("float32"))
    return model, random_params(model, spread=0.3)


def batch_for(model):
    return with_random_graphs(BATCH) if model.config.side_inputs else BATCH


@functools.partial(jax.jit, static_argnums=0)
@for_this_machine
def predictions(model, params, batch):
    """The teacher-forced totals; and from decoding steps, [B, T, extended vocabulary] and [B, T, S]."""
    variables = {"params": params}
    memory, state = model.apply(variables, batch.source, method="encode")
    in_source = jax.nn.one_hot(ids_of(batch.source), WORDS + EXTRA_IDS)

    def step(state, tokens):
        prediction, state = model.apply(variables, memory, state, tokens[:, None], method="step")
        generated = jnp.exp(prediction.logits + prediction.log_scale[..., None])[:, 0]
        mixed = jnp.pad(generated, ((0, 0), (0, EXTRA_IDS))) + (prediction.copy @ in_source)[:, 0]
        return state, (mixed, prediction.attention[:, 0])

    _, steps = jax.lax.scan(step, widen(state, 1, batch.target.shape[1]), previous_tokens(batch.target).T)
    return model.apply(variables, batch)[1], *(each.swapaxes(0, 1) for each in steps)
