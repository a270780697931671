"""What every registered generating model must do. A new one needs only an entry in `TINY`."""

import json
import shutil

import jax
import numpy as np
import pytest
import yaml

import summjax
from summjax.decoding.decoder import Decoder
from summjax.models.generator import previous_tokens
from summjax.models.state import widen
from summjax.text.vocabulary import UNKNOWN
from tests.helpers import WORDS, assert_trees_close, for_this_machine, write_pairs
from tests.models.tiny import BATCH, CASES, GENERATING, TINY, batch_for, predictions, tiny

ANIMALS, PLACES = ("cat", "dog", "fox", "owl"), ("barn", "lake")
PAIRS = [
    (f"the {animal} went to the {place}", f"{place} {verb} {animal}")
    for animal in ANIMALS
    for place, verb in zip(PLACES, ("hides", "draws"), strict=True)
]
COMPARED_STEPS = 4


@pytest.fixture(autouse=True, scope="module")
def quick_compilation():
    """Compiling is nearly all of these tests' time."""
    before = jax.config.read("jax_disable_most_optimizations")
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", before)


def test_every_model_has_tiny_settings():
    assert set(GENERATING) <= set(TINY)


@pytest.mark.parametrize(("name", "variant"), CASES)
def test_decoding_steps_equal_teacher_forcing_and_sum_to_one(name, variant):
    model, params = tiny(name, variant)
    totals, distributions, _ = predictions(model, params, batch_for(model))
    np.testing.assert_allclose(distributions.sum(-1), 1, atol=1e-5)
    copies, real = np.any(distributions[..., WORDS:] > 0), BATCH.target > 0
    in_source = (BATCH.target[:, :, None] == BATCH.source[:, None]).any(-1)
    gold = np.where((BATCH.target < WORDS) | (in_source & copies), BATCH.target, UNKNOWN)
    losses = -np.log(np.take_along_axis(np.asarray(distributions), gold[..., None], -1)[..., 0]) * real
    np.testing.assert_allclose(totals.token_loss, losses.sum(), rtol=1e-5)
    np.testing.assert_allclose(totals.per_example["loss"], (losses.sum(1) / real.sum(1)).sum(), rtol=1e-5)
    assert totals[:3] == (len(real), (BATCH.source > 0).sum(), real.sum())


@pytest.mark.parametrize(("name", "variant"), CASES)
def test_padding_empty_rows_and_the_order_of_rows_change_nothing(name, variant):
    model, params = tiny(name, variant)
    batch, widths = batch_for(model), ((0, 2), (0, 6), (0, 0), (0, 0))
    padded = jax.tree.map(lambda array: np.pad(array, widths[: array.ndim])[::-1], batch)
    (totals, *steps), (padded_totals, *padded_steps) = (
        predictions(model, params, each) for each in (batch, padded)
    )
    assert_trees_close(padded_totals, totals)
    rows, length = BATCH.target.shape
    real = BATCH.target > 0
    for plain, wide in zip(map(np.asarray, steps), map(np.asarray, padded_steps), strict=True):
        assert np.isfinite(wide).all()
        unpadded = wide[::-1][:rows, :length][real]
        assert_trees_close(unpadded[:, : plain.shape[-1]], plain[real])
        assert not unpadded[:, plain.shape[-1] :].any()


@pytest.mark.parametrize("name", GENERATING)
@for_this_machine
def test_log_probs_and_a_step_after_prefilling_equal_stepping(name):
    model, params = tiny(name)
    batch, rows = batch_for(model), np.arange(len(BATCH.target))
    tokens, last = np.asarray(previous_tokens(BATCH.target)), (BATCH.target > 0).sum(1) - 1
    prefix = tokens * (np.arange(tokens.shape[1]) < last[:, None])  # Ragged, and sometimes empty.

    @jax.jit
    def outcomes(params):
        decoder = Decoder(model, params)
        memory, state = decoder.encode(batch.source)
        state = widen(state, 2, tokens.shape[1])
        for part in np.split(prefix, [2], axis=1):
            state = decoder.prefill(memory, state, part)
        prediction, _ = decoder.step(memory, state, tokens[rows, last, None].repeat(2, 1))
        return prediction, model.apply({"params": params}, batch, method="log_probs")

    (prediction, log_probs), (totals, distributions, attention) = (
        outcomes(params),
        predictions(model, params, batch),
    )
    np.testing.assert_allclose(-log_probs.sum(), totals.token_loss, rtol=1e-5)
    known = (BATCH.target > 0) & (BATCH.target < WORDS)
    stepped = np.take_along_axis(np.asarray(distributions), BATCH.target[..., None], -1)[..., 0]
    np.testing.assert_allclose(np.exp(log_probs)[known], stepped[known], atol=1e-5)
    not_copied = ~(np.arange(WORDS) == BATCH.source[..., None]).any(1)
    for beam in range(2):
        generated = np.exp(prediction.logits + prediction.log_scale[..., None])[:, beam]
        assert_trees_close(generated * not_copied, distributions[rows, last, :WORDS] * not_copied)
        assert_trees_close(prediction.attention[:, beam], attention[rows, last])


@pytest.mark.parametrize("name", GENERATING)
def test_trains_alike_on_eight_devices_overfits_and_loads_elsewhere(name, tmp_path):
    path = tmp_path / "data" / "train.jsonl"
    data = write_pairs(path, PAIRS, lambda source: [source.split()[1::2]]).parent
    recipe = {
        "model": TINY[name][0] | {"name": name, "dropout": 0.02, "word_dropout": 0.01, "sampled_softmax": 13},
        "data": {"source_buckets": 1, "target_buckets": 1, "max_source_length": 8, "triples": str(path)},
        "training": {"batch_size": 8, "log_every": COMPARED_STEPS},
        "optimizer": {"name": "adam", "learning_rate": 0.01},
        "decoding": {"beam_size": 2, "max_length": 5},
        "precision": "float32",
    }
    config = tmp_path / "config.yaml"
    config.write_text(yaml.safe_dump(recipe))

    def first_losses(devices, steps):
        run = tmp_path / str(devices)
        summjax.train(config, data, run, steps=steps, devices=devices)
        lines = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
        return next((line["step"], line["loss"], line["gradient_norm"]) for line in lines)

    np.testing.assert_allclose(first_losses(None, COMPARED_STEPS), first_losses(1, 200), rtol=1e-4)
    moved = shutil.move(tmp_path / "1", tmp_path / "moved")
    sources, summaries = map(list, zip(*PAIRS, strict=True))
    assert summjax.load(moved, devices=None).summarize(sources) == summaries
