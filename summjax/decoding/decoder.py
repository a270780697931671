"""A model with its weights, as the functions that a search calls."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Int, PyTree

from summjax.decoding.weights import for_decoding, step_projection
from summjax.kernels.linear import Linear, is_linear
from summjax.models.interface import Prediction
from summjax.models.seq2seq import Seq2Seq
from summjax.text.vocabulary import PAD


class Decoder:
    def __init__(self, model: Seq2Seq, params: PyTree) -> None:
        self.model, self.params = model, for_decoding(model, params)

    def encode(self, source: Any) -> tuple[PyTree, PyTree]:
        """The memory, and the first state. `models.state.widen` makes that ready for the other methods."""
        memory, state = self.model.apply({"params": self.params}, source, method="encode")
        cast = jax.tree.map(lambda n: n.in_compute_type() if is_linear(n) else n, memory, is_leaf=is_linear)
        return cast, state

    def step(
        self, memory: PyTree, state: PyTree, tokens: Int[Array, "B K"], projection: tuple[Linear, ...] = ()
    ) -> tuple[Prediction, PyTree]:
        """A `projection` takes the place of the model's."""
        model = self.model.clone(step_projection=projection or step_projection(self.model, self.params))
        return model.apply({"params": self.params}, memory, state, tokens, method="step")

    def prefill(self, memory: PyTree, state: PyTree, tokens: Int[Array, "B P"]) -> PyTree:
        """The state after a step for each of `tokens`, which are padded on the right.

        All beams read them, and must not have parted yet. A model does it in one pass if it has a method
        `prefill`, which it needs if its beams share state.
        """
        if hasattr(type(self.model), "prefill"):
            return self.model.apply({"params": self.params}, memory, state, tokens, method="prefill")

        def read(state: PyTree, token: Array) -> tuple[PyTree, None]:
            def kept(new: Array, old: Array) -> Array:
                return jnp.where(jnp.expand_dims(token != PAD, range(1, old.ndim)), new, old)

            _, stepped = self.step(
                memory, state, token[:, None].repeat(jax.tree.leaves(state)[0].shape[1], 1)
            )
            return jax.tree.map(kept, stepped, state), None

        return jax.lax.scan(read, state, tokens.T)[0]
