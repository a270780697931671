"""The two sides of MFU: the matmul FLOPs that a step needs, and how many a second this device can do."""

import functools
import math
import timeit
from typing import Any

import jax
import jax.extend
import jax.numpy as jnp
import numpy as np
from jax.typing import DTypeLike

from summjax.data.batches import Batch
from summjax.devices.runtime import tuning
from summjax.kernels.matmuls import matmul
from summjax.models import Model
from summjax.models.state import widen


@functools.cache
def matmul_rate(dtype: DTypeLike) -> float:
    """FLOPs a second on one device, in the fastest of ten large square matmuls."""
    side = tuning().saturating_side
    matrix = jnp.asarray(np.random.default_rng(0).random((side, side), np.float32), dtype)
    square = jax.jit(functools.partial(matmul, dtype=dtype))
    seconds = timeit.repeat(lambda: square(matrix, matrix).block_until_ready(), number=1, repeat=10)
    return 2 * side**3 / min(seconds)


def training_flops(model: Model, source: Any, source_length: float, target_length: float) -> float:
    """For one example of those lengths, without padding. `source` is any batch's, for its layout."""
    model, target = model.clone(kernels="plain"), jnp.ones((1, round(target_length)), jnp.int32)
    example = Batch(_sources(source, source_length), target, target[:, 0])

    def objective(params: Any) -> Any:
        return model.apply({"params": params}, example, train=True, rngs={"dropout": jax.random.key(0)})[0]

    return matmul_flops(jax.make_jaxpr(jax.grad(objective))(jax.eval_shape(model.initial_params)))


def decoding_flops(model: Model, source: Any, source_length: float, steps: float, beams: int) -> float:
    """Likewise, for an exact search."""
    model = model.clone(kernels="plain")
    source, tokens = _sources(source, source_length), jnp.ones((1, beams), jnp.int32)

    def encode(params: Any) -> Any:
        memory, state = model.apply({"params": params}, source, method="encode")
        return memory, widen(state, beams, math.ceil(steps))

    def encode_and_step(params: Any) -> Any:
        return model.apply({"params": params}, *encode(params), tokens, method="step")

    params = jax.eval_shape(model.initial_params)
    encoding, both = (matmul_flops(jax.make_jaxpr(part)(params)) for part in (encode, encode_and_step))
    return encoding + (both - encoding) * (steps - 1 + 1 / beams)  # The first step needs only one beam.


def _sources(source: Any, length: float) -> Any:
    return jax.tree.map(lambda leaf: jnp.ones((1, round(length), *leaf.shape[2:]), leaf.dtype), source)


def matmul_flops(jaxpr: Any) -> int:
    """Loops included, which the compiler's own count leaves out. Of a conditional, the largest branch."""
    total = 0
    for equation in jaxpr.eqns:
        if equation.primitive.name == "dot_general":
            (summed, _), _ = equation.params["dimension_numbers"]
            inner = math.prod(equation.invars[0].aval.shape[axis] for axis in summed)
            total += 2 * inner * equation.outvars[0].aval.size
        inside = [matmul_flops(each) for each in jax.extend.core.jaxprs_in_params(equation.params)]
        total += equation.params.get("length", 1) * max(inside, default=0)
    return total
