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
        ("Buy some milk\r\nCall the bank\r\n\r\nsleep", ["Buy some milk", "Call the bank", "sleep"]),
    ],
)
def test_a_line_break_ends_a_heading_but_not_a_wrapped_sentence(text, sentences):
    assert split_sentences(text) == sentences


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
