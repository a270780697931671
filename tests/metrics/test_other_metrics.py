"""BLEU, METEOR and CIDEr-D against their reference implementations."""

import shutil
import unicodedata
from pathlib import Path

import numpy as np
import pytest
import sacrebleu

from summjax.metrics import score, wordnet

from .generated import generated_pairs

DEBIAN_WORDNET = Path("/usr/share/wordnet")


@pytest.fixture(params=["generated", "gigaword", "cnndm"])
def tokenized_pairs(request):
    if request.param == "generated":
        return generated_pairs(2, 200, ascii_only=True)
    read = request.getfixturevalue("real_pairs")
    if request.param == "gigaword":
        return read("system_outputs/gigaword_zhou2019/contextual_match.txt.xz", "gigaword/test.jsonl.xz", 2)
    return read(*(f"system_outputs/cnndm_see2017/{name}.jsonl.xz" for name in ("baseline", "reference")), 60)


@pytest.fixture(scope="module")
def nltk_wordnet(tmp_path_factory):
    nltk = pytest.importorskip("nltk")
    if not (DEBIAN_WORDNET / "index.sense").exists():
        pytest.skip("wordnet-base and wordnet-sense-index are not installed")

    class Reader(nltk.corpus.reader.WordNetCorpusReader):
        def map_wn(self, version="wordnet"):  # Only translations need this, and it wants a download.
            return None

    root = tmp_path_factory.mktemp("nltk_data")
    folder = shutil.copytree(
        DEBIAN_WORDNET, root / "corpora/wordnet", ignore=shutil.ignore_patterns("bin", "wnres")
    )
    (folder / "lexnames").write_text("".join(f"{number} unused 0\n" for number in range(45)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(nltk.data, "path", [str(root)])
        with pytest.warns(UserWarning, match="multilingual"):
            reader = Reader(str(folder), None)
        yield reader


def test_meteor_equals_nltk(tokenized_pairs, nltk_wordnet):
    from nltk.translate.meteor_score import meteor_score

    theirs = [
        meteor_score([text.split() for text in texts], summary.split(), wordnet=nltk_wordnet)
        for summary, texts in zip(*tokenized_pairs, strict=True)
    ]
    assert score(*tokenized_pairs, metrics="meteor")["meteor"]["score"] == pytest.approx(
        100 * np.mean(theirs), abs=1e-9
    )


def test_synonyms_equal_nltk(nltk_wordnet):
    for word in [
        *sorted(nltk_wordnet.all_lemma_names())[::150],
        *list(wordnet.irregular_forms())[::20],
        "boxes",
        "wider",
    ]:
        theirs = {lemma.name() for sense in nltk_wordnet.synsets(word) for lemma in sense.lemmas()}
        assert wordnet.synonyms(word) == {name for name in theirs if "_" not in name} | {word}


@pytest.mark.parametrize("summary", ["the car runs fast", "the cars running fast", "the auto runs fast"])
def test_meteor_links_exact_words_stems_and_synonyms(summary):
    result = score([summary], ["the car runs fast"], metrics="meteor")
    assert result["meteor"]["score"] == pytest.approx(100 * (1 - 0.5 / 4**3))


def test_cider_equals_pycocoevalcap(tokenized_pairs):
    cider = pytest.importorskip("pycocoevalcap.cider.cider").Cider()
    summaries, references = tokenized_pairs
    theirs, _ = cider.compute_score(
        {k: [text.lower() for text in texts] for k, texts in enumerate(references)},
        {k: [text.lower()] for k, text in enumerate(summaries)},
    )
    assert score(summaries, references, metrics="cider")["cider"]["score"] == pytest.approx(
        100 * theirs, abs=1e-9
    )


def test_cider_of_one_example_is_explained(caplog):
    assert score(["a b"], ["a b"], metrics="cider")["cider"]["score"] == 0
    assert "one example scores 0" in caplog.text


def test_punctuation_is_split_off_in_ordinary_text():
    raw = (
        ["Rain hits Wales, the U.S. says", "Shares fall."],
        ["Wales hit by rain.", "Shares fall, then rise."],
    )
    spaced = (
        ["rain hits wales , the u.s . says", "shares fall ."],
        ["wales hit by rain .", "shares fall , then rise ."],
    )
    ours, expected = (score(*pair, metrics="meteor,cider") for pair in (raw, spaced))
    assert (ours["meteor"], ours["cider"]) == (expected["meteor"], expected["cider"])
    assert (ours["settings"]["meteor_tokenizer"], expected["settings"]["meteor_tokenizer"]) == (
        "punctuation",
        "spaces",
    )


def test_chinese_is_scored_by_character():
    result = score(["北京今天下雨", "股市大涨"], ["北京今天下雪", "股市大跌"], metrics="bleu,meteor,cider")
    theirs = sacrebleu.corpus_bleu(
        ["北京今天下雨", "股市大涨"], [["北京今天下雪", "股市大跌"]], tokenize="zh"
    )
    assert result["bleu"]["score"] == pytest.approx(theirs.score)
    assert result["meteor"]["score"] == pytest.approx(
        50 * (5 / 6 * (1 - 0.5 / 5**3) + 3 / 4 * (1 - 0.5 / 3**3))
    )
    assert result["cider"]["score"] > 100


def test_accents_count_the_same_however_they_are_encoded():
    composed = ["un café très chaud", "un été sec"]
    decomposed = [unicodedata.normalize("NFD", text) for text in composed]
    metrics = "rouge,bleu,meteor,cider"
    assert score(decomposed, composed, metrics=metrics) == score(composed, composed, metrics=metrics)


def test_bleu_equals_sacrebleu(tokenized_pairs):
    summaries, references = tokenized_pairs
    streams = [[texts[k] if k < len(texts) else None for texts in references] for k in range(3)]
    ours = score(summaries, references, metrics="bleu")["bleu"]
    assert ours["score"] == pytest.approx(
        sacrebleu.corpus_bleu(summaries, streams, force=True).score, abs=1e-9
    )
    assert ours["score_interval"][0] < ours["score"] < ours["score_interval"][1]
