"""The one exception that means "the user can fix this"."""

import contextlib
from collections.abc import Iterator


class InputError(ValueError):
    """A mistake in a file, a config or an argument. The command line prints it without a traceback."""


def require_positive(**counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and count < 1:
            raise InputError(f"{name} must be at least 1, not {count}")


@contextlib.contextmanager
def writing_to(path: object) -> Iterator[None]:
    """Puts `path` into the errors of the system that name none, as that of a full disk."""
    try:
        yield
    except OSError as error:
        if error.filename is not None:
            raise
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error


def explain(error: BaseException) -> str | None:
    """What to tell the user, or None if the error is not theirs to mend."""
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, InputError | OSError):
        return str(error)
    if isinstance(error, MemoryError) or (
        isinstance(error, RuntimeError) and "out of memory" in str(error).lower()
    ):
        return "out of memory; lower the batch size, beam size or lengths, or raise training.accumulate"
    return None
