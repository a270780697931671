"""A generated toy corpus: template sentences about invented people and towns. None of it is real news."""

import json
import random
from pathlib import Path

from summjax.data.files import whole_file

_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_JOBS = ("mayor", "coach", "chef", "pilot", "judge", "poet", "farmer", "doctor")
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")
_EVENTS = (
    ("opened a new library in", "opens library in"),
    ("won the yearly bicycle race in", "wins race in"),
    ("was elected to the council of", "joins council of"),
    ("gave a long speech in", "speaks in"),
    ("bought an old theatre in", "buys theatre in"),
)
_SENTENCES = (
    "{name}, a {job} from {home}, {event} {town} on {day}.",
    "On {day} the {job} {name} {event} {town}, {witness} said.",
    "According to {witness} of {home}, {name} {event} {town}.",
)


def generated_pairs(count: int, seed: int) -> list[dict[str, str]]:
    """Names are drawn afresh for every pair, so a model can get them right only by copying."""
    choose = random.Random(seed).choice

    def name() -> str:
        return "".join(choose(_SYLLABLES) for _ in range(4)).title()

    def pair() -> dict[str, str]:
        person, town, (event, short_event) = f"{name()} {name()}", name(), choose(_EVENTS)
        details = {"home": name(), "witness": name(), "job": choose(_JOBS), "day": choose(_DAYS)}
        source = choose(_SENTENCES).format(name=person, event=event, town=town, **details)
        return {"source": source, "summary": f"{person} {short_event} {town}"}

    return [pair() for _ in range(count)]


def write_generated_corpus(folder: Path, train: int = 4000, held_out: int = 100) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for seed, (split, count) in enumerate((("train", train), ("validation", held_out), ("test", held_out))):
        lines = (json.dumps(pair) + "\n" for pair in generated_pairs(count, seed))
        with whole_file(folder / f"{split}.jsonl") as file:
            file.writelines(lines)
    return folder
