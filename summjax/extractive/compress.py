"""Extract, then compress: one model selects sentences, and another shortens each of them."""

import dataclasses
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

from summjax.base.search_config import SearchConfig
from summjax.base.summarizer import Chooser, Summarizer, Summary
from summjax.extractive.config import split_options
from summjax.text.chinese import is_chinese

_OPEN_END = re.compile(r"[\w%](?=\n)")


class ExtractThenCompress(Summarizer):
    """The options of the search hold for each sentence, except `max_bytes`, which limits the whole."""

    def __init__(self, extractor: Summarizer, compressor: Summarizer) -> None:
        self.extractor, self.compressor = extractor, compressor
        self.own_options = extractor.own_options | compressor.own_options

    def with_references(self, references: Sequence[Sequence[str]]) -> Summarizer:
        return ExtractThenCompress(self.extractor.with_references(references), self.compressor)

    def as_published(self) -> Summarizer:
        return ExtractThenCompress(self.extractor, self.compressor.as_published())

    def with_chooser(self, chooser: Chooser) -> Summarizer:
        return ExtractThenCompress(self.extractor, self.compressor.with_chooser(chooser))

    def for_one_line(self, summary: str) -> str:
        """Headlines end in no full stop, and would run together."""
        return _OPEN_END.sub(lambda last: last[0] + ("；" if is_chinese(summary) else ";"), summary)

    def _stream(
        self, texts: Iterator[str], sentences: int | None, tokenized: bool | None, options: dict[str, Any]
    ) -> Iterator[Summary]:
        own = {key: options[key] for key in self.compressor.own_options & options.keys()}
        for_extractor = options.keys() - (own.keys() - self.extractor.own_options)
        selection, search = split_options({key: options[key] for key in for_extractor})
        config = SearchConfig.check(search)
        chosen: dict[str, Any] = selection.model_dump(exclude_unset=True) | {"inspect": config.inspect}
        extracts, ahead = itertools.tee(
            self.extractor.stream(texts, sentences=sentences, tokenized=tokenized, **chosen)
        )
        # One stream of all documents' sentences, so that the compressor fills its batches.
        lines = (line for extract in ahead for line in extract.summary.splitlines())
        shortened = self.compressor.stream(lines, sentences=1, tokenized=tokenized, **search, **own)
        return _regrouped(extracts, shortened, config)


def _regrouped(
    extracts: Iterator[Summary], shortened: Iterator[Summary], config: SearchConfig
) -> Iterator[Summary]:
    for extract in extracts:
        parts = list(itertools.islice(shortened, len(extract.summary.splitlines())))
        # Different sentences can be shortened to the same words.
        lengths = {part.summary: part.length for part in parts if part.summary}
        whole = "\n".join(lengths)
        text = config.within_bytes(whole)
        limited = text != whole or any(part.finish_reason == "max_length" for part in parts)
        unreadable = parts and all(part.finish_reason == "unreadable_script" for part in parts)
        reason = parts[0].finish_reason if unreadable else extract.finish_reason
        yield dataclasses.replace(
            extract,
            summary=text,
            finish_reason="max_length" if limited else reason,
            length=sum(lengths.values()),
            source_truncated=any(each.source_truncated for each in (extract, *parts)),
            compressed=parts if config.inspect or config.n_best > 1 else None,
        )
    next(shortened, None)  # Lets the compressor end, and report the sentences that it cut.
