"""What users call. JAX is imported only by the calls that need it."""

import itertools
import logging
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from summjax.data.corpus import Corpus
from summjax.data.files import PathLike, as_path
from summjax.data.records import USUAL_COLUMNS, Columns
from summjax.errors import InputError
from summjax.extractive import METHODS, Extractor
from summjax.extractive.compress import ExtractThenCompress
from summjax.metrics import check_options, check_references, compare
from summjax.settings import suggestion
from summjax.summarizer import Summarizer
from summjax.text.conventions import Conventions

if TYPE_CHECKING:
    from summjax.training.config import Config

logger = logging.getLogger(__name__)


def train(
    config: "PathLike | Config",
    data: PathLike,
    run: PathLike,
    *,
    steps: int | None = None,
    minutes: float | None = None,
    overrides: Mapping[str, Any] | Iterable[str] = (),
    columns: Columns = USUAL_COLUMNS,
    devices: int | None = None,
) -> dict[str, Any]:
    """Trains `run`, or resumes it, until it has `steps` in all or this call has taken `minutes`."""
    if steps is not None and not 0 < steps < 2**31:
        raise InputError(f"steps must be from 1 to {2**31 - 1}, not {steps}")
    if minutes is not None and not 0 < minutes < math.inf:
        raise InputError(f"minutes must be above 0, not {minutes}")
    corpus = Corpus.open(data, columns)

    from summjax.runtime import prepare_process
    from summjax.training.config import load_config
    from summjax.training.prepare import train_run

    prepare_process()
    return train_run(load_config(config, overrides), corpus, _local(run), steps, minutes, devices)


def load(model: PathLike, *, devices: int | None = None) -> Summarizer:
    """A method by its name, a run with its best weights, one checkpoint, or two of these joined by +."""
    if isinstance(model, str) and model in METHODS:
        return METHODS[model]()
    if "+" in str(model) and not _exists(str(model)):
        return _load_pair(str(model), devices)
    if not _local(model).exists() and Path(model).parent.name != "checkpoints":
        raise InputError(f"{model}: no such run or method; for a method, {suggestion(str(model), METHODS)}")

    from summjax.mesh import device_mesh
    from summjax.runtime import prepare_process
    from summjax.training.restore import load_summarizer, locate

    prepare_process()
    return load_summarizer(*locate(Path(model)), device_mesh(devices))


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
    return ExtractThenCompress(extractor, compressor)


def _exists(path: str) -> bool:
    """lexrank+gs://a/b is no URL, although it looks like one."""
    scheme, separator, _ = path.partition("://")
    return not (separator and "+" in scheme) and as_path(path).exists()


def evaluate(
    models: PathLike | Sequence[PathLike],
    data: PathLike,
    *,
    split: str = "test",
    limit: int | None = None,
    protocol: str | None = None,
    metrics: str | Sequence[str] | None = None,
    columns: Columns = USUAL_COLUMNS,
    **options: Any,
) -> list[dict[str, Any]]:
    """Each model's scores on a split. Summaries are written in the split's own conventions.

    An option that only some of the models have goes to those.
    """
    check_options(protocol, metrics)
    sources, references = read_split(data, split, limit, columns)
    if options.get("tokenized") is None:
        options["tokenized"] = Conventions.detect(sources).tokenized
    # Every model is loaded, and its options checked, before the first one decodes.
    names = [models] if isinstance(models, str | Path) else list(models)  # type: ignore[arg-type]
    summarizers = [load(name).with_references(references) for name in names]
    special = frozenset[str]().union(*(summarizer.own_options for summarizer in summarizers))
    streams = [
        each.stream(sources, **{key: options[key] for key in options.keys() - (special - each.own_options)})
        for each in summarizers
    ]
    systems = [
        (str(name), [result.summary for result in stream])
        for name, stream in zip(names, streams, strict=True)
    ]
    return compare(systems, references, protocol=protocol, metrics=metrics, sources=sources)


def read_split(
    data: PathLike, split: str, limit: int | None, columns: Columns
) -> tuple[list[str], list[list[str]]]:
    if limit is not None and limit < 1:
        raise InputError(f"limit must be at least 1, not {limit}")
    found = Corpus.open(data, columns).split(split)
    if found.shares_file:
        logger.warning(
            "Scoring only %s, chosen by a hash of each source; --split all takes everything", found
        )
    records = list(itertools.islice(found, limit))
    if not records:
        raise InputError(f"{found}: has no records")
    references = check_references(
        [record.summaries for record in records], place=lambda row: f"{found}, line {records[row].line}"
    )
    return [record.source for record in records], references


def _local(path: PathLike) -> Path:
    if "://" in str(path):
        raise InputError(f"{path}: URLs are not supported; name a local or mounted folder")
    return Path(path)
