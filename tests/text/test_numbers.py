import random

import pytest

from summjax.text import subwords
from summjax.text.conventions import Conventions
from summjax.text.numbers import NUMBER, without_last_number
from summjax.text.surface import Source, Word

PIECES = subwords.train({"12": 9, "##": 9, "##-day": 3, "rose": 4, "#,#": 2}, 30)
CORPORA = {
    "masked": Conventions(tokenized=True, lowercase=True, masked_digits=True, named_brackets=True),
    "articles": Conventions(tokenized=True, lowercase=True, several_sentences=True),
    "raw": Conventions(),
    "subwords": Conventions(subwords=PIECES),
    "masked subwords": Conventions(tokenized=True, masked_digits=True, subwords=PIECES),
}
FORMS = [
    *("{a}", "-{a}", "−{a}", "+{a}", "–{a}.{b}", ".{a}", "-.{b}", "<{a}", "{a}.{b}", "{a},{c}"),
    *("{a} {c}", "{a}\u202f{c}\u202f{c}", "-{a}\xa0{c}", "{a}-{b}", "{a}–{b}", "{a} - {b}", "{a}:{b}"),
    *("{a} {c}–{b} {c}", "-{a}–-{b}", "{a}/{b}"),
]


def rewrite(text, summary, conventions=CORPORA["masked"], limit=100, **options):
    source = Source.read(text, conventions, limit)
    words = [
        Word(word, source.words.index(word) if word in source.words else None) for word in summary.split()
    ]
    return source.write(words, **options)


@pytest.mark.parametrize("corpus", CORPORA)
def test_every_copied_number_has_the_value_that_it_has_in_the_source(corpus):
    """The model copies any tokens in any order, with a word after each run, from a source cut anywhere."""
    generator, copied = random.Random(0), 0
    for _ in range(300):
        figures = (
            {"a": generator.randint(1, 99), "b": generator.randint(1, 99), "c": generator.randint(100, 999)}
            for _ in range(4)
        )
        numbers = [generator.choice(FORMS).format(**each) for each in figures]
        text = "It rose to {} units, then by {} units, to {} units or {} units.".format(*numbers)
        source = Source.read(text, CORPORA[corpus], generator.randint(5, 60))
        words = []
        for start in generator.choices(range(len(source.words)), k=6):
            run = list(enumerate(source.words))[start : start + generator.randint(1, 3)]
            run = [Word(word, place) for place, word in run]
            words += [Word("x"), *run]
        rest = summary = source.write(words)
        for number in sorted(numbers, key=len, reverse=True):
            copied, rest = copied + rest.count(number), rest.replace(number, "N")
        assert not any(map(str.isdigit, rest)), (text, summary)
    assert copied > 300


@pytest.mark.parametrize(
    ("text", "summary", "expected"),
    [
        ("It fell to -15 degrees.", "down to ## degrees", "Down to -15 degrees"),
        ("It fell to -15°C.", "it fell to - ## ° c", "It fell to -15°C"),
        ("They cut 10 000 jobs.", "## jobs cut", "10 000 jobs cut"),
        ("They cut 10 000 jobs.", "## ### jobs cut", "10 000 jobs cut"),
        ("Rates rose .5 points.", "rates up # points", "Rates up .5 points"),
        ("Leeds won 3–12 away.", "leeds win # to ## away", "Leeds win 3–12 away"),
        ("Costs rose 30%-50% there.", "costs up ## % - ## %", "Costs up 30%-50%"),
        ("Output moved by −2.3%.", "− output moves #.# %", "Output moves −2.3%"),
        ("It lost -$5 million.", "loss of $ # million", "Loss of -$5 million"),
        ("The 12 firms cut 500 jobs.", "## ### jobs cut", "12, 500 jobs cut"),
        ("In 2019 300 died - 15 were ill.", "### dead , ## ill", "300 dead, 15 ill"),
        ("气温降至-15度。", "气 温 ## 度", "气温-15度"),
    ],
)
def test_a_number_is_copied_whole_and_once(text, summary, expected):
    assert rewrite(text, summary) == expected


def test_a_number_that_the_source_limit_cuts_is_copied_whole():
    assert rewrite("They cut 10 000 000 jobs.", "cut ##", limit=3) == "Cut 10 000 000"


def test_the_papers_text_has_the_tokens_alone():
    assert rewrite("It fell to -15 degrees.", "to ##", whole_numbers=False) == "To 15"


def test_hyphens_and_stops_after_words_are_no_part_of_a_number():
    text = "Covid-19 hit the U.S.-20 list.5 times, as 2 1/2 or 3 × 10^8 or 1.5e-3 or 5%-10%."
    assert NUMBER.findall(text) == ["19", "20", "5", "2 1/2", "3 × 10^8", "1.5e-3", "5%-10"]


def test_a_cut_text_loses_the_number_at_its_end():
    cut = ["cut 10", "cut -1,", "cut 10 00", "cut 10 jobs"]
    assert list(map(without_last_number, cut)) == ["cut", "cut", "cut", "cut 10 jobs"]
