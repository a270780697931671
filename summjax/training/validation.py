"""Loss and ROUGE on a fixed, evenly spaced sample of the validation split."""

import functools
import logging

from jax.sharding import Mesh
from jaxtyping import PyTree

from summjax.data.batches import Batches, Examples, Share, evenly_spaced
from summjax.data.corpus import Split
from summjax.devices import hosts
from summjax.devices.mesh import host_share, on_this_host, shard_examples
from summjax.metrics import score
from summjax.models import Model
from summjax.runs.run import Run
from summjax.training.step import add_up, means, validation_step

logger = logging.getLogger(__name__)

_SAMPLES_SHOWN = 3


class Validator:
    def __init__(self, run: Run, examples: Examples, split: Split, mesh: Mesh) -> None:
        self._run, self._mesh = run, mesh
        training = run.config.training
        size = -(-training.batch_size // training.accumulate)
        self._batches = Batches(examples, size, share=Share(*host_share(mesh)))
        usable = (each for each in split if each.source.strip() and all(map(str.strip, each.summaries)))
        records = list(usable) if training.rouge_examples else []
        self._records = [records[index] for index in evenly_spaced(len(records), training.rouge_examples)]

    def __call__(self, model: Model, params: PyTree) -> dict[str, float]:
        step, batches = validation_step(model, self._mesh), self._batches
        totals = add_up(
            step(params, shard_examples(batches[index], self._mesh)) for index in range(batches.per_epoch)
        )
        results = means(totals) | {"examples": totals.examples}
        return results | self._rouge(model, params) if self._records else results

    def _rouge(self, model: Model, params: PyTree) -> dict[str, float]:
        summarizer = self._run.summarizer(model, *on_this_host(params, self._mesh))
        summarizer = summarizer.with_references([each.summaries for each in self._records])  # As evaluate.
        summarize = functools.partial(summarizer.summarize, tokenized=self._run.conventions.tokenized)
        summaries = list(hosts.map_sharded((record.source for record in self._records), summarize))
        return hosts.on_primary(lambda: self._score(summaries), "validating")

    def _score(self, summaries: list[str]) -> dict[str, float]:
        scores = score(summaries, [record.summaries for record in self._records])
        for index in evenly_spaced(len(summaries), _SAMPLES_SHOWN):
            texts = self._records[index].summaries[0], summaries[index]
            logger.info("  reference: %s\n  summary:   %s", *(" ".join(text.split())[:200] for text in texts))
        f1 = {name: scores[name]["f1"] for name in ("rouge1", "rouge2", "rougeLsum")}
        return f1 | {"distinct_share": len(set(summaries)) / len(summaries)}
