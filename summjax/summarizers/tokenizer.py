"""What the pipeline needs from a model's tokenizer: texts to ids, and ids back to text."""

import abc
from collections.abc import Iterator
from typing import Any, NamedTuple

from summjax.base.search_config import SearchConfig
from summjax.decoding.beam import WordRules
from summjax.summarizers.batching import Row


class Request(NamedTuple):
    """The options of one call."""

    search: SearchConfig
    firm_minimum: int
    """A minimum length that yields to nothing, because the caller gave it or it is the maximum too; or 0."""
    sentences: int | None
    tokenized: bool | None
    language: str
    safeguards: bool
    """False leaves the model to its own settings and its own text, as in the papers."""
    in_parts: bool
    own: dict[str, Any]
    """Those that the tokenizer names in `options`."""


class Part(NamedTuple):
    """A source, or as much of one as the model reads at a time."""

    text: str
    """Of a source that was cut, about as much as the model reads."""
    row: Row
    length: int
    """In tokens, without any that the tokenizer adds."""
    source: Any = None
    """Whatever else the tokenizer needs to write its summary."""


class Output(NamedTuple):
    """The ids that the model wrote for a part, and the source position that each attended to."""

    part: Part
    ids: list[int]
    positions: list[int]

    def first(self, count: int) -> "Output":
        return Output(self.part, self.ids[:count], self.positions[:count])


class Tokenizer(abc.ABC):
    max_source_length: int
    scripts: frozenset[str]
    """Those that the model can read."""
    options: frozenset[str] = frozenset()
    pretrained = False
    frequency_ranks: Any = None
    """Of each id, if the tokenizer knows them."""

    @abc.abstractmethod
    def rules(self, request: Request) -> WordRules:
        """Refuses a request that this kind of token doesn't allow."""

    @abc.abstractmethod
    def encode(self, texts: Iterator[str], request: Request) -> Iterator[list[Part]]:
        """Each text's parts; an empty text has none. It may read ahead, to work in batches."""

    @abc.abstractmethod
    def decode(self, output: Output, request: Request) -> str:
        """One sentence a line."""

    @abc.abstractmethod
    def sentences_length(self, output: Output, sentences: int, request: Request) -> int:
        """How many ids the first `sentences` take."""

    @abc.abstractmethod
    def inspect(self, output: Output, request: Request) -> dict[str, Any]:
        """The fields of a `Summary` that spell the tokens."""

    def lengths(self, texts: list[str]) -> list[int]:
        """In tokens. Needed only if a text can have several parts."""
        raise NotImplementedError
