"""Inconsistent claims: each function gives the ways to make one kind of error in a consistent claim."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from typing import TYPE_CHECKING

from summjax.facts.drafts import Draft
from summjax.facts.parsing import FINITE, SUBJECTS, child, noun_phrase, subject_of

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

Corruption = Callable[[Sequence["Token"], Sequence["Doc"]], Iterator[Draft]]
"""Takes the claim's words and the source's sentences."""

_NAMES = frozenset({"PERSON", "ORG", "GPE", "LOC", "NORP", "FAC", "PRODUCT", "EVENT", "WORK_OF_ART"})
_NUMBERS = frozenset({"PERCENT", "MONEY", "QUANTITY", "CARDINAL"})
_DATES = frozenset({"DATE", "TIME"})
# Not "I" or "we": a summary rightly turns a speaker's "I" into "she".
_PRONOUNS = {
    "subject": ("he", "she", "they"),
    "object": ("him", "her", "them"),
    "possessive": ("his", "her", "their"),
    "reflexive": ("himself", "herself", "themselves"),
}
_AUXILIARIES = frozenset(
    {"is", "are", "was", "were", "have", "has", "had", "do", "does", "did"}
    | {"can", "could", "may", "might", "must", "shall", "should", "will", "would"}
)
_SPELT = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_DIGITS = {word: str(number) for number, word in enumerate(_SPELT, start=1)}
_CLIPPED = {"ca": "can", "wo": "will", "sha": "shall"}
_NOT = frozenset({"not", "n't", "n’t"})
_ARGUMENTS = SUBJECTS | {"dobj", "attr", "pobj"}
_LONGEST_PHRASE = 8
_SUBJECT_WEIGHT = 3  # Summarizers get subjects wrong more often than objects,
_NEAR_WEIGHT = 5  # and mix up the parts of one sentence more often than those of two.


def swapped_entities(types: Set[str], words: Sequence["Token"], source: Sequence["Doc"]) -> Iterator[Draft]:
    """An entity gives way to one of its type, with no word of the claim, lest it name the same thing."""
    others = [entity for doc in source for entity in doc.ents]
    for start, word in enumerate(words):
        if word.ent_iob_ != "B" or word.ent_type_ not in types:
            continue
        own = [word, *itertools.takewhile(lambda each: each.ent_iob_ == "I", words[start + 1 :])]
        for other in others:
            if other.label_ == word.ent_type_ and _differ(words, other):
                yield Draft.replacing(words, start, start + len(own), list(other))


def swapped_pronouns(words: Sequence["Token"], source: Sequence["Doc"]) -> Iterator[Draft]:
    for place, word in enumerate(words):
        kinds = [kind for kind, forms in _PRONOUNS.items() if word.lower_ in forms]
        if kinds:  # "Her" is of two.
            forms = _PRONOUNS[kinds[-1] if word.tag_ == "PRP$" else kinds[0]]
            for other in forms:
                if other != word.lower_:
                    yield Draft.replacing(words, place, place + 1, [other])


def negations(words: Sequence["Token"], source: Sequence["Doc"]) -> Iterator[Draft]:
    for place, (word, after) in enumerate(itertools.pairwise(words)):
        verb = _CLIPPED.get(word.lower_, word.lower_)
        if verb not in _AUXILIARIES or not word.tag_.startswith(("VB", "MD")):
            continue
        if after.lower_ in _NOT:
            yield Draft.replacing(words, place, place + 2, [verb])
        elif not child(word.head, "neg") and not child(word, "neg"):
            yield Draft.replacing(words, place, place + 1, [word, "not"])


def swapped_phrases(words: Sequence["Token"], source: Sequence["Doc"]) -> Iterator[Draft]:
    """A subject or an object gives way to a noun phrase that the claim lacks, mostly of the same sentence."""
    own = words[-1].doc
    others = [token for doc in dict.fromkeys([own, *source]) for token in doc if _is_argument(token)]
    for noun in filter(_is_argument, words):
        start, stop = _extent(noun, words)
        for other in others:
            phrase = noun_phrase(other)
            if len(phrase) > _LONGEST_PHRASE or _are_equated(noun, other) or not _differ([noun], phrase):
                continue
            if _differ([*words[:start], *words[stop:]], [other]):
                weight = _SUBJECT_WEIGHT ** (noun.dep_ in SUBJECTS) * _NEAR_WEIGHT ** (other.doc is own)
                yield from [Draft.replacing(words, start, stop, phrase)] * weight


def swapped_roles(words: Sequence["Token"], source: Sequence["Doc"]) -> Iterator[Draft]:
    """A subject and a later noun phrase change places: "Argentina beat Germany"."""
    for subject, other in itertools.combinations(filter(_is_argument, words), 2):
        (start, stop), (other_start, other_stop) = _extent(subject, words), _extent(other, words)
        first, between, second = words[start:stop], words[stop:other_start], words[other_start:other_stop]
        is_alike = subject.ent_type_ == other.ent_type_ or other.head == subject.head
        acts_on_it = subject.dep_ in SUBJECTS and subject.head in between and not _are_equated(subject, other)
        if acts_on_it and is_alike and _differ(first, second):
            yield Draft.replacing(words, start, other_stop, [*second, *between, *first])


def splices(words: Sequence["Token"], source: Sequence["Doc"]) -> Iterator[Draft]:
    """The claim goes on with what the source says of something else, from a verb or a preposition on."""
    own, stop = words[-1].doc, [token for token in words[-1:] if token.text == "."]
    tokens = [token for doc in dict.fromkeys([own, *source]) for token in doc]
    for place, word in enumerate(words[1:], start=1):
        for other in tokens:
            if other in words[: place + 1] or not _can_follow(word, other):
                continue
            head = other.head if other.dep_.startswith("aux") else other
            whole = other.doc[other.i : head.right_edge.i + 1]
            ending = list(itertools.takewhile(lambda token: token.text == "-" or not token.is_punct, whole))
            if (
                len(ending) > 2
                and _differ(words[:place], ending[1:])
                and word.nbor().lower_ != ending[1].lower_
            ):
                draft = Draft([*words[:place], *ending, *stop], range(place - 1, place + 2))
                yield from [draft] * _NEAR_WEIGHT ** (2 * (other.doc is own))


def _can_follow(word: "Token", other: "Token") -> bool:
    if word.i + 1 == len(word.doc):
        return False
    if word.tag_ in FINITE and other.tag_ in FINITE:
        own, theirs = subject_of(word), subject_of(other)
        if not (own and theirs) or word.i < own.i or not theirs.tag_.startswith("NN"):
            return False
        agrees = word.tag_ == other.tag_ or {word.tag_, other.tag_} != {"VBP", "VBZ"}
        same_person = own.tag_ == "PRP" and theirs.ent_type_ == "PERSON"
        return agrees and not same_person and _differ(noun_phrase(own), noun_phrase(theirs))
    return (
        word.dep_ == other.dep_ == "prep"
        and word.lower_ == other.lower_
        and word.head.i < word.i
        and word.head.lower_ != other.head.lower_
        and other.head not in word.ancestors
    )


def _extent(noun: "Token", words: Sequence["Token"]) -> tuple[int, int]:
    """Where the noun and all that depends on it start and stop."""
    below = set(noun.subtree)
    places = [place for place, word in enumerate(words) if word in below]
    return places[0], places[-1] + 1


def _are_equated(noun: "Token", other: "Token") -> bool:
    return noun.head == other.head and "attr" in (noun.dep_, other.dep_)


def _is_argument(token: "Token") -> bool:
    is_noun = token.tag_.startswith("NN") and token.ent_type_ not in _DATES
    return is_noun and token.dep_ in _ARGUMENTS


def _differ(ours: Iterable["Token"], theirs: Iterable["Token"]) -> bool:
    """Whether they have no telling word in common."""

    def telling(words: Iterable["Token"]) -> set[str]:
        kept = (word.lower_ for word in words if word.like_num or not (word.is_stop or word.is_punct))
        return {_DIGITS.get(word, word) for word in kept}

    other = telling(theirs)
    return bool(other) and telling(ours).isdisjoint(other)


CORRUPTIONS: dict[str, Corruption] = {
    "entity": functools.partial(swapped_entities, _NAMES),
    "number": functools.partial(swapped_entities, _NUMBERS),
    "date": functools.partial(swapped_entities, _DATES),
    "pronoun": swapped_pronouns,
    "negation": negations,
    "phrase": swapped_phrases,
    "roles": swapped_roles,
    "splice": splices,
}
