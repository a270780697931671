"""Failures that users of other summarizers have reported from decoding, and that no other test rules out."""

import gc
import itertools

import jax
import numpy as np
import pytest

from summjax.data.config import DataConfig
from summjax.decoding import SearchConfig, search
from summjax.devices.mesh import device_mesh
from summjax.models import PointerGenerator, PointerGeneratorConfig
from summjax.summarizers.neural import NeuralSummarizer
from summjax.summarizers.words import WordTokenizer
from summjax.text.conventions import Conventions
from summjax.text.vocabulary import STOP, Vocabulary
from tests.helpers import SIZES, tiny_model

VOCABULARY = Vocabulary("abcdef")


def summarizer(limit, gate=None, **options):
    model, params = tiny_model(len(VOCABULARY), coverage=True, spread=1.0)
    if gate is not None:
        params["gate"]["bias"][:] = gate
    params["words"]["bias"][STOP] = -20
    config = SearchConfig(max_length=12, beam_size=2, batch_size=4, **options)
    tokenizer = WordTokenizer(VOCABULARY, Conventions(tokenized=True), DataConfig(max_source_length=limit))
    return NeuralSummarizer(model, params, tokenizer, config, device_mesh(1))


def trigrams(text):
    words = text.split()
    return list(zip(words, words[1:], words[2:], strict=False))


def test_a_model_that_loops_on_copied_words_repeats_no_trigram_and_copies_nothing_that_was_cut():
    copier, source = summarizer(3, gate=-60), "xx yy zz beyond the limit"
    looping, blocked = (copier.summarize(source, block_ngrams=size, tokenized=True) for size in (0, 3))
    assert len(set(trigrams(looping))) < len(trigrams(looping))
    assert len(set(trigrams(blocked))) == len(trigrams(blocked)) == 10
    assert set(blocked.split()) <= {"xx", "yy", "zz"}


def test_a_longer_neighbour_changes_nothing_and_many_batches_take_no_more_memory():
    model, short = summarizer(100), ["a b xx c", "f e d", "b b yy"]
    expected, found = (list(model.stream([*short, last], tokenized=True))[:3] for last in ("a", "c d " * 50))
    assert [each.summary for each in found] == [each.summary for each in expected]
    assert [each.score for each in found] == pytest.approx([each.score for each in expected], abs=1e-5)

    def held_after(stream, count):
        for _ in itertools.islice(stream, count):
            pass
        gc.collect()
        return sum(array.nbytes for array in jax.live_arrays())

    endless = model.stream(itertools.cycle(short), tokenized=True)
    assert held_after(endless, 128) >= held_after(endless, 640)


def test_the_search_stays_on_the_device_in_float32_and_far_below_a_one_hot_of_the_source():
    rows, length, words = 4, 400, 50_000
    model = PointerGenerator(PointerGeneratorConfig(**SIZES, coverage=True), words, jax.numpy.bfloat16)
    params, source = jax.eval_shape(model.initial_params), np.ones((rows, length), np.int32)
    traced = jax.jit(lambda *inputs: search(model, *inputs, SearchConfig(max_length=20))).trace(
        params, source
    )
    lowered = traced.lower()
    assert "stablehlo.while" in lowered.as_text()
    assert not any(word in lowered.as_text() for word in ("callback", "infeed", "outfeed"))
    assert lowered.compile().memory_analysis().temp_size_in_bytes < rows * length * words / 4

    def one_step(params):
        bound = model.bind({"params": params})
        return bound.step(*bound.encode(source), source[:, :1])[0]

    outputs = jax.tree.leaves([traced.out_info, jax.eval_shape(one_step, params)])
    assert {leaf.dtype.name for leaf in outputs if "float" in leaf.dtype.name} == {"float32"}
