"""The task of each kind of model, by `ModelConfig.task`."""

from summjax.training.classification import CLASSIFICATION
from summjax.training.finetuning import FINETUNING
from summjax.training.generation import GENERATION
from summjax.training.selection import SELECTION
from summjax.training.task import Task

TASKS: dict[str, Task] = {
    "classify": CLASSIFICATION,
    "finetune": FINETUNING,
    "generate": GENERATION,
    "select": SELECTION,
}
