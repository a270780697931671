"""Every check on a GPU: the tests, then training and decoding speed beside OpenNMT-py on the same card.

    SUMMJAX_DATA=... uv run --extra cuda python -m benchmarks.gpu --peer-python PYTHON

PYTHON has a CUDA build of PyTorch and the packages in opennmt_peer.py; without it, the peer is left out.
All programs compile at once, each in its own process. They are then timed one after another.
"""

import argparse
import contextlib
import gzip
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import summjax
from benchmarks.corpora import data_root, headline_corpus
from benchmarks.opennmt_peer import POINTER_GENERATOR, Peer
from benchmarks.processes import KEEP_MEMORY
from summjax.runs.config import load_config

# The others use no device, or start processes of their own on the CPU.
TESTS = ("tools/bench", "decoding", "models", "pretrained", "runs", "summarizers", "training")
# Tests compare bits after a resume, and their references must not be rounded. Tuning kernels takes long.
FOR_TESTS = {
    "XLA_FLAGS": "--xla_gpu_deterministic_ops=true --xla_gpu_autotune_level=0",
    "JAX_DEFAULT_MATMUL_PRECISION": "highest",
}
ONE_TARGET_SHAPE = ("data.target_buckets=1",)
ONE_SHAPE = ("data.source_buckets=1", *ONE_TARGET_SHAPE)
SIXTY_TOKENS = ("decoding.min_length=60", "decoding.max_length=60")  # An untrained model would never stop.
PEER_TRAINING_STEPS, PEER_DECODING_BATCHES, PEER_WORKERS = 8, 1, 4


class Check(NamedTuple):
    config: str
    task: str
    batch_size: int
    peer_batch_sizes: tuple[int, ...] = ()
    overrides: tuple[str, ...] = ()

    def data(self, folder: Path) -> Path:
        return folder / "headlines" if "headlines" in self.config else data_root() / "cnndm"


CHECKS = (
    Check("benchmark_headlines", "training", 3072, (256, 1024), ONE_TARGET_SHAPE),
    Check("benchmark_headlines", "decoding", 2048, (64, 256)),
    Check("benchmark_documents", "training", 128, (32, 128), ONE_SHAPE),
    Check("benchmark_documents", "decoding", 512, (16, 64)),
    Check("pointer_generator_cnndm", "training", 384, (), ONE_SHAPE),
    Check("pointer_generator_cnndm", "decoding", 512, (), SIXTY_TOKENS),
)


def measure(check: Check, folder: Path, trace: Path | None = None) -> dict[str, Any]:
    beams = [load_config(check.config).decoding.beam_size]
    sizes: Any = {"batch_sizes": [check.batch_size], "beam_sizes": beams, "only": check.task}
    results = summjax.bench(check.config, check.data(folder), overrides=check.overrides, trace=trace, **sizes)
    row = results[check.task][0] | {key: results[key] for key in ("device", "matmul_gigaflops")}
    return row | {"device_seconds": device_seconds(trace)} if trace else row


def device_seconds(trace: Path) -> float:
    """From the first kernel of the traced batch to the end of its last, gaps included."""
    (file,) = trace.rglob("perfetto_trace.json.gz")
    events = json.loads(gzip.decompress(file.read_bytes()))["traceEvents"]
    cards = {
        each["pid"] for each in events if each.get("name") == "process_name" and "GPU" in each["args"]["name"]
    }
    kernels = [each for each in events if each.get("ph") == "X" and each["pid"] in cards]
    return (max(each["ts"] + each["dur"] for each in kernels) - min(each["ts"] for each in kernels)) / 1e6


def measure_all(folder: Path) -> dict[Check, dict[str, Any]]:
    with contextlib.ExitStack() as stack:
        spawn = multiprocessing.get_context("spawn")
        workers = {check: stack.enter_context(ProcessPoolExecutor(1, spawn)) for check in CHECKS}
        for compiling in [worker.submit(measure, check, folder) for check, worker in workers.items()]:
            compiling.result()
        rows = {}
        for check, worker in workers.items():
            trace = folder / f"{check.config}_{check.task}"
            rows[check] = worker.submit(measure, check, folder, trace).result()
            print(check, json.dumps(rows[check]), file=sys.stderr, flush=True)
        return rows


def peer_speeds(python: Path, check: Check, folder: Path) -> dict[int, float]:
    """Decoding needs the model that training has left."""
    (folder / check.config).mkdir(exist_ok=True)
    peer = Peer(python, folder / check.config, check.data(folder), load_config(check.config))

    def speed(size: int) -> float:
        if check.task == "decoding":
            return peer.time_decoding(size, PEER_DECODING_BATCHES, KEEP_MEMORY, "-gpu", 0).per_second
        # Its workers prepare the timed batches ahead, so it pays nothing for its input pipeline.
        bucket = PEER_TRAINING_STEPS // PEER_WORKERS * size
        inputs = {"num_workers": PEER_WORKERS, "bucket_size": bucket, "bucket_size_init": -1}
        model = POINTER_GENERATOR | inputs | {"world_size": 1, "gpu_ranks": [0]}
        return peer.time_training(model, size, PEER_TRAINING_STEPS, KEEP_MEMORY).per_second

    return {size: speed(size) for size in check.peer_batch_sizes}


def run_tests() -> int:
    folders = [str(Path(__file__).parents[1] / "tests" / name) for name in TESTS]
    workers = max((os.cpu_count() or 1) // 2, 1)
    command = [sys.executable, "-m", "pytest", "-q", f"-n{workers}", *folders]
    return subprocess.run(command, env=os.environ | FOR_TESTS).returncode


def print_speeds(peer_python: Path | None, folder: Path) -> None:
    headline_corpus(folder / "headlines")
    rows = measure_all(folder)
    print("| config | work | batch | a second | card alone | product share | OpenNMT-py (batch) | ratio |")
    print("|---" * 8 + "|")
    for check, row in rows.items():
        ours, comparison = row.get("examples_per_second") or row["summaries_per_second"], " | "
        if peer_python and check.peer_batch_sizes:
            speeds = peer_speeds(peer_python, check, folder)
            best = max(speeds, key=speeds.__getitem__)
            print(f"OpenNMT-py by batch size: {speeds}", file=sys.stderr)
            comparison = f"{speeds[best]:,.0f} ({best}) | {ours / speeds[best]:.1f}x"
        alone = f"{check.batch_size / row['device_seconds']:,.0f}" if check.task == "decoding" else ""
        figures = f"{check.batch_size} | {ours:,.0f} | {alone} | {row['mfu']:.0%} | {comparison}"
        print(f"| `{check.config}` | {check.task} | {figures} |", flush=True)
    print(f"\nOn {rows[CHECKS[0]]['device']}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--only", choices=("tests", "speed"))
    parser.add_argument("--peer-python", type=Path)
    arguments = parser.parse_args()
    os.environ["JAX_PLATFORMS"] = "cuda,cpu"  # Fails where there is no GPU, and never falls back.
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # Many processes share the card.
    status = 0 if arguments.only == "speed" else run_tests()
    if arguments.only != "tests":
        with tempfile.TemporaryDirectory() as scratch:
            print_speeds(arguments.peer_python, Path(scratch))
    sys.exit(status)


if __name__ == "__main__":
    summjax.configure_process()
    main()
