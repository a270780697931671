"""Triples to edges between tokens, and those edges into batches."""

import itertools
import json
import random

import numpy as np
import pytest

from summjax.data.batches import Batches, Share
from summjax.data.config import DataConfig
from summjax.data.corpus import Corpus
from summjax.data.pair_examples import PairExamples
from summjax.knowledge.graph import token_graph
from summjax.knowledge.graph_inputs import GraphStore, read_with_graphs
from summjax.knowledge.triple import Mention, Triple
from summjax.text.conventions import Conventions
from summjax.text.surface import Source


def mention(text, *parts):
    """A part that the text lacks is implied."""
    spans = (((text.find(part), text.find(part) + len(part)),) if part in text else () for part in parts)
    return Mention(Triple(*parts), tuple(spans))


def pairs_of(edges):
    return [(one, other) for one, other in edges.reshape(-1, 2).tolist() if one != other]


def linked_words(text, triples, limit=100, room=4):
    source = Source.read(text, Conventions(), limit)
    graph = token_graph(text, source, [mention(text, *triple) for triple in triples], room)
    assert graph.edges.shape == (len(source.words), room, 2)
    return [f"{source.words[one]}-{source.words[other]}" for one, other in pairs_of(graph.edges)], graph.cut


def test_the_relation_stands_between_subject_and_object():
    text = "\n  Born in a town, she took the midnight train."
    linked, cut = linked_words(text, [("she", "took", "midnight train")] * 2)
    assert (linked, cut) == (["she-took", "took-midnight", "took-train"], False)


def test_an_implied_relation_links_subject_and_object():
    assert linked_words("Ann, the mayor, spoke.", [("Ann", "is", "mayor")])[0] == ["Ann-mayor"]


def test_equal_phrases_are_linked_after_the_triples_and_cut_first():
    text, triples = "Old Bo ran. Al met old bo", [("Old Bo", "ran", "∅"), ("Al", "met", "old bo")]
    within = ["Old-ran", "Bo-ran", "Al-met", "met-old", "met-bo"]
    across = ["Old-old", "Old-bo", "Bo-old", "Bo-bo"]
    assert linked_words(text, triples) == (within + across, False)
    assert linked_words(text, triples, room=1) == (within + across[:3], True)


def test_a_triple_that_the_limit_cuts_is_dropped():
    text, triples = "Al met Bo. Cy saw red cars.", [("Al", "met", "Bo"), ("Cy", "saw", "red cars")]
    assert linked_words(text, triples, limit=7)[0] == ["Al-met", "met-Bo"]
    assert linked_words(" ", []) == ([], False)


def test_spaces_that_chinese_loses_move_nothing():
    assert linked_words("今天 下午 我 爱 你", [("我", "爱", "你")])[0] == ["我-爱", "爱-你"]


def random_record(generator):
    words = [
        "".join(generator.choices("abc", k=generator.randint(1, 6))) for _ in range(generator.randint(6, 14))
    ]
    starts = [0, *itertools.accumulate(len(word) + 1 for word in words)]
    cuts = [sorted(generator.sample(range(len(words) + 1), 4)) for _ in range(generator.randint(0, 3))]
    runs = [list(itertools.pairwise(each)) for each in cuts]
    spans = [[[(starts[first], starts[end] - 1)] for first, end in triple] for triple in runs]
    summaries = generator.choice([["a"], ["a", "b c"], ["", "c"], [""]])
    return {"source": " ".join(words), "summaries": summaries, "spans": spans}, runs


def obvious_edges(words, runs, owners):
    """`owners` is the number of the word that each token is part of."""
    triples = [[range(*run) for run in each] for each in runs if each[-1][1] <= owners[-1] + 1]
    linked = {
        (s, r) for subject, relation, object_ in triples for r in relation for s in (*subject, *object_)
    }
    phrases = {part for subject, _, object_ in triples for part in (subject, object_)}
    for one, other in itertools.permutations(phrases, 2):
        if [words[i] for i in one] == [words[i] for i in other]:
            linked |= set(itertools.product(one, other))
    linked |= {pair[::-1] for pair in linked}
    return {
        (i, j) for i, j in itertools.combinations(range(len(owners)), 2) if (owners[i], owners[j]) in linked
    }


@pytest.mark.parametrize("tokens", ["words", "subwords"])
def test_batches_hold_each_sources_own_graph(tokens, tmp_path):
    generator, path, limit = random.Random(0), tmp_path / "train.jsonl", 12
    records, runs = zip(*(random_record(generator) for _ in range(60)), strict=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    config = DataConfig(
        tokens=tokens, vocabulary_size=30, max_source_length=limit, triples=str(path), edges_per_token=6
    )
    store = GraphStore.prepare(Corpus.open(tmp_path), config)
    examples, seen = PairExamples(store.pairs("train").subset(np.arange(40, 3, -1)), config), 0
    batches = Batches(examples, 7, share=Share(0, 2, 2))
    for batch in map(batches.__getitem__, range(batches.per_epoch)):
        for ids, edges, example in zip(*batch.source, batch.example, strict=True):
            expected = set()
            if example >= 0:
                line = examples.lines[example] - 1
                words = records[line]["source"].split()
                owners = [i for i, word in enumerate(words) for _ in store.conventions.pieces(word)][:limit]
                assert len(owners) == np.count_nonzero(ids)
                expected = obvious_edges(words, runs[line], owners)
            assert sorted(pairs_of(edges)) == sorted(expected)
            seen += len(expected)
    assert seen > 100


def test_other_triples_make_other_graphs(tmp_path):
    (tmp_path / "train.jsonl").write_text(json.dumps({"source": "al met bo and cy", "summary": "a"}))
    config = DataConfig(triples=str(tmp_path / "triples"))
    for name, place in (("bo", 2), ("cy", 4)):
        (tmp_path / "triples").write_text(
            json.dumps({"source": "al met bo and cy", "triples": [["al", "met", name]]})
        )
        structures = GraphStore.prepare(Corpus.open(tmp_path), config).pairs("train").structures
        assert pairs_of(structures.gather(np.array([0]), 5)) == [(0, 1), (1, place)]


@pytest.mark.parametrize("name", ["cnndm", "xsum"])
def test_graphs_number_real_tokens_as_the_store_does(name, real_data, tmp_path):
    records = list(itertools.islice(Corpus.open(real_data / name).split("validation"), 40))
    lines = (json.dumps({"source": each.source, "summary": "a", "triples": []}) + "\n" for each in records)
    (tmp_path / "train.jsonl").write_text("".join(lines))
    config = DataConfig(triples=str(tmp_path), tokens="subwords", vocabulary_size=1000, min_count=1)
    store = GraphStore.prepare(Corpus.open(tmp_path), config)
    pairs, vocabulary, conventions = store.pairs("train"), store.vocabulary(config), store.conventions
    read = read_with_graphs((each.source for each in records), conventions, config, conventions.tokenized)
    for (source, _), start, length in zip(read, pairs.starts, pairs.source_lengths, strict=True):
        stored = pairs.tokens[start : start + min(length, config.max_source_length)]
        known = np.minimum([vocabulary.encode(source.words), stored], len(vocabulary))
        np.testing.assert_array_equal(*known)
