"""`summjax.check`."""

from collections.abc import Iterable

from summjax.base.choices import Precision
from summjax.data.files import PathLike
from summjax.facts.checker import Verdict
from summjax.runs.loading import load_checker


def check(
    sources: str | Iterable[str],
    summaries: str | Iterable[str],
    *,
    model: PathLike | None = None,
    precision: Precision | None = None,
) -> Verdict | list[Verdict]:
    """Whether each summary says only what its source says. `load_checker` keeps the model for more calls."""
    return load_checker(model, precision=precision).check(sources, summaries)
