import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import PartitionSpec

from summjax.data.batches import Batch
from summjax.devices.mesh import device_mesh
from summjax.models import build_model
from summjax.runs.config import load_config
from summjax.text.vocabulary import STOP
from tests.helpers import TWO_DEVICES, assert_trees_close, for_this_machine, random_batch, tiny_model
from tests.models.reference import Reference

VARIANTS = {
    "paper": {},
    "coverage": {"coverage": True, "coverage_weight": 0.7},
    "baseline": {"copying": False},
    "tied": {"tie_embeddings": True, "feed_size": None, "initialization": "scaled"},
}


@functools.partial(jax.jit, static_argnums=(0, 3))
@for_this_machine
def loss_and_gradients(model, params, batch, smoothing=0.0):
    return jax.value_and_grad(
        lambda params: model.apply({"params": params}, batch, label_smoothing=smoothing)[0]
    )(params)


@pytest.mark.parametrize(
    ("changes", "count"),
    [
        ({"model.copying": False, "model.coverage": False}, 21_499_600),
        ({"model.coverage": False}, 21_499_600 + 1153),
        ({}, 21_499_600 + 1153 + 512),
    ],
)
def test_the_papers_config_has_the_papers_parameter_count(changes, count):
    config = load_config("pointer_generator_cnndm", changes)
    model = build_model(config.model, config.data.vocabulary_size, jnp.bfloat16)
    leaves = jax.tree.leaves(jax.eval_shape(model.initial_params))
    assert sum(leaf.size for leaf in leaves) == count
    assert {leaf.dtype for leaf in leaves} == {np.dtype("float32")}


@pytest.mark.parametrize("variant", VARIANTS)
def test_loss_and_gradients_equal_the_dense_reference(variant):
    model, params = tiny_model(**VARIANTS[variant])
    source = np.array([[5, 14, 5, 15, 6], [14, 7, 0, 0, 0], [0] * 5])
    target = np.array([[14, 5, 16, STOP], [8, 14, 0, 0], [0] * 4])

    def reference(params):
        return sum(Reference(model.config, params, source[row]).loss(target[row], 0.1) for row in range(2))

    actual = loss_and_gradients(model, params, Batch(source, target, np.arange(3)), 0.1)
    assert_trees_close(actual, jax.value_and_grad(reference)(params), 1e-4)


@pytest.mark.parametrize("fill", [0.1, 0.55, 0.8, 1.0])
def test_packing_the_real_tokens_changes_nothing(fill):
    model, params = tiny_model(coverage=True)
    batch = random_batch(16, 6, 10)
    real = np.arange(10) < round(10 * fill)
    batch = batch._replace(target=np.where(batch.target > 0, batch.target, 5) * real)
    halves = [
        loss_and_gradients(model, params, Batch(*(array[part] for array in batch))) for part in np.s_[:8, 8:]
    ]
    assert_trees_close(loss_and_gradients(model, params, batch), jax.tree.map(np.add, *halves), 1e-4)


@pytest.mark.parametrize("gate", [-100, 100])
def test_a_saturated_gate_and_huge_activations_stay_finite(gate):
    model, params = tiny_model(dtype="bfloat16", spread=8.0, coverage=gate > 0)
    params["gate"] = {"kernel": 0 * params["gate"]["kernel"], "bias": np.float32([gate])}
    only_in_source, only_in_vocabulary, in_neither = 14, 9, 15
    source, target = (
        np.array([[14, 5, 0], [0, 0, 0]]),
        np.array([[only_in_source, only_in_vocabulary, in_neither], [0, 0, 0]]),
    )
    results = loss_and_gradients(model, params, Batch(source, target, np.arange(2)))
    assert all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(results))


def test_bfloat16_is_close_to_float32():
    batch = random_batch(16, 6, 10)
    (full, exact), (reduced, rounded) = (
        loss_and_gradients(*tiny_model(dtype=dtype), batch) for dtype in ("float32", "bfloat16")
    )
    assert reduced.dtype == np.float32
    assert 0 < abs(reduced - full) < 0.01 * full
    for left, right in zip(jax.tree.leaves(rounded), jax.tree.leaves(exact), strict=True):
        assert left.dtype == np.float32
        assert np.linalg.norm(left - right) < 0.05 * np.linalg.norm(right)


def test_coverage_loss_is_zero_at_the_first_token():
    model, params = tiny_model(coverage=True)
    assert (
        jax.jit(model.apply)({"params": params}, random_batch(4, 6, 1))[1].per_example["coverage_loss"] == 0
    )


def test_dropout_acts_only_in_training_and_follows_the_example():
    model, params = tiny_model(dropout=0.3, word_dropout=0.2)
    batch = random_batch(6, 7, 5)
    apply = jax.jit(functools.partial(model.apply, train=True, rngs={"dropout": jax.random.key(1)}))
    dropped, flipped = (
        float(apply({"params": params}, rows)[0])
        for rows in (batch, Batch(*(array[::-1] for array in batch)))
    )
    plain, evaluated = (
        float(jax.jit(each.apply)({"params": params}, batch)[0]) for each in (tiny_model()[0], model)
    )
    assert evaluated == plain != dropped
    assert flipped == pytest.approx(dropped, rel=1e-5)


def test_the_loss_works_inside_a_users_vmap_and_shard_map():
    model, params = tiny_model(coverage=True)
    batch = random_batch(32, 6, 10)
    expected = loss_and_gradients(model, params, batch)

    halves = jax.tree.map(lambda array: array.reshape(2, 16, *array.shape[1:]), batch)
    mapped = jax.vmap(functools.partial(loss_and_gradients, model, params))(halves)
    assert_trees_close(jax.tree.map(lambda leaf: leaf.sum(0), mapped), expected, 1e-4)

    @jax.shard_map(
        mesh=device_mesh(TWO_DEVICES),
        in_specs=(PartitionSpec(), PartitionSpec("data")),
        out_specs=PartitionSpec(),
    )
    def sharded(params, batch):
        return jax.lax.psum(model.apply({"params": params}, batch)[0], "data")

    assert_trees_close(jax.jit(jax.value_and_grad(sharded))(params, batch), expected, 1e-4)
