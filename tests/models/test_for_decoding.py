import jax
import numpy as np
import pytest

from summjax.models import seq2seq
from summjax.models.interface import log_normalizer
from tests.helpers import assert_trees_close
from tests.models.tiny import BATCH, tiny


@pytest.mark.parametrize(("name", "variant"), [("bucketed_lstm", None), ("lopyrev", "complex")])
def test_kernels_laid_out_for_a_step_give_the_same_prediction(name, variant, monkeypatch):
    monkeypatch.setattr(seq2seq, "_LARGE_KERNEL", 1)
    model, params = tiny(name, variant)

    def first_step(params):
        memory, state = model.apply({"params": params}, BATCH.source, method="encode")
        return model.apply({"params": params}, memory, state, BATCH.target[:, :1], method="step")

    prepared = model.for_decoding(params)
    for layer, weights in prepared.items():
        if "decoder" in layer:
            weights["kernel"] = 0 * weights["kernel"]  # Only the copies are to be read.
    assert_trees_close(*jax.jit(lambda: (first_step(prepared), first_step(params)))())


def test_the_normalizer_holds_however_likely_a_late_word_is():
    logits, normalizer = np.random.default_rng(0).normal(size=(2, 3, 9000)), jax.jit(log_normalizer)
    for peak in (0, 60, 500):
        logits[1, 2, -1] = peak
        np.testing.assert_allclose(normalizer(logits), np.logaddexp.reduce(logits, -1), rtol=1e-5)
