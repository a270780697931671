"""A hidden Markov model (Conroy and O'Leary 2001). Odd states are summary sentences, even ones the rest."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from summjax.extractive.features import STEPPED_FEATURES, STEPS
from summjax.extractive.learners.learner import FeatureNames, Learner, Weights
from summjax.metrics.texts import Floats, Ints

_START = -1  # The last row of a table of moves.
_BORROWED_COUNTS = 20
_RIDGE = 1e-6  # For a feature that never varies.
_LEAST_LOG_EMISSION = -200  # Keeps some path possible, however strange a sentence is.


class HiddenMarkovModel(Learner):
    """A stepped feature, such as position, is far from Gaussian. It chooses the table of moves instead."""

    name: Literal["hmm"] = "hmm"
    features: FeatureNames = ("log_terms", "likelihood")
    summary_states: Annotated[int, Field(ge=1, le=20)] = 3
    emission_weight: Annotated[float, Field(gt=0, le=10)] = 1.0
    """The power to which emission densities are raised. Below 1, the moves count for more."""

    def estimate(self, tables: Sequence[Floats], labels: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
        """The labels fix the path, so all is counting."""
        paths = [2 * np.minimum(np.cumsum(picked), self.summary_states) - picked for picked in labels]
        states, before = np.concatenate(paths), np.concatenate([[_START, *path[:-1]] for path in paths])
        contexts, observed = self._parts(np.concatenate(tables))
        visited = (observed[states == state] for state in range(2 * self.summary_states + 1))
        means = np.array([(rows if len(rows) else observed).mean(axis=0) for rows in visited])
        residuals = observed - means[states]
        return {
            "moves": self._moves(contexts, before, states),
            "means": means,
            "covariance": residuals.T @ residuals / len(observed) + _RIDGE * np.eye(observed.shape[1]),
        }

    def predict(self, weights: Weights, table: Floats) -> Floats:
        """Scaled forward-backward."""
        contexts, observed = self._parts(table)
        offsets, moves = observed[:, None] - weights["means"], weights["moves"]
        distances = np.sum(offsets @ np.linalg.inv(weights["covariance"]) * offsets, axis=-1)
        relative = self.emission_weight * (distances.min(axis=1, keepdims=True) - distances) / 2
        emissions = np.exp(np.maximum(relative, _LEAST_LOG_EMISSION))
        posterior, expected = np.empty_like(emissions), np.empty_like(emissions)
        for index, (context, emission) in enumerate(zip(contexts, emissions, strict=True)):
            expected[index] = (
                posterior[index - 1] @ moves[context, :_START] if index else moves[context, _START]
            )
            posterior[index] = expected[index] * emission / (expected[index] @ emission)
        expected = np.maximum(expected, np.finfo(float).tiny)
        for index in range(len(table) - 1, 0, -1):
            # This form of the backward pass holds only probabilities, so long documents can't overflow it.
            came_from = posterior[index - 1, :, None] * moves[contexts[index], :_START] / expected[index]
            posterior[index - 1] = came_from @ posterior[index]
        return posterior[:, 1::2].sum(axis=1)

    def _parts(self, table: Floats) -> tuple[Ints, Floats]:
        """Each sentence's context, a number made of its stepped features, and its other features."""
        stepped = np.isin(self.features, STEPPED_FEATURES)
        return table[:, stepped].astype(np.int64) @ STEPS ** np.arange(stepped.sum()), table[:, ~stepped]

    def _moves(self, contexts: Ints, before: Ints, states: Ints) -> Floats:
        """Each possible move counts once more than it was seen. A context borrows from all together."""
        size = 2 * self.summary_states + 1
        possible = np.eye(size + 1, size, k=1)
        possible[range(0, size, 2), range(0, size, 2)] = possible[
            range(1, size - 2, 2), range(3, size, 2)
        ] = 1
        possible[_START, :2] = possible[size - 2 : size, -2:] = 1
        counts = np.zeros((STEPS ** np.isin(self.features, STEPPED_FEATURES).sum(), size + 1, size))
        np.add.at(counts, (contexts, before, states), 1)
        overall = _shares(counts.sum(axis=0) + possible)
        return overall[None] if len(counts) == 1 else _shares(counts + _BORROWED_COUNTS * overall)


def _shares(counts: Floats) -> Floats:
    return counts / counts.sum(axis=-1, keepdims=True)
