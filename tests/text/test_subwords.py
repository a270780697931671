import random

import pytest

import summjax
from summjax.data.generated import generated_pairs, write_generated_corpus
from summjax.text import subwords
from summjax.text.conventions import Conventions
from summjax.text.surface import Source, Word

MODEL = subwords.train({"walk": 9, "walking": 5, "talking": 5, "phone": 7, "##-day": 3, "u.s.": 2}, 30)
GIGAWORD = Conventions(
    tokenized=True, lowercase=True, masked_digits=True, named_brackets=True, subwords=MODEL
)
TEXT = 'Apple\'s iPhones (up 12.5%) began a 10-day "walk" in the U.S. and Zürich.'


def copied(source, start=0, end=None):
    return [Word(word, place) for place, word in enumerate(source.words)][start:end]


def test_pieces_spell_their_word():
    generator = random.Random(0)
    for _ in range(2000):
        word = "".join(generator.choices("walking.#-é北▁⁇<unk>\0\u200d😀ﬁ", k=generator.randint(1, 8)))
        first, *rest = subwords.pieces(word, MODEL)
        assert first + "".join(map(subwords.spelling, rest)) == word
        assert all(map(subwords.continues, rest))


def test_placeholders_and_punctuation_stay_whole():
    assert Source.read("<unk> #.# ... ``", GIGAWORD, 9).words == ["UNK", "#.#", "...", "``"]


def test_copied_pieces_get_the_case_digits_and_spacing_of_the_source():
    source = Source.read(TEXT, GIGAWORD, 200)
    assert len(source.words) > len(source.whole.words)
    assert source.write(copied(source)) == TEXT
    assert source.write([]) == ""


def test_generated_pieces_are_joined_and_spelt_as_the_source_spells_their_word():
    pieces = [
        Word(piece) for word in ("talking", "iphones", ",", "zürich") for piece in GIGAWORD.pieces(word)
    ]
    assert Source.read(TEXT, GIGAWORD, 200).write(pieces) == "Talking iPhones, Zürich"


def test_a_new_word_keeps_the_whole_number_that_it_copied_from():
    source = Source.read("Some 12-34x rose.", GIGAWORD, 99)
    digits = [word for word in copied(source) if "#" in word.text]
    assert source.write([Word("top"), *digits[-2:], Word("‿s")]) == "Top12-34s"


def test_the_limit_counts_pieces():
    source = Source.read("Zürich", GIGAWORD, 2)
    assert (len(source.words), source.truncated) == (2, True)


def test_a_damaged_model_is_refused():
    with pytest.raises(ValueError, match="not a SentencePiece model"):
        Conventions(subwords=MODEL[:40])


def test_a_run_copies_unseen_names_piece_by_piece(tmp_path):
    write_generated_corpus(tmp_path / "data", train=600, held_out=0)
    overrides = {
        "data.tokens": "subwords",
        "data.vocabulary_size": 400,
        "data.lowercase": True,
        "data.max_source_length": 60,
        "data.max_target_length": 24,
        "decoding.max_length": 24,
        "precision": "float32",
    }
    summjax.train("demo", tmp_path / "data", tmp_path / "run", steps=500, overrides=overrides, devices=1)
    pairs = generated_pairs(20, seed=99)
    written = summjax.load(tmp_path / "run", devices=1).summarize([pair["source"] for pair in pairs])
    assert sum(text == pair["summary"] for text, pair in zip(written, pairs, strict=True)) >= 12, written
