import functools

import jax
import numpy as np
import pytest
import scipy.special

from summjax.base.errors import InputError
from summjax.decoding import SearchConfig, WordRules, search
from summjax.decoding.loops import continuous_search
from summjax.decoding.weights import _shortlist, fast_weights
from summjax.devices.target import compiling_for
from summjax.kernels import weights
from summjax.models import PointerGenerator, build_model
from summjax.text.vocabulary import STOP
from tests.decoding.reference import slow_beam_search
from tests.decoding.test_beam import assert_same, compiled_search
from tests.helpers import for_this_machine, random_batch, tiny_model
from tests.models.reference import Reference
from tests.models.tiny import GENERATING, batch_for, tiny


@for_this_machine
def test_equals_the_slow_search_over_likely_words_and_each_rows_own():
    """The unlisted words have equal weights here, so that the sample gives their share exactly."""
    words, (model, params) = 40, tiny_model(40)
    listed = [0, 1, 2, 3, 9, 17, 18, 30, 33, 39]
    others = np.setdiff1d(np.arange(words), listed)
    kernel, bias = params["words"]["kernel"], params["words"]["bias"]
    bias[listed], bias[others], kernel[:, others] = np.abs(bias[listed]) + 0.1, 0, kernel[:, others[:1]]
    bias[STOP] += 2
    params["gate"]["bias"] += 2
    # The one sampled word is neither of the two that the sources have. Each of those counts once more.
    source = np.array([[5, 17, 41, 5], [38, 33, 0, 0], [9, 40, 30, 18]], np.int32)
    config = SearchConfig(beam_size=3, n_best=3, min_length=4, max_length=6, block_ngrams=1)
    likely = fast_weights(model, params, 10, order=-bias)[1]
    rules = WordRules(np.full((3, 1), 33), np.arange(words) == 39, shortlist=likely)
    found = jax.device_get(jax.jit(lambda: search(model, params, source, config, rules))())
    for row, ids in enumerate(source):
        reference, added = Reference(model.config, params, ids), len(set(ids) & set(others))

        def step(state, token, reference=reference, added=added, ids=ids):
            mixed, softmax, attention, state = jax.device_get(reference.step(state, token))
            p_gen = mixed[STOP] / softmax[STOP]
            copied = np.bincount(ids[ids > 0], (1 - p_gen) * attention, len(mixed))
            generated = mixed - copied
            scale = p_gen / (p_gen + added * generated[others[0]])
            return np.maximum(scale * generated + copied, 0), attention, state

        banned = {33, *others} - set(ids)
        assert_same(
            found,
            row,
            slow_beam_search(step, reference.start, config, ids, banned=banned, exempt=[39]),
            config,
        )


def test_an_unlisted_source_word_is_generated_even_if_it_is_the_sampled_one():
    model, params = tiny_model(40, spread=0.01, copying=False)
    sampled = int(fast_weights(model, params, 10, order=np.arange(40))[1].sample_ranks[0])
    params["output"]["bias"][0], params["words"]["kernel"][0, sampled] = 1, 30
    rules = WordRules(shortlist=fast_weights(model, params, 10, order=np.arange(40))[1])
    config = SearchConfig(min_length=1, max_length=1, length_penalty="none")
    found = jax.jit(lambda: search(model, params, np.array([[7, sampled], [7, 8]]), config, rules))()
    assert found.trail.tokens[0, 0, 0] == sampled
    assert found.scores[0, 0] == pytest.approx(0, abs=1e-3)
    assert found.trail.tokens[1, 0, 0] < 10


@pytest.mark.parametrize("learns_bias", [False, True])
def test_the_words_that_training_asked_for_are_listed_although_their_ids_are_late(learns_bias):
    (model, params), random = tiny_model(400), np.random.default_rng(0)
    kernel, bias, wanted = params["words"]["kernel"], params["words"]["bias"], np.arange(50, 60)
    kernel[:], bias[:] = 0.01 * random.normal(size=kernel.shape), 0
    for _ in range(100):
        features = 1 + random.normal(size=(32, len(kernel)))
        errors = scipy.special.softmax(features @ kernel + bias, 1) - np.eye(400)[random.choice(wanted, 32)]
        kernel -= features.T @ errors / 32
        bias -= learns_bias * errors.mean(0)
    assert set(wanted) <= set(fast_weights(model, params, 40)[1].ids[:40].tolist())


@pytest.mark.parametrize("name", GENERATING)
@for_this_machine
def test_every_model_can_refill_its_slots_and_none_projects_onto_all_words(name):
    model = build_model(tiny(name)[0].config, 997, np.dtype("float32"))
    source = batch_for(model).source
    config, params = SearchConfig(beam_size=3, fast=True, shortlist=64), jax.eval_shape(model.initial_params)
    refilling = functools.partial(continuous_search, model, config=config, rules=WordRules(), slots=4)
    program = str(jax.make_jaxpr(refilling)(params, source))
    assert ",3,64]" in program
    assert ",3,997]" not in program


def test_a_model_that_bypasses_the_shortlist_is_refused():
    class Bypassing(PointerGenerator):
        def word_logits(self, features):
            return self.projection()(features)

    model, params = tiny_model(40)
    with pytest.raises(InputError, match="word_logits"):
        compiled_search(
            Bypassing(model.config, 40), params, np.array([[7]]), SearchConfig(fast=True, shortlist=10)
        )


def test_products_in_int8_change_the_scores_a_little(monkeypatch):
    (model, params), source = tiny_model(40), random_batch(8, 5, 1, 40).source
    config = SearchConfig(min_length=2, max_length=2, fast=True, shortlist=20)
    expected = compiled_search(model, params, source, config).scores
    monkeypatch.setattr(weights, "_LARGE_FOR_INT8", 1)
    monkeypatch.setattr(weights, "_NARROWEST_PROJECTION_FOR_INT8", 1)
    monkeypatch.setattr("summjax.decoding.weights._shortlist", _shortlist.__wrapped__)
    with compiling_for("cpu"):
        scores = jax.jit(lambda: search(model, jax.device_put(params), source, config).scores)()
    assert 1e-5 < np.abs(scores - expected).max() < 0.05
