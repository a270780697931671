"""Porter's (1980) stemmer in the two dialects that scores depend on: ROUGE-1.5.5's and NLTK's.

No library has the first, and the second differs from it in a few rules, so both are here.
"""

from collections.abc import Callable

from summjax.base.choices import Stemmer
from summjax.metrics.wordnet import irregular_forms


class _Rules:
    """Replaces a word's longest listed suffix if what remains has at least `least_measure`."""

    def __init__(self, rules: str, least_measure: int) -> None:
        self.replacements = dict(rule.partition(":")[::2] for rule in rules.split())
        self.suffixes = tuple(sorted(self.replacements, key=len, reverse=True))
        self.least_measure = least_measure

    def apply(self, word: str) -> str:
        if not word.endswith(self.suffixes):
            return word
        suffix = next(filter(word.endswith, self.suffixes))
        stem = word.removesuffix(suffix)
        if _measure(stem) < self.least_measure or (suffix == "ion" and not stem.endswith(("s", "t"))):
            return word
        return stem + self.replacements[suffix]


_STEP_2 = (
    "ational:ate tional:tion enci:ence anci:ance izer:ize bli:ble alli:al entli:ent eli:e ousli:ous "
    "ization:ize ation:ate ator:ate alism:al iveness:ive fulness:ful ousness:ous aliti:al iviti:ive "
    "biliti:ble"
)
_STEP_3 = "icate:ic ative alize:al iciti:ic ical:ic ful ness"
_STEP_4 = "al ance ence er ic able ible ant ement ou ism ate iti ous ive ize"
# The script splits step 4 in three, so it may remove three suffixes where Porter removes one.
_PERL_STEPS = (
    _Rules(f"{_STEP_2} logi:log", 1),
    _Rules(_STEP_3, 1),
    _Rules(_STEP_4, 2),
    _Rules("ment", 2),
    _Rules("ent ion", 2),
)
_NLTK_STEPS = (
    _Rules("alli:al", 1),
    _Rules(f"{_STEP_2} fulli:ful", 1),
    _Rules(_STEP_3, 1),
    _Rules(f"{_STEP_4} ment ent ion", 2),
)
_NLTK_UNCHANGED = ("sky", "news", "inning", "outing", "canning", "howe", "proceed", "exceed", "succeed")
_NLTK_IRREGULAR = (
    {word: word for word in _NLTK_UNCHANGED}
    | {f"{word}s": word for word in ("inning", "outing", "canning")}
    | {"skies": "sky", "dying": "die", "lying": "lie", "tying": "tie"}
)


def rouge_stemmer(name: Stemmer) -> Callable[[str], str]:
    """A function that stems as ROUGE does, leaving words of up to three letters alone."""
    if name == "none":
        return str
    stem = nltk_stem if name == "nltk" else perl_stem
    irregular = irregular_forms() if name == "wordnet" else {}
    return lambda word: word if len(word) <= 3 else irregular.get(word) or stem(word)


def perl_stem(word: str) -> str:
    word = _remove_inflection(word, nltk=False)
    if word.endswith("y") and "v" in _shape(word[:-1]):
        word = word[:-1] + "i"
    for step in _PERL_STEPS:
        word = step.apply(word)
    return _tidy_ending(word, nltk=False)


def nltk_stem(word: str) -> str:
    if len(word) <= 2 or word in _NLTK_IRREGULAR:
        return _NLTK_IRREGULAR.get(word, word)
    word = _remove_inflection(word, nltk=True)
    if word.endswith("y") and len(word) > 2 and _shape(word[:-1]).endswith("c"):
        word = word[:-1] + "i"
    if word.endswith("logi") and _measure(word[:-3]):
        word = word[:-1]
    for step in _NLTK_STEPS:
        word = step.apply(word)
    return _tidy_ending(word, nltk=True)


def _remove_inflection(word: str, *, nltk: bool) -> str:
    """Steps 1a and 1b."""
    if word.endswith(("sses", "ies")):
        word = word[:-1] if nltk and word[1:] == "ies" else word[:-2]
    elif word.endswith("s") and not word.endswith("ss"):
        word = word[:-1]
    if not word.endswith(("ed", "ing")):
        return word
    if nltk and word.endswith("ied"):
        return word[:-1] if len(word) == 4 else word[:-2]
    if word.endswith("eed"):
        return word[:-1] if _measure(word[:-3]) else word
    stem = word[:-2] if word.endswith("ed") else word[:-3]
    shape = _shape(stem)
    if "v" not in shape:
        return word
    if stem[-2:-1] == stem[-1] and shape.endswith("c"):
        return stem if stem[-1] in ("lsz" if nltk else "lszy") else stem[:-1]
    return stem + "e" if stem.endswith(("at", "bl", "iz")) or _is_short(stem, nltk=nltk) else stem


def _tidy_ending(word: str, *, nltk: bool) -> str:
    """Step 5."""
    if word.endswith("e") and _measure(word[:-1]) and not _is_short(word[:-1], nltk=nltk):
        word = word[:-1]
    return word[:-1] if word.endswith("ll") and _measure(word) > 1 else word


def _is_short(stem: str, *, nltk: bool) -> bool:
    """One syllable with a short vowel, as in "hop": such a stem needs its final e."""
    shape = _shape(stem)
    return (shape.count("vc") == 1 and shape.endswith("cvc") and stem[-1] not in "wxy") or (
        nltk and shape == "vc"
    )


def _measure(stem: str) -> int:
    return _shape(stem).count("vc")


_SHAPES = bytes(ord("v" if chr(code) in "aeiou" else "c") for code in range(256))


def _shape(stem: str) -> str:
    """A "v" for each vowel and a "c" for each consonant. After a consonant, y is a vowel."""
    if stem.isascii() and "y" not in stem:
        return stem.encode().translate(_SHAPES).decode()
    shape = ""
    for letter in stem:
        shape += "v" if letter in "aeiou" or (letter == "y" and shape.endswith("c")) else "c"
    return shape
