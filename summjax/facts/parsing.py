"""Sentences with their syntax and their named entities, whether or not they have capitals."""

import collections
from collections.abc import Sequence
from typing import TYPE_CHECKING

from summjax.knowledge.parsing import pipeline

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

FINITE = frozenset({"VBD", "VBP", "VBZ", "MD"})
SUBJECTS = frozenset({"nsubj", "nsubjpass"})


def parse(sentences: Sequence[str], *, cased: bool) -> list["Doc"]:
    """The sentences of one source."""
    from spacy.tokens import Doc, Span

    syntax, entities = pipeline("tagger", "parser"), pipeline("ner")
    docs = [syntax.make_doc(sentence) for sentence in sentences]
    for token in (token for doc in docs for token in doc[1:]):
        token.is_sent_start = False
    docs = list(syntax.pipe(docs))
    # The entity model leans on capitals more than the tagger does, so it gets those that the tags imply.
    names = set() if cased else _proper_nouns(docs)
    copies = (
        Doc(
            entities.vocab,
            [token.text.title() if token.lower_ in names else token.text for token in doc],
            [bool(token.whitespace_) for token in doc],
        )
        for doc in docs
    )
    for doc, copy in zip(docs, entities.pipe(copies), strict=True):
        doc.set_ents([Span(doc, each.start, each.end, each.label_) for each in copy.ents])
    return docs


def child(head: "Token", *relations: str) -> "Token | None":
    return next((each for each in head.children if each.dep_ in relations), None)


def subject_of(verb: "Token") -> "Token | None":
    """Its own, or the one that it shares with an earlier verb."""
    while not (subject := child(verb, *SUBJECTS)) and verb.dep_ in ("conj", "aux", "auxpass", "xcomp"):
        verb = verb.head
    return subject


def noun_phrase(noun: "Token") -> list["Token"]:
    """The noun, what stands before it, and an "of" phrase after it."""
    of = next((each for each in noun.rights if each.lower_ == "of"), None)
    last = (of and child(of, "pobj")) or noun
    return list(noun.doc[noun.left_edge.i : max(last.i, noun.i) + 1])


def _proper_nouns(docs: Sequence["Doc"]) -> set[str]:
    votes = collections.Counter[str]()
    for token in (token for doc in docs for token in doc):
        votes[token.lower_] += 1 if token.tag_.startswith("NNP") else -1
    return {word for word, balance in votes.items() if balance >= 0}
