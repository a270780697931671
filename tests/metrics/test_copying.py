import re
import statistics

import pytest

from summjax.base.errors import InputError
from summjax.metrics import score

from .generated import generated_pairs


def words(text):
    return re.findall("[a-z0-9]+", text.lower())


def ngrams(text, n):
    return [tuple(words(text)[start : start + n]) for start in range(len(words(text)) - n + 1)]


def slow_measures(texts, sources):
    measures = {"length": statistics.fmean(len(words(text)) for text in texts)}
    for n in range(1, 5):
        pairs = [
            (ngrams(text, n), set(ngrams(source, n))) for text, source in zip(texts, sources, strict=True)
        ]
        pairs = [(own, known) for own, known in pairs if own]
        measures[f"novel{n}"] = statistics.fmean(
            100 * len(set(own) - known) / len(set(own)) for own, known in pairs
        )
        measures[f"repeated{n}"] = statistics.fmean(100 - 100 * len(set(own)) / len(own) for own, _ in pairs)
        if n == 1:
            measures["copied"] = statistics.fmean(
                100 * sum(g in known for g in own) / len(own) for own, known in pairs
            )
    return measures


def test_measures_equal_a_plain_loop():
    summaries, others = generated_pairs(3, 80, ascii_only=True)
    references, sources = [texts[0] for texts in others], [texts[-1] for texts in others]
    result = score(summaries, references, sources=sources)
    for field, texts in (("score", summaries), ("references", references)):
        expected = slow_measures(texts, sources)
        assert {name: result[name][field] for name in expected} == pytest.approx(expected)


def test_a_verbatim_copy_has_nothing_novel():
    result = score(["Rain fell on the town"], ["a storm"], sources=["Heavy rain fell on the town today."])
    assert [result[f"novel{n}"]["score"] for n in range(1, 5)] == [0] * 4
    assert result["copied"]["score"] == 100
    assert (result["novel2"]["references"], result["novel3"]["references"]) == (100, None)


def test_repetition_needs_no_sources_but_novelty_does():
    assert score(["a b c a b c"], ["a"], metrics="repeated3")["repeated3"]["score"] == 25
    with pytest.raises(InputError, match="novel1 needs the sources"):
        score(["a"], ["a"], metrics="novel")
