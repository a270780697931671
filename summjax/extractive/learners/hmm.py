"""A hidden Markov model (Conroy and O'Leary 2001). Odd states are summary sentences, even ones the rest."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from summjax.extractive.learners.learner import FeatureNames, Learner, Weights
from summjax.metrics.texts import Floats

_RIDGE = 1e-6  # For a feature that never varies.
_LEAST_LOG_EMISSION = -200  # Keeps some path possible, however strange a sentence is.


class HiddenMarkovModel(Learner):
    name: Literal["hmm"] = "hmm"
    features: FeatureNames = ("log_terms", "likelihood")
    summary_states: Annotated[int, Field(ge=1, le=100)] = 3

    def estimate(self, tables: Sequence[Floats], labels: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
        """The labels fix the path, so all is counting. Each possible move gets one count more."""
        size = 2 * self.summary_states + 1
        start, moves = np.zeros(size), np.eye(size, k=1)
        start[:2] = moves[-2:, -2:] = 1
        moves[range(0, size, 2), range(0, size, 2)] = moves[range(1, size - 2, 2), range(3, size, 2)] = 1
        paths = [2 * np.minimum(np.cumsum(picked), self.summary_states) - picked for picked in labels]
        for path in paths:
            start[path[0]] += 1
            np.add.at(moves, (path[:-1], path[1:]), 1)
        table, states = np.concatenate(tables), np.concatenate(paths)
        visited = (table[states == state] for state in range(size))
        means = np.array([(rows if len(rows) else table).mean(axis=0) for rows in visited])
        residuals = table - means[states]
        return {
            "start": start / start.sum(),
            "transitions": moves / moves.sum(axis=1, keepdims=True),
            "means": means,
            "covariance": residuals.T @ residuals / len(table) + _RIDGE * np.eye(table.shape[1]),
        }

    def predict(self, weights: Weights, table: Floats) -> Floats:
        """Scaled forward-backward."""
        offsets, moves = table[:, None] - weights["means"], weights["transitions"]
        distances = np.sum(offsets @ np.linalg.inv(weights["covariance"]) * offsets, axis=-1)
        relative = (distances.min(axis=1, keepdims=True) - distances) / 2
        emissions = np.exp(np.maximum(relative, _LEAST_LOG_EMISSION))
        posterior, predicted = np.empty_like(emissions), np.empty_like(emissions)
        expected = weights["start"]
        for index, emission in enumerate(emissions):
            predicted[index] = expected
            posterior[index] = expected * emission / (expected @ emission)
            expected = posterior[index] @ moves
        for index in reversed(range(len(table) - 1)):
            # This form of the backward pass holds only probabilities, so long documents can't overflow it.
            reaching = (
                posterior[index, :, None] * moves / np.maximum(predicted[index + 1], np.finfo(float).tiny)
            )
            posterior[index] = reaching @ posterior[index + 1]
        return posterior[:, 1::2].sum(axis=1)
