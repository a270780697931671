import jax
import jax.numpy as jnp
import numpy as np
import pytest

from summjax.models.attention import Keys, _scores
from tests.helpers import assert_trees_close


@pytest.mark.parametrize("backend", ["cpu", "gpu"])
def test_each_devices_gradient_is_that_of_the_plain_formula(backend, monkeypatch):
    random = np.random.default_rng(0)
    *arguments, outer = (
        random.normal(size=shape) for shape in [(2, 4, 5), (2, 3, 5), 5, (2, 3, 4), 5, (2, 3, 4)]
    )

    def plain(keys, query, weights, coverage, coverage_weights):
        features = keys[:, None] + query[:, :, None] + coverage[..., None] * coverage_weights
        return (weights * (jnp.tanh(features) - 1)).sum(-1)

    def gradients(scores):
        return jax.jit(jax.grad(lambda arguments: (outer * scores(*arguments)).sum()))(arguments)

    monkeypatch.setattr(jax, "default_backend", lambda: backend)
    assert_trees_close(gradients(lambda keys, *rest: _scores(Keys.of(keys), *rest)), gradients(plain), 1e-4)
