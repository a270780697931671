import jax
import jax.numpy as jnp
import numpy as np
import pytest

from summjax.base.errors import InputError
from summjax.data.batches import Batch
from summjax.decoding.decoder import Decoder
from summjax.decoding.weights import fast_weights, for_decoding
from summjax.devices.target import compiling_for
from summjax.kernels import kv_slots, weights
from summjax.models import Transformer, TransformerConfig
from summjax.models.state import follow, widen
from summjax.models.transformer.positions import sinusoids

WORDS = 12


@pytest.fixture(autouse=True)
def with_a_cpus_kernels():
    """They are the most involved, and run anywhere."""
    with compiling_for("cpu"):
        yield


def tiny(**options):
    sizes = {"width": 8, "heads": 2, "hidden_size": 12, "encoder_layers": 1, "decoder_layers": 1}
    model, random = Transformer(TransformerConfig(**sizes | options), WORDS), np.random.default_rng(0)
    shapes = jax.eval_shape(model.initial_params)
    return model, {
        "params": jax.tree.map(lambda leaf: random.normal(0, 0.5, leaf.shape).astype("f4"), shapes)
    }


@pytest.mark.parametrize("beams", [3, 4])
def test_beams_that_change_parents_read_their_own_history(beams, monkeypatch):
    monkeypatch.setattr(kv_slots, "_FEWEST_TO_DIVIDE", 0)
    monkeypatch.setattr(kv_slots, "_PART_STEP", 4)
    model, variables = tiny(decoder_layers=2, positions="relative")
    random, examples, steps = np.random.default_rng(1), 2, 14
    source = np.array([[4, 5, 6, 7], [8, 9, 0, 0]])

    @jax.jit
    def advance(memory, state, tokens, parents):
        prediction, state = model.apply(variables, memory, state, tokens, method="step")
        return follow((prediction.logits, state), parents)

    memory, state = jax.jit(lambda: model.apply(variables, source, method="encode"))()
    state, history = widen(state, beams, steps), np.zeros((examples, beams, 1), int)
    for step in range(steps):
        parents = random.integers(0, beams, (examples, beams))
        parents[0] = parents[0] if step < 6 else np.arange(beams)  # Beams that stay apart need most places.
        logits, state = advance(memory, state, history[..., -1], parents)
        history = np.take_along_axis(history, parents[..., None], 1)
        history = np.concatenate([history, random.integers(4, WORDS, (examples, beams, 1))], -1)
    targets = history[..., 1:].reshape(-1, steps)
    expected = jax.jit(lambda: model.apply(variables, source.repeat(beams, 0), targets, method="logits"))()
    np.testing.assert_allclose(logits.reshape(-1, WORDS), expected[:, -1], atol=1e-5)
    assert state.lengths.tolist() == [steps, steps]
    assert state.visible.any(1).sum(1)[0] > (beams - 1) * steps > state.visible.any(1).sum(1)[1]
    assert len(state.layers[0].parts) == beams - 1


def test_long_sources_are_encoded_in_groups_with_the_same_result():
    model, variables = tiny(positions="relative")
    source = np.random.default_rng(0).integers(4, WORDS, (4, 520)) * (
        np.arange(520) < [[391], [0], [9], [390]]
    )

    def both(model):
        inputs = model.embedding[source], source > 0
        return model.encoder().encode_for_inference(*inputs), model.encoder().encode(*inputs)

    grouped, whole = jax.jit(lambda variables: model.apply(variables, method=both))(variables)
    np.testing.assert_allclose(grouped[source > 0], whole[source > 0], atol=1e-5)
    assert np.isfinite(grouped).all()


def test_recomputed_layers_give_the_same_gradients_and_keep_less():
    ids = np.random.default_rng(0).integers(4, WORDS, (2, 6))

    def gradients(rematerialize):
        model, variables = tiny(dropout=0.3, rematerialize=rematerialize)

        def loss(variables):
            keys = {"dropout": jax.random.key(0)}
            return model.apply(variables, Batch(ids, ids, np.arange(2)), train=True, rngs=keys)[0]

        kept = jax.eval_shape(lambda: jax.tree.leaves(jax.vjp(loss, variables)[1]))
        return jax.jit(jax.grad(loss))(variables), sum(leaf.size for leaf in kept)

    (plain, more), (recomputed, less) = gradients(False), gradients(True)
    jax.tree.map(lambda *pair: np.testing.assert_allclose(*pair, atol=1e-5), plain, recomputed)
    assert less < more


@pytest.mark.skipif(jax.default_backend() != "cpu", reason="only a CPU gains by int8")
def test_steps_with_int8_weights_keys_and_values_give_nearly_the_same_logits(monkeypatch):
    monkeypatch.setattr(weights, "_NARROWEST_FOR_INT8", 0)
    (model, variables), ids = tiny(), np.random.default_rng(0).integers(4, WORDS, (2, 6))
    fast = {"params": fast_weights(model, for_decoding(model, variables["params"]), 0)[0]}

    def stepped(fast):
        def step(state, tokens):
            prediction, state = model.apply(fast, memory, state, tokens[:, None], method="step")
            return state, prediction.logits[:, 0]

        memory, state = model.apply(fast, ids, method="encode")
        return memory, *jax.lax.scan(step, widen(state, 1, 6), np.roll(ids, 1, axis=1).T)

    memory, state, logits = jax.jit(stepped)(fast)
    exact = jax.jit(lambda: model.apply(variables, ids, ids, method="logits"))()
    narrow = [sum(leaf.dtype == jnp.int8 for leaf in jax.tree.leaves(tree)) for tree in (fast, memory, state)]
    assert narrow == [2 + 3, 2, 2]
    assert np.abs(logits.swapaxes(0, 1) - exact).max() < 0.08 < exact.std() / 5


def test_steps_in_bfloat16_keep_no_float32_copy_of_the_embeddings():
    model = Transformer(tiny(width=64)[0].config, 4096, jnp.bfloat16)

    def steps(params, source):
        def step(carry, _):
            prediction, state = Decoder(model, params).step(memory, *carry)
            return (state, prediction.logits.argmax(-1)), None

        memory, state = model.apply({"params": params}, source, method="encode")
        return jax.lax.scan(step, (widen(state, 2, 3), source), length=3)[0][1]

    params = jax.eval_shape(lambda: for_decoding(model, model.initial_params()))
    compiled = jax.jit(steps).lower(params, np.ones((1, 2), np.int32)).compile()
    assert jax.default_backend() != "cpu" or compiled.memory_analysis().temp_size_in_bytes < 4096 * 64 * 4


def test_sinusoids_follow_the_paper():
    expected = [np.sin(3), np.cos(3), np.sin(3 / 100), np.cos(3 / 100)]
    np.testing.assert_allclose(sinusoids(jnp.array([3]), 4)[0], expected, atol=1e-6)


def test_a_source_longer_than_the_learned_positions_is_refused():
    model, variables = tiny(positions="learned", max_positions=3)
    with pytest.raises(InputError, match="learned 3 positions, too few for 4 tokens"):
        jax.eval_shape(lambda: model.apply(variables, jnp.ones((1, 4), int), method="encode"))
