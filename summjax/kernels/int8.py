"""Products in 8-bit integers, for inference on a CPU. Each row has its own scale, whatever its batch."""

from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, Float, Int

from summjax.devices.target import target
from summjax.kernels.matmuls import laid_out, matmul, row_matmul

_DIGIT, _LARGEST, _TINY = 7, 127, 1e-30
_FIRST_JAX_WITH_VNNI = (0, 12)


class Int8(NamedTuple):
    """Stands for `values * scales[..., None]`. As a kernel it is transposed, with a row for each output."""

    values: Int[Array, "... N D"]
    scales: Float[Array, "... N"]

    @classmethod
    def of(cls, rows: Float[Array, "... N D"]) -> Self:
        rows = rows.astype(jnp.float32)
        scales = jnp.maximum(jnp.abs(rows).max(-1), _TINY) / _LARGEST
        return cls(jnp.rint(rows * (1 / scales)[..., None]).astype(jnp.int8), scales)

    @jax.jit
    def times(self, inputs: Float[Array, "... M D"]) -> Float[Array, "... M N"]:
        """The dot product of each row of `inputs` with each of these rows."""
        left = Int8.of(inputs)
        if self.values.ndim == 2:
            sums = row_matmul(left.values, self.values)
        else:
            columns = matmul(self.values, laid_out(left.values), jnp.int8, "...nd,...md->...nm")
            sums = jax.lax.optimization_barrier(columns).mT
        return sums * left.scales[..., None] * self.scales[..., None, :]

    def weighted_sums(self, weights: Float[Array, "... M N"]) -> Float[Array, "... M D"]:
        """`weights @ rows`, for weights from 0 up. They get two digits: many small ones can matter."""
        weights = laid_out(weights * self.scales[..., None, :])
        units = laid_out(jnp.maximum(weights.max(-1, keepdims=True), _TINY) / (_LARGEST << _DIGIT))
        counts = (weights * laid_out(1 / units) + 0.5).astype(jnp.int32)
        digits = (counts[..., None, :, :] >> jnp.array([_DIGIT, 0])[:, None, None]) & _LARGEST
        both = digits.astype(jnp.int8).reshape(*weights.shape[:-2], -1, weights.shape[-1])
        high, low = jnp.split(matmul(both, self.values, jnp.int8), 2, axis=-2)
        return (high * float(1 << _DIGIT) + low) * units


def int8_pays(dtype: DTypeLike, *, many_rows: bool) -> bool:
    """Whether int8 is faster than `dtype`. `many_rows` is for an encoder's hundreds, not a step's dozens.

    Few rows wait for memory, of which int8 reads less. For many, older JAX's kernels lose to bfloat16's.
    An accelerator loses more to the additional kernels than it gains.
    """
    if not target().cpu:
        return False
    return not many_rows or dtype == jnp.float32 or jax.__version_info__ >= _FIRST_JAX_WITH_VNNI
