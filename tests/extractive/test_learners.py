"""The three classifiers, against scikit-learn and slow, obvious versions."""

import itertools
import math

import numpy as np
import pytest

from summjax.extractive.learners import LEARNERS
from summjax.extractive.learners.decision_tree import DecisionTree
from summjax.extractive.learners.hmm import HiddenMarkovModel
from summjax.extractive.learners.learner import quantile_edges
from summjax.extractive.learners.naive_bayes import NaiveBayes

THREE = ("length", "frequency", "novelty")


def sample(seed, rows=300, values=4):
    random = np.random.default_rng(seed)
    table = random.integers(0, values, (rows, 3)).astype(float)
    chance = (table[:, 0] + table[:, 1] * table[:, 2] / values) / (2.5 * values)
    return table, random.random(rows) < chance


def test_quantile_edges_make_equal_groups_and_keep_rare_values_apart():
    values = np.arange(100.0)
    assert np.bincount(quantile_edges(values, 4).searchsorted(values)).tolist() == [25] * 4
    assert quantile_edges(np.array([0.0] * 99 + [1.0]), 4).tolist() == [0]
    assert quantile_edges(np.ones(9), 4).size == 0


@pytest.mark.parametrize("seed", range(3))
def test_naive_bayes_agrees_with_scikit_learn(seed):
    peers = pytest.importorskip("sklearn.naive_bayes")
    (table, picked), learner = sample(seed), NaiveBayes(features=THREE)
    prior = np.array([(~picked).sum() + 1, picked.sum() + 1]) / (len(picked) + 2)
    expected = peers.CategoricalNB(alpha=1, class_prior=prior).fit(table, picked).predict_proba(table)[:, 1]
    np.testing.assert_allclose(learner.predict(learner.estimate([table], [picked]), table), expected)


@pytest.mark.parametrize("seed", range(3))
def test_a_tree_of_one_feature_agrees_with_scikit_learn(seed):
    """With no other feature to compete, gain ratio and gain choose alike."""
    peers = pytest.importorskip("sklearn.tree")
    (table, picked), learner = sample(seed, 1000, values=30), DecisionTree(features=("length",), min_leaf=60)
    table = table[:, :1]
    peer = peers.DecisionTreeClassifier(criterion="entropy", min_samples_leaf=60).fit(table, picked)
    found = learner.predict(learner.estimate([table], [picked]), table)
    np.testing.assert_allclose(found, peer.predict_proba(table)[:, 1])
    assert len(set(found)) > 5


def entropy(flags):
    return -sum(share * math.log(share) for share in (flags.mean(), 1 - flags.mean()) if share > 0)


def slow_c45(table, picked, min_leaf):
    offers = []
    for values in table.T:
        splits = [values <= edge for edge in sorted(set(values))]
        gains = [
            (entropy(picked) - sum(side.mean() * entropy(picked[side]) for side in (below, ~below)), below)
            for below in splits
            if min_leaf <= below.sum() <= len(below) - min_leaf
        ]
        offers += [best for best in sorted(gains, key=lambda pair: -pair[0])[:1] if best[0] > 1e-12]
    shares = np.full(len(picked), picked.mean())
    if offers:
        average = np.mean([gain for gain, _ in offers])
        good = [offer for offer in offers if offer[0] >= average - 1e-12]
        _, below = max(good, key=lambda offer: offer[0] / entropy(offer[1]))
        for side in (below, ~below):
            shares[side] = slow_c45(table[side], picked[side], min_leaf)
    return shares


@pytest.mark.parametrize("seed", range(5))
def test_the_tree_splits_by_gain_ratio(seed):
    (table, picked), learner = sample(seed, 600, values=12), DecisionTree(features=THREE, min_leaf=25)
    found = learner.predict(learner.estimate([table], [picked]), table)
    np.testing.assert_allclose(found, slow_c45(table, picked, 25))


def test_the_hmm_counts_along_the_paths_that_the_labels_fix():
    learner = HiddenMarkovModel(features=("length",), summary_states=2)
    labels = [np.array(flags, bool) for flags in ([0, 0, 1, 0, 1, 0, 1], [1, 1, 1, 0])]
    states = [[0, 0, 1, 2, 3, 4, 3], [1, 3, 3, 4]]
    tables = [10.0 * np.array(path)[:, None] for path in states]
    tables[0][:2, 0] += [-1, 1]
    weights = learner.estimate(tables, labels)
    counted = np.array([[2, 2, 0, 0, 0], [0, 0, 2, 2, 0], [0, 0, 1, 2, 0], [0, 0, 0, 2, 3], [0, 0, 0, 2, 1]])
    np.testing.assert_allclose(weights["moves"][0, :-1], counted / counted.sum(1, keepdims=True))
    np.testing.assert_allclose(weights["moves"][0, -1], [0.5, 0.5, 0, 0, 0])
    np.testing.assert_allclose(weights["means"][:, 0], [0, 10, 20, 30, 40])
    assert weights["covariance"].item() == pytest.approx(2 / 11, abs=1e-5)


def test_the_hmm_counts_the_moves_of_each_position_apart():
    learner = HiddenMarkovModel(features=("position",), summary_states=1)
    weights = learner.estimate([np.arange(3.0)[:, None]] * 1000, [np.array([False, False, True])] * 1000)
    np.testing.assert_allclose(weights["moves"][:4, 0, 1], [0.5, 0.01, 0.99, 0.5], atol=1e-3)
    np.testing.assert_allclose(learner.predict(weights, np.arange(3.0)[:, None]), [0, 0, 1], atol=0.03)


def fitted_hmm(seed, **options):
    random = np.random.default_rng(seed)
    learner = HiddenMarkovModel(**{"features": THREE, "summary_states": 2} | options)
    labels = [random.random(8) < 0.3 for _ in range(20)]
    tables = [random.normal(size=(8, 3)) @ np.tri(3) + picked[:, None] for picked in labels]
    tables = [np.c_[table, np.arange(8)][:, : len(learner.features)] for table in tables]
    return learner, learner.estimate(tables, labels), tables


@pytest.mark.parametrize("options", [{}, {"emission_weight": 0.25, "features": (*THREE, "position")}])
@pytest.mark.parametrize("seed", range(2))
def test_the_hmm_posterior_is_the_sum_over_all_paths(seed, options):
    learner, weights, tables = fitted_hmm(seed, **options)
    table, precision = tables[0][:5], np.linalg.inv(weights["covariance"])
    mass, total = np.zeros(5), 0.0
    for path in itertools.product(range(5), repeat=5):
        chance = 1.0
        for place, (before, state) in enumerate(itertools.pairwise([-1, *path])):
            offset = table[place, :3] - weights["means"][state]
            chance *= math.exp(-offset @ precision @ offset / 2) ** learner.emission_weight
            chance *= weights["moves"][place if options else 0, before, state]
        mass, total = mass + chance * (np.array(path) % 2), total + chance
    np.testing.assert_allclose(learner.predict(weights, table), mass / total)


def test_the_hmm_survives_a_long_document_with_wild_sentences():
    learner, weights, _ = fitted_hmm(0)
    random = np.random.default_rng(0)
    found = learner.predict(weights, random.normal(size=(3000, 3)) * 10.0 ** random.integers(0, 5, (3000, 1)))
    assert ((found >= 0) & (found <= 1 + 1e-9)).all() and found.max() > 0.5


@pytest.mark.parametrize("name", LEARNERS)
def test_one_sentence_is_enough_to_fit(name):
    learner = LEARNERS[name](features=THREE)
    weights = learner.estimate([np.ones((1, 3))], [np.array([True])])
    assert np.isfinite(learner.predict(weights, sample(0)[0])).all()
