"""Every registered model under each target's kernels, against the plain forms. They all run on a CPU."""

import functools
import re

import flax.linen as nn
import jax
import numpy as np
import pytest

from summjax.data.batches import Batch
from summjax.data.labelled_examples import Tokens
from summjax.decoding import SearchConfig, search
from summjax.devices.mesh import device_mesh
from summjax.devices.target import compiling_for
from summjax.models import MODELS, build_model
from summjax.runs.config import OptimizerConfig
from summjax.training.objectives import Supervised
from summjax.training.step import initial_state, training_step
from tests.helpers import WORDS, assert_trees_close, random_batch, random_params, with_random_graphs
from tests.models.test_selectors import padded, tiny_selector
from tests.models.tiny import GENERATING, tiny

BATCH = random_batch(16, 7, 9)  # With enough tokens that a CPU packs them.
CPU_TRICKS = re.compile(r"optimization_barrier|stablehlo\.case|stablehlo\.sort")


def case(name, variant=None):
    """A tiny model, its parameters and a batch."""
    if name in GENERATING:
        model, params = tiny(name, variant, dropout=0.1)
        return model, params, with_random_graphs(BATCH) if model.config.side_inputs else BATCH
    if MODELS[name][0].task == "select":
        return *tiny_selector(name, features=True), padded(5, 8, 7)
    config = MODELS[name][0](width=8, heads=2, hidden_size=12, layers=1, max_positions=7, labels=("a", "b"))
    model, tokens = (
        build_model(config, WORDS, np.dtype("float32")),
        Tokens(BATCH.source, BATCH.source > 0, BATCH.source % 2),
    )
    return model, random_params(model), Batch(tokens, BATCH.example % 2, BATCH.example)


def loss_of(model, batch):
    options = {"train": True, "label_smoothing": 0.1, "rngs": {"dropout": jax.random.key(0)}}
    return lambda params: model.apply({"params": params}, batch, **options)


@pytest.mark.parametrize(
    ("name", "variant"), [*((name, None) for name in MODELS), ("pointer_generator", "coverage")]
)
def test_each_targets_loss_and_whole_gradient_are_the_plain_forms(name, variant):
    (model, params, batch), results = case(name, variant), {}

    def outcome(model, platform):
        with compiling_for(platform):
            program = jax.jit(jax.value_and_grad(loss_of(model, batch), has_aux=True)).lower(params)
        if (text := program.as_text()) not in results:  # Targets may have the same forms.
            results[text] = program.compile()(params)
        return results[text]

    plain = outcome(model.clone(kernels="plain"), "cpu")
    assert all(np.any(leaf) for leaf in jax.tree.leaves(plain[1]) if leaf.ndim > 1)
    for platform in ("cpu", "gpu", "tpu"):
        assert_trees_close(outcome(model, platform), plain, 1e-4)
    assert len(results) >= 3


@pytest.mark.parametrize("name", ["pointer_generator", "transformer"])
def test_plain_kernels_allow_forward_mode_and_run_in_bfloat16(name):
    model, params, batch = case(name)

    @functools.partial(jax.jit, static_argnums=0)
    def slopes(dtype):
        loss = loss_of(model.clone(kernels="plain", dtype=dtype), batch)
        gradient = jax.grad(loss, has_aux=True)(params)[0]
        reverse = sum(
            jax.tree.leaves(jax.tree.map(lambda *pair: (pair[0] * pair[1]).sum(), gradient, params))
        )
        return jax.jvp(lambda params: loss(params)[0], [params], [params])[1], reverse

    forward, reverse = map(float, slopes(jax.numpy.bfloat16))
    assert forward == pytest.approx(reverse, rel=0.02)


@pytest.mark.parametrize("name", ["pointer_generator", "transformer"])
def test_a_cpus_tricks_are_not_in_the_step_or_the_search_of_an_accelerator(name):
    """Whether the platform is named, as summjax does, or left to the lowering of a caller's own `jit`."""
    model = tiny(name)[0].clone(vocabulary_size=9000, dtype=jax.numpy.bfloat16)
    mesh, optimizer = device_mesh(1), OptimizerConfig()
    state, config = initial_state(model, optimizer, 0, mesh).eval_shape(), SearchConfig(max_length=80)
    step = training_step(model, Supervised(), optimizer, mesh, seed=0, accumulate=1)
    searching = jax.jit(lambda params: search(model, params, BATCH.source, config).trail.tokens)

    def tricks(traced, platform):
        return CPU_TRICKS.findall(traced.lower(lowering_platforms=(platform,)).as_text())

    def named(platform, lowering):
        with compiling_for(platform):
            return tricks(step.trace(state, BATCH, 0, 0.0, 1.0), lowering), tricks(
                searching.trace(state.params), lowering
            )

    ranking = ["stablehlo.sort"]  # Of the finished hypotheses.
    assert named("tpu", "tpu") == ([], ranking)
    of_step, of_search = named("gpu", "cuda")
    assert (of_step, sorted(of_search)) == ([], ["optimization_barrier", *ranking])  # That of `read_now`.
    own = (
        jax.jit(jax.grad(loss_of(model, BATCH), has_aux=True)).trace(state.params),
        searching.trace(state.params),
    )
    for traced in own:
        assert "optimization_barrier" not in tricks(traced, "tpu") + tricks(traced, "cuda")
        assert "optimization_barrier" in tricks(traced, "cpu")


def test_a_paper_is_at_most_three_classes_from_flax():
    assert max(model.__mro__.index(nn.Module) for _, model in MODELS.values()) == 3


def test_shape_annotations_hold_in_tests():
    model, params = tiny("pointer_generator")
    with pytest.raises(TypeError, match="B S"):
        jax.eval_shape(lambda: model.apply({"params": params}, BATCH.source[None], method="encode"))
