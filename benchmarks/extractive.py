"""Every extractive method on CNN/Daily Mail with three sentences: ROUGE, speed, time and memory.

    SUMMJAX_DATA=... uv run --group oracles python -m benchmarks.extractive FOLDER [PART]... [--minutes M]

A PART is a row's name, or `untrained` or `trained` for all of that kind. FOLDER keeps runs and finished rows.
Without PARTs, whatever is missing is measured; a named one is measured again, from its run if that is there.
"""

import argparse
import functools
import itertools
import json
import logging
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import summjax
from benchmarks import sumy_peer
from benchmarks.corpora import data_root
from benchmarks.processes import run_summjax
from summjax.api.evaluation import read_split
from summjax.data.corpus import Corpus
from summjax.data.records import USUAL_COLUMNS
from summjax.extractive.document import Document
from summjax.extractive.labels import greedy_labels

_METHODS = ("lead", "lexrank", "textrank", "kmeans", "meanshift", "dbscan")
_COMMANDS = (
    *_METHODS,
    *(f"{method} --plain" for method in _METHODS[1:]),
    "lexrank --plain --set continuous=true",
)
_TRAINED = (
    "naive_bayes",
    "decision_tree",
    "hmm",
    "summarunner_small",
    "sentence_ranker_small",
    "neusum_small",
)
_METRICS = ("rouge1", "rouge2", "rougeL")
_COLUMNS = {
    "rouge1": ("ROUGE-1", ".2f"),
    "rouge2": ("ROUGE-2", ".2f"),
    "rougeL": ("ROUGE-L", ".2f"),
    "speed": ("articles/s", ",.0f"),
    "article_seconds": ("one article, s", ".2f"),
    "long_seconds": ("long document, s", ".1f"),
    "long_megabytes": ("long document, MB", ",.0f"),
    "training_minutes": ("training, min", ".1f"),
}

Row = dict[str, Any]


class Benchmark:
    def __init__(self, folder: Path, minutes: float, limit: int | None, long_sentences: int) -> None:
        self.folder, self.minutes, self.limit, self.long_sentences = folder, minutes, limit, long_sentences
        self.data = data_root() / "cnndm"
        self.sources, self.references = read_split(self.data, "test", limit, USUAL_COLUMNS)

    def untrained(self, command: str) -> Row:
        name = command.split()[0]
        options = {"plain": "--plain" in command, "continuous": "continuous" in command or None}
        row = self._summarize(name, **options)
        runs = [_whole_process(command, self.sources[0]) for _ in range(3)]
        long = [_whole_process(command, text) for text in self._long_documents]
        return row | {
            "article_seconds": statistics.median(seconds for seconds, _ in runs),
            "long_seconds": max(seconds for seconds, _ in long),
            "long_megabytes": max(megabytes for _, megabytes in long),
        }

    def oracle(self) -> Row:
        return self._summarize("oracle")

    def trained(self, config: str) -> Row:
        run, finished = self.folder / config, self.folder / f"{config}.minutes"
        if not (run.exists() and finished.exists()):
            if run.exists():
                sys.exit(f"error: {run} was interrupted, so its time is unknown; delete it")
            start = time.perf_counter()
            summjax.train(config, self.data, run, minutes=self.minutes)
            finished.write_text(str((time.perf_counter() - start) / 60))
        self._summarize(run)  # Compiles.
        return self._summarize(run) | {"training_minutes": float(finished.read_text())}

    def sumy(self) -> Row:
        summarize = sumy_peer.lexrank()
        return self._timed(lambda: list(map(summarize, self.sources)))

    def processes(self) -> Row:
        """From a file of the articles to their summaries, imports included. The two take turns."""
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "articles.txt")
            path.write_text("".join(f"{' '.join(text.split())}\n" for text in self.sources), encoding="utf-8")
            ours = ["-m", "summjax", "summarize", "lexrank", "--lines", str(path)]
            turns = [(_seconds(*ours), _seconds("-m", "benchmarks.sumy_peer", path)) for _ in range(3)]
        return dict(zip(("lexrank", "sumy"), map(statistics.median, zip(*turns, strict=True)), strict=True))

    def labels(self) -> Row:
        start, count = time.perf_counter(), 0
        for record in itertools.islice(Corpus.open(self.data).split("train"), self.limit):
            greedy_labels(Document.read(record.source, tokenized=True).sentences, record.summaries)
            count += 1
        return {"articles": count, "seconds": time.perf_counter() - start}

    def _summarize(self, model: str | Path, **options: Any) -> Row:
        summarizer = summjax.load(model).with_references(self.references)
        summarizer.summarize(self.sources[:1], tokenized=True, **options)  # Imports, which sumy has done too.
        return self._timed(lambda: summarizer.summarize(self.sources, tokenized=True, **options))

    def _timed(self, summarize: Callable[[], list[str]]) -> Row:
        start = time.perf_counter()
        summaries = summarize()
        speed = len(summaries) / (time.perf_counter() - start)
        scores = summjax.score(summaries, self.references, protocol="cnndm", metrics=_METRICS)
        return {name: scores[name]["f1"] for name in _METRICS} | {"speed": speed}

    @functools.cached_property
    def _long_documents(self) -> list[str]:
        """Articles end to end, and sentences that all draw on the same forty words."""
        real = (sentence for text in self.sources for sentence in Document.read(text).sentences)
        rng, words = random.Random(0), [f"word{number}" for number in range(40)]
        alike = (" ".join(rng.sample(words, 20)) + " ." for _ in range(self.long_sentences))
        return [" ".join(itertools.islice(itertools.cycle(real), self.long_sentences)), " ".join(alike)]


def _seconds(*arguments: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def _whole_process(command: str, text: str) -> tuple[float, float]:
    """The seconds and peak megabytes of `summjax summarize`."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "document.txt")
        path.write_text(text, encoding="utf-8")
        done = run_summjax("summarize", *command.split(), path)
        return done.seconds, done.peak_bytes / 2**20


def _print(rows: dict[str, Row]) -> None:
    labels, processes = rows.pop("labels", None), rows.pop("processes", None)
    print("| method |", " | ".join(title for title, _ in _COLUMNS.values()), "|")
    print("|---" * (len(_COLUMNS) + 1) + "|")
    for name, row in rows.items():
        cells = (format(row[key], style) if key in row else "" for key, (_, style) in _COLUMNS.items())
        print("|", "sumy's LexRank" if name == "sumy" else f"`{name}`", "|", " | ".join(cells), "|")
    print()
    for name in ("lexrank", "lexrank --plain"):
        if {name, "sumy"} <= rows.keys():
            print(f"`{name}` is {rows[name]['speed'] / rows['sumy']['speed']:.1f} times as fast as sumy.")
    if processes:
        ours, theirs = processes["lexrank"], processes["sumy"]
        print(f"As a whole process it takes {ours:.2f} s, and sumy {theirs / ours:.1f} times as long.")
    if labels:
        print(f"Oracle labels for {labels['articles']:,} articles take {labels['seconds']:.1f} s.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--minutes", type=float, default=10, help="for each trained config")
    parser.add_argument("--limit", type=int, help="only so many articles, to try the script")
    parser.add_argument("--long-sentences", type=int, default=10_000)
    arguments = parser.parse_intermixed_args()
    logging.getLogger("summjax.metrics").setLevel(logging.ERROR)  # The test split is a known sample.
    benchmark = Benchmark(arguments.folder, arguments.minutes, arguments.limit, arguments.long_sentences)

    untrained: dict[str, Callable[[], Row]] = {"sumy": benchmark.sumy}
    untrained |= {command: functools.partial(benchmark.untrained, command) for command in _COMMANDS}
    untrained |= {"oracle": benchmark.oracle, "labels": benchmark.labels, "processes": benchmark.processes}
    parts = untrained | {config: functools.partial(benchmark.trained, config) for config in _TRAINED}
    groups = {"untrained": list(untrained), "trained": list(_TRAINED)}
    named = [name for part in arguments.parts for name in groups.get(part, [part])]
    if not set(named) <= parts.keys():
        parser.error(f"the parts are {', '.join([*groups, *parts])}")

    arguments.folder.mkdir(parents=True, exist_ok=True)
    saved = arguments.folder / "rows.json"
    rows = json.loads(saved.read_text()) if saved.exists() else {}
    for name in named or [name for name in parts if name not in rows]:
        rows[name] = parts[name]()
        saved.write_text(json.dumps(rows, indent=1))
        print(name, rows[name], file=sys.stderr)
    _print({name: rows[name] for name in parts if name in rows})


if __name__ == "__main__":
    summjax.configure_process()
    main()
