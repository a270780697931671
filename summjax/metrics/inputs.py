"""Checks the texts to be scored, and finds what would make their scores mislead."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from summjax.base.errors import InputError
from summjax.metrics.protocols import Protocol
from summjax.metrics.tokenizers import TOKENIZERS
from summjax.text.sentences import split_sentences
from summjax.text.tokens import spread

logger = logging.getLogger(__name__)

References = Sequence[str | Sequence[str]]

_NON_ASCII_LETTER = re.compile(r"[^\W\d\x00-\x7f]")
_TOLERATED_NON_ASCII = 0.005  # English news has a few accented names.
_TOO_MANY_FOR_CHANCE = 10  # Fewer texts may just happen to be single lines.


def check_texts(texts: Iterable[str], kind: str, count: int) -> list[str]:
    """`texts` as a list of strings with one for each of `count` references."""
    listed = _listed(texts, kind)
    if len(listed) != count:
        raise InputError(f"{kind} and references differ in number: {len(listed):,} against {count:,}")
    for number, text in enumerate(listed, start=1):
        if not isinstance(text, str):
            raise InputError(f"{kind}, line {number}: expected a string, not {type(text).__name__}")
    return listed


def check_references(
    references: References, place: Callable[[int], str] = lambda index: f"references, line {index + 1}"
) -> list[list[str]]:
    """The references of each example, without the blank ones. `place` names an example in messages."""
    checked, incomplete = [], []
    for index, given in enumerate(_listed(references, "references")):
        texts = list(given) if isinstance(given, Iterable) and not isinstance(given, str | dict) else [given]
        if not all(isinstance(text, str) for text in texts):
            raise InputError(f"{place(index)}: expected a string or a list of strings, not {given!r:.40}")
        checked.append([text for text in texts if text.strip()])
        if not checked[-1]:
            raise InputError(f"{place(index)}: the reference is empty")
        if len(checked[-1]) < len(texts):
            incomplete.append(index)
    if not checked:
        raise InputError("there is nothing to score: no references were given")
    if incomplete:
        logger.warning(
            f"{place(incomplete[0])}: a reference is empty, so only the others count "
            f"({len(incomplete):,} of {len(checked):,} examples are like this)"
        )
    return checked


def with_sentence_breaks(
    summaries: list[str], references: list[list[str]], protocol: Protocol
) -> tuple[list[str], list[list[str]], list[str]]:
    """The texts with a sentence a line, and the names of the sides that had to be split.

    Summary-level ROUGE-L is several points too low for texts that have lost their line breaks.
    """
    all_references = [text for texts in references for text in texts]
    sides = {"summaries": (summaries, all_references), "references": (all_references, summaries)}
    split = [name for name, (texts, others) in sides.items() if _lost_their_breaks(texts, others, protocol)]
    if "summaries" in split:
        summaries = list(map(_sentence_a_line, summaries))
    if "references" in split:
        references = [list(map(_sentence_a_line, texts)) for texts in references]
    return summaries, references, split


def cautions(
    summaries: Sequence[str], references: Sequence[Sequence[str]], protocol: Protocol
) -> Iterator[str]:
    """What a reader of these ROUGE scores should know."""
    sample = "".join([*spread(summaries), *map("".join, spread(references))])
    if protocol.tokenizer == "ascii" and len(_NON_ASCII_LETTER.findall(sample)) > _TOLERATED_NON_ASCII * len(
        sample
    ):
        yield (
            f"the {protocol.name} protocol discards every letter outside a-z, and these texts have many; "
            "leave the protocol out to keep them, or use lcsts for Chinese"
        )
    tokenize = TOKENIZERS[protocol.tokenizer]
    wordless = [
        number
        for number, texts in enumerate(references, start=1)
        if not any(tokenize(text[:20]) or tokenize(text) for text in texts)
    ]
    if wordless:
        yield (
            f"{len(wordless):,} of {len(references):,} examples score 0 because their references have no "
            f"words that ROUGE counts; the first is example {wordless[0]}"
        )
    if protocol.test_examples and not is_whole_test_set(references, protocol):
        expected, found, unit = protocol.test_examples, len(references), "examples"
        if found == expected:
            expected, found = protocol.test_references, max(map(len, references))
            unit = "reference each" if expected == 1 else "references each"
        yield (
            f"this is not the {protocol.name} test set, which has {expected:,} {unit} (found {found:,}), "
            "so published scores are not comparable"
        )


def is_whole_test_set(references: Sequence[Sequence[str]], protocol: Protocol) -> bool:
    """Judged by size alone: tokenized, cased and raw copies of a test set are all in use."""
    return len(references) == protocol.test_examples and max(map(len, references)) == protocol.test_references


def _listed(items: Iterable[Any], kind: str) -> list[Any]:
    if isinstance(items, str | bytes | dict) or not isinstance(items, Iterable):
        raise InputError(f"{kind} must be a list with an item for each example, not {type(items).__name__}")
    return list(items)


def _lost_their_breaks(texts: Sequence[str], others: Sequence[str], protocol: Protocol) -> bool:
    """None has a break, most have several sentences, and the protocol or the other side calls for breaks."""
    return (
        not protocol.keep_lines
        and not any(map(_has_lines, texts))
        and (
            protocol.several_sentences
            or (len(texts) >= _TOO_MANY_FOR_CHANCE and _mostly(map(_has_lines, others)))
        )
        and _mostly(_has_lines(_sentence_a_line(text)) for text in spread(texts) if text.strip())
    )


def _sentence_a_line(text: str) -> str:
    return "\n".join(split_sentences(text))


def _has_lines(text: str) -> bool:
    return "\n" in text.strip()


def _mostly(flags: Iterable[bool]) -> bool:
    return sum(1 if flag else -1 for flag in flags) > 0
