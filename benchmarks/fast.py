"""What `fast` costs in ROUGE and gains in speed, beside the exact search.

    uv run python -m benchmarks.fast RUN DATA --shortlists 1024,2048
    uv run python -m benchmarks.fast CONFIG DATA --steps 5000 --train-set optimizer.name=adam

A config is first trained on DATA. ROUGE is F1 with the Porter stemmer, on the validation split by default.
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import yaml

import summjax
from benchmarks.corpora import held_out
from summjax.api.evaluation import read_split
from summjax.base.summarizer import Summarizer
from summjax.data.records import USUAL_COLUMNS
from summjax.metrics.scoring import score_examples


def measure(
    summarizer: Summarizer, sources: list[str], options: dict[str, Any], warm: bool
) -> tuple[list[str], float]:
    """The summaries, and how many of them a second."""
    for _ in range(1 + warm):
        start = time.perf_counter()
        summaries = summarizer.summarize(sources, **options)
    return summaries, len(sources) / (time.perf_counter() - start)


def add_decoding_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data")
    parser.add_argument("--split", default="validation")
    parser.add_argument("--limit", type=int)
    parser.add_argument("--set", action="append", default=[], help="a decoding option, as KEY=VALUE")


def read_arguments(arguments: argparse.Namespace) -> tuple[list[str], list[list[str]], dict[str, Any]]:
    """The sources, their references and the decoding options."""
    sources, references = read_split(arguments.data, arguments.split, arguments.limit, USUAL_COLUMNS)
    options = {key: yaml.safe_load(value) for key, value in (each.split("=", 1) for each in arguments.set)}
    return sources, references, options


def compare(run: Path, arguments: argparse.Namespace) -> None:
    (sources, references, options), summarizer = read_arguments(arguments), summjax.load(run)
    sizes = arguments.shortlists.split(",") if arguments.shortlists else []
    fast = {f"fast, {size} words": {"fast": True, "shortlist": int(size)} for size in sizes}
    print("| search | ROUGE-1/2/L | change in ROUGE-1, with its 95% margin | same text | a second |")
    print("|---|---|---|---|---|")
    exact = None
    for name, changes in ({"exact": {"fast": False}} | (fast or {"fast": {"fast": True}})).items():
        summaries, rate = measure(summarizer, sources, options | changes, not arguments.once)
        scores = {metric: np.array(each) for metric, each in score_examples(summaries, references).items()}
        exact = exact or (np.array(summaries), scores["rouge1"])
        change = scores["rouge1"] - exact[1]
        margin = 1.96 * change.std() / len(change) ** 0.5
        rouge = " / ".join(f"{each.mean():.2f}" for each in scores.values())
        same = np.mean(exact[0] == np.array(summaries))
        print(
            f"| {name} | {rouge} | {change.mean():+.2f} ± {margin:.2f} | {same:.1%} | {rate:,.0f} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", help="a run, or with --steps a config")
    add_decoding_arguments(parser)
    parser.add_argument("--steps", type=int)
    parser.add_argument("--hold-out", type=int, help="so many training pairs replace the validation split")
    parser.add_argument("--train-set", action="append", default=[], help="a key of the config, as KEY=VALUE")
    parser.add_argument("--shortlists", help="sizes, with commas between them")
    parser.add_argument("--once", action="store_true", help="decode only once: speeds include compiling")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        run = Path(scratch, "run") if arguments.steps else Path(arguments.model)
        if arguments.steps:
            if arguments.hold_out:
                arguments.data = held_out(Path(arguments.data), Path(scratch, "data"), arguments.hold_out)
            summjax.train(
                arguments.model, arguments.data, run, steps=arguments.steps, overrides=arguments.train_set
            )
        compare(run, arguments)


if __name__ == "__main__":
    summjax.configure_process()
    main()
