"""Logit processors: what a beam may not emit next, and what it is rewarded for.

They leave the logits alone and change the `Choices`, which `best_continuations` applies in one pass.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PyTree

from summjax.base.search_config import SearchConfig
from summjax.decoding.candidates import Choices, SourceWords, token_at
from summjax.decoding.features import next_features
from summjax.decoding.hypotheses import Sequences
from summjax.decoding.recombination import equal_beams
from summjax.models.state import follow, per_beam
from summjax.text.vocabulary import UNKNOWN

_NO_TOKEN = 2**30


class Context(NamedTuple):
    """The beams after the model's step, before their next tokens are chosen."""

    source: SourceWords
    written: Sequences
    length: Int[Array, "B 1"]
    last_tokens: Int[Array, "B K"]
    state: PyTree
    attention: Float[Array, "B K S"]


Processor = Callable[[Context, Choices], Choices]


def processors(config: SearchConfig, exempt: Array | None, feature_weights: Array | None) -> list[Processor]:
    wanted: list[Processor] = []
    if config.block_ngrams:
        replacing = config.unknown == "replace"
        wanted.append(functools.partial(block_ngrams, config.block_ngrams, exempt, replacing))
    if feature_weights is not None:
        wanted.append(functools.partial(reward_features, feature_weights))
    if config.recombine:
        wanted.append(recombine)
    return wanted


def block_ngrams(
    n: int, exempt: Array | None, replacing: bool, context: Context, choices: Choices
) -> Choices:
    """When `replacing` UNKNOWN by the most attended word, it counts as that word."""
    source, tokens = context.source.ids, context.written.tokens
    if replacing:
        tokens = jnp.where(tokens == UNKNOWN, follow(source, context.written.positions), tokens)
    blocked = [choices.blocked, repeating_tokens(tokens, context.length, n, exempt)]
    if replacing:
        repeats = blocked[1] == follow(source, context.attention.argmax(-1))[..., None]
        blocked.append(jnp.where(repeats.any(-1, keepdims=True), UNKNOWN, _NO_TOKEN))
    return choices._replace(blocked=jnp.concatenate(blocked, axis=-1))


def reward_features(weights: Float[Array, " 4"], context: Context, choices: Choices) -> Choices:
    features = next_features(context.source, context.written.tokens, context.length)
    return choices._replace(rewards=(features * weights.reshape(1, 1, 1, -1)).sum(-1))


def recombine(context: Context, choices: Choices) -> Choices:
    # The trigram feature looks further back than a model may.
    last_tokens = jnp.zeros_like(context.last_tokens) if choices.rewards is None else context.last_tokens
    return choices._replace(groups=equal_beams((per_beam(context.state), last_tokens), last_tokens.shape[1]))


def repeating_tokens(
    history: Int[Array, "B K T"], length: Int[Array, "B 1"], n: int, exempt: Bool[Array, " V"] | None
) -> Int[Array, "B K N"]:
    """The tokens that would repeat an n-gram of each beam's first `length` tokens, with padding."""
    count = history.shape[-1] - n + 1
    if n == 0 or count < 1:
        return history[..., :0]
    columns = [history[..., offset : offset + count] for offset in range(n)]
    repeats = jnp.arange(count)[None, None] + n <= length[..., None]
    for offset, column in enumerate(columns[:-1]):
        repeats &= column == token_at(history, length - (n - 1) + offset)[..., None]
    if exempt is not None:
        for column in columns:
            repeats &= ~jnp.take(exempt, column, mode="fill", fill_value=False)
    return jnp.where(repeats, columns[-1], _NO_TOKEN)
