import functools

import jax
import numpy as np
from scipy.special import logsumexp

from summjax.models.linear import Linear
from summjax.models.sampled_softmax import draw_words, gold_logits, sampled_scores
from tests.helpers import assert_trees_close, random_batch, tiny_model

SIZE = 200
RANDOM = np.random.default_rng(0)
PROJECTION = Linear(*(RANDOM.normal(0, 0.5, shape).astype(np.float32) for shape in ((4, SIZE), SIZE)))
FEATURES, GOLD = RANDOM.normal(size=(3, 4)).astype(np.float32), np.array([0, 30, SIZE - 1])
LOGITS = FEATURES @ PROJECTION.kernel + PROJECTION.bias


@functools.partial(jax.jit, static_argnums=(0, 1))
def estimates(samples, draws):
    projection = jax.tree.map(jax.numpy.asarray, PROJECTION)

    def estimate(key):
        sampled, places = draw_words(key, projection, samples, GOLD)
        return sampled_scores(SIZE, sampled, (FEATURES, gold_logits(projection, FEATURES, GOLD)), places)

    return jax.vmap(estimate)(jax.random.split(jax.random.key(0), draws))


def test_the_estimates_are_unbiased():
    scores = estimates(20, 8000)
    assert scores.normalizer.std(0).min() > 0.05
    np.testing.assert_allclose(np.exp(scores.normalizer).mean(0), np.exp(LOGITS).sum(1), rtol=0.02)
    np.testing.assert_allclose(scores.mean.mean(0), LOGITS.mean(1), atol=0.02)


def test_a_sample_of_every_word_is_exact():
    expected = LOGITS[np.arange(3), GOLD], LOGITS.mean(1), logsumexp(LOGITS, 1)
    assert_trees_close(tuple(each[0] for each in estimates(SIZE, 1)), expected)


def test_only_training_samples():
    batch, rngs = random_batch(6, 7, 5), {"dropout": jax.random.key(0)}

    def loss(train, **options):
        model, params = tiny_model(**options)
        return float(
            jax.jit(functools.partial(model.apply, train=train, rngs=rngs))({"params": params}, batch)[0]
        )

    assert loss(False) == loss(False, sampled_softmax=8) != loss(True, sampled_softmax=8)
