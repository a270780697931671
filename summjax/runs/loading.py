"""MODEL: from a name or a path to a summarizer. JAX is imported only for the models that need it."""

from typing import TYPE_CHECKING, Any, get_args

from summjax.base.choices import Kernels, Precision
from summjax.base.errors import InputError
from summjax.base.settings import suggestion
from summjax.base.summarizer import Summarizer
from summjax.data.files import PathLike, as_path
from summjax.pretrained import is_pretrained, load_encoder
from summjax.pretrained.hub import ModelFiles
from summjax.summarizers import load_pretrained

if TYPE_CHECKING:
    from summjax.facts.checker import Checker
    from summjax.pretrained.encoder import PretrainedEncoder
    from summjax.runs.stored import Stored


def load(
    model: PathLike,
    *,
    devices: int | None = None,
    precision: Precision | None = None,
    kernels: Kernels | None = None,
) -> Summarizer:
    """A method's name, a run, a checkpoint, an export, a Hugging Face id or folder, or two joined by +."""
    _check_choice("precision", precision, Precision)
    _check_choice("kernels", kernels, Kernels)
    if method := find_method(model):
        return method().identified_by(lambda: str(model))
    if stored := find_stored(model):
        summarizer = stored.summarizer(devices, precision=precision, kernels=kernels)
        return summarizer.identified_by(lambda: f"{stored.fingerprint()} {precision} {kernels}")
    if is_pretrained(model):
        return load_pretrained(
            model, devices=devices, precision=precision or "auto", kernels=kernels or "auto"
        )
    if "+" in str(model):
        return _load_pair(str(model), devices=devices, precision=precision, kernels=kernels)
    from summjax.extractive import METHODS
    from summjax.runs.config_files import built_in_configs

    if str(model) in built_in_configs():
        raise InputError(f"{model}: is a config; run `summjax train {model} DATA RUN`, and then give RUN")
    raise InputError(f"{model}: no such run or method; for a method, {suggestion(str(model), METHODS)}")


def load_classifier(
    model: PathLike, *, precision: Precision | None = None, kernels: Kernels | None = None
) -> "PretrainedEncoder":
    """A BERT or RoBERTa model from a run, a checkpoint, an export, or a Hugging Face id or folder."""
    _check_choice("precision", precision, Precision)
    _check_choice("kernels", kernels, Kernels)
    stored = find_stored(model)
    return (
        stored.classifier(precision=precision, kernels=kernels)
        if stored
        else load_encoder(model, precision=precision or "auto", kernels=kernels or "auto")
    )


def load_checker(model: PathLike | None = None, *, precision: Precision | None = None) -> "Checker":
    """A judge of summaries' facts, on an entailment model or a trained fact classifier."""
    from summjax.facts.calibration import DEFAULT_MODEL
    from summjax.facts.checker import Checker

    name = DEFAULT_MODEL if model is None else model
    classifier, stored = load_classifier(name, precision=precision), find_stored(name)
    fingerprint = stored.fingerprint if stored else ModelFiles(name).identity
    return Checker(classifier, str(name), lambda: f"{fingerprint()} {precision}")


def _check_choice(name: str, value: str | None, choices: Any) -> None:
    if value not in (None, *get_args(choices)):
        raise InputError(f"unknown {name} {value!r}; {suggestion(str(value), get_args(choices))}")


def find_method(model: PathLike) -> type[Summarizer] | None:
    if not isinstance(model, str) or "/" in model:  # A path need not wait for the methods' imports.
        return None
    from summjax.extractive import METHODS

    return METHODS.get(model)


def find_stored(model: PathLike) -> "Stored | None":
    """None if `model` is of another kind, or no path at all."""
    if find_method(model) or is_pretrained(model):
        return None
    if not _exists(str(model)) and ("+" in str(model) or as_path(model).parent.name != "checkpoints"):
        return None
    from summjax.runs.stored import Stored

    return Stored.at(model)


def stored_parts(model: str) -> "dict[str, Stored]":
    """The runs and exports behind a MODEL that loads, by name: itself, or those on each side of its +."""
    if stored := find_stored(model):
        return {model: stored}
    parts = _halves(model) if "+" in model and not is_pretrained(model) else ()
    return {part: stored for part in parts if (stored := find_stored(part))}


def _halves(model: str) -> tuple[str, str]:
    # Either path may have a plus of its own.
    pairs = [(model[:place], model[place + 1 :]) for place, mark in enumerate(model) if mark == "+"]
    return next((pair for pair in pairs if find_method(pair[0]) or _exists(pair[0])), pairs[0])


def _load_pair(model: str, **placement: Any) -> Summarizer:
    from summjax.extractive import Extractor
    from summjax.extractive.compress import ExtractThenCompress

    first, second = _halves(model)
    if not first or not second:
        raise InputError(f"{model}: name a model on each side of the +, as in lexrank+runs/a")
    extractor = load(first, **placement)
    if not isinstance(extractor, Extractor):
        raise InputError(f"{model}: {first} does not select sentences; put an extractive model before the +")
    compressor = load(second, **placement)
    if isinstance(compressor, Extractor | ExtractThenCompress):
        raise InputError(f"{model}: {second} selects sentences; put an abstractive model after the +")
    return ExtractThenCompress(extractor, compressor).identified_by(
        lambda: f"{extractor.identity}+{compressor.identity}"
    )


def _exists(path: str) -> bool:
    """lexrank+gs://a/b is no URL, although it looks like one."""
    scheme, separator, _ = path.partition("://")
    return not (separator and "+" in scheme) and as_path(path).exists()
