"""The commands that make models: `demo`, `train`, `tune`, `export` and `claims`."""

import contextlib
import json
import tempfile
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import summjax
from summjax.base.errors import InputError
from summjax.cli import completion, options
from summjax.data.generated import generated_pairs, write_generated_corpus
from summjax.devices import hosts

_UNSEEN_SEED = 1000
_SHOWN, _COUNTED = 4, 100


def demo(
    keep: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Leave corpus/ and runs/a in this new or empty folder."),
    ] = None,
) -> None:
    """Train a tiny pointer-generator on generated sentences, and watch it copy names it has never seen."""
    if keep and keep.exists() and (keep.is_file() or any(keep.iterdir())):
        raise InputError(f"{keep}: name a new or empty folder")
    print(
        "Training on a generated corpus: template sentences about invented people, not real news.", flush=True
    )
    with contextlib.nullcontext(str(keep)) if keep else tempfile.TemporaryDirectory() as folder:
        run = Path(folder, "runs/a")
        summjax.train("demo", write_generated_corpus(Path(folder, "corpus")), run)
        pairs = generated_pairs(_COUNTED, _UNSEEN_SEED)
        results = list(summjax.load(run).stream([pair["source"] for pair in pairs], inspect=True))

    print("\nNew sentences, with new names. A word in [brackets] was more copied than generated.")
    for pair, result in zip(pairs[:_SHOWN], results, strict=False):
        words = zip(result.tokens or (), result.p_gen or (), strict=True)
        marked = " ".join(f"[{word}]" if p_gen < 0.5 else word for word, p_gen in words)
        print(f"\n  source:  {pair['source']}\n  summary: {marked}")
    right = sum(result.summary == pair["summary"] for pair, result in zip(pairs, results, strict=True))
    print(f"\n{right} of {_COUNTED} new sentences got exactly the expected summary.")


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
    *,
    columns: options.Columns,
    as_json: options.Json = False,
    all_hosts: options.Hosts,
) -> None:
    """Train a model, or resume its training."""
    with all_hosts:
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


def tune(
    model: Annotated[str, typer.Argument(help="A run, checkpoint or export. It stays as it is.")],
    data: Annotated[str, typer.Option(help="Held-out pairs, such as DUC-2003.")],
    output: Annotated[str, typer.Option("--output", "-o", metavar="FOLDER", help="Where the export goes.")],
    split: Annotated[
        str | None, typer.Option(help="By default validation; or all of one file, or a lone test split.")
    ] = None,
    limit: options.Limit = None,
    protocol: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="How ROUGE is taken: duc2004 is recall at 75 bytes.",
            autocompletion=completion.protocols,
        ),
    ] = "duc2004",
    metric: Annotated[
        str,
        typer.Option(metavar="NAME", help="One kind of ROUGE, or bleu.", autocompletion=completion.metrics),
    ] = "rouge1",
    rounds: Annotated[int, typer.Option(help="Decode the data at most this many times.")] = 8,
    *,
    columns: options.Columns,
    as_json: options.Json = False,
    decoding: Annotated[
        dict[str, Any],
        options.decoding_without(
            "language", "max_bytes", "sentences", "fast", "precision", "redundancy", "plain"
        ),
    ],
) -> None:
    """Tune the search's feature weights (ABS+), and export the model with them."""
    result = summjax.tune(
        model,
        data,
        output,
        split=split,
        limit=limit,
        protocol=protocol,
        metric=metric,
        rounds=rounds,
        columns=columns,
        **decoding,
    )
    if as_json:
        print(json.dumps(result))
        return
    print(*(f"{key}: {weight:g}" for key, weight in result["weights"].items()), sep="\n")
    scores = "{metric} {measure}: {before:.2f} before, {after:.2f} after".format(**result)
    print(f"{scores}, on the {result['examples']:,} tuning examples")
    print(f"Saved in {output}")


def export(
    run: Annotated[str, typer.Argument(help="A run, for its best weights, or one of its checkpoints.")],
    folder: Annotated[str, typer.Argument(help="A new or empty folder.")],
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a default, such as decoding.beam_size=8."),
    ] = None,
) -> None:
    """Write a small, self-contained copy of a trained model."""
    summjax.export(run, folder, overrides=overrides or ())


def claims(
    data: Annotated[str, typer.Argument(help=options.DATA_HELP)],
    output: Annotated[str, typer.Argument(help="The JSON Lines file to write.")],
    split: Annotated[Literal["train", "validation"], typer.Option(help="Whose claims to write.")] = "train",
    config: Annotated[str, typer.Option(help="A config with a claims section.")] = "fact_classifier",
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a key, such as claims.sources=5000."),
    ] = None,
    *,
    columns: options.Columns,
) -> None:
    """Write the synthetic claims that a fact classifier would train on."""
    summjax.write_claims(data, output, split=split, config=config, overrides=overrides or (), columns=columns)
