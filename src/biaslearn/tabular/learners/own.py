"""A user's own scikit-learn estimator, as given: one for each task, and one for all."""

import sys
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor

from biaslearn.errors import InputError
from biaslearn.plugins import PluginEstimator
from biaslearn.tabular.budget import Budget, Settings
from biaslearn.tabular.examples import Examples, Layout
from biaslearn.tabular.learners import target_scaling
from biaslearn.tabular.learners.base import (
    MAX_POOLED_CELLS,
    Fitted,
    Learner,
    Side,
    pooling_skip_reason,
)
from biaslearn.tabular.learners.means import task_means
from biaslearn.tabular.models import Model, by_task
from biaslearn.tabular.refitting import Refitted, recipe_of, weight_keyword

# An estimator may refuse a task with fewer rows, or rows of a class; the task then gets its mean.
_ROWS_TO_EXPECT_A_FIT = 30


class OwnEstimator(Learner):
    side: Side = "separate"
    job = "estimators"

    def __init__(self, name: str, given: PluginEstimator) -> None:
        self.name, self.given, self.estimator = name, given, given.estimator
        self.family = f"own {given.name}"
        self.uses_weights = bool(weight_keyword(self.estimator))
        whose = "for each task" if self.side == "separate" else "with the task as a feature"
        self.summary = f"your {type(self.estimator).__name__}, {whose}"

    @cached_property
    def recipe(self) -> Any:
        return recipe_of(self.estimator)

    def files(self) -> list[str]:
        return [self.given.file]

    def kernel(self) -> Mapping[str, Any]:
        library = sys.modules.get(type(self.estimator).__module__.partition(".")[0])
        values = self.estimator.get_params().items()
        plain = {key: repr(one) for key, one in values if isinstance(one, int | float | str)}
        return {"version": str(getattr(library, "__version__", "")), "parameters": plain}

    def skip_reason(self, layout: Layout, counts: Sequence[int], budget: Budget) -> str | None:
        has_classes = {layout.classes[task] > 0 for task in layout.judged}
        if hasattr(self.estimator, "__sklearn_tags__"):
            if True in has_classes and is_regressor(self.estimator):
                return "it is a regressor, and a target has classes"
            if False in has_classes and is_classifier(self.estimator):
                return "it is a classifier, and a target is real"
        return None

    def fit_one(
        self, train: Examples, validation: Examples, settings: Settings, budget: Budget, seed: int
    ) -> Fitted:
        models: list[Model] = [task_means(train)] * train.layout.n_tasks
        for task in np.flatnonzero(train.counts).tolist():
            own = train.where(train.task == task)
            models[task] = self._fitted(own, seed, 0, np.zeros(1), np.ones(1)) or models[task]
        return Fitted(by_task(models), settings)

    def _fitted(
        self, train: Examples, seed: int, indicators: int, shift: np.ndarray, scale: np.ndarray
    ) -> Refitted | None:
        """None where the rows are too few or too alike for it."""
        if np.ptp(train.targets) == 0:
            return None
        classes = train.layout.classes[train.task[0]]
        targets = target_scaling.standardised(train, shift, scale) if indicators else train.targets
        model = Refitted(
            name=self.given.name,
            recipe=self.recipe,
            seed=seed % 2**31,
            classes=classes,
            inputs=train.inputs[train.row],
            task=train.task,
            indicators=indicators,
            targets=targets,
            weights=train.weights,
            shift=shift,
            scale=scale,
        )
        try:
            return model.checked()
        except Exception as error:
            fewest = np.unique(targets, return_counts=True)[1].min() if classes else len(train)
            if not indicators and fewest < _ROWS_TO_EXPECT_A_FIT:
                return None
            raise InputError(
                f"the estimator of {self.name} failed on {len(train):,} rows: "
                f"{type(error).__name__}: {error}"
            ) from None


class PooledOwnEstimator(OwnEstimator):
    side: Side = "sharing"

    def skip_reason(self, layout: Layout, counts: Sequence[int], budget: Budget) -> str | None:
        if sum(counts) * (budget.inputs + layout.n_tasks) > MAX_POOLED_CELLS:
            return "a column for each task would take too much memory"
        return pooling_skip_reason(layout) or super().skip_reason(layout, counts, budget)

    def fit_one(
        self, train: Examples, validation: Examples, settings: Settings, budget: Budget, seed: int
    ) -> Fitted:
        # Only the targets of a wide table, whose units differ, are standardised.
        n_tasks = train.layout.n_tasks
        shift, scale = np.zeros(n_tasks), np.ones(n_tasks)
        if train.layout.wide:
            shift, scale = target_scaling.scaling(train, "task")
        model = self._fitted(train, seed, n_tasks, shift, scale)
        return Fitted(model or task_means(train), settings)
