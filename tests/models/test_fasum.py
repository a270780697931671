"""FASum against its equations, written out densely."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from summjax.base.search_config import SearchConfig
from summjax.data.batches import Batch, Batches, Structured
from summjax.data.config import DataConfig
from summjax.devices.mesh import host_mesh
from summjax.knowledge.extraction import mentions
from summjax.models import FASum, FASumConfig
from summjax.models.graph_attention import Edges, GraphAttention
from summjax.models.transformer.positions import sinusoids
from summjax.runs.config import load_config
from summjax.summarizers.neural import NeuralSummarizer
from summjax.summarizers.words import WordTokenizer
from summjax.text.conventions import Conventions
from summjax.text.vocabulary import START, STOP, UNKNOWN, Vocabulary
from summjax.tools.bench.workload import Texts, Workload
from tests.helpers import WORDS, assert_trees_close, random_batch, with_random_graphs, write_pairs
from tests.models.tiny import BATCH, tiny


def adjacency(edges):
    linked = np.eye(len(edges), dtype=bool)
    for one, other in edges.reshape(-1, 2):
        linked[one, other] = linked[other, one] = True
    return linked


def softmax(scores, allowed, xp=np):
    scores = xp.where(allowed, scores, -np.inf)
    weights = xp.exp(scores - scores.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def dense_graph_attention(params, nodes, linked, xp=np):
    heads = []
    for head, kernel in enumerate(xp.split(params["W"]["kernel"], params["a"].shape[1], 1)):
        values = nodes @ kernel
        pairs = xp.concatenate(xp.broadcast_arrays(values[:, None], values[None]), -1)
        scores = pairs @ params["a"][:, head].ravel()
        mixed = softmax(xp.maximum(scores, 0.2 * scores), linked, xp) @ values
        heads.append(xp.where(mixed > 0, mixed, xp.exp(xp.minimum(mixed, 0)) - 1))
    return xp.concatenate(heads, -1)


@pytest.mark.parametrize("spread", [1, 100])  # The second would overflow a softmax that is not shifted.
def test_sparse_graph_attention_has_the_dense_values_and_gradients(spread):
    edges, random = (
        with_random_graphs(random_batch(3, 9, 1, seed=2)).source.structure,
        np.random.default_rng(0),
    )
    nodes, probe = random.normal(size=(3, 9, 5)), random.normal(size=(3, 9, 8))
    params = {"W": {"kernel": random.normal(size=(5, 8))}, "a": random.normal(0, spread, (2, 2, 4))}

    def sparse(params, nodes):
        return GraphAttention(2, 4, jnp.float32).apply({"params": params}, nodes, Edges.both_ways(edges))

    def dense(params, nodes):
        linked = np.stack(list(map(adjacency, edges)))
        return jax.vmap(lambda *row: dense_graph_attention(params, *row, jnp))(nodes, linked)

    assert_trees_close(*map(with_gradients(probe, params, nodes), (sparse, dense)), 1e-4 * spread)


def with_gradients(probe, *arguments):
    def of(function):
        def both(*arguments):
            values, pull_back = jax.vjp(function, *arguments)
            return values, pull_back(jnp.asarray(probe))

        return jax.jit(both)(*arguments)

    return of


def test_graph_attention_makes_no_array_of_all_pairs_of_nodes():
    layer, length = GraphAttention(2, 4, jnp.float32), 1000

    def gradient(nodes, pairs):
        edges = Edges.both_ways(pairs)
        params = layer.init(jax.random.key(0), nodes, edges)
        return jax.grad(lambda params: layer.apply(params, nodes, edges).sum())(params)

    program = jax.jit(gradient).lower(np.zeros((1, length, 8), np.float32), np.zeros((1, length, 3, 2), int))
    assert program.compile().memory_analysis().temp_size_in_bytes < 2 * length**2


def reference_loss(config, params, source, edges, target):
    """One example's negative log-likelihood."""

    def dense(layer, inputs):
        return inputs @ layer["kernel"] + layer["bias"]

    def norm(owner, name, values):
        centred = values - values.mean(-1, keepdims=True)
        scaled = centred / np.sqrt(centred.var(-1, keepdims=True) + config.norm_epsilon)
        return scaled * owner[f"{name}_norm_scale"] + owner[f"{name}_norm_bias"]

    def attention(owner, name, states, memory=None, allowed=True):
        parts = dense(owner[f"{name}_inner"], states)
        queries, *rest = np.split(parts, 3, -1) if memory is None else [parts]
        keys, values = rest or np.split(dense(owner[f"{name}_memory"], memory), 2, -1)
        q, k, v = (np.stack(np.split(each, config.heads, -1)) for each in (queries, keys, values))
        weights = softmax(q @ k.mT / np.sqrt(q.shape[-1]), allowed)
        return norm(owner, name, states + dense(owner[f"{name}_outer"], np.hstack(weights @ v))), weights

    def feed_forward(owner, name, states):
        hidden = np.maximum(dense(owner[f"{name}_inner"], states), 0)
        return norm(owner, name, states + dense(owner[f"{name}_outer"], hidden))

    def embed(ids):
        return params["embedding"][[each if each < WORDS else UNKNOWN for each in ids]] * config.width**0.5

    def positions(ids):
        return np.asarray(sinusoids(np.arange(len(ids)), config.width))

    m, _ = attention(params["encoder"], "0_attention", embed(source) + positions(source))
    m, e = feed_forward(params["encoder"], "0_feed_forward", m), embed(source)
    for layer in range(config.graph_layers):
        e = dense_graph_attention(params[f"graph_{layer}"], e, adjacency(edges))
    e, previous = dense(params["nodes"], e), [START, *target[:-1]]
    z = embed(previous) + positions(previous)
    for layer in range(config.decoder_layers):
        z, _ = attention(params["decoder"], f"{layer}_attention", z, allowed=np.tri(len(z)))
        s, weights = attention(params["decoder"], f"{layer}_cross_attention", z, m)
        u = params[f"{layer}_graph_weight"] * softmax(s @ e.T, True) @ e
        z = feed_forward(params["decoder"], f"{layer}_feed_forward", norm(params, f"{layer}_graph", s + u))
    loss = 0
    for t, (word, o, a) in enumerate(zip(target, z, weights.mean(0), strict=True)):
        for i, n in np.ndindex(len(source), config.copy_context):
            before = [START] * config.copy_context + source[:i]
            if before[-n - 1 :] == previous[: t + 1][-n - 1 :]:
                a[i] *= np.exp(dense(params["copy_bonus"], o)[n])
        a /= a.sum()
        p_gen = 1 / (1 + np.exp(-dense(params["copy_gate"], np.hstack([o, a @ m, embed(previous)[t]]))[0]))
        words = softmax(params["embedding"] @ o + params["word_bias"], True)
        generated = words[word] if word < WORDS else 0 if word in source else words[UNKNOWN]
        loss -= np.log(p_gen * generated + (1 - p_gen) * a[np.equal(source, word)].sum())
    return loss


def test_the_loss_is_that_of_the_equations():
    target = BATCH.target.copy()
    target[:, :3] = np.where(
        target[:, :3], np.where(BATCH.source, BATCH.source, 5)[:, 1:4], 0
    )  # Copied runs.
    model, params = tiny("fasum", norm_first=False)
    batch, expected = with_random_graphs(BATCH._replace(target=target)), 0
    for source, edges, summary in zip(*batch.source, batch.target, strict=True):
        source, summary = source[source > 0].tolist(), summary[summary > 0].tolist()
        expected += reference_loss(model.config, params, source, edges[: len(source)], summary)
    _, totals = jax.jit(model.apply)({"params": params}, batch)
    np.testing.assert_allclose(totals.token_loss, expected, rtol=1e-5)


def test_the_ablation_lacks_only_the_graphs_weights():
    def names(graph):
        model = FASum(FASumConfig(graph=graph, encoder_layers=1, decoder_layers=1), 100)
        return set(jax.eval_shape(model.initial_params))

    assert names(False) < names(True)
    assert all("graph" in name or name == "nodes" for name in names(True) - names(False))


def test_a_search_that_refills_its_batch_gives_each_text_its_own_graph(tmp_path):
    """So each summary's score is what teacher forcing gives it under that graph, and not under another."""
    (model, params), vocabulary = tiny("fasum", decoder_layers=1), Vocabulary("abcdefghij")
    texts = ["a b c d", "d e f g h", "j i h g", "c a j e b", "b d f h"]
    pairs = [(text, "") for text in texts]
    first = write_pairs(tmp_path / "first.jsonl", pairs, lambda text: [text.split()[:3]])
    second = write_pairs(tmp_path / "second.jsonl", pairs, lambda text: [text.split()[1:4]])
    data = DataConfig(triples=str(first), max_source_length=5, edges_per_token=1)
    options = {"min_length": 2, "max_length": 3, "length_penalty": "none", "unknown": "forbid"}
    search = SearchConfig(beam_size=2, batch_size=2, **options)
    tokenizer = WordTokenizer(vocabulary, Conventions(tokenized=True), data, model.config.side_inputs)
    summarizer, forced = (
        NeuralSummarizer(model, params, tokenizer, search, host_mesh(1)),
        jax.jit(model.apply),
    )

    def log_probability(text, result, relation):
        ids, edges = np.zeros((1, 5), np.int32), np.zeros((1, 5, 1, 2), np.int32)
        ids[0, : len(text.split())] = vocabulary.encode(text.split())
        edges[0, :2, 0] = (relation - 1, relation), (relation, relation + 1)
        target = np.array([[*vocabulary.encode(result.summary.split()), STOP][:3]])
        _, totals = forced({"params": params}, Batch(Structured(ids, edges), target, np.arange(1)))
        return pytest.approx(-totals.token_loss.item(), abs=2e-5)

    for path, right, wrong in ((None, 1, 2), (second, 2, 1)):
        empty, *results = summarizer.stream(["", *texts], tokenized=True, triples=path)
        assert empty.finish_reason == "empty_source"
        for text, result in zip(texts, results, strict=True):
            assert result.score == log_probability(text, result, right)
            assert result.score != log_probability(text, result, wrong)


def test_bench_gives_random_words_triples(tmp_path):
    config = load_config("fasum_small", {"data.max_source_length": 10})
    work = Workload.of(config, Texts(None, tmp_path), None)
    assert np.count_nonzero(Batches(work.examples, 2)[0].source.structure[1, ..., 1]) >= 2 * (3 + 5)
    assert len(next(mentions(work.sources[:1], supplied=work.options["triples"]))) == 1
