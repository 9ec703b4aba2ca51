"""Conformal prediction intervals, from the errors on rows that were held out.

Each error is divided by the size that was expected of it, and the result is called a score. The
expected size is a product of three parts: one for the task, one for the prediction, and in time one
for the horizon. An interval is the prediction, plus or minus the row's expected size times a
quantile of the scores. A long table's tasks share one set of scores. In a wide table each target
has its own.
"""

import math
from dataclasses import dataclass, fields, replace

import numpy as np

from biaslearn.errors import InputError
from biaslearn.tabular.examples import Examples
from biaslearn.tabular.new_tasks import NEW_TASK
from biaslearn.tabular.spread import TINY, Spread

MAX_SCORES = 2000
# How many of a task's own rows the prior on its scale may be worth.
_PRIOR_ROWS = (1e6, 300, 100, 30, 10, 3)
_PRIOR_ROWS_OF_AN_ADAPTED_TASK = 10
_MIN_WIDENING = 1.05
_MIN_FREEDOM = 3
# The squared coefficient of variation of the absolute value of a normal variable.
_HALF_NORMAL_VARIATION = math.pi / 2 - 1


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Predictions of labels that the model had not seen. Each array has a value for each label.

    Attributes:
        units: labels of one unit err together. It is a row, a group, or in time a period.
        origins: in time, the first period that the model had not seen.
        horizons: in time, how long after the task's last training row the label comes.
    """

    task: np.ndarray
    predictions: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    units: np.ndarray
    origins: np.ndarray | None = None
    horizons: np.ndarray | None = None

    @property
    def errors(self) -> np.ndarray:
        return np.abs(self.predictions - self.targets)

    def where(self, keep: np.ndarray) -> "HeldOut":
        return HeldOut(**{name: one[keep] for name, one in vars(self).items() if one is not None})

    @classmethod
    def joined(cls, parts: list["HeldOut"]) -> "HeldOut":
        names = [one.name for one in fields(cls) if getattr(parts[0], one.name) is not None]
        return cls(**{name: np.concatenate([getattr(p, name) for p in parts]) for name in names})


@dataclass(frozen=True, eq=False)
class Intervals:
    """What a saved model needs to give intervals. Format 3 has only the first four attributes.

    Attributes:
        scores: sorted; one array for all tasks, or one for each.
        scales: each task's part of the expected size.
        new_task_scores: sorted, of tasks that the model had not seen. They have no task's part.
        noise: the RMS error.
        spreads: the parts for the prediction and the horizon, one for each array of `scores`.
        freedoms, new_task_freedom: the degrees of freedom of each array of scores; see `_freedom`.
        latest: in time, the time of each task's last training row.
    """

    scores: tuple[np.ndarray, ...]
    scales: np.ndarray
    new_task_scores: np.ndarray
    noise: float
    spreads: tuple[Spread, ...] = ()
    freedoms: tuple[float | None, ...] = ()
    new_task_freedom: float | None = None
    latest: np.ndarray | None = None

    def half_widths(
        self, level: float, task: int, predictions: np.ndarray, times: np.ndarray
    ) -> np.ndarray:
        """For rows of one task. `times` is NaN where a row has none."""
        index = task if len(self.scores) > 1 else 0
        spread = self.spreads[index] if self.spreads else Spread()
        known = _quantile(
            self.scores[index], level, self.freedoms[index] if self.freedoms else None
        )
        by_horizon = spread.by_horizon(self._horizons(task, times))
        if task != NEW_TASK:
            return known * self.scales[task] * spread.by_prediction(predictions) * by_horizon

        # Where tasks are all alike, chance alone could make a new task's interval the narrower.
        known *= float(np.quantile(self.scales, 0.75))
        at_start = known * spread.by_horizon(np.zeros(1))
        unseen = _MIN_WIDENING * at_start
        if len(self.new_task_scores):
            unseen = max(unseen, _quantile(self.new_task_scores, level, self.new_task_freedom))
        drift = np.sqrt(np.maximum((known * by_horizon) ** 2 - at_start**2, 0))
        return np.hypot(unseen, drift) * spread.by_prediction(predictions)

    def _horizons(self, task: int, times: np.ndarray) -> np.ndarray:
        if self.latest is None:
            return times
        return times - (self.latest.max() if task == NEW_TASK else self.latest[task])

    def with_task(self, held_out: HeldOut, times: np.ndarray) -> "Intervals":
        """Add an adapted task, from the cross-validated predictions of its rows."""
        spread, rows = self.spreads[0] if self.spreads else Spread(), len(times)
        # Its rows were predicted from rows of the same period, so at a horizon of 0.
        at_start = float(spread.by_horizon(np.zeros(1))[0])
        errors = held_out.errors / spread.by_prediction(held_out.predictions) / at_start
        known = float(np.mean(self.scales))
        unseen = self.new_task_scores.sum() / max(len(self.new_task_scores), 1) / at_start
        expected = math.sqrt(known**2 + max(unseen**2 - known**2, 0) / (1 + rows))
        trust = rows / (rows + _PRIOR_ROWS_OF_AN_ADAPTED_TASK) if rows > 1 else 0
        scale = trust * np.average(errors, weights=held_out.weights) + (1 - trust) * expected
        latest = self.latest
        if latest is not None:
            latest = np.append(latest, latest.max() if np.isnan(times).all() else np.nanmax(times))
        return replace(self, scales=np.append(self.scales, scale), latest=latest)


def _quantile(scores: np.ndarray, level: float, freedom: float | None) -> float:
    """The conformal quantile, widened by as much as Student's t exceeds the normal quantile."""
    rank = math.ceil(round((len(scores) + 1) * level, 9))
    if rank > len(scores):
        highest = math.floor(1e4 * len(scores) / (len(scores) + 1)) / 1e4
        raise InputError(
            f"--interval {level:g}: the model keeps {len(scores):,} residuals, which support a "
            f"level of {highest:g} at most"
        )
    if freedom is None:
        return float(scores[rank - 1])
    from scipy.special import ndtri, stdtrit

    return float(scores[rank - 1] * stdtrit(freedom, (1 + level) / 2) / ndtri((1 + level) / 2))


def _freedom(scores: np.ndarray, weights: np.ndarray, clusters: np.ndarray) -> float | None:
    """How many independent scores would give a mean as certain as that of these clustered ones.

    The rows of one new task, or of one period, err together. A quantile of few clusters is too
    small on average, however many rows they have. None if the clusters show no uncertainty.
    """
    names, cluster = np.unique(clusters, return_inverse=True)
    if len(names) < 2 or not scores.any():
        return None
    deviations = np.bincount(cluster, weights * (scores / np.average(scores, weights=weights) - 1))
    variation = np.sum(deviations**2) / weights.sum() ** 2 * len(names) / (len(names) - 1)
    return max(_HALF_NORMAL_VARIATION / variation, _MIN_FREEDOM) if variation > 1e-9 else None


def _freedom_in_time(signed: np.ndarray, pool: HeldOut) -> float | None:
    """The same for series, whose errors persist from period to period and may be shared by tasks.

    The part of the error that persists was seen only once in each independent series.
    """
    if pool.origins is None or not signed.any():
        return None
    cell = (pool.origins, pool.units, np.unique(pool.task, return_inverse=True)[1])
    totals, mass = np.zeros((2, *(index.max() + 1 for index in cell)))
    np.add.at(totals, cell, pool.weights * signed)
    np.add.at(mass, cell, pool.weights)
    means, pairs = totals / np.maximum(mass, TINY), np.sqrt(mass[:, 1:] * mass[:, :-1])
    lasting = np.sum(pairs * means[:, 1:] * means[:, :-1]) / max(pairs.sum(), TINY)
    share = np.clip(lasting / np.average(signed**2, weights=pool.weights), 1e-3, 1)
    common = np.sum(totals.sum(axis=-1) ** 2 / np.maximum(mass.sum(axis=-1), TINY))
    n_series = np.clip(np.sum(mass * means**2) / max(common, TINY), 1, means.shape[-1])
    return float(max(n_series / share, _MIN_FREEDOM))


def _sorted_sample(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Evenly spaced quantiles, as many as the rows are worth; with equal weights, the values."""
    if not len(values):
        return values
    count = min(round(weights.sum() ** 2 / np.sum(weights**2)), MAX_SCORES)
    shares = (np.arange(count) + 0.5) / count
    return np.quantile(values, shares, weights=weights, method="inverted_cdf")


def calibrate(
    train: Examples, known: HeldOut, new: HeldOut | None, latest: np.ndarray | None
) -> Intervals:
    """From held-out predictions of known tasks, and in a long table of tasks taken as new."""
    layout, noise = train.layout, math.sqrt(np.average(known.errors**2, weights=known.weights))
    pools = (
        [known.where(known.task == t) for t in range(layout.n_tasks)] if layout.wide else [known]
    )
    scores, spreads, freedoms, scales = [], [], [], np.ones(layout.n_tasks)
    for pool in pools:
        spread, own = _spread(pool, pool.predictions - pool.targets), np.ones(len(pool.task))
        if not layout.wide:
            # Noisy tasks must not pass for an effect of the prediction, so each is fitted twice.
            own, _ = _task_scales(pool, spread, train.counts)
            spread = _spread(pool, (pool.predictions - pool.targets) / own)
            own, scales = _task_scales(pool, spread, train.counts)
        signed = (
            (pool.predictions - pool.targets) / own / spread.at(pool.predictions, pool.horizons)
        )
        scores.append(_sorted_sample(np.abs(signed), pool.weights))
        spreads.append(spread)
        if freedom := _freedom_in_time(signed, pool):
            freedom = min(freedom, _freedom(np.abs(signed), pool.weights, pool.units) or np.inf)
        freedoms.append(freedom)

    unseen, freedom = np.empty(0), None
    if new is not None and len(new.task):
        found = new.errors / spreads[0].by_prediction(new.predictions)
        unseen, freedom = _sorted_sample(found, new.weights), _freedom(found, new.weights, new.task)
    noise = max(noise, 1e-150)
    return Intervals(
        tuple(scores), scales, unseen, noise, tuple(spreads), tuple(freedoms), freedom, latest
    )


def _spread(pool: HeldOut, signed: np.ndarray) -> Spread:
    # In time, a series gives about one independent error in each period.
    freedom = _freedom_in_time(signed, pool)
    worth = np.inf if freedom is None else freedom * len(np.unique(pool.units))
    return Spread.fit(np.abs(signed), pool.weights, pool.predictions, pool.horizons, worth)


def _task_scales(
    pool: HeldOut, spread: Spread, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A task's mean error, drawn towards that of tasks of its size: for each label and each task.

    A label's scale comes from other labels only, as that of a future label will.
    """
    errors, weights = pool.errors / spread.at(pool.predictions, pool.horizons), pool.weights
    prior = _error_by_size(pool, errors, counts)
    (others, totals), (other_mass, mass) = (
        _sums_of_others(pool, values, len(counts)) for values in (weights * errors, weights)
    )

    def of_labels(prior_rows: float) -> np.ndarray:
        return np.maximum(
            (others + prior_rows * prior[pool.task]) / (other_mass + prior_rows), TINY
        )

    def misfit(prior_rows: float) -> float:
        scales = of_labels(prior_rows)
        return float(weights @ (errors / scales + np.log(scales)))

    prior_rows = min(_PRIOR_ROWS, key=misfit)
    return of_labels(prior_rows), (totals + prior_rows * prior) / (mass + prior_rows)


def _sums_of_others(
    pool: HeldOut, values: np.ndarray, n_tasks: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each label, the sum over those of its task that tell nothing of it; and each task's sum.

    Those are the labels of other units. In time they are the periods before the label's origin,
    each as predicted from its own start, since a series that has drifted stays off in later ones.
    """
    if pool.origins is None:
        totals = np.bincount(pool.task, values, n_tasks)
        cell = np.unique(pool.units * n_tasks + pool.task, return_inverse=True)[1]
        return np.maximum(totals[pool.task] - np.bincount(cell, values)[cell], 0), totals
    by_period, is_next = np.zeros((n_tasks, pool.units.max() + 2)), pool.units == pool.origins
    np.add.at(by_period, (pool.task[is_next], pool.units[is_next] + 1), values[is_next])
    before = by_period.cumsum(axis=1)
    return before[pool.task, pool.origins], before[:, -1]


def _error_by_size(pool: HeldOut, errors: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Each task's expected absolute error, as a + b / √rows with a and b not negative."""
    from scipy.optimize import nnls

    by_task = np.column_stack([np.ones(len(counts)), (counts + 1.0) ** -0.5])
    roots, unit = np.sqrt(pool.weights), max(errors.mean(), TINY)
    return unit * by_task @ nnls(by_task[pool.task] * roots[:, None], errors / unit * roots)[0]
