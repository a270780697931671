import jax
import jax.numpy as jnp
import numpy as np
import pytest

from summjax.devices.target import compiling_for
from summjax.kernels.linear import Linear
from summjax.models.linear import scan_steps
from tests.helpers import assert_trees_close

RANDOM = np.random.default_rng(0)
LINEAR = Linear(*(jnp.float32(RANDOM.normal(0, 0.5, shape)) for shape in ((4, 4), 4)))
STATE, INPUTS = jnp.float32(RANDOM.normal(size=(3, 4))), jnp.float32(RANDOM.normal(size=(5, 3, 4)))
JITTED = jax.jit(lambda linear, state: linear(state))
USES = {
    "once": lambda linear, state: linear(state),
    "twice": lambda linear, state: linear(jnp.tanh(linear(state))),
    "never": lambda linear, state: state,
    "other shapes": lambda linear, state: linear(state[0]) + linear(state[:, None])[:, 0] + linear(state),
    "its kernel": lambda linear, state: state @ linear.kernel.T + linear(state),
    "another kernel": lambda linear, state: linear.replace(kernel=2 * linear.kernel)(state),
    "in a jit": lambda linear, state: JITTED(linear, JITTED(linear, state)),
    "in a loop": lambda linear, state: jax.lax.fori_loop(0, 2, lambda _, inner: linear(inner), state),
    "in a vmap": lambda linear, state: jax.vmap(linear)(jnp.stack([state, state**2])).sum(0),
}


def gradient(scan, use):
    def step(linear, state, current):
        state = jnp.tanh(USES[use](linear, state) + current)
        return state, state

    return jax.jit(jax.grad(lambda *arguments: scan(step, *arguments)[1].sum(), (0, 1, 2)))


@pytest.mark.parametrize("use", USES)
def test_the_gradient_is_right_however_a_step_uses_a_linear(use):
    def loop(step, linear, state, inputs):
        return None, jnp.stack([state := step(linear, state, current)[0] for current in inputs])

    with compiling_for("cpu"):
        assert_trees_close(*(gradient(scan, use)(LINEAR, STATE, INPUTS) for scan in (scan_steps, loop)))


@pytest.mark.parametrize(("platform", "collected"), [("cpu", "f32"), ("gpu", "bf16")])
def test_a_weight_gradient_is_one_product_after_the_loop(platform, collected):
    with compiling_for(platform):
        program = jax.make_jaxpr(gradient(scan_steps, "once"))(
            LINEAR.replace(dtype=jnp.bfloat16), STATE, INPUTS
        )
    (_, backward) = (each for each in program.eqns[0].params["jaxpr"].eqns if each.primitive.name == "scan")
    results = [each.aval.str_short(short_dtypes=True) for each in backward.outvars]
    assert "f32[4,4]" not in results
    assert results.count(f"{collected}[5,3,4]") >= 2
