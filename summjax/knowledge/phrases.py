"""The words of a subject or an object."""

from summjax.knowledge.tree import Word

Phrase = list[Word]

_PUNCTUATION = frozenset([",", ".", ":", "HYPH", "NFP"])
_PAIRED = (("``", "''"), ("-LRB-", "-RRB-"))
_BREAKS = frozenset([",", "(", ")", ":", "--", "—", "–"])
_ARTICLES = frozenset(["the", "a", "an"])
_QUANTITIES = frozenset(["few", "little"])  # They mean something else without their article.
_MOST_CONJUNCTS = 12


def implied(text: str) -> Word:
    """A word that the sentence means but does not have."""
    return Word(-1, text, "", "")


def phrase(head: Word, sentence: list[Word], *, alone: bool = False, without: Word | None = None) -> Phrase:
    """Leaves out the asides that make triples of their own and, if `alone`, the head's conjuncts."""

    def belongs(word: Word) -> bool:
        if word is without or (alone and word.head is head and word.dep in ("conj", "cc", "preconj")):
            return False
        if word.dep in ("appos", "acl"):
            return not is_set_off(word, sentence)
        return is_infinitive(word) if word.dep == "relcl" else word.dep != "parataxis"

    words = head.subtree(belongs)
    gaps = set(range(words[0].index, words[-1].index)) - {word.index for word in words}
    orphans = {index for gap in gaps for index in (gap - 1, gap + 1) if sentence[index].text in _BREAKS}
    return trimmed([word for word in words if word.index not in orphans])


def alternatives(head: Word, sentence: list[Word]) -> list[Phrase]:
    """A phrase for each of "A, B and C". What holds for "A or B" or "between A and B" holds for neither."""
    conjuncts = [head]
    for word in conjuncts:
        conjuncts += word.having("conj")
    links = {link.text for word in conjuncts for link in word.having("cc", "neg")}
    if links - {"and", "as"} or head.head.text in ("between", "among") or len(conjuncts) > _MOST_CONJUNCTS:
        return [phrase(head, sentence)]
    return [phrase(word, sentence, alone=True) for word in conjuncts]


def described(noun: Word, description: Word, sentence: list[Word]) -> Phrase:
    """What a relative clause, a participle or an apposition is about: the name, if there is one."""
    if noun.dep == "appos" and noun.head.tag.startswith("NNP") and not noun.tag.startswith("NNP"):
        return phrase(noun.head, sentence, alone=True, without=noun)
    return phrase(noun, sentence, alone=True, without=description)


def is_set_off(word: Word, sentence: list[Word]) -> bool:
    first = word.subtree()[0].index
    return any(each.text in _BREAKS for each in sentence[max(first - 1, 0) : first + 1])


def is_infinitive(verb: Word) -> bool:
    return any(child.tag == "TO" for child in verb.having("aux"))


def trimmed(words: Phrase) -> Phrase:
    """Without punctuation at its ends, or quotes and brackets that have lost their partner."""
    tags = [word.tag for word in words]
    for pair in _PAIRED:
        if tags.count(pair[0]) != tags.count(pair[1]):
            words = [word for word in words if word.tag not in pair]
    solid = [place for place, word in enumerate(words) if word.tag not in _PUNCTUATION and word.dep != "cc"]
    return words[solid[0] : solid[-1] + 1] if solid else []


def without_article(words: Phrase) -> Phrase:
    """So that "a train" and "the train" are one thing."""
    has_article = len(words) > 1 and words[0].text in _ARTICLES and words[1].text not in _QUANTITIES
    return words[1:] if has_article else words
