"""Consistent claims as a summarizer writes them: one clause of a sentence, less some of its details."""

import itertools
import random
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from summjax.facts.parsing import FINITE, SUBJECTS, child, noun_phrase, subject_of
from summjax.knowledge.stance import is_asserted
from summjax.knowledge.tree import Word, link

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

_LEAST_WORDS = 5
_DROP_CHANCE = 0.65
_NAMING_CHANCE = 0.6
_REPORTING = frozenset(
    {"said", "says", "say", "told", "tells", "announced", "confirmed", "reported", "reports", "added"}
    | {"noted", "explained", "wrote", "revealed", "admitted", "found", "showed", "shows"}
)
_FACTUAL_LINKS = frozenset({"after", "when", "because", "although", "though", "while", "since", "as"})
_NEGATIVE = frozenset({"no", "nobody", "none", "nothing", "neither", "until"})
_REFUSING = ("fail", "refus", "declin", "unable")
_PEOPLE = frozenset(
    {"man", "woman", "boy", "girl", "husband", "wife", "boyfriend", "girlfriend", "friend"}
    | {"father", "mother", "son", "daughter", "brother", "sister"}
)
_IDLE_ADVERBS = frozenset({"also", "now", "still", "just", "then", "already", "however", "even", "later"})
_COMPLEMENTS = frozenset({"dobj", "attr", "acomp", "prep", "agent", "xcomp"})
_HEDGES = frozenset(
    {"former", "alleged", "suspected", "possible", "potential", "fake", "few", "first", "last"}
)


def shortened(sentence: "Doc", earlier: Sequence["Doc"], chance: random.Random) -> list["Token"]:
    """The whole sentence if nothing shorter can be said. A person may get a name from `earlier` ones."""
    clauses = list(_clauses(sentence[:].root, chance)) if _is_plain(sentence) else []
    words = chance.choice(clauses) if clauses else []
    if sum(not word.is_punct for word in words) < _LEAST_WORDS:
        return list(sentence)
    words = _tidied(_named(words, earlier) if chance.random() < _NAMING_CHANCE else words)
    return words + [token for token in sentence[-2:] if token.text == "." and token not in words]


def _is_plain(sentence: "Doc") -> bool:
    """Under a doubt, a condition, a question or "nobody", a part can say more than the whole."""
    words = [Word(token.i, token.lower_, token.tag_, token.dep_) for token in sentence]
    return not any(
        word.text in _NEGATIVE or word.text.startswith(_REFUSING) or not is_asserted(word)
        for word in link(words, [token.head.i for token in sentence])
    )


def _clauses(root: "Token", chance: random.Random) -> Iterator[list["Token"]]:
    """Each that the sentence asserts."""
    if child(root, *SUBJECTS):
        yield _attribution_first(root, _pruned(root, chance))
    if child(root, "neg"):
        return
    for verb in root.children:
        if (child(verb, "aux", "auxpass") or verb).tag_ not in FINITE:
            continue
        if verb.dep_ == "ccomp" and root.lower_ in _REPORTING:
            yield from _clauses(verb, chance)
        elif verb.dep_ == "advcl" and root.tag_ in ("VBD", "VBN") and child(verb, *SUBJECTS):
            if verb.left_edge.lower_ in _FACTUAL_LINKS:
                yield [word for word in _pruned(verb, chance) if word != verb.left_edge]
        elif verb.dep_ == "conj" and (joint := child(root, "cc")) and joint.lower_ in ("and", "but"):
            if child(verb, *SUBJECTS):
                yield _pruned(verb, chance)
            elif verb.tag_ in FINITE and (subject := subject_of(verb)):
                yield noun_phrase(subject) + _pruned(verb, chance)
    for verb in root.subtree:
        is_aside = verb.dep_ == "relcl" and _is_set_off(verb) and verb.head.tag_.startswith("NN")
        if (
            is_aside
            and verb.left_edge == child(verb, *SUBJECTS)
            and verb.left_edge.lower_ in ("who", "which")
        ):
            yield noun_phrase(verb.head) + _pruned(verb, chance)[1:]


def _pruned(head: "Token", chance: random.Random) -> list["Token"]:
    dropped: set[Token] = {each for each in head.lefts if each.dep_ in ("cc", "mark", "intj")}
    for token in head.subtree:
        if _is_optional(token) and chance.random() < _DROP_CHANCE:
            dropped.add(token)
            if token.dep_ == "conj":
                dropped.update(each for each in token.head.rights if each.dep_ == "cc")
    gone = {word for token in dropped for word in token.subtree}
    return [word for word in head.subtree if word not in gone]


def _is_optional(token: "Token") -> bool:
    head, is_fronted = token.head, token.i < token.head.i
    if token.dep_ in ("appos", "parataxis"):
        return _is_set_off(token) or token.left_edge.is_bracket
    if any(child(above, "neg") for above in token.ancestors):
        return False  # "Did not go on Monday" says less than "did not go".
    match token.dep_:
        case "relcl" | "acl":
            return _is_set_off(token)
        case "advcl" | "npadvmod":
            return head.tag_.startswith("VB")
        case "conj":
            return token.tag_.startswith("VB") and not any(each.lower_ == "or" for each in head.rights)
        case "advmod":
            return token.lower_ in _IDLE_ADVERBS
        case "amod":
            return token.tag_ == "JJ" and not token.ent_type and token.lower_ not in _HEDGES
        case "det":
            return token.lower_ in ("the", "a", "an") and head.dep_ in SUBJECTS and token.i < 2
        case "prep" if head.tag_.startswith("VB"):
            return is_fronted or any(each.i < token.i and each.dep_ in _COMPLEMENTS for each in head.rights)
        case "prep":
            return token.lower_ in ("in", "at", "on", "near", "during") and head.dep_ in ("dobj", "pobj")
    return False


def _is_set_off(token: "Token") -> bool:
    return token.left_edge.i > 0 and token.left_edge.nbor(-1).text == ","


def _attribution_first(root: "Token", words: list["Token"]) -> list["Token"]:
    """Turns "it rained, she said" into "she said it rained"."""
    report, subject = child(root, "ccomp"), child(root, *SUBJECTS)
    if not (report and subject and root.lower_ in _REPORTING and report.i < subject.i < root.i):
        return words
    return [*noun_phrase(subject), root, *(word for word in words if word.i <= report.right_edge.i)]


def _named(words: list["Token"], earlier: Sequence["Doc"]) -> list["Token"]:
    """The first subject by its full name: for a surname, or for a pronoun after a sentence about someone."""
    place, subject = next(((n, word) for n, word in enumerate(words) if word.dep_ in SUBJECTS), (0, None))
    if subject is None or subject.n_lefts:
        return words
    if subject.lower_ in ("he", "she") and earlier and _is_about_one(earlier[-1]):
        subject = child(earlier[-1][:].root, *SUBJECTS)
    people = (entity for doc in earlier for entity in doc.ents if entity.label_ == "PERSON")
    name = next((person for person in people if subject and person[-1].lower_ == subject.lower_), None)
    return [*words[:place], *name, *words[place + 1 :]] if name else words


def _is_about_one(sentence: "Doc") -> bool:
    named = sum(entity.label_ == "PERSON" for entity in sentence.ents)
    return named == 1 and not any(token.lower_ in _PEOPLE for token in sentence)


def _tidied(words: list["Token"]) -> list["Token"]:
    """Without the punctuation that belonged to what is gone."""
    for is_kind in (lambda word: word.text in '"“”', lambda word: word.is_bracket):
        if sum(map(is_kind, words)) % 2:
            words = [word for word in words if not is_kind(word)]
    kept = set(words)

    def is_stranded(word: "Token") -> bool:
        neighbours = word.doc[max(word.i - 1, 0) : word.i + 2]
        return word.is_punct and not (word.is_quote or word.is_bracket) and not kept.issuperset(neighbours)

    words = [word for word in words if not is_stranded(word)]
    return list(itertools.dropwhile(lambda word: word.text in (".", ",", ";", ":", "--"), words[::-1]))[::-1]
