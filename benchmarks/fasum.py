"""`fasum_small` with and without its graph, trained alike on CNN/DM with several seeds.

    SUMMJAX_DATA=... uv run python -m benchmarks.fasum prepare DATA   # Needs spaCy.
    uv run python -m benchmarks.fasum train DATA OUT                  # For an accelerator; needs no spaCy.
    uv run python -m benchmarks.fasum score DATA OUT                  # Needs spaCy and the checker.
    uv run python -m benchmarks.fasum step DATA                       # What the graph adds to a step.

`train` starts all runs at once, each in a process, and leaves only their summaries and logs in OUT.
"""

import argparse
import itertools
import json
import logging
import multiprocessing
import os
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import summjax
from benchmarks.corpora import data_root
from summjax.data.batches import evenly_spaced
from summjax.data.corpus import Corpus
from summjax.data.records import Record
from summjax.knowledge.extraction import mentions
from summjax.metrics.names import FACTS, NOVEL, title

CONFIG, SOURCE_TOKENS = "fasum_small", 400
SIZES = {"train": 16_000, "validation": 500, "test": 500}
MODELS = {"graph": True, "no_graph": False}
ROUGE = ("rouge1", "rouge2", "rougeLsum")


def prepare(arguments: argparse.Namespace) -> None:
    arguments.data.mkdir(parents=True, exist_ok=True)
    for split, size in SIZES.items():
        everything = list(Corpus.open(data_root() / "cnndm").split(split))
        records = [everything[place] for place in evenly_spaced(len(everything), size)]
        sources = [" ".join(record.source.split()[:SOURCE_TOKENS]) for record in records]
        with (arguments.data / f"{split}.jsonl").open("w", encoding="utf-8") as file:
            for record, source, found in zip(records, sources, mentions(sources), strict=True):
                spans = [mention.spans for mention in found]
                print(
                    json.dumps({"source": source, "summary": record.summaries[0], "spans": spans}), file=file
                )


def train(arguments: argparse.Namespace) -> None:
    arguments.out.mkdir(parents=True, exist_ok=True)
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # The processes share one accelerator.
    # Tuning the kernels of several runs at once takes longer than training them.
    os.environ.setdefault("XLA_FLAGS", "--xla_gpu_autotune_level=0 --xla_gpu_enable_triton_gemm=false")
    start = multiprocessing.get_context("spawn").Process
    runs = itertools.product(MODELS, range(arguments.seeds))
    processes = [start(target=_train_and_decode, args=(arguments, *run), name=str(run)) for run in runs]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    if failed := [process.name for process in processes if process.exitcode]:
        raise SystemExit(f"failed: {', '.join(failed)}")


def _train_and_decode(arguments: argparse.Namespace, model: str, seed: int) -> None:
    name, data = f"{model}_{seed}", arguments.data
    logging.basicConfig(format=f"%(relativeCreated)7d ms {name}: %(message)s")
    logging.getLogger("summjax").setLevel(logging.INFO)
    overrides = [*_overrides(arguments, model), f"training.seed={seed}"]
    with tempfile.TemporaryDirectory() as scratch:
        run = Path(scratch) / "run"
        result = summjax.train(CONFIG, data, run, overrides=overrides, devices=1)
        result["log"] = list(map(json.loads, (run / "metrics.jsonl").read_text().splitlines()))
        sources = [record.source for record in _test_records(arguments)]
        own = {"triples": data / "test.jsonl"} if MODELS[model] else {}
        result["summaries"] = summjax.load(run, devices=1).summarize(sources, tokenized=True, **own)
    (arguments.out / f"{name}.json").write_text(json.dumps(result))
    logging.warning("done")


def _overrides(arguments: argparse.Namespace, model: str) -> list[str]:
    return [f"model.graph={MODELS[model]}", f"data.triples={arguments.data}", *arguments.set]


def _test_records(arguments: argparse.Namespace) -> list[Record]:
    return list(itertools.islice(Corpus.open(arguments.data).split("test"), arguments.limit))


def score(arguments: argparse.Namespace) -> None:
    records, columns = _test_records(arguments), (*ROUGE, *FACTS, *NOVEL)
    sources, references = [each.source for each in records], [each.summaries for each in records]

    checker = summjax.load_checker(arguments.checker)

    def scores(name: str, summaries: list[str]) -> list[float]:
        """Kept in OUT, since the checker is slow."""
        path, checked = (
            arguments.out / f"scores_{name}_{len(records)}_{arguments.checked}.json",
            slice(arguments.checked),
        )
        if not path.exists():
            options: Any = {"metrics": [*ROUGE, "rmr", "novel"], "protocol": "cnndm"}
            found = summjax.score(summaries, references, sources=sources, **options)
            options = {"metrics": "factual", "checker": checker}
            factual = summjax.score(
                summaries[checked], references[checked], sources=sources[checked], **options
            )
            path.write_text(json.dumps(found | {"factual": factual["factual"]}))
        found = json.loads(path.read_text())
        return [found[key]["f1" if key in ROUGE else "score"] for key in columns]

    rows = [["", "validation loss", *map(title, columns)], ["---"] * (len(columns) + 2)]
    for model in MODELS:
        by_seed = []
        for path in sorted(arguments.out.glob(f"{model}_*.json")):
            result = json.loads(path.read_text())
            loss = min(line["loss"] for line in result["log"] if "examples" in line)
            by_seed.append([loss, *scores(path.stem, result["summaries"][: len(records)])])
        cells = map(_mean_and_deviation, zip(*by_seed, strict=True))
        rows.append([model.replace("_", " "), *cells])
    own = scores("references", [each[0] for each in references])[len(ROUGE) :]
    rows.append(["references", *[""] * (1 + len(ROUGE)), *(f"{value:.2f}" for value in own)])
    print(*(f"| {' | '.join(cells)} |" for cells in rows), sep="\n")


def _mean_and_deviation(values: tuple[float, ...]) -> str:
    return f"{statistics.mean(values):.2f}" + (
        f" ± {statistics.stdev(values):.2f}" if len(values) > 1 else ""
    )


def step(arguments: argparse.Namespace) -> None:
    """The two models take turns, so that a change in the machine's load falls on both."""
    steps = {model: _timed_step(arguments, model) for model in MODELS}
    rounds = [[run(number) for run in steps.values()] for number in range(arguments.rounds + 1)][1:]
    print("| ms a step | with the graph | without | added |\n| --- | --- | --- | --- |")
    for place, clock in enumerate(("CPU time", "wall time")):
        graph, plain = (
            statistics.median(1000 * each[place] for each in model) for model in zip(*rounds, strict=True)
        )
        print(f"| {clock} | {graph:.1f} | {plain:.1f} | {graph / plain - 1:.0%} |")


def _timed_step(arguments: argparse.Namespace, name: str) -> Any:
    import jax

    from summjax.devices.mesh import device_mesh
    from summjax.devices.runtime import compute_type
    from summjax.models import build_model
    from summjax.runs.config import load_config
    from summjax.training.step import initial_state
    from summjax.training.tasks import TASKS
    from summjax.training.updater import Updater, training_batches

    config, mesh = load_config(CONFIG, _overrides(arguments, name)), device_mesh(1)
    data = TASKS[config.task].prepare(Corpus.open(arguments.data), config)
    model = build_model(config.model, len(data.vocabulary), compute_type(config.precision))
    state = initial_state(model, config.optimizer, 0, mesh)()
    batches, update = training_batches(config, data.train, mesh), Updater(model, config, mesh)
    update.compile_ahead(state, batches, 0, 1)

    def run(number: int) -> tuple[float, float]:
        nonlocal state
        batch = batches[number]
        cpu, wall = time.process_time(), time.perf_counter()
        state, _ = jax.block_until_ready(update(state, batch, number, number))
        return time.process_time() - cpu, time.perf_counter() - wall

    return run


def main() -> None:
    stages = {stage.__name__: stage for stage in (prepare, train, score, step)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("stage", choices=stages)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path, nargs="?", default=Path("out"))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="For both models.")
    parser.add_argument("--limit", type=int, default=SIZES["test"], help="Test articles to summarize.")
    parser.add_argument("--checked", type=int, help="Of those, how many get a factual score.")
    parser.add_argument("--checker", default="cross-encoder/nli-MiniLM2-L6-H768")
    parser.add_argument("--rounds", type=int, default=20, help="Steps to time.")
    arguments = parser.parse_args()
    stages[arguments.stage](arguments)


if __name__ == "__main__":
    summjax.configure_process()
    main()
