"""The tokenizer of a model that brings its own."""

import bisect
import itertools
import logging
import re
from collections.abc import Iterator, Sequence
from typing import Any

from summjax.base.errors import InputError
from summjax.base.search_config import SearchConfig
from summjax.decoding.beam import WordRules
from summjax.models import TransformerConfig
from summjax.pretrained.codec import Codec
from summjax.summarizers.batching import Row
from summjax.summarizers.long_documents import even_parts
from summjax.summarizers.tokenizer import Output, Part, Request, Tokenizer
from summjax.text.alignment import LOST, restore
from summjax.text.memo import WordMemo
from summjax.text.scripts import common_scripts
from summjax.text.sentences import split_sentences

logger = logging.getLogger(__name__)

_TEXTS_AT_A_TIME = 16
_SAMPLED_TOKENS = 4096
_TOKENS_OF_A_KNOWN_SCRIPT = 300  # English vocabularies have under 100 in any other.
_INSIDE_A_WORD = re.compile(r"[^\WĠĊ]{2}")  # Those two letters are byte-level BPE's space and newline.
_AFTER_SPACED_STOP = re.compile(r"(?<=\w [.!?]) (?=\w)")


class PretrainedTokenizer(Tokenizer):
    options, pretrained = frozenset({"in_parts", "prefix"}), True

    def __init__(
        self,
        codec: Codec,
        model: TransformerConfig,
        max_source_length: int,
        trained_on: Sequence[str] = (),
        needs_prefix: str | None = None,
    ) -> None:
        """`trained_on` names the scripts of a fine-tuning corpus; `needs_prefix`, a model that has none."""
        self.codec, self.max_source_length, self._model = codec, max_source_length, model
        self.frequency_ranks = codec.order  # Tokenizers number their tokens from the commonest.
        self._needs_prefix, self._round_trips = needs_prefix, WordMemo(self._round_trip)
        step = -(-codec.vocabulary_size // _SAMPLED_TOKENS)
        sample = (codec.text([index]) for index in range(0, codec.vocabulary_size, step))
        self.scripts = common_scripts(sample, _TOKENS_OF_A_KNOWN_SCRIPT / step).union(trained_on)

    def rules(self, request: Request) -> WordRules:
        check_search(request.search, self._model, self.codec)
        if not isinstance(prefix := request.own.get("prefix", ""), str):
            raise InputError(
                f"""decoding: prefix should be text, as in prefix='"summarize:"', not {prefix!r}"""
            )
        if self._needs_prefix and "prefix" not in request.own:
            logger.warning(
                f"""{self._needs_prefix} names no task; T5 needs --set prefix='"summarize:"' or the like"""
            )
            self._needs_prefix = None
        return WordRules(copying=self._model.copying)

    def encode(self, texts: Iterator[str], request: Request) -> Iterator[list[Part]]:
        codec = self.codec.with_prefix(request.own["prefix"]) if "prefix" in request.own else self.codec
        room = codec.room(self.max_source_length)
        while batch := list(itertools.islice(texts, _TEXTS_AT_A_TIME)):
            for text, ids in zip(batch, codec.source_pieces(batch), strict=True):
                divides = len(ids) > room and request.in_parts
                yield [
                    Part(
                        text[: 12 * room], Row(codec.framed(ids[:room]), len(ids) > room), min(len(ids), room)
                    )
                    for text, ids in (self._parts(text, room, request) if divides else [(text, ids)])
                    if ids
                ]

    def decode(self, output: Output, request: Request) -> str:
        if not request.safeguards:
            return "\n".join(summary_lines(self.codec.text(output.ids, request.tokenized), request.language))
        lines = summary_lines(self.codec.text(output.ids, request.tokenized, LOST), request.language)
        return "\n".join(filter(None, restore(lines, output.part.text, self._round_trips.__getitem__)))

    def sentences_length(self, output: Output, sentences: int, request: Request) -> int:
        def text(length: int) -> str:
            return self.codec.text(output.ids[:length], request.tokenized, LOST * request.safeguards)

        lines = summary_lines(text(len(output.ids)), request.language)
        letters = len("".join(lines[:sentences]).replace(" ", ""))
        return bisect.bisect_left(
            range(len(output.ids)), letters, key=lambda n: len("".join(text(n).split()))
        )

    def inspect(self, output: Output, request: Request) -> dict[str, Any]:
        written, read = map(self.codec.tokens, (output.ids, output.part.row.ids))
        fields = {"tokens": written, "source_tokens": read}
        return fields | {"continues_word": _continuing(written), "source_continues_word": _continuing(read)}

    def lengths(self, texts: list[str]) -> list[int]:
        return [len(ids) for ids in self.codec.pieces([f" {text}" for text in texts])]

    def _parts(self, text: str, room: int, request: Request) -> Iterator[tuple[str, list[int]]]:
        """They end where sentences do, unless a sentence alone exceeds the `room`."""
        sentences, most = split_sentences(text, request.tokenized, request.language), max(room // 4, 1)
        phrases = re.compile(rf"\S.{{0,{most - 1}}}(?!\S)|\S{{{most}}}").findall
        sizes = zip(sentences, self.lengths(sentences), strict=True)
        units = [unit for each, size in sizes for unit in ([each] if size <= room else phrases(each))]
        ids = self.codec.pieces([f" {unit}" for unit in units])
        for part in even_parts(list(map(len, ids)), room):
            yield " ".join(units[part]), list(itertools.chain(*ids[part]))

    def _round_trip(self, character: str) -> str:
        plain = character.isspace() or (character.isascii() and character.isalnum())
        return character if plain else self.codec.text(self.codec.pieces([character])[0], unknown=LOST)


def check_search(config: SearchConfig, model: TransformerConfig, codec: Codec) -> None:
    if config.block_exempt or config.unknown == "source":
        raise InputError("decoding: block_exempt and unknown=source need a model that reads whole words")
    if (config.first_token or 0) >= codec.vocabulary_size:
        raise InputError(f"decoding: first_token must be below {codec.vocabulary_size}")
    if (most := model.longest_summary) and config.max_length > most:
        raise InputError(f"decoding: this model writes at most {most} tokens, not {config.max_length}")


def summary_lines(text: str, language: str | None = None) -> list[str]:
    """A summary's sentences. They are parted only at spaces, so that joining them gives the text again."""
    rest, lines = " ".join(text.split()), [""]
    for sentence in (
        each for run in _AFTER_SPACED_STOP.split(rest) for each in split_sentences(run, False, language)
    ):
        lines[-1] += rest[: len(sentence)]
        rest = rest[len(sentence) :]
        if rest.startswith(" "):
            lines, rest = [*lines, ""], rest[1:]
    lines[-1] += rest
    return list(filter(None, lines))


def _continuing(tokens: list[str]) -> list[bool]:
    pairs = itertools.pairwise(["", *(token.replace("<unk>", "x") for token in tokens)])
    return [bool(_INSIDE_A_WORD.fullmatch(last[-1:] + token[:1])) for last, token in pairs]
