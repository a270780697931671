"""Each recurrent model against its paper's equations in NumPy: one example and one token at a time."""

import functools

import jax
import numpy as np
import pytest
from scipy.special import expit, softmax

from summjax.models.generator import previous_tokens
from summjax.text.vocabulary import START, UNKNOWN
from tests.helpers import WORDS, random_batch
from tests.models.reference import EXTRA_IDS
from tests.models.tiny import BATCH, predictions, tiny


def affine(layer, *parts):
    return np.concatenate(parts, -1) @ layer["kernel"] + layer.get("bias", 0)


def embed(params, token):
    table = params["embedding"]
    return table.shape[1] ** 0.5 * table[token if token < WORDS else UNKNOWN]


def logits(params, *parts):
    features = affine(params["output"], *parts) if "output" in params else np.concatenate(parts)
    return affine(
        params.get("words") or {"kernel": params["embedding"].T, "bias": params["word_bias"]}, features
    )


def lstm(layer, state, inputs):
    cell, hidden = state if state is not None else np.zeros((2, layer["kernel"].shape[1] // 4))
    write, candidate, forget, read = np.split(affine(layer, inputs, hidden), 4)
    cell = expit(forget + 1) * cell + expit(write) * np.tanh(candidate)
    return np.stack([cell, expit(read) * np.tanh(cell)])


def gru(layer, state, inputs):
    state = state if state is not None else np.zeros(layer["candidate"]["kernel"].shape[1])
    reset, keep = np.split(expit(affine(layer["gates"], inputs, state)), 2)
    return keep * state + (1 - keep) * np.tanh(affine(layer["candidate"], inputs, reset * state))


def run(cell, layer, inputs, state=None):
    return np.array([state := cell(layer, state, each) for each in inputs])


def both_ways(cell, layers, inputs):
    forward, backward = (jax.tree.map(lambda leaf, way=way: leaf[way].squeeze(), layers) for way in (0, 1))
    return run(cell, forward, inputs), run(cell, backward, inputs[::-1])[::-1]


def stacked(layers, inputs, states=(None, None)):
    finals = []
    for layer, state in zip(layers, states, strict=True):
        steps = run(lstm, layer, inputs, state)
        inputs = steps[:, 1]
        finals.append(steps[-1])
    return inputs, finals


def attend(params, encoded, *state):
    features = affine(params["keys"], encoded) + affine(params["query"], *state)
    return softmax(np.tanh(features) @ params["score"][:, 0])


def attention_decoder(params, layers, states, encoded, previous):
    context = np.zeros(encoded.shape[1])
    for token in previous:
        (top,), states = stacked(layers, [affine(params["feed"], embed(params, token), context)], states)
        attention = attend(params, encoded, *states[-1])
        context = attention @ encoded
        yield softmax(logits(params, top, context)), attention


def bucketed_lstm(config, params, source, previous):
    embedded = [embed(params, token) for token in reversed(source)]
    encoded, finals = stacked([params["encoder_0"], params["encoder_1"]], embedded)
    layers = [params["decoder"], params["upper_decoder_0"]]
    return attention_decoder(params, layers, finals, encoded[::-1], previous)


def textsum(config, params, source, previous):
    encoded = [embed(params, token) for token in source]
    for layer in ("encoder_0", "encoder_1"):
        forward, backward = both_ways(lstm, params[layer], encoded)
        encoded = np.hstack([forward[:, 1], backward[:, 1]])
    return attention_decoder(params, [params["decoder"]], [forward[-1]], encoded, previous)


def lopyrev(config, params, source, previous):
    encoded, finals = stacked([params["encoder_0"], params["encoder_1"]], [embed(params, x) for x in source])
    decoded, _ = stacked(
        [params["decoder_0"], params["decoder_1"]], [embed(params, y) for y in previous], finals
    )
    k = config.attention_size
    where, what = np.s_[:k, k:] if config.attention == "simple" else np.s_[:, :]
    for output in decoded:
        attention = softmax(encoded[:, where] @ output[where])
        yield softmax(logits(params, output[what], attention @ encoded[:, what])), attention


def copynet(config, params, source, previous):
    forward, backward = both_ways(gru, params["encoder"], [embed(params, token) for token in source])
    memory, copied = np.hstack([forward, backward]), np.zeros(len(source))
    state = np.tanh(affine(params["first_state"], backward[0]))
    for token in previous:
        attention = attend(params, memory, state)
        selected = copied * (source == token)
        selective_read = selected @ memory / (selected.sum() or 1)
        state = gru(
            params["decoder"], state, np.hstack([embed(params, token), selective_read, attention @ memory])
        )
        joint = softmax(
            np.hstack([logits(params, state), np.tanh(affine(params["copy_keys"], memory)) @ state])
        )
        distribution, copied = np.pad(joint[:WORDS], (0, EXTRA_IDS)), joint[WORDS:]
        np.add.at(distribution, source, copied)
        yield distribution, attention


@pytest.mark.parametrize(
    ("equations", "variant"),
    [(bucketed_lstm, None), (textsum, None), (lopyrev, None), (lopyrev, "complex"), (copynet, None)],
)
def test_the_model_follows_its_equations(equations, variant):
    model, params = tiny(equations.__name__, variant)
    source, target = BATCH.source.copy(), BATCH.target.copy()
    source[0], target[0] = (
        [5, 14, 5, 15, 6, 14, 0],
        [5, 14, 16, 15, 3],
    )  # Repeats, in and out of the vocabulary.
    _, distributions, attention = jax.device_get(
        predictions(model, params, BATCH._replace(source=source, target=target))
    )
    for row in range(len(source)):
        previous = [START, *np.trim_zeros(target[row])[:-1]]
        for step, expected in enumerate(
            equations(model.config, params, np.trim_zeros(source[row]), previous)
        ):
            for actual, wanted in zip((distributions, attention), expected, strict=True):
                np.testing.assert_allclose(actual[row, step, : len(wanted)], wanted, atol=2e-5)


def test_scheduled_sampling_draws_that_share_of_inputs_from_the_models_last_prediction():
    model, params = tiny("lopyrev", scheduled_sampling=0.3)
    params["words"]["kernel"] *= 10  # Far from uniform.
    rows, outside = 4000, WORDS + 1  # No sample can be an extended id.
    source, target = np.tile([5, 9, 7], (rows, 1)), np.full((rows, 3), outside)
    batch = random_batch(rows, 1, 1)._replace(source=source, target=target)

    def sample(model, batch):
        return model.sampled_inputs(*model.encode(batch.source), batch)

    apply = functools.partial(model.apply, method=sample, rngs={"dropout": jax.random.key(0)})
    inputs = np.asarray(jax.jit(apply)({"params": params}, batch))
    replaced = inputs != previous_tokens(target)
    np.testing.assert_allclose(replaced.mean(0), [0, 0.3, 0.3], atol=0.025)
    first, _ = next(lopyrev(model.config, params, source[0], [START]))
    drawn = inputs[replaced[:, 1], 1]
    assert np.abs(first - 1 / WORDS).max() > 0.06
    np.testing.assert_allclose(np.bincount(drawn, minlength=WORDS) / len(drawn), first, atol=0.03)


@pytest.mark.parametrize("variant", [None, "complex"])
def test_lopyrevs_output_bias_starts_at_the_log_frequencies(variant):
    model, params = tiny("lopyrev", variant)
    counts = np.arange(WORDS) ** 2
    silent = jax.tree.map(np.zeros_like, params)
    distribution = predictions(model, model.with_word_counts(silent, counts), BATCH)[1][0, 0, :WORDS]
    np.testing.assert_allclose(distribution, (counts + 1) / (counts + 1).sum(), rtol=1e-5)
