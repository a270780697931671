"""Products in 8-bit integers, for inference. Each row has its own scale, so batch mates don't matter."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
from jax.typing import DTypeLike
from jaxtyping import Array, Float, Int, PyTree

INT8_KERNEL = "int8_kernel"

_DIGIT, _LARGEST, _TINY = 7, 127, 1e-30
_FEW_ROWS = 4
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
        if self.values.ndim == 2 and left.scales.size <= _FEW_ROWS:
            sums = _thin_product(left.values, self.values)
        else:
            sums = jnp.einsum(
                "...md,...nd->...mn", left.values, self.values, preferred_element_type=jnp.int32
            )
        return sums * left.scales[..., None] * self.scales[..., None, :]

    def weighted_sums(self, weights: Float[Array, "... M N"]) -> Float[Array, "... M D"]:
        """`weights @ rows`, for weights from 0 up. They get two digits: many small ones can matter."""
        weights = laid_out(weights * self.scales[..., None, :])
        units = laid_out(jnp.maximum(weights.max(-1, keepdims=True), _TINY) / (_LARGEST << _DIGIT))
        counts = (weights * laid_out(1 / units) + 0.5).astype(jnp.int32)
        digits = (counts[..., None, :, :] >> jnp.array([_DIGIT, 0])[:, None, None]) & _LARGEST
        both = digits.astype(jnp.int8).reshape(*weights.shape[:-2], -1, weights.shape[-1])
        high, low = jnp.split(jnp.matmul(both, self.values, preferred_element_type=jnp.int32), 2, axis=-2)
        return (high * float(1 << _DIGIT) + low) * units


def laid_out(values: Array) -> Array:
    """Really in memory and in this order, where XLA would fuse or fold its way to a slower kernel."""
    return jax.lax.optimization_barrier(values.ravel()).reshape(values.shape)


def int8_pays(dtype: DTypeLike, *, many_rows: bool) -> bool:
    """Whether int8 is faster than `dtype`. `many_rows` is for an encoder's hundreds, not a step's dozens.

    Few rows wait for memory, of which int8 reads less. For many, older JAX's kernels lose to bfloat16's.
    An accelerator loses more to the additional kernels than it gains.
    """
    if jax.default_backend() != "cpu":
        return False
    return not many_rows or dtype == jnp.float32 or jax.__version_info__ >= _FIRST_JAX_WITH_VNNI


def with_int8_kernels(params: PyTree, wanted: Callable[[str], bool], path: str = "") -> PyTree:
    """Parameters that `Dense` reads as before. `wanted` gets paths such as encoder/0_attention_inner."""
    if not isinstance(params, Mapping):
        return params
    if "kernel" in params and wanted(path):
        others = {name: leaf for name, leaf in params.items() if name != "kernel"}
        return others | {INT8_KERNEL: _transposed(params["kernel"])._asdict()}
    return {
        name: with_int8_kernels(node, wanted, f"{path}/{name}".lstrip("/")) for name, node in params.items()
    }


def _thin_product(inputs: Int[Array, "... D"], rows: Int[Array, "N D"]) -> Int[Array, "... N"]:
    """XLA's CPU code repacks the right operand in every call, and has no fast kernel for one vector."""
    flat = inputs.reshape(-1, inputs.shape[-1])
    columns = laid_out(jnp.pad(flat, ((0, _FEW_ROWS - len(flat)), (0, 0))).T)
    sums = jnp.matmul(rows, columns, preferred_element_type=jnp.int32)
    return jax.lax.optimization_barrier(sums)[:, : len(flat)].T.reshape(*inputs.shape[:-1], -1)


@jax.jit
def _transposed(kernel: Array) -> Int8:
    return Int8.of(kernel.mT)
