"""Sentences of tokens to dependency trees."""

import functools
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from summjax.knowledge.english import pipeline
from summjax.knowledge.tree import Word, link
from summjax.text.conventions import BRACKET_OF_NAME
from summjax.text.lines import FUNCTION_WORD

_BATCH_SENTENCES = 64  # Larger batches fall out of the processor's cache.
_PLAIN = {"``": '"', "''": '"', "“": '"', "”": '"', "`": "'", "‘": "'", **BRACKET_OF_NAME}
_RESULT = re.compile(r"\d{1,3}[-–]\d{1,3}")


def parse(sentences: Sequence[Sequence[str]]) -> Iterator[list[Word]]:
    """A word for each token."""
    parser = pipeline("tagger", "parser")
    from spacy.tokens import Doc

    name: Callable[[int], Any] = functools.cache(parser.vocab.strings.__getitem__)
    documents = (Doc(parser.vocab, _as_trained(tokens)) for tokens in sentences)
    for parsed in parser.pipe(documents, batch_size=_BATCH_SENTENCES):
        rows = parsed.to_array(["LOWER", "TAG", "DEP"]).tolist()
        offsets = parsed.to_array("HEAD").astype("int64").tolist()
        words = [Word(i, name(text), name(tag), name(role)) for i, (text, tag, role) in enumerate(rows)]
        yield link(words, [index + offset for index, offset in enumerate(offsets)])


def _as_trained(tokens: Sequence[str]) -> list[str]:
    """The model knows plain quotes and brackets, and fails on half an emoji.

    It would take "Argentina 3-2" for one name.
    """
    return [
        "yesterday"
        if _RESULT.fullmatch(token) and not FUNCTION_WORD.fullmatch(previous.lower())
        else _PLAIN.get(token.lower()) or token.replace("’", "'").encode(errors="replace").decode()
        for previous, token in itertools.pairwise(["the", *tokens])
    ]
