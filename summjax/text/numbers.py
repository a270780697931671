"""What counts as one number. A summary has all of it or none, since a part has another value."""

import regex

from summjax.text.scripts import IDEOGRAPH

SIGNS = frozenset("-−+±<>≤≥~≈")

_LETTER = rf"[\w--{IDEOGRAPH}]"
_MINUS = r"[\-−–－]"
_RARE_CURRENCY = r"[\p{Sc}--$£€]"  # Models write the others, or their names, themselves.
_SIGN = rf"(?<![{_LETTER}%).{_MINUS}])[<>≤≥~≈]?[{_MINUS}+±]?(?:(?<=[{_MINUS}+])\p{{Sc}}|{_RARE_CURRENCY})?"
_DIGITS = rf"(?:\d{{1,3}}(?:[^\S\t]\d{{3}})+(?!\d)|\d+|(?<![{_LETTER}.])\.\d+)(?:[.,'’]\d+)*"
_FRACTION = r" \d/\d+| ?[¼-¾⅐-⅞]"
_POWER = rf"[eE][{_MINUS}+]?\d+|(?: ?[×x] ?10)?(?:\^{_MINUS}?\d+|⁻?[⁰¹²³⁴-⁹]+)"
_FIGURE = rf"{_DIGITS}(?:{_FRACTION}|{_POWER})?"
_TO = rf"(?:%|°[CF]?|[km]|bn)?(?: ?[{_MINUS}‐‑‒~～] ?|[—/:]){_MINUS}?\p{{Sc}}?"  # In a range, score or date.

NUMBER = regex.compile(rf"(?V1)(?:{_SIGN})?{_FIGURE}(?:{_TO}{_FIGURE})*")


def without_last_number(text: str) -> str:
    """For a text that was cut, where the number at the end may have gone on."""
    for number in reversed(list(NUMBER.finditer(text))):
        if not any(map(str.isalpha, text[number.end() :])):
            text = text[: number.start()].rstrip()
    return text
