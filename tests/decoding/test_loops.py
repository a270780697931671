import jax
import jax.numpy as jnp
import numpy as np
import pytest

from summjax.decoding import SearchConfig, WordRules, beam_search, loops, search
from summjax.decoding.loops import continuous_search
from summjax.decoding.stopping import Limits
from summjax.models import Prediction, Seq2Seq
from summjax.models.config import GeneratorConfig
from summjax.text.vocabulary import STOP
from tests.decoding.test_beam import compiled_search, outputs
from tests.helpers import assert_trees_close, for_this_machine, random_batch, tiny_model
from tests.models.tiny import tiny


def assert_same_results(found, expected):
    found, expected, rows = *jax.device_get((found, expected)), range(len(expected.scores))
    assert [outputs(found, row) for row in rows] == [outputs(expected, row) for row in rows]
    assert_trees_close(found.scores[: len(rows)], expected.scores, 1e-4)
    assert (found.scores.dtype, found.lengths.dtype) == (expected.scores.dtype, expected.lengths.dtype)


def stopping(model, params, bias):
    (params["word_bias"] if "word_bias" in params else params["words"]["bias"])[STOP] += bias
    return model, params


@pytest.mark.parametrize(
    ("name", "variant", "options"),
    [
        ("pointer_generator", "coverage", {"coverage_penalty": "summary", "bigram_weight": 0.4}),
        ("transformer", None, {"beam_rules": "transformers", "first_token": 5, "early_stopping": False}),
    ],
)
@for_this_machine
def test_refilled_slots_with_limits_as_arguments_give_the_results_of_one_batch(name, variant, options):
    model, params = stopping(*tiny(name, variant), bias=1.5)
    config = SearchConfig(
        beam_size=3, n_best=2, min_length=5, cap_min_length=True, max_length=6, block_ngrams=2, **options
    )
    source = random_batch(21, 7, 1).source
    expected = compiled_search(model, params, source, config)
    assert len(np.unique(expected.lengths[:, 0])) > 2
    roomy, rules = config.with_options(min_length=0, max_length=9), WordRules(limits=Limits.of(config))
    rules = rules._replace(min_lengths=jnp.minimum(5, np.pad((source > 0).sum(1), (0, 2))))
    refilled = jax.jit(
        lambda queue, limits: continuous_search(model, params, queue, roomy, rules._replace(limits=limits), 6)
    )
    assert_same_results(refilled(np.pad(source, ((0, 2), (0, 0))), rules.limits), expected)


def test_a_slow_example_holds_up_only_its_own_slot():
    steps = []

    class Counting(Seq2Seq):
        """Stops after as many tokens as the source has."""

        def encode(self, source):
            return source, (source > 0).sum(1, keepdims=True)

        def step(self, memory, state, tokens):
            jax.debug.callback(lambda: steps.append(1))
            logits = jnp.zeros((*state.shape, 6)).at[..., STOP].set(jnp.where(state > 0, -30, 30))
            return Prediction.without_copying(logits, jnp.ones((*state.shape, 20))), state - 1

    lengths = np.array([20, 1, 1, 1] * 4)
    source, config = 4 * (np.arange(20) < lengths[:, None]), SearchConfig(beam_size=1, max_length=30)
    found = continuous_search(
        Counting(GeneratorConfig(name="counting"), 6), {}, jnp.asarray(source), config, WordRules(), 4
    )
    jax.effects_barrier()
    np.testing.assert_array_equal(found.lengths[:, 0], lengths)
    assert len(steps) < 2 * 21  # Four batches would take 21 steps each.


def test_a_users_step_function_always_gets_all_beams():
    examples, beams = 32, 4
    logits = jnp.broadcast_to(jnp.arange(6.0), (examples, beams, 6))

    def step(state, tokens):
        assert tokens.shape == state.shape == (examples, beams)
        return Prediction.without_copying(logits, jnp.ones((examples, beams, 1))), state

    config = SearchConfig(beam_size=beams, min_length=2, max_length=2)
    found = beam_search(step, jnp.zeros((examples, 1)), jnp.full((examples, 1), 4), config)
    np.testing.assert_array_equal(found.trail.tokens, 5)


@for_this_machine
def test_a_first_step_with_one_beam_changes_nothing(monkeypatch):
    model, params = stopping(*tiny_model(), bias=3)
    config = SearchConfig(beam_size=16, n_best=16, max_length=3, recombine=True, unigram_weight=0.3)
    source = np.pad(random_batch(4, 3, 1).source, ((0, 1), (0, 0)))
    narrow = compiled_search(model, params, source, config)
    monkeypatch.setattr(loops, "_FEWEST_BEAMS_FOR_A_NARROW_START", 10**6)
    assert_same_results(narrow, jax.jit(lambda: search(model, params, source, config))())
