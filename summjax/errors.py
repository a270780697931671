"""The one exception that means "the user can fix this"."""


class InputError(ValueError):
    """A mistake in a file, a config or an argument. The command line prints it without a traceback."""
