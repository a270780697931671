"""The untrained methods against slow, obvious versions, scikit-learn and sumy."""

import collections
import math
import random

import numpy as np
import pytest

import summjax
from summjax.extractive import Dbscan, KMeans, centrality, clusters, vectors
from summjax.extractive.document import Document
from summjax.extractive.keywords import word_ranks
from summjax.extractive.vectors import Vectors


def random_text(seed, count=24):
    """Sentences on three topics, with some that are like no other or have no terms."""
    rng = random.Random(seed)
    topics = [[f"{letter}{number}" for number in range(9)] + ["x1", "x2"] for letter in "abc"]
    sentences = [
        " ".join([*rng.choices(rng.choice(topics), k=rng.randint(2, 9)), f"own{number}"] * rng.randint(1, 2))
        for number in range(count)
    ]
    sentences += ["it is the", "alone here1", "a1", "a1 of"]
    rng.shuffle(sentences)
    return " . ".join(sentences) + " ."


def scores(method, text, **options):
    result = next(summjax.load(method).stream(text, tokenized=True, inspect=True, **options))
    return np.array(result.sentence_scores)


def tf_idf(sentences):
    frequencies = collections.Counter(term for terms in sentences for term in set(terms))
    rows = np.array(
        [
            [terms.count(term) * math.log(len(sentences) / found) for term, found in frequencies.items()]
            for terms in sentences
        ]
    )
    return np.array([row / (np.linalg.norm(row) or 1) for row in rows])


def slow_pagerank(weights, damping=0.85):
    size = len(weights)
    moves = np.array([row / row.sum() if row.sum() else np.full(size, 1 / size) for row in weights])
    ranks = np.full(size, 1 / size)
    for _ in range(300):
        ranks = (1 - damping) / size + damping * moves.T @ ranks
    return ranks


@pytest.fixture(params=["short", "long"])
def either_size(request, monkeypatch):
    """A short document, treated as it is and as a long one would be."""
    if request.param == "long":
        monkeypatch.setattr(vectors, "_LARGEST_DENSE", 0)
        monkeypatch.setattr(vectors, "_BLOCK_ENTRIES", 200)
        monkeypatch.setattr(centrality, "_LARGEST_SOLVED", 0)
        monkeypatch.setattr(centrality, "_CACHED_ENTRIES", 200)


@pytest.mark.parametrize("seed", range(4))
def test_lexrank_follows_the_paper(seed, either_size):
    text = random_text(seed)
    rows = tf_idf(Document.read(text).terms)
    cosines = rows @ rows.T
    others = cosines * (1 - np.eye(len(rows)))
    for options, expected in [
        ({"plain": True}, slow_pagerank(cosines > 0.1)),
        ({"plain": True, "threshold": 0.3, "damping": 0.5}, slow_pagerank(cosines > 0.3, 0.5)),
        ({"plain": True, "continuous": True}, slow_pagerank(cosines)),
        ({"position_bias": 0, "threshold": 0.2}, slow_pagerank(others > 0.2)),
        ({}, slow_pagerank(others) / np.sqrt(np.arange(len(rows)) + 1)),
    ]:
        np.testing.assert_allclose(scores("lexrank", text, **options), expected, atol=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_textrank_follows_the_paper(seed):
    text = random_text(seed)
    terms = Document.read(text).terms
    weights = np.zeros((len(terms), len(terms)))
    for i, j in np.ndindex(weights.shape):
        if i != j and len(terms[i]) * len(terms[j]) > 1:
            shared = len(set(terms[i]) & set(terms[j]))
            weights[i, j] = shared / (math.log(len(terms[i])) + math.log(len(terms[j])))
    np.testing.assert_allclose(scores("textrank", text, plain=True), slow_pagerank(weights), atol=1e-5)


def test_textrank_equals_sumys_where_no_sentence_repeats_a_word():
    text_rank = pytest.importorskip("sumy.summarizers.text_rank")
    from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence

    class Tokenizer:
        to_words = staticmethod(str.split)

    class WithoutLoops(text_rank.TextRankSummarizer):
        """sumy links each sentence to itself, which the paper doesn't."""

        def _rate_sentences_edge(self, first, second):
            return 0 if first is second else super()._rate_sentences_edge(first, second)

    rng = random.Random(0)
    texts = [" ".join(rng.sample([f"w{n}" for n in range(30)], rng.randint(4, 12))) for _ in range(20)]
    sentences = [Sentence(text, Tokenizer) for text in texts]
    theirs = WithoutLoops().rate_sentences(ObjectDocumentModel([Paragraph(sentences)]))
    ours = scores("textrank", " . ".join(texts), plain=True)
    np.testing.assert_allclose(ours, [theirs[sentence] for sentence in sentences], atol=1e-4)


def test_word_ranks_are_pagerank_over_neighbours():
    ranks = word_ranks([["a", "b", "c", "b", "b"], ["d", "b"], ["e"], ["c", "d"]])
    edges = np.zeros((5, 5))
    edges[[0, 1, 3, 2], [1, 2, 1, 3]] = 1
    np.testing.assert_allclose(list(ranks.values()), slow_pagerank(edges + edges.T), atol=1e-5)


def groups(labels):
    return {frozenset(np.flatnonzero(labels == label).tolist()) for label in set(labels.tolist())}


def both_kinds(seed):
    document = Document.read(random_text(seed))
    filled = np.flatnonzero(document.vectors.filled)
    return document.vectors.subset(filled), tf_idf(document.terms)[filled]


def blobs(seed):
    rng = np.random.default_rng(seed)
    found = Vectors.normalized(np.repeat(np.eye(3, 5), [14, 9, 5], axis=0) + rng.normal(0, 0.15, (28, 5)))
    return found, found.shared


@pytest.fixture(scope="module")
def sklearn():
    return pytest.importorskip("sklearn.cluster")


@pytest.mark.parametrize("seed", range(4))
def test_dbscan_equals_scikit_learns(seed, either_size, sklearn):
    ours, rows = both_kinds(seed)
    for epsilon, least in [(0.7, 2), (0.75, 4), (0.6, 1)]:
        labels = clusters.dbscan(ours, epsilon, least)
        theirs = sklearn.DBSCAN(epsilon, min_samples=least, metric="cosine").fit_predict(rows)
        assert groups(labels) == groups(theirs)
        assert ((labels == clusters.NOISE) == (theirs == -1)).all()


@pytest.mark.parametrize("seed", range(4))
def test_kmeans_ends_where_scikit_learns_would(seed, either_size, sklearn):
    ours, rows = blobs(seed)
    assert groups(clusters.kmeans(ours, 3, 0)) == groups(
        sklearn.KMeans(3, n_init=10, random_state=0).fit_predict(rows)
    )
    ours, rows = both_kinds(seed)
    labels = clusters.kmeans(ours, 3, 0)
    centres = np.array([rows[labels == label].mean(axis=0) for label in range(3)])
    assert (sklearn.KMeans(3, init=centres, n_init=1).fit_predict(rows) == labels).all()


@pytest.mark.parametrize("seed", range(2))
def test_mean_shift_equals_scikit_learns(seed, either_size, sklearn):
    for ours, rows in (blobs(seed), both_kinds(seed)):
        distances = np.sort(np.linalg.norm(rows[:, None] - rows, axis=2))
        bandwidth = distances[:, math.ceil(0.3 * len(rows))].mean()
        theirs = sklearn.MeanShift(bandwidth=bandwidth).fit(rows)
        labels, products = clusters.mean_shift(ours, None)
        assert groups(labels) == groups(theirs.labels_)
        np.testing.assert_allclose(products, (rows * theirs.cluster_centers_[theirs.labels_]).sum(1))


def test_clusters_take_turns_the_larger_first_and_noise_comes_last():
    angles = {"noise": 180, "b1": 80, "b2": 90, "b3": 101, "a1": 0, "a2": 9, "a3": 12, "a4": 25}

    def embed(sentences):
        turns = np.radians([angles[sentence.split()[0]] for sentence in sentences])
        return np.stack([np.cos(turns), np.sin(turns)], axis=1)

    text = " . ".join(angles)
    (result,) = Dbscan(embed).stream(text, plain=True, epsilon=0.1, sentences=8, inspect=True)
    assert " ".join(list(angles)[pick] for pick in result.picks) == "a3 b2 a2 b1 a1 b3 a4 noise"
    with pytest.raises(summjax.InputError, match="for each of 8 sentences"):
        KMeans(lambda sentences: [[1.0]]).summarize(text)


def test_dbscan_is_lead_where_all_is_noise():
    text = "Cats purr. Rain fell. Banks lend. Ships sail. Bees hum."
    assert summjax.load("dbscan").summarize(text) == summjax.load("lead").summarize(text)


def test_lexrank_beats_sumys_score_and_the_oracle_beats_all(real_data):
    options = {"split": "validation", "limit": 300, "protocol": "cnndm", "metrics": "rouge1"}
    (plain,) = summjax.evaluate("lexrank", real_data / "cnndm", plain=True, **options)
    default, oracle = summjax.evaluate(["lexrank", "oracle"], real_data / "cnndm", **options)
    assert plain["rouge1"]["f1"] + 2 < default["rouge1"]["f1"] < oracle["rouge1"]["f1"] - 10
    assert default["rouge1"]["f1"] > 35.7
