"""From a dependency tree to triples: one set for each verb, after ClausIE (Del Corro and Gemulla 2013)."""

from collections.abc import Iterator

from summjax.knowledge.clauses import Clause
from summjax.knowledge.phrases import Phrase, alternatives, described, implied, without_article
from summjax.knowledge.tree import SUBJECTS, Word

_NO_CLAUSE = ("aux", "auxpass", "amod", "xcomp", "prep")


def read_tree(sentence: list[Word]) -> Iterator[tuple[Phrase, Phrase, Phrase]]:
    for word in sentence:
        for subject, relation, object_ in _stated_by(word, sentence):
            if subject and object_:
                yield without_article(subject), relation, without_article(object_)


def _stated_by(word: Word, sentence: list[Word]) -> Iterator[tuple[Phrase, Phrase, Phrase]]:
    # A word with a subject is a verb, whatever the tagger says.
    if word.role not in _NO_CLAUSE and (word.tag.startswith("V") or word.first(*SUBJECTS)):
        yield from Clause(word, sentence).triples()
    elif word.role == "appos" and word.tag.startswith("NN") and word.head.tag.startswith("NN"):
        yield from _apposition(word, sentence)


def _apposition(noun: Word, sentence: list[Word]) -> Iterator[tuple[Phrase, Phrase, Phrase]]:
    """The name is the subject, whether it comes first or second."""
    first, be = described(noun.head, noun, sentence), [implied("are" if noun.tag.endswith("S") else "is")]
    names_it = noun.tag == "NNP" and noun.head.tag != "NNP"
    for second in alternatives(noun, sentence):
        yield (second, be, first) if names_it else (first, be, second)
