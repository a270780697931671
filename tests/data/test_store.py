import collections
import dataclasses
import random
import subprocess
import sys

import pytest

from summjax.base.errors import InputError
from summjax.data import store as store_module
from summjax.data.config import DataConfig
from summjax.data.corpus import Corpus
from summjax.data.source_hashes import source_hashes, split_hashes
from summjax.data.store import TokenStore
from summjax.text import encoder, subwords
from summjax.text.conventions import Conventions
from summjax.text.vocabulary import CONTROL_TOKENS, STOP, UNKNOWN
from tests.helpers import write_pairs

FRAGMENTS = [
    *"aAnst1 .,'\"’-(\n\t\u00a0\u0301\x1c\x85\u2028中。😀",
    "No.",
    "W. ",
    "mr.",
    "http://",
    "UNK",
    "北京",
    " ",
    " ",
]
MODEL = subwords.train({"ants": 5, "stan": 4, "tan": 3, "北京": 2}, 12)


def store_of(folder, pairs, **keys):
    write_pairs(folder / "train.jsonl", pairs)
    return TokenStore.prepare(Corpus.open(folder), DataConfig(**keys))


def spelt(store):
    pairs, word = store.pairs("train"), store.vocabulary(DataConfig(min_count=1)).word
    return [
        tuple(list(map(word, pairs.tokens[a:b])) for a, b in ((start, start + s), (start + s, start + s + t)))
        for start, s, t in zip(pairs.starts, pairs.source_lengths, pairs.target_lengths, strict=True)
    ]


@pytest.mark.parametrize("several", [False, True])
@pytest.mark.parametrize(
    "conventions",
    [
        Conventions(),
        Conventions(chinese_words=True),
        Conventions(tokenized=True, lowercase=True, masked_digits=True),
        Conventions(tokenized=True, raw_summaries=True),
        Conventions(chinese_words=True, subwords=MODEL),
    ],
)
def test_bulk_encoding_equals_tokenizing_one_text_at_a_time(tmp_path, monkeypatch, conventions, several):
    conventions = dataclasses.replace(conventions, several_sentences=several)
    monkeypatch.setenv("SUMMJAX_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(store_module, "detect_conventions", lambda *_: conventions)
    monkeypatch.setattr(store_module, "_CHARACTERS_AT_ONCE", 2000)
    monkeypatch.setattr(encoder, "_MOST_REMEMBERED", 50)
    generator = random.Random(0)
    pairs = [
        ["".join(generator.choices(FRAGMENTS, k=generator.randrange(k))) for k in (16, 8)]
        for _ in range(1500)
    ]

    def tokens(words):
        return [piece for word in words for piece in conventions.pieces(conventions.normalize(word))]

    every = [(tokens(conventions.split(a)), tokens(conventions.split_summary(b))) for a, b in pairs]
    expected = list(filter(all, every))
    store = store_of(tmp_path, pairs)
    assert spelt(store) == expected
    assert store.skipped["train"] == len(pairs) - len(expected) > 0
    by_rank = collections.Counter(
        word for source, summary in expected for word in source + summary
    ).most_common()
    assert store.vocabulary(DataConfig(min_count=1)).words == [word for word, _ in by_rank]


def test_counts_are_the_training_frequencies_by_id(tmp_path):
    write_pairs(tmp_path / "validation.jsonl", [("a a a e", "a")])
    store = store_of(tmp_path, [("a b a c", "a b"), ("d a", "b")])
    counts = store.counts(store.vocabulary(DataConfig()))
    assert counts[CONTROL_TOKENS:].tolist() == [4, 3]
    assert (counts[UNKNOWN], counts[STOP], counts.sum()) == (2, 2, 11)


@pytest.mark.parametrize(
    ("kind", "source", "summary", "expected"),
    [
        ("auto", "北京今天下雨了，GDP涨3%", "北京下雨", "北 京 今 天 下 雨 了 ， GDP 涨 3 %"),
        ("auto", "北京 今 天下 雨 , GDP 涨 .", "北京 下雨", "北京 今 天下 雨 , GDP 涨 ."),
        ("characters", "北京 今 天下 雨 , GDP 涨 .", "北京 下雨", "北 京 今 天 下 雨 , GDP 涨 ."),
        ("words", "北京今天下雨了，GDP涨3%", "北京下雨", "北京 今天 下雨 了 ， GDP 涨 3 %"),
        ("words", "北 京 今 天 下 雨 了 ， GDP", "北 京", "北京 今天 下雨 了 ， GDP"),
        ("words", "北京 今 天下 雨 ， GDP", "北京 下雨", "北京 今 天下 雨 ， GDP"),
        ("words", "北京 今 天下 雨 ， GDP", "北京下雨", "北京 今天 下雨 ， GDP"),
    ],
)
def test_chinese_becomes_the_chosen_kind_of_token(tmp_path, kind, source, summary, expected):
    assert spelt(store_of(tmp_path, [(source, summary)], tokens=kind))[0][0] == expected.split()


def test_another_process_builds_the_same_subwords(toy_corpus, tmp_path, monkeypatch):
    config = DataConfig(tokens="subwords", vocabulary_size=200)
    store = TokenStore.prepare(Corpus.open(toy_corpus), config)
    assert any(map(subwords.continues, store.vocabulary(config).words))
    larger = TokenStore.prepare(Corpus.open(toy_corpus), DataConfig(tokens="subwords", vocabulary_size=300))
    assert len(larger.pairs("train").tokens) < len(store.pairs("train").tokens)

    monkeypatch.setenv("SUMMJAX_CACHE", str(tmp_path))
    program = (
        "import sys; from summjax.data.store import *; "
        "config = DataConfig(tokens='subwords', vocabulary_size=200); "
        "store = TokenStore.prepare(Corpus.open(sys.argv[1]), config); "
        "print(store.digest, store.conventions.subwords)"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, toy_corpus], text=True)
    assert printed.split() == [store.digest, store.conventions.subwords]


def test_subwords_learn_nothing_from_validation(tmp_path):
    pairs = [("walking talking walked talked", "walks talks")] * 3
    alone = store_of(tmp_path, pairs, tokens="subwords")
    write_pairs(tmp_path / "validation.jsonl", [("zebra zebra zebra", "zebras")] * 9)
    assert store_of(tmp_path, pairs, tokens="subwords").conventions == alone.conventions


def test_too_few_subwords_for_the_alphabet_are_refused(tmp_path):
    with pytest.raises(InputError, match="vocabulary_size is too small for subwords"):
        store_of(tmp_path, [("the quick brown fox", "jumps")], tokens="subwords", vocabulary_size=8)


DAMAGE = {
    "deleted": lambda path, content: path.unlink(),
    "emptied": lambda path, content: path.write_bytes(b""),
    "truncated": lambda path, content: path.write_bytes(content[:-4]),
    "half zeroed": lambda path, content: path.write_bytes(
        content[: len(content) // 2].ljust(len(content), b"\0")
    ),
    "one bit flipped": lambda path, content: path.write_bytes(content[:-1] + bytes([content[-1] ^ 1])),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_to_any_file_of_a_store_is_mended(tmp_path, monkeypatch, damage):
    monkeypatch.setenv("SUMMJAX_CACHE", str(tmp_path / "cache"))
    pairs = [("a b c d e .", "a c"), ("e d f .", "f")]
    write_pairs(tmp_path / "validation.jsonl", pairs[1:])

    def open_stores():
        store_of(tmp_path, pairs)
        for split in Corpus.open(tmp_path).for_training():
            split_hashes(split)
        return {path: path.read_bytes() for path in (tmp_path / "cache").glob("*/*/*")}

    whole = open_stores()
    assert {"train.tokens", "validation.npy", "words.txt", "hashes.npy"} < {path.name for path in whole}
    for path, content in whole.items():
        DAMAGE[damage](path, content)
        assert open_stores() == whole


def test_hashes_made_in_passing_are_those_of_the_sources(tmp_path, monkeypatch):
    store_of(tmp_path, [("One text.", "a"), ("", "b"), ("one  TEXT .", "c"), ("One test.", "d")])
    split = Corpus.open(tmp_path).split("train")
    expected = source_hashes(record.source for record in split).tolist()
    monkeypatch.setattr(type(split), "__iter__", None)
    assert split_hashes(split).tolist() == expected
    assert [expected.index(each) for each in expected] == [0, 1, 0, 3]
