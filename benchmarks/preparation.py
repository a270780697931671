"""Preparing a Gigaword-sized corpus, finding it again, and the speed of one host's input pipeline.

    uv run python -m benchmarks.preparation FOLDER [--pairs 3800000] [--styles tokenized raw subwords]

The corpus is generated: random words with Zipf frequencies, 31 to a source and 8 to a summary on average.
FOLDER keeps it, and it and its store take about 2 GB. Each start is a process of its own.
"""

import argparse
import itertools
import json
import multiprocessing
import os
import string
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from summjax.base.memory import peak_resident_bytes
from summjax.data.batches import Batches
from summjax.data.config import DataConfig
from summjax.data.corpus import Corpus
from summjax.data.pair_examples import PairExamples
from summjax.data.store import TokenStore

# Gigaword has 120,000 words once the rare ones are hidden. Raw text keeps them.
WORDS = {"tokenized": 120_000, "subwords": 120_000, "raw": 1_000_000}
RAW_FORMS = {
    "{0}": 0.745,
    "{1}": 0.15,
    "{0},": 0.05,
    "{1}'s": 0.015,
    "{0}.": 0.015,
    '"{0}': 0.01,
    '{0}"': 0.01,
    "({1})": 0.002,
    "U.S.": 0.003,
}
PAIRS_AT_ONCE = 20_000
BATCH_SIZES = (64, 1024)
STREAMED_EXAMPLES = 500_000


def write_corpus(folder: Path, pairs: int, style: str) -> None:
    """Tokenized text goes in Gigaword's parallel files, and raw text in JSON Lines."""
    random, raw = np.random.default_rng(0), style == "raw"
    ranks = np.arange(WORDS[style])
    letters = random.choice(list(string.ascii_lowercase), (len(ranks), 10)).view("U10").ravel()
    sizes = np.minimum(2 + np.log10(ranks + 1) * 1.5, 10).astype(int)
    words = np.array([word[:size] for word, size in zip(letters.tolist(), sizes, strict=True)], object)
    shares = np.cumsum(1 / (ranks + 2.7))  # Zipf's law, with Mandelbrot's constant for English.
    forms = np.array(list(RAW_FORMS), object)

    def texts(count: int, mean: int, end: str) -> list[str]:
        ends = np.cumsum(2 + random.negative_binomial(20, 20 / (18 + mean), count))
        drawn = words[np.searchsorted(shares, shares[-1] * random.random(ends[-1]))]
        if raw:
            chosen = random.choice(len(forms), len(drawn), p=list(RAW_FORMS.values()))
            changed = np.flatnonzero(chosen)
            both = zip(forms[chosen[changed]], drawn[changed], strict=True)
            drawn[changed] = [form.format(word, word.title()) for form, word in both]
        flat, starts = drawn.tolist(), [0, *ends.tolist()]
        return [" ".join(flat[start:stop]) + end for start, stop in itertools.pairwise(starts)]

    for start in range(0, pairs, PAIRS_AT_ONCE):
        count = min(PAIRS_AT_ONCE, pairs - start)
        sources, summaries = texts(count, 30, "." if raw else " ."), texts(count, 8, "")
        files = {"train.article.txt": sources, "train.title.txt": summaries}
        if raw:
            records = ({"source": a, "summary": b} for a, b in zip(sources, summaries, strict=True))
            files = {"train.jsonl": list(map(json.dumps, records))}
        for name, lines in files.items():
            with (folder / name).open("a", encoding="utf-8") as file:
                file.write("\n".join(lines) + "\n")


def prepare(folder: Path, config: DataConfig) -> int:
    """What training does before its first step. Returns this process's peak memory."""
    store = TokenStore.prepare(Corpus.open(folder), config)
    store.vocabulary(config)
    store.pairs("train")
    return peak_resident_bytes()


def stream(folder: Path, config: DataConfig, size: int) -> float:
    """Examples a second, with the shuffling of each epoch counted."""
    pairs = TokenStore.prepare(Corpus.open(folder), config).pairs("train")
    assert pairs is not None
    batches = Batches(PairExamples(pairs, config), size)
    list(batches.stream(batches.per_epoch, batches.per_epoch + 1))  # Imports, in another epoch.
    steps, start = -(-min(STREAMED_EXAMPLES, len(pairs)) // size), time.perf_counter()
    examples = sum(int((batch.example >= 0).sum()) for batch in batches.stream(0, steps))
    return examples / (time.perf_counter() - start)


def in_new_process(function: Any, *arguments: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        result = pool.submit(function, *arguments).result()
    return time.perf_counter() - start, result


def kept_corpus(root: Path, pairs: int, style: str) -> Path:
    """Generating takes longer than preparing, so it is done once."""
    folder = root / f"{'raw' if style == 'raw' else 'tokenized'}-{pairs}"
    if not folder.exists():
        root.mkdir(parents=True, exist_ok=True)
        write_corpus(partial := Path(tempfile.mkdtemp(dir=root)), pairs, style)
        partial.rename(folder)
    return folder


def measure(folder: Path, pairs: int, style: str) -> str:
    config = DataConfig(tokens="subwords", vocabulary_size=32_000) if style == "subwords" else DataConfig()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SUMMJAX_CACHE"] = str(Path(scratch, "cache"))
        first, memory = in_new_process(prepare, folder, config)
        second, _ = in_new_process(prepare, folder, config)
        rates = " | ".join(f"{in_new_process(stream, folder, config, size)[1]:,.0f}" for size in BATCH_SIZES)
    return f"| {style} | {pairs:,} | {first:.1f} s | {memory / 1e9:.2f} GB | {second:.1f} s | {rates} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="where the generated corpora are kept")
    parser.add_argument("--pairs", type=int, default=3_800_000, help="a tenth of it is measured too")
    parser.add_argument("--styles", nargs="+", choices=WORDS, default=list(WORDS))
    arguments = parser.parse_args()
    rates = " | ".join(f"examples/s in batches of {size}" for size in BATCH_SIZES)
    print(f"| text | pairs | first start | peak memory | second start | {rates} |")
    print("|---" * (5 + len(BATCH_SIZES)) + "|")
    for style in arguments.styles:
        for pairs in (arguments.pairs // 10, arguments.pairs):
            print(measure(kept_corpus(arguments.folder, pairs, style), pairs, style), flush=True)


if __name__ == "__main__":
    main()
