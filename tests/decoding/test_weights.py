import jax
import pytest

from summjax.decoding.decoder import Decoder
from summjax.decoding.weights import for_decoding
from summjax.devices.target import compiling_for
from summjax.kernels import weights
from summjax.models.state import widen
from tests.helpers import assert_trees_close
from tests.models.tiny import BATCH, tiny


@pytest.mark.parametrize(
    ("name", "variant"),
    [
        ("bucketed_lstm", None),
        ("lopyrev", "complex"),
        ("pointer_generator", "coverage"),
        ("transformer", None),
    ],
)
def test_weights_laid_out_for_a_cpus_step_give_the_same_prediction_and_loss(name, variant, monkeypatch):
    monkeypatch.setattr(weights, "_LARGE_KERNEL", 1)
    (model, params), tokens = tiny(name, variant), BATCH.target[:, :1]

    def of_prepared(params):
        decoder = Decoder(model, params)
        memory, state = decoder.encode(BATCH.source)
        return decoder.step(memory, widen(state, 1, 1), tokens), model.apply({"params": params}, BATCH)

    def of_stored(params):
        memory, state = model.apply({"params": params}, BATCH.source, method="encode")
        step = model.apply({"params": params}, memory, widen(state, 1, 1), tokens, method="step")
        return step, model.apply({"params": params}, BATCH)

    with compiling_for("cpu"):
        prepared = for_decoding(model, params)
        assert weights.KERNEL_ROWS in str(jax.tree.structure(prepared))
        assert jax.tree.structure(for_decoding(model, prepared)) == jax.tree.structure(prepared)
        assert weights.KERNEL_ROWS not in str(
            jax.tree.structure(for_decoding(model.clone(kernels="plain"), params))
        )
        assert_trees_close(jax.jit(of_prepared)(prepared), jax.jit(of_stored)(params))
