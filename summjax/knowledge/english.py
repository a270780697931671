"""spaCy's English pipeline: the one place that loads it."""

import functools
import importlib.util
import shlex
import sys
from typing import TYPE_CHECKING

from summjax.base.errors import InputError
from summjax.base.extras import require_extra

if TYPE_CHECKING:
    from spacy.language import Language

MODEL = "en_core_web_sm"
_COMPONENTS = frozenset(["tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer", "ner"])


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
    products = NumpyOps(use_blis=False)  # With NumPy's matrix products, parsing takes half the time.
    for _, component in loaded.pipeline:
        for layer in component.model.walk():  # type: ignore[attr-defined]
            layer.ops = products
    return loaded
