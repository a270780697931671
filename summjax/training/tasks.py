"""How each task is trained."""

from summjax.runs.tasks import CLASSIFY, FINETUNE, GENERATE, SELECT, Task
from summjax.training.classification import CLASSIFICATION
from summjax.training.finetuning import FINETUNING
from summjax.training.generation import GENERATION
from summjax.training.selection import SELECTION
from summjax.training.task import TrainingTask

TASKS: dict[Task, TrainingTask] = {
    CLASSIFY: CLASSIFICATION,
    FINETUNE: FINETUNING,
    GENERATE: GENERATION,
    SELECT: SELECTION,
}
