"""Where a model's tokens, or any other pieces, stand in the text that they came from."""

import itertools
import re
from collections.abc import Sequence

from summjax.text.conventions import BRACKET_OF_NAME
from summjax.text.subwords import CONTINUES

Span = tuple[int, int]

_CONTROL_TOKENS = frozenset(["<s>", "</s>", "<pad>"])
_MARKS_OF_SPACING = f"{CONTINUES}▁ĠĊ"  # Ours, SentencePiece's and byte-level BPE's.
_LETTER = re.compile(
    rf"(?i)-[lr][rsc]b-|``|''|--|<unk>|(?-i:\bUNK\b)|[^\s{_MARKS_OF_SPACING}][\u0300-\u036f]*"
)
_ALIKE = (
    BRACKET_OF_NAME
    | dict.fromkeys(["``", "''", *'`“”‘’"'], "'")
    | dict.fromkeys(["--", "–"], "—")
    | dict.fromkeys(["<unk>", "unk"], "\ufffd")
    | dict.fromkeys("0123456789", "#")
)
_ANCHOR = 5  # Letters that must agree before a piece is taken to be found again.
_REACH = 60  # How many more letters the text may have than the pieces that were not found.


def align(pieces: Sequence[str], text: str, start: int = 0, end: int | None = None) -> list[Span | None]:
    """The place of each piece in `text[start:end]`, which they spell in order but need not finish.

    Tokenizers change case, digits and quotes, and add pieces of their own, which get None. Pieces that spell
    something else, such as an unknown token or the bytes of a character, share the text between the others.
    """
    found = list(_LETTER.finditer(text, start, len(text) if end is None else end))
    letters = "".join(_folded(letter[0]) for letter in found)
    spellings = [
        "" if piece in _CONTROL_TOKENS else "".join(map(_folded, _LETTER.findall(piece))) for piece in pieces
    ]
    return [
        (found[first].start(), found[last - 1].end()) if first < last else None
        for first, last in _places(spellings, letters, 0, len(letters), in_gap=False)
    ]


def _folded(letter: str) -> str:
    lower = letter.lower()
    return _ALIKE.get(lower, lower[0])


def _places(spellings: list[str], letters: str, at: int, end: int, *, in_gap: bool) -> list[Span]:
    """Follows the letters while the pieces spell them. In a gap, one piece is enough to find the way back."""
    spelled, edges = "".join(spellings), [0, *itertools.accumulate(map(len, spellings))]

    def way_back(first: int, at: int) -> tuple[int, int]:
        for piece in range(first, len(spellings)):
            anchor = spelled[edges[piece] : max(edges[piece + 1], edges[piece] + (1 if in_gap else _ANCHOR))]
            reach = at + edges[piece] - edges[first] + _REACH + len(anchor)
            if anchor and (found := letters.find(anchor, at, min(reach, end))) >= 0:
                return piece, found
        return len(spellings), end if in_gap else min(at + edges[-1] - edges[first], end)

    places: list[Span] = []
    while len(places) < len(spellings):
        piece, resumed = way_back(len(places), at)
        lost = spellings[len(places) : piece]
        places += _shared(lost, at, resumed) if in_gap else _places(lost, letters, at, resumed, in_gap=True)
        at = resumed
        while len(places) < len(spellings) and letters.startswith(spellings[len(places)], at, end):
            places.append((at, at := at + len(spellings[len(places)])))
    return places


def _shared(spellings: list[str], start: int, end: int) -> list[Span]:
    """Divides the letters from `start` to `end` in proportion. Several pieces may get the same one."""
    edges = [0, *itertools.accumulate(map(len, spellings))]
    size, total = end - start, max(edges[-1], 1)
    places = []
    for left, right in itertools.pairwise(edges):
        first = start + left * size // total
        places.append((first, max(start + right * size // total, first + (left < right and size > 0))))
    return places
