"""summjax and OpenNMT-py side by side, at equal sizes: training, beam search and peak memory.

    SUMMJAX_DATA=... uv run python -m benchmarks.opennmt

Every measurement is a process of its own, and they run one after another.
"""

import argparse
import functools
import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.corpora import data_root, headline_corpus
from benchmarks.opennmt_peer import POINTER_GENERATOR, Peer, Result, installed_python
from benchmarks.processes import KEEP_MEMORY, run_summjax
from summjax.base.cache import cache_folder
from summjax.base.search_config import SMALL_BATCH
from summjax.runs.config import load_config


class Workload(NamedTuple):
    config: str
    peer_model: dict[str, Any]
    training_steps: int
    decoding_batches: int


STACKED_LSTM = {
    "encoder_type": "rnn",
    "word_vec_size": 512,
    "hidden_size": 512,
    "layers": 3,
    "dropout": [0.2],
    "optim": "sgd",
    "learning_rate": 0.5,
    "max_grad_norm": 5,
}
WORKLOADS = {
    "headlines": Workload("benchmark_headlines", POINTER_GENERATOR, 16, 12),
    "documents": Workload("benchmark_documents", POINTER_GENERATOR, 6, 2),
    "lstm": Workload("benchmark_lstm", STACKED_LSTM, 6, 6),
}


def at_its_best(peer: Callable[[dict[str, str]], Result]) -> Result:
    """The peer runs as it comes and with our allocator settings."""
    runs = [peer(environment) for environment in ({}, KEEP_MEMORY)]
    print(*runs, sep="\n", file=sys.stderr)
    speeds, gigabytes, seconds = zip(*runs, strict=True)
    return Result(max(speeds), min(gigabytes), min(seconds))


def compare(workload: Workload, data: Path, python: Path, folder: Path) -> Iterator[tuple[str, Any]]:
    config, steps, batches = load_config(workload.config), workload.training_steps, workload.decoding_batches
    peer = Peer(python, folder, data, config)

    def ours(task: str, size: int, count: int, setting: str) -> Result:
        options = "--only", task, "--batch-sizes", size, "--batches", count, "--set", setting
        command = "bench", workload.config, "--data", data, "--beam-sizes", config.decoding.beam_size
        done = run_summjax(*command, *options, "--json", environment={"SUMMJAX_CACHE": str(folder / "cache")})
        row = json.loads(done.output)[task][0]
        speed = row.get("examples_per_second") or row["summaries_per_second"]
        return Result(speed, done.peak_bytes / 2**30, done.seconds)

    settings, size = ["precision=auto", "precision=float32"], config.training.batch_size
    theirs = at_its_best(functools.partial(peer.time_training, workload.peer_model, size, steps))
    yield (
        "training",
        {"OpenNMT-py": theirs} | {each: ours("training", size, 2 * steps, each) for each in settings},
    )
    settings, size = [*settings, "decoding.fast=true"], config.decoding.batch_size or SMALL_BATCH
    # These last only seconds, so each side has the better of two. Our first is the one that compiles.
    cold = {each: ours("decoding", size, batches + 1, each) for each in settings}
    results = {"OpenNMT-py": at_its_best(functools.partial(peer.time_decoding, size, batches))}
    for each, first in cold.items():
        second = ours("decoding", size, batches + 1, each)
        print(each, first, second, file=sys.stderr)
        results[each] = first._replace(per_second=max(first.per_second, second.per_second))
    yield "decoding", results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=["headlines", "documents"])
    parser.add_argument("--peer-environment", type=Path, default=cache_folder("peers") / "opennmt")
    arguments = parser.parse_args()
    python = installed_python(arguments.peer_environment)

    print("| work | system | a second | ratio | peak GB | process s |\n|---|---|---|---|---|---|")
    for name in arguments.workloads:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            data = data_root() / "cnndm" if name == "documents" else headline_corpus(folder / "data")
            for task, results in compare(WORKLOADS[name], data, python, folder):
                for system, (speed, gigabytes, seconds) in results.items():
                    ratio = speed / results["OpenNMT-py"].per_second
                    figures = f"{speed:.1f} | {ratio:.1f}x | {gigabytes:.2f} | {seconds:.0f}"
                    print(f"| {task} {name} | {system} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
