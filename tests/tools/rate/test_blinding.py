import random

import pytest

from summjax.text.conventions import Conventions
from summjax.tools.rate.blinding import neutral


@pytest.mark.parametrize(
    ("expected", "ways"),
    [
        (
            "mr. lee's firm (u.s.) won't pay $5, or 3%",
            [
                "Mr. Lee’s firm (U.S.) won’t pay $5, or 3%.",
                "mr. lee 's firm -lrb- u.s. -rrb- wo n't pay $ 5 , or 3 % .",
            ],
        ),
        (
            "he said: “no way” – and left",
            [
                'He said: "No way"—and left',
                "he said : `` no way '' -- and left",
                "He said:‘No way’ - and left",
                'he said : " no way " -- and left',
            ],
        ),
        (
            "rain falls. roads close",
            ["Rain falls\nRoads close", "rain falls .\nroads close .", " Rain  falls.\u00a0Roads close. "],
        ),
        ("james' park has [?] seats", ["James’ Park has UNK seats", "james ' park has <unk> seats"]),
        (
            "so good,” she said. “go on",
            ['So good," she said. "Go on.', "so good , '' she said .\n`` go on ."],
        ),
        ("", [" \n", "."]),
    ],
)
def test_ways_of_writing_come_out_alike(expected, ways):
    assert {neutral(text, "An English source.") for text in ways} == {expected}


def test_chinese_comes_out_with_its_own_punctuation():
    ways = [
        "“好搜”来了：涨3.5%，Win 10——真的？",
        '" 好搜 " 来 了 : 涨 ３.５% , win 10 — — 真的 ?',
        "「好搜」来了:涨3.5%,WIN 10--真的?",
    ]
    assert {neutral(text, "中文的原文。") for text in ways} == {"“好搜”来了：涨3.5%，win 10——真的？"}


def test_a_tokenized_copy_cannot_be_told_from_its_original():
    dice, corpus = random.Random(0), Conventions(tokenized=True, lowercase=True, named_brackets=True)
    words = [
        "The",
        "U.S.",
        "didn't",
        '"a b"',
        "'a b'",
        "(1,200)",
        "$5",
        "4%",
        "it’s",
        "so,",
        "why?",
        "a/b",
        "C++",
        "x:",
    ]
    for _ in range(200):
        text = " ".join(dice.choices(words, k=8))
        tokens = " ".join(map(corpus.normalize, corpus.split_raw(text)))
        assert neutral(tokens, text) == neutral(text, text) == neutral(neutral(text, text), text)
