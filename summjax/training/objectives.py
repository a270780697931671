"""What training minimizes. A task supplies it, and the step calls it with the model bound to its weights.

Any generating model gives `log_probs(batch)`, from which other objectives can be built.
"""

import dataclasses
from collections.abc import Hashable
from typing import Protocol

from summjax.data.batches import Batch
from summjax.models.interface import Loss, Model


class Objective(Hashable, Protocol):
    """Equal ones share a compiled program."""

    def __call__(self, model: Model, batch: Batch) -> Loss:
        """The loss, summed over the batch's examples. The model has a "dropout" key."""


@dataclasses.dataclass(frozen=True)
class Supervised:
    """The model's usual loss: for one that writes or classifies, maximum likelihood."""

    label_smoothing: float = 0.0

    def __call__(self, model: Model, batch: Batch) -> Loss:
        return model(batch, train=True, label_smoothing=self.label_smoothing)
