"""A user's own scikit-learn estimator, as given: one for each task, and one for all."""

import sys
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import is_classifier, is_regressor

from biaslearn.errors import MethodFailedError
from biaslearn.plugins import PluginEstimator
from biaslearn.tabular.budget import Budget, Settings
from biaslearn.tabular.calling import weight_keyword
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
from biaslearn.tabular.refitting import Refitted, recipe_of, supply

# An estimator may refuse a task with fewer rows, or rows of a class; the task then gets its mean.
_ROWS_TO_EXPECT_A_FIT = 30
_STANDARDISED = "standardised"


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

    def final_settings(self, settings: Settings, is_saved: bool) -> Settings:
        """One fit on all rows, as in scikit-learn. The model then holds each row only once."""
        return settings

    def files(self) -> list[str]:
        return [self.given.file]

    def identity(self) -> Mapping[str, Any]:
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
    ) -> Fitted | None:
        means = task_means(train)
        models: list[Model] = [means] * train.layout.n_tasks
        refusals = []
        for task in np.flatnonzero(train.counts).tolist():
            rows = train.where(train.task == task)
            try:
                models[task] = self._fitted(rows, seed, 0, np.zeros(1), np.ones(1)) or means
            except MethodFailedError as refusal:
                if _rows_of_scarcest_class(rows) >= _ROWS_TO_EXPECT_A_FIT:
                    raise
                refusals.append(refusal)
        if refusals and all(model is means for model in models):
            raise refusals[0]
        return Fitted(by_task(models), settings)

    def _fitted(
        self, train: Examples, seed: int, indicators: int, shift: np.ndarray, scale: np.ndarray
    ) -> Refitted | None:
        """None where all rows have the same target."""
        if np.ptp(train.targets) == 0:
            return None
        targets = target_scaling.standardised(train, shift, scale) if indicators else train.targets
        model = Refitted(
            name=self.given.name,
            recipe=self.recipe,
            seed=seed % 2**31,
            classes=train.layout.classes[train.task[0]],
            inputs=train.inputs[train.row],
            task=train.task,
            indicators=indicators,
            targets=targets,
            weights=train.weights,
            shift=shift,
            scale=scale,
            labels=_common_labels(train),
            transform_output=get_config()["transform_output"],
        )
        supply(model, {self.given.name: self.estimator})
        return model.checked()


class PooledOwnEstimator(OwnEstimator):
    side: Side = "sharing"

    def skip_reason(self, layout: Layout, counts: Sequence[int], budget: Budget) -> str | None:
        if sum(counts) * (budget.inputs + layout.n_tasks) > MAX_POOLED_CELLS:
            return "a column for each task would take too much memory"
        return pooling_skip_reason(layout) or super().skip_reason(layout, counts, budget)

    def candidates(self, train: Examples, budget: Budget) -> Sequence[Settings]:
        """The columns of a wide table may differ in units, so they are also tried standardised."""
        if train.layout.wide and not train.layout.classes[0]:
            return [{"targets": "as given"}, {"targets": _STANDARDISED}]
        return [{}]

    def fit_one(
        self, train: Examples, validation: Examples, settings: Settings, budget: Budget, seed: int
    ) -> Fitted | None:
        n_tasks = train.layout.n_tasks
        if settings.get("targets") != _STANDARDISED:
            model = self._fitted(train, seed, n_tasks, np.zeros(n_tasks), np.ones(n_tasks))
            return Fitted(model or task_means(train), settings)
        try:
            model = self._fitted(train, seed, n_tasks, *target_scaling.scaling(train, "task"))
        except MethodFailedError:
            return None  # A model of counts or of logarithms refuses negative targets.
        return Fitted(model or task_means(train), settings)


def _rows_of_scarcest_class(rows: Examples) -> int:
    """Of one task; all its rows if it has no classes."""
    classes = rows.layout.classes[rows.task[0]]
    return np.bincount(rows.targets.astype(int), minlength=classes).min() if classes else len(rows)


def _common_labels(train: Examples) -> tuple[str | float, ...]:
    """The user's labels of the classes; none where the tasks have different ones."""
    if not train.layout.labels:
        return ()
    found = {train.layout.labels[task] for task in np.flatnonzero(train.counts)}
    return found.pop() if len(found) == 1 else ()
