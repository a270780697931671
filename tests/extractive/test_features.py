"""Features and entities, on texts small enough to work out on paper."""

import math
import typing

import numpy as np
import pytest

from summjax.data.corpus import Corpus
from summjax.data.sentence_examples import SENTENCE_FEATURES, WORD_MARKS
from summjax.extractive.background import Background
from summjax.extractive.document import Document
from summjax.extractive.entities import find_entities
from summjax.extractive.features import Feature, Features
from summjax.extractive.model_inputs import model_inputs

TEXT = """By staff.

The mayor Ann Okoro opened a bridge on Monday. Will the bridge last? She said: "Ask Okoro in 2030."

Results

The bridge is a big bridge for all of the town."""
LN2, LN4 = math.log(2), math.log(4)
# Seventeen terms: "bridge" four times in three sentences, "Okoro" in two, and the others once.
EXPECTED = {
    "position": [0, 0, 1, 1, 2, 2],
    "relative_position": np.arange(6) / 6,
    "paragraph_position": [0, 0, 1, 2, 0, 0],
    "first": [0, 1, 0, 0, 0, 0],
    "length": [2, 9, 4, 6, 1, 11],
    "long": [0, 1, 0, 1, 0, 1],
    "log_terms": np.log([2, 7, 3, 4, 2, 5]),
    "frequency": np.array([0, (LN2 + LN4) / 6, LN4 / 2, LN2 / 3, 0, LN4 / 2]) / LN2,
    "likelihood": np.log([1 / 17, 8 / 17**6, 4 / 17**2, 2 / 17**3, 1 / 17, 16 / 17**4]),
    "connectivity": np.array([0, 3, 2, 1, 0, 2]) / 6,
    "title_overlap": np.array([0, 6, 1, 1, 0, 1]) / 6,
    "novelty": [0, 1, 0, 0, 0, 0],
    "entities": [0, 1, 0, 1, 0, 0],
    "repeated_entities": [0, 1, 0, 1, 0, 0],
    "cue": [0, 0, 0, 0, 0, 1],
    "number": [0, 0, 0, 1, 0, 0],
    "pronoun": [0, 0, 0, 1, 0, 0],
    "date": [0, 1, 0, 0, 0, 0],
    "quotation": [0, 0, 0, 1, 0, 0],
    "question": [0, 0, 1, 0, 0, 0],
}


@pytest.mark.parametrize("name", EXPECTED)
def test_feature(name):
    np.testing.assert_allclose(Features(Document.read(TEXT)).table([name])[:, 0], EXPECTED[name])


def test_tf_idf_takes_the_corpus_and_counts_a_name_once():
    pairs = [({"bridg", "town"}, {"town"})] * 4 + [({"bridg", "rare"}, {"rare"})] + [({"bridg"}, set())] * 3
    background = Background.from_arrays(Background.count(pairs).arrays())
    assert background == Background(8, {"bridg": 8, "town": 4}, frozenset({"town"}))
    features = Features(Document.read("The bridge of Ann Okoro. The town of Okoro. A bridge."), background)
    assert features.signature_terms == [["bridg", "okoro"], ["town", "okoro"], ["bridg"]]
    np.testing.assert_allclose(features.tf_idf(), [2 * LN4 / (LN2 + 2 * LN4), 1, 0])
    np.testing.assert_allclose(features.background_likelihood(), [-LN4, -LN2 - LN4, 0])
    np.testing.assert_allclose(features.salient(), [0, 0.5, 0])


@pytest.mark.parametrize("text", ["It is.", "?!", "A cat. " * 4, "Red cat. Blue dog.", "了。的。"])
def test_no_feature_of_an_odd_text_is_undefined(text):
    features = Features(Document.read(text))
    assert np.isfinite(features.table(typing.get_args(Feature))).all()
    assert not features.centrality().any()


@pytest.mark.parametrize(
    ("sentences", "expected"),
    [
        (["Bush met Ann Okoro.", "Rain hit Bush on Monday."], [[("bush",), ("ann", "okoro")], [("bush",)]]),
        (["bush met papiss cisse in london ."], [[("papiss", "cisse"), ("london",)]]),
        (["OKORO VISITS LONDON"], [[("okoro",), ("london",)]]),
        (["他 在 北京 会见 了 联合国 官员 。", "天气 很 好 。"], [[("北京",), ("联合国",)], []]),
    ],
)
def test_entities(sentences, expected):
    assert find_entities(sentences) == expected


def test_names_in_lower_case_mostly_agree_with_the_capitals(real_data):
    cased, lower = set(), set()
    for record in Corpus.open(real_data / "xsum").split("validation"):
        sentences = Document.read(record.source).sentences
        for found, texts in ((cased, sentences), (lower, [text.lower() for text in sentences])):
            for place, entities in enumerate(find_entities(texts)):
                found.update((record.line, place, word) for entity in entities for word in entity)
    assert len(cased & lower) / len(lower) == pytest.approx(0.91, abs=0.02)
    assert len(cased & lower) / len(cased) == pytest.approx(0.64, abs=0.02)


def test_marks_tell_how_the_whole_text_uses_a_word():
    opening = "The cats of it were all there. " * 3
    inputs = model_inputs(Document.read(opening + "A dog, a cat, dogs. " + "Cat. " * 9), 4, len)
    assert inputs.lengths.tolist() == [7, 7, 7, 5] and inputs.features.shape == (4, SENTENCE_FEATURES)
    assert inputs.words[:3].tolist() == [3, 4, 2]
    assert inputs.marks[:3].tolist() == [0, WORD_MARKS - 1, 0]
    assert inputs.marks[-5:].tolist() == [0, 9, 0, WORD_MARKS - 2, 8]
