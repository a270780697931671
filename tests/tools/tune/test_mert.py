import numpy as np
import pytest

from summjax.tools.tune.mert import NBestLists, best_weights, line_search

BOUNDS = np.array([[-20, 20], [-20, 20], [-20, 0]])


def random_lists(seed, examples=12, candidates=9):
    """With parallel lines, lines that meet in one point, short lists, and a metric that is not a mean."""
    random = np.random.default_rng(seed)
    base = -random.integers(0, 40, (examples, candidates)) / 4 - 1e-7 * np.arange(candidates)
    base[np.arange(candidates) >= random.integers(1, candidates + 1, (examples, 1))] = -np.inf
    features = random.integers(0, 5, (examples, candidates, 3)).astype(float)
    return NBestLists(
        base, features, random.random((examples, candidates, 2)), lambda means: means[:, 0] / means[:, 1]
    )


@pytest.mark.parametrize("seed", range(6))
def test_the_line_search_finds_the_best_of_a_fine_grid(seed):
    lists, axis, weights = random_lists(seed), seed % 3, np.array([0.5, -1.0, -0.25])

    def merit_at(value):
        return lists.merit(np.where(np.arange(3) == axis, value, weights))

    merit, value = line_search(lists, weights, axis, *BOUNDS[axis])
    assert merit == pytest.approx(max(map(merit_at, np.arange(*BOUNDS[axis], 1 / 48) + 1 / 96)))
    assert merit_at(value) == pytest.approx(merit)
    assert BOUNDS[axis, 0] <= value <= BOUNDS[axis, 1]


def test_recovers_hidden_weights_from_the_candidates_that_they_prefer():
    random, hidden = np.random.default_rng(0), np.array([2.0, -1.0, -3.0])
    base, features = random.normal(0, 3, (200, 8)), random.normal(size=(200, 8, 3))
    preferred = np.eye(8)[(base + features @ hidden).argmax(1)]
    lists = NBestLists(base, features, preferred[..., None], lambda means: means[:, 0])
    weights = best_weights(lists, np.zeros(3), BOUNDS, random)
    assert lists.merit(weights) > 0.97 > 0.6 > lists.merit(np.zeros(3))
    np.testing.assert_allclose(weights, hidden, atol=0.3)


def test_weights_stay_where_no_others_do_better():
    lists = random_lists(0)._replace(statistics=np.ones((12, 9, 2)))
    start = np.array([1.0, 2.0, -3.0])
    np.testing.assert_array_equal(best_weights(lists, start, BOUNDS, np.random.default_rng(0)), start)
