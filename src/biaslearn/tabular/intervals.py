"""Conformal prediction intervals, from the residuals of rows that were held out.

In a long table each residual is divided by its task's usual error, estimated without that row and
drawn towards what tasks of its size have; the tasks then share one set of scores. In a wide table
each target has its own.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from biaslearn.errors import InputError
from biaslearn.tabular.examples import Examples
from biaslearn.tabular.new_tasks import NEW_TASK

MAX_SCORES = 2000
# How many of a task's own rows the prior on its scale may be worth.
_PRIOR_ROWS = (1e6, 100, 30, 10, 3)
_PRIOR_ROWS_OF_AN_ADAPTED_TASK = 10
_MIN_WIDENING = 1.05
_TINY = 1e-300


@dataclass(frozen=True, eq=False)
class Intervals:
    """An interval is the prediction, plus or minus its task's scale times a quantile of scores.

    Attributes:
        scores: sorted; one array for all tasks, or one for each.
        scales: [tasks].
        new_task_scores: sorted absolute residuals of tasks that were treated as new.
        noise: the RMS residual.
    """

    scores: tuple[np.ndarray, ...]
    scales: np.ndarray
    new_task_scores: np.ndarray
    noise: float

    def half_width(self, level: float, task: int) -> float:
        if task == NEW_TASK:
            # Where tasks are all alike, chance alone could make the first the narrower.
            known = _quantile(self.scores[0], level) * float(np.quantile(self.scales, 0.75))
            unseen = _quantile(self.new_task_scores, level) if len(self.new_task_scores) else 0
            return max(unseen, _MIN_WIDENING * known)
        scores = self.scores[task if len(self.scores) > 1 else 0]
        return _quantile(scores, level) * float(self.scales[task])

    def with_task(self, residuals: np.ndarray, weights: np.ndarray) -> "Intervals":
        """Add an adapted task, from its cross-validated residuals."""
        known, rows = float(np.mean(self.scales)), len(residuals)
        unseen = max(self.new_task_scores.sum() / max(len(self.new_task_scores), 1), known)
        expected = math.sqrt(known**2 + (unseen**2 - known**2) / (1 + rows))
        trust = rows / (rows + _PRIOR_ROWS_OF_AN_ADAPTED_TASK) if rows > 1 else 0
        scale = trust * np.average(np.abs(residuals), weights=weights) + (1 - trust) * expected
        return replace(self, scales=np.append(self.scales, scale))


def _quantile(scores: np.ndarray, level: float) -> float:
    rank = math.ceil(round((len(scores) + 1) * level, 9))
    if rank > len(scores):
        highest = math.floor(1e4 * len(scores) / (len(scores) + 1)) / 1e4
        raise InputError(
            f"--interval {level:g}: the model keeps {len(scores):,} residuals, which support a "
            f"level of {highest:g} at most"
        )
    return float(scores[rank - 1])


def _sorted_sample(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Evenly spaced quantiles, as many as the rows are worth; with equal weights, the values."""
    if not len(values):
        return values
    count = min(round(weights.sum() ** 2 / np.sum(weights**2)), MAX_SCORES)
    shares = (np.arange(count) + 0.5) / count
    return np.quantile(values, shares, weights=weights, method="inverted_cdf")


def calibrate(
    held_out: Examples, predictions: np.ndarray, new_task_residuals: tuple[np.ndarray, np.ndarray]
) -> Intervals:
    """From one prediction for each example, and the residuals of new tasks with their weights."""
    errors, weights = np.abs(predictions - held_out.targets), held_out.weight
    noise = max(float(np.sqrt(np.average(errors**2, weights=weights))), 1e-150)
    unseen = _sorted_sample(np.abs(new_task_residuals[0]), new_task_residuals[1])
    if held_out.layout.wide:
        by_task = tuple(_sorted_sample(errors[span], weights[span]) for span in held_out.spans)
        return Intervals(by_task, np.ones(held_out.layout.n_tasks), unseen, noise)

    task, mass = held_out.task, held_out.mass
    totals = np.bincount(task, weights * errors, len(mass))
    prior = _error_by_size(held_out, errors)

    def without_own_row(prior_rows: float) -> np.ndarray:
        total = totals[task] - weights * errors + prior_rows * prior[task]
        return np.maximum(total / (mass[task] - weights + prior_rows), _TINY)

    def misfit(prior_rows: float) -> float:
        scales = without_own_row(prior_rows)
        return float(weights @ (errors / scales + np.log(scales)))

    prior_rows = min(_PRIOR_ROWS, key=misfit)
    scores = _sorted_sample(errors / without_own_row(prior_rows), weights)
    return Intervals((scores,), (totals + prior_rows * prior) / (mass + prior_rows), unseen, noise)


def _error_by_size(held_out: Examples, errors: np.ndarray) -> np.ndarray:
    """Each task's expected absolute error, as a + b / √rows with a and b not negative."""
    from scipy.optimize import nnls

    by_task = np.column_stack([np.ones(len(held_out.counts)), (held_out.counts + 1.0) ** -0.5])
    roots, unit = np.sqrt(held_out.weight), max(errors.mean(), _TINY)
    return unit * by_task @ nnls(by_task[held_out.task] * roots[:, None], errors / unit * roots)[0]
