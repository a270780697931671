import jax
import jax.numpy as jnp
import numpy as np
import pytest

from summjax.kernels.layout import KERNEL_ROWS, row_products
from summjax.models import seq2seq
from summjax.models.interface import log_normalizer
from tests.helpers import assert_trees_close
from tests.models.tiny import BATCH, tiny


@pytest.mark.parametrize(
    ("name", "variant"), [("bucketed_lstm", None), ("lopyrev", "complex"), ("pointer_generator", None)]
)
def test_kernels_laid_out_for_a_step_give_the_same_prediction(name, variant, monkeypatch):
    monkeypatch.setattr(seq2seq, "_LARGE_KERNEL", 1)
    model, params = tiny(name, variant)

    def first_step(params):
        memory, state = model.apply({"params": params}, BATCH.source, method="encode")
        return model.apply({"params": params}, memory, state, BATCH.target[:, :1], method="step")

    prepared = model.for_decoding(params)
    assert (KERNEL_ROWS in str(jax.tree.structure(prepared))) == (jax.default_backend() == "cpu")
    assert jax.tree.structure(model.for_decoding(prepared)) == jax.tree.structure(prepared)
    assert_trees_close(*jax.jit(lambda: (first_step(prepared), first_step(params)))())


@pytest.mark.parametrize("dtype", [jnp.int8, jnp.bfloat16, jnp.float32])
@pytest.mark.parametrize("leading", [(1, 1), (3,), (8, 4), (2, 70)])
def test_products_with_rows_are_exact_on_whichever_side_the_weights_go(leading, dtype):
    random = np.random.default_rng(0)
    inputs, rows = random.integers(-9, 10, (*leading, 1024)), random.integers(-9, 10, (5, 1024))
    np.testing.assert_array_equal(row_products(inputs.astype(dtype), rows.astype(dtype)), inputs @ rows.T)


def test_the_normalizer_holds_however_likely_a_late_word_is():
    logits, normalizer = np.random.default_rng(0).normal(size=(2, 3, 9000)), jax.jit(log_normalizer)
    for peak in (0, 60, 500):
        logits[1, 2, -1] = peak
        np.testing.assert_allclose(normalizer(logits), np.logaddexp.reduce(logits, -1), rtol=1e-5)
