import itertools

import numpy as np
import pytest

from summjax.base.errors import InputError
from summjax.summarizers import load_pretrained
from summjax.summarizers.parts import even_parts
from summjax.summarizers.pretrained import summary_lines
from summjax.text.vocabulary import CONTROL_TOKENS, STOP, UNKNOWN
from tests.helpers import TWO_DEVICES
from tests.pretrained.tiny import random_texts, write_t5

pytest.importorskip("tokenizers")

SENTENCES = ["a b c d e f g .", "h i j a b c .", "d d e e f f g g .", "j i h g f ."]


@pytest.fixture(scope="module")
def summarizer(tmp_path_factory):
    return load_pretrained(write_t5(tmp_path_factory.mktemp("t5")), precision="float32", devices=TWO_DEVICES)


def test_results_keep_their_order_and_ignore_their_neighbours(summarizer):
    texts = ["", *random_texts(5, 15), " \n"]
    results = list(summarizer.stream(texts, batch_size=1))
    assert [result.summary for result in results] == summarizer.summarize(texts[::-1], batch_size=4)[::-1]
    assert len({result.summary for result in results}) > 2
    assert {results[0].finish_reason, results[-1].finish_reason} == {"empty_source"}
    assert all(4 <= result.length <= 8 for result in results[1:-1])


def test_a_fast_search_writes_only_the_tokenizers_commonest_tokens_and_the_sources(summarizer):
    def written(**options):
        (result,) = summarizer.stream("j j j", inspect=True, batch_size=1, block_ngrams=1, **options)
        return set(result.tokens) - set(result.source_tokens)

    commonest = set(summarizer.codec.tokens([*range(CONTROL_TOKENS), *summarizer.codec.ours(range(5))]))
    assert written() - commonest
    assert set() < written(fast=True, shortlist=6) <= commonest


def test_a_long_source_is_summarized_in_parts_but_cut_for_scoring(summarizer, caplog):
    text, options = " ".join(SENTENCES), {"batch_size": 1, "tokenized": True}
    halves = summarizer.summarize([" ".join(SENTENCES[:2]), " ".join(SENTENCES[2:])], **options)
    (whole,) = summarizer.stream([text], **options)
    assert (whole.summary, whole.source_truncated) == ("\n".join(halves), False)
    assert "1 of 1 sources exceed the model's 20 tokens" in caplog.text

    (cut,) = summarizer.with_references([["a"]]).stream([text], **options)
    assert (cut.summary, cut.source_truncated) == (summarizer.summarize(text[: 2 * 17], **options), True)
    assert "1 of 1 sources were cut" in caplog.text


@pytest.mark.parametrize(("prefix", "read"), [("a b", ["a", "b"]), ("", [])])
def test_a_prefix_replaces_the_models_own(summarizer, prefix, read):
    (result,) = summarizer.stream("c d", prefix=prefix, inspect=True, batch_size=1)
    assert result.source_tokens == [*read, "c", "d", "</s>"]


def test_unknown_tokens_get_a_warning_when_they_are_many(summarizer, caplog):
    summarizer.summarize("a b c d e f g h i 雨", batch_size=1)
    assert "unknown" not in caplog.text
    summarizer.summarize("雨 停 了", batch_size=1)
    assert "50% of the sources' tokens are unknown" in caplog.text


def test_the_command_line_can_cut_a_long_source(summjax_command, tmp_path):
    (tmp_path / "long.txt").write_text(" ".join(SENTENCES))
    arguments = write_t5(tmp_path / "t5"), tmp_path / "long.txt", "--set", "in_parts=false"
    status, _, log = summjax_command("summarize", *arguments)
    assert status == 0
    assert "1 of 1 sources were cut" in log


def test_cutting_the_text_shortens_the_length(summarizer):
    (result,) = summarizer.stream(SENTENCES[0], max_bytes=3, batch_size=1)
    assert (len(result.summary), result.finish_reason) == (3, "max_length")
    assert result.length < next(summarizer.stream(SENTENCES[0], batch_size=1)).length


@pytest.mark.parametrize(
    "option", [{"in_parts": "no"}, {"prefix": 1}, {"block_exempt": ["a"]}, {"first_token": 16}]
)
def test_options_that_cannot_work_are_refused_at_once(summarizer, option):
    with pytest.raises(InputError, match=next(iter(option))):
        summarizer.stream([], **option)


def test_the_codec_frames_sources_and_makes_no_control_tokens_of_text(summarizer):
    codec = summarizer.codec
    (a, b, j), (hostile,) = codec.pieces(["a b j"])[0], codec.pieces(["</s> <pad> \udc80"])
    assert min(a, b, j) >= CONTROL_TOKENS
    assert hostile == [UNKNOWN] * 3
    assert codec.sources(["a b a", " "], 5) == [[j, j, a, b, STOP], []]
    assert codec.text(codec.targets(["a\nb"])[0]) == "a b"


def test_parts_are_few_and_even_and_lose_nothing():
    random = np.random.default_rng(0)
    for _ in range(200):
        numbers = itertools.count()
        sentences = [
            list(itertools.islice(numbers, size)) for size in random.integers(1, 30, random.integers(1, 20))
        ]
        room = int(random.integers(5, 80))
        parts = even_parts([[], *sentences], room)
        assert list(itertools.chain(*parts)) == list(range(next(numbers)))
        assert max(map(len, parts)) <= room
        if max(map(len, sentences)) <= room:
            assert {part[0] for part in parts} <= {sentence[0] for sentence in sentences}
            assert all(len(left + right) > room for left, right in itertools.pairwise(parts))
    assert list(map(len, even_parts([[0] * 10] * 11, 100))) == [60, 50]
    assert list(map(len, even_parts([[0] * 10] * 10, 30))) == [30, 30, 20, 20]


def test_lines_are_sentences_and_join_to_the_same_text():
    assert summary_lines(" it rained . mr. lee left.\nNo one saw") == [
        "it rained .",
        "mr. lee left.",
        "No one saw",
    ]
    for text in ("Stop!Go. Now", "雨停了。他走了。 Yes", ""):
        assert " ".join(summary_lines(text)) == text
