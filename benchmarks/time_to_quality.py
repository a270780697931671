"""How soon training reaches the ROUGE-1 of OpenNMT-py's small recipe, whole process against whole process.

    SUMMJAX_DATA=... uv run python -m benchmarks.time_to_quality

summjax trains from empty caches for ever longer, until it beats the peer on the validation split. Only
that run is scored on the test split.
"""

import argparse
import tempfile
from pathlib import Path

import summjax
from benchmarks.corpora import headline_corpus
from benchmarks.opennmt_peer import POINTER_GENERATOR, Peer, installed_python
from benchmarks.processes import KEEP_MEMORY, run_summjax
from summjax.base.cache import cache_folder
from summjax.data.corpus import Corpus
from summjax.runs.config import load_config

SMALL_RECIPE = POINTER_GENERATOR | {
    "hidden_size": 256,
    "optim": "adam",
    "learning_rate": 0.002,
    "dropout": [0.1],
    "batch_size": 64,
}
PEER_WORDS, PEER_STEPS = 8000, 1500
PEER_SEARCH = """
    -batch_size 32 -beam_size 5 -min_length 8 -max_length 20
    -block_ngram_repeat 2 -length_penalty avg -replace_unk
"""
SPLITS = ("validation", "test")


def rouge_1(summaries: list[str], data: Path, split: str) -> float:
    references = [record.summaries for record in Corpus.open(data).split(split)]
    return summjax.score(summaries, references, protocol="gigaword")["rouge1"]["f1"]


def compare(python: Path, folder: Path, peer_steps: int, budgets: list[float]) -> None:
    data = headline_corpus(folder / "data")
    peer = Peer(
        python, folder, data, load_config("benchmark_headlines", {"data.vocabulary_size": PEER_WORDS})
    )
    seconds = peer.train(SMALL_RECIPE | {"train_steps": peer_steps}, KEEP_MEMORY).process_seconds
    goal, test = (
        rouge_1(peer.decode(split, None, KEEP_MEMORY, *PEER_SEARCH.split())[1], data, split)
        for split in SPLITS
    )
    print("| | seconds | sooner | ROUGE-1, validation | test |\n|---|---|---|---|---|")
    print(f"| OpenNMT-py, {peer_steps:,} steps | {seconds:.0f} | | {goal:.2f} | {test:.2f} |", flush=True)
    for minutes in budgets:
        run, cache = folder / f"run_{minutes}", {"SUMMJAX_CACHE": str(folder / f"cache_{minutes}")}
        ours = run_summjax("train", "headlines_quick", data, run, "--minutes", minutes, environment=cache)

        def score(split: str, run: Path = run) -> float:
            return summjax.evaluate(run, data, split=split, protocol="gigaword")[0]["rouge1"]["f1"]

        reached = score("validation")
        row = (
            f"| `--minutes {minutes}` | {ours.seconds:.0f} | {seconds / ours.seconds:.1f}x | {reached:.2f} |"
        )
        print(row, f"{score('test'):.2f} |" if reached >= goal else "|", flush=True)
        if reached >= goal:
            return


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--peer-environment", type=Path, default=cache_folder("peers") / "opennmt")
    parser.add_argument("--peer-steps", type=int, default=PEER_STEPS)
    parser.add_argument("--minutes", type=float, nargs="+", default=[1, 1.25, 1.5, 2])
    arguments = parser.parse_args()
    python = installed_python(arguments.peer_environment)
    with tempfile.TemporaryDirectory() as scratch:
        compare(python, Path(scratch), arguments.peer_steps, arguments.minutes)


if __name__ == "__main__":
    main()
