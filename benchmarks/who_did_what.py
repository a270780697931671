"""A generated task in which only the graph tells who did what: FASum with the graph and without.

    uv run python -m benchmarks.who_did_what FOLDER [--steps 1000] [--seeds 3]

A text names four people, and then four deeds in an unrelated order, such as "someone shouted hello". Only the
triples say who that was, so from the text alone one in four of "hello , shouted ana" can be right.
"""

import argparse
import json
import random
from pathlib import Path
from typing import Any

import summjax

PEOPLE = 4
_NAMES = "ana ben cleo dev emma finn gus hana ivan jo kai lena milo nora omar pia".split()  # noqa: SIM905
_VERBS = "said shouted sang wrote typed sighed cried called".split()  # noqa: SIM905
_THINGS = "hello goodbye yes no thanks sorry stop help".split()  # noqa: SIM905
_SMALLER = {
    "model.width": 32,
    "model.heads": 2,
    "model.hidden_size": 64,
    "model.encoder_layers": 1,
    "model.graph_heads": 2,
    "model.copy_context": 0,
    "model.dropout": 0,
    "model.word_dropout": 0,
    "model.graph_dropout": 0,
    "data.max_source_length": 32,
    "data.edges_per_token": 1,
    "optimizer.learning_rate": 0.01,
    "optimizer.warmup_steps": 30,
    "decoding.beam_size": 1,
    "decoding.min_length": 0,
    "decoding.max_length": 5 * PEOPLE,
    "decoding.block_ngrams": 0,
    "precision": "float32",
}


def story(generator: random.Random) -> dict[str, Any]:
    names, verbs, things = (generator.sample(words, PEOPLE) for words in (_NAMES, _VERBS, _THINGS))
    triples = list(zip(generator.sample(names, PEOPLE), verbs, things, strict=True))
    deeds = " ".join(f"someone {verb} {thing} ." for _, verb, thing in triples)
    summary = " ".join(f"{thing} , {verb} {name} ." for name, verb, thing in triples)
    return {"source": f"{' , '.join(names)} met . {deeds}", "summary": summary, "triples": triples}


def write_stories(folder: Path, train: int, test: int) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for split, count in (("train", train), ("test", test)):
        generator = random.Random(split)
        lines = (json.dumps(story(generator)) + "\n" for _ in range(count))
        (folder / f"{split}.jsonl").write_text("".join(lines), encoding="utf-8")
    return folder


def facts_right(data: Path, run: Path, graph: bool, steps: int, seed: int) -> float:
    """Trains a model, and returns the percentage of the test stories' deeds that it gives to their doers."""
    changes = {"model.graph": graph, "data.triples": str(data), "training.seed": seed}
    overrides = _SMALLER | changes | {"optimizer.decay_steps": steps}
    summjax.train("fasum_small", data, run, steps=steps, overrides=overrides, devices=1)
    stories = list(map(json.loads, (data / "test.jsonl").read_text(encoding="utf-8").splitlines()))
    summaries = summjax.load(run, devices=1).summarize([each["source"] for each in stories])
    right = 0
    for each, summary in zip(stories, summaries, strict=True):
        # Only the first claim about a deed counts, so that naming several people gains nothing.
        words = [*summary.split(), ""]
        right += sum(
            verb in words and words[words.index(verb) + 1] == name for name, verb, _ in each["triples"]
        )
    return 100 * right / (PEOPLE * len(stories))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    data, seeds = write_stories(arguments.folder / "data", 4000, 500), range(arguments.seeds)
    print("| model | deeds given to the right person, by seed (%) |\n| --- | --- |")
    for name, graph in (("with the graph", True), ("without", False)):
        runs = [arguments.folder / f"graph_{graph}_{arguments.steps}_steps_seed_{seed}" for seed in seeds]
        shares = [facts_right(data, run, graph, arguments.steps, seed) for seed, run in enumerate(runs)]
        print(f"| {name} | {', '.join(f'{share:.1f}' for share in shares)} |")


if __name__ == "__main__":
    summjax.configure_process()
    main()
