"""summjax and OpenNMT-py side by side, at equal sizes: training, beam search and peak memory.

    SUMMJAX_DATA=... uv run python -m benchmarks.opennmt

Every measurement is a process of its own, and they run one after another.
"""

import argparse
import collections
import json
import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
import time
import venv
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from rich import box
from rich.console import Console
from rich.table import Table

from benchmarks.corpora import data_root, headline_corpus
from summjax.cache import cache_folder
from summjax.data.corpus import Corpus
from summjax.training.config import Config, load_config

PEER_PACKAGES = (
    "torch==2.13.0",
    "configargparse pyyaml sacrebleu tensorboard pyonmttok numpy six rapidfuzz",
    "--no-deps OpenNMT-py==3.0.4",
)
# summjax tells glibc to keep freed memory. The peer runs with and without that, and its best counts.
KEEP_MEMORY = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**40)}
WARM_UP_STEPS = 2


class Workload(NamedTuple):
    config: str
    peer_model: dict[str, Any]
    training_steps: int
    decoding_batches: int


class Result(NamedTuple):
    per_second: float
    peak_gigabytes: float
    process_seconds: float


POINTER_GENERATOR = {
    "encoder_type": "brnn",
    "word_vec_size": 128,
    "hidden_size": 512,
    "layers": 1,
    "copy_attn": True,
    "reuse_copy_attn": True,
    "bridge": True,
    "dropout": [0.0],
    "optim": "adagrad",
    "learning_rate": 0.15,
    "adagrad_accumulator_init": 0.1,
    "max_grad_norm": 2,
}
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


def peer_python(folder: Path) -> Path:
    python = folder / "bin" / "python"
    if not python.exists() or subprocess.run([python, "-c", "import onmt"], capture_output=True).returncode:
        venv.create(folder, with_pip=True)
        for packages in PEER_PACKAGES:
            subprocess.run([python, "-m", "pip", "install", "--quiet", *packages.split()], check=True)
    return python


def measure(command: list[Any], environment: dict[str, str]) -> tuple[Any, float, float]:
    """What the command printed as JSON, its peak resident gigabytes, and its seconds."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=log, env=os.environ | environment
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        log.seek(0)
        if status:
            sys.exit(f"{command} failed:\n{log.read()[-3000:]}")
        return json.loads(output.readlines()[-1]), usage.ru_maxrss / 2**20, seconds


def write_peer_files(data: Path, config: Config, workload: Workload, folder: Path) -> None:
    corpus = Corpus.open(data)
    pairs = [(record.source.split(), record.summaries[0].split()) for record in corpus.split("train")]
    random.Random(0).shuffle(pairs)
    counts = collections.Counter(word for source, target in pairs for word in source + target)
    source_limit, target_limit = config.data.max_source_length, config.data.max_target_length - 1
    tests = [record.source.split() for record in corpus.split("test")]
    tests = tests[: (workload.decoding_batches + 1) * config.decoding.batch_size]
    files = {
        "vocabulary": [[word, str(count)] for word, count in counts.most_common()],
        "train.src": [source[:source_limit] for source, _ in pairs],
        "train.tgt": [target[:target_limit] for _, target in pairs],
        "test.src": [source[:source_limit] for source in tests],
    }
    for name, lines in files.items():
        (folder / name).write_text("".join(" ".join(line) + "\n" for line in lines), encoding="utf-8")

    batch = config.training.batch_size
    recipe = f"""
        global_attention: mlp
        share_vocab: true
        share_embeddings: true
        src_vocab_size: {config.data.vocabulary_size}
        tgt_vocab_size: {config.data.vocabulary_size}
        num_workers: 0
        seed: 1
        batch_size: {batch}
        train_steps: {WARM_UP_STEPS + workload.training_steps}
        # It sorts each bucket by length. The timed steps are one whole bucket, so they are a fair sample.
        bucket_size_init: {WARM_UP_STEPS * batch}
        bucket_size_increment: {(workload.training_steps - WARM_UP_STEPS) * batch}
        bucket_size: {workload.training_steps * batch}
    """
    paths = {
        "data": {"corpus_1": {"path_src": f"{folder}/train.src", "path_tgt": f"{folder}/train.tgt"}},
        "src_vocab": f"{folder}/vocabulary",
        "save_model": f"{folder}/model",
    }
    (folder / "recipe.yaml").write_text(yaml.safe_dump(yaml.safe_load(recipe) | workload.peer_model | paths))


def run_peer(python: Path, task: str, config: Config, folder: Path) -> Result:
    search, worker = config.decoding, [python, Path(__file__).with_name("opennmt_worker.py")]
    if task == "training":
        command = [*worker, "train", WARM_UP_STEPS, "-config", folder / "recipe.yaml"]
    else:
        command = [
            *worker,
            "translate",
            1,
            "-model",
            next(folder.glob("model*.pt")),
            "-src",
            folder / "test.src",
        ]
        command += ["-output", folder / "output", "-batch_type", "sents", "-batch_size", search.batch_size]
        command += [
            "-beam_size",
            search.beam_size,
            "-min_length",
            search.min_length,
            "-max_length",
            search.max_length,
        ]
    runs = [
        measure(command, {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"} | extra) for extra in ({}, KEEP_MEMORY)
    ]
    for printed, gigabytes, _ in runs:
        print(
            f"OpenNMT-py, {task}: {printed['per_second']:.1f} a second in {gigabytes:.2f} GB", file=sys.stderr
        )
    printed, gigabytes, seconds = zip(*runs, strict=True)
    return Result(max(run["per_second"] for run in printed), min(gigabytes), min(seconds))


def run_summjax(
    task: str, workload: Workload, config: Config, data: Path, precision: str, cache: Path
) -> Result:
    command = [
        sys.executable,
        "-m",
        "summjax",
        "bench",
        workload.config,
        "--data",
        data,
        "--only",
        task,
        "--json",
    ]
    command += ["--set", f"precision={precision}", "--beam-sizes", config.decoding.beam_size]
    if task == "training":
        command += ["--batch-sizes", config.training.batch_size, "--batches", 2 * workload.training_steps]
    else:
        command += ["--batch-sizes", config.decoding.batch_size, "--batches", workload.decoding_batches + 1]
    printed, gigabytes, seconds = measure(command, {"SUMMJAX_CACHE": str(cache)})
    row = printed[task][0]
    return Result(row.get("examples_per_second") or row["summaries_per_second"], gigabytes, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--precisions", nargs="*", default=["auto", "float32"])
    parser.add_argument("--peer-environment", type=Path, default=cache_folder("peers") / "opennmt")
    arguments = parser.parse_args()
    python = peer_python(arguments.peer_environment.absolute())

    table = Table("work", "system", "per second", "ratio", "peak GB", "process s", box=box.MARKDOWN)
    for name in arguments.workloads:
        workload = WORKLOADS[name]
        config = load_config(workload.config)
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            data = data_root() / "cnndm" if name == "documents" else headline_corpus(folder / "data")
            # In a process of its own, because a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                pool.submit(write_peer_files, data, config, workload, folder).result()
            for task in ("training", "decoding"):
                results = {"OpenNMT-py": run_peer(python, task, config, folder)}
                for precision in arguments.precisions:
                    results[f"summjax {precision}"] = run_summjax(
                        task, workload, config, data, precision, folder / "cache"
                    )
                for system, (speed, gigabytes, seconds) in results.items():
                    ratio = speed / results["OpenNMT-py"].per_second
                    table.add_row(
                        f"{task} {name}",
                        system,
                        f"{speed:.1f}",
                        f"{ratio:.1f}x",
                        f"{gigabytes:.2f}",
                        f"{seconds:.0f}",
                    )
    Console(width=120).print(table)


if __name__ == "__main__":
    main()
