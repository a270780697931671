"""Checking summaries' facts, and writing the claims that a fact classifier trains on."""

import re
import shutil
from collections.abc import Iterable
from typing import Literal

from summjax.base.choices import Precision
from summjax.base.errors import InputError
from summjax.data.corpus import Corpus
from summjax.data.files import PathLike, first_line_replaced, whole_file
from summjax.data.records import USUAL_COLUMNS, Columns
from summjax.facts.checker import Verdict
from summjax.facts.claim_corpus import claim_corpus
from summjax.facts.claims_config import ClaimsConfig
from summjax.runs.config_files import Overrides, read_config
from summjax.runs.loading import load_checker

_CLAIM = re.compile(r'\{"source": .*, "origin": "\w+", "changes": \[.*\]\}')


def check(
    sources: str | Iterable[str],
    summaries: str | Iterable[str],
    *,
    model: PathLike | None = None,
    precision: Precision | None = None,
) -> Verdict | list[Verdict]:
    """Whether each summary says only what its source says. `load_checker` keeps the model for more calls."""
    return load_checker(model, precision=precision).check(sources, summaries)


def write_claims(
    data: PathLike,
    output: PathLike,
    *,
    split: Literal["train", "validation"] = "train",
    config: PathLike = "fact_classifier",
    overrides: Overrides = (),
    columns: Columns = USUAL_COLUMNS,
) -> None:
    """Writes JSON Lines with `source`, `claim`, `consistent`, `origin` and `changes`."""
    corpus, (values, origin) = Corpus.open(data, columns), read_config(config, overrides)
    if values.get("claims") is None:
        raise InputError(f"{origin}: has no claims section, as fact_classifier has")
    settings = ClaimsConfig.parse(values["claims"], f"{origin}: claims")
    if (line := first_line_replaced(output)) and not _CLAIM.fullmatch(line):
        raise InputError(f"{output}: exists and holds no earlier claims, so it is not replaced")
    with whole_file(output, binary=True) as file:
        made = claim_corpus(corpus, settings) / f"{split}.jsonl"
        if not made.is_file():
            raise InputError(f"{corpus.path}: gives no {split} claims")
        with made.open("rb") as claims:
            shutil.copyfileobj(claims, file)
