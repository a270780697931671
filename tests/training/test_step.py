import jax
import numpy as np
import optax
import pytest

from summjax.data.batches import FILLER, Batch
from summjax.devices.mesh import device_mesh, replicate, shard_examples, storage
from summjax.models import Totals
from summjax.runs.config import OptimizerConfig
from summjax.training.objectives import Supervised
from summjax.training.optimizers import learning_rate_schedule, update_direction
from summjax.training.step import TrainState, training_step
from tests.helpers import assert_trees_close, needs_eight_devices, random_batch, tiny_model


def three_steps(model, params, optimizer, batch, devices=1, accumulate=1, model_axis=1, objective=None):
    mesh = device_mesh(devices, model_axis)
    state = TrainState(params, update_direction(optimizer).init(params))
    state = jax.device_put(state, storage(state, mesh))
    update = training_step(model, objective or Supervised(), optimizer, mesh, seed=0, accumulate=accumulate)
    for step in range(3):
        arguments = (
            shard_examples(batch, mesh),
            *replicate((np.int32(step), np.float32(step), np.float32(1)), mesh),
        )
        with jax.transfer_guard("disallow"):
            state, report = update(state, *arguments)
    return jax.device_get((state.params, report.totals))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("adagrad", optax.adagrad(0.1, 0.1, eps=0)),
        ("sgd", optax.sgd(0.1, 0.5)),
        ("adam", optax.adam(0.1)),
        (
            "adamw",
            optax.adamw(
                0.1,
                weight_decay=0.01,
                mask=lambda params: jax.tree.map_with_path(lambda path, _: path[-1].key != "bias", params),
            ),
        ),
    ],
)
def test_steps_equal_a_plain_optax_loop(name, expected):
    (model, params), batch = tiny_model(), random_batch(5, 4, 3)
    actual, _ = three_steps(
        model, params, OptimizerConfig(name=name, learning_rate=0.1, clip_norm=0.5, momentum=0.5), batch
    )
    optimizer = optax.chain(optax.clip_by_global_norm(0.5), expected)

    @jax.jit
    def plain_step(params, state):
        gradients = jax.grad(lambda params: model.apply({"params": params}, batch)[0] / 5)(params)
        updates, state = optimizer.update(gradients, state, params)
        return optax.apply_updates(params, updates), state

    state = optimizer.init(params)
    for _ in range(3):
        params, state = plain_step(params, state)
    assert_trees_close(actual, params, 1e-3)


@pytest.mark.parametrize("kernels", ["auto", "plain"])
def test_an_objective_built_on_log_probs_trains_as_the_usual_one_that_it_spells_out(kernels):
    def spelled_out(model, batch):
        lengths = (batch.target > 0).sum(1)
        loss = -(model.log_probs(batch, train=True).sum(1) / lengths).sum()
        return loss, Totals(len(lengths), 0, lengths.sum(), None, {"loss": loss})

    (model, params), batch = tiny_model(dropout=0.2), random_batch(5, 4, 3)
    optimizer = OptimizerConfig(clip_norm=0.5)
    own, _ = three_steps(model.clone(kernels=kernels), params, optimizer, batch, objective=spelled_out)
    assert_trees_close(own, three_steps(model, params, optimizer, batch)[0], 1e-4)


@pytest.mark.parametrize(
    ("devices", "accumulate", "model_axis"),
    [(8, 1, 1), (2, 4, 1), (8, 2, 4)],
)
@needs_eight_devices
def test_devices_accumulation_and_filler_change_nothing(devices, accumulate, model_axis):
    (model, params), batch = tiny_model(coverage=True, dropout=0.2), random_batch(13, 4, 3)
    rows = ((0, 3), (0, 0))
    filled = Batch(
        np.pad(batch.source, rows),
        np.pad(batch.target, rows),
        np.pad(batch.example, (0, 3), constant_values=FILLER),
    )
    expected = three_steps(model, params, OptimizerConfig(), batch)
    assert_trees_close(
        three_steps(model, params, OptimizerConfig(), filled, devices, accumulate, model_axis),
        expected,
        1e-4,
    )


@pytest.mark.parametrize(
    ("schedule", "halfway", "late"),
    [
        ("constant", 1, 1),
        ("linear", 0.505, 0.01),
        ("cosine", 0.505, 0.01),
        ("exponential", 0.1, 0.01),
        ("inverse_sqrt", (9 / 59) ** 0.5, 0.1),
    ],
)
def test_schedules(schedule, halfway, late):
    rate = learning_rate_schedule(
        OptimizerConfig(learning_rate=1, schedule=schedule, warmup_steps=9, decay_steps=100)
    )
    assert [float(rate(step)) for step in (0, 9, 59, 900)] == pytest.approx([0.1, 1, halfway, late], rel=1e-4)
