"""Quality from a fixed budget: a small config trained for ten minutes, and scored beside its baseline.

    SUMMJAX_DATA=... uv run python -m benchmarks.headlines FOLDER [--task gigaword|lcsts|t5]

The run stays in FOLDER. Caches start empty, so tokenizing and compiling come out of the ten minutes.
"""

import argparse
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import summjax
from benchmarks.corpora import data_root, headline_corpus
from summjax.data.corpus import Corpus
from summjax.runs.config_files import read_config


class Task(NamedTuple):
    config: str
    protocol: str
    corpus: Callable[[Path], Path]
    baseline: str
    summarize: Callable[[list[str]], list[str]]


def before_fine_tuning(sources: list[str]) -> list[str]:
    """With the search settings for headlines: its own ask for 29 tokens or more."""
    options = read_config("t5_headlines_small").values["decoding"]
    return summjax.load("google-t5/t5-small").summarize(sources, tokenized=True, **options)


TASKS = {
    "gigaword": Task(
        "headlines_small",
        "gigaword",
        headline_corpus,
        "the first twelve words",
        lambda sources: [" ".join(text.split()[:12]) for text in sources],
    ),
    "lcsts": Task(
        "lcsts_small",
        "lcsts",
        lambda _: data_root() / "lcsts",
        "the first 20 characters",
        lambda sources: [text[:20] for text in sources],
    ),
    "t5": Task(
        "t5_headlines_small", "gigaword", lambda _: data_root() / "gigaword", "t5-small", before_fine_tuning
    ),
}


def row(name: str, scores: dict[str, Any]) -> str:
    first, second, longest = (scores[metric]["f1"] for metric in ("rouge1", "rouge2", "rougeL"))
    low, high = scores["rouge1"]["f1_interval"]
    return f"| {name} | {first:.2f} ({low:.2f} to {high:.2f}) | {second:.2f} | {longest:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--task", choices=TASKS, default="gigaword")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--split", choices=("test", "validation"), default="test")
    arguments = parser.parse_args()
    folder, task = arguments.folder, TASKS[arguments.task]
    if folder.exists():
        parser.error("name a folder that does not exist yet")
    folder.mkdir(parents=True)
    os.environ["SUMMJAX_CACHE"] = str(folder / "cache")

    data, run = task.corpus(folder / "data"), folder / "run"
    trained = summjax.train(task.config, data, run, minutes=arguments.minutes)
    [scores] = summjax.evaluate(run, data, split=arguments.split, protocol=task.protocol)
    records = list(Corpus.open(data).split(arguments.split))
    summaries = task.summarize([record.source for record in records])
    baseline = summjax.score(summaries, [record.summaries for record in records], protocol=task.protocol)
    print("| | ROUGE-1 | ROUGE-2 | ROUGE-L |\n|---|---|---|---|")
    print(row(task.baseline, baseline))
    print(row(f"`{task.config}`, {trained['steps']:,} steps", scores))


if __name__ == "__main__":
    summjax.configure_process()
    main()
