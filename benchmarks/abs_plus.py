"""ABS against ABS+: weights tuned on DUC-2003, scores on DUC-2004, both with the paper's fixed length.

    SUMMJAX_DATA=... uv run python -m benchmarks.abs_plus RUN

RUN is a trained ABS, such as `abs_attention_small`.
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import summjax
from benchmarks.corpora import data_root

SEARCH: dict[str, Any] = {"fixed_length": True, "max_length": 14}
METRICS = ("rouge1", "rouge2", "rougeL")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("run", type=Path)
    parser.add_argument("--metrics", nargs="+", default=["rouge1", "rouge2"], help="Tune once for each.")
    arguments = parser.parse_args()

    models = {"ABS": arguments.run}
    with tempfile.TemporaryDirectory() as folder:
        for metric in arguments.metrics:
            output, started = Path(folder, metric), time.perf_counter()
            summjax.tune(arguments.run, data_root() / "duc2003", output, metric=metric, **SEARCH)
            models[f"ABS+, tuned for `{metric}` in {time.perf_counter() - started:.0f} s"] = output
        results = summjax.evaluate(
            list(models.values()), data_root() / "duc2004", protocol="duc2004", **SEARCH
        )

    print("| recall at 75 bytes | ROUGE-1 | ROUGE-2 | ROUGE-L |\n|---|---|---|---|")
    for name, result in zip(models, results, strict=True):
        cells = [f"{result[metric]['recall']:.2f}" for metric in METRICS]
        if tests := result["paired_test"]:
            p_values = (tests[metric]["recall_p_value"] for metric in METRICS)
            cells = [f"{cell} (p = {p_value:.3f})" for cell, p_value in zip(cells, p_values, strict=True)]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    summjax.configure_process()
    main()
