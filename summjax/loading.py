"""MODEL: from a name or a path to a summarizer. JAX is imported only for the models that need it."""

from typing import TYPE_CHECKING

from summjax.data.files import PathLike, as_path
from summjax.errors import InputError
from summjax.extractive import METHODS, Extractor
from summjax.extractive.compress import ExtractThenCompress
from summjax.settings import suggestion
from summjax.summarizer import Summarizer

if TYPE_CHECKING:
    from summjax.training.stored import Stored


def load(model: PathLike, *, devices: int | None = None) -> Summarizer:
    """A method by its name, a run with its best weights, a checkpoint, an export, or two joined by +."""
    if isinstance(model, str) and model in METHODS:
        return METHODS[model]().identified_by(model)
    if stored := find_stored(model):
        return stored.summarizer(devices).identified_by(stored.fingerprint())
    if "+" in str(model):
        return _load_pair(str(model), devices)
    raise InputError(f"{model}: no such run or method; for a method, {suggestion(str(model), METHODS)}")


def find_stored(model: PathLike) -> "Stored | None":
    """None if `model` is not a path at all."""
    if isinstance(model, str) and model in METHODS:
        return None
    if not _exists(str(model)) and ("+" in str(model) or as_path(model).parent.name != "checkpoints"):
        return None
    from summjax.training.stored import Stored

    return Stored.at(model)


def _load_pair(model: str, devices: int | None) -> Summarizer:
    # Either path may have a plus of its own.
    pairs = [(model[:place], model[place + 1 :]) for place, mark in enumerate(model) if mark == "+"]
    first, second = next((pair for pair in pairs if pair[0] in METHODS or _exists(pair[0])), pairs[0])
    if not first or not second:
        raise InputError(f"{model}: name a model on each side of the +, as in lexrank+runs/a")
    extractor = load(first, devices=devices)
    if not isinstance(extractor, Extractor):
        raise InputError(f"{model}: {first} does not select sentences; put an extractive model before the +")
    compressor = load(second, devices=devices)
    if isinstance(compressor, Extractor | ExtractThenCompress):
        raise InputError(f"{model}: {second} selects sentences; put an abstractive model after the +")
    return ExtractThenCompress(extractor, compressor).identified_by(
        f"{extractor.identity}+{compressor.identity}"
    )


def _exists(path: str) -> bool:
    """lexrank+gs://a/b is no URL, although it looks like one."""
    scheme, separator, _ = path.partition("://")
    return not (separator and "+" in scheme) and as_path(path).exists()
