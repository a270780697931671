import random

import numpy as np
import pytest

from summjax.extractive.labels import greedy_labels

WORDS = ["cat", "cats", "dog", "running", "runs", "the", "a", "home", "."]


@pytest.fixture(scope="module")
def slow_labels():
    scorer = pytest.importorskip("rouge_score.rouge_scorer").RougeScorer(["rouge1", "rouge2"], True)

    def labels(sentences, references, cap):
        def f1(chosen):
            text = " ".join(sentences[index] for index in sorted(set(chosen)))
            scores = [scorer.score(reference, text) for reference in references]
            return np.mean([[score["rouge1"].fmeasure, score["rouge2"].fmeasure] for score in scores], axis=0)

        picks, gains = [], []
        while len(picks) < cap:
            changes = [f1([*picks, index]) - f1(picks) for index in range(len(sentences))]
            totals = [round(sum(change), 10) for change in changes]
            if max(totals) <= 0:
                break
            picks.append(totals.index(max(totals)))
            gains.append(changes)
        return picks, gains

    return labels


def test_labels_equal_a_slow_search_with_rouge_score(slow_labels):
    rng = random.Random(0)

    def text(longest):
        return " ".join(rng.choices(WORDS, k=rng.randint(1, longest)))

    for _ in range(120):
        sentences = [text(5) for _ in range(rng.randint(1, 7))]
        references, cap = [text(16) for _ in range(rng.randint(1, 2))], rng.randint(1, 5)
        picks, gains = slow_labels(sentences, references, cap)
        found = greedy_labels(sentences, references, cap)
        assert found.picks == picks
        np.testing.assert_allclose(found.gains, np.reshape(gains, (-1, len(sentences), 2)), atol=1e-12)


@pytest.mark.parametrize(
    ("sentences", "summary"), [([], "cat"), (["."], "cat"), (["dog"], "cat"), (["a"], "")]
)
def test_nothing_is_picked_where_nothing_matches(sentences, summary):
    found = greedy_labels(sentences, summary)
    assert found.picks == []
    assert found.gains.shape == (0, len(sentences), 2)


def test_chinese_is_matched_by_character():
    assert greedy_labels(["今天下雨。", "央行宣布降息。", "股市上涨。"], "央行降息，股市涨").picks == [1, 2]
