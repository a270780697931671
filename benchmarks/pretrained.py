"""Pretrained models against transformers and CTranslate2, on evenly spaced CNN/Daily Mail articles.

Usage: python -m benchmarks.pretrained parity|speed PEER_PYTHON WORK_FOLDER

PEER_PYTHON is the interpreter of an environment with torch, transformers and ctranslate2. `parity` is not
timed; it keeps all summaries of test articles in WORK_FOLDER and continues where it stopped. `speed` reads
validation articles, and wants a quiet machine.
"""

import argparse
import functools
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import summjax
from benchmarks.corpora import data_root
from benchmarks.processes import KEEP_MEMORY
from summjax.data.batches import evenly_spaced
from summjax.data.corpus import Corpus
from summjax.devices.runtime import compute_type
from summjax.pretrained.checkpoint import open_checkpoint
from summjax.summarizers import load_pretrained
from summjax.summarizers.pretrained import summary_lines

BART, T5 = "facebook/bart-large-cnn", "google-t5/t5-small"
WINDOWS = {BART: 1024, T5: 512}
PEERS = Path(__file__).with_name("pretrained_peers.py")
TIMED_ARTICLES = {BART: 24, T5: 48}
TRANSFORMERS_SIZES = {BART: (1, 4), T5: (1, 4, 12)}
CTRANSLATE2_SETTINGS = {BART: ((4, 2), (12, 2)), T5: ((2, 2), (4, 2), (12, 2), (8, 1))}
"""Batch sizes, each with a number of batches that share the cores."""

Batches = list[list[str]]


class Timing(NamedTuple):
    system: str
    rate: float
    summaries: list[str] | None


class Comparison:
    def __init__(self, python: str, work: Path, split: str, count: int) -> None:
        self.python, self.work = python, work
        work.mkdir(parents=True, exist_ok=True)
        records = list(Corpus.open(data_root() / "cnndm").split(split))
        chosen = [records[index] for index in evenly_spaced(len(records), count)]
        self.sources, self.references = [each.source for each in chosen], [each.summaries for each in chosen]

    def peer(
        self, task: str, model: str, batches: list[dict[str, Any]], **job: Any
    ) -> Iterator[dict[str, Any]]:
        job = {"precision": "float32", "settings": {}, "window": WINDOWS[model]} | job
        pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([self.python, PEERS], env=os.environ | KEEP_MEMORY, **pipes) as process:
            assert process.stdin and process.stdout
            with process.stdin:
                json.dump(job | {"task": task, "model": model, "batches": batches}, process.stdin)
            yield from map(json.loads, process.stdout)
        if process.returncode:
            sys.exit(f"error: {task} failed on {model}")

    def groups(self, numbers: Iterable[int], size: int) -> list[list[int]]:
        order = sorted(numbers, key=lambda number: -len(self.sources[number]))
        return [order[start : start + size] for start in range(0, len(order), size)]

    def batches(self, groups: list[list[int]]) -> Batches:
        return [[self.sources[number] for number in group] for group in groups]

    def stored(
        self, name: str, count: int, size: int, run: Callable[[Batches], Iterable[list[str]]]
    ) -> list[str]:
        """The summaries of the first `count` articles. Only those that the file lacks are made."""
        file = self.work / f"{name}.json"
        done = json.loads(file.read_text()) if file.exists() else {}
        if groups := self.groups((number for number in range(count) if str(number) not in done), size):
            for group, summaries in zip(groups, run(self.batches(groups)), strict=True):
                done |= dict(zip(map(str, group), summaries, strict=True))
                file.write_text(json.dumps(done))
        return [done[str(number)] for number in range(count)]

    def theirs(self, model: str, beams: int, count: int) -> list[str]:
        def run(batches: Batches) -> Iterable[list[str]]:
            results = self.peer(
                "reference", model, [{"texts": texts} for texts in batches], settings={"num_beams": beams}
            )
            return (result["summaries"] for result in results)

        return self.stored(f"{Path(model).name}-{beams}", count, 4 if beams > 1 else 10, run)

    def ours(self, model: str, beams: int, count: int, precision: Any) -> list[str]:
        def run(batches: Batches) -> Iterable[list[str]]:
            summarizer = load_pretrained(model, precision=precision).as_published()
            return (summarizer.summarize(texts, beam_size=beams, in_parts=False) for texts in batches)

        return self.stored(f"{Path(model).name}-{beams}-summjax-{precision}", count, 16, run)

    def rouge(self, summaries: list[str]) -> str:
        """Three cells of a table, for the first articles."""
        lines = ["\n".join(summary_lines(text)) for text in summaries]
        scores = summjax.score(lines, self.references[: len(lines)], protocol="cnndm")
        return " | ".join(f"{scores[key]['f1']:.2f}" for key in ("rouge1", "rouge2", "rougeL"))

    def logit_gap(self, model: str) -> float:
        """The largest difference over the first article's reference summary."""
        file, summary = self.work / f"{Path(model).name}-logits.npy", " ".join(self.references[0][0].split())
        if not file.exists():
            list(self.peer("logits", model, [{"texts": self.sources[:1]}], summary=summary, file=str(file)))
        ours, codec = load_pretrained(model, precision="float32"), open_checkpoint(model).codec
        source = np.array(
            [codec.framed(codec.source_pieces(self.sources[:1])[0][: codec.room(WINDOWS[model])])]
        )
        target = np.array([[*codec.targets([summary])[0], 0]])  # The last token is never read.
        logits = ours.model.apply({"params": ours.params}, source, target, method="logits")
        return float(np.abs(np.asarray(logits)[0] - np.load(file)[:, codec.order]).max())


def parity(comparison: Comparison, models: list[str], articles: int) -> None:
    compared = min(articles, 50)
    print(
        f"| float32 | largest logit difference | same text of {compared}, greedy | beam 4 |",
        "|---" * 4 + "|",
        sep="\n",
    )
    for model in models:
        same = []
        for beams in (1, 4):
            both = (
                comparison.theirs(model, beams, compared),
                comparison.ours(model, beams, compared, "float32"),
            )
            same.append(sum(theirs.split() == ours.split() for theirs, ours in zip(*both, strict=True)))
        print(f"| {model} | {comparison.logit_gap(model):.1e} | {same[0]} | {same[1]} |", flush=True)
    if BART not in models:
        return
    print(f"\n| {BART}, {articles} articles | ROUGE-1 | ROUGE-2 | ROUGE-L |\n|---|---|---|---|")
    systems = {
        "transformers, float32": comparison.theirs(BART, 4, articles),
        "summjax, default precision": comparison.ours(BART, 4, articles, "auto"),
    }
    for name, summaries in systems.items():
        print(f"| {name} | {comparison.rouge(summaries)} |")


def speed(comparison: Comparison, model: str, precision: Any, rounds: int) -> None:
    """The same articles and the model's own settings for all, after loading and warming up."""
    turns = [
        (list(_our_timings(comparison, model, precision)), _ctranslate2_timings(comparison, model))
        for _ in range(rounds)
    ]
    ours, ctranslate2 = (_medians(each) for each in zip(*turns, strict=True))
    peers = _transformers_timings(comparison, model), ctranslate2
    best = [max(timing.rate for timing in timings) for timings in peers]
    print(
        f"\n| {model}, {len(comparison.sources)} articles | articles a second | to transformers' best "
        "| to CTranslate2's best | ROUGE-1 | ROUGE-2 | ROUGE-L |",
        "|---" * 7 + "|",
        sep="\n",
    )
    for system, rate, summaries in (*ours, *peers[0], *peers[1]):
        ratios = " | ".join(f"{rate / each:.2f}x" for each in best)
        rouge = comparison.rouge(summaries) if summaries else " | | "
        print(f"| {system} | {rate:.2f} | {ratios} | {rouge} |", flush=True)


def _medians(rounds: Iterable[list[Timing]]) -> list[Timing]:
    systems = zip(*rounds, strict=True)
    return [each[0]._replace(rate=float(np.median([timing.rate for timing in each]))) for each in systems]


def _our_timings(comparison: Comparison, model: str, precision: Any) -> Iterator[Timing]:
    summarizer, texts = load_pretrained(model, precision=precision).as_published(), comparison.sources
    for fast in (False, True):
        summarizer.summarize(texts, in_parts=False, fast=fast)  # Compiles.
        start = time.perf_counter()
        summaries = summarizer.summarize(texts, in_parts=False, fast=fast)
        rate = len(texts) / (time.perf_counter() - start)
        yield Timing(f"summjax, {compute_type(precision).name}{', `--fast`' * fast}", rate, summaries)


def _transformers_timings(comparison: Comparison, model: str) -> list[Timing]:
    """It is too slow for all articles. It gets about a third of its sorted batches, evenly spaced."""
    runs: list[dict[str, Any]] = []
    precision = compute_type("auto").name
    for size in TRANSFORMERS_SIZES[model]:
        batches = comparison.batches(comparison.groups(range(len(comparison.sources)), size))
        count = max(len(batches) // 3, 1)
        chosen = (batches[(2 * place + 1) * len(batches) // (2 * count)] for place in range(count))
        runs.append({"texts": [text for batch in chosen for text in batch], "size": size})
    _, *results = comparison.peer("transformers", model, [_warm_up(runs[0]), *runs], precision=precision)
    return [
        Timing(
            f"transformers, {precision}, batches of {run['size']}, on {len(run['texts'])} of the articles",
            len(run["texts"]) / result["seconds"],
            None,
        )
        for run, result in zip(runs, results, strict=True)
    ]


def _ctranslate2_timings(comparison: Comparison, model: str) -> list[Timing]:
    settings, folder = CTRANSLATE2_SETTINGS[model], comparison.work / f"{Path(model).name}-ctranslate2"
    runs = [{"texts": comparison.sources, "size": size, "workers": workers} for size, workers in settings]
    batches = [batch for run in runs for batch in (_warm_up(run), run)]
    results = list(comparison.peer("ctranslate2", model, batches, precision="int8", folder=str(folder)))
    return [
        Timing(
            f"CTranslate2, int8, batches of {size}, {workers} at a time",
            len(comparison.sources) / result["seconds"],
            result["summaries"],
        )
        for (size, workers), result in zip(settings, results[1::2], strict=True)
    ]


def _warm_up(run: dict[str, Any]) -> dict[str, Any]:
    return run | {"texts": [run["texts"][0][:200]]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=("parity", "speed"))
    parser.add_argument("peer_python")
    parser.add_argument("work", type=Path)
    parser.add_argument("--models", nargs="+", choices=WINDOWS, default=[T5, BART])
    parser.add_argument("--articles", type=int, help="by default 100 for parity, and 48 or 24 for speed")
    parser.add_argument("--precision", choices=("auto", "float32"), default="auto", help="ours, when timed")
    parser.add_argument("--rounds", type=int, default=1, help="turns with CTranslate2, for a median")
    arguments = parser.parse_args()
    comparison = functools.partial(Comparison, arguments.peer_python, arguments.work)
    if arguments.part == "parity":
        parity(comparison("test", 100), arguments.models, arguments.articles or 100)
        return
    for model in arguments.models:
        articles = comparison("validation", arguments.articles or TIMED_ARTICLES[model])
        speed(articles, model, arguments.precision, arguments.rounds)


if __name__ == "__main__":
    summjax.configure_process()
    main()
