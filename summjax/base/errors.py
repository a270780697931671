"""The one exception that means "the user can fix this"."""


class InputError(ValueError):
    """A mistake in a file, a config or an argument. The command line prints it without a traceback."""


def explain(error: BaseException) -> str | None:
    """What to tell the user, or None if the error is not theirs to mend."""
    if isinstance(error, InputError | OSError):
        return str(error)
    if isinstance(error, MemoryError) or (
        isinstance(error, RuntimeError) and "out of memory" in str(error).lower()
    ):
        return "out of memory; lower the batch size, beam size or lengths, or raise training.accumulate"
    return None
