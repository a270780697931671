"""`summjax list`, `config`, `describe` and `info`."""

import collections
import json
from typing import Annotated, Any, Literal

import typer

import summjax
from summjax.base.extras import extra_advice
from summjax.cli import completion, options

_CONFIG_HELP = "A built-in name, a YAML file, a run or an export."


def list_names(
    kind: Annotated[Literal["configs", "methods"] | None, typer.Argument(help="By default both.")] = None,
    as_json: options.Json = False,
) -> None:
    """List the built-in configs to train, and the methods that need no training."""
    lists = {"configs": summjax.list_configs(), "methods": summjax.list_methods()}
    lists = {kind: lists[kind]} if kind else lists
    if as_json:
        print(json.dumps(lists))
        return
    width = max(len(name) for names in lists.values() for name in names)
    for title, names in lists.items():
        if not kind:
            print(f"{title}:")
        for name, line in names.items():
            print(f"{'' if kind else '  '}{name:{width}}  {line}")


def config(
    config: Annotated[str, typer.Argument(help=_CONFIG_HELP, autocompletion=completion.configs)],
    overrides: options.Overrides = None,
    as_json: options.Json = False,
) -> None:
    """Print a config with every key filled in, as YAML that train accepts."""
    import yaml

    values = summjax.resolve_config(config, overrides or ())
    print(json.dumps(values) if as_json else yaml.safe_dump(values, sort_keys=False).rstrip())


def describe(
    data: Annotated[str, typer.Argument(help=options.DATA_HELP)],
    config: Annotated[
        str | None,
        typer.Option(help=f"Whose limits and vocabulary. {_CONFIG_HELP}", autocompletion=completion.configs),
    ] = None,
    overrides: options.Overrides = None,
    *,
    columns: options.Columns,
    as_json: options.Json = False,
) -> None:
    """Count a corpus's examples and tokens, and how many a config would cut off or not know."""
    found = summjax.describe(data, config, overrides=overrides or (), columns=columns)
    if as_json:
        print(json.dumps(found))
    else:
        from summjax.tools.tables.corpus import print_corpus

        print_corpus(found)


def info(as_json: options.Json = False) -> None:
    """Show the devices, the versions and the installed extras."""
    found = summjax.environment()
    if as_json:
        print(json.dumps(found))
        return
    devices = ", ".join(f"{count} x {kind}" for kind, count in collections.Counter(found["devices"]).items())
    lines = {
        "devices": f"{devices}; precision auto means {found['precision']}",
        "versions": _versions(found["versions"]),
        "system": found["system"],
        "cache": found["cache"],
    }
    for extra, packages in found["extras"].items():
        lines[extra] = _versions(packages) if all(packages.values()) else f"missing; {extra_advice(extra)}"
    for label, text in lines.items():
        print(f"{label:12}{text}")


def _versions(packages: dict[str, Any]) -> str:
    return ", ".join(f"{name} {version}" for name, version in packages.items())
