import functools

import jax
import numpy as np
from scipy.special import logsumexp

from summjax.devices.target import compiling_for
from summjax.kernels.linear import Linear
from summjax.kernels.sampled_softmax import sample_vocabulary
from summjax.kernels.softmax import FullSoftmax, log_normalizer
from tests.helpers import assert_trees_close, for_this_machine, random_batch, tiny_model

SIZE = 200
RANDOM = np.random.default_rng(0)
PROJECTION = Linear(*(RANDOM.normal(0, 0.5, shape).astype(np.float32) for shape in ((4, SIZE), SIZE)))
FEATURES, GOLD = RANDOM.normal(size=(3, 4)).astype(np.float32), np.array([0, 30, SIZE - 1])
LOGITS = FEATURES @ PROJECTION.kernel + PROJECTION.bias


@functools.partial(jax.jit, static_argnums=(0, 1))
def estimates(samples, draws):
    projection = jax.tree.map(jax.numpy.asarray, PROJECTION)

    def estimate(key):
        sample, softmax = sample_vocabulary(key, samples, projection, FullSoftmax(FEATURES, GOLD))
        return softmax.scores(sample)

    return jax.vmap(estimate)(jax.random.split(jax.random.key(0), draws))


def test_the_estimates_are_unbiased():
    scores = estimates(20, 8000)
    assert scores.normalizer.std(0).min() > 0.05
    np.testing.assert_allclose(np.exp(scores.normalizer).mean(0), np.exp(LOGITS).sum(1), rtol=0.02)
    np.testing.assert_allclose(scores.mean.mean(0), LOGITS.mean(1), atol=0.02)


def test_a_sample_of_every_word_is_exact():
    expected = LOGITS[np.arange(3), GOLD], LOGITS.mean(1), logsumexp(LOGITS, 1)
    assert_trees_close(tuple(each[0] for each in estimates(SIZE, 1)), expected)


@for_this_machine
def test_only_training_samples():
    batch, rngs = random_batch(6, 7, 5), {"dropout": jax.random.key(0)}

    def loss(train, **options):
        model, params = tiny_model(**options)
        return float(
            jax.jit(functools.partial(model.apply, train=train, rngs=rngs))({"params": params}, batch)[0]
        )

    assert loss(False) == loss(False, sampled_softmax=8) != loss(True, sampled_softmax=8)


def test_the_normalizer_holds_however_likely_a_late_word_is():
    logits, normalizer = np.random.default_rng(0).normal(size=(2, 3, 9000)), jax.jit(log_normalizer)
    for peak in (0, 60, 500):
        logits[1, 2, -1] = peak
        with compiling_for("cpu"):
            np.testing.assert_allclose(normalizer(logits), np.logaddexp.reduce(logits, -1), rtol=1e-5)
