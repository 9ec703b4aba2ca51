"""scikit-learn's ridge and logistic regression, for each task and pooled."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from biaslearn.algorithms.logistic import with_penalty
from biaslearn.selection import Settings
from biaslearn.tabular.budget import Budget, product
from biaslearn.tabular.examples import Examples, Layout
from biaslearn.tabular.learners import target_scaling
from biaslearn.tabular.learners.base import Fitted, Learner, pooling_skip_reason
from biaslearn.tabular.models import Nets, outputs_of

# Pooling a wide table copies its rows once for each task.
MAX_POOLED_CELLS = 200_000_000


def _coefficients(
    inputs: Any,
    targets: np.ndarray,
    weights: np.ndarray | None,
    classes: int,
    penalties: Sequence[float],
) -> np.ndarray:
    """[penalties, outputs, features + 1], with the intercept last."""
    from sklearn import config_context
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression, Ridge

    found, weights = [], target_scaling.padded_weights(weights, len(targets))
    with warnings.catch_warnings(), config_context(skip_parameter_validation=True):
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        if not classes:
            copies = np.tile(targets[:, None], len(penalties))
            ridge = Ridge(alpha=np.array(penalties, float)).fit(inputs, copies, weights)
            slopes = ridge.coef_.reshape(len(penalties), -1)
            return np.column_stack([slopes, ridge.intercept_])[:, None]
        model = LogisticRegression(max_iter=200, warm_start=True)
        for penalty in penalties:
            with_penalty(model, penalty).fit(inputs, targets.astype(int), weights)
            found.append(np.column_stack([model.coef_, model.intercept_]))
    return np.array(found)


def _as_nets(layout: Layout, layers: np.ndarray, shift: np.ndarray, scale: np.ndarray) -> Nets:
    n_tasks, outputs, inputs = layers.shape
    return Nets(layout.classes, (inputs - 1, outputs), layers.reshape(n_tasks, -1), shift, scale)


def _penalties(count: int) -> list[float]:
    return [float(f"{penalty:.2g}") for penalty in np.geomspace(1000, 0.01, min(count, 11))]


class Linear(Learner):
    name = "linear"
    summary = "ridge or logistic regression for each task"
    side = "separate"
    cost = 0.3
    uses_weights = True

    def candidates(self, train: Examples, budget: Budget) -> Sequence[Settings]:
        return product(penalty=_penalties(budget.candidates))

    def fit(
        self,
        train: Examples,
        validation: Examples,
        candidates: Sequence[Settings],
        budget: Budget,
        seed: int,
    ) -> Sequence[Fitted | None]:
        layout, penalties = train.layout, [one["penalty"] for one in candidates]
        shape = (layout.n_tasks, outputs_of(layout.classes), train.inputs.shape[1] + 1)
        layers = np.zeros((len(candidates), *shape))
        for task in np.flatnonzero(train.counts).tolist():
            classes = layout.classes[task]
            inputs, targets = target_scaling.with_every_class(*train.of(task), classes)
            weights = train.weights_at(train.spans[task])
            found = _coefficients(inputs.astype(float), targets, weights, classes, penalties)
            layers[:, task, : found.shape[1]] = found
        shift, scale = np.zeros(layout.n_tasks), np.ones(layout.n_tasks)
        return [
            Fitted(_as_nets(layout, layer, shift, scale), one)
            for layer, one in zip(layers, candidates, strict=True)
        ]


class PooledLinear(Learner):
    name = "pooled_linear"
    summary = "one ridge or logistic regression, with the task as a feature"
    side = "sharing"
    cost = 0.2
    uses_weights = True

    def skip_reason(self, layout: Layout, counts: Sequence[int], budget: Budget) -> str | None:
        if layout.wide and sum(counts) * budget.inputs > MAX_POOLED_CELLS:
            return "a copy of the rows for each target would take too much memory"
        return pooling_skip_reason(layout)

    def candidates(self, train: Examples, budget: Budget) -> Sequence[Settings]:
        scalings = target_scaling.scalings(train)
        return product(scaling=scalings, penalty=_penalties(budget.candidates // len(scalings)))

    def fit(
        self,
        train: Examples,
        validation: Examples,
        candidates: Sequence[Settings],
        budget: Budget,
        seed: int,
    ) -> Sequence[Fitted | None]:
        from scipy import sparse

        layout, n_inputs = train.layout, train.inputs.shape[1]
        inputs, _ = target_scaling.with_every_class(
            train.inputs[train.row], train.targets, layout.classes[0]
        )
        indicators = sparse.csr_array(
            (np.ones(len(train)), (np.arange(len(train)), train.task)),
            shape=(len(inputs), layout.n_tasks),
        )
        design = sparse.hstack([sparse.csr_array(inputs), indicators], format="csr", dtype=float)
        absent = np.setdiff1d(np.arange(layout.classes[0]), train.targets)

        fitted: dict[int, Fitted] = {}
        for how in dict.fromkeys(one["scaling"] for one in candidates):
            chosen = {i: one for i, one in enumerate(candidates) if one["scaling"] == how}
            shift, scale = target_scaling.scaling(train, how)
            targets = np.concatenate([target_scaling.standardised(train, shift, scale), absent])
            penalties = [one["penalty"] for one in chosen.values()]
            found = _coefficients(design, targets, train.weights, layout.classes[0], penalties)
            for (index, one), pooled in zip(chosen.items(), found, strict=True):
                layers = np.tile(pooled[:, [*range(n_inputs), -1]], (layout.n_tasks, 1, 1))
                layers[:, :, -1] += pooled[:, n_inputs:-1].T
                fitted[index] = Fitted(_as_nets(layout, layers, shift, scale), one)
        return [fitted[index] for index in range(len(candidates))]
