import random
import textwrap
from pathlib import Path

import pytest

from summjax import InputError
from summjax.text.lines import dehyphenated
from summjax.text.sentences import sentence_spans, sentences_as_written, split_sentences

HARD = Path(__file__).with_name("hard_sentences.txt").read_text("utf-8").splitlines()
PROSE = [
    "The council approved a new bridge over the river Douro on Monday, after Mayor Ana Reis had spoken.",
    "Work begins in June and should take two years, Dr. Lee of the University of Porto told Radio Norte.",
    "Nobody objected.",
    "The money will come from the European Investment Bank and from tolls on lorries over twelve tonnes.",
]


def test_hard_paragraphs():
    cases = [(line[:2], line[3:].split(" | ")) for line in HARD if not line.startswith("#")]
    assert [split_sentences(" ".join(each), None, code) for code, each in cases] == [
        each for _, each in cases
    ]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\n\n", "\r\n \r\n"])
@pytest.mark.parametrize(
    "extra", ["", "https://example.com/" + "a" * 150, "It went " + "on and " * 30 + "on."]
)
def test_wrapping_at_any_width_and_spacing_changes_nothing(line_end, extra):
    for width in range(30, 110, 3):
        body = line_end.join(textwrap.wrap(" ".join(PROSE), width))
        found = split_sentences(f"Bridge approved{line_end * 2}{body}{line_end * 2}{extra}")
        assert found == ["Bridge approved", *PROSE, *filter(None, [extra])]


@pytest.mark.parametrize("line_end", ["\n", "\n\n"])
@pytest.mark.parametrize(
    "lines",
    [
        "The tide goes out,|The gulls come in,|A bell rings on the hill|And all the boats lie still.",
        "hey|are you coming?|yes soon|ok see you there",
        "Ann: what are you up to|Bob: not much, still at work|Ann: Call me later.",
        "[09:14] ann: did the build pass|[09:15] bob: no it did not pass|[09:16] ann: ok.",
        "Bring these things with you.|- a warm coat for the evening|- boots that keep the wet out|- a map",
        "Contents|Methods . . . . . . . . 3|Results.............14|The survey ran for a year.",
        "Rain floods the old town of Faro and closes two main roads|"
        "Police arrest fourteen people after a violent night in Leeds|"
        "Shares in the national airline fall to their lowest level yet",
    ],
)
def test_verse_chats_and_lists_keep_their_lines(lines, line_end):
    assert split_sentences(lines.replace("|", line_end)) == lines.split("|")


@pytest.mark.parametrize(
    ("text", "whole"),
    [
        (
            "The tempera-\nture fell in the De-\r\npartment of Mar\xad\nine Life.",
            "The temperature fell in the Department of Marine Life.",
        ),
        ("A well-\nknown, high-\nly data-\ndriven firm.", "A well-known, highly data-driven firm."),
        ("Its co-\nchair met our co-chair.", "Its co-chair met our co-chair."),
        ("COVID-\n19 hit Anglo-\nFrench trade in 2020-\n21.", "COVID-19 hit Anglo-French trade in 2020-21."),
        ("A state-of-the-\nart pre-\nand post-war e-\nbook.", "A state-of-the-art pre- and post-war e-book."),
    ],
)
def test_a_broken_word_is_whole_again_and_a_compound_keeps_its_hyphen(text, whole):
    assert split_sentences(text) == [whole]
    assert len(dehyphenated([text], keep_offsets=True)[0]) == len(text)


@pytest.mark.parametrize("mark", ["See example.com .", "He paused . . . and left .", "So , it is ; yes ."])
def test_a_few_spaced_marks_do_not_make_text_tokenized(mark):
    sentences = ["The ferry stopped.", "A crack was found.", "Repairs take a month.", "It is old.", mark]
    assert split_sentences(" ".join(sentences)) == sentences


def test_text_in_lower_case_or_short_of_a_space_is_divided():
    assert split_sentences("we left at ten. rain fell, e.g. in town. why? nobody knew") == [
        *("we left at ten.", "rain fell, e.g. in town.", "why?", "nobody knew")
    ]
    partly_tokenized = ["the pm’s aide won’t go .", "but mp’s pay isn’t cut ."]
    assert split_sentences(" ".join(partly_tokenized), False) == partly_tokenized
    assert split_sentences("It was late.The shop had shut.") == ["It was late.", "The shop had shut."]


def test_each_paragraph_is_split_by_its_own_script():
    assert split_sentences("It rained all day. We left the town early.\n\n下雨了。走吧。") == [
        *("It rained all day.", "We left the town early.", "下雨了。", "走吧。")
    ]


def test_a_language_is_named_by_its_code_or_its_name():
    for name in ("DE", "de_AT", "German"):
        assert len(split_sentences("Am 3. Mai kam er.", None, name)) == 1
    with pytest.raises(InputError, match=r"unknown language 'xx'; choose from .* de,"):
        split_sentences("", None, "xx")


def test_tokenized_text_is_divided_as_its_tokens_are():
    generator = random.Random(0)
    for _ in range(500):
        tokens = generator.choices(["a", "u.s.", ".", "?", "''", "'", "'s", ")", "...", "-rrb-"], k=9)
        wanted = [" ".join(tokens[start:end]) for start, end in sentence_spans(tokens)]
        assert split_sentences(generator.choice([" ", "  ", "\t"]).join(tokens), True) == wanted


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Storm hits\nA storm hit the coast on Monday.", ["Storm hits", "A storm hit the coast on Monday."]),
        ("She had a meeting with President\nObama today.", ["She had a meeting with President Obama today."]),
        ("They talked\nfor hours and hours and hours!", ["They talked for hours and hours and hours!"]),
        ("He flew to\nParis, which he had never seen.", ["He flew to Paris, which he had never seen."]),
        ("The library will shut for repairs on\n\nFriday.", ["The library will shut for repairs on Friday."]),
        (
            "What the council is asking for\n\nIt wants cash.",
            ["What the council is asking for", "It wants cash."],
        ),
        (
            "2 cups flour\n1 tsp salt\n3 eggs\n\nMix the flour and salt, then add the eggs one\nat a time.",
            [
                "2 cups flour",
                "1 tsp salt",
                "3 eggs",
                "Mix the flour and salt, then add the eggs one at a time.",
            ],
        ),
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


def test_splitting_changes_only_white_space_and_hyphens():
    generator = random.Random(0)
    for _ in range(3000):
        pieces = [*'aA1 .,!"“”\n\n\r\x1c\u3000。》-[]²', "中国", "Mr.", "ab-\n"]
        text = "".join(generator.choices(pieces, k=generator.randrange(20)))
        assert "".join("".join(sentences_as_written(text)).split()) == "".join(text.split())
        sentences = split_sentences(text)
        assert "".join("".join(sentences).replace("-", "").split()) == "".join(text.replace("-", "").split())
        assert all(len(sentence.splitlines()) == 1 for sentence in sentences)


def test_an_unclosed_quote_does_not_swallow_the_sentences_after_it():
    sentences = ['He said "it was over.', *["Nobody in the whole town believed him."] * 20, 'She said "no".']
    assert split_sentences(" ".join(sentences)) == sentences


def test_half_an_emoji_becomes_the_replacement_character():
    assert split_sentences("Tom\ud83d left. Ann stayed.") == ["Tom\ufffd left.", "Ann stayed."]
    assert split_sentences("北京\ud83d下雨。天晴了。") == ["北京\ufffd下雨。", "天晴了。"]
