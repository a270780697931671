"""spaCy's English pipeline, which is loaded only here, and the dependency trees that it gives."""

import functools
import importlib.util
import itertools
import re
import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from summjax.base.errors import InputError
from summjax.base.extras import require_extra
from summjax.knowledge.tree import Word, link
from summjax.text.conventions import BRACKET_OF_NAME
from summjax.text.lines import FUNCTION_WORD

if TYPE_CHECKING:
    from spacy.language import Language

MODEL = "en_core_web_sm"
_COMPONENTS = frozenset(["tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer", "ner"])
_BATCH_SENTENCES = 64  # Larger batches fall out of the processor's cache.
_PLAIN = {"``": '"', "''": '"', "“": '"', "”": '"', "`": "'", "‘": "'", **BRACKET_OF_NAME}
_RESULT = re.compile(r"\d{1,3}[-–]\d{1,3}")


def require_spacy() -> None:
    """Fails at once, without the seconds that importing spaCy takes."""
    require_extra("facts", "spacy", needed_by="parsing English")
    if importlib.util.find_spec(MODEL) is None:
        download = shlex.join([sys.executable, "-m", "spacy", "download", MODEL])
        raise InputError(f"parsing English needs spaCy's model; install it with: {download}")


@functools.cache
def pipeline(*components: str) -> "Language":
    """With only the named components, of `tagger` (for `tag_`), `parser` and `ner`."""
    require_spacy()
    import spacy
    from thinc.api import NumpyOps

    shared = {"tok2vec"} if {"tagger", "parser"} & set(components) else set()
    loaded = spacy.load(MODEL, exclude=sorted(_COMPONENTS - set(components) - shared))
    ops = NumpyOps(use_blis=False)  # With NumPy's matmul, parsing takes half the time.
    for _, component in loaded.pipeline:
        for layer in component.model.walk():  # type: ignore[attr-defined]
            layer.ops = ops
    return loaded


def parse(sentences: Sequence[Sequence[str]]) -> Iterator[list[Word]]:
    """A word for each token."""
    parser = pipeline("tagger", "parser")
    from spacy.tokens import Doc

    name: Callable[[int], Any] = functools.cache(parser.vocab.strings.__getitem__)
    documents = (Doc(parser.vocab, _as_trained(tokens)) for tokens in sentences)
    for parsed in parser.pipe(documents, batch_size=_BATCH_SENTENCES):
        rows = parsed.to_array(["LOWER", "TAG", "DEP"]).tolist()
        offsets = parsed.to_array("HEAD").astype("int64").tolist()
        words = [Word(i, name(text), name(tag), name(dep)) for i, (text, tag, dep) in enumerate(rows)]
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
