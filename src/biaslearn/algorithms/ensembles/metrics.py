"""The metrics of ensemble selection, each of which scores many models at once.

Predictions are [models, rows] for values or for the probability of class 1, and
[models, rows, classes] for three classes or more.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from biaslearn.stats.metrics import ALIASES, NamedMetric

LIFT_SHARE = 0.25
CALIBRATION_WINDOW = 100
_MIN_PROBABILITY = 1e-6

ScoreFunction = Callable[[np.ndarray, np.ndarray], np.ndarray]


class _Ranking:
    """Each model's rows from its highest probability down.

    Tied rows share their labels equally, so that the order of the rows never matters.
    """

    def __init__(self, targets: np.ndarray, probabilities: np.ndarray) -> None:
        # The bits of a float that is not negative sort as it does. With the label carried in the
        # last bit, a plain sort serves, which is several times quicker than an argsort.
        # Inverting the keys puts the highest first.
        self._keys = keys = np.ascontiguousarray(probabilities, np.float64).view(np.uint64) << 1
        keys ^= ~targets.astype(np.uint64)
        keys.sort(axis=1)
        self.rows, self.positives = len(targets), int(targets.sum())
        self._labels = ((keys & 1) == 0).astype(np.float64)
        is_first = np.ones(keys.shape, bool)
        np.greater(keys[:, 1:] ^ keys[:, :-1], 1, out=is_first[:, 1:])
        self._starts = None if is_first.all() else np.flatnonzero(is_first)

    @property
    def probabilities(self) -> np.ndarray:
        return (~self._keys >> 1).view(np.float64)

    def _spread(self, of_ties: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        return np.repeat(of_ties, sizes).reshape(self._labels.shape)

    @cached_property
    def labels(self) -> np.ndarray:
        if self._starts is None:
            return self._labels
        sizes = np.diff(self._starts, append=self._labels.size)
        return self._spread(np.add.reduceat(self._labels.ravel(), self._starts) / sizes, sizes)

    @property
    def precisions(self) -> np.ndarray:
        """For each row, the share of positives among those ranked at least as high."""
        found = self._labels.cumsum(axis=1) / np.arange(1, self.rows + 1)
        if self._starts is None:
            return found
        sizes = np.diff(self._starts, append=found.size)
        return self._spread(found.ravel()[self._starts + sizes - 1], sizes)


def _accuracy(targets: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    guesses = predictions > 0.5 if predictions.ndim == 2 else predictions.argmax(axis=2)
    return (guesses == targets).mean(axis=1)


def _f_score(targets: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    if predictions.ndim == 3:
        guesses = predictions.argmax(axis=2)
        return np.mean([_f_score(targets == c, guesses == c) for c in np.unique(targets)], axis=0)
    guesses, positive = predictions > 0.5, targets == 1
    return 2 * (guesses & positive).sum(axis=1) / (guesses.sum(axis=1) + positive.sum())


def _lift(ranking: _Ranking) -> np.ndarray:
    top = max(round(LIFT_SHARE * ranking.rows), 1)
    return ranking.labels[:, :top].mean(axis=1) * ranking.rows / ranking.positives


def _auc(ranking: _Ranking) -> np.ndarray:
    positives, negatives = ranking.positives, ranking.rows - ranking.positives
    rows_beneath = ranking.labels @ np.arange(ranking.rows - 1.0, -1, -1)
    return (rows_beneath - positives * (positives - 1) / 2) / (positives * negatives)


def _average_precision(ranking: _Ranking) -> np.ndarray:
    return np.vecdot(ranking.labels, ranking.precisions) / ranking.positives


def _break_even(ranking: _Ranking) -> np.ndarray:
    return ranking.labels[:, : ranking.positives].mean(axis=1)


def _calibration(ranking: _Ranking) -> np.ndarray:
    window = min(CALIBRATION_WINDOW, ranking.rows // 2)
    sums = np.cumulative_sum(ranking.probabilities - ranking.labels, axis=1, include_initial=True)
    return np.abs(sums[:, window:] - sums[:, :-window]).mean(axis=1) / window


def _ranked(score: Callable[[_Ranking], np.ndarray]) -> ScoreFunction:
    """A metric that scores each model's ranking; with many classes, the one-against-rest mean."""

    def scorer(targets: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        if predictions.ndim == 2:
            return score(_Ranking(targets, predictions))
        classes = np.unique(targets).astype(int)
        return np.mean([score(_Ranking(targets == c, predictions[..., c])) for c in classes], 0)

    return scorer


def _rmse(targets: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    if predictions.ndim == 3:
        targets = targets[:, None] == np.arange(predictions.shape[2])
    residuals = (predictions - targets).reshape(len(predictions), -1)
    return np.sqrt(np.vecdot(residuals, residuals) / residuals.shape[1])


def _mae(targets: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    return np.abs(predictions - targets).mean(axis=1)


def _log_loss(targets: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    if predictions.ndim == 2:
        right = np.abs(predictions - (targets == 0))
    else:
        right = predictions[:, np.arange(len(targets)), targets.astype(int)]
    return -np.log(np.maximum(right, _MIN_PROBABILITY)).mean(axis=1)


@dataclass(frozen=True)
class LibraryMetric(NamedMetric):
    """`score(targets, predictions)` gives a number for each model."""

    score: ScoreFunction

    def loss(self, targets: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        return self.score(targets, predictions) * self.sign


def _by_stored_name(**scores: ScoreFunction) -> dict[str, LibraryMetric]:
    """The keys are the names that the study's files hold, which for some metrics are aliases."""
    stored = {name: alias for alias, name in ALIASES.items()}
    return {stored.get(name, name): LibraryMetric(name, score) for name, score in scores.items()}


OF_CLASSES = _by_stored_name(
    accuracy=_accuracy,
    f_score=_f_score,
    lift=_ranked(_lift),
    auc=_ranked(_auc),
    average_precision=_ranked(_average_precision),
    break_even=_ranked(_break_even),
    rmse=_rmse,
    log_loss=_log_loss,
    calibration=_ranked(_calibration),
)
OF_VALUES = _by_stored_name(rmse=_rmse, mae=_mae)
