"""The lead baseline: the start of the source, as written."""

from collections.abc import Iterator
from typing import Any

from summjax.search_config import SearchConfig
from summjax.summarizer import Summarizer, Summary
from summjax.text.sentences import split_sentences

_DEFAULT_SENTENCES = 3


class Lead(Summarizer):
    """The first three sentences, or `sentences`; `max_length` limits the words, counted between spaces."""

    def _stream(
        self, texts: Iterator[str], sentences: int | None, tokenized: bool | None, options: dict[str, Any]
    ) -> Iterator[Summary]:
        # The other options of the search are accepted, so that one command can compare this with any model.
        checked = SearchConfig.check(options)
        max_words = checked.max_length if "max_length" in options else None
        count = sentences or _DEFAULT_SENTENCES
        return (_lead(split_sentences(text, tokenized)[:count], max_words) for text in texts)


def _lead(sentences: list[str], max_words: int | None) -> Summary:
    lines, length = list[str](), 0
    for sentence in sentences:
        words = sentence.split()
        if max_words is not None and length + len(words) > max_words:
            lines.append(" ".join(words[: max_words - length]))
            return Summary("\n".join(lines).strip(), "max_length", max_words)
        lines.append(sentence)
        length += len(words)
    return Summary("\n".join(lines), "end" if lines else "empty_source", length)
