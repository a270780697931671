"""The few next tokens that can enter the beam, found without building the extended distribution.

Copying only adds probability to source words. So a word outside the source can be among a beam's best k
only if it is among the generator's best k, and scoring those together with the source words is exact.
"""

from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from summjax.models import Prediction
from summjax.text.vocabulary import STOP

NO_TOKEN = 2**30
_FEWEST_FOR_BLOCKS = 4096


class SourceWords(NamedTuple):
    ids: Int[Array, "B S"]
    first: Int[Array, "B S"]  # Where each position's word first appears. It counts only there.
    eligible: Bool[Array, "B S"]

    @classmethod
    def of(cls, ids: Int[Array, "B S"], allowed: Bool[Array, "B S"]) -> Self:
        first = (ids[:, :, None] == ids[:, None]).argmax(-1)
        return cls(ids, first, allowed & (first == jnp.arange(ids.shape[1])))


class Candidates(NamedTuple):
    ids: Int[Array, "B K C"]
    log_probs: Float[Array, "B K C"]
    stop_log_probs: Float[Array, "B K"]


def best_candidates(
    prediction: Prediction,
    source: SourceWords,
    not_generated: Int[Array, "B M"],
    blocked: Int[Array, "B K N"],
    count: int,
) -> Candidates:
    """Distinct tokens that include each beam's best `count` allowed ones."""
    logits, scale = prediction.logits, prediction.log_scale[..., None]
    examples, beams, _ = jnp.indices(blocked.shape, sparse=True)
    source_ids = jnp.broadcast_to(source.ids[:, None], prediction.copy.shape)
    generated = jnp.take_along_axis(logits, source_ids, axis=-1, mode="fill", fill_value=-jnp.inf) + scale
    copied = jnp.zeros_like(prediction.copy).at[examples, beams, source.first[:, None]].add(prediction.copy)
    eligible = source.eligible[:, None] & ~_among(source_ids, blocked)
    mixed = jnp.where(eligible, jnp.logaddexp(generated, jnp.log(copied)), -jnp.inf)
    stop = logits[..., STOP] + prediction.log_scale

    # Masking waits until every read of the logits is done, so that XLA masks them in place.
    masked = jnp.minimum(generated[..., :1] + stop[..., None], -jnp.inf)
    not_generated = jnp.broadcast_to(not_generated[:, None], (*blocked.shape[:2], not_generated.shape[1]))
    logits = logits.at[examples, beams, jnp.concatenate([not_generated, blocked], -1)].set(
        masked, mode="drop"
    )
    top_logits, top_ids = top_k(logits, min(count, logits.shape[-1]))
    top = jnp.where(_among(top_ids, source_ids), -jnp.inf, top_logits + scale)
    return Candidates(jnp.concatenate([top_ids, source_ids], -1), jnp.concatenate([top, mixed], -1), stop)


def repeating_tokens(
    history: Int[Array, "B K T"], length: Array, n: int, exempt: Bool[Array, " V"] | None
) -> Int[Array, "B K N"]:
    """The tokens that would repeat an n-gram of each beam's first `length` tokens, padded with NO_TOKEN."""
    count = history.shape[-1] - n + 1
    if n == 0 or count < 1:
        return history[..., :0]
    columns = [history[..., offset : offset + count] for offset in range(n)]
    repeats = jnp.arange(count) + n <= length
    for offset, column in enumerate(columns[:-1]):
        repeats &= column == jax.lax.dynamic_index_in_dim(history, length - (n - 1) + offset, axis=-1)
    if exempt is not None:
        for column in columns:
            repeats &= ~jnp.take(exempt, column, mode="fill", fill_value=False)
    return jnp.where(repeats, columns[-1], NO_TOKEN)


def top_k(values: Float[Array, "... V"], k: int) -> tuple[Array, Array]:
    """`lax.top_k` in two stages: the best k values lie in the k blocks with the best maxima."""
    *rows, size = values.shape
    if size < max(_FEWEST_FOR_BLOCKS, 128 * k):
        return jax.lax.top_k(values, k)
    width = next((width for width in range(128, 31, -1) if size % width == 0 and width % 8 == 0), 64)
    padding = [(0, 0)] * len(rows) + [(0, -size % width)]
    blocks = jnp.pad(values, padding, constant_values=-jnp.inf).reshape(*rows, -1, width)
    _, chosen = jax.lax.top_k(blocks.max(-1), k)
    finalists = jnp.take_along_axis(blocks, chosen[..., None], axis=-2, mode="promise_in_bounds")
    best, places = jax.lax.top_k(finalists.reshape(*rows, -1), k)
    return best, jnp.take_along_axis(chosen, places // width, axis=-1) * width + places % width


def _among(ids: Array, others: Array) -> Array:
    return (ids[..., None] == others[..., None, :]).any(-1)
