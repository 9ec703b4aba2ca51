"""Linear models: for each task, pooled, and mixed."""

from collections.abc import Sequence

import numpy as np

from biaslearn.selection import Settings
from biaslearn.tabular.budget import Budget, product
from biaslearn.tabular.examples import Examples, Layout
from biaslearn.tabular.learners import target_scaling
from biaslearn.tabular.learners.base import Fitted, RefittingLearner, pooling_skip_reason
from biaslearn.tabular.learners.task_inputs import covariances
from biaslearn.tabular.links import as_outputs
from biaslearn.tabular.mixed import MixedModel
from biaslearn.tabular.models import Nets
from biaslearn.tabular.penalised import AUTO, fit_each_task

# The most useful first, since a small budget takes only the first few.
_PENALTIES = (10, 200, 0.02, 1, 45, 1500, 1e-4, 1e-6, 3, 0.2, 10_000)
_MIN_SLOPES = 8
_MAX_MIXED_INPUTS = 2000


def _as_nets(layout: Layout, layers: np.ndarray, shift: np.ndarray, scale: np.ndarray) -> Nets:
    n_tasks, outputs, inputs = layers.shape
    return Nets(layout.classes, (inputs - 1, outputs), layers.reshape(n_tasks, -1), shift, scale)


def penalties_for(train: Examples, count: int) -> list[float | str]:
    """For real targets, fixed ones only stand by for rows that are too alike to leave one out."""
    classes = [train.layout.classes[task] for task in np.flatnonzero(train.counts)]
    if all(classes):
        return sorted(_PENALTIES[:count], reverse=True)
    return [AUTO, *_PENALTIES[: count - 1 if any(classes) else min(count - 1, 2)]]


class Linear(RefittingLearner):
    name = "linear"
    summary = "ridge or logistic regression for each task"
    side = "separate"
    family = "linear"
    sensitive_to_tails = True

    def candidates(self, train: Examples, budget: Budget) -> Sequence[Settings]:
        return product(penalty=penalties_for(train, budget.candidates))

    def tunes_itself(self, settings: Settings) -> bool:
        return settings["penalty"] == AUTO

    def fit(
        self,
        train: Examples,
        validation: Examples,
        candidates: Sequence[Settings],
        budget: Budget,
        seed: int,
    ) -> Sequence[Fitted | None]:
        layers = fit_each_task(train, [one["penalty"] for one in candidates])
        shift, scale = np.zeros(train.layout.n_tasks), np.ones(train.layout.n_tasks)
        return [
            Fitted(_as_nets(train.layout, layer, shift, scale), one)
            for layer, one in zip(layers, candidates, strict=True)
        ]


class PooledLinear(RefittingLearner):
    name = "pooled_linear"
    summary = "one ridge or logistic regression, with the task as a feature"
    side = "sharing"
    family = "linear"
    sensitive_to_tails = True

    def skip_reason(self, layout: Layout, counts: Sequence[int], budget: Budget) -> str | None:
        return pooling_skip_reason(layout)

    def candidates(self, train: Examples, budget: Budget) -> Sequence[Settings]:
        scalings = target_scaling.scalings(train)
        penalties = _PENALTIES[: max(budget.candidates // len(scalings), 1)]
        return product(scaling=scalings, penalty=sorted(penalties, reverse=True))

    def fit(
        self,
        train: Examples,
        validation: Examples,
        candidates: Sequence[Settings],
        budget: Budget,
        seed: int,
    ) -> Sequence[Fitted | None]:
        fits, fitted = {}, []
        for one in candidates:
            shift, scale = target_scaling.scaling(train, one["scaling"])
            if one["scaling"] not in fits:
                fits[one["scaling"]] = mixed_model(train, shift, scale, n_slopes=0)
            model = fits[one["scaling"]]
            model.fit(penalty=max(one["penalty"], 1e-9))
            fitted.append(Fitted(_as_nets(train.layout, model.layers(), shift, scale), one))
        return fitted


class Mixed(RefittingLearner):
    name = "mixed_model"
    summary = "a linear model whose intercept and slopes vary by task, as far as the data show"
    side = "sharing"
    family = "linear"
    sensitive_to_tails = True

    def skip_reason(self, layout: Layout, counts: Sequence[int], budget: Budget) -> str | None:
        slopes = affordable_slopes(sum(counts), layout.n_tasks, budget.inputs, budget)
        if budget.inputs > _MAX_MIXED_INPUTS or (layout.wide and slopes < budget.inputs):
            return "there are too many features to learn how their slopes vary"
        return pooling_skip_reason(layout)

    def candidates(self, train: Examples, budget: Budget) -> Sequence[Settings]:
        effects = ["slopes", "correlated", *([] if train.layout.wide else ["intercepts"])]
        return product(scaling=target_scaling.scalings(train), effects=effects)

    def fit(
        self,
        train: Examples,
        validation: Examples,
        candidates: Sequence[Settings],
        budget: Budget,
        seed: int,
    ) -> Sequence[Fitted | None]:
        fits, fitted = {}, []
        slopes = affordable_slopes(len(train), train.layout.n_tasks, train.inputs.shape[1], budget)
        for one in candidates:
            shift, scale = target_scaling.scaling(train, one["scaling"])
            key = one["scaling"], 0 if one["effects"] == "intercepts" else slopes
            if key not in fits:
                fits[key] = mixed_model(train, shift, scale, n_slopes=key[1])
                fits[key].fit()
            if one["effects"] == "correlated":
                fits[key].fit(correlated=True)
            fitted.append(Fitted(_as_nets(train.layout, fits[key].layers(), shift, scale), one))
        return fitted


def affordable_slopes(examples: int, tasks: int, inputs: int, budget: Budget) -> int:
    """How many inputs can have a random slope, by the arithmetic of one round."""
    counts = np.arange(1, inputs + 1)
    work = counts * (examples * inputs + tasks * (counts + inputs) ** 2 / 10)
    return max(int(np.sum(work <= (2e7 if budget.quick else 2e8))), min(inputs, _MIN_SLOPES))


def mixed_model(train: Examples, shift: np.ndarray, scale: np.ndarray, n_slopes: int) -> MixedModel:
    """Not yet fitted. Random slopes go to the inputs that the tasks' targets follow most."""
    targets = as_outputs(train, target_scaling.standardised(train, shift, scale))
    sloped = np.arange(n_slopes)
    if 0 < n_slopes < train.inputs.shape[1]:
        strength = train.mass @ (covariances(train, targets) ** 2).sum(axis=1)
        sloped = np.argsort(-strength / (train.inputs.var(axis=0) + 1e-9), kind="stable")[:n_slopes]
    return MixedModel(train, targets, sloped)
