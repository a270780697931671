"""From a dependency tree to triples: one set for each verb, after ClausIE (Del Corro and Gemulla 2013)."""

from collections.abc import Iterator

from summjax.knowledge.phrases import (
    Phrase,
    alternatives,
    described,
    implied,
    is_infinitive,
    is_set_off,
    phrase,
    trimmed,
    without_article,
)
from summjax.knowledge.stance import conditions, hedges, is_asserted, is_condition, is_reporting, negations
from summjax.knowledge.tree import SUBJECTS, Word, position

_NO_CLAUSE = ("aux", "auxpass", "amod", "xcomp", "prep")
_AUXILIARIES = ("aux", "auxpass")
_COMPLEMENTS = ("dobj", "attr", "acomp", "oprd", "dative", "xcomp")
_PREPOSITIONS = ("prep", "agent")
_RELATIVE_PRONOUNS = frozenset(["who", "whom", "which", "that"])
_SHARING_SUBJECT = frozenset(["after", "before", "by", "since", "upon", "while", "despite"])


def read_tree(sentence: list[Word]) -> Iterator[tuple[Phrase, Phrase, Phrase]]:
    for word in sentence:
        for subject, relation, object_ in _stated_by(word, sentence):
            if subject and object_:
                yield without_article(subject), relation, without_article(object_)


def _stated_by(word: Word, sentence: list[Word]) -> Iterator[tuple[Phrase, Phrase, Phrase]]:
    # A word with a subject is a verb, whatever the tagger says.
    if word.dep not in _NO_CLAUSE and (word.tag.startswith("V") or word.first(*SUBJECTS)):
        yield from Clause(word, sentence).triples()
    elif word.dep == "appos" and word.tag.startswith("NN") and word.head.tag.startswith("NN"):
        yield from _apposition(word, sentence)


def _apposition(noun: Word, sentence: list[Word]) -> Iterator[tuple[Phrase, Phrase, Phrase]]:
    """The name is the subject, whether it comes first or second."""
    first, be = described(noun.head, noun, sentence), [implied("are" if noun.tag.endswith("S") else "is")]
    names_it = noun.tag == "NNP" and noun.head.tag != "NNP"
    for second in alternatives(noun, sentence):
        yield (second, be, first) if names_it else (first, be, second)


class Clause:
    """What one verb states: its subjects, and the relations and objects that go with each."""

    def __init__(self, verb: Word, sentence: list[Word]) -> None:
        self._verb, self._sentence = verb, sentence
        self._subject, self._subjects = _subjects(verb, sentence)
        self._relative = verb.first_conjunct() if verb.first_conjunct().dep == "relcl" else None

    def triples(self) -> Iterator[tuple[Phrase, Phrase, Phrase]]:
        if self._subject is None or not is_asserted(self._verb):
            return
        for relation, object_ in self._predicates(self._subject):
            yield from ((subject, relation, object_) for subject in self._subjects)

    def _predicates(self, subject: Word) -> Iterator[tuple[Phrase, Phrase]]:
        """The verb with its object, and that again with each circumstance of place, time or manner."""
        relation, dependents = self._relation(subject)
        dependents = [word for word in dependents if word not in relation and word is not subject]
        objects = self._objects(dependents)
        circumstances = [word for word in dependents if self._is_circumstance(word)]
        circumstances += [word for word in conditions(self._verb) if word not in circumstances]
        is_negated = negations(self._verb) or any(word.dep == "neg" for word in relation)
        # Nothing may be dropped from "did not win in May" or "will win if it rains".
        if is_negated or any(map(is_condition, circumstances)):
            circumstances.sort(key=lambda word: word.index < self._verb.index)
            bases = [(relation, each) for each in objects] or [
                each for word in circumstances[:1] for each in self._through(relation, word)
            ]
            rest = [word for each in circumstances[not objects :] for word in self._phrase(each)]
            yield from ((words, object_ + rest) for words, object_ in bases)
        elif objects:
            reports = any(map(self._is_reported, dependents))  # Circumstances would seem to be the report's.
            additions = [[], *([] if reports else map(self._phrase, circumstances))]
            yield from ((relation, object_ + addition) for object_ in objects for addition in additions)
        else:
            yield from (each for word in circumstances for each in self._through(relation, word))

    def _relation(self, subject: Word) -> tuple[Phrase, list[Word]]:
        """The verb group, and all that depends on it. "Refused to sign" is one relation."""
        verb = self._verb
        relation = sorted({*_verb_group(verb), *_shared_auxiliaries(verb)}, key=position)
        is_bare = not any(word.dep in _AUXILIARIES for word in relation)
        if is_bare and verb.tag == "VBN" and verb.first_conjunct().dep in ("acl", "advcl"):
            relation.insert(0, _implied_be(subject))
        dependents = list(verb.children)
        while (chained := verb.first("xcomp")) and _continues(verb, chained):
            relation += sorted(_verb_group(chained), key=position)
            dependents, verb = dependents + chained.children, chained
        if (following := verb.first("conj")) and following.index == verb.index + 2:  # "Buy and sell stocks".
            dependents += following.having("dobj") if verb.tag == following.tag else []
        return relation, sorted(dependents, key=position)

    def _objects(self, dependents: list[Word]) -> list[Phrase]:
        complements = [word for word in dependents if word.dep in _COMPLEMENTS or self._is_reported(word)]
        if not complements:
            return [self._antecedent()] if self._lacks_object() else []
        first, *others = complements
        rest = [word for other in others for word in self._phrase(other)]
        return [each + rest for each in self._alternatives(first)]

    def _through(self, relation: Phrase, circumstance: Word) -> list[tuple[Phrase, Phrase]]:
        """A verb without an object takes the preposition into the relation: (she, lives in, Rome)."""
        if circumstance.dep in _PREPOSITIONS and (noun := circumstance.first("pobj")):
            preposition = phrase(circumstance, self._sentence, alone=True, without=noun)
            preposition = [word for word in preposition if word.index < noun.index]
            return [(relation + preposition, each) for each in self._alternatives(noun)]
        if self._is_stranded(circumstance):
            return [([*relation, circumstance], self._antecedent())]
        if circumstance.tag == "WRB":
            return [([*relation, implied("in")], self._antecedent())]
        return [(relation, self._phrase(circumstance))]

    def _alternatives(self, head: Word) -> list[Phrase]:
        if self._is_pronoun(head):
            return [self._antecedent()]
        return [self._phrase(head)] if head.dep == "ccomp" else alternatives(head, self._sentence)

    def _phrase(self, head: Word) -> Phrase:
        if head.dep == "ccomp":
            return trimmed(
                head.subtree(lambda word: (word.head, word.dep, word.text) != (head, "mark", "that"))
            )
        if head.tag == "WRB":
            return [implied("in"), *self._antecedent()] if self._relative else []
        if self._is_stranded(head) or any(map(self._is_pronoun, head.having("pobj"))):
            return [head, *self._antecedent()]
        return phrase(head, self._sentence)

    def _antecedent(self) -> Phrase:
        return described(self._relative.head, self._relative, self._sentence) if self._relative else []

    def _is_pronoun(self, word: Word) -> bool:
        return (
            self._relative is not None and word.text in _RELATIVE_PRONOUNS and word.index < self._verb.index
        )

    def _is_stranded(self, word: Word) -> bool:
        """As in "the town she grew up in"."""
        return self._relative is not None and word.dep in _PREPOSITIONS and not word.children

    def _lacks_object(self) -> bool:
        """As in "the book she wrote"."""
        verb, subject = self._verb, self._verb.first("nsubj")
        return (
            verb is self._relative
            and subject is not None
            and subject.subtree()[0].tag not in ("WDT", "WP", "WP$")
            and not self._is_pronoun(subject)
            and not any(map(self._is_stranded, verb.children))
            and not any(word.index < subject.index for word in verb.having("advmod", "prep"))
        )

    def _is_reported(self, word: Word) -> bool:
        """Before its verb, the parser's complement is a quotation or else just the clause before a comma."""
        return word.dep == "ccomp" and (word.index > word.head.index or is_reporting(word.head))

    def _is_circumstance(self, word: Word) -> bool:
        if word.dep == "advcl":
            follows = word.index > self._verb.index and not is_set_off(word, self._sentence)
            return follows or is_infinitive(word) or is_condition(word)
        if word.dep == "advmod":
            is_pronoun = self._relative is not None and word.text in ("where", "when")
            return is_pronoun or word.index > self._verb.index
        return word.dep in (*_PREPOSITIONS, "npadvmod")


def _subjects(verb: Word, sentence: list[Word]) -> tuple[Word | None, list[Phrase]]:
    """The head of the verb's subject, which may stand in another clause, and a phrase for each conjunct."""
    first, own = verb.first_conjunct(), verb.first(*SUBJECTS)
    if own and first.dep == "relcl":
        antecedent, words = described(first.head, first, sentence), phrase(own, sentence)
        if own.text in _RELATIVE_PRONOUNS:
            return own, [antecedent]
        if words and words[0].text == "whose":
            return own, [[*antecedent, implied("'s"), *words[1:]]]
    if is_infinitive(verb) or (own and own.tag in ("WDT", "WP")):
        return None, []
    if own:
        return own, alternatives(own, sentence)
    if verb.dep == "acl":
        return verb.head, [described(verb.head, verb, sentence)]
    if verb.dep in ("conj", "advcl") or (verb.dep in ("dep", "ccomp") and verb.tag in ("VBD", "VBZ")):
        return _subjects(verb.head, sentence)
    if verb.dep == "pcomp" and verb.head.text in _SHARING_SUBJECT:
        return _subjects(verb.head.head, sentence) if verb.head.head is not verb.head else (None, [])
    return None, []


def _verb_group(verb: Word) -> Phrase:
    def is_plain_adverb(word: Word) -> bool:
        return word.dep == "advmod" and word.tag != "WRB" and word.index == verb.index - 1

    adverbs = [word for child in filter(is_plain_adverb, verb.children) for word in child.subtree()]
    return list({verb, *verb.having(*_AUXILIARIES, "prt"), *negations(verb), *hedges(verb), *adverbs})


def _shared_auxiliaries(verb: Word) -> Phrase:
    """ "Did not" holds for both verbs of "did not eat or drink"."""
    if verb.dep != "conj" or verb.first(*SUBJECTS, *_AUXILIARIES):
        return []
    lender = verb.head
    while lender.dep == "conj" and not lender.first(*_AUXILIARIES):
        lender = lender.head
    if verb.tag != lender.tag or verb.tag not in ("VB", "VBN", "VBG"):
        return []
    contrasted = any(link.text == "but" for link in verb.head.having("cc"))
    return lender.having(*_AUXILIARIES) + ([] if contrasted or verb.first("neg") else lender.having("neg"))


def _continues(verb: Word, chained: Word) -> bool:
    return (
        chained.tag.startswith("V")
        and not verb.first("dobj", "acomp", "attr")
        and not chained.first(*SUBJECTS)
        and chained.first(*_COMPLEMENTS, *_PREPOSITIONS, "ccomp") is not None
    )


def _implied_be(subject: Word) -> Word:
    root = [subject, *subject.ancestors()][-1]
    is_past = any(word.tag == "VBD" for word in [root, *root.having(*_AUXILIARIES)])
    singular, plural = ("was", "were") if is_past else ("is", "are")
    return implied(plural if subject.tag in ("NNS", "NNPS") or subject.text in ("we", "they") else singular)
