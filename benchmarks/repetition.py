"""What coverage does to repetition: one run on cnndm, finished once with coverage and once without.

SUMMJAX_DATA=... uv run python -m benchmarks.repetition
"""

import shutil
import tempfile
from pathlib import Path

import summjax
from benchmarks.corpora import data_root
from summjax.runs.config import load_config
from summjax.tools.tables.scores import print_comparison

CONFIG = "articles_small"
TEST_ARTICLES = 500


def main() -> None:
    data, plain = data_root() / "cnndm", {"model.coverage": False}
    with tempfile.TemporaryDirectory() as scratch:
        runs = Path(scratch, "plain"), Path(scratch, "coverage")
        shared_steps = load_config(CONFIG).model_dump()["model"]["coverage_from"]
        summjax.train(CONFIG, data, runs[0], steps=shared_steps, overrides=plain)
        shutil.copytree(*runs)
        steps = summjax.train(CONFIG, data, runs[0], overrides=plain)["steps"]
        summjax.train(CONFIG, data, runs[1], overrides={"model.coverage": True})
        last = [run / "checkpoints" / str(steps) for run in runs]
        results = summjax.evaluate(
            last, data, limit=TEST_ARTICLES, protocol="cnndm", metrics="rouge1,rouge2,rougeL,repeated3"
        )
    print_comparison([result | {"model": run.name} for result, run in zip(results, runs, strict=True)])


if __name__ == "__main__":
    summjax.configure_process()
    main()
