"""ABS+'s features (Rush et al. 2015, section 5): how a word, and those before it, match the source.

They are unigram, bigram, trigram and reordering, in that order. All are zero for a word outside the source.
"""

import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from summjax.decoding.candidates import SourceWords, token_at
from summjax.text.vocabulary import PAD, START


def next_features(
    source: SourceWords, history: Int[Array, "B K T"], length: Int[Array, "B 1"]
) -> Float[Array, "B K S 4"]:
    """The features that each source word would have after the first `length` tokens of `history`."""
    return _features(source, *(token_at(_delayed(history, delay), length) for delay in (2, 1)))


def summed_features(
    source: SourceWords, tokens: Int[Array, "B K T"], lengths: Int[Array, "B K"]
) -> Float[Array, "B K 4"]:
    steps = tokens.shape[-1]
    earlier = (_delayed(tokens, delay)[..., :steps].reshape(len(tokens), -1) for delay in (2, 1))
    features = _features(source, *earlier).reshape(*tokens.shape, -1, 4)
    emitted = jnp.where(jnp.arange(steps)[None, None] < lengths[..., None], tokens, PAD)
    chosen = (emitted[..., None] == source.ids[:, None, None]) & source.eligible[:, None, None]
    return jnp.where(chosen[..., None], features, 0).sum((2, 3))


def _features(
    source: SourceWords, before_last: Int[Array, "B K"], last: Int[Array, "B K"]
) -> Float[Array, "B K S 4"]:
    """Each word's features stand at its first position."""
    ids, positions = source.ids[:, None], jnp.arange(source.ids.shape[1])[None, None]
    bigram = _delayed(ids, 1, PAD)[..., :-1] == last[..., None]
    trigram = bigram & (_delayed(ids, 2, PAD)[..., :-2] == before_last[..., None])
    # A word has an n-gram feature if any of its positions does, so the longest match is collected.
    longest = source.collect(1.0 + bigram + trigram, "max")
    reordering = positions < jnp.where(ids == last[..., None], positions, 0).max(-1, keepdims=True)
    return jnp.stack([longest >= 1, longest >= 2, longest >= 3, reordering], axis=-1).astype(jnp.float32)


def _delayed(tokens: Int[Array, "B K T"], steps: int, filler: int = START) -> Array:
    return jnp.pad(tokens, ((0, 0), (0, 0), (steps, 0)), constant_values=filler)
