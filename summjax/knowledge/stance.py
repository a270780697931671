"""Whether a sentence affirms what a verb says, denies it, or only asks or supposes it."""

from summjax.knowledge.tree import SUBJECTS, Word

_CONDITIONS = frozenset(["if", "unless", "whether"])
_INVERTED_CONDITIONS = frozenset(["had", "should", "were"])
_LIMITING = frozenset(["neither", "rarely", "seldom", "hardly", "scarcely", "barely"])
_HEDGING = frozenset(["allegedly", "supposedly", "falsely", "wrongly"])
_DOUBTING = ("deny", "denie", "doubt", "disput", "reject", "dismiss", "hope", "hoping", "wish", "pretend")
_DOUBTFUL = frozenset(["false", "untrue", "unlikely", "doubtful", "possible", "impossible", "unclear"])
_NOBODY = frozenset(["nobody", "none", "nothing"])
_KNOWING = ("know", "knew", "realiz", "realis", "notic", "regret")  # "Did not know that" denies nothing.
_REPORTING = (
    *("say", "said", "tell", "told", "add", "writ", "wrote"),
    *("note", "explain", "report", "ask", "argu"),
)


def is_asserted(verb: Word) -> bool:
    """A relative clause is, even in a question: "Did the man who bought the farm sell it?"."""
    first = verb.first_conjunct()
    if is_condition(first) or _is_question(first) or _is_question(verb):
        return False
    if first.role == "ccomp" or (first.role == "acl" and first.first("mark")):
        return not _doubts(first.head, first) and is_asserted(first.head)
    return True


def negations(verb: Word) -> list[Word]:
    """The words without which the verb would say the opposite, wherever they stand."""
    adverbs = [word for word in verb.having("advmod", "preconj") if _is_limiting(word)]
    own = verb.having("neg") + [word for adverb in adverbs for word in adverb.subtree()]
    if verb.role != "conj":
        return own
    links = {link.text: link for link in verb.head.having("cc") if link.index < verb.index}
    if "nor" in links:
        return [links["nor"], *own]
    if "or" in links and not (own or verb.first(*SUBJECTS, "aux", "auxpass")):  # "Never signed or paid".
        return negations(verb.head)
    return own


def hedges(verb: Word) -> list[Word]:
    return [word for word in verb.having("advmod") if word.text in _HEDGING]


def conditions(verb: Word) -> list[Word]:
    """Those before the first of several verbs hold for all: "If it rains, we stay and read"."""
    first = verb.first_conjunct()
    shared = [] if first is verb else [word for word in first.children if word.index < first.index]
    return [word for word in shared + verb.children if word.role == "advcl" and is_condition(word)]


def is_condition(verb: Word) -> bool:
    if any(mark.text in _CONDITIONS for mark in verb.having("mark")):
        return True
    opening = verb.subtree()[0] if verb.role == "advcl" and verb.first(*SUBJECTS) else None
    return opening is not None and opening.text in _INVERTED_CONDITIONS  # "Had they scored, ...".


def is_reporting(verb: Word) -> bool:
    return verb.text.startswith(_REPORTING)


def _is_question(verb: Word) -> bool:
    """The mark that ends a quoted question may hang from "asked"."""
    quotes_it = is_reporting(verb) and verb.first("ccomp") and not verb.first("aux")
    return not quotes_it and any(mark.text == "?" for mark in verb.having("punct"))


def _is_limiting(adverb: Word) -> bool:
    is_no_longer = adverb.text in ("longer", "more") and any(word.text == "no" for word in adverb.children)
    return is_no_longer or adverb.text in _LIMITING


def _doubts(governor: Word, clause: Word) -> bool:
    """Of a verb, or of a noun as in "denied the claim that" and "no evidence that"."""
    if governor.text.startswith(_DOUBTING) or (clause.role == "acl" and _doubts_its_object(governor)):
        return True
    if clause.index < governor.index or governor.text.startswith(_KNOWING):
        return False
    return (
        bool(negations(governor) or hedges(governor))
        or any(word.text in _DOUBTFUL for word in governor.having("acomp", "amod"))
        or any(map(_is_nothing, [governor, *governor.having(*SUBJECTS)]))
    )


def _doubts_its_object(noun: Word) -> bool:
    return noun.role in ("dobj", "attr") and (
        noun.head.text.startswith(_DOUBTING) or bool(negations(noun.head))
    )


def _is_nothing(noun: Word) -> bool:
    return noun.text in _NOBODY or any(word.text in ("no", "neither") for word in noun.having("det"))
