import json
import random

import numpy as np
import pytest

from summjax.base.summarizer import Summary
from summjax.text.conventions import Conventions
from summjax.text.surface import Source
from summjax.tools.report.alignment import align
from summjax.tools.report.inspection import ATTENTION_LEVELS, inspection, packed


def spelled(pieces, text):
    return [place and text[slice(*place)] for place in align(pieces, text)]


@pytest.mark.parametrize(
    ("pieces", "text", "expected"),
    [
        ("▁summarize : ▁So me ▁say ▁no </s>", "Some say no, and more", "- - So me say no -"),
        ("<s> The Ġcaf Ã© Ġis Ġclosed </s>", "The café is closed", "- The caf é is closed -"),
        ("it âĢ Ļ s Ġover Ġnow", "It’s over now", "It ’ ’ s over now"),
        ("un ‿believ ‿able UNK prices", "Unbelievable <unk> prices", "Un believ able <unk> prices"),
        ("国 家 统 计 局 说", "國家統計局說：好", "國 家 統 計 局 說"),
        ("the end", "", "- -"),
    ],
)
def test_tokens_of_every_kind_find_their_text(pieces, text, expected):
    assert [each or "-" for each in spelled(pieces.split(), text)] == expected.split()


def test_places_are_those_that_the_tokenizer_knows():
    rng, conventions = random.Random(0), Conventions(True, False, True, True, True)
    words = [
        "The",
        "U.S.",
        "didn't",
        '"quoted"',
        "(1,200)",
        "$5",
        "İzmir",
        "—",
        "it’s",
        "😀",
        "a",
        "a",
        "end.\n",
    ]
    for _ in range(100):
        source = Source.read(" ".join(rng.choices(words, k=40)), conventions, 45, tokenized=False)
        assert align(source.words, source.text) == source.spans


def test_coverage_and_its_loss_follow_the_paper():
    attention = np.random.default_rng(0).dirichlet(np.ones(4), size=3)
    result = Summary("x y z", tokens=list("xyz"), source_tokens=list("abcd"), attention=attention.tolist())
    shown = inspection("a b c d", result)
    covered, loss = np.zeros(4), 0
    for row in attention:
        loss, covered = loss + np.minimum(row, covered).sum(), covered + row
    assert shown["coverageLoss"] == pytest.approx(loss / 3)
    assert shown["coverage"] == pytest.approx(covered, abs=0.005)
    assert np.array(shown["attention"]) / ATTENTION_LEVELS == pytest.approx(attention, abs=0.0025)
    assert shown["pGen"] is None


def test_a_compressed_sentence_attends_to_its_own_words():
    def part(words):
        return Summary(words[0], tokens=words[:1], source_tokens=words, attention=[[1, 0]], p_gen=[0.25])

    sentences = ["go on", "go away", "stay here", "go home"]
    parts = [part(sentences[index].split()) for index in (1, 2, 3)]
    result = Summary("go\nstay", source_sentences=sentences, picks=[3, 1, 2], compressed=parts)
    shown = inspection("\n".join(sentences), result)
    assert [sentence["rank"] for sentence in shown["sentences"]] == [None, 2, 3, 1]
    assert shown["read"] == [(6, 8), (9, 13), (14, 18), (19, 23)]
    assert shown["written"] == [(0, 2), (3, 7)]
    assert np.argmax(shown["attention"], axis=1).tolist() == [0, 2]


def test_a_long_article_packs_small():
    attention = np.random.default_rng(0).dirichlet(np.full(1000, 0.02), size=100).tolist()
    result = Summary("word " * 100, tokens=["word"] * 100, source_tokens=["word"] * 1000, attention=attention)
    assert len(packed(inspection("word " * 1000, result))) < len(json.dumps(attention)) / 100
