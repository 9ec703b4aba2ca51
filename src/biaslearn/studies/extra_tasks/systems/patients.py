"""Invented patients, whose outcomes all follow from a few hidden conditions.

They are made to be related, and say nothing of any real disease.
"""

from dataclasses import dataclass

import numpy as np

CONDITIONS, FEATURES_OF_A_CONDITION = 4, 3


@dataclass(frozen=True, eq=False)
class Population:
    """Each condition is a soft threshold on a few features; the other features are irrelevant."""

    loadings: np.ndarray
    thresholds: np.ndarray

    @classmethod
    def draw(cls, rng: np.random.Generator, n_features: int) -> "Population":
        loadings = np.zeros((n_features, CONDITIONS))
        for column in loadings.T:
            read = rng.choice(n_features, FEATURES_OF_A_CONDITION, replace=False)
            column[read] = rng.choice([-1, 1], len(read)) / np.sqrt(len(read))
        return cls(loadings, rng.uniform(0, 1, CONDITIONS))

    def conditions(self, features: np.ndarray) -> np.ndarray:
        """From 0 (absent) to 1, [patients, conditions]."""
        return sigmoid(4 * (features @ self.loadings - self.thresholds))


def sigmoid(values: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-values))


def happens(rng: np.random.Generator, log_odds: np.ndarray) -> np.ndarray:
    return (rng.random(log_odds.shape) < sigmoid(log_odds)).astype(float)
