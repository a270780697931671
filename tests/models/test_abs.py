import jax
import numpy as np
import pytest
from scipy.special import log_softmax, softmax

from summjax.decoding import SearchConfig, search
from summjax.models.papers.abs import Abs, AbsConfig
from summjax.text.vocabulary import START, UNKNOWN
from tests.decoding.reference import slow_beam_search
from tests.helpers import WORDS, random_batch


def tiny_abs(**options):
    model = Abs(
        AbsConfig(**{"embedding_size": 4, "hidden_size": 6, "context": 3, "layers": 2} | options), WORDS
    )
    random, shapes = np.random.default_rng(0), jax.eval_shape(model.initial_params)
    return model, jax.tree.map(lambda leaf: random.normal(0, 0.5, leaf.shape).astype(np.float32), shapes)


def next_word(config, params, source, before):
    """The paper's equations for one position: log-probabilities and attention."""
    tied, half = config.tie_embeddings, config.half_window
    context = ([START] * config.context + list(before))[-config.context :]

    def rows(name, ids):
        table = params["embedding"] * config.embedding_size**0.5 if tied else params[name]
        return table[[word if word < WORDS else UNKNOWN for word in ids]].astype(float)

    def layer(name, inputs):
        return inputs @ params[name]["kernel"] + params[name].get("bias", 0)

    def window(vectors, centre):
        places = range(centre - half, centre + half + 1)
        return np.array([vectors[at] if 0 <= at < len(vectors) else 0 * vectors[0] for at in places])

    hidden = np.tanh(layer("hidden", rows("embedding", context).ravel()))
    attention, encoding = np.full(len(source), 1 / len(source)), []
    if config.encoder != "none":
        words = rows("source_embedding", source)
    if config.encoder == "bow":
        encoding = words.mean(0)
    elif config.encoder == "conv":
        for depth in range(config.layers):
            filtered = [layer(f"convolutions_{depth}", window(words, at).ravel()) for at in range(len(words))]
            words = np.tanh([np.max(filtered[at : at + 2], axis=0) for at in range(0, len(words), 2)])
        encoding = words.max(0)
    elif config.encoder == "attention":
        query = layer("query", rows("query_embedding", context).ravel())
        attention = softmax(words @ query / (config.embedding_size**0.5 if tied else 1))
        encoding = attention @ [window(words, at).sum(0) / half for at in range(len(words))]
    both = np.concatenate([hidden, encoding])
    logits = (
        params["embedding"] @ layer("output", both) + params["word_bias"] if tied else layer("words", both)
    )
    return log_softmax(logits), attention


@pytest.mark.parametrize(
    "options",
    [
        {"encoder": "none"},
        {"encoder": "bow", "context": 1},
        {"encoder": "conv"},
        {"encoder": "attention"},
        {"encoder": "attention", "tie_embeddings": True, "half_window": 1},
    ],
    ids=str,
)
def test_the_loss_is_that_of_the_papers_equations(options):
    (model, params), batch = tiny_abs(**options), random_batch(12, 11, 5)
    _, totals = jax.jit(model.apply)({"params": params}, batch)
    expected = 0
    for source, target in zip(batch.source, batch.target, strict=True):
        for time, word in enumerate(target[target > 0]):
            log_probs, _ = next_word(model.config, params, source[source > 0], target[:time])
            expected -= log_probs[word if word < WORDS else UNKNOWN]
    assert totals.token_loss == pytest.approx(expected, rel=1e-5)


def test_the_search_recombines_by_the_last_words_of_the_context():
    (model, params), source = tiny_abs(context=2), random_batch(6, 7, 1).source
    config = SearchConfig(
        beam_size=6, n_best=6, max_length=5, fixed_length=True, recombine=True, unknown="source"
    )
    found = jax.device_get(jax.jit(search, static_argnums=(0, 3))(model, params, source, config))
    for row, words in enumerate(source):

        def step(before, token, words=words[words > 0]):
            log_probs, attention = next_word(model.config, params, words, (*before, token))
            return np.pad(np.exp(log_probs), (0, 4)), attention, (*before, token)

        expected = slow_beam_search(step, (), config, words[words > 0], context=2, words=WORDS)
        assert found.trail.tokens[row].tolist() == [list(hypothesis.tokens) for hypothesis in expected]
        assert len({hypothesis.tokens[-2:] for hypothesis in expected}) == 6


def test_each_epoch_shrinks_long_embeddings_and_nothing_else():
    model, params = tiny_abs()
    rescaled = model.after_epoch(params)
    for name, before in params.items():
        if name.endswith("embedding"):
            lengths = np.linalg.norm(before, axis=1, keepdims=True)
            assert lengths.min() < 1 < lengths.max()
            np.testing.assert_allclose(
                rescaled[name], np.where(lengths > 1, before / lengths, before), rtol=1e-6
            )
        else:
            assert rescaled[name] is before


def test_the_full_size_model_has_the_papers_weights():
    words, shapes = 1000, jax.eval_shape(Abs(AbsConfig(), 1000).initial_params)
    tables, matrices = words * (200 + 400 + 200), 2 * 400 * 5 * 200 + 2 * words * 400
    assert sum(leaf.size for leaf in jax.tree.leaves(shapes)) == tables + matrices + 400 + words
