"""Timings over batch and beam sizes, for any MODEL or CONFIG."""

import logging
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.sharding import Mesh

from summjax.base.errors import InputError
from summjax.base.summarizer import Summarizer
from summjax.data.batches import Batches
from summjax.data.corpus import Corpus
from summjax.data.files import PathLike
from summjax.data.records import USUAL_COLUMNS, Columns
from summjax.decoding.weights import for_decoding
from summjax.devices.mesh import device_mesh, host_mesh
from summjax.devices.process import prepare_jax
from summjax.runs.config import Config
from summjax.runs.config_files import Overrides, is_config, read_config
from summjax.runs.folder import DataIdentity
from summjax.runs.learner_config import LearnerConfig
from summjax.runs.loading import find_stored, load
from summjax.runs.run import Run
from summjax.runs.stored import Stored
from summjax.runs.tasks import FINETUNE, GENERATE
from summjax.summarizers.batching import usual_batch_size
from summjax.tools.bench.flops import decoding_flops, matmul_rate, training_flops
from summjax.tools.bench.timing import Timer
from summjax.tools.bench.workload import Texts, Workload
from summjax.training.finetuning import complete_config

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
    fast: bool = False,
    trace: PathLike | None = None,
    overrides: Overrides = (),
    columns: Columns = USUAL_COLUMNS,
) -> dict[str, Any]:
    """A config is timed with untrained weights. No run is changed. Profiles go to the folder `trace`."""
    if min([batches, *batch_sizes, *beam_sizes]) < 1:
        raise InputError("the number of batches, batch sizes and beam sizes must be at least 1")
    if only not in (None, *PARTS):
        raise InputError(f"unknown task {only!r}; choose from {', '.join(PARTS)}")
    traces = None if trace is None else Path(trace)
    sweep = _Sweep(sorted(set(batch_sizes)), sorted(set(beam_sizes)), only, fast, Timer(batches, traces))
    with tempfile.TemporaryDirectory() as scratch:
        texts = Texts(None if data is None else Corpus.open(data, columns), Path(scratch))
        results = _bench(target, overrides, texts, sweep)
    return {"model": str(target), "data": str(texts), **results}


class _Sweep(NamedTuple):
    batch_sizes: list[int]
    beam_sizes: list[int]
    only: str | None
    fast: bool
    timer: Timer


def _bench(target: PathLike, overrides: Overrides, texts: Texts, sweep: _Sweep) -> dict[str, Any]:
    prepare_jax()
    if is_config(target):
        recipe = read_config(target, overrides)
        if (found := LearnerConfig.find(recipe)) is None:
            return _bench_neural(complete_config(recipe), None, texts, sweep)
        learner = found.model
        return _bench_summarizer(
            learner.summarizer(learner.fit(texts.corpus.split("train"))[0]), texts, sweep
        )
    if (stored := find_stored(target)) and stored.is_neural:
        run = Run.open(stored, overrides)
        return _bench_neural(run.config, (run, stored), texts, sweep)
    return _bench_summarizer(load(target), texts, sweep)


def _bench_summarizer(summarizer: Summarizer, texts: Texts, sweep: _Sweep) -> dict[str, Any]:
    sizes, sources = () if sweep.only == "training" else sweep.batch_sizes or (1, 32), texts.sources()
    rows = [
        sweep.timer.decoding(summarizer, sources, size, beam_size=beams, fast=sweep.fast or None)
        for size in sizes
        for beams in sweep.beam_sizes or (None,)
    ]
    mesh = getattr(summarizer, "mesh", None)
    return {
        "device": _devices(mesh) if mesh else "cpu",
        "forced_length": None,
        "training": [],
        "decoding": rows,
    }


def _devices(mesh: Mesh) -> str:
    return f"{mesh.size} x {jax.devices()[0].device_kind}"


def _bench_neural(
    config: Config, trained: tuple[Run, Stored] | None, texts: Texts, sweep: _Sweep
) -> dict[str, Any]:
    work, mesh = Workload.of(config, texts, trained[0] if trained else None), host_mesh()
    if trained:
        run, (model, params) = trained[0], Run.load_weights(*trained)
    else:
        run = Run(Path(), config, work.vocabulary, work.conventions, DataIdentity("", 0, ""), work.codec)
        model, params = run.model(config.model), None
    searches, fast = config.task in (GENERATE, FINETUNE), sweep.fast or config.decoding.fast
    training, decoding = list[dict[str, Any]](), list[dict[str, Any]]()
    search = config.decoding
    # Untrained weights would end their summaries by chance, or never.
    forced = searches and (not trained or search.fixed_length or search.min_length == search.max_length)
    length = {"min_length": search.max_length} if forced and not search.fixed_length else {}
    results = {
        "device": _devices(mesh),
        "precision": jnp.dtype(model.dtype).name,
        "parameters": sum(leaf.size for leaf in jax.tree.leaves(jax.eval_shape(model.initial_params))),
        "forced_length": search.max_length if forced else None,
        "training": training,
        "decoding": decoding,
    }

    # Decoding comes first, and small before large, because peak memory never goes down.
    if sweep.only != "training":
        params = params or jax.jit(lambda: for_decoding(model, model.initial_params(), mesh))()
        summarizer, params = run.summarizer(model, params, mesh), None
        beam_sizes = sweep.beam_sizes or sorted({1, config.decoding.beam_size}) if searches else (None,)
        usual = config.decoding.batch_size or usual_batch_size(config.data.max_source_length, bool(run.codec))
        for size in sweep.batch_sizes or sorted({1, usual * mesh.size}):
            for beams in beam_sizes:
                logger.info("Timing decoding: batch %d%s", size, f", beam {beams}" if beams else "")
                rows = -(-size // mesh.size) if searches else None
                options = {"beam_size": beams, "batch_size": rows, "fast": fast or None}
                decoding.append(
                    sweep.timer.decoding(summarizer, work.sources, size, **options | length | work.options)
                )
        del summarizer
    del params
    all_devices = device_mesh(model=config.mesh.model)
    if sweep.only != "decoding" and work.examples is not None:
        usual = config.training.batch_size
        for size in sweep.batch_sizes or sorted({max(usual // 4, 1), usual}):
            logger.info("Timing training: batch %d", size)
            training.append(sweep.timer.training(model, config, work.examples, all_devices, size))

    if searches and work.examples is not None:
        rate, layout = matmul_rate(jnp.dtype(model.dtype)), Batches(work.examples, 1)[0].source
        results["matmul_gigaflops"] = round(rate / 1e9)
        for row in training:
            speed = row["examples_per_second"]
            lengths = (row[f"{side}_tokens_per_second"] / speed for side in ("source", "target"))
            row["mfu"] = speed * training_flops(model, layout, *lengths) / (rate * all_devices.size)
        for row in [] if fast else decoding:  # A fast search leaves most of the matmuls out.
            speed, source_length = row["summaries_per_second"], work.source_length(config.data)
            steps = max(row["tokens_per_second"] / speed, 1)
            flops = decoding_flops(model, layout, source_length, steps, row["beam_size"])
            row["mfu"] = speed * flops / (rate * mesh.size)
    return results
