"""The lead baseline: the start of the source, as written."""

from collections.abc import Iterator
from typing import Any

from pydantic import PositiveInt

from summjax.settings import Settings
from summjax.summarizer import Summarizer, Summary
from summjax.text.sentences import split_sentences

_DEFAULT_SENTENCES = 3
# So that one command can give these to a list of models that has this one in it.
_SEARCH_ONLY = ("beam_size", "min_length", "batch_size")


class _Options(Settings):
    max_length: PositiveInt | None = None


class Lead(Summarizer):
    """The first three sentences, or `sentences`; `max_length` limits the words, counted between spaces."""

    def _stream(
        self, texts: Iterator[str], sentences: int | None, tokenized: bool | None, options: dict[str, Any]
    ) -> Iterator[Summary]:
        own = _Options.parse(
            {name: value for name, value in options.items() if name not in _SEARCH_ONLY}, "lead"
        )
        return (_lead(text, sentences or _DEFAULT_SENTENCES, own.max_length) for text in texts)


def _lead(text: str, sentences: int, max_words: int | None) -> Summary:
    lines, length = list[str](), 0
    for sentence in split_sentences(text)[:sentences]:
        words = sentence.split()
        if max_words is not None and length + len(words) > max_words:
            lines.append(" ".join(words[: max_words - length]))
            return Summary("\n".join(lines).strip(), "max_length", max_words)
        lines.append(sentence)
        length += len(words)
    return Summary("\n".join(lines), "end" if lines else "empty_source", length)
