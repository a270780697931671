"""Pretrained models against transformers and CTranslate2, on evenly spaced CNN/Daily Mail test articles.

Usage: python -m benchmarks.pretrained parity|speed PEER_PYTHON WORK_FOLDER

PEER_PYTHON is the interpreter of an environment with torch, transformers and ctranslate2. `parity` is not
timed; it keeps all summaries in WORK_FOLDER and continues where it stopped. `speed` wants a quiet machine.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

import summjax
from benchmarks.corpora import data_root
from summjax import pretrained
from summjax.data.batches import evenly_spaced
from summjax.data.corpus import Corpus
from summjax.pretrained.summarizer import PretrainedSummarizer, summary_lines

BART, T5 = "facebook/bart-large-cnn", "google-t5/t5-small"
WINDOWS = {BART: 1024, T5: 512}
PEERS = Path(__file__).with_name("pretrained_peers.py")

Batches = list[list[str]]


class Comparison:
    def __init__(self, python: str, work: Path) -> None:
        self.python, self.work = python, work
        work.mkdir(parents=True, exist_ok=True)
        records = list(Corpus.open(data_root() / "cnndm").split("test"))
        chosen = [records[index] for index in evenly_spaced(len(records), 100)]
        self.sources, self.references = [each.source for each in chosen], [each.summaries for each in chosen]

    def peer(self, task: str, model: str, batches: Batches, **job: Any) -> Iterator[dict[str, Any]]:
        job = {"precision": "float32", "settings": {}, "window": WINDOWS[model]} | job
        pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([self.python, PEERS], **pipes) as process:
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
            results = self.peer("reference", model, batches, settings={"num_beams": beams})
            return (result["summaries"] for result in results)

        return self.stored(f"{Path(model).name}-{beams}", count, 4 if beams > 1 else 10, run)

    def ours(self, model: str, beams: int, count: int, precision: Any) -> list[str]:
        def run(batches: Batches) -> Iterable[list[str]]:
            summarizer = pretrained.load_summarizer(model, precision=precision)
            return (summarizer.summarize(texts, beam_size=beams, in_parts=False) for texts in batches)

        return self.stored(f"{Path(model).name}-{beams}-summjax-{precision}", count, 16, run)

    def logit_gap(self, model: str) -> float:
        """The largest difference over the first article's reference summary."""
        file, summary = self.work / f"{Path(model).name}-logits.npy", " ".join(self.references[0][0].split())
        if not file.exists():
            list(self.peer("logits", model, [self.sources[:1]], summary=summary, file=str(file)))
        ours = pretrained.load_summarizer(model, precision="float32")
        source = np.array(ours.codec.sources(self.sources[:1], WINDOWS[model]))
        target = np.array([[*ours.codec.targets([summary])[0], 0]])  # The last token is never read.
        logits = ours.model.apply({"params": ours.params}, source, target, method="logits")
        return float(np.abs(np.asarray(logits)[0] - np.load(file)[:, ours.codec.order]).max())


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
        "transformers, float32": [
            "\n".join(summary_lines(text)) for text in comparison.theirs(BART, 4, articles)
        ],
        "summjax, default precision": comparison.ours(BART, 4, articles, "auto"),
    }
    for name, summaries in systems.items():
        scores = summjax.score(summaries, comparison.references[:articles], protocol="cnndm")
        print(f"| {name} |", *(f"{scores[key]['f1']:.2f} |" for key in ("rouge1", "rouge2", "rougeL")))


def speed(comparison: Comparison, models: list[str], articles: int, peer_batch: int) -> None:
    """The same articles and the model's own settings for all, after loading and warming up."""
    print(
        "| articles a second | summjax | transformers | ratio | CTranslate2 | ratio |",
        "|---" * 6 + "|",
        sep="\n",
    )
    for model in models:
        count = articles if model == BART else 2 * articles
        texts, converted = comparison.sources[:count], comparison.work / f"{Path(model).name}-ctranslate2"
        for precision in ("float32", "bfloat16"):
            ours = count / _our_seconds(pretrained.load_summarizer(model, precision=precision), texts)
            # CTranslate2 has no bfloat16 on a CPU: it gets its fastest type, which is coarser.
            peers = (
                ("transformers", precision, peer_batch),
                ("ctranslate2", precision.replace("bfloat16", "int8"), 16),
            )
            cells = []
            for task, their_precision, size in peers:
                batches = [[texts[0][:200]], *comparison.batches(comparison.groups(range(count), size))]
                _, *results = comparison.peer(
                    task, model, batches, precision=their_precision, folder=str(converted)
                )
                theirs = count / sum(result["seconds"] for result in results)
                cells += [f"{theirs:.2f}{' (int8)' * (their_precision == 'int8')}", f"{ours / theirs:.1f}x"]
            print(f"| {model}, {precision} | {ours:.2f} |", " | ".join(cells), "|", flush=True)


def _our_seconds(summarizer: PretrainedSummarizer, texts: list[str]) -> float:
    summarizer.summarize(texts, in_parts=False)  # Compiles.
    start = time.perf_counter()
    summarizer.summarize(texts, in_parts=False)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=("parity", "speed"))
    parser.add_argument("peer_python")
    parser.add_argument("work", type=Path)
    parser.add_argument("--models", nargs="+", choices=WINDOWS, default=[T5, BART])
    parser.add_argument("--articles", type=int, help="by default 100 for parity and 8 for speed")
    parser.add_argument("--peer-batch", type=int, default=4, help="transformers' batch size when timed")
    arguments = parser.parse_args()
    comparison = Comparison(arguments.peer_python, arguments.work)
    if arguments.part == "parity":
        parity(comparison, arguments.models, arguments.articles or 100)
    else:
        speed(comparison, arguments.models, arguments.articles or 8, arguments.peer_batch)


if __name__ == "__main__":
    main()
