"""From raters' answers to each system's means, the Turing-test rate and the agreement."""

import collections
from typing import Any

import numpy as np

from summjax.metrics.texts import Floats
from summjax.tools.rate.answers import PERSON, Answers
from summjax.tools.rate.statistics import krippendorff_alpha, mean, mean_on_scale, paired_test, percentage
from summjax.tools.rate.study import CRITERIA, REFERENCE, SCALE, Item, Study

_Units = dict[tuple[int, int | None], list[int]]
"""The raters' answers for each item and candidate."""


def results(study: Study, answers: Answers) -> dict[str, Any]:
    """Raters are averaged within an example, so that the examples are what is counted."""
    units: dict[str, _Units] = collections.defaultdict(lambda: collections.defaultdict(list))
    for question, answer in answers.items():
        units[question.criterion][question.item, question.candidate].append(answer)
    rated = {index: study.items[index] for index in sorted({question.item for question in answers})}
    choices = units[PERSON]
    systems: list[dict[str, Any]] = [{"system": system} for system in study.systems]

    for criterion in CRITERIA:
        means = [_means(system, rated, units[criterion]) for system in study.systems]
        for entry, values in zip(systems, means, strict=True):
            entry[criterion] = mean_on_scale(values, SCALE)
            if entry is not systems[0]:
                entry[criterion] |= paired_test(values - means[0])

    # What raters who guess would choose: every candidate as often.
    guesses: _Units = {key: list(range(len(rated[key[0]].candidates))) for key in choices}
    shares = {name: [_shares(name, rated, each) for each in (choices, guesses)] for name in study.systems}
    for entry in systems:
        entry["taken_for_person"] = _rate(*shares[entry["system"]])

    # A system's place among the candidates changes from item to item, so its name is what is agreed on.
    chosen_systems = [
        [study.systems.index(rated[index].candidates[place].systems[0]) for place in places]
        for (index, _), places in choices.items()
        if len(rated[index].candidates) > 1
    ]
    alphas = {criterion: krippendorff_alpha(units[criterion].values(), "ordinal") for criterion in CRITERIA}
    return {
        "study": study.id,
        "examples": len(study.items),
        "rated_examples": len(rated),
        "questions": sum(len(item.candidates) * len(CRITERIA) + 1 for item in study.items),
        "answers": dict(sorted(collections.Counter(question.rater for question in answers).items())),
        "systems": systems,
        "turing_test": _rate(*(1 - each for each in shares[REFERENCE])),
        "alpha": alphas | {PERSON: krippendorff_alpha(chosen_systems, "nominal")},
    }


def _means(system: str, items: dict[int, Item], points: _Units) -> Floats:
    """For each item; NaN where nobody answered."""
    places = ([system in each.systems for each in item.candidates].index(True) for item in items.values())
    return np.array([np.mean(points.get(unit, np.nan)) for unit in zip(items, places, strict=True)])


def _shares(system: str, items: dict[int, Item], choices: _Units) -> Floats:
    """For each item, how often `system` was chosen. Systems that share a candidate divide it."""
    chosen = ([items[index].candidates[place] for place in choices.get((index, None), [])] for index in items)
    credits = ([(system in each.systems) / len(each.systems) for each in picks] for picks in chosen)
    return np.array([np.mean(each or np.nan) for each in credits])


def _rate(shares: Floats, by_chance: Floats) -> dict[str, Any]:
    return percentage(shares) | {"chance": mean(100 * by_chance)}
