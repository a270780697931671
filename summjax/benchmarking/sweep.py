"""Timings over batch and beam sizes, for any MODEL or CONFIG."""

import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp

from summjax.benchmarking.timing import time_decoding, time_training
from summjax.benchmarking.workload import Workload
from summjax.data.config import DataConfig
from summjax.data.corpus import Corpus
from summjax.data.files import PathLike
from summjax.data.records import USUAL_COLUMNS, Columns
from summjax.decoding.neural import NeuralSummarizer
from summjax.errors import InputError
from summjax.extractive import METHODS
from summjax.mesh import device_mesh
from summjax.models import build_model
from summjax.runtime import compute_type, prepare_process
from summjax.training.config import load_config
from summjax.training.config_files import Overrides
from summjax.training.restore import load_summarizer, locate

logger = logging.getLogger(__name__)

TASKS = ("training", "decoding")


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
    if only not in (None, *TASKS):
        raise InputError(f"unknown task {only!r}; choose from {', '.join(TASKS)}")
    prepare_process()
    corpus = None if data is None else Corpus.open(data, columns)
    if isinstance(target, str) and target in METHODS:
        work = Workload.of_corpus(corpus, DataConfig()) if corpus else Workload.random(DataConfig())
        sizes = () if only == "training" else batch_sizes or (1, 32)
        rows = [time_decoding(METHODS[target](), work.sources, size, batches) for size in sizes]
        return {"model": target, "data": work.name, "device": "cpu", "training": [], "decoding": rows}

    run, step = locate(Path(target)) if Path(target).is_dir() else (None, None)
    config, mesh = load_config(run.config if run else target, overrides), device_mesh()
    work = (
        Workload.of_corpus(corpus, config.data)
        if corpus
        else Workload.random(config.data, run.vocabulary if run else None)
    )
    trained = run and load_summarizer(dataclasses.replace(run, config=config), step, mesh)
    model = (
        trained.model
        if trained
        else build_model(config.model, len(work.vocabulary), compute_type(config.precision))
    )
    results: dict[str, Any] = {
        "model": str(target),
        "data": work.name,
        "device": f"{mesh.size} x {jax.devices()[0].device_kind}",
        "precision": jnp.dtype(model.dtype).name,
        "parameters": sum(leaf.size for leaf in jax.tree.leaves(jax.eval_shape(model.initial_params))),
        "training": [],
        "decoding": [],
    }

    # Decoding comes first, and small before large, because peak memory never goes down.
    if only != "training":
        summarizer = trained or NeuralSummarizer(
            model,
            jax.jit(lambda: model.for_decoding(model.initial_params()))(),
            work.vocabulary,
            work.conventions,
            config.data.max_source_length,
            config.decoding,
            mesh,
        )
        for size in sorted(set(batch_sizes or (1, config.decoding.batch_size * mesh.size))):
            for beams in sorted(set(beam_sizes or (1, config.decoding.beam_size))):
                logger.info("Timing decoding: batch %d, beam %d", size, beams)
                options: Any = {"beam_size": beams, "batch_size": -(-size // mesh.size)}
                results["decoding"].append(time_decoding(summarizer, work.sources, size, batches, **options))
        del summarizer
    if only != "decoding" and work.pairs is not None:
        usual = config.training.batch_size
        for size in sorted(set(batch_sizes or (max(usual // 4, 1), usual))):
            logger.info("Timing training: batch %d", size)
            results["training"].append(time_training(model, config, work.pairs, mesh, size, batches))
    return results
