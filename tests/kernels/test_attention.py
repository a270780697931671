import jax
import jax.numpy as jnp
import numpy as np
import pytest

from summjax.devices.mesh import BY_EXAMPLE, device_mesh, on_each_device
from summjax.devices.target import Target, compiling_for
from summjax.kernels.attention import KeysValues, Mask, attend, attend_to_stored
from tests.helpers import needs_eight_devices


@pytest.mark.parametrize("target", [Target("cpu"), Target("gpu"), Target(plain=True)])
def test_attention_equals_the_formula(target):
    random = np.random.default_rng(0)
    queries, keys, values = random.normal(size=(3, 2, 5, 3, 4)).astype("f4")
    bias, visible = random.normal(size=(1, 3, 5, 5)).astype("f4"), np.arange(5) < np.array([[[5]], [[2]]])
    weights = np.exp(np.einsum("bthd,bshd->bhts", queries, keys) + bias) * visible[:, None]
    expected = np.einsum("bhts,bshd->bthd", weights / weights.sum(-1, keepdims=True), values)
    with target.in_effect():
        found = jax.jit(lambda: attend(queries, keys, values, Mask(visible[:, 0]), bias, jnp.float32))()
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize(("dtype", "tolerance"), [(jnp.float32, 1e-5), (jnp.bfloat16, 0.02)])
@pytest.mark.parametrize("length", [384, 390])
def test_attention_over_a_long_source_equals_the_formula(length, dtype, tolerance):
    """A CPU takes its heads one at a time to encode, and its values in blocks in a step."""
    random = np.random.default_rng(0)
    queries, keys, values = random.normal(0, 0.7, (3, 2, length, 3, 8)).astype("f4")
    bias, real = random.normal(size=(1, 3, length, length)).astype("f4"), np.arange(length) < [[length], [9]]
    weights = np.exp(np.einsum("bthd,bshd->bhts", queries, keys) + bias) * real[:, None, None]
    expected = np.einsum("bhts,bshd->bthd", weights / weights.sum(-1, keepdims=True), values)
    whole = jax.jit(lambda *inputs: attend(*inputs, Mask(real), bias, dtype, inference=True))
    stored = KeysValues.of(keys, values).stored_as(dtype)
    with compiling_for("cpu"):
        np.testing.assert_allclose(whole(queries, keys, values), expected, atol=tolerance)
        step = attend_to_stored(queries[:, :4], stored, real[:, None], bias[:, :, :4])[0]
    np.testing.assert_allclose(step, expected[:, :4], atol=tolerance)


@pytest.mark.parametrize("causal", [False, True])
def test_fused_attention_in_bfloat16_has_the_plain_ones_values_and_gradients(causal):
    """On a GPU this is cuDNN: with an odd length, padding and a row of filler."""
    inputs = list(np.random.default_rng(0).normal(0, 0.5, (4, 3, 7, 2, 16)).astype("f4"))
    real = np.arange(7) < np.array([[7], [3], [0]])
    mask, cotangent = Mask(causal=True) if causal else Mask(real), inputs.pop() * real[..., None, None]

    def fused(queries, keys, values):
        with compiling_for(device_mesh(1) if jax.default_backend() == "gpu" else "gpu"):
            return attend(queries, keys, values, mask, None, jnp.bfloat16)

    def plain(queries, keys, values):
        return attend_to_stored(queries, KeysValues.of(keys, values), mask.dense(7))[0]

    def outcome(attention):
        context, backward = jax.vjp(attention, *inputs)
        return jnp.stack([context * real[..., None, None], *backward(cotangent)])

    np.testing.assert_allclose(*jax.jit(lambda: (outcome(fused), outcome(plain)))(), atol=0.03)


@pytest.mark.parametrize(
    ("target", "model_axis", "expected"),
    [
        (Target("gpu", "9.0"), 1, "cudnn"),
        (Target("gpu", "9.0"), 2, "xla"),
        (Target("gpu", "7.5"), 1, "xla"),
        (Target("tpu"), 1, "xla"),
    ],
)
@needs_eight_devices
def test_cudnn_is_for_recent_gpus_and_whole_weights(target, model_axis, expected, monkeypatch):
    chosen = []

    def record(queries, *_, implementation, **options):
        chosen.append(implementation)
        return queries

    def on_device(_, heads):
        return attend(heads, heads, heads, Mask(causal=True), None, jnp.bfloat16)

    monkeypatch.setattr(jax.nn, "dot_product_attention", record)
    with target.in_effect():
        jax.eval_shape(
            on_each_device(on_device, device_mesh(4, model_axis), BY_EXAMPLE), 0, jnp.ones((4, 2, 1, 8))
        )
    assert chosen == [expected]
