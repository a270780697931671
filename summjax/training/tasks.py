"""How each task is trained: what it makes of a corpus, and its loss."""

from collections.abc import Callable
from typing import NamedTuple

from summjax.data.corpus import Corpus
from summjax.runs.config import Config
from summjax.runs.tasks import CLASSIFY, FINETUNE, GENERATE, SELECT, Task
from summjax.training import classification, finetuning, generation, selection
from summjax.training.data import TrainingData
from summjax.training.objectives import Objective, Supervised


def _supervised(config: Config) -> Objective:
    return Supervised(config.training.label_smoothing)


class TrainingTask(NamedTuple):
    prepare: Callable[[Corpus, Config], TrainingData]
    objective: Callable[[Config], Objective] = _supervised


TASKS: dict[Task, TrainingTask] = {
    CLASSIFY: TrainingTask(classification.training_data),
    FINETUNE: TrainingTask(finetuning.training_data),
    GENERATE: TrainingTask(generation.training_data),
    SELECT: TrainingTask(selection.training_data),
}
