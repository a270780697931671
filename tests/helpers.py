import functools
import json

import jax
import numpy as np
import pytest

from summjax.data.batches import Batch, Structured
from summjax.devices.target import compiling_for
from summjax.models import PointerGenerator, PointerGeneratorConfig
from summjax.text.vocabulary import CONTROL_TOKENS, STOP

# A CPU simulates eight devices. A machine with a GPU may have only one.
TWO_DEVICES = min(2, jax.device_count())
needs_eight_devices = pytest.mark.skipif(jax.device_count() < 8, reason="needs eight devices")

WORDS = 14
SIZES = {
    "embedding_size": 6,
    "encoder_size": 5,
    "decoder_size": 7,
    "attention_size": 9,
    "output_size": 6,
    "feed_size": 4,
}


def for_this_machine(function):
    """Names the platform, as summjax itself does. Otherwise every platform's kernels are traced."""

    @functools.wraps(function)
    def named(*arguments, **options):
        with compiling_for(jax.default_backend()):
            return function(*arguments, **options)

    return named


def write_pairs(path, pairs, triples_of=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    records = [{"source": source, "summary": summary} for source, summary in pairs]
    if triples_of:
        records = [record | {"triples": triples_of(record["source"])} for record in records]
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def tiny_model(words=WORDS, dtype="float32", seed=0, spread=0.5, **options):
    model = PointerGenerator(PointerGeneratorConfig(**SIZES | options), words, np.dtype(dtype))
    return model, random_params(model, seed, spread)


def random_params(model, seed=0, spread=0.5):
    """Large weights everywhere, so that no term is too small to matter."""
    random = np.random.default_rng(seed)
    shapes = jax.eval_shape(model.initial_params)
    return jax.tree.map(lambda leaf: random.normal(0, spread, leaf.shape).astype(np.float32), shapes)


def random_batch(rows, source_length, target_length, words=WORDS, seed=0):
    """Ragged rows, with repeated words, and unknown words that the source has and lacks."""
    random = np.random.default_rng(seed)

    def ragged(width, end):
        ids = random.integers(CONTROL_TOKENS, words + 4, (rows, width), np.int32)
        lengths = random.integers(1, width + 1, rows)
        if end:
            ids[np.arange(rows), lengths - 1] = STOP
        return ids * (np.arange(width) < lengths[:, None])

    return Batch(ragged(source_length, False), ragged(target_length, True), np.arange(rows, dtype=np.int32))


def with_random_graphs(batch, edges_per_token=2, seed=0):
    """Distinct edges between real tokens, as many as fit or fewer."""
    random = np.random.default_rng(seed)
    edges = np.zeros((*batch.source.shape, edges_per_token, 2), np.int32)
    for row, length in zip(edges, (batch.source > 0).sum(1), strict=True):
        possible = random.permutation(np.transpose(np.triu_indices(length, 1)))
        chosen = possible[: min((len(possible) + 1) // 2, length * edges_per_token)]
        row.reshape(-1, 2)[: len(chosen)] = chosen
    return batch._replace(source=Structured(batch.source, edges))


def assert_trees_close(actual, expected, tolerance=1e-5):
    assert jax.tree.structure(actual) == jax.tree.structure(expected)
    for (path, left), right in zip(jax.tree.leaves_with_path(actual), jax.tree.leaves(expected), strict=True):
        assert not np.isnan(left).any(), path
        np.testing.assert_allclose(left, right, rtol=tolerance, atol=tolerance, err_msg=str(path))
