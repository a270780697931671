"""Timings over batch and beam sizes, for any MODEL or CONFIG."""

import dataclasses
import logging
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.sharding import Mesh

from summjax.benchmarking.timing import time_decoding, time_training
from summjax.benchmarking.workload import Workload, random_articles, sources_of
from summjax.data.corpus import Corpus
from summjax.data.files import PathLike
from summjax.data.records import USUAL_COLUMNS, Columns
from summjax.errors import InputError
from summjax.extractive.learners import LEARNERS
from summjax.loading import find_stored, load
from summjax.mesh import device_mesh, host_mesh
from summjax.runtime import prepare_process
from summjax.summarizer import Summarizer
from summjax.training.config import Config, load_config
from summjax.training.config_files import Overrides, is_config, read_config
from summjax.training.finetuning import complete_config
from summjax.training.fitting import LearnerRecipe
from summjax.training.folder import DataIdentity
from summjax.training.restore import load_weights, model_of, summarizer_of
from summjax.training.run import Run
from summjax.training.tasks import TASKS

logger = logging.getLogger(__name__)

PARTS = ("training", "decoding")


def bench(
    target: PathLike,
    data: PathLike | None = None,
    *,
    batch_sizes: Sequence[int] = (),
    beam_sizes: Sequence[int] = (),
    batches: int = 8,
    only: str | None = None,
    overrides: Overrides = (),
    columns: Columns = USUAL_COLUMNS,
) -> dict[str, Any]:
    """A config is timed with untrained weights. No run is changed."""
    if min([batches, *batch_sizes, *beam_sizes]) < 1:
        raise InputError("the number of batches, batch sizes and beam sizes must be at least 1")
    if only not in (None, *PARTS):
        raise InputError(f"unknown task {only!r}; choose from {', '.join(PARTS)}")
    sweep = _Sweep(sorted(set(batch_sizes)), sorted(set(beam_sizes)), batches, only)
    with tempfile.TemporaryDirectory() as scratch:
        corpus = random_articles(Path(scratch)) if data is None else Corpus.open(data, columns)
        results = _bench(target, overrides, corpus, data is not None, sweep)
    return {"model": str(target), "data": "random words" if data is None else str(corpus.path), **results}


class _Sweep(NamedTuple):
    batch_sizes: list[int]
    beam_sizes: list[int]
    batches: int
    only: str | None


def _bench(
    target: PathLike, overrides: Overrides, corpus: Corpus, real: bool, sweep: _Sweep
) -> dict[str, Any]:
    prepare_process()
    if is_config(target):
        recipe = read_config(target, overrides)
        if recipe.model_name not in LEARNERS:
            return _bench_neural(complete_config(recipe), None, corpus, real, sweep)
        learner = LearnerRecipe.parse(*recipe).model
        return _bench_summarizer(learner.summarizer(learner.fit(corpus.split("train"))[0]), corpus, sweep)
    if (stored := find_stored(target)) and stored.is_neural:
        run = Run.open(stored.folder)
        run = dataclasses.replace(run, config=load_config(run.config, overrides))
        return _bench_neural(run.config, (run, stored.step), corpus, real, sweep)
    return _bench_summarizer(load(target), corpus, sweep)


def _bench_summarizer(summarizer: Summarizer, corpus: Corpus, sweep: _Sweep) -> dict[str, Any]:
    sizes, sources = () if sweep.only == "training" else sweep.batch_sizes or (1, 32), sources_of(corpus)
    rows = [
        time_decoding(summarizer, sources, size, sweep.batches, beam_size=beams)
        for size in sizes
        for beams in sweep.beam_sizes or (None,)
    ]
    mesh = getattr(summarizer, "mesh", None)
    return {"device": _devices(mesh) if mesh else "cpu", "training": [], "decoding": rows}


def _devices(mesh: Mesh) -> str:
    return f"{mesh.size} x {jax.devices()[0].device_kind}"


def _bench_neural(
    config: Config, trained: tuple[Run, int | None] | None, corpus: Corpus, real: bool, sweep: _Sweep
) -> dict[str, Any]:
    if config.task == "classify":
        raise InputError("bench times summarizers, not classifiers")
    generates, mesh = config.task == "generate", host_mesh()
    if not generates:
        data = TASKS[config.task].prepare(corpus, config)
        work = Workload(data.train, sources_of(corpus), data.vocabulary, data.conventions, data.codec)
    elif real:
        work = Workload.of_corpus(corpus, config.data)
    else:
        work = Workload.random(config.data, trained[0].vocabulary if trained else None)
    if trained:
        run, (model, params) = trained[0], load_weights(*trained, mesh)
    else:
        run = Run(Path(), config, work.vocabulary, work.conventions, DataIdentity("", 0, ""), work.codec)
        model, params = model_of(run, config.model), None
    searches = config.model.task == "generate"
    results: dict[str, Any] = {
        "device": _devices(mesh),
        "precision": jnp.dtype(model.dtype).name,
        "parameters": sum(leaf.size for leaf in jax.tree.leaves(jax.eval_shape(model.initial_params))),
        "training": [],
        "decoding": [],
    }

    # Decoding comes first, and small before large, because peak memory never goes down.
    if sweep.only != "training":
        params = params or jax.jit(lambda: model.for_decoding(model.initial_params()))()
        summarizer, params = summarizer_of(run, model, params, mesh), None
        beam_sizes = sweep.beam_sizes or sorted({1, config.decoding.beam_size}) if searches else (None,)
        for size in sweep.batch_sizes or sorted({1, config.decoding.batch_size * mesh.size}):
            for beams in beam_sizes:
                logger.info("Timing decoding: batch %d%s", size, f", beam {beams}" if beams else "")
                options: Any = {"beam_size": beams, "batch_size": -(-size // mesh.size)}
                results["decoding"].append(
                    time_decoding(summarizer, work.sources, size, sweep.batches, **options)
                )
        del summarizer
    del params
    if sweep.only != "decoding" and work.examples is not None:
        usual, mesh = config.training.batch_size, device_mesh(model=config.mesh.model)
        for size in sweep.batch_sizes or sorted({max(usual // 4, 1), usual}):
            logger.info("Timing training: batch %d", size)
            results["training"].append(time_training(model, config, work.examples, mesh, size, sweep.batches))
    return results
