"""Naive Bayes over discrete features (Kupiec et al. 1995), with tf-idf and names (Aone et al. 1999)."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from summjax.extractive.features import STEPPED_FEATURES, STEPS
from summjax.extractive.learners.learner import FeatureNames, Learner, Weights, quantile_edges
from summjax.metrics.texts import Floats


class NaiveBayes(Learner):
    name: Literal["naive_bayes"] = "naive_bayes"
    features: FeatureNames = (
        "long", "cue", "position", "paragraph_position", "thematic", "repeated_entities",
        "tf_idf", "entities",
    )  # fmt: skip
    bins: Annotated[int, Field(ge=2, le=256)] = 4

    def estimate(self, tables: Sequence[Floats], labels: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
        """Counts, with one added to each."""
        table, picked = np.concatenate(tables), np.concatenate(labels)
        weights = {"prior": np.log([(picked.sum() + 1) / ((~picked).sum() + 1)])}
        for name, values in zip(self.features, table.T, strict=True):
            edges = quantile_edges(values, STEPS if name in STEPPED_FEATURES else self.bins)
            bins = edges.searchsorted(values)
            inside, outside = (
                np.bincount(bins[rows], minlength=len(edges) + 1) + 1 for rows in (picked, ~picked)
            )
            weights[f"{name}.edges"] = edges
            weights[f"{name}.evidence"] = np.log(inside / inside.sum()) - np.log(outside / outside.sum())
        return weights

    def predict(self, weights: Weights, table: Floats) -> Floats:
        log_odds = weights["prior"] + sum(
            weights[f"{name}.evidence"][weights[f"{name}.edges"].searchsorted(values)]
            for name, values in zip(self.features, table.T, strict=True)
        )
        return np.exp(-np.logaddexp(0, -log_odds))
