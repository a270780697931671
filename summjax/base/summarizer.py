"""What every kind of MODEL offers once it is loaded."""

import abc
import dataclasses
import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal, Protocol, Self, overload, runtime_checkable

from summjax.base.errors import InputError, require_positive
from summjax.base.search_config import SearchConfig


@dataclasses.dataclass(frozen=True)
class Summary:
    """A field that a model or its options don't produce is None."""

    summary: str
    """One sentence a line."""
    finish_reason: Literal["end", "max_length", "empty_source", "unreadable_script"] = "end"
    length: int = 0
    """In the model's tokens."""
    source_truncated: bool | None = None
    score: float | None = None
    consistency: float | None = None
    """With `most_consistent`: the checker's probability that the source supports all of it."""
    alternatives: list["Summary"] | None = None
    """With `n_best`: the runners-up, best first."""
    tokens: list[str] | None = None
    source_tokens: list[str] | None = None
    attention: list[list[float]] | None = None
    """With `inspect`: a row for each of `tokens`, a column for each of `source_tokens`."""
    p_gen: list[float] | None = None
    copy_share: list[float] | None = None
    """For each of `tokens`, the part of its probability that is owed to copying: 1 for an OOV word."""
    continues_word: list[bool] | None = None
    source_continues_word: list[bool] | None = None
    """For each of `tokens` and `source_tokens` of a subword model, whether it continues a word."""
    source_sentences: list[str] | None = None
    sentence_scores: list[float | None] | None = None
    picks: list[int] | None = None
    """With `inspect`, from an extractive method: places in `source_sentences`, in the order of selection."""
    compressed: list["Summary"] | None = None
    """With `inspect` or `n_best`, from an extractor and a compressor: the result for each sentence."""

    def as_dict(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if value is not None}
        for name in fields.keys() & {"alternatives", "compressed"}:
            fields[name] = [other.as_dict() for other in fields[name]]
        return fields


class Together(str):
    """Several texts that get one summary. To a model that reads one text, they are its paragraphs."""

    parts: tuple[str, ...]

    def __new__(cls, texts: Iterable[str]) -> Self:
        parts = tuple(checked_texts(texts))
        joined = super().__new__(cls, "\n\n".join(parts))
        joined.parts = parts
        return joined


@runtime_checkable
class Chooser(Protocol):
    """What `summjax.load_checker` returns."""

    def choosing_for(self, summarizer: "Summarizer") -> "Summarizer": ...


class Summarizer(abc.ABC):
    own_options: frozenset[str] = frozenset()
    """The options that it takes besides those of the search."""
    _identify: Callable[[], str] = str

    def takes(self, option: str) -> bool:
        """`evaluate` gives an option only to the models that take it."""
        return option in SearchConfig.model_fields or option in self.own_options

    def identified_by(self, identify: Callable[[], str]) -> Self:
        self._identify = identify
        return self

    @functools.cached_property
    def identity(self) -> str:
        """Equal for two loaded models only if they give the same summaries. It may read all the weights."""
        return self._identify()

    @overload
    def summarize(self, texts: str, **options: Any) -> str: ...  # type: ignore[overload-overlap]
    @overload
    def summarize(self, texts: Iterable[str], **options: Any) -> list[str]: ...
    def summarize(self, texts: str | Iterable[str], **options: Any) -> str | list[str]:
        """A summary for each text, or one summary for one string."""
        if isinstance(texts, str):
            return self.summarize([texts], **options)[0]
        return [result.summary for result in self.stream(texts, **options)]

    def summarize_together(self, texts: Iterable[str], **options: Any) -> str:
        """One summary of all the texts."""
        return self.summarize(Together(texts), **options)

    def for_one_line(self, summary: str) -> str:
        """`summary` with whatever keeps its lines apart once they are joined."""
        return summary

    def with_references(self, references: Sequence[Sequence[str]]) -> "Summarizer":
        """What `evaluate` runs on the texts that have these references. Only an oracle looks at them."""
        return self

    def as_published(self) -> "Summarizer":
        """What `evaluate` runs under a protocol: it writes the text that the papers scored."""
        return self

    def with_chooser(self, chooser: Chooser) -> "Summarizer":
        """What runs under the option `most_consistent`."""
        return chooser.choosing_for(self)

    def stream(
        self,
        texts: Iterable[str],
        *,
        sentences: int | None = None,
        tokenized: bool | None = None,
        most_consistent: Chooser | None = None,
        **options: Any,
    ) -> Iterator[Summary]:
        """Results with their details, in order, holding only a bounded number of texts at a time.

        `sentences` limits each summary. `tokenized` says whether the texts are tokenized already, where
        looking at each is not to decide. `most_consistent` is a checker that chooses among the `n_best`.
        Other options are the keys of the config's `decoding` section.
        """
        require_positive(sentences=sentences)
        if most_consistent and not isinstance(most_consistent, Chooser):
            raise InputError(f"most_consistent takes a summjax.load_checker(), not {most_consistent!r}")
        if options.get("triples") is not None and "triples" not in self.own_options:
            raise InputError("this model reads no triples")
        summarizer = self.with_chooser(most_consistent) if most_consistent else self
        given = {name: value for name, value in options.items() if value is not None}
        return summarizer._stream(checked_texts(texts), sentences, tokenized, given)

    @abc.abstractmethod
    def _stream(
        self, texts: Iterator[str], sentences: int | None, tokenized: bool | None, options: dict[str, Any]
    ) -> Iterator[Summary]: ...


def checked_texts(texts: Iterable[str]) -> Iterator[str]:
    for number, text in enumerate([texts] if isinstance(texts, str) else texts, start=1):
        if not isinstance(text, str):
            raise InputError(f"text {number} is {type(text).__name__}, not a string")
        yield text
