"""spaCy's English pipeline: the one place that loads it."""

import functools
import importlib.util
from typing import TYPE_CHECKING

from summjax.errors import InputError

if TYPE_CHECKING:
    from spacy.language import Language

MODEL = "en_core_web_sm"
_COMPONENTS = frozenset(["tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer", "ner"])


def require_spacy() -> None:
    """Fails at once, without the seconds that importing spaCy takes."""
    download = f"python -m spacy download {MODEL}"
    if importlib.util.find_spec("spacy") is None:
        raise InputError(f"this needs spaCy: pip install 'summjax[facts]' && {download}")
    if importlib.util.find_spec(MODEL) is None:
        raise InputError(f"this needs spaCy's English model: {download}")


@functools.cache
def pipeline(*components: str) -> "Language":
    """With only the named components, of `tagger` (for `tag_`), `parser` and `ner`."""
    require_spacy()
    import spacy

    shared = {"tok2vec"} if {"tagger", "parser"} & set(components) else set()
    return spacy.load(MODEL, exclude=sorted(_COMPONENTS - set(components) - shared))
