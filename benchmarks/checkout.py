"""This checkout beside another, on the rows of the comparison with OpenNMT-py.

    SUMMJAX_DATA=... uv run python -m benchmarks.checkout OTHER [--set precision=float32]

Every measurement is a process of its own. The two take turns, and each keeps its best.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.corpora import data_root, headline_corpus
from benchmarks.opennmt import WORKLOADS
from benchmarks.processes import run
from summjax.base.search_config import SMALL_BATCH
from summjax.runs.config import load_config

HERE = Path(__file__).parents[1]


def speed(checkout: Path, cache: Path, task: str, *arguments: object) -> float:
    environment = {"PYTHONPATH": str(checkout), "PYTHONSAFEPATH": "1", "SUMMJAX_CACHE": str(cache)}
    done = run(
        sys.executable,
        "-m",
        "summjax",
        "bench",
        *arguments,
        "--only",
        task,
        "--json",
        environment=environment,
    )
    row = json.loads(done.output)[task][0]
    return row.get("examples_per_second") or row["summaries_per_second"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("other", type=Path)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=["headlines", "documents"])
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    arguments = parser.parse_args()
    if not (arguments.other / "summjax" / "__init__.py").exists():
        parser.error(f"{arguments.other} is no checkout of summjax")
    checkouts = {"other": arguments.other.resolve(), "this": HERE}

    print("| work | other, a second | this, a second | ratio |\n|---|---|---|---|")
    for name in arguments.workloads:
        workload, config = WORKLOADS[name], load_config(WORKLOADS[name].config)
        decoding = "decoding", config.decoding.batch_size or SMALL_BATCH, workload.decoding_batches // 2 + 1
        rows = {
            "training": ("training", config.training.batch_size, workload.training_steps // 2, []),
            "decoding": (*decoding, []),
            "fast decoding": (*decoding, ["decoding.fast=true"]),
        }
        with tempfile.TemporaryDirectory() as scratch:
            data = data_root() / "cnndm" if name == "documents" else headline_corpus(Path(scratch, "data"))
            for label, (task, size, batches, settings) in rows.items():
                options = [workload.config, "--data", data, "--batch-sizes", size, "--batches", batches]
                options += [
                    "--beam-sizes",
                    config.decoding.beam_size,
                    *(f"--set={each}" for each in settings + arguments.set),
                ]
                rounds = [
                    [speed(path, Path(scratch, side), task, *options) for side, path in checkouts.items()]
                    for _ in range(arguments.rounds)
                ]
                other, this = map(max, zip(*rounds, strict=True))
                print(f"| {label} {name} | {other:.1f} | {this:.1f} | {this / other:.2f} |", flush=True)


if __name__ == "__main__":
    main()
