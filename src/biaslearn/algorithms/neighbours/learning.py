"""Learning the metric, by L-BFGS on the tasks' weighted leave-one-out error."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from biaslearn.algorithms.neighbours.kernel import Panel
from biaslearn.algorithms.neighbours.model import Neighbours, as_columns

_LOG_PRIOR_BOUNDS = (-20.0, 10.0)
# The cost is far less sensitive to a log prior than to a feature's weight, so L-BFGS sees the log
# priors divided by this.
_PRIOR_STEP = 10.0
# Tasks that label a smaller share of the rows look for neighbours among their own rows only.
_DENSE = 0.5


@dataclass(frozen=True, eq=False)
class Labels:
    """Standardised inputs, and labels as in `Neighbours`."""

    classes: tuple[int, ...]
    inputs: np.ndarray
    row: np.ndarray
    task: np.ndarray
    targets: np.ndarray

    @classmethod
    def of_columns(
        cls, classes: Sequence[int], inputs: np.ndarray, columns: Sequence[np.ndarray]
    ) -> "Labels":
        """From a column of targets for each task, with NaN where it has no label."""
        targets = np.array(columns, float)
        task, row = np.nonzero(~np.isnan(targets))
        return cls(tuple(classes), inputs, row, task, targets[task, row])

    def only(self, tasks: np.ndarray) -> "Labels":
        """Without the labels of the other tasks, or the rows that only they use."""
        keep = np.isin(self.task, tasks)
        rows, row = np.unique(self.row[keep], return_inverse=True)
        return Labels(self.classes, self.inputs[rows], row, self.task[keep], self.targets[keep])


@dataclass(frozen=True)
class Search:
    """How the metric is sought.

    Attributes:
        penalty: adds this times the sum of the metric, over the square root of the rows.
        max_queries: the most rows, drawn with `seed`, whose leave-one-out error is measured.
    """

    penalty: float = 1.0
    max_iterations: int = 30
    max_queries: int = 2000
    seed: int = 0


def learn_together(labels: Labels, weights: np.ndarray, search: Search) -> tuple[Neighbours, int]:
    """One metric for tasks whose errors, each relative to its variance, have these weights.

    Also returns the iterations that it took.
    """
    labels = labels.only(np.flatnonzero(weights))
    metric, priors, iterations = _descend(labels, weights, search)
    return _model(labels, metric, priors), iterations


def learn_for_main(
    labels: Labels,
    main: int,
    extra_weight: float,
    search: Search,
    task_weights: np.ndarray | None = None,
) -> tuple[Neighbours, int]:
    """Minimise (1 − λ) main + λ mean(extra); then the main task alone sets the kernel's width.

    Extra tasks with little noise would otherwise leave it too few neighbours. Given `task_weights`,
    one for each extra task, it minimises main + Σ weight · extra instead.
    """
    is_main = np.arange(len(labels.classes)) == main
    is_extra = ~is_main & (np.bincount(labels.task, minlength=len(is_main)) > 1)
    if task_weights is None:
        weights = (1 - extra_weight) * is_main + extra_weight * is_extra / max(is_extra.sum(), 1)
    else:
        weights = np.where(is_main | is_extra, np.insert(task_weights, main, 1), 0)
    shared, iterations = learn_together(labels, weights, search)
    own = labels.only(np.array([main]))
    panels = _panels(own, is_main.astype(float), search)

    def cost(point: np.ndarray) -> tuple[float, np.ndarray]:
        metric, priors = shared.metric * np.exp(point[0]), np.full(len(is_main), np.exp(point[1]))
        error, metric_gradient, prior_gradient = _error(panels, metric, priors)
        return error, np.array([metric_gradient @ metric, prior_gradient[main]])

    start, bounds = [0, np.log(shared.priors[main])], [(-4, 4), _LOG_PRIOR_BOUNDS]
    options = {"maxiter": 6, "maxfun": 8}
    width, prior = np.exp(minimize(cost, start, jac=True, bounds=bounds, options=options).x)
    return _model(own, shared.metric * width, np.full(len(is_main), prior)), iterations


def _model(labels: Labels, metric: np.ndarray, priors: np.ndarray) -> Neighbours:
    return Neighbours(
        labels.classes, metric, priors, labels.inputs, labels.row, labels.task, labels.targets
    )


def _descend(
    labels: Labels, weights: np.ndarray, search: Search
) -> tuple[np.ndarray, np.ndarray, int]:
    n_features, n_tasks = labels.inputs.shape[1], len(weights)
    if not len(labels.row):
        return np.zeros(n_features), np.ones(n_tasks), 0
    panels = _panels(labels, weights / weights.sum(), search)
    penalty = search.penalty / np.sqrt(len(labels.inputs))

    def split(point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return point[:n_features], np.exp(_PRIOR_STEP * point[n_features:])

    def cost(point: np.ndarray) -> tuple[float, np.ndarray]:
        metric, priors = split(point)
        error, metric_gradient, prior_gradient = _error(panels, metric, priors)
        gradient = np.concatenate([metric_gradient + penalty, _PRIOR_STEP * prior_gradient])
        return error + penalty * metric.sum(), gradient

    varies = np.ptp(labels.inputs, axis=0) > 0
    start = np.concatenate([varies / max(varies.sum(), 1), np.full(n_tasks, -2 / _PRIOR_STEP)])
    low, high = np.array(_LOG_PRIOR_BOUNDS) / _PRIOR_STEP
    bounds = [(0, None if one else 0) for one in varies] + [(low, high)] * n_tasks
    options = {"maxiter": search.max_iterations, "maxfun": 2 * search.max_iterations, "ftol": 1e-5}
    found = minimize(cost, start, jac=True, bounds=bounds, options=options)
    return *split(found.x), int(found.nit)


def _error(
    panels: Sequence[Panel], metric: np.ndarray, priors: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    error, metric_gradient, prior_gradient = 0.0, np.zeros(len(metric)), np.zeros(len(priors))
    for panel in panels:
        cost, of_metric, of_priors = panel.error(metric, priors)
        error += cost
        metric_gradient += of_metric
        prior_gradient += of_priors
    return error, metric_gradient, prior_gradient


def _panels(labels: Labels, weights: np.ndarray, search: Search) -> list[Panel]:
    n_rows = len(labels.inputs)
    counts = np.bincount(labels.task, minlength=len(weights))
    dense = counts >= max(_DENSE * n_rows, 1)
    groups = [np.flatnonzero(dense), *np.flatnonzero(~dense & (counts > 1))[:, None]]
    share_asked = min(1, search.max_queries / max(n_rows, 1))
    rng = np.random.default_rng(search.seed)
    return [
        _panel(labels.only(tasks), tasks, weights, share_asked, rng)
        for tasks in groups
        if len(tasks)
    ]


def _panel(
    labels: Labels,
    tasks: np.ndarray,
    weights: np.ndarray,
    share_asked: float,
    rng: np.random.Generator,
) -> Panel:
    n_rows = len(labels.inputs)
    queries = np.sort(rng.permutation(n_rows)[: int(np.ceil(share_asked * n_rows))])
    values, known, owners, shares = [], [], [], []
    for task in tasks:
        own, targets = labels.task == task, np.full(n_rows, np.nan)
        targets[labels.row[own]] = labels.targets[own]
        columns, labelled = as_columns(targets, labels.classes[task])[0], ~np.isnan(targets)
        # With two classes, the second column determines the first.
        columns = columns[:, 1:] if labels.classes[task] == 2 else columns
        varies = np.ptp(labels.targets[own]) > 0
        columns = columns / np.abs(columns).max() if varies else 0 * columns
        deviation = np.sqrt((columns**2).sum() / labelled.sum()) or 1
        for column in (columns / deviation).T:
            values.append(column)
            known.append(labelled)
            owners.append(task)
            shares.append(weights[task] * labelled[queries] / max(labelled[queries].sum(), 1))
    return Panel(
        labels.inputs,
        np.column_stack(values),
        np.column_stack(known),
        np.array(owners),
        queries,
        np.column_stack(shares),
    )
