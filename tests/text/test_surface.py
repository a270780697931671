import itertools

import pytest

import summjax
from summjax.data.corpus import Corpus
from summjax.text.conventions import Conventions
from summjax.text.surface import Source, Word
from summjax.text.tokens import tokenize

GIGAWORD = Conventions(tokenized=True, lowercase=True, masked_digits=True, named_brackets=True)
CNNDM = Conventions(tokenized=True, lowercase=True, several_sentences=True)


def rewrite(text, summary, conventions=GIGAWORD):
    source = Source.read(text, conventions, 100)
    return source.write(
        [Word(word, source.words.index(word) if word in source.words else None) for word in summary.split()]
    )


def test_ordinary_text_is_read_in_the_corpus_conventions():
    source = Source.read('Japan\'s GDP (up 2.5%) is "fine".', GIGAWORD, 100)
    assert " ".join(source.words) == "japan 's gdp -lrb- up #.# % -rrb- is `` fine '' ."


def test_both_marks_of_a_rare_word_are_one_word():
    assert Source.read("<unk> met UNK .", GIGAWORD, 9).words == ["UNK", "met", "UNK", "."]
    assert rewrite("<unk> won .", "UNK wins") == "UNK wins"


@pytest.mark.parametrize(
    ("text", "summary", "expected"),
    [
        (
            "Apple's iPhone sales rose 12.5% to $300 (a record).",
            "apple 's iphone up ##.# % , at $ ###",
            "Apple's iPhone up 12.5%, at $300",
        ),
        ('eBay said it was "happy".', "ebay `` glad '' -lrb- today -rrb-", 'eBay "glad" (today)'),
        (
            "The Chinese envoy met the World Health Organization.",
            "us says the who met china",
            "US says the WHO met China",
        ),
        ("Police said police had come.", "more police", "More police"),
        ("japan 's stocks rose #.# percent .", "japan 's stocks up #.# %", "japan 's stocks up #.# %"),
    ],
)
def test_summaries_are_written_in_the_style_of_the_source(text, summary, expected):
    assert rewrite(text, summary) == expected


def test_equal_masks_are_told_apart_by_position():
    source = Source.read("It fell from 45 to 38.", GIGAWORD, 100)
    assert source.write([Word("##", 5), Word("not"), Word("##", 3)]) == "38 not 45"


def test_sentences_get_a_line_each_only_if_the_corpus_has_several():
    assert rewrite("he won .", "`` he won . '' she lost !", CNNDM) == "`` he won . ''\nshe lost !"
    assert rewrite("He won.", "he won . she lost", CNNDM) == "He won.\nShe lost"
    assert rewrite("yahoo ! won .", "yahoo ! wins") == "yahoo ! wins"


def test_chinese_gets_no_stray_spaces():
    assert rewrite("北京的GDP增长了。", "北 京 GDP 大 增 。", Conventions()) == "北京GDP大增。"


def test_chinese_summaries_survive_the_round_trip(real_data):
    records = list(Corpus.open(real_data / "lcsts").split("test"))
    references = [record.summaries[0] for record in records]
    words = (" ".join(map(Conventions().normalize, tokenize(text))) for text in references)
    written = [
        rewrite(record.source, each, Conventions()) for record, each in zip(records, words, strict=True)
    ]
    assert summjax.score(written, references, protocol="lcsts")["rouge1"]["f1"] > 99.5


def test_detection_sees_through_a_stray_hash_and_notices_raw_summaries():
    found = Conventions.detect(["we are # one ."] + ["he left ."] * 99, ["Smith quits, again."] * 100)
    assert not found.masked_digits
    assert found.split_summary("Smith quits, again.") == ["Smith", "quits", ",", "again", "."]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("gigaword", GIGAWORD),
        ("headline_mix", GIGAWORD),
        ("cnndm", CNNDM),
        ("cased_headlines", Conventions()),
        ("xsum", Conventions()),
    ],
)
def test_conventions_of_real_corpora_are_detected(real_data, name, expected):
    records = list(itertools.islice(Corpus.open(real_data / name).split("train"), 500))
    assert (
        Conventions.detect([record.source for record in records], [record.summaries[0] for record in records])
        == expected
    )
    agree = [Source.read(record.source, expected, 400).tokenized == expected.tokenized for record in records]
    assert sum(agree) >= 0.99 * len(agree)
