import itertools
import json

import pytest

import summjax
from summjax.base.summarizer import Summarizer, Summary
from summjax.extractive.compress import ExtractThenCompress


class FirstWords(Summarizer):
    """Reads ahead in batches, as a neural model does."""

    def __init__(self):
        self.batches, self.ended = [], False

    def _stream(self, texts, sentences, tokenized, options):
        while batch := list(itertools.islice(texts, 4)):
            self.batches.append(len(batch))
            for text in batch:
                words = text.split()[: options.get("max_length", 2)]
                yield Summary(" ".join(words), length=len(words))
        self.ended = True


def test_sentences_of_many_documents_share_batches_and_return_to_their_own():
    compressor = FirstWords()
    both = ExtractThenCompress(summjax.load("lead"), compressor)
    results = list(
        both.stream(["Aa bb cc. Dd ee fo. Aa bb gg. Hh.", "", "Ii jj kk.", "Ll mm nn. Oo pp qq.", ""])
    )
    assert [result.summary for result in results] == ["Aa bb\nDd ee", "", "Ii jj", "Ll mm\nOo pp", ""]
    assert [(result.length, result.finish_reason) for result in results[:2]] == [
        (4, "end"),
        (0, "empty_source"),
    ]
    assert (compressor.batches, compressor.ended) == ([4, 2], True)


def test_on_one_line_the_shortened_sentences_stay_apart():
    both = ExtractThenCompress(summjax.load("lead"), FirstWords())
    assert (
        both.for_one_line("Pier sinks\nWho pays?\nFares up 5%\nPort shut")
        == "Pier sinks;\nWho pays?\nFares up 5%;\nPort shut"
    )
    assert both.for_one_line("港口关闭\n票价上涨") == "港口关闭；\n票价上涨"


def test_each_option_goes_to_its_stage():
    both, text = (
        ExtractThenCompress(summjax.load("lead"), FirstWords()),
        "Aa bb now. Aa bb now. Cc dd now. Ee fo.",
    )
    assert both.summarize(text, sentences=2, redundancy="duplicates", max_length=1) == "Aa\nCc"
    (result,) = both.stream(text, max_bytes=8, inspect=True)
    assert (result.summary, result.finish_reason, result.picks) == ("Aa bb\nCc", "max_length", [0, 1, 2])
    assert [part["summary"] for part in result.as_dict()["compressed"]] == ["Aa bb", "Aa bb", "Cc dd"]


def test_an_endless_input_is_read_only_as_far_as_needed():
    both = ExtractThenCompress(summjax.load("lexrank"), FirstWords())
    assert next(both.stream(itertools.repeat("Aa bb cc."))).summary == "Aa bb"


def test_with_a_trained_run(toy_run, toy_corpus, tmp_path, monkeypatch, summjax_command):
    monkeypatch.chdir(tmp_path)
    for name in ("a+b", "lead+lead"):
        (tmp_path / name).symlink_to(toy_run)
    lines = (toy_corpus / "test.jsonl").read_text().splitlines()
    sources = [json.loads(line)["source"] for line in lines[:4]]
    expected = "\n".join(summjax.load("lead+lead").summarize(sources[:3]))  # The folder of that name.
    assert summjax.load("lead+a+b").summarize(" ".join(sources)) == expected

    models = ["lexrank", "a+b", "oracle+a+b"]
    options = ["--limit", 3, "--redundancy", "trigrams", "--beam-size", 4, "--json"]
    printed = summjax_command("evaluate", *models, "--data", toy_corpus, *options)[1]
    extract, alone, both = (json.loads(line)["rouge1"]["f1"] for line in printed.splitlines())
    assert extract < alone == both
    with pytest.raises(summjax.InputError, match="put an extractive model before"):
        summjax.load("a+b+lead")


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("lexrank+lead", "put an abstractive model after"),
        ("lexrank+", "on each side"),
        ("lexrnk+runs/a", "did you mean 'lexrank'"),
        ("lexrank+nowhere", "nowhere: no such run"),
    ],
)
def test_a_wrong_pair_is_explained(model, message):
    with pytest.raises(summjax.InputError, match=message):
        summjax.load(model)
