import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import PartitionSpec

from summjax.decoding import SearchConfig, WordRules, beam_search, search
from summjax.decoding.recombination import best_entries
from summjax.devices.mesh import device_mesh
from summjax.models import Prediction
from summjax.text.vocabulary import STOP
from tests.decoding.reference import every_summary, features, final_score, slow_beam_search
from tests.helpers import assert_trees_close, for_this_machine, random_batch, tiny_model
from tests.models.reference import EXTRA_IDS, Reference

compiled_search = jax.jit(for_this_machine(search), static_argnums=(0, 3))


class TableModel:
    """Random distributions, looked up by a hash of all tokens so far."""

    def __init__(self, words, width, seed, stop_bias=1.0, states=97):
        random = np.random.default_rng(seed)
        self.logits = random.normal(0, 1.5, (states, words)).astype(np.float32)
        self.logits[:, STOP] += stop_bias
        self.affinity = np.exp(random.normal(0, 1.5, (states, width))).astype(np.float32)
        self.p_gen = random.uniform(0.2, 0.9, states).astype(np.float32)

    def advance(self, state, token):
        """The row of the tables, and the next state."""
        row = (state * 31 + token) % len(self.p_gen)
        return row, row

    @for_this_machine
    @jax.numpy_rank_promotion("raise")
    def search(self, source, config, rules=None):
        def step(state, tokens):
            row, state = self.advance(state, tokens)
            logits, affinity, p_gen = (
                jnp.asarray(table)[row] for table in (self.logits, self.affinity, self.p_gen)
            )
            attention = affinity * (source[:, None] > 0)
            attention /= jnp.maximum(attention.sum(-1, keepdims=True), 1e-30)
            scale = jnp.log(p_gen) - jax.nn.logsumexp(logits, -1)
            return Prediction(logits, scale, (1 - p_gen[..., None]) * attention, attention), state

        states = jnp.arange(len(source))[:, None]
        return jax.device_get(
            jax.jit(lambda: beam_search(step, states, jnp.asarray(source), config, rules or WordRules()))()
        )

    def slow_step(self, source):
        source = source[source > 0]

        def step(state, token):
            row, state = self.advance(state, token)
            generated, attention = (
                np.exp(self.logits[row].astype(float)),
                self.affinity[row, : len(source)].astype(float),
            )
            mixed = np.pad(self.p_gen[row] * generated / generated.sum(), (0, EXTRA_IDS))
            np.add.at(mixed, source, (1 - self.p_gen[row]) * attention / attention.sum())
            return mixed, attention / attention.sum(), state

        return step


class TrigramModel(TableModel):
    """Reads only the last two tokens."""

    def advance(self, state, token):
        return (state * 31 + token) % len(self.p_gen), token


def outputs(found, row):
    return [
        (
            tuple(found.trail.tokens[row, rank, : found.lengths[row, rank]].tolist()),
            bool(found.ended[row, rank]),
        )
        for rank in range(found.scores.shape[1])
        if found.scores[row, rank] > -np.inf
    ]


def assert_same(found, row, expected, config):
    assert outputs(found, row) == [(hypothesis.tokens, hypothesis.ended) for hypothesis in expected]
    scores = [final_score(hypothesis, config) for hypothesis in expected]
    np.testing.assert_allclose(found.scores[row, : len(scores)], scores, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {"beam_size": 1},
        {"length_penalty": "none"},
        {"n_best": 4, "min_length": 3, "length_penalty": "average_with_start"},
        {"n_best": 2, "length_penalty": "gnmt", "alpha": 0.9, "coverage_penalty": "gnmt"},
        {"n_best": 3, "min_length": 5, "coverage_penalty": "summary", "beta": 2.0, "block_ngrams": 2},
        {"n_best": 4, "min_length": 7, "block_ngrams": 1, "unknown": "forbid"},
        {"beam_size": 3, "n_best": 3, "min_length": 9, "block_ngrams": 3, "unknown": "keep"},
    ],
    ids=str,
)
def test_equals_the_slow_beam_search(options):
    config, table = SearchConfig(max_length=9, **options), TableModel(14, 6, seed=len(str(options)))
    source = random_batch(40, 6, 1).source
    found = table.search(source, config)
    for row in range(len(source)):
        assert_same(
            found, row, slow_beam_search(table.slow_step(source[row]), row, config, source[row]), config
        )


def test_the_copy_share_is_the_copys_part_of_the_written_tokens_probability():
    config, table = SearchConfig(max_length=6, inspect=True, unknown="keep"), TableModel(14, 6, seed=3)
    source = random_batch(40, 6, 1).source
    found, shares = table.search(source, config), []
    for row, ids in enumerate(source):
        state, last, step = row, 2, table.slow_step(ids)
        for place, token in enumerate(outputs(found, row)[0][0]):
            mixed, attention, state = step(state, last)
            shares.append((1 - table.p_gen[state]) * attention[ids[ids > 0] == token].sum() / mixed[token])
            np.testing.assert_allclose(found.trail.copy_share[row, 0, place], shares[-1], atol=1e-5)
            last = token
    assert {0, 1} < set(np.round(shares, 5))


ABS_PLUS = {"unigram_weight": 2.1, "bigram_weight": 1.2, "trigram_weight": -3.4, "reordering_weight": -0.5}


@pytest.mark.parametrize(
    ("words", "options"),
    [
        (14, {"recombine": True, "n_best": 4, "block_ngrams": 1, "unknown": "forbid"}),
        (14, {"fixed_length": True, "n_best": 4, "unknown": "source", "length_penalty": "none"}),
        (14, {"extractive": True, "recombine": True, "n_best": 2, **ABS_PLUS}),
        # An early stop that overlooked the rewards still to come would end these too soon.
        (14, {"beam_size": 12, "length_penalty": "none", "bigram_weight": 3.0, "unigram_weight": 1.0}),
        (14, {"beam_size": 12, "length_penalty": "gnmt", "trigram_weight": 9.0}),
        (14, {"unigram_weight": -4.0, "n_best": 4}),
        (1100, {"recombine": True, "beam_size": 6, "n_best": 6, "unknown": "source", **ABS_PLUS}),
    ],
    ids=str,
)
def test_abs_options_equal_the_slow_beam_search(words, options):
    config, table = SearchConfig(max_length=5, **options), TrigramModel(words, 9, seed=words)
    table.p_gen[:] = 1 if config.unknown == "source" else table.p_gen
    source = random_batch(30 if words < 100 else 2, 9, 1).source
    source = np.where(source >= 14, source - 14 + words, source)
    found = table.search(source, config)
    for row in range(len(source)):
        step = table.slow_step(source[row])
        expected = slow_beam_search(step, row, config, source[row], context=2, words=words)
        assert_same(found, row, expected, config)
        if config.feature_weights:
            tokens = expected[0].tokens
            counts = sum(features(tokens[: end + 1], source[row]) for end in range(len(tokens)))
            per_unit = final_score(expected[0]._replace(log_prob=1), config)
            np.testing.assert_allclose(found.features[row, 0], counts * per_unit, rtol=1e-5)


def test_recombination_makes_a_beam_as_wide_as_the_contexts_exact():
    config = SearchConfig(beam_size=9, max_length=6, fixed_length=True, unknown="forbid", recombine=True)
    table, source = TrigramModel(7, 3, seed=3), np.array([[4, 6, 4], [6, 5, 0], [5, 0, 0]])
    found = table.search(source, config)
    for row in range(len(source)):
        best = every_summary(table.slow_step(source[row]), row, config, source[row])[:1]
        assert_same(found, row, best, config)


def test_word_rules_on_a_large_vocabulary_equal_the_slow_beam_search():
    words, config = 4501, SearchConfig(beam_size=3, n_best=3, min_length=4, max_length=6, block_ngrams=1)
    table, source = TableModel(words, 5, seed=0, stop_bias=6), random_batch(3, 5, 1, words).source
    likeliest = [*np.argsort(-table.logits.max(0))[:40], *source[:, 0]]
    copy_only, exempt = [token for token in likeliest if token != STOP], source[:2, 0]
    found = table.search(
        source, config, WordRules(np.tile(copy_only, (3, 1)), np.isin(np.arange(words), exempt))
    )
    for row in range(len(source)):
        rules = {"banned": set(copy_only) - set(source[row]), "exempt": exempt}
        assert_same(
            found,
            row,
            slow_beam_search(table.slow_step(source[row]), row, config, source[row], **rules),
            config,
        )


@pytest.mark.parametrize("penalty", ["none", "average"])
def test_a_wide_beam_equals_exhaustive_search(penalty):
    config = SearchConfig(beam_size=256, n_best=5, max_length=3, length_penalty=penalty)
    table, source = TableModel(6, 3, seed=1), np.array([[4, 6, 4], [6, 5, 0], [5, 0, 0]])
    found = table.search(source, config)
    for row in range(len(source)):
        assert_same(
            found, row, every_summary(table.slow_step(source[row]), row, config, source[row])[:5], config
        )


def test_the_pointer_generator_equals_the_slow_search_on_the_dense_reference():
    model, params = tiny_model(coverage=True)
    params["words"]["bias"][STOP] += 3
    config, source = (
        SearchConfig(beam_size=3, n_best=3, max_length=5, inspect=True),
        random_batch(3, 5, 1).source,
    )
    found = jax.device_get(compiled_search(model, params, source, config))
    for row in range(len(source)):
        reference = Reference(model.config, params, source[row])

        def step(state, token, reference=reference):
            mixed, _, attention, state = reference.step(state, token)
            return np.asarray(mixed), np.asarray(attention), state

        expected = slow_beam_search(step, reference.start, config, source[row])
        assert_same(found, row, expected, config)
        state = reference.start
        for time, token in enumerate((2, *expected[0].tokens)[:-1]):
            _, attention, state = step(state, token)
            np.testing.assert_allclose(
                found.trail.attention[row, 0, time, : len(attention)], attention, atol=1e-5
            )


@pytest.mark.parametrize(("stop_bias", "length", "ended"), [(40, 3, True), (-40, 7, False)])
def test_limits_hold_for_models_that_always_and_never_want_to_stop(stop_bias, length, ended):
    table = TableModel(14, 4, seed=0, stop_bias=stop_bias)
    table.p_gen[:] = 1
    found = table.search(
        random_batch(5, 4, 1).source, SearchConfig(min_length=3, max_length=7, length_penalty="none")
    )
    assert (found.lengths == length).all()
    assert (found.ended == ended).all()


def test_a_fully_blocked_step_ends_the_summary_and_an_empty_row_gives_none():
    config = SearchConfig(min_length=8, max_length=9, block_ngrams=1, unknown="forbid")
    found = TableModel(6, 2, seed=0).search(np.array([[6, 6], [0, 0]]), config)
    assert [(sorted(tokens), ended) for tokens, ended in outputs(found, 0)] == [([4, 5, 6], True)]
    assert outputs(found, 1) == []


def test_stops_as_soon_as_no_live_beam_can_win():
    steps = []

    def step(state, tokens):
        jax.debug.callback(lambda: steps.append(1))
        logits = jnp.zeros((1, 4, 8)).at[..., STOP].set(9.0)
        return Prediction(
            logits, -jax.nn.logsumexp(logits, -1), jnp.zeros((1, 4, 1)), jnp.ones((1, 4, 1))
        ), state

    jax.block_until_ready(beam_search(step, (), jnp.array([[5]]), SearchConfig(length_penalty="none")))
    jax.effects_barrier()
    assert len(steps) == 1


@pytest.mark.parametrize("wrapper", ["vmap", "pmap", "shard_map"])
def test_runs_inside_a_users_own_transformation(wrapper):
    model, params = tiny_model()
    params["words"]["bias"][STOP] += 3
    config, source = SearchConfig(max_length=6, block_ngrams=2), random_batch(16, 5, 1).source
    run = functools.partial(search, model, params, config=config)
    if wrapper == "shard_map":
        found = jax.jit(
            jax.shard_map(
                run, mesh=device_mesh(), in_specs=PartitionSpec("data"), out_specs=PartitionSpec("data")
            )
        )(source)
    else:
        found = jax.jit(jax.vmap(run)) if wrapper == "vmap" else jax.pmap(run)
        found = jax.tree.map(
            np.concatenate, jax.device_get(found(source.reshape(-1, 16 // jax.device_count(), 5)))
        )
    expected = compiled_search(model, params, source, config)
    assert [outputs(jax.device_get(found), row) for row in range(16)] == [
        outputs(expected, row) for row in range(16)
    ]
    assert_trees_close(found.scores, expected.scores)


@pytest.mark.parametrize("size", [50, 8000, 8191])
@pytest.mark.parametrize("groups", [None, [0, 0, 2, 0, 2, 5]])
def test_the_best_entries_are_those_of_sorting(size, groups):
    random = np.random.default_rng(size)
    table, offsets = random.normal(size=(6, size)).astype(np.float32), random.random(6, np.float32)
    table[:, -2:] += 3
    found = jax.jit(best_entries, static_argnums=3)(
        table[None], offsets[None], groups and np.array([groups]), 6
    )
    totals, best = table + offsets[:, None], {}
    for row, column in zip(*np.divmod(np.argsort(-totals, axis=None)[:36], size), strict=True):
        best.setdefault((groups[row] if groups else row, column), (totals[row, column], row, column))
    np.testing.assert_array_equal(np.concatenate(found).T, list(best.values())[:6])
