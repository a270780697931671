"""Failures that users of other summarizers have reported from training, and that no other test rules out."""

import collections
import contextlib
import json
import re
import shutil
import subprocess
import sys
import unittest

import jax
import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

import summjax
from summjax import InputError
from summjax.data.batches import Batch, Batches
from summjax.data.config import DataConfig
from summjax.data.corpus import Corpus
from summjax.data.pair_examples import PairExamples
from summjax.data.store import TokenStore
from summjax.devices.mesh import device_mesh, shard_examples
from summjax.kernels.softmax import masked_log_softmax
from summjax.runs.checkpoints import Checkpoints
from summjax.runs.config import Config
from summjax.runs.stored import Stored
from summjax.training.checkpointer import Checkpointer
from summjax.training.loop import Trainer, with_new_weights
from summjax.training.optimizers import update_direction
from summjax.training.step import TrainState, add_up, validation_step
from tests.helpers import assert_trees_close, needs_eight_devices, random_batch, tiny_model, write_pairs
from tests.training.runs import logged, weights

OPENINGS = ("UNK", "<unk>", "[stop]", "</s>")
PAIRS = [
    (f"the {animal} {'really ' * 9 * (place == 'lake')}went to the {place} .", f"{opening} {place} {animal}")
    for animal, opening in zip(("cat", "dog", "fox", "owl"), OPENINGS, strict=True)
    for place in ("barn", "lake", "hill", "wood")
]
SOURCES = [source for source, _ in PAIRS]
SETTINGS = {
    "precision": "float32",
    "data.min_count": 1,
    "data.source_buckets": 2,
    "training.batch_size": 4,
    "training.validate_every": 80,
    "optimizer.learning_rate": 0.02,
    "decoding.beam_size": 2,
}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sixteen")
    for split in ("train", "validation"):
        write_pairs(folder / f"{split}.jsonl", PAIRS)
    return folder


def train(corpus, run, steps, **changes):
    overrides = SETTINGS | {f"training.{key}": value for key, value in changes.items()}
    return summjax.train("demo", corpus, run, steps=steps, overrides=overrides, devices=1)


@pytest.fixture(scope="module")
def run_and_compilations(corpus, tmp_path_factory):
    run = tmp_path_factory.mktemp("run")
    with contextlib.ExitStack() as stack, unittest.TestCase().assertLogs("jax") as log:
        jax.config.update("jax_log_compiles", True)  # For every thread, unlike jax.log_compiles.
        stack.callback(jax.config.update, "jax_log_compiles", False)
        train(corpus, run, 80)
        train(corpus, run, 160)
        for _ in range(2):
            summjax.load(run, devices=1).summarize(SOURCES[::-1], tokenized=True)
    return run, collections.Counter(re.findall(r"Compiling jit\((\w+)\) with (.*)", "\n".join(log.output)))


@pytest.fixture
def run(run_and_compilations):
    return run_and_compilations[0]


def test_training_resuming_and_decoding_compile_each_function_once_for_each_bucket(run_and_compilations):
    _, compiled = run_and_compilations
    assert [name for name, _ in compiled].count("update") == 2
    # "apply" wraps a model's hooks, and so is several functions.
    assert [name for (name, _), count in compiled.items() if count > 1 and name != "apply"] == []
    assert [name for name, _ in compiled].count("for_these_devices") == 2  # Validation's loss and search.


def test_sixteen_memorized_pairs_come_back_whatever_their_first_word_spells(run):
    expected = [summary.replace("<unk>", "UNK") for _, summary in PAIRS]
    assert summjax.load(run, devices=1).summarize(SOURCES, tokenized=True) == expected
    assert logged(run, "validation", "distinct_share")[-1] == (160, 1.0)


def test_validation_shows_a_few_samples(corpus, run, tmp_path, caplog):
    caplog.set_level("INFO", "summjax")
    train(corpus, shutil.copytree(run, tmp_path / "run"), 161)
    assert len(set(re.findall(r"reference: (.*)\n +summary: +\S", caplog.text))) == 3


def test_a_second_launch_says_why_it_has_nothing_to_do(corpus, run, caplog):
    result = train(corpus, run, 160)
    assert (result["steps"], result["stopped_by"], result["best_step"]) == (160, "steps", 160)
    assert "Nothing to do: the run has ended at step 160; raise --steps to go on" in caplog.text


def test_weights_that_cannot_be_read_never_give_way_to_fresh_ones(run, tmp_path):
    with pytest.raises(InputError, match="no checkpoint of step 7"):
        summjax.load(run / "checkpoints/7")
    copy = shutil.copytree(run, tmp_path / "run")
    for params in copy.glob("checkpoints/*/params"):
        shutil.rmtree(params)
    with pytest.raises(InputError, match="checkpoint"):
        summjax.load(copy, devices=1)


def test_after_a_divergence_every_save_is_finite_and_both_latest_and_best_go_on(
    corpus, tmp_path, monkeypatch
):
    update, losses = Trainer._update, iter([1.0, 2.0, 3.0])

    def poisoned(trainer, batch):
        if trainer.progress.step == 6:
            trainer.state.params["score"] *= np.nan
        update(trainer, batch)

    with monkeypatch.context() as patch, pytest.raises(InputError, match="step 7"):
        patch.setattr(Trainer, "_update", poisoned)
        patch.setattr("summjax.training.validation.Validator.__call__", lambda *_: {"loss": next(losses)})
        train(corpus, latest := tmp_path / "latest", 20, validate_every=2, checkpoint_every=1)
    assert Checkpoints(latest).steps() == [2, 5, 6]
    assert all(
        np.isfinite(leaf).all() for step in (2, 5, 6) for leaf in jax.tree.leaves(weights(latest, step))
    )
    best = shutil.copytree(latest, tmp_path / "best", ignore=shutil.ignore_patterns("5", "6"))
    for folder in (latest, best):
        train(corpus, folder, 8)
    assert_trees_close(weights(best, 8), weights(latest, 8), 0)


@needs_eight_devices
def test_a_checkpoint_of_eight_devices_loads_on_one_and_on_two(run, tmp_path):
    copy = shutil.copytree(run, tmp_path / "run", ignore=shutil.ignore_patterns("checkpoints"))
    state, progress = Checkpointer(run).resume(Stored.at(run).run(), [160], device_mesh(8, 2))
    assert any(not leaf.is_fully_replicated for leaf in jax.tree.leaves(state.params))
    checkpoints = Checkpointer(copy)
    checkpoints.save(state, progress, keep=1)
    checkpoints.close()
    expected = summjax.load(run, devices=1).summarize(SOURCES, tokenized=True)
    for devices in (1, 2):
        loaded = summjax.load(copy, devices=devices)
        assert_trees_close(jax.device_get(loaded.params), weights(run, 160), 0)
        assert loaded.summarize(SOURCES, tokenized=True) == expected


def test_coverage_starts_at_zero_and_keeps_the_optimizers_state():
    (plain, params), (covering, _) = tiny_model(), tiny_model(coverage=True)
    config, batch = Config(), random_batch(3, 5, 4)
    accumulated = jax.tree.map(lambda leaf: leaf + 7, update_direction(config.optimizer).init(params))
    grown = with_new_weights(TrainState(params, accumulated), covering, config, device_mesh(1))
    assert not grown.params["coverage"].any()
    after = dict(jax.tree.leaves_with_path(grown.optimizer))
    assert all((after[path] == leaf).all() for path, leaf in jax.tree.leaves_with_path(accumulated))
    before, now = (
        jax.jit(model.apply)({"params": each}, batch)[1].token_loss.item()
        for model, each in ((plain, params), (covering, grown.params))
    )
    assert now == pytest.approx(before, rel=1e-6)


def test_validation_counts_each_example_once_whatever_the_last_batch_holds(toy_corpus):
    (model, params), mesh = tiny_model(), device_mesh(1)
    config = DataConfig(source_buckets=1, target_buckets=1, max_source_length=6, max_target_length=4)
    pairs = TokenStore.prepare(Corpus.open(toy_corpus), config).pairs("validation")
    alone = jax.jit(lambda batch: model.apply({"params": params}, batch)[1].per_example["loss"])
    for count in (1, 13, 17):
        examples = PairExamples(pairs.subset(np.arange(count)), config)
        batches, step = Batches(examples, 8), validation_step(model, mesh)
        totals = add_up(step(params, shard_examples(batches[n], mesh)) for n in range(batches.per_epoch))
        each = [alone(Batch(*examples.gather(row, row), row)) for row in np.arange(count)[:, None]]
        assert (totals.examples, totals.per_example["loss"]) == (
            count,
            pytest.approx(float(sum(each)), rel=1e-5),
        )


def test_huge_scores_on_padding_change_nothing_and_an_empty_row_has_no_attention():
    real = np.array([[True, True, False], [False] * 3])

    def attention(scores):
        return jax.numpy.exp(masked_log_softmax(scores, real))

    scores = np.float32([[0, np.log(3), 1e30], [1e30, -1e30, 0]])
    np.testing.assert_allclose(jax.jit(attention)(scores), [[0.25, 0.75, 0], [0, 0, 0]], atol=1e-6)
    assert np.isfinite(jax.jit(jax.jacrev(attention))(scores)).all()


def test_bytes_and_strings_give_the_same_ids(tmp_path):
    pairs = [("café 北京 b'x'", "café"), ("a b", "北京")]
    columns = {
        name: [text.encode() for text in texts]
        for name, texts in zip(("source", "summary"), zip(*pairs, strict=True), strict=True)
    }
    write_pairs(tmp_path / "strings/train.jsonl", pairs)
    (tmp_path / "bytes").mkdir()
    parquet.write_table(pa.table(columns), tmp_path / "bytes/train.parquet")
    stores = [TokenStore.prepare(Corpus.open(tmp_path / name), DataConfig()) for name in ("strings", "bytes")]
    assert stores[0].digest == stores[1].digest


def test_importing_starts_no_backend():
    """JAX refuses to change the number of devices once it has one."""
    program = (
        "import importlib, pkgutil, jax, summjax\n"
        "for module in pkgutil.walk_packages(summjax.__path__, 'summjax.'):\n"
        "    module.name.endswith('__main__') or importlib.import_module(module.name)\n"
        "jax.config.update('jax_num_cpu_devices', 3); print(jax.device_count())"
    )
    assert json.loads(subprocess.check_output([sys.executable, "-c", program])) == 3
