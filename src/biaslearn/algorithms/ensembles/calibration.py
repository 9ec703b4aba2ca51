"""Platt scaling of a whole library at once, so that every model gives probabilities."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

# Probabilities are kept this far from 0 and 1, whose infinite log odds would decide the whole fit.
_MARGIN = 1e-3
# A ridge penalty towards slope 1 and intercept 0. Without it, a model that is constant or never
# wrong would have no best line.
_RIDGE = 1.0


@dataclass(frozen=True, eq=False)
class Calibration:
    """A line in log odds for each model, [models], or for each class of it, [models, classes]."""

    slopes: np.ndarray
    intercepts: np.ndarray

    @classmethod
    def fit(cls, predictions: np.ndarray, targets: np.ndarray) -> "Calibration":
        if predictions.ndim == 2:
            return cls(*_platt(predictions, targets == 1))
        lines = [_platt(predictions[..., c], targets == c) for c in range(predictions.shape[2])]
        return cls(*np.stack(lines, axis=-1))

    def of(self, models: np.ndarray) -> "Calibration":
        return Calibration(self.slopes[models], self.intercepts[models])

    def apply(self, predictions: np.ndarray) -> np.ndarray:
        found = expit(self.slopes[:, None] * _log_odds(predictions) + self.intercepts[:, None])
        return found if found.ndim == 2 else found / found.sum(axis=2, keepdims=True)


def _log_odds(probabilities: np.ndarray) -> np.ndarray:
    return logit(_MARGIN + (1 - 2 * _MARGIN) * probabilities)


def _platt(probabilities: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """Slopes and intercepts, [2, models], by Newton's method on Platt's softened labels."""
    count = int(positive.sum())
    labels = np.where(positive, (count + 1) / (count + 2), 1 / (len(positive) - count + 2))
    odds = _log_odds(probabilities)
    # At zero the curvature is greatest, so the first steps fall short and do not overshoot.
    lines, moving = np.zeros((len(odds), 2)), np.arange(len(odds))
    for _ in range(50):
        x, line = odds[moving], lines[moving]
        fitted = expit(line[:, :1] * x + line[:, 1:])
        residuals, spread = fitted - labels, fitted * (1 - fitted)
        gradient = np.stack([np.vecdot(residuals, x), residuals.sum(axis=1)], axis=1)
        cross = np.vecdot(spread, x)
        curvature = np.stack([np.vecdot(spread * x, x), cross, cross, spread.sum(axis=1)], axis=1)
        step = np.linalg.solve(
            curvature.reshape(-1, 2, 2) + _RIDGE * np.eye(2),
            (gradient + _RIDGE * (line - [1, 0]))[..., None],
        )[..., 0]
        lines[moving] -= step
        if not len(moving := moving[np.abs(step).max(axis=1) > 1e-7]):
            break
    return lines.T
