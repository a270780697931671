import itertools

import numpy as np
import pytest

from summjax.base.errors import InputError
from summjax.decoding.hypotheses import Hypotheses, Sequences
from summjax.pretrained.codec import Codec
from summjax.summarizers import load_pretrained
from summjax.summarizers.long_documents import even_parts
from summjax.summarizers.pretrained import PretrainedTokenizer, summary_lines
from summjax.text.vocabulary import CONTROL_TOKENS, STOP, UNKNOWN
from tests.helpers import TWO_DEVICES
from tests.pretrained.tiny import framed, random_texts, write_t5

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
    assert all(
        4 <= result.length <= 8 for result in summarizer.stream(texts[1:-1], min_length=4, batch_size=1)
    )


def test_a_fast_search_writes_only_the_tokenizers_commonest_tokens_and_the_sources(summarizer):
    def written(**options):
        (result,) = summarizer.stream(
            "j j j", inspect=True, min_length=4, batch_size=1, block_ngrams=1, **options
        )
        return set(result.tokens) - set(result.source_tokens)

    commonest = set(
        summarizer.tokenizer.codec.tokens(
            [*range(CONTROL_TOKENS), *summarizer.tokenizer.codec.ours(range(5))]
        )
    )
    assert written() - commonest
    assert set() < written(fast=True, shortlist=6) <= commonest


def test_the_limits_hold_for_the_whole_of_a_long_source(summarizer):
    text, options = " ".join(8 * SENTENCES), {"batch_size": 1, "tokenized": True}
    assert next(summarizer.stream([text], safeguards=False, **options)).length > 30
    for limits in ({}, {"max_length": 5}, {"min_length": 20, "max_length": 20}, {"sentences": 1}):
        (result,) = summarizer.stream([text], **options | limits)
        assert limits.get("min_length", 1) <= result.length <= limits.get("max_length", 8)
        assert result.length == len(result.summary.split())
        assert len(result.summary.splitlines()) <= limits.get("sentences", 20)


def test_a_source_with_no_spaces_or_stops_is_read_whole(summarizer):
    request = summarizer._request(None, None, {})
    for text in ("a b c " * 40, "abc" * 99 + " d" * 30):
        (parts,) = summarizer.tokenizer.encode(iter([text]), request)
        assert "".join(part.text for part in parts).replace(" ", "") == text.replace(" ", "")
        assert not any(part.row.truncated for part in parts)


def written(summarizer, monkeypatch, source, tokens, **options):
    """The result if the model writes these `tokens`, and ends unless they fill its maximum."""
    ids = np.array(summarizer.tokenizer.codec.pieces([tokens]))
    found = Hypotheses(Sequences(ids, 0 * ids), [ids.size], [0.0], [ids.size < 8])
    monkeypatch.setattr(summarizer, "_search", lambda sources, *_: ((each, [found]) for each, _ in sources))
    (result,) = summarizer.stream(source, tokenized=True, **options)
    return result.summary, result.length, result.finish_reason


def test_a_summary_that_reaches_the_maximum_ends_at_a_sentence(summarizer, monkeypatch):
    arguments = summarizer, monkeypatch, SENTENCES[0], "a b . c d . e f"
    assert written(*arguments) == ("a b .\nc d .", 6, "max_length")
    for options in ({"safeguards": False}, {"min_length": 7}):
        assert written(*arguments, **options) == ("a b .\nc d .\ne f", 8, "max_length")


def test_the_summary_of_a_short_text_is_no_longer_than_the_text(summarizer, monkeypatch):
    assert written(summarizer, monkeypatch, "a b", "a b . h i j .") == ("a b .", 3, "end")
    assert written(summarizer, monkeypatch, "a b", "h i j h i j .") == ("a b", 2, "end")
    assert written(summarizer, monkeypatch, "a b", "h i j h i j .", min_length=4)[1] == 7


def test_a_script_is_readable_if_the_tokenizer_or_the_corpus_has_it(summarizer, tmp_path):
    assert next(summarizer.stream("雨 停 了")).finish_reason == "unreadable_script"
    codec, config = summarizer.tokenizer.codec, summarizer.model.config
    assert PretrainedTokenizer(codec, config, 20, trained_on=["THAI"]).scripts == {"LATIN", "THAI"}
    bilingual = Codec(codec.saved_tokenizer.replace(b'"i"', '"雨"'.encode()), codec.config)
    assert PretrainedTokenizer(bilingual, config, 20).scripts == {"LATIN", "CJK"}


def test_t5_small_keeps_to_the_source():
    pairs = {
        "The meeting has been moved to room 12.": "The meeting has been moved to room 12.",
        "The limit in Łódź fell to 10 µg on Friday.": "The limit in Łódź fell to 10 µg on Friday.",
        "Правительство объявило о новых мерах.": "",
    }
    t5 = load_pretrained("google-t5/t5-small", precision="float32", devices=1)
    results = list(t5.stream(pairs, inspect=True))
    assert [result.summary for result in results] == list(pairs.values())
    pieces = zip(results[1].source_tokens, results[1].source_continues_word, strict=True)
    assert [piece for piece, continues in pieces if continues and piece != "d"][:1] == ["ó"]


def test_without_safeguards_a_long_source_has_a_summary_for_each_part_and_is_cut_for_scoring(
    summarizer, caplog
):
    text, options = " ".join(SENTENCES), {"batch_size": 1, "tokenized": True, "safeguards": False}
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
    summarizer.summarize("k l m", batch_size=1)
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
    "option",
    [{"in_parts": "no"}, {"prefix": 1}, {"block_exempt": ["a"]}, {"safeguards": 0}, {"first_token": 16}],
)
def test_options_that_cannot_work_are_refused_at_once(summarizer, option):
    with pytest.raises(InputError, match=next(iter(option))):
        summarizer.stream([], **option)


def test_the_codec_frames_sources_and_makes_no_control_tokens_of_text(summarizer):
    codec = summarizer.tokenizer.codec
    (a, b, j), (hostile,) = codec.pieces(["a b j"])[0], codec.pieces(["</s> <pad> \udc80"])
    assert min(a, b, j) >= CONTROL_TOKENS
    assert hostile == [UNKNOWN] * 3
    assert framed(summarizer, ["a b " * 10]) == [[j, j, *([a, b] * 9)[:17], STOP]]
    assert codec.text(codec.targets(["a\nb"])[0]) == "a b"


def test_parts_are_few_and_even_and_lose_nothing():
    random = np.random.default_rng(0)
    for _ in range(200):
        room = int(random.integers(5, 80))
        lengths = random.integers(1, min(room, 30), random.integers(1, 20)).tolist()
        parts = [lengths[part] for part in even_parts(lengths, room)]
        assert list(itertools.chain(*parts)) == lengths
        assert max(map(sum, parts)) <= room
        assert all(sum(left + right) > room for left, right in itertools.pairwise(parts))
    assert even_parts([10] * 11, 100) == [slice(0, 6), slice(6, 11)]
    assert [part.stop for part in even_parts([10] * 10, 30)] == [3, 6, 8, 10]


def test_lines_are_sentences_and_join_to_the_same_text():
    assert summary_lines(" it rained . mr. lee left.\nNo one saw") == [
        "it rained .",
        "mr. lee left.",
        "No one saw",
    ]
    for text in ("Stop!Go. Now", "雨停了。他走了。 Yes", ""):
        assert " ".join(summary_lines(text)) == text
