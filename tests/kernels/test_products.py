import jax
import jax.numpy as jnp
import numpy as np
import pytest

from summjax.devices.target import compiling_for
from summjax.kernels.int8 import Int8
from summjax.kernels.linear import Linear
from summjax.kernels.matmuls import row_matmul


@pytest.fixture(autouse=True)
def with_a_cpus_kernels():
    with compiling_for("cpu"):
        yield


@pytest.mark.parametrize("dtype", [jnp.int8, jnp.bfloat16, jnp.float32])
@pytest.mark.parametrize("leading", [(1, 1), (3,), (8, 4), (2, 70)])
def test_products_with_rows_are_exact_on_whichever_side_the_weights_go(leading, dtype):
    random = np.random.default_rng(0)
    inputs, rows = random.integers(-9, 10, (*leading, 1024)), random.integers(-9, 10, (5, 1024))
    np.testing.assert_array_equal(row_matmul(inputs.astype(dtype), rows.astype(dtype)), inputs @ rows.T)


def test_a_lone_row_in_bfloat16_gets_what_it_gets_among_others():
    kernel = np.random.default_rng(0).normal(size=(512, 512)).astype(jnp.bfloat16)
    product, rows = jax.jit(lambda kernel, rows: Linear(kernel, None, jnp.bfloat16)(rows)), kernel[:3, None]
    np.testing.assert_allclose(product(kernel, rows[:1]), product(kernel, rows)[:1], atol=1e-3)


def test_int8_products_are_close_whatever_the_size_of_a_row_and_its_mates():
    random = np.random.default_rng(0)
    inputs, rows = random.normal(size=(2, 5, 64)).astype("f4")
    sizes = np.array([1e-6, 0, 1, 300, 1e6], "f4")[:, None]
    found = jax.jit(lambda inputs, rows: Int8.of(rows).times(inputs))(inputs * sizes, rows * sizes)
    assert (np.abs(found - (inputs * sizes) @ (rows * sizes).T) <= 0.3 * sizes * sizes.T).all()
    np.testing.assert_allclose(Int8.of(rows * sizes).times((inputs * sizes)[2:]), found[2:], rtol=1e-5)


def test_many_small_weights_count_beside_a_large_one_in_int8():
    weights, rows = np.full((1, 1000), 0.0005, "f4"), np.ones((1000, 2), "f4")
    weights[0, 0], rows[0] = 0.5, 0
    rows[0, 1] = 1
    np.testing.assert_allclose(Int8.of(rows).weighted_sums(weights), weights @ rows, rtol=0.03)
