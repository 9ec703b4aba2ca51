"""Tasks that training never saw, for any model: its known tasks' predictions serve as a prior.

A new task is predicted by the mean of the known tasks, corrected for the columns that describe it.
To learn it from a few rows, it is taken to differ from that mean as the known tasks do, plus a
level and slopes of its own, all with normal priors. This is a Gaussian process whose covariance is
that of the known tasks' predictions. Several priors are weighed by how well they explain the rows.
Some say that the task is unlike the known ones, so that it can fall back on its own mean.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from biaslearn.data.encoding import InputKinds
from biaslearn.tabular.counts import count_tasks
from biaslearn.tabular.examples import Examples
from biaslearn.tabular.links import SOFTMAX, log_probabilities
from biaslearn.tabular.models import Model, predict_rows
from biaslearn.tabular.task_covariates import TaskCovariates

NEW_TASK = -1
MAX_REFERENCE_TASKS = 100
_MIN_COUNT = 1e-4


class _Prior(NamedTuple):
    """The deviations of a task's own level and slopes, and whether it is like the known tasks."""

    level: float
    slopes: float
    is_related: bool
    probability: float


# For real targets, deviations are in units of the known tasks' error. Each step along the list is
# less likely beforehand, so that only clear evidence moves a task far.
_OWN_DEVIATIONS, _ODDS_OF_A_STEP, _ODDS_OF_UNRELATED = (0.25, 1.0, 4.0, 16.0), 0.22, 0.03
_NOISE_PRIOR, _ODDS_OF_FAR_NOISE = {0.1: 0.01, 0.5: 0.15, 1.0: 0.75, 3.0: 0.1, 10.0: 0.01}, 0.01
# For classes they are in logits.
_CLASS_PRIORS = (
    _Prior(0.5, 0.5, True, 0.8),
    _Prior(3.0, 0.5, True, 0.1),
    _Prior(1.0, 3.0, True, 0.04),
    _Prior(3.0, 0.2, False, 0.04),
    _Prior(1.0, 3.0, False, 0.02),
)


def reference_tasks(tasks: Sequence[int]) -> tuple[int, ...]:
    """All of the tasks, or of very many an even sample."""
    count = min(len(tasks), MAX_REFERENCE_TASKS)
    return tuple(tasks[index * len(tasks) // count] for index in range(count))


@dataclass(frozen=True, eq=False)
class NewTaskRows:
    """Rows of one new task. Outputs are values, or for classes logits.

    The task's coefficients are those of `deviations`, those of `own` for each output, and last the
    share of `mean` that it gives up. Format 3 of `model.npz` lacks that last one.

    Attributes:
        mean: of the known tasks, [rows, outputs].
        deviations: of each known task from it, [rows, outputs, tasks].
        own: a constant and the plain inputs, each times any exposure, [rows, 1 + inputs].
        least: no value is predicted below it.
    """

    mean: np.ndarray
    deviations: np.ndarray
    own: np.ndarray
    least: float = -np.inf

    def at(self, chosen: np.ndarray) -> "NewTaskRows":
        return NewTaskRows(self.mean[chosen], self.deviations[chosen], self.own[chosen], self.least)

    @property
    def n_coefficients(self) -> int:
        return self.deviations.shape[2] + self.own.shape[1] * self.mean.shape[1] + 1

    def predict(self, coefficients: np.ndarray) -> np.ndarray:
        ends = [self.deviations.shape[2], self.n_coefficients - 1]
        shared, own, given_up = np.split(coefficients, ends)
        outputs = (1 - given_up.sum()) * self.mean + self.deviations @ shared
        outputs += self.own @ own.reshape(self.own.shape[1], -1)
        return np.maximum(outputs, self.least) if outputs.shape[1] == 1 else SOFTMAX.means(outputs)

    def fit(self, targets: np.ndarray, weights: np.ndarray, noise: float) -> np.ndarray:
        """The coefficients. `noise` is the known tasks' RMS error; classes have no use for it."""
        if not len(targets):
            return np.zeros(self.n_coefficients)
        weights = weights / weights.mean()
        if self.mean.shape[1] > 1:
            fits = [self._fit_classes(targets, weights, prior) for prior in _CLASS_PRIORS]
        else:
            fits = list(self._fit_values(targets, weights / self.own[:, 0], noise))
        evidence = np.array([log_evidence for log_evidence, _ in fits])
        return SOFTMAX.means(evidence) @ np.array([coefficients for _, coefficients in fits])

    def _fit_values(
        self, targets: np.ndarray, weights: np.ndarray, noise: float
    ) -> Iterator[tuple[float, np.ndarray]]:
        """For each prior and each size of the noise, the log evidence and the posterior mean."""
        n_shared, n_slopes = self.deviations.shape[2], self.own.shape[1] - 1
        unit = self.own[:, 0]
        usual_level = self.mean[:, 0].sum() / unit.sum()
        # How the known tasks' mean varies over these rows; the task may stretch it, or lack it.
        shape = (self.mean[:, 0] - usual_level * unit) / noise
        residuals = (targets - self.mean[:, 0]) / noise
        table = np.column_stack([self.deviations[:, 0] / noise, self.own, -shape, residuals])
        # R has the same sums of squares as the rows, and is no taller than it is wide.
        reduced = np.asarray(np.linalg.qr(table * np.sqrt(weights)[:, None], mode="r"))
        features, spread = reduced[:, :-1], max(residuals.std(), shape.std())
        noises = _NOISE_PRIOR | ({spread: _ODDS_OF_FAR_NOISE} if spread > max(_NOISE_PRIOR) else {})
        for prior in _value_priors(abs(residuals.sum() / unit.sum()), spread):
            stretch = prior.is_related * prior.slopes / max(shape.std(), 4)
            deviations = [prior.is_related, prior.level, prior.slopes, stretch]
            scales = np.repeat(deviations, [n_shared, 1, n_slopes, 1])
            start = np.zeros(len(scales))
            start[-1] = not prior.is_related
            left, values, right = np.linalg.svd(features * scales)
            rotated = left.T @ (reduced[:, -1] - features @ start)
            for deviation, odds in noises.items():
                spectrum = np.append(values**2, np.zeros(len(left) - len(values))) + deviation**2
                misfit = np.sum(rotated**2 / spectrum + np.log(spectrum)) / 2
                misfit += (len(targets) - len(rotated)) * np.log(deviation)
                rank = len(values)
                mean = start + scales * ((values * (rotated / spectrum)[:rank]) @ right[:rank])
                mean[n_shared:-1] *= noise
                mean[n_shared] += mean[-1] * usual_level
                yield np.log(odds * prior.probability) - misfit, mean

    def _fit_classes(
        self, targets: np.ndarray, weights: np.ndarray, prior: _Prior
    ) -> tuple[float, np.ndarray]:
        """Laplace's approximation of the log evidence, and the posterior mode."""
        from scipy.optimize import minimize

        (_, n_classes, n_shared), n_slopes = self.deviations.shape, self.own.shape[1] - 1
        hot = targets[:, None] == np.arange(n_classes)
        deviations = [prior.is_related, prior.level, prior.slopes]
        scales = np.repeat(deviations, [n_shared, n_classes, n_slopes * n_classes])

        def coefficients(standard: np.ndarray) -> np.ndarray:
            return np.append(scales * standard, not prior.is_related)

        def cost(standard: np.ndarray) -> tuple[float, np.ndarray]:
            probabilities = self.predict(coefficients(standard))
            errors = (probabilities - hot) * weights[:, None]
            slopes = [np.tensordot(errors, self.deviations), (self.own.T @ errors).ravel()]
            loss = -weights @ np.log(np.maximum(probabilities[hot], 1e-300))
            return loss + standard @ standard / 2, scales * np.concatenate(slopes) + standard

        mode = minimize(cost, np.zeros(len(scales)), jac=True, method="L-BFGS-B")
        # Each class's curvature is taken alone, and one class is implied by the others.
        probabilities, volume = self.predict(coefficients(mode.x)), 0.0
        for index, shares in enumerate(probabilities.T):
            features = np.hstack([self.deviations[:, index], self.own])
            features *= np.repeat(deviations, [n_shared, 1, n_slopes])
            features *= np.sqrt(weights * shares * (1 - shares))[:, None]
            volume += np.log1p(np.linalg.svd(features, compute_uv=False) ** 2).sum() / 2
        misfit = mode.fun + volume * (n_classes - 1) / n_classes
        return np.log(prior.probability) - misfit, coefficients(mode.x)


def _value_priors(level: float, spread: float) -> Iterator[_Prior]:
    """A task's `level` and `spread` join the usual deviations, if they lie beyond them."""
    levels, slopes = (
        list(enumerate([*_OWN_DEVIATIONS, *([own] if own > _OWN_DEVIATIONS[-1] else [])]))
        for own in (level, spread)
    )
    for (first, one), (second, other) in itertools.product(levels, slopes):
        yield _Prior(one, other, True, _ODDS_OF_A_STEP ** (first + second))
        if first >= 2:
            yield _Prior(
                one, other, False, _ODDS_OF_UNRELATED * _ODDS_OF_A_STEP ** (first - 2 + second)
            )


@dataclass(frozen=True, eq=False)
class Adapted:
    """A model with further tasks, numbered from `first`. It also predicts for `NEW_TASK`.

    Attributes:
        reference: the tasks of `base` that make the prior.
        coefficients: those of `NewTaskRows`, for each further task.
        counts: the targets are counts, so no prediction is negative.
    """

    base: Model
    reference: tuple[int, ...]
    first: int
    coefficients: tuple[np.ndarray, ...] = ()
    covariates: TaskCovariates | None = None
    input_kinds: InputKinds = InputKinds()  # noqa: RUF009 - it is frozen
    counts: bool = False

    def predict(self, inputs: np.ndarray, task: int) -> np.ndarray:
        if task == NEW_TASK:
            total = sum(self.base.predict(inputs, one) for one in self.reference)
            return self.corrected(np.asarray(total, float) / len(self.reference), inputs)
        if task < self.first:
            return self.base.predict(inputs, task)
        return self.new_task_rows(inputs).predict(self.coefficients[task - self.first])

    def corrected(self, mean: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        """A new task's predictions, from the mean of the known tasks' for the same inputs."""
        found = mean if self.covariates is None else self.covariates.corrected(mean, inputs)
        return np.maximum(found, _MIN_COUNT) if self.counts else found

    def new_task_rows(self, inputs: np.ndarray) -> NewTaskRows:
        known = [predict_rows(self.base, inputs, task) for task in self.reference]
        by_task = np.stack(known, -1, dtype=float)
        mean = self.corrected(by_task.mean(axis=-1), inputs)
        if by_task.shape[1] > 1:
            by_task, mean = log_probabilities(by_task), log_probabilities(mean)
        deviations = (by_task - by_task.mean(axis=-1, keepdims=True)) / np.sqrt(
            max(len(known) - 1, 1)
        )
        plain = inputs[:, : self.input_kinds.n_plain(inputs)]
        own = np.column_stack([np.ones(len(inputs)), plain / np.sqrt(max(plain.shape[1], 1))])
        if self.input_kinds.exposure:
            own *= inputs[:, -1:]
        return NewTaskRows(mean, deviations, own, _MIN_COUNT if self.counts else -np.inf)

    def for_labels(self, targets: np.ndarray) -> "Adapted":
        """A negative label of a new task shows that the targets are not counts after all."""
        return replace(self, counts=self.counts and bool(np.all(targets >= 0)))

    def with_task(self, coefficients: np.ndarray) -> "Adapted":
        return replace(self, coefficients=(*self.coefficients, coefficients))


def ready_for_new_tasks(model: Model, train: Examples) -> Model:
    """The model, with what its training examples say about new tasks; a wide table has none."""
    if train.layout.wide:
        return model
    reference = reference_tasks(train.layout.judged)
    covariates = TaskCovariates.fit(model, reference, train.judged())
    counts = bool(count_tasks(train).all())
    return Adapted(
        model, reference, train.layout.n_tasks, (), covariates, train.input_kinds, counts
    )


def adaptable(model: Model, tasks: Sequence[int], n_tasks: int) -> Adapted:
    """The model itself if it is ready for new tasks, as one from before format 4 is not.

    `tasks` are those that the model predicts, of the `n_tasks` that have a number.
    """
    return model if isinstance(model, Adapted) else Adapted(model, reference_tasks(tasks), n_tasks)
