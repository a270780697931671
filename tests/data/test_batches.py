import itertools
import random

import numpy as np
import pytest

from summjax.data.batches import FILLER, Batches, Share, bucket_edges
from summjax.data.config import DataConfig
from summjax.data.corpus import Corpus
from summjax.data.pair_examples import PairExamples
from summjax.data.store import TokenStore
from summjax.text.vocabulary import CONTROL_TOKENS, STOP
from tests.helpers import write_pairs

CONFIG = DataConfig(max_source_length=20, max_target_length=6, min_count=1)


def store_of(folder, pairs):
    write_pairs(folder / "train.jsonl", pairs)
    return TokenStore.prepare(Corpus.open(folder), CONFIG)


@pytest.fixture(scope="module")
def texts():
    generator = random.Random(0)
    words = [f"w{number}" for number in range(50)]
    return [
        tuple(" ".join(generator.choices(words, k=generator.randint(1, most))) for most in (30, 8))
        for _ in range(203)
    ]


def test_every_epoch_spells_out_every_pair_once_in_few_shapes(tmp_path, texts):
    store = store_of(tmp_path, texts)
    vocabulary, batches = (
        store.vocabulary(CONFIG),
        Batches(PairExamples(store.pairs("train"), CONFIG), 10, share=Share(0, 8, 8)),
    )

    def spell(ids):
        return ["STOP" if token == STOP else vocabulary.word(token) for token in ids if token]

    epochs = [list(batches.stream(first, first + batches.per_epoch)) for first in (0, batches.per_epoch)]
    for epoch in epochs:
        rows = [row for batch in epoch for row in zip(*batch, strict=True)]
        assert sorted(example for _, _, example in rows if example != FILLER) == list(range(203))
        for source, target, example in rows:
            words, summary = (
                ([], [])
                if example == FILLER
                else (texts[example][0].split(), [*texts[example][1].split(), "STOP"])
            )
            assert (spell(source), spell(target)) == (words[:20], summary[:6])
        assert 1 < len({(batch.source.shape, batch.target.shape) for batch in epoch}) <= 4
    assert [batch.example.tolist() for batch in epochs[0]] != [batch.example.tolist() for batch in epochs[1]]


def test_a_batch_depends_only_on_the_step_and_the_seed(tmp_path, texts):
    pairs = PairExamples(store_of(tmp_path, texts).pairs("train"), CONFIG)
    unbroken = list(Batches(pairs, 10).stream(0, 30))
    np.testing.assert_array_equal(
        Batches(pairs, 10, share=Share(0, 8, 8))[25].example[:10], unbroken[25].example
    )
    assert Batches(pairs, 10, seed=1)[25].example.tolist() != unbroken[25].example.tolist()


def test_uneven_shares_make_up_the_whole_batch_in_its_shape(tmp_path, texts):
    pairs = PairExamples(store_of(tmp_path, texts).pairs("train"), CONFIG)
    whole, *shares = (Batches(pairs, 5, share=Share(*span, 8)) for span in [(0, 8), (0, 2), (2, 6), (6, 8)])
    for step in range(whole.per_epoch):
        for expected, *parts in zip(whole[step], *(share[step] for share in shares), strict=True):
            np.testing.assert_array_equal(np.concatenate(parts), expected)
        assert set(shares[-1][step].example) == {FILLER}


def test_a_pair_goes_to_the_first_explicit_bucket_that_holds_it_or_to_none(tmp_path, texts):
    buckets = ((10, 4), (10, 6), (18, 4))
    pairs = PairExamples(
        store_of(tmp_path, texts).pairs("train"), CONFIG.model_copy(update={"buckets": buckets})
    )
    expected = {}
    for line, (source, summary) in enumerate(texts, start=1):
        for bucket in buckets:
            if len(source.split()) <= bucket[0] and len(summary.split()) + 1 <= bucket[1]:
                expected.setdefault(line, bucket)
    batches = Batches(pairs, 1)
    found = {
        pairs.lines[example[0]]: (source.size, target.size)
        for source, target, example in batches.stream(0, len(pairs))
    }
    assert found == expected
    assert set(found.values()) == set(buckets)


def test_bucket_edges_leave_the_least_padding():
    lengths = np.random.default_rng(0).integers(1, 30, 300)

    def padded(edges):
        return np.array(edges)[np.searchsorted(edges, lengths)].sum()

    assert padded(bucket_edges(lengths, 3)) == min(
        padded([*two, 29]) for two in itertools.combinations(range(1, 29), 2)
    )


def test_pairs_with_an_empty_side_are_counted_and_change_nothing_else(tmp_path, texts):
    dirty = store_of(tmp_path / "dirty", [("", "a"), ("a", " \n"), *texts, (None, "a"), ("a", None)])
    clean = store_of(tmp_path / "clean", texts)
    assert (dirty.skipped, clean.skipped) == ({"train": 4}, {"train": 0})
    assert dirty.digest == clean.digest


def test_no_text_becomes_a_control_id(tmp_path):
    text = "<unk> UNK [STOP] [UNK] [PAD] </s> ."
    store = store_of(tmp_path, [(text, text)])
    tokens = store.pairs("train").tokens
    assert tokens.min() == CONTROL_TOKENS
    assert [store.vocabulary(CONFIG).word(token) for token in tokens[:7]] == text.replace(
        "<unk>", "UNK"
    ).split()


def test_the_vocabulary_counts_only_training_words(tmp_path):
    write_pairs(tmp_path / "validation.jsonl", [("z z z z z", "z")])
    store = store_of(tmp_path, [("a b b c c c", "c")])
    assert store.vocabulary(CONFIG).words == ["c", "b", "a"]
    assert store.vocabulary(DataConfig(min_count=2)).words == ["c", "b"]
    assert store.vocabulary(DataConfig(vocabulary_size=5)).words == ["c"]


def test_the_store_is_reused_until_the_file_changes(tmp_path, caplog):
    caplog.set_level("INFO", "summjax")
    digests = [store_of(tmp_path, [(source, "b")]).digest for source in ("reuse a", "reuse a", "reuse c")]
    assert digests[0] == digests[1] != digests[2]
    assert caplog.text.count("Tokenizing") == 2
