"""The compiled training and validation steps, over the mesh."""

import functools
import math
import operator
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax.sharding import Mesh, NamedSharding
from jaxtyping import Array, PyTree

from summjax.data.batches import Batch
from summjax.devices.mesh import (
    REPLICATED,
    by_example,
    gathered,
    on_each_device,
    scattered,
    storage,
    sum_over_copies,
)
from summjax.devices.runtime import fetched
from summjax.devices.target import compiling_for, using_kernels
from summjax.kernels.clipping import clipped_mean
from summjax.models import Model, Totals
from summjax.runs.config import OptimizerConfig
from summjax.training.objectives import Objective
from summjax.training.optimizers import learning_rate_schedule, update_direction

_LARGEST_EXPONENT = 700


class TrainState(NamedTuple):
    params: PyTree
    optimizer: PyTree


class StepReport(NamedTuple):
    totals: Totals
    gradient_norm: Array
    learning_rate: Array


@functools.lru_cache(maxsize=8)
def initial_state(model: Model, optimizer: OptimizerConfig, seed: int, mesh: Mesh) -> Any:
    """Call the result for a fresh state, or its `eval_shape` for the layout alone."""

    def create() -> TrainState:
        params = model.initial_params(seed)
        return TrainState(params, update_direction(optimizer).init(params))

    return jax.jit(create, out_shardings=storage(jax.eval_shape(create), mesh))


@functools.lru_cache(maxsize=8)
def with_params(change: Callable[..., PyTree], mesh: Mesh) -> Callable[..., TrainState]:
    """Returns a function that consumes a state, and applies `change(params, *arguments)` to its weights."""

    def apply(state: TrainState, *arguments: Any) -> TrainState:
        changed = state._replace(params=change(state.params, *arguments))
        return jax.lax.with_sharding_constraint(changed, storage(state, mesh))

    return jax.jit(apply, donate_argnums=0)


@functools.lru_cache(maxsize=8)
def training_step(
    model: Model, objective: Objective, optimizer: OptimizerConfig, mesh: Mesh, *, seed: int, accumulate: int
) -> jax.stages.Wrapped:
    """Returns `update(state, batch, step, schedule_step, rate_factor)`, which consumes `state`."""

    def gradients_on_device(shared: PyTree, batch: Batch) -> tuple[PyTree, Totals]:
        params, key = shared

        def loss(params: PyTree, part: Batch) -> Any:
            with using_kernels(model.kernels):
                bound = model.bind({"params": _in_use(params, model)}, rngs={"dropout": key})
                return objective(bound, by_example(part))

        gradients = functools.partial(jax.grad(loss, has_aux=True), params)
        sums, totals = _sum_over_parts(gradients, batch, accumulate)
        return sum_over_copies((scattered(sums), totals))

    def update(
        state: TrainState, batch: Batch, step: Array, schedule_step: Array, rate_factor: Array
    ) -> tuple[TrainState, StepReport]:
        key = jax.random.fold_in(jax.random.key(seed), step)  # The same dropout after a restart.
        sums, totals = on_each_device(gradients_on_device, mesh, REPLICATED)((state.params, key), batch)
        with compiling_for(mesh), using_kernels(model.kernels):
            gradients, norm = clipped_mean(sums, totals.examples, optimizer.clip_norm)
        direction, optimizer_state = update_direction(optimizer).update(
            gradients, state.optimizer, state.params, value=totals.per_example["loss"] / totals.examples
        )
        rate = jnp.float32(learning_rate_schedule(optimizer)(schedule_step)) * rate_factor
        params = optax.tree.add_scale(state.params, -rate, direction)
        return TrainState(params, optimizer_state), StepReport(totals, norm, rate)

    state = storage(initial_state(model, optimizer, seed, mesh).eval_shape(), mesh)
    return jax.jit(update, donate_argnums=0, out_shardings=(state, NamedSharding(mesh, REPLICATED)))


@functools.lru_cache(maxsize=8)
def validation_step(model: Model, mesh: Mesh) -> Callable[[PyTree, Batch], Totals]:
    def on_device(params: PyTree, batch: Batch) -> Totals:
        return sum_over_copies(model.apply({"params": _in_use(params, model)}, by_example(batch))[1])

    return jax.jit(on_each_device(on_device, mesh, REPLICATED))


def _in_use(params: PyTree, model: Model) -> PyTree:
    """The few rows that meet a vocabulary matrix are cheaper to move than the matrix."""
    return gathered(params, model.vocabulary_size)


def add_up(totals: Iterable[Totals]) -> Totals:
    """On the host, in double precision."""
    return jax.tree.map(lambda *values: sum(value.item() for value in values), *fetched(totals))


def means(totals: Totals) -> dict[str, float]:
    results = {name: total / totals.examples for name, total in totals.per_example.items()}
    if totals.token_loss is not None:
        results["perplexity"] = math.exp(min(totals.token_loss / totals.target_tokens, _LARGEST_EXPONENT))
    return results


def _sum_over_parts(function: Callable[[Batch], PyTree], batch: Batch, parts: int) -> PyTree:
    if parts == 1:
        return function(batch)
    stacked = jax.tree.map(lambda leaf: leaf.reshape(-1, parts, *leaf.shape[1:]).swapaxes(0, 1), batch)
    zeros = optax.tree.zeros_like(jax.eval_shape(function, jax.tree.map(operator.itemgetter(0), stacked)))
    return jax.lax.scan(lambda total, part: (optax.tree.add(total, function(part)), None), zeros, stacked)[0]
