"""Human evaluation: a blind page for raters, its key, and the figures from what they return."""

import os
import random
import secrets
from collections.abc import Sequence
from typing import Any

from summjax.api.evaluation import read_split, summarize_with_each
from summjax.base.choices import Precision
from summjax.base.errors import InputError, require_positive
from summjax.data.files import PathLike, as_path, check_writable, path_list, whole_file
from summjax.data.records import USUAL_COLUMNS, Columns
from summjax.tools.page import write_page
from summjax.tools.rate.answers import read_answers, without_copies
from summjax.tools.rate.results import results
from summjax.tools.rate.study import LETTERS, REFERENCE, Item, Study
from summjax.tools.rate.table import write_unblinded


def make_study(
    models: PathLike | Sequence[PathLike],
    data: PathLike,
    output: PathLike,
    *,
    key: PathLike | None = None,
    split: str = "test",
    limit: int | None = None,
    examples: int = 30,
    seed: int | None = None,
    columns: Columns = USUAL_COLUMNS,
    precision: Precision | None = None,
    **options: Any,
) -> str:
    """Writes a rating page for `examples` drawn from a split, and its key, whose path it returns.

    `seed` fixes the draw and the order. Neither file may exist yet: ratings are useless without their key.
    """
    key = os.fspath(key or f"{os.fspath(output).removesuffix('.html')}.key.json")
    names = _system_names(models)
    require_positive(examples=examples)
    _check_new(output, key)
    sources, references = read_split(data, split, limit, columns)
    seed = secrets.randbits(48) if seed is None else seed
    rng = random.Random(seed)
    if not (filled := [index for index, source in enumerate(sources) if source.strip()]):
        raise InputError(f"{data}: every source is empty")
    drawn = rng.sample(filled, min(examples, len(filled)))
    sources, references = [sources[index] for index in drawn], [references[index] for index in drawn]
    streams = summarize_with_each(models, sources, references, precision, options)
    written = [[result.summary for result in stream] for _, stream in streams]
    written.append(list(map(rng.choice, references)))
    items = [
        Item.shuffled(index + 1, source, dict(zip(names, summaries, strict=True)), rng)
        for index, source, *summaries in zip(drawn, sources, *written, strict=True)
    ]
    study = Study(data=f"{data}, {split}", seed=seed, systems=names, items=items)
    _check_new(output, key)  # Decoding may have taken long.
    with whole_file(key) as file:
        file.write(study.model_dump_json(indent=1))
        write_page(output, "rate", study.for_raters())
    return key


def read_ratings(
    key: PathLike, files: PathLike | Sequence[PathLike], *, table: PathLike | None = None
) -> dict[str, Any]:
    """The figures of a study from its raters' files. `table` is a CSV file for every answer, unblinded."""
    study = Study.read(key)
    answers, copies = without_copies(*read_answers(study, path_list(files)))
    if table is not None:
        write_unblinded(table, study, answers)
    return results(study, answers) | {"copies": copies}


def _system_names(models: PathLike | Sequence[PathLike]) -> list[str]:
    names = [*map(str, path_list(models)), REFERENCE]
    if len(names) > len(LETTERS):
        raise InputError(f"a study takes at most {len(LETTERS) - 1} models, not {len(names) - 1}")
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"{repeated[0]}: would stand twice in the study; the references are always in it")
    return names


def _check_new(page: PathLike, key: PathLike) -> None:
    if os.path.realpath(page) == os.path.realpath(key):
        raise InputError(f"{key}: the key needs a file of its own")
    for path in (key, page):
        check_writable(path)
        if as_path(path).exists():
            raise InputError(f"{path}: exists, and raters may be working on that study; choose another name")
