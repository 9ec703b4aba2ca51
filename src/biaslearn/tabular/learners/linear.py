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
from biaslearn.tabular.models import Model, Nets, outputs_of, prepared
from biaslearn.tabular.penalised import AUTO, fit_each_task

# The most useful first, since a small budget takes only the first few.
_PENALTIES = (10, 200, 0.02, 1, 45, 1500, 1e-4, 1e-6, 3, 0.2, 10_000)
# Operations a second in large matrix products.
_MATRIX_RATE = 2e10
_MIN_SLOPES = 8
_MAX_MIXED_INPUTS = 2000


def _as_nets(layout: Layout, layers: np.ndarray, shift: np.ndarray, scale: np.ndarray) -> Nets:
    n_tasks, outputs, inputs = layers.shape
    return Nets(layout.classes, (inputs - 1, outputs), layers.reshape(n_tasks, -1), shift, scale)


def _as_model(fit: MixedModel, shift: np.ndarray, scale: np.ndarray) -> Model:
    return prepared(_as_nets(fit.train.layout, fit.layers(), shift, scale), [fit.recoding()])


def penalties_for(train: Examples, count: int) -> list[float | str]:
    """Real targets get leave-one-out's penalty, and two fixed ones in case rows are near-copies."""
    classes = [train.layout.classes[task] for task in np.flatnonzero(train.counts)]
    if all(classes) or train.layout.log_link:
        return sorted(_PENALTIES[:count], reverse=True)
    return [AUTO, *_PENALTIES[: count - 1 if any(classes) else min(count - 1, 2)]]


class Linear(RefittingLearner):
    name = "linear"
    summary = "ridge, logistic or Poisson regression for each task"
    side = "separate"
    family = "linear"
    sensitive_to_tails = True
    has_log_link = True

    def seconds(
        self, layout: Layout, counts: Sequence[int], budget: Budget, is_saved: bool
    ) -> float:
        inputs, fits = budget.inputs, budget.candidates + budget.inner_folds
        sets = [max(counts)] if layout.wide else counts
        axes = sum(2 * rows * inputs * (k := min(rows, inputs)) + 10 * k**3 for rows in sets)
        values = sum(counts) * outputs_of(layout.classes)
        steps = values * (inputs / 4 + 40) * (6e-8 * fits if any(layout.classes) else 4e-8)
        return ((budget.inner_folds + 1) * axes / _MATRIX_RATE + steps) * (2 if is_saved else 1)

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
    summary = "one ridge, logistic or Poisson regression, with the task as a feature"
    side = "sharing"
    family = "linear"
    sensitive_to_tails = True
    has_log_link = True

    def skip_reason(self, layout: Layout, counts: Sequence[int], budget: Budget) -> str | None:
        return pooling_skip_reason(layout)

    def reads_codes(self, train: Examples) -> bool:
        return not train.layout.wide

    def seconds(
        self, layout: Layout, counts: Sequence[int], budget: Budget, is_saved: bool
    ) -> float:
        solves = (budget.candidates + budget.inner_folds) * (5 if any(layout.classes) else 1)
        return solves * _solve_seconds(layout, counts, budget) * (2 if is_saved else 1)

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
            fitted.append(Fitted(_as_model(model, shift, scale), one))
        return fitted


class Mixed(RefittingLearner):
    name = "mixed_model"
    summary = "a linear model whose intercept and slopes vary by task, as far as the data show"
    side = "sharing"
    family = "linear"
    sensitive_to_tails = True
    has_log_link = True

    def skip_reason(self, layout: Layout, counts: Sequence[int], budget: Budget) -> str | None:
        slopes = affordable_slopes(sum(counts), layout.n_tasks, budget.inputs, budget)
        if budget.inputs > _MAX_MIXED_INPUTS or (layout.wide and slopes < budget.inputs):
            return "there are too many features to learn how their slopes vary"
        return pooling_skip_reason(layout)

    def reads_codes(self, train: Examples) -> bool:
        return not train.layout.wide

    def seconds(
        self, layout: Layout, counts: Sequence[int], budget: Budget, is_saved: bool
    ) -> float:
        work = budget.inputs**2 * (sum(counts) + 0.4 * len(counts) * budget.inputs)
        slopes = 1e-7 * outputs_of(layout.classes) * min(work, _slope_allowance(budget))
        rounds = (60 * _solve_seconds(layout, counts, budget) + slopes) * (
            1 if any(layout.classes) else 0.3
        )
        return (0.05 + rounds) * (2 if is_saved else 1)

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
        slopes = affordable_slopes(len(train), train.layout.n_tasks, train.n_plain, budget)
        for one in candidates:
            shift, scale = target_scaling.scaling(train, one["scaling"])
            key = one["scaling"], 0 if one["effects"] == "intercepts" else slopes
            if key not in fits:
                fits[key] = mixed_model(train, shift, scale, n_slopes=key[1])
                fits[key].fit()
            if one["effects"] == "correlated":
                fits[key].fit(correlated=True)
            fitted.append(Fitted(_as_model(fits[key], shift, scale), one))
        return fitted


def _solve_seconds(layout: Layout, counts: Sequence[int], budget: Budget) -> float:
    """The cost of solving the pooled normal equations once."""
    rows, outputs = max(counts) if layout.wide else sum(counts), outputs_of(layout.classes)
    return outputs * ((rows + budget.inputs) * budget.inputs**2 / _MATRIX_RATE + 1e-6 * sum(counts))


def _slope_allowance(budget: Budget) -> float:
    return 2e7 if budget.quick else 2e8


def affordable_slopes(examples: int, tasks: int, inputs: int, budget: Budget) -> int:
    """How many inputs can have a random slope, by the arithmetic of one round."""
    counts = np.arange(1, inputs + 1)
    work = counts * (examples * inputs + tasks * (counts + inputs) ** 2 / 10)
    return max(int(np.sum(work <= _slope_allowance(budget))), min(inputs, _MIN_SLOPES))


def mixed_model(train: Examples, shift: np.ndarray, scale: np.ndarray, n_slopes: int) -> MixedModel:
    """Not yet fitted. Random slopes go to the inputs that the tasks' targets follow most."""
    targets = as_outputs(train, target_scaling.standardised(train, shift, scale))
    sloped = np.arange(n_slopes)
    if 0 < n_slopes < train.n_plain:
        plain = train.without_codes()
        strength = plain.mass @ (covariances(plain, targets) ** 2).sum(axis=1)
        sloped = np.argsort(-strength / (plain.inputs.var(axis=0) + 1e-9), kind="stable")[:n_slopes]
    return MixedModel(train, targets, sloped)
