"""The settings under which each data set's papers report ROUGE."""

import dataclasses
from typing import Literal

from summjax.base.choices import Stemmer
from summjax.base.errors import InputError, require_positive


@dataclasses.dataclass(frozen=True)
class Protocol:
    """With a name, scoring follows ROUGE-1.5.5; without one, the rouge-score package."""

    name: str | None
    metrics: tuple[str, ...]
    tokenizer: Literal["ascii", "unicode", "characters"] = "ascii"
    stemmer: Stemmer = "wordnet"
    max_bytes: int | None = None
    max_words: int | None = None
    best_reference: bool = False
    keep_lines: bool = False
    reported: Literal["f1", "recall"] = "f1"
    several_sentences: bool = False
    test_examples: int | None = None
    test_references: int = 1

    def __post_init__(self) -> None:
        if self.max_bytes is not None and self.max_words is not None:
            raise InputError(
                f"a limit of {self.max_bytes} bytes can't be combined with one of {self.max_words} words"
            )
        require_positive(max_bytes=self.max_bytes, max_words=self.max_words)

    @property
    def follows_perl(self) -> bool:
        return self.name is not None


_HEADLINE_METRICS = ("rouge1", "rouge2", "rougeL", "rougeW")
_PYROUGE_METRICS = ("rouge1", "rouge2", "rouge3", "rouge4", "rougeL", "rougeW", "rougeS", "rougeSU")

NO_PROTOCOL = Protocol(
    None, ("rouge1", "rouge2", "rougeL", "rougeLsum"), "unicode", "nltk", best_reference=True
)
PROTOCOLS = {
    str(protocol.name): protocol
    for protocol in (
        Protocol("gigaword", _HEADLINE_METRICS, test_examples=1951),
        Protocol(
            "duc2004",
            _HEADLINE_METRICS,
            max_bytes=75,
            reported="recall",
            test_examples=500,
            test_references=4,
        ),
        Protocol("cnndm", _PYROUGE_METRICS, several_sentences=True, test_examples=11490),
        Protocol("xsum", _PYROUGE_METRICS, test_examples=11334),
        Protocol("lcsts", ("rouge1", "rouge2", "rougeL"), "characters", "none", test_examples=725),
    )
}


def find_protocol(protocol: str | Protocol | None) -> Protocol:
    if protocol is None:
        return NO_PROTOCOL
    if isinstance(protocol, Protocol):
        return protocol
    name = "".join(filter(str.isalnum, protocol.lower()))  # Papers write CNN/DM and DUC-2004.
    if name not in PROTOCOLS:
        raise InputError(f"unknown protocol {protocol!r}; choose from {', '.join(PROTOCOLS)}")
    return PROTOCOLS[name]
