"""The sentences that ROUGE sees of a text, after the protocol's limit on length."""

import re

from summjax.metrics.protocols import Protocol

_AFTER_CHINESE_STOP = re.compile("(?<=[。！？])")


def sentences(text: str, protocol: Protocol, *, for_subsequences: bool = False) -> list[str]:
    if protocol.tokenizer == "characters":
        text = _AFTER_CHINESE_STOP.sub("\n", text)
    lines = text.split("\n")
    if protocol.max_bytes:
        return _first_bytes(lines, protocol.max_bytes, each_alone=for_subsequences)
    if protocol.max_words:
        return _first_words(lines, protocol.max_words)
    return lines


def _first_bytes(lines: list[str], limit: int, *, each_alone: bool) -> list[str]:
    """For ROUGE-L and W the script doesn't add up the lengths, but holds `each_alone` against the limit."""
    for number, line in enumerate(lines):
        encoded = line.encode(errors="replace")
        if len(encoded) >= limit:
            return [*lines[:number], encoded[:limit].decode(errors="ignore")]
        if not each_alone:
            limit -= len(encoded)
    return lines


def _first_words(lines: list[str], limit: int) -> list[str]:
    for number, line in enumerate(lines):
        encoded = line.encode(errors="replace")
        words = encoded.split()
        if words and encoded[:1].isspace():
            words.insert(0, b"")  # Perl's split counts an empty word before leading space.
        if len(words) >= limit:
            return [*lines[:number], b" ".join(words[:limit]).decode()]
        limit -= len(words)
    return lines
