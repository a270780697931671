import contextlib
import itertools
import re
import threading
import types

import jax
import numpy as np
import pytest

import summjax
from summjax.data.config import DataConfig
from summjax.data.generated import generated_pairs
from summjax.decoding import SearchConfig
from summjax.devices.mesh import device_mesh
from summjax.summarizers import batching
from summjax.summarizers.neural import NeuralSummarizer
from summjax.summarizers.words import WordTokenizer
from summjax.text.conventions import Conventions
from summjax.text.vocabulary import STOP, UNKNOWN, Vocabulary
from tests.helpers import tiny_model, write_pairs

PAIRS = generated_pairs(37, seed=99)
SOURCES, SUMMARIES = [pair["source"] for pair in PAIRS], [pair["summary"] for pair in PAIRS]


@pytest.fixture(scope="module")
def summarizer(toy_run):
    return summjax.load(toy_run, devices=1)


@contextlib.contextmanager
def counted_programs():
    def note(event, seconds, **details):
        if event.endswith("jaxpr_to_mlir_module_duration"):
            programs.append(details)

    programs = []
    batching.sharded_search.cache_clear()
    jax.monitoring.register_event_duration_secs_listener(note)
    try:
        yield programs
    finally:
        jax.monitoring.unregister_event_duration_listener(note)


def rigged(favourites, p_gen_logit=30):
    """A model in Gigaword's conventions that generates its `favourites`, best first."""
    vocabulary = Vocabulary(["UNK", "##", "rise", "prices", "by"])
    model, params = tiny_model(len(vocabulary), spread=0.01)
    params["gate"]["bias"][:] = p_gen_logit
    for rank, word in enumerate(favourites):
        params["words"]["bias"][vocabulary.ids.get(word, UNKNOWN)] = 20 - 5 * rank
    conventions = Conventions(tokenized=True, lowercase=True, masked_digits=True)
    tokenizer = WordTokenizer(vocabulary, conventions, DataConfig(max_source_length=20))
    return NeuralSummarizer(
        model, params, tokenizer, SearchConfig(min_length=1, max_length=1), device_mesh(1)
    )


def test_copies_names_that_it_has_never_seen(summarizer):
    assert not {word for summary in SUMMARIES for word in summary.split()[:2]} & set(
        summarizer.tokenizer.vocabulary.words
    )
    assert np.mean(np.array(summarizer.summarize(SOURCES)) == SUMMARIES) > 0.9


def test_a_summary_of_exactly_the_maximum_length_can_end(summarizer):
    (free,) = summarizer.stream(SOURCES[:1])
    assert next(summarizer.stream(SOURCES[:1], max_length=free.length)) == free


def test_sentences_limits_a_model_whose_corpus_marked_none():
    model = rigged([], p_gen_logit=-30)
    whole, first = (
        next(model.stream(["a . b ! c ?"], max_length=6, block_ngrams=1, sentences=count))
        for count in (None, 1)
    )
    assert first.length == len(first.summary.split()) < whole.length
    assert whole.summary.startswith(first.summary)
    assert first.summary[-1] in ".!?"


def test_gives_one_result_for_each_input_in_order(summarizer):
    texts = ["", SOURCES[0], " \n", SOURCES[1].replace(" ", "\n"), SOURCES[2]]
    results = list(summarizer.stream(texts))
    alone = [summarizer.summarize(source) for source in SOURCES[:3]]
    assert [result.summary for result in results] == ["", alone[0], "", alone[1], alone[2]]
    assert [result.finish_reason for result in results] == [
        "empty_source",
        "end",
        "empty_source",
        "end",
        "end",
    ]


@pytest.mark.parametrize("count", [1, 13, 37])
def test_eight_devices_give_the_same_summaries_as_one(summarizer, toy_run, count):
    on_eight = summjax.load(toy_run)
    assert on_eight.mesh.size == jax.device_count()
    expected, actual = (
        list(model.stream(SOURCES[:count], batch_size=1 + (count > 8))) for model in (summarizer, on_eight)
    )
    assert [result.summary for result in actual] == [result.summary for result in expected]
    np.testing.assert_allclose(
        [result.score for result in actual], [result.score for result in expected], atol=1e-5
    )


@pytest.mark.parametrize("calls_in_flight", [0, 2])
def test_reads_only_a_bounded_number_of_inputs_ahead(summarizer, monkeypatch, calls_in_flight):
    monkeypatch.setattr(batching, "calls_in_flight", lambda: calls_in_flight)
    read, expected = itertools.count(), summarizer.summarize(SOURCES)
    endless = (SOURCES[next(read) % 37] for _ in itertools.count())
    assert [result.summary for result in itertools.islice(summarizer.stream(endless), 555)] == 15 * expected
    assert next(read) == (1536 if calls_in_flight else 1024)


def test_an_abandoned_stream_starts_no_further_call(summarizer, monkeypatch):
    workers, closed = [], threading.Event()

    def program(shared, examples):
        workers.append(threading.current_thread())
        closed.wait(10)

    monkeypatch.setattr(batching, "sharded_search", lambda *_: program)
    before, stream = set(threading.enumerate()), summarizer.stream(["", *SOURCES], batch_size=1)
    assert next(stream).finish_reason == "empty_source"
    stream.close()
    closed.set()
    for thread in set(threading.enumerate()) - before:
        thread.join(10)
        assert not thread.is_alive()
    assert len(workers) <= 1


@pytest.mark.parametrize(
    ("gigabytes", "source_length", "beams", "size"),
    [(None, 50, 5, 32), (64, 50, 5, 1024), (64, 400, 4, 256), (64, 50, 64, 128), (8, 50, 5, 256)],
)
def test_the_usual_batch_suits_the_device(monkeypatch, gigabytes, source_length, beams, size):
    device = types.SimpleNamespace(memory_stats=lambda: gigabytes and {"bytes_limit": gigabytes << 30})
    monkeypatch.setattr(jax, "local_devices", lambda: [device])
    assert batching.usual_batch_size(source_length, beams=beams) == size


def test_a_fast_summary_does_not_depend_on_its_batch_mates(summarizer):
    options = {"fast": True, "shortlist": 8}
    together = list(summarizer.stream(SOURCES, **options))
    alone = [next(summarizer.stream([source], **options)) for source in SOURCES]
    assert [result.summary for result in together] == [result.summary for result in alone]
    scores = [
        [result.score for result in results] for results in (together, alone, summarizer.stream(SOURCES))
    ]
    np.testing.assert_allclose(scores[0], scores[1], atol=1e-5)
    assert not np.allclose(scores[0], scores[2], atol=1e-5)


def test_a_shortlist_of_zero_overrules_the_default_with_all_words(summarizer, monkeypatch):
    monkeypatch.setattr(summarizer, "defaults", summarizer.defaults.with_options(fast=True, shortlist=8))
    short, whole, exact = (
        next(summarizer.stream(SOURCES[:1], **options)) for options in ({}, {"shortlist": 0}, {"fast": False})
    )
    assert short != whole == exact


def test_a_huge_source_is_cut_and_reported(summarizer, caplog):
    results = list(summarizer.stream([SOURCES[0] + " and so on" * 40_000, SOURCES[0]]))
    assert [result.source_truncated for result in results] == [True, False]
    assert "1 of 2 sources were cut to the model's limit of 32 tokens" in caplog.text


def test_a_thousand_calls_of_any_counts_lengths_and_limits_compile_few_programs(summarizer):
    random = np.random.default_rng(0)
    with counted_programs() as programs:
        for _ in range(1000):
            count, most = int(50 ** random.random() ** 8), int(random.integers(1, 33))
            texts = [source[: random.integers(1, 99)] for source in random.choice(SOURCES, count).tolist()]
            limits = {"min_length": int(random.integers(most + 1)), "cap_min_length": random.random() < 0.5}
            results = summarizer.stream(
                texts, max_length=most, **limits, max_bytes=int(random.integers(9, 99))
            )
            assert max(result.length for result in results) <= most
    assert 0 < len(programs) <= 8  # Five shapes; the larger three with and without placeholders to bar.


def test_n_best_and_inspection(summarizer):
    (result,) = summarizer.stream(SOURCES[:1], n_best=3, inspect=True)
    hypotheses = [result, *result.alternatives]
    assert len({hypothesis.summary for hypothesis in hypotheses}) == 3
    assert result.score > result.alternatives[0].score
    attention = np.array(result.attention)
    assert attention.shape == (len(result.tokens), len(result.source_tokens))
    np.testing.assert_allclose(attention.sum(1), 1, atol=1e-5)
    assert result.source_tokens[attention[0].argmax()] == result.tokens[0]
    assert result.p_gen[0] < 0.5 < result.p_gen[2]
    (fast,) = summarizer.stream(SOURCES[:1], inspect=True, fast=True, shortlist=8)
    assert result.copy_share[0] == fast.copy_share[0] == 1 and result.copy_share[2] < 0.5


def test_the_unknown_token_is_replaced_kept_or_forbidden():
    model = rigged([None, "rise"])
    assert [model.summarize("zzz", unknown=choice) for choice in ("replace", "keep", "forbid")] == [
        "zzz",
        "UNK",
        "rise",
    ]


def test_replacing_the_unknown_token_repeats_no_ngram():
    assert rigged([None, "rise"]).summarize("zzz", max_length=2, block_ngrams=1, beam_size=1) == "zzz rise"


def test_a_default_minimum_yields_to_a_short_source_and_a_given_one_does_not():
    model = rigged(["rise"])
    model.params["words"]["bias"] = model.params["words"]["bias"].at[STOP].set(40)
    model.defaults = SearchConfig(min_length=3, cap_min_length=True, max_length=5, length_penalty="none")
    assert model.summarize(["a b", "a b c d", "a b c d e f g h"]) == ["rise", "rise rise", "rise rise rise"]
    assert model.as_published().summarize(["a", "a b c d"]) == ["rise", "rise rise rise"]
    assert model.summarize("a", safeguards=False, cap_min_length=False) == "rise rise rise"
    assert model.summarize("a", min_length=3) == "rise rise rise"


def test_placeholders_reach_only_readers_of_the_corpus_conventions():
    model = rigged(["UNK", "##", "rise"])
    texts = [
        "prices went up .",
        "Prices went up.",
        "Prices went up by 12 percent.",
        "prices went up by 12 percent .",
    ]
    assert model.summarize(texts) == ["UNK", "Rise", "12", "12"]


def test_a_copied_number_is_whole_but_in_the_papers_text():
    model, text = rigged(["##"]), "It fell to -15 degrees."
    assert [model.summarize(text), model.as_published().summarize(text)] == ["-15", "15"]
    assert model.summarize(text, max_bytes=2) == ""


@pytest.mark.parametrize(("protocol", "length"), [(None, 2), ("gigaword", 1)])
def test_only_a_protocol_scores_the_papers_text(tmp_path, monkeypatch, protocol, length):
    model, options = rigged(["##"]), {"protocol": protocol, "metrics": "rouge1"}
    monkeypatch.setattr("summjax.api.evaluation.load", lambda *_, **__: model)
    write_pairs(tmp_path / "test.jsonl", [("It cut 10 000 jobs.", "10 000")])
    [scored] = summjax.evaluate("lead", tmp_path, **options)
    [reported] = summjax.report("lead", tmp_path, tmp_path / "page.html", facts=False, **options)
    assert scored["length"]["score"] == reported["length"]["score"] == length


def test_a_text_in_another_script_gets_no_summary_and_is_counted(caplog):
    texts = ["物价上涨了。", "Prices rose in Beijing (北京).", "Цены выросли.", ""]
    results = list(rigged(["rise"]).stream(texts))
    assert [result.summary for result in results] == ["", "Rise", "", ""]
    assert [result.finish_reason == "unreadable_script" for result in results] == [True, False, True, False]
    assert caplog.text.count("2 of 4 sources are in a script that the model can't read") == 1


def test_a_text_too_short_for_the_model_is_its_own_summary():
    model = rigged(["rise"])
    model.defaults = SearchConfig(min_length=5, max_length=6, length_penalty="power", alpha=9)
    assert model.summarize("Thanks!") == "Thanks!"
    assert model.summarize("Thanks!", safeguards=False).startswith("Rise rise rise rise rise")


def test_a_source_of_nothing_but_distinct_unknown_words_is_copied():
    words = [f"w{letter}" for letter in "abcdefgh"]
    summary = rigged([], p_gen_logit=-30).summarize(" ".join(words), max_length=8, block_ngrams=1)
    assert sorted(summary.split()) == words


def test_max_bytes_cuts_between_characters():
    model = rigged([], p_gen_logit=-30)
    results = [next(model.stream(["née"], min_length=3, max_bytes=limit)) for limit in (2, 5, 8, 14)]
    expected = [("n", 1), ("née", 1), ("née né", 2), ("née née née", 3)]
    assert [(result.summary, result.length) for result in results] == expected


def test_a_given_limit_overrules_a_default_but_not_another_given_limit():
    defaults = SearchConfig(min_length=8, max_length=20)
    assert defaults.with_options(max_length=5).min_length == 2
    assert defaults.with_options(min_length=30).max_length == 30
    with pytest.raises(summjax.InputError, match="min_length 9 exceeds max_length 5"):
        defaults.with_options(min_length=9, max_length=5)


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        ([b"bytes"], {}, "text 1 is bytes"),
        (["a"], {"beams": 3}, "did you mean 'beam_size'"),
        (["a"], {"beam_size": 0}, "beam_size: should be greater than or equal to 1"),
        (["a"], {"block_exempt": ["nowhere"], "block_ngrams": 2}, "'nowhere', which the vocabulary lacks"),
        (["a"], {"beta": 1}, "beta has no effect without a coverage_penalty"),
        (["a"], {"shortlist": 9}, "shortlist has no effect without fast"),
        (["a"], {"in_parts": True}, "unknown key 'in_parts'"),
    ],
)
def test_mistakes_are_named(summarizer, texts, options, message):
    with pytest.raises(summjax.InputError, match=re.escape(message)):
        summarizer.summarize(texts, **options)
