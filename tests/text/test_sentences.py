import random

import pytest

from summjax.text.sentences import split_sentences


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Storm hits\nA storm hit the coast on Monday.", ["Storm hits", "A storm hit the coast on Monday."]),
        ("She had a meeting with President\nObama today.", ["She had a meeting with President Obama today."]),
        ("They talked\nfor hours and hours and hours!", ["They talked for hours and hours and hours!"]),
        ("He flew to\nParis, which he had never seen.", ["He flew to Paris, which he had never seen."]),
        ("## Details\niPhone users get it.", ["## Details", "iPhone users get it."]),
        ("Buy some milk\r\nCall the bank\r\n\r\nsleep", ["Buy some milk", "Call the bank", "sleep"]),
    ],
)
def test_a_line_break_ends_a_heading_but_not_a_wrapped_sentence(text, sentences):
    assert split_sentences(text) == sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ['"It is hard," he said.', '"We must train more.'],
        ["“It is hard,” he said.", "“We must train more."],
        ['He said "no."', "Then he left."],
        [
            "It opens at 9 a.m. Tuesday.",
            "It shuts at 5 p.m.",
            "Then we eat at 7 p.m. ET, for approx. 2 hours.",
        ],
        ["1. Install it.", "2. Run it by Jan. 15.", "Then rest."],
    ],
)
def test_opening_quotes_times_and_list_numbers_stay_with_their_sentence(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


def test_lines_of_tokenized_text_stand_alone_unless_they_are_wrapped():
    lines = ["storm hits", "a storm hit the coast on monday , police said", "boats sank ."]
    assert split_sentences("\n".join(lines[:2]), tokenized=True) == lines[:2]
    assert split_sentences("\n".join(lines), tokenized=True) == [lines[0], " ".join(lines[1:])]


def test_splitting_changes_only_white_space():
    generator = random.Random(0)
    for _ in range(3000):
        text = "".join(
            generator.choices([*'aA1 .,!"“”\n\n\r\x1c\u3000。》', "中国", "Mr."], k=generator.randrange(20))
        )
        sentences = split_sentences(text)
        assert "".join("".join(sentences).split()) == "".join(text.split())
        assert all(len(sentence.splitlines()) == 1 for sentence in sentences)


def test_an_unclosed_quote_does_not_swallow_the_sentences_after_it():
    sentences = ['He said "it was over.', *["Nobody in the whole town believed him."] * 20, 'She said "no".']
    assert split_sentences(" ".join(sentences)) == sentences


def test_half_an_emoji_becomes_the_replacement_character():
    assert split_sentences("Tom\ud83d left. Ann stayed.") == ["Tom\ufffd left.", "Ann stayed."]
    assert split_sentences("北京\ud83d下雨。天晴了。") == ["北京\ufffd下雨。", "天晴了。"]
