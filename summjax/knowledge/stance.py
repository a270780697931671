"""Whether a sentence affirms what a verb says, denies it, or only asks, demands or supposes it."""

import re

from summjax.knowledge.tree import SUBJECTS, Word

_CONDITIONS = frozenset(["if", "unless", "whether", "lest"])
_SUPPOSING = frozenset(["provided", "providing", "assuming", "supposing"])
_IMAGINED = frozenset(["dream", "dreams", "nightmare", "imagination", "fantasy", "scenario"])
_INVERTED_CONDITIONS = frozenset(["had", "should", "were"])
_LIMITING = frozenset(["neither", "rarely", "seldom", "hardly", "scarcely", "barely"])
_HEDGING = frozenset(["allegedly", "supposedly", "falsely", "wrongly"])
_DOUBTING = ("deny", "denie", "doubt", "disput", "reject", "dismiss", "refut")
_IRREALIS = re.compile(
    r"(?:demand|request|urg|recommend|advi[sc]|propos|requir|order|command|instruct|mandat|stipulat|decre|begg?"
    r"|plead?|pray|ask|prefer|desir|wish|hop|want|intend|plann?|aim|expect|fear|worr|imagin|dream|fantasi[sz]"
    r"|pretend|suppos|assum|hypothesi[sz]|speculat|wonder|envisag|envision|let)"
    r"(?:e|es|ed|s|t|ing|y|ies|ied|als?|ations?|ements?|ences?)?"
    r"|(?:suggestion|intention|assumption|instruction|call|goal|idea|notion|risk|chance|rumou?r|myth)s?"
    r"|proviso|possibility|hypothesis|scenario|fantasy|insistence|motion|afraid|hopeful"
)
"""Words whose clause is only demanded, advised, wished, planned, feared or imagined."""
_MANDATIVE = re.compile(r"(?:suggest|insist|ensur|mov|resolv|direct)(?:e|es|ed|s|ing)?")
"""Those of which only the clause's mood tells: "insisted that he pay", but "insisted that he paid"."""
_NECESSARY = re.compile(
    r"sure|ensure|ensuring|essential|vital|important|crucial|critical|necessary|imperative|urgent"
    r"|desirable|advisable|best|better"
)
"""And of these only its tense: "it is vital that he pays"."""
_FINDINGS = re.compile(
    r"stud(?:y|ies)|data|results?|findings?|evidence|research|figures|analysis|polls?|this"
)
_DOUBTFUL = frozenset(["false", "untrue", "unlikely", "doubtful", "possible", "impossible", "unclear"])
_BE = frozenset(["is", "was", "are", "were", "be", "been", "'s"])
_NOBODY = frozenset(["nobody", "none", "nothing"])
_KNOWING = ("know", "knew", "realiz", "realis", "notic", "regret")  # "Did not know that" denies nothing.
_REPORTING = (
    *("say", "said", "tell", "told", "add", "writ", "wrote"),
    *("note", "explain", "report", "ask", "argu"),
)


def is_asserted(verb: Word) -> bool:
    """A relative clause is, even in a question: "Did the man who bought the farm sell it?"."""
    first = verb.first_conjunct()
    if is_condition(first) or _is_wished(first) or _is_question(first) or _is_question(verb):
        return False
    if first.dep == "ccomp" or (first.dep == "acl" and first.first("mark", *SUBJECTS)):
        return not (_doubts(first.head, first) or _is_irrealis(first.head, first)) and is_asserted(first.head)
    return first.dep not in ("advcl", "advmod", "acomp", "prep", "pobj", "pcomp") or is_asserted(first.head)


def negations(verb: Word) -> list[Word]:
    """The words without which the verb would say the opposite, wherever they stand."""
    adverbs = [word for word in verb.having("advmod", "preconj") if _is_limiting(word)]
    own = verb.having("neg") + [word for adverb in adverbs for word in adverb.subtree()]
    if verb.dep != "conj":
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
    return [word for word in shared + verb.children if word.dep in ("advcl", "prep") and is_condition(word)]


def is_condition(verb: Word) -> bool:
    marks = {mark.text for mark in verb.having("mark")}
    if marks & _CONDITIONS or marks >= {"as", "though"}:
        return True
    if verb.text in _SUPPOSING or verb.text == "long":  # "Provided that", "as long as".
        return bool(verb.first("ccomp", "advcl")) and not verb.first(*SUBJECTS)
    if verb.text in ("in", "on") and (noun := verb.first("pobj")):
        has_clause = any(each.first(*SUBJECTS) for each in noun.having("acl"))
        return noun.text in _IMAGINED or (noun.text in ("case", "event", "condition") and has_clause)
    opening = verb.subtree()[0] if verb.dep == "advcl" and verb.first(*SUBJECTS) else None
    return opening is not None and opening.text in _INVERTED_CONDITIONS  # "Had they scored, ...".


def is_reporting(verb: Word) -> bool:
    return verb.text.startswith(_REPORTING)


def _is_question(verb: Word) -> bool:
    """The mark that ends a quoted question may hang from "asked"."""
    quotes_it = is_reporting(verb) and verb.first("ccomp") and not verb.first("aux")
    return not quotes_it and any(mark.text == "?" for mark in verb.having("punct"))


def _is_wished(verb: Word) -> bool:
    """After "so that", "would rather" and "it is time"."""
    words = {word.text for word in verb.having("mark", "aux", "advmod")}
    is_time = verb.dep == "relcl" and (verb.head.text, verb.head.dep) == ("time", "attr")
    return (
        (words >= {"so", "that"} and verb.tag in ("VB", "VBP", "VBZ"))
        or (words >= {"would", "rather"} and verb.tag == "VBD")
        or (is_time and not verb.head.first("det"))
    )


def _is_irrealis(governor: Word, clause: Word) -> bool:
    if clause.index < governor.index and governor.first("dobj"):  # Only the clause before a comma.
        return False
    finite = clause.first("aux", "auxpass") or clause
    if finite.tag == "VB" and any(mark.text == "that" for mark in clause.having("mark")):  # A subjunctive.
        return True
    if (
        governor.first_conjunct().dep == "ROOT"
        and governor.tag == "VB"
        and not governor.first_conjunct().first(*SUBJECTS)
    ):
        return not governor.text.startswith(("remember", "note", "recall"))  # An imperative.
    # "The plan is that" and "it is vital that" have the telling word beside the verb.
    beside = governor.having("acomp", *SUBJECTS) if governor.text in _BE else []
    if any(_IRREALIS.fullmatch(word.text) for word in [governor, *beside]):
        return True
    if finite.tag != "VBD" and any(_NECESSARY.fullmatch(word.text) for word in [governor, *beside]):
        return True
    if any(_FINDINGS.fullmatch(word.text) for word in governor.having(*SUBJECTS)):
        return False
    to_come = finite.tag in ("VB", "VBP") and finite.text not in ("am", "are", "have", "do")
    return to_come and any(_MANDATIVE.fullmatch(word.text) for word in [governor, *beside])


def _is_limiting(adverb: Word) -> bool:
    is_no_longer = adverb.text in ("longer", "more") and any(word.text == "no" for word in adverb.children)
    return is_no_longer or adverb.text in _LIMITING


def _doubts(governor: Word, clause: Word) -> bool:
    """Of a verb, or of a noun as in "denied the claim that" and "no evidence that"."""
    if governor.text.startswith(_DOUBTING) or (clause.dep == "acl" and _doubts_its_object(governor)):
        return True
    if clause.index < governor.index or governor.text.startswith(_KNOWING):
        return False
    return (
        bool(negations(governor) or hedges(governor))
        or any(word.text in _DOUBTFUL for word in governor.having("acomp", "amod"))
        or any(map(_is_nothing, [governor, *governor.having(*SUBJECTS)]))
    )


def _doubts_its_object(noun: Word) -> bool:
    return noun.dep in ("dobj", "attr") and (
        noun.head.text.startswith(_DOUBTING) or bool(negations(noun.head))
    )


def _is_nothing(noun: Word) -> bool:
    return noun.text in _NOBODY or any(word.text in ("no", "neither") for word in noun.having("det"))
