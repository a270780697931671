import jax
import jax.numpy as jnp
import numpy as np
import pytest

from summjax.base.errors import InputError
from summjax.data.batches import Batch
from summjax.devices.mesh import BY_EXAMPLE, device_mesh, on_each_device
from summjax.kernels.int8 import Int8
from summjax.models import Transformer, TransformerConfig, cache, multihead, transformer
from summjax.models.beams import follow, widen
from summjax.models.linear import Linear
from summjax.models.multihead import KeysValues, Sight, attend_for_inference, attend_fused, read
from summjax.models.positions import sinusoids
from tests.helpers import needs_eight_devices

WORDS = 12


def tiny(**options):
    sizes = {"width": 8, "heads": 2, "hidden_size": 12, "encoder_layers": 1, "decoder_layers": 1}
    model, random = Transformer(TransformerConfig(**sizes | options), WORDS), np.random.default_rng(0)
    shapes = jax.eval_shape(model.initial_params)
    return model, {
        "params": jax.tree.map(lambda leaf: random.normal(0, 0.5, leaf.shape).astype("f4"), shapes)
    }


@pytest.mark.parametrize("beams", [3, 4])
def test_beams_that_change_parents_read_their_own_history(beams, monkeypatch):
    monkeypatch.setattr(cache, "_FEWEST_TO_DIVIDE", 0)
    monkeypatch.setattr(cache, "_PART_STEP", 4)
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
    assert len(state.layers[0].parts) == (beams - 1 if jax.default_backend() == "cpu" else 1)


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


def test_the_accelerators_attention_and_the_cpus_equal_the_formula():
    random = np.random.default_rng(0)
    queries, keys, values = random.normal(size=(3, 2, 5, 3, 4)).astype("f4")
    bias, visible = random.normal(size=(1, 3, 5, 5)).astype("f4"), np.arange(5) < np.array([[[5]], [[2]]])
    weights = np.exp(np.einsum("bthd,bshd->bhts", queries, keys) + bias) * visible[:, None]
    expected = np.einsum("bhts,bshd->bthd", weights / weights.sum(-1, keepdims=True), values)
    fused = jax.jit(lambda: attend_fused(queries, keys, values, Sight(visible[:, 0]), bias, jnp.float32))()
    np.testing.assert_allclose(fused, expected, atol=1e-5)
    np.testing.assert_allclose(
        jax.jit(read)(queries, KeysValues.of(keys, values), visible, bias)[0], expected, atol=1e-5
    )


@pytest.mark.parametrize(("dtype", "tolerance"), [(jnp.float32, 1e-5), (jnp.bfloat16, 0.02)])
@pytest.mark.parametrize("length", [384, 390])
def test_attention_over_a_long_source_equals_the_formula(length, dtype, tolerance):
    """A CPU takes its heads one at a time to encode, and its values in blocks in a step."""
    random = np.random.default_rng(0)
    queries, keys, values = random.normal(0, 0.7, (3, 2, length, 3, 8)).astype("f4")
    bias, real = random.normal(size=(1, 3, length, length)).astype("f4"), np.arange(length) < [[length], [9]]
    weights = np.exp(np.einsum("bthd,bshd->bhts", queries, keys) + bias) * real[:, None, None]
    expected = np.einsum("bhts,bshd->bthd", weights / weights.sum(-1, keepdims=True), values)
    whole = jax.jit(lambda *inputs: attend_for_inference(*inputs, Sight(real), bias, dtype))
    np.testing.assert_allclose(whole(queries, keys, values), expected, atol=tolerance)
    stored = KeysValues.of(keys, values).stored_as(dtype)
    step = read(queries[:, :4], stored, real[:, None], bias[:, :, :4])[0]
    np.testing.assert_allclose(step, expected[:, :4], atol=tolerance)


@pytest.mark.parametrize("causal", [False, True])
def test_fused_attention_in_bfloat16_has_the_plain_ones_values_and_gradients(causal):
    """On a GPU this is cuDNN: with an odd length, padding and a row of filler."""
    inputs = list(np.random.default_rng(0).normal(0, 0.5, (4, 3, 7, 2, 16)).astype("f4"))
    real = np.arange(7) < np.array([[7], [3], [0]])
    sight, cotangent = Sight(causal=True) if causal else Sight(real), inputs.pop() * real[..., None, None]

    def fused(queries, keys, values):
        return attend_fused(queries, keys, values, sight, None, jnp.bfloat16)

    def plain(queries, keys, values):
        return read(queries, KeysValues.of(keys, values), sight.mask(7))[0]

    def outcome(attention):
        context, backward = jax.vjp(attention, *inputs)
        return jnp.stack([context * real[..., None, None], *backward(cotangent)])

    np.testing.assert_allclose(*jax.jit(lambda: (outcome(fused), outcome(plain)))(), atol=0.03)


@pytest.mark.parametrize(("model_axis", "expected"), [(1, "cudnn"), (2, "xla")])
@needs_eight_devices
def test_cudnn_is_left_out_when_the_weights_are_split(model_axis, expected, monkeypatch):
    chosen = []

    def record(queries, *_, implementation, **options):
        chosen.append(implementation)
        return queries

    def on_device(_, heads):
        return attend_fused(heads, heads, heads, Sight(causal=True), None, jnp.bfloat16)

    monkeypatch.setattr(multihead, "_has_cudnn", lambda dtype: True)
    monkeypatch.setattr(jax.nn, "dot_product_attention", record)
    jax.eval_shape(
        on_each_device(on_device, device_mesh(4, model_axis), BY_EXAMPLE), 0, jnp.ones((4, 2, 1, 8))
    )
    assert chosen == [expected]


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


def test_int8_products_are_close_whatever_the_size_of_a_row_and_its_mates():
    random = np.random.default_rng(0)
    inputs, rows = random.normal(size=(2, 5, 64)).astype("f4")
    sizes = np.array([1e-6, 0, 1, 300, 1e6], "f4")[:, None]
    found = jax.jit(lambda inputs, rows: Int8.of(rows).times(inputs))(inputs * sizes, rows * sizes)
    assert (np.abs(found - (inputs * sizes) @ (rows * sizes).T) <= 0.3 * sizes * sizes.T).all()
    np.testing.assert_allclose(Int8.of(rows * sizes).times((inputs * sizes)[2:]), found[2:], rtol=1e-5)


@pytest.mark.skipif(jax.default_backend() != "cpu", reason="only a CPU gains by int8")
def test_steps_with_int8_weights_keys_and_values_give_nearly_the_same_logits(monkeypatch):
    monkeypatch.setattr(transformer, "_NARROWEST_FOR_INT8", 0)
    (model, variables), ids = tiny(), np.random.default_rng(0).integers(4, WORDS, (2, 6))
    fast = {"params": model.for_decoding(model.for_fast_decoding(variables["params"]))}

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


def test_many_small_weights_count_beside_a_large_one_in_int8():
    weights, rows = np.full((1, 1000), 0.0005, "f4"), np.ones((1000, 2), "f4")
    weights[0, 0], rows[0] = 0.5, 0
    rows[0, 1] = 1
    np.testing.assert_allclose(Int8.of(rows).weighted_sums(weights), weights @ rows, rtol=0.03)


def test_steps_in_bfloat16_keep_no_float32_copy_of_the_embeddings():
    model = Transformer(tiny(width=64)[0].config, 4096, jnp.bfloat16)

    def steps(params, source):
        def step(carry, _):
            prediction, state = model.apply({"params": params}, memory, *carry, method="step")
            return (state, prediction.logits.argmax(-1)), None

        memory, state = model.apply({"params": params}, source, method="encode")
        return jax.lax.scan(step, (widen(state, 2, 3), source), length=3)[0][1]

    params = jax.eval_shape(lambda: model.for_decoding(model.initial_params()))
    compiled = jax.jit(steps).lower(params, np.ones((1, 2), np.int32)).compile()
    assert jax.default_backend() != "cpu" or compiled.memory_analysis().temp_size_in_bytes < 4096 * 64 * 4


def test_a_lone_row_in_bfloat16_gets_what_it_gets_among_others():
    kernel = np.random.default_rng(0).normal(size=(512, 512)).astype(jnp.bfloat16)
    product, rows = jax.jit(lambda kernel, rows: Linear(kernel, None, jnp.bfloat16)(rows)), kernel[:3, None]
    np.testing.assert_allclose(product(kernel, rows[:1]), product(kernel, rows)[:1], atol=1e-3)


def test_sinusoids_follow_the_paper():
    expected = [np.sin(3), np.cos(3), np.sin(3 / 100), np.cos(3 / 100)]
    np.testing.assert_allclose(sinusoids(jnp.array([3]), 4)[0], expected, atol=1e-6)


def test_a_source_longer_than_the_learned_positions_is_refused():
    model, variables = tiny(positions="learned", max_positions=3)
    with pytest.raises(InputError, match="learned 3 positions, too few for 4 tokens"):
        jax.eval_shape(lambda: model.apply(variables, jnp.ones((1, 4), int), method="encode"))
