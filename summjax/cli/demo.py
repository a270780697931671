"""`summjax demo`."""

import contextlib
import tempfile
from pathlib import Path
from typing import Annotated

import typer

import summjax
from summjax.base.errors import InputError
from summjax.data.generated import generated_pairs, write_generated_corpus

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
