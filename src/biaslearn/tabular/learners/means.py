"""Predictions that use no feature."""

from collections.abc import Sequence

import numpy as np

from biaslearn.selection import Settings
from biaslearn.tabular.budget import Budget, product
from biaslearn.tabular.examples import Examples, Layout
from biaslearn.tabular.learners.base import Fitted, Learner, Side
from biaslearn.tabular.models import Constant


def task_means(train: Examples, prior_rows: float = 0.0) -> Constant:
    """Each task's mean or class shares, as if it had `prior_rows` more rows of the whole table's.

    A task of a long table that has no rows gets the whole table's.
    """
    layout = train.layout
    totals = np.zeros((layout.n_tasks, layout.width))
    for task, classes in enumerate(layout.classes):
        targets, weights = train.targets[train.spans[task]], train.weight[train.spans[task]]
        if classes:
            totals[task, :classes] = np.bincount(targets.astype(int), weights, minlength=classes)
        else:
            totals[task, 0] = np.sum(targets * weights)
    counts = train.mass[:, None].copy()
    if not layout.wide:
        borrowed = np.where(counts > 0, prior_rows, max(prior_rows, 10))
        totals += borrowed * totals.sum(axis=0) / (train.mass.sum() or 1)
        counts += borrowed
    # Half a row of each class keeps one that was not seen from being impossible.
    halves = 0.5 * (np.arange(layout.width) < np.array(layout.classes)[:, None])
    counts += halves.sum(axis=1, keepdims=True)
    return Constant(layout.classes, (totals + halves) / np.where(counts > 0, counts, 1))


class Mean(Learner):
    name = "mean"
    summary = "each task's average, using no feature"
    side: Side = "separate"
    family = "mean"
    uses_weights = True

    def seconds(
        self, layout: Layout, counts: Sequence[int], budget: Budget, is_saved: bool
    ) -> float:
        return 0.0

    def fit_one(
        self, train: Examples, validation: Examples, settings: Settings, budget: Budget, seed: int
    ) -> Fitted:
        return Fitted(task_means(train, settings.get("prior_rows", 0)), settings)


class ShrunkMean(Mean):
    """The control: it gains from sharing even on shuffled targets, so a real gain must beat it."""

    name = "shrunk_mean"
    summary = "each task's average drawn towards the overall one, using no feature"
    side = "control"

    def candidates(self, train: Examples, budget: Budget) -> Sequence[Settings]:
        return product(prior_rows=[0] if train.layout.wide else [0, 2, 6, 20, 100, 1e6])
