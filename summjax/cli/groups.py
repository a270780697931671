"""Several options as one parameter of a command, which Typer has no notion of."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, get_args


class Group:
    """Annotates a parameter. The options are those of `build`, and the command gets what that returns."""

    def __init__(self, build: Callable[..., Any], without: tuple[str, ...] = ()) -> None:
        self.build = build
        self.options = [each for each in _parameters(build) if each.name not in without]


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """`command` as Typer is to see it: with each group's options in the group's place."""
    groups, options = {}, []
    for parameter in _parameters(command):
        match get_args(parameter.annotation):
            case (_, Group() as group):
                groups[parameter.name] = group
                options += group.options
            case _:
                options.append(parameter)

    @functools.wraps(command)
    def run(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group.build(**{each.name: values.pop(each.name) for each in group.options})
        command(**values)

    run.__signature__ = inspect.Signature(options)  # type: ignore[attr-defined]
    return run


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    return [each.replace(kind=each.KEYWORD_ONLY) for each in inspect.signature(function).parameters.values()]
