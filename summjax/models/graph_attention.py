"""Graph attention (Veličković et al. 2018) over a list of edges, at a cost that is linear in their number.

Axes: E edges, H heads of size F.
"""

from typing import NamedTuple, Self

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, Float, Int

from summjax.models.linear import Dense

_SLOPE = 0.2


class Edges(NamedTuple):
    """Directed. An unused place has a receiver past the last node."""

    senders: Int[Array, "B E"]
    receivers: Int[Array, "B E"]

    @classmethod
    def both_ways(cls, pairs: Int[Array, "B S N 2"]) -> Self:
        """From a list of undirected edges, in which a node paired with itself is padding."""
        first, second = jnp.unstack(pairs.reshape(len(pairs), -1, 2), axis=-1)
        senders, receivers = jnp.hstack([first, second]), jnp.hstack([second, first])
        return cls(senders, jnp.where(senders == receivers, pairs.shape[1], receivers))


class GraphAttention(nn.Module):
    """One layer, with its heads concatenated. Every node also attends to itself."""

    heads: int
    size: int
    dtype: DTypeLike

    @nn.compact
    def __call__(self, nodes: Float[Array, "B S D"], edges: Edges) -> Float[Array, "B S O"]:
        init = nn.initializers
        project = Dense(
            (nodes.shape[-1], self.heads * self.size), self.dtype, init.lecun_normal(), None, name="W"
        )
        values = project()(nodes).reshape(*nodes.shape[:2], self.heads, self.size)
        # a . [W z_i; W z_j] is a number for the receiver plus one for the sender.
        a = self.param("a", init.normal((2 * self.size) ** -0.5), (2, self.heads, self.size))
        mixed = jax.vmap(_mean_of_neighbours)(values, (values * a[0]).sum(-1), (values * a[1]).sum(-1), edges)
        return nn.elu(mixed).reshape(*nodes.shape[:2], -1)


def _mean_of_neighbours(
    values: Float[Array, "S H F"], receiving: Float[Array, "S H"], sending: Float[Array, "S H"], edges: Edges
) -> Float[Array, "S H F"]:
    def at(places: Array, rows: Array) -> Array:
        return rows.at[places].get(mode="fill", fill_value=0)

    senders, receivers = edges
    own = nn.leaky_relu(receiving + sending, _SLOPE)
    scores = nn.leaky_relu(at(receivers, receiving) + at(senders, sending), _SLOPE)
    scores = jnp.where(receivers[:, None] < len(values), scores, -jnp.inf)
    best = jax.lax.stop_gradient(own).at[receivers].max(jax.lax.stop_gradient(scores), mode="drop")
    own, weights = jnp.exp(own - best), jnp.exp(scores - at(receivers, best))
    total = own.at[receivers].add(weights, mode="drop")
    messages = weights[..., None] * at(senders, values)
    return (own[..., None] * values).at[receivers].add(messages, mode="drop") / total[..., None]
