"""Every small generating config, trained for the same minutes on headline_mix, in one table.

    SUMMJAX_DATA=... uv run python -m benchmarks.models FOLDER [--minutes 2] [--only ROW...]

FOLDER keeps each finished row with its run. The same command goes on where it stopped, and --only does the
named rows again. Each row has a process and empty caches of its own, so tokenizing and compiling come out
of its minutes.
"""

import argparse
import json
import multiprocessing
import os
import shutil
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import summjax
from benchmarks.corpora import data_root, headline_corpus

TUNED, TUNED_FROM = "ABS+", "abs_attention_small"
# The papers' full-data scores: Gigaword F1, then DUC-2004 recall.
ROWS = {
    "abs_none_small": "",
    "abs_bow_small": "",
    "abs_conv_small": "",
    TUNED_FROM: "29.55/11.32/26.42; 26.55/7.06/22.05",
    TUNED: "29.76/11.88/26.96; 28.18/8.49/23.81",
    "bucketed_lstm_small": "",
    "lopyrev_small": "",
    "textsum_small": "",
    "copynet_small": "",
    "headlines_small": "35.51/17.35/33.17",
}
DUC_SEARCH: dict[str, Any] = {"max_length": 14, "fixed_length": True}
COLUMNS = (
    "config",
    "steps",
    "perplexity",
    "Gigaword F1",
    "DUC-2004 recall",
    "trained a second",
    "decoded a second",
    "published (quoted)",
)


def trained_row(config: str, data: Path, folder: Path, minutes: float, limit: int | None) -> list[str]:
    run = folder / "model"
    result = summjax.train(config, data, run, minutes=minutes, overrides={"training.rouge_examples": 0})
    log = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    validated = [line for line in log if line["step"] == result["best_step"] and "perplexity" in line]
    gigaword, duc, decoded = decoded_cells(run, data, limit, {})
    perplexity, speed = validated[-1]["perplexity"], result["examples_per_second"]
    return [f"{result['steps']:,}", f"{perplexity:.1f}", gigaword, duc, f"{speed:,.0f}", decoded]


def tuned_row(data: Path, folder: Path, limit: int | None) -> list[str]:
    from summjax.runs.config import load_config

    run, export = folder.with_name(TUNED_FROM) / "model", folder / "model"
    summjax.tune(run, data_root() / "duc2003", export, limit=limit, **DUC_SEARCH)
    usual = load_config(TUNED_FROM).decoding.model_dump(include={*DUC_SEARCH, "min_length", "cap_min_length"})
    gigaword, duc, decoded = decoded_cells(export, data, limit, usual)
    return ["", "", gigaword, duc, "", decoded]


def decoded_cells(model: Path, data: Path, limit: int | None, search: dict[str, Any]) -> tuple[str, str, str]:
    from summjax.data.corpus import Corpus
    from summjax.tools.bench.timing import Timer
    from summjax.tools.bench.workload import Texts

    def rouge(corpus: Path, protocol: str, measure: str, options: dict[str, Any]) -> str:
        [scores] = summjax.evaluate(model, corpus, protocol=protocol, limit=limit, **options)
        return "/".join(f"{scores[name][measure]:.2f}" for name in ("rouge1", "rouge2", "rougeL"))

    gigaword = rouge(data, "gigaword", "f1", search)
    duc = rouge(data_root() / "duc2004", "duc2004", "recall", DUC_SEARCH)
    timing = Timer(8, None).decoding(
        summjax.load(model), Texts(Corpus.open(data), data).sources(), 32, **search
    )
    return gigaword, duc, f"{timing['summaries_per_second']:,.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--minutes", type=float, default=2.0)
    parser.add_argument("--only", nargs="+", choices=ROWS, default=[], metavar="ROW")
    parser.add_argument("--limit", type=int, help="Tune and score on the first examples only, for a trial.")
    arguments = parser.parse_args()
    data, limit = headline_corpus(arguments.folder / "data"), arguments.limit
    root = arguments.folder / (f"{arguments.minutes:g}_minutes" + (f"_{limit}_examples" if limit else ""))

    missing = [name for name in ROWS if not (root / name / "row.json").exists()]
    wanted = {*(arguments.only or missing)}
    for name in (name for name in ROWS if name in wanted or (name == TUNED and TUNED_FROM in wanted)):
        if name == TUNED and not (root / TUNED_FROM / "row.json").exists():
            parser.error(f"{TUNED} needs the row {TUNED_FROM} first")
        folder = root / name
        for outdated in (folder, root / TUNED) if name == TUNED_FROM else (folder,):
            shutil.rmtree(outdated, ignore_errors=True)
        os.environ["SUMMJAX_CACHE"] = str(folder / "cache")
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            if name == TUNED:
                cells = pool.submit(tuned_row, data, folder, limit).result()
            else:
                cells = pool.submit(trained_row, name, data, folder, arguments.minutes, limit).result()
        (folder / "row.json").write_text(json.dumps(cells))

    lines = [list(COLUMNS), ["---"] * len(COLUMNS)]
    for name, published in ROWS.items():
        if (row := root / name / "row.json").exists():
            lines.append([name if name == TUNED else f"`{name}`", *json.loads(row.read_text()), published])
    print(*(f"| {' | '.join(cells)} |" for cells in lines), sep="\n")


if __name__ == "__main__":
    summjax.configure_process()
    main()
