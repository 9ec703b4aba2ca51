"""Scores. Each is a function of sums over examples, so parts of a test can be added up."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from biaslearn.stats.metrics import NamedMetric
from biaslearn.tabular.examples import Examples, Layout

MIN_PROBABILITY = 1e-6
_MIN_MEAN_COUNT = 1e-9

# From one task's targets and its predictions [examples, 1 or classes], a number for each example.
ByExample = Callable[[np.ndarray, np.ndarray], np.ndarray]


def loss(targets: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    """Squared error of values, or cross-entropy of probabilities."""
    if predictions.shape[1] == 1:
        return (predictions[:, 0] - targets) ** 2
    right = predictions[np.arange(len(targets)), targets.astype(int)]
    return -np.log(np.maximum(right, MIN_PROBABILITY))


def _absolute(targets: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    return np.abs(predictions[:, 0] - targets)


def poisson_deviance(counts: np.ndarray, means: np.ndarray) -> np.ndarray:
    means = np.maximum(means, _MIN_MEAN_COUNT)
    return 2 * (counts * np.log(np.maximum(counts, _MIN_MEAN_COUNT) / means) - counts + means)


def _deviance(targets: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    return poisson_deviance(targets, predictions[:, 0])


def _correct(targets: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    return (predictions.argmax(axis=1) == targets).astype(float)


def _brier(targets: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    residuals = predictions - (targets[:, None] == np.arange(predictions.shape[1]))
    return residuals[:, 1] ** 2 if predictions.shape[1] == 2 else (residuals**2).sum(axis=1)


def _auc(
    targets: np.ndarray, predictions: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """DeLong's components, whose mean is the area under the ROC curve; NaN with one class."""
    positive, scores = targets == 1, predictions[:, 1]
    if positive.all() or not positive.any():
        return np.full(len(targets), np.nan)

    weight = np.ones(len(targets)) if weights is None else weights

    def share_below(these: np.ndarray) -> np.ndarray:
        """For each of these examples, the other class's weight that scores lower; ties halve."""
        order = np.argsort(scores[~these])
        others, summed = scores[~these][order], np.append(0, np.cumsum(weight[~these][order]))
        lower, not_higher = (np.searchsorted(others, scores[these], s) for s in ("left", "right"))
        return (summed[lower] + summed[not_higher]) / (2 * summed[-1])

    placed = np.empty(len(targets))
    placed[positive] = share_below(positive)
    placed[~positive] = 1 - share_below(~positive)
    area = np.average(placed[positive], weights=weight[positive])
    share = np.average(positive, weights=weight)
    return area + (placed - area) / np.where(positive, share, 1 - share)


@dataclass(frozen=True)
class Metric(NamedMetric):
    """How predictions are scored.

    Attributes:
        kinds: the kinds of task that it can score.
        relative: each task's loss is divided by the loss of always predicting its average.
        by_task: it is the mean of the tasks' scores even in a long table, where other metrics
            count every row the same.
    """

    kinds: frozenset[str]
    by_example: ByExample
    finish: Callable[[np.ndarray], np.ndarray] = np.asarray
    relative: bool = False
    by_task: bool = False

    def values(self, examples: Examples, predictions: np.ndarray, scales: np.ndarray) -> np.ndarray:
        """A number for each example, or NaN where its task cannot be scored."""
        if self.by_example is not _auc:
            values = by_example(self.by_example, examples, predictions)
            return values / scales[examples.task] if self.relative else values
        values = np.empty(len(examples))
        for task in np.flatnonzero(examples.counts).tolist():
            span, width = examples.spans[task], max(examples.layout.classes[task], 1)
            values[span] = self.of_task(
                examples.targets[span],
                predictions[span, :width],
                examples.weight[span],
                scales[task],
            )
        return values

    def of_task(
        self, targets: np.ndarray, predictions: np.ndarray, weights: np.ndarray, scale: float
    ) -> np.ndarray:
        """The same for one task. Only AUC's depend on the other examples, and so on weights."""
        if self.by_example is _auc:
            return _auc(targets, predictions, weights)
        values = self.by_example(targets, predictions)
        return values / scale if self.relative else values

    def of_tasks(self, totals: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """Scores from sums of `values` and their counts; NaN where there are none."""
        return self.finish(totals / np.where(counts > 0, counts, np.nan))

    def overall(self, totals: np.ndarray, counts: np.ndarray, equal_tasks: bool) -> np.ndarray:
        """The same over all tasks, which lie on the last axis."""
        if not equal_tasks:
            return self.of_tasks(totals.sum(axis=-1), counts.sum(axis=-1))
        scored = (counts > 0).sum(axis=-1)
        summed = np.where(counts > 0, self.of_tasks(totals, counts), 0).sum(axis=-1)
        return summed / np.where(scored > 0, scored, np.nan)


def by_example(function: ByExample, examples: Examples, predictions: np.ndarray) -> np.ndarray:
    """The values of a function that looks at each example alone, as AUC's does not."""
    values, classes_of = np.empty(len(examples)), np.take(examples.layout.classes, examples.task)
    for classes in set(examples.layout.classes):
        own = classes_of == classes
        values[own] = function(examples.targets[own], predictions[own, : max(classes, 1)])
    return values


def sums(
    values: np.ndarray, bins: np.ndarray, n_bins: int, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The weighted sum and count of the values that are not NaN, in each bin."""
    known = ~np.isnan(values)
    if weights is not None:
        values, weights = values * weights, weights[known]
    return np.bincount(bins[known], values[known], n_bins), np.bincount(
        bins[known], weights, n_bins
    )


def scales_of(examples: Examples) -> np.ndarray:
    """Each task's variance or entropy; NaN if its labels never vary."""
    task, targets = examples.task, examples.targets
    scales = examples.task_means((targets - examples.task_means(targets)[task]) ** 2)
    for one in np.flatnonzero(np.multiply(examples.layout.classes, examples.counts)):
        span = examples.spans[one]
        mass = np.bincount(targets[span].astype(int), examples.weight[span])
        shares = mass[mass > 0] / mass.sum()
        scales[one] = -shares @ np.log(shares)
    changes = task[1:][(np.diff(targets) != 0) & (np.diff(task) == 0)]
    return np.where(np.bincount(changes, minlength=len(scales)) > 0, scales, np.nan)


def kinds_of(layout: Layout) -> set[str]:
    """The kinds of the tasks that are judged."""
    names = {0: "regression", 2: "binary"}
    return {names.get(layout.classes[task], "multiclass") for task in layout.judged}


def default_metric(labels: Examples, folds: int) -> Metric:
    """The metric for these labels, when they are scored in so many folds."""
    layout, kinds = labels.layout, kinds_of(labels.layout)
    if kinds == {"regression"}:
        if layout.wide and layout.main is None:
            return METRICS["nrmse"]
        is_count = layout.is_count and layout.is_count[layout.judged[0]]
        return METRICS["poisson_deviance" if is_count else "rmse"]
    if kinds == {"binary"}:
        # AUC needs both classes in a task's share of a fold, and says little with one of each.
        positives = np.bincount(labels.task, labels.targets, layout.n_tasks)
        rarer = np.minimum(positives, labels.counts - positives)[layout.judged]
        if np.quantile(rarer, 0.1) >= 2 * folds:
            return METRICS["auc"]
    return METRICS["relative_loss" if "regression" in kinds else "log_loss"]


_VALUES, _CLASSES = frozenset({"regression"}), frozenset({"binary", "multiclass"})
METRICS = {
    metric.name: metric
    for metric in (
        Metric("rmse", _VALUES, loss, np.sqrt),
        Metric("mse", _VALUES, loss),
        Metric("mae", _VALUES, _absolute),
        Metric("poisson_deviance", _VALUES, _deviance),
        Metric("nrmse", _VALUES, loss, np.sqrt, relative=True, by_task=True),
        Metric("r2", _VALUES, loss, lambda x: 1 - x, relative=True, by_task=True),
        Metric("auc", frozenset({"binary"}), _auc, by_task=True),
        Metric("accuracy", _CLASSES, _correct),
        Metric("log_loss", _CLASSES, loss),
        Metric("brier", _CLASSES, _brier),
        Metric("relative_loss", _VALUES | _CLASSES, loss, relative=True, by_task=True),
    )
}
