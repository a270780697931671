import random

import pytest

from summjax.text.conventions import Conventions
from summjax.tools.rate.blinding import legend, neutral, readable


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
        (
            "rain falls. 15 roads close",
            [
                "• Rain falls\n• 15 roads close",
                "●Rain falls ● 15 roads close;",
                "- Rain falls.\n  - 15 roads close.",
                "* Rain falls. * 15 roads close.",
                "– Rain falls\r\n– 15 roads close",
                "1. Rain falls\n2. 15 roads close",
                "1) Rain falls. 2) 15 roads close.",
                "-lrb- a -rrb- rain falls .\n-lrb- b -rrb- 15 roads close .",
                "NEW: **Rain** falls\n15 roads\u200b close",
                "<t> rain falls . </t> <t> 15 roads close . </t>",
                "Rain falls.<n>15 roads close.",
                "<ul><li>Rain falls</li><li>15 roads close</li></ul>",
            ],
        ),
        ("-15 at night", ["-15 at night", "• -15 at night", "- -15 at night"]),
        ("1.5 tons [net]", ["1.5 tons [net]", "1. 1.5 tons -LSB- net -RSB-"]),
        (
            "[net] at & t cannot pay 1/2",
            ["[Net] AT&amp;T cannot pay 1/2", "-lsb- net -rsb- at&t can not pay 1\\/2"],
        ),
        ("", [" \n", "."]),
    ],
)
def test_ways_of_writing_come_out_alike(expected, ways):
    assert {neutral(text, "An English source.") for text in ways} == {expected}


def test_digits_are_hidden_in_every_summary_if_the_source_hides_them():
    assert neutral("Orders up 2.5% in 1998", "orders rose #.# percent .") == "orders up #.#% in ####"
    assert neutral("C# 12 is out", "A new C# is out, says #dotnet.") == "c# 12 is out"


@pytest.mark.parametrize(
    ("source", "shown", "explained"),
    [
        (
            "-LRB- cnn -RRB- UNK 's `` plan '' failed .\nit 's over .",
            "(cnn) [?]'s \"plan\" failed.\nit's over.",
            "[?]",
        ),
        ("he said : ' no way , ' and came ##th .", "he said: ' no way, ' and came ##th.", "#"),
        ("Is `ls` #1?  Ask  #unix.", "Is `ls` #1?  Ask  #unix.", ""),
    ],
)
def test_a_source_is_shown_as_prose_with_its_placeholders_explained(source, shown, explained):
    assert readable(source) == shown
    assert "".join(mark for mark in ("[?]", "#") if mark in legend([shown])) == explained


def test_chinese_comes_out_with_its_own_punctuation():
    ways = [
        "“好搜”来了：涨3.5%，Win 10——真的？",
        '" 好搜 " 来 了 : 涨 ３.５% , win 10 — — 真的 ?',
        "「好搜」来了:涨3.5%,WIN 10--真的?",
    ]
    assert {neutral(text, "中文的原文。") for text in ways} == {"“好搜”来了：涨3.5%，win 10——真的？"}


def test_a_tokenized_copy_cannot_be_told_from_its_original():
    rng, corpus = random.Random(0), Conventions(tokenized=True, lowercase=True, named_brackets=True)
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
        text = " ".join(rng.choices(words, k=8))
        tokens = " ".join(map(corpus.normalize, corpus.split_raw(text)))
        assert neutral(tokens, text) == neutral(text, text) == neutral(neutral(text, text), text)
