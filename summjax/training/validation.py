"""Loss and ROUGE on a fixed, evenly spaced sample of the validation split."""

import logging

import numpy as np
from jax.sharding import Mesh
from jaxtyping import PyTree

from summjax.data.batches import Batches
from summjax.data.corpus import Split
from summjax.data.store import Pairs
from summjax.mesh import shard_examples
from summjax.metrics import score
from summjax.models import Model
from summjax.training.restore import summarizer_of
from summjax.training.run import Run
from summjax.training.step import add_up, means, validation_step

logger = logging.getLogger(__name__)


class Validator:
    def __init__(self, run: Run, pairs: Pairs, split: Split, mesh: Mesh) -> None:
        self._run, self._mesh = run, mesh
        training = run.config.training
        # One shape: more would cost more in compilation than they save.
        shapes = run.config.data.model_copy(update={"source_buckets": 1, "target_buckets": 1})
        sample = pairs.subset(_spread(len(pairs), training.validation_examples))
        self._batches = Batches(
            sample, shapes, -(-training.batch_size // training.accumulate), multiple=mesh.size
        )
        usable = (each for each in split if each.source.strip() and all(map(str.strip, each.summaries)))
        records = list(usable) if training.rouge_examples else []
        self._records = [records[index] for index in _spread(len(records), training.rouge_examples)]

    def __call__(self, model: Model, params: PyTree) -> dict[str, float]:
        step, batches = validation_step(model, self._mesh), self._batches
        totals = add_up(
            step(params, shard_examples(batches[index], self._mesh)) for index in range(batches.per_epoch)
        )
        results = means(totals) | {"examples": totals.examples}
        return results | self._rouge(model, params) if self._records else results

    def _rouge(self, model: Model, params: PyTree) -> dict[str, float]:
        summarizer = summarizer_of(self._run, model, params, self._mesh)
        sources = [record.source for record in self._records]
        summaries = summarizer.summarize(sources, tokenized=self._run.conventions.tokenized)
        scores = score(summaries, [record.summaries for record in self._records])
        logger.info(
            "  reference: %s\n  summary:   %s",
            *(" ".join(text.split())[:200] for text in (self._records[0].summaries[0], summaries[0])),
        )
        f1 = {name: scores[name]["f1"] for name in ("rouge1", "rouge2", "rougeLsum")}
        return f1 | {"distinct_share": len(set(summaries)) / len(summaries)}


def _spread(count: int, most: int) -> np.ndarray:
    taken = min(count, most)
    return np.arange(taken) * count // max(taken, 1)
