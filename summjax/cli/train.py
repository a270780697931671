"""`summjax train`."""

import json
from typing import Annotated

import typer

import summjax
from summjax.cli import completion, options
from summjax.devices import hosts


def train(
    config: Annotated[
        str,
        typer.Argument(
            help="A built-in name, such as headlines_small, a YAML file, or a Hugging Face id to fine-tune.",
            autocompletion=completion.configs,
        ),
    ],
    data: Annotated[str, typer.Argument(help=options.DATA_HELP)],
    run: Annotated[str, typer.Argument(help="The folder to train in. An existing run resumes.")],
    steps: Annotated[int | None, typer.Option(help="The total number of steps to reach.")] = None,
    minutes: Annotated[float | None, typer.Option(help="Stop training after this long.")] = None,
    overrides: options.Overrides = None,
    source_column: options.SourceColumn = None,
    summary_column: options.SummaryColumn = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
    coordinator: options.Coordinator = None,
    processes: options.Processes = None,
    process_id: options.ProcessId = None,
    host_timeout: options.HostTimeout = hosts.DEFAULT_TIMEOUT,
) -> None:
    """Train a model, or resume its training."""
    columns = summjax.Columns(source_column, summary_column, encoding)
    with hosts.join_hosts(coordinator, processes, process_id, timeout=host_timeout):
        result = summjax.train(
            config, data, run, steps=steps, minutes=minutes, overrides=overrides or (), columns=columns
        )
        if not hosts.is_primary():
            return
    if as_json:
        print(json.dumps(result))
        return
    speed = result["examples_per_second"]
    print(f"{run}: {result['steps']:,} steps, {result['examples']:,} examples, {speed:,.1f} a second")
    if result["validation_loss"] is not None:
        print(f"last validation loss {result['validation_loss']:.4f}; the best step is {result['best_step']}")
