"""Where the sentences of a paragraph of raw text end. Each stop is judged by the words around it."""

import functools
import re
from collections.abc import Iterator

import sentencex

from summjax.text.lines import is_contents_line
from summjax.text.stop_words import stop_words_of

_LONGEST_QUOTATION = 500  # In characters. A longer one is divided like any text.
_LONGEST_WORD, _LONGEST_ITEM = 40, 300
_OPENERS = "\"'“‘„«»([¿¡*_"

_NOTE = r"\[[^\[\]]{1,40}\](?::\s?\d[\d–-]*+)?|[⁰¹²³⁴-⁹†‡][⁰¹²³⁴-⁹†‡,⁻–]*+"
_SPACED_NOTE = r"\s\[(?:\d[\d,–\s-]{0,20}|citation needed)\](?!\s?[a-z.,;])"
_BARE_NOTE = r"(?:\^?\d{1,3}(?:[,–-]\d{1,3}){0,9}|\(\d[\d,–-]{0,20}\))(?=\s)"
_NEXT_WORD = re.compile(rf"[{re.escape(_OPENERS)}\s—–-]{{0,4}}(\w{{0,{_LONGEST_WORD}}})(\.?)")
_UP_TO = f"{{1,{_LONGEST_QUOTATION}}}"
_QUOTATION = re.compile(
    rf"""(?x) "(?<![^\s(\[:—]")(?!\s) (?:[^"] | (?<=\s)"\w[^"]{{0,40}}"){_UP_TO}+ (?<!\s)"
    | '(?<![^\s(\[:—]')(?=[A-Z]) (?:[^'] | '(?=[a-z])){_UP_TO}+ (?<=[.,!?])'
    | ‘ (?:[^‘’] | ’(?=[a-z])){_UP_TO}+ ’
    | “[^“”]{_UP_TO}+” | „[^„“]{_UP_TO}+“ | «[^«»]{_UP_TO}+» | »(?=\w)[^«»]{_UP_TO}+« | \([^()]{_UP_TO}+\)"""
)

_TITLE = re.compile(r"Mrs?|Ms|Messrs|Dr|Prof|[Ee]\.g|[Ii]\.e|[Cc]f|vs?|viz|Mme|Mlle|Sra|Dra|[Mm]evr")
"""Never the last word."""
_LABEL = re.compile(
    r"(?i:eqn?s?|figs?|refs|vols?|paras?|chap|sect|thm|lem|cor|def|alg|approx|tel|est|eds?|suppl?|ex|abs)"
    r"|Tab|Secs|Exh|Prop|App|Arts|Stat|Pub|Proc|[B-DF-HJ-NP-TV-XZb-df-hj-np-tv-xz][b-df-hj-np-tv-xz]{1,3}"
)
"""Abbreviations that sentencex lacks. A number follows most of them."""
_ORDINARY = frozenset(["May", "may", "ill", "arc", "ark", "ore", "fed", "miss", "Miss", "men", "sun"])
_BEFORE_NAME = re.compile(
    r"St|Mt|Ft|Jr|Sr|Inc|Corp|Co|Ltd|Bros|Dept|Univ|Assn|Assoc|Ave?|Rd|Blvd|Civ|Crim|Suppl?|Evid|Cir|Ct|Gen|Gov"
    r"|Sens?|Reps?|Rev|Hon|Pres|Lt|Col|Maj|Capt|Cmdr|Adm|Brig|Sgt|Cpl|Pvt|Pfc|Det|Insp|Supt|Msgr|Fr|Drs|Asst|Dir"
    r"|Atty|Cllrs?|Calif|Fla|Sec"
)
"""The abbreviations that a capital often follows within a sentence."""
_INITIALS = re.compile(r"(?:[^\W\d_]{1,2}\.-?)*[^\W\d_]")
_LETTERED = re.compile(
    r"(?i:an?|vitamin|hepatitis|plan|type|grade|group|class|appendix|annex|exhibit|part|section|table|figure|war"
    r"|option|phase|series|serie|model|generation|than|am|do|did|was|gate|point)"
)
_NUMERAL = re.compile(r"\d.*|[A-Z]\d.*|[A-Z]|[IVX]+|")
_ITEM_NUMBER = re.compile(r"\d{1,3}(?:\.\d{1,2})*|[a-z]|[IVX]{1,4}|[ivx]{1,4}")
_OPENS_LIST = re.compile(r".*[:–—]|-|are|follows|includ(?:es?|ing)|namely|steps")
_AFTER_TIME = re.compile(
    r"(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|[A-Z]{1,3}T|UTC|Eastern|Pacific|Central"
)
_ATTRIBUTION = re.compile(r"(?:[A-Z][\w.]{0,20} ){1,3}(?:said|asked|cried|replied|shouted|whispered)[.,]")
_SUBJECTS = frozenset(["i", "it", "we", "he", "she", "they", "you", "the", "this", "there", "my", "then"])
_ORDINALS_HAVE_A_DOT = frozenset(["cs", "da", "de", "fi", "hu", "nb", "pl", "sk", "tr"])


def raw_sentences(paragraph: str, language: str) -> Iterator[str]:
    """Each with its closing quotes and footnote marks. A quotation or a bracket is not divided."""
    start, quoted = 0, (0, 0)
    quotations = (match.span() for match in _QUOTATION.finditer(paragraph))
    for mark in () if is_contents_line(paragraph) else _candidates(language).finditer(paragraph):
        if mark.end() >= len(paragraph) - 1:
            break
        while quoted[1] <= mark.end("closers"):
            quoted = next(quotations, (len(paragraph), len(paragraph) + 1))
        if quoted[0] > mark.start() and _ends_sentence(mark, start, language):
            yield paragraph[start : mark.end()]
            start = mark.end()
    yield paragraph[start:]


@functools.cache
def _candidates(language: str) -> re.Pattern[str]:
    stops = ".!?…。！？।॥؟۔։።။។" + ";\N{GREEK QUESTION MARK}" * (language == "el")
    return re.compile(
        rf"(?P<stop>[{stops}](?:\s?[{stops}](?!\w))*+)"
        r"(?P<closers>(?:[\"'”’“‘)\]*_«»」』]|\s»(?!\w)){0,6}+)"
        rf"(?:(?P<note>(?:{_NOTE}|{_SPACED_NOTE})++)|(?P<number>{_BARE_NOTE}))?+"
        r"(?P<gap>\s*+)"
    )


def _ends_sentence(mark: re.Match[str], start: int, language: str) -> bool:
    text, stop, closers = mark.string, mark["stop"], mark["closers"]
    earlier, word = ["", "", *text[max(start, mark.start() - _LONGEST_WORD) : mark.start()].split(" ")][-2:]
    word = word.lstrip(_OPENERS)
    following, dot = _NEXT_WORD.match(text, mark.end()).groups()  # type: ignore[union-attr]
    if not mark["gap"]:  # "It was late.The shop had shut."
        lost_space = word.isalpha() and word.islower() and following.istitle() and not (dot or closers)
        return (
            stop[-1] in "。！？"
            or (following.istitle() and bool(mark["note"]))
            or (lost_space and len(word) > 2 and text.startswith((" ", ","), mark.end() + len(following)))
        )
    opens = following.istitle() and not dot and following.lower() in _openers(language)
    if mark["number"]:
        after_year = len(word) == 4 and opens
        plain = not (word[-1:].isdigit() or len(word) < 2 or _is_abbreviation(word, language))
        return following[:1].isupper() and (plain or after_year or bool(closers))
    if following.islower() and following.isalpha() and not (dot and len(following) == 1):
        if closers or mark["note"] or len(stop) > 1 or stop == "…":
            return False
        if stop == "." and (_is_abbreviation(word, language) or _is_ordinal(word, language)):
            return False
        in_lower_case = not text[start].isupper() and (word.islower() or not word)  # Or partly tokenized.
        return in_lower_case or following in _SUBJECTS or (stop == "." and len(word) > 6 and word.islower())
    if stop != ".":
        trails_off = stop.replace(" ", "") in ("..", "...", "…") and not opens
        return not (trails_off or (closers and _ATTRIBUTION.match(text, mark.end())))
    if closers or (mark["note"] and following.istitle()):
        return True
    if _ITEM_NUMBER.fullmatch(word) and _numbers_an_item(text, start, mark.start(), earlier, word):
        return False
    if _is_ordinal(word, language):
        return opens
    if not _is_abbreviation(word, language):  # Few sentences start with a digit: "Lem. 3", "Abb. 2".
        like_a_label = word.isalpha() and len(word) <= 4 and (word.istitle() or language != "en")
        numbered = (len(following) == 1 and following.isdigit() and not dot) or text[mark.end()] == "§"
        return not (like_a_label and numbered) or word in _ORDINARY
    if _TITLE.fullmatch(word) or not following[:1].isalpha() or (dot and len(word) == len(following) == 1):
        return False
    return opens or (
        not _NUMERAL.fullmatch(following) and not _before_name(earlier, word, following, language)
    )


def _before_name(earlier: str, word: str, following: str, language: str) -> bool:
    """Whether this abbreviation, before a capital, is likelier to be inside a sentence than at its end."""
    if word in ("a.m", "p.m"):
        return bool(_AFTER_TIME.fullmatch(following))
    if len(word) == 1:
        return not (earlier.isdigit() or language == "en" if word.islower() else _LETTERED.fullmatch(earlier))
    return language != "en" or bool(_BEFORE_NAME.fullmatch(word) or _INITIALS.fullmatch(word))


def _numbers_an_item(text: str, start: int, end: int, earlier: str, word: str) -> bool:
    """At the start of the sentence, or in a list within it: "Do this: 1. Open the lid 2. Pour"."""
    if end - start <= len(word) + 2:
        return True
    if word in ("1", "a", "i"):
        return bool(_OPENS_LIST.fullmatch(earlier))
    sentence = text[max(start, end - _LONGEST_ITEM) : end]
    return word.isdecimal() and f" {int(word) - 1}. " in f" {sentence}"


def _is_ordinal(word: str, language: str) -> bool:
    """An ordinal or a date, in the languages that write those with a dot."""
    return language in _ORDINALS_HAVE_A_DOT and bool(re.fullmatch(r"\d{1,3}|\d\d?\.\d\d?|[IVX]+", word))


@functools.lru_cache(maxsize=2**16)
def _is_abbreviation(word: str, language: str) -> bool:
    if _INITIALS.fullmatch(word) or _TITLE.fullmatch(word) or _BEFORE_NAME.fullmatch(word):
        return True
    if not word.isalpha() or (language == "en" and word in _ORDINARY):
        return False
    # sentencex has lists for many languages, but shows them only by where it splits.
    return bool(_LABEL.fullmatch(word)) or len(sentencex.segment(language, f"Xx {word}. Xyz")) == 1


@functools.cache
def _openers(language: str) -> frozenset[str]:
    """Words that have a capital only at the start of a sentence."""
    return stop_words_of(language) - {"may", "will", "i", "us", "don", "ca", "d", "m", "n", "s", "t"}
