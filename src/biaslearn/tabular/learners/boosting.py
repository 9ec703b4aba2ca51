"""scikit-learn's histogram gradient boosting, for each task and pooled."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from biaslearn.selection import Settings
from biaslearn.tabular.budget import Budget, product
from biaslearn.tabular.examples import Examples, Layout
from biaslearn.tabular.learners import target_scaling
from biaslearn.tabular.learners.base import Fitted, Learner
from biaslearn.tabular.learners.linear import PooledLinear
from biaslearn.tabular.learners.means import task_means
from biaslearn.tabular.models import Model, by_task
from biaslearn.tabular.trees import Trees, from_scikit_learn

# With fewer rows, trees can make hardly a split, and the task's mean stands in for them.
MIN_ROWS = 30
_MAX_CATEGORIES = 255


def boost(
    inputs: np.ndarray,
    targets: np.ndarray,
    classes: int,
    by_task: tuple[np.ndarray, np.ndarray, np.ndarray],
    weights: np.ndarray | None = None,
    **options: Any,
) -> Trees:
    """Boost on inputs whose first column is the task's code; `by_task` is as in `Trees`."""
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    # An absent class joins with a code that some task has.
    typical, targets = target_scaling.with_every_class(inputs, targets, classes)
    typical[len(inputs) :, 0] = inputs[0, 0]
    weights = target_scaling.padded_weights(weights, len(targets))
    kind = HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor
    booster = kind(
        early_stopping=False,
        min_samples_leaf=int(np.clip(len(inputs) // 10, 5, 20)),
        l2_regularization=1.0,
        random_state=0,
        **options,
    ).fit(typical, targets.astype(int) if classes else targets, sample_weight=weights)
    trees = from_scikit_learn(booster, classes, *by_task)

    # The copy reads scikit-learn's private arrays, which a new release may change.
    sample = inputs[inputs[:, 0] == inputs[0, 0]][:8]
    theirs = booster.decision_function(sample) if classes else booster.predict(sample)
    if not np.allclose(trees.outputs(sample[:, 1:], int(sample[0, 0])).ravel(), theirs.ravel()):
        raise RuntimeError("this release of scikit-learn stores its trees in an unknown way")
    return trees


def _leaves(budget: Budget) -> list[int]:
    return [12] if budget.quick else [5, 20]


def _grid(budget: Budget, **others: Sequence[Any]) -> list[Settings]:
    """The candidates. Those with fewer trees are prefixes of the longest, so they cost nothing."""
    shapes = product(**others, rate=[round(min(max(9 / budget.trees, 0.1), 0.25), 2)])
    counts = np.geomspace(
        max(budget.trees / 30, 3), budget.trees, max(budget.candidates // len(shapes), 2)
    )
    return [{**shape, "trees": round(count)} for shape in shapes for count in counts.tolist()]


class _Boosted(Learner):
    uses_weights = True

    def grow(self, train: Examples, settings: Settings) -> list[Model]:
        """A model for each task."""
        raise NotImplementedError

    def fit(
        self,
        train: Examples,
        validation: Examples,
        candidates: Sequence[Settings],
        budget: Budget,
        seed: int,
    ) -> Sequence[Fitted | None]:
        alike = defaultdict(list)
        for index, one in enumerate(candidates):
            alike[repr({**one, "trees": None})].append(index)
        fitted = {}
        for indices in alike.values():
            longest = max((candidates[index] for index in indices), key=lambda one: one["trees"])
            grown = self.grow(train, longest)
            for index in indices:
                count = candidates[index]["trees"]
                cut = {one: one.first(count) for one in set(grown) if isinstance(one, Trees)}
                models = [cut[one] if isinstance(one, Trees) else one for one in grown]
                fitted[index] = Fitted(by_task(models), candidates[index])
        return [fitted[index] for index in range(len(candidates))]


class Boosting(_Boosted):
    name = "boosting"
    summary = "gradient-boosted trees for each task"
    side = "separate"

    def skip_reason(self, layout: Layout, counts: Sequence[int], budget: Budget) -> str | None:
        if max(counts[task] for task in layout.judged) < 1.5 * MIN_ROWS:
            return "no task has enough rows to grow trees on its own"
        return None

    def candidates(self, train: Examples, budget: Budget) -> Sequence[Settings]:
        return _grid(budget, leaves=_leaves(budget)[: 1 if train.counts.max() < 150 else None])

    def grow(self, train: Examples, settings: Settings) -> list[Model]:
        models: list[Model] = [task_means(train)] * train.layout.n_tasks
        shift, scale = target_scaling.scaling(train, "task")
        for task in np.flatnonzero(train.counts >= MIN_ROWS).tolist():
            inputs, targets = train.of(task)
            if np.ptp(targets) > 0:
                models[task] = boost(
                    np.pad(inputs, [(0, 0), (1, 0)]),
                    (targets - shift[task]) / scale[task],
                    train.layout.classes[task],
                    (np.zeros(1, int), shift[[task]], scale[[task]]),
                    weights=train.weights_at(train.spans[task]),
                    learning_rate=settings["rate"],
                    max_iter=min(settings["trees"], len(targets) // 2),
                    max_leaf_nodes=min(settings["leaves"], max(3, len(targets) // 25)),
                )
        return models


class PooledBoosting(_Boosted):
    name = "pooled_boosting"
    summary = "one set of gradient-boosted trees, with the task as a feature"
    side = "sharing"

    def skip_reason(self, layout: Layout, counts: Sequence[int], budget: Budget) -> str | None:
        return PooledLinear().skip_reason(layout, counts, budget)

    def candidates(self, train: Examples, budget: Budget) -> Sequence[Settings]:
        return _grid(budget, scaling=target_scaling.scalings(train), leaves=_leaves(budget))

    def grow(self, train: Examples, settings: Settings) -> list[Model]:
        shift, scale = target_scaling.scaling(train, settings["scaling"])
        targets = target_scaling.standardised(train, shift, scale)
        codes = _codes(train, targets)
        trees = boost(
            np.column_stack([codes[train.task].astype(np.float32), train.inputs[train.row]]),
            targets,
            train.layout.classes[0],
            (codes, shift, scale),
            weights=train.weights,
            learning_rate=settings["rate"],
            max_iter=settings["trees"],
            max_leaf_nodes=settings["leaves"],
            # A set of small tasks can be split in too many ways; treat their codes as ordered.
            categorical_features=[0] if len(train) >= 100 * (codes.max() + 1) else None,
        )
        return [trees] * train.layout.n_tasks


def _codes(train: Examples, targets: np.ndarray) -> np.ndarray:
    """Number the tasks by their mean target. One with no rows joins the middle one."""
    present = np.flatnonzero(train.counts)
    ranks = np.argsort(np.argsort(train.task_means(targets)[present], kind="stable"))
    count = min(len(present), _MAX_CATEGORIES)
    codes = np.full(train.layout.n_tasks, count // 2)
    codes[present] = ranks * count // len(present)
    return codes
