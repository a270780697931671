"""The tokenizer of a model whose vocabulary came from its own corpus."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from summjax.base.errors import InputError
from summjax.data.config import DataConfig
from summjax.data.side_inputs import SideInputs
from summjax.decoding.beam import WordRules
from summjax.summarizers.batching import Row
from summjax.summarizers.tokenizer import Output, Part, Request, Tokenizer
from summjax.text.conventions import RARE_WORD, Conventions
from summjax.text.scripts import common_scripts
from summjax.text.sentences import sentence_spans
from summjax.text.subwords import continues
from summjax.text.surface import Source, Word
from summjax.text.vocabulary import UNKNOWN, Vocabulary

_COMMONEST_WORDS = 500


class WordTokenizer(Tokenizer):
    def __init__(
        self,
        vocabulary: Vocabulary,
        conventions: Conventions,
        data: DataConfig,
        side: SideInputs | None = None,
    ) -> None:
        self.vocabulary, self.conventions, self._data, self._side = vocabulary, conventions, data, side
        self.max_source_length, self.options = data.max_source_length, side.options if side else frozenset()
        self.scripts = frozenset(conventions.scripts) or common_scripts(vocabulary.words[:_COMMONEST_WORDS])
        masked = [word for word in vocabulary.words if "#" in word] if conventions.masked_digits else []
        placeholders = [vocabulary.ids[word] for word in (RARE_WORD, *masked) if word in vocabulary.ids]
        self._placeholders = np.array(placeholders, np.int32)

    def rules(self, request: Request) -> WordRules:
        words, size = request.search.block_exempt, len(self.vocabulary)
        ids = self.vocabulary.encode(list(map(self.conventions.normalize, words)))
        for word, index in zip(words, ids, strict=True):
            if index >= size:
                raise InputError(f"decoding: block_exempt names {word!r}, which the vocabulary lacks")
        arrays: Any = self._placeholders, np.isin(np.arange(size), ids) if ids else None
        return WordRules(*arrays)

    def encode(self, texts: Iterator[str], request: Request) -> Iterator[list[Part]]:
        sources: Iterator[tuple[Source, np.ndarray | None]]
        if self._side:
            sources = self._side.read(texts, self.conventions, self._data, request.tokenized, **request.own)
        else:
            limit = self.max_source_length
            sources = (
                (Source.read(text, self.conventions, limit, request.tokenized), None) for text in texts
            )
        for source, side_input in sources:
            ids = tuple(self.vocabulary.encode(source.words))
            row = Row(ids, source.truncated, source.shows_everything, side_input)
            yield [Part(source.text[: 12 * self.max_source_length], row, len(ids), source)] if ids else []

    def decode(self, output: Output, request: Request) -> str:
        return output.part.source.write(self._words(output, request), whole_numbers=request.safeguards)

    def sentences_length(self, output: Output, sentences: int, request: Request) -> int:
        return list(sentence_spans([word.text for word in self._words(output, request)]))[:sentences][-1][1]

    def inspect(self, output: Output, request: Request) -> dict[str, Any]:
        written, read = [word.text for word in self._words(output, request)], output.part.source.words
        fields = {"tokens": written, "source_tokens": read}
        if self.conventions.subwords:
            fields["continues_word"] = list(map(continues, written))
            fields["source_continues_word"] = list(map(continues, read))
        return fields

    def _words(self, output: Output, request: Request) -> list[Word]:
        read, size, spell, words = output.part.source.words, len(self.vocabulary), self.vocabulary.word, []
        for token, position in zip(output.ids, output.positions, strict=True):
            text = read[position] if token == UNKNOWN or token >= size else spell(token)
            if token == UNKNOWN and request.search.unknown == "keep":
                words.append(Word(RARE_WORD))
            else:
                words.append(Word(text, position if text == read[position] else None))
        return words
