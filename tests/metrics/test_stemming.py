import subprocess

import pytest

from summjax.metrics.stemming import nltk_stem, perl_stem, rouge_stemmer
from summjax.metrics.wordnet import irregular_forms

from .generated import generated_words

WORDS = [*generated_words(0, 40_000), "skies", "sky", "dying", "news", "innings", "howe", "proceed", "ties"]


def test_the_script_s_dialect(perl):
    script = (perl.RELEASE / "ROUGE-1.5.5.pl").read_text(encoding="latin-1")
    program = (
        script[script.index("sub stem\n") :] + '\ninitialise(); while (<>) { chomp; print stem($_), "\\n" }'
    )
    words = [word for word in WORDS + list(irregular_forms()) if len(word) > 3 and word.isalnum()]
    done = subprocess.run(
        ["perl", "-e", program], input="\n".join(words), capture_output=True, text=True, check=True
    )
    theirs = dict(zip(words, done.stdout.split(), strict=True))
    assert {word: stem for word, stem in theirs.items() if perl_stem(word) != stem} == {}


def test_nltk_s_dialect():
    stem = pytest.importorskip("nltk.stem.porter").PorterStemmer().stem
    assert [word for word in WORDS + list(irregular_forms()) if nltk_stem(word) != stem(word)] == []


def test_irregular_forms_are_those_of_the_script(perl):
    lists = perl.RELEASE / "data/WordNet-2.0-Exceptions"
    lines = [
        line
        for part in ("noun", "adv", "verb", "adj")
        for line in (lists / f"{part}.exc").read_text().splitlines()
    ]
    ours, theirs = (
        {form: base for form, base in pairs if form.isalnum()}
        for pairs in (irregular_forms().items(), (line.split()[:2] for line in lines))
    )
    assert ours == theirs


def test_short_and_irregular_words_skip_porter():
    words = ["was", "were", "children", "agreement", "accidentally", "better"]
    assert list(map(rouge_stemmer("wordnet"), words)) == ["was", "be", "child", "agreem", "accid", "good"]
