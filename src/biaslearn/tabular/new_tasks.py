"""Tasks that training never saw, for any model: its known tasks' predictions serve as a prior.

A new task is predicted by the mean of the known tasks. To learn it from a few rows, it is taken to
differ from that mean as the known tasks do, plus a level and slopes of its own, all with normal
priors. This is a Gaussian process whose covariance is that of the known tasks' predictions.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from biaslearn.tabular.models import Model, predict_rows

NEW_TASK = -1
MAX_REFERENCE_TASKS = 100
_MIN_PROBABILITY = 1e-4
# A task's own level and slopes have these deviations, in units of the known tasks' error. Each step
# along the list is less likely beforehand, so that only clear evidence moves a task far.
_OWN_DEVIATIONS, _LOG_ODDS_OF_A_STEP = (0.25, 1.0, 4.0, 16.0), 1.5
_NOISE_PRIOR = {0.5: 0.15, 1.0: 0.75, 3.0: 0.1}
_OWN_LOGIT_DEVIATION = 0.5


def reference_tasks(tasks: Sequence[int]) -> tuple[int, ...]:
    """All of the tasks, or of very many an even sample."""
    count = min(len(tasks), MAX_REFERENCE_TASKS)
    return tuple(tasks[index * len(tasks) // count] for index in range(count))


@dataclass(frozen=True, eq=False)
class Design:
    """Rows of one new task. Outputs are values, or for classes logits.

    Attributes:
        mean: of the known tasks, [rows, outputs].
        deviations: of each known task from it, [rows, outputs, tasks].
        own: a constant and the inputs, [rows, 1 + features].
    """

    mean: np.ndarray
    deviations: np.ndarray
    own: np.ndarray

    @classmethod
    def of(cls, model: Model, tasks: Sequence[int], inputs: np.ndarray) -> "Design":
        known = np.stack([predict_rows(model, inputs, task) for task in tasks], -1, dtype=float)
        mean = known.mean(axis=-1)
        if known.shape[1] > 1:
            known, mean = (np.log(np.maximum(one, _MIN_PROBABILITY)) for one in (known, mean))
        deviations = (known - known.mean(axis=-1, keepdims=True)) / np.sqrt(max(len(tasks) - 1, 1))
        own = np.column_stack([np.ones(len(inputs)), inputs / np.sqrt(inputs.shape[1])])
        return cls(mean, deviations, own)

    def rows(self, chosen: np.ndarray) -> "Design":
        return Design(self.mean[chosen], self.deviations[chosen], self.own[chosen])

    @property
    def n_coefficients(self) -> int:
        return self.deviations.shape[2] + self.own.shape[1] * self.mean.shape[1]

    def predict(self, coefficients: np.ndarray) -> np.ndarray:
        shared, own = np.split(coefficients, [self.deviations.shape[2]])
        outputs = self.mean + self.deviations @ shared
        outputs += self.own @ own.reshape(self.own.shape[1], -1)
        if outputs.shape[1] == 1:
            return outputs
        odds = np.exp(outputs - outputs.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def fit(self, targets: np.ndarray, weights: np.ndarray, noise: float) -> np.ndarray:
        """The coefficients. `noise` is the known tasks' RMS error; classes have no use for it."""
        if not len(targets):
            return np.zeros(self.n_coefficients)
        weights = weights / weights.mean()
        if self.mean.shape[1] > 1:
            return self._fit_classes(targets, weights)
        return self._fit_values(targets, weights, noise)

    def _fit_values(self, targets: np.ndarray, weights: np.ndarray, noise: float) -> np.ndarray:
        """The posterior mean, averaged over the priors' scales by their marginal likelihood."""
        n_shared, n_slopes = self.deviations.shape[2], self.own.shape[1] - 1
        residuals = targets - self.mean[:, 0]
        table = np.column_stack([self.deviations[:, 0] / noise, self.own, residuals / noise])
        # R has the same sums of squares as the rows, and is no taller than it is wide.
        reduced = np.asarray(np.linalg.qr(table * np.sqrt(weights)[:, None], mode="r"))
        features, observed = reduced[:, :-1], reduced[:, -1]
        log_weights, means, steps = [], [], list(enumerate(_OWN_DEVIATIONS))
        for (first, level), (second, slope) in itertools.product(steps, steps):
            variances = np.repeat([1.0, level**2, slope**2], [n_shared, 1, n_slopes])
            values, vectors = np.linalg.eigh((features * variances) @ features.T)
            rotated = vectors.T @ observed
            for deviation, prior in _NOISE_PRIOR.items():
                spectrum = np.maximum(values, 0) + deviation**2
                misfit = np.sum(rotated**2 / spectrum + np.log(spectrum)) / 2
                misfit += (len(targets) - len(observed)) * np.log(deviation)
                log_weights.append(np.log(prior) - _LOG_ODDS_OF_A_STEP * (first + second) - misfit)
                means.append(variances * (features.T @ (vectors @ (rotated / spectrum))))
        mean = np.average(means, axis=0, weights=np.exp(np.array(log_weights) - max(log_weights)))
        mean[n_shared:] *= noise
        return mean

    def _fit_classes(self, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The posterior mode."""
        from scipy.optimize import minimize

        hot = targets[:, None] == np.arange(self.mean.shape[1])
        precisions = np.full(self.n_coefficients, _OWN_LOGIT_DEVIATION**-2)
        precisions[: self.deviations.shape[2]] = 1

        def cost(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
            probabilities = self.predict(coefficients)
            errors = (probabilities - hot) * weights[:, None]
            slopes = [np.tensordot(errors, self.deviations), (self.own.T @ errors).ravel()]
            loss = -weights @ np.log(np.maximum(probabilities[hot], 1e-300))
            shrinkage = precisions * coefficients
            return loss + shrinkage @ coefficients / 2, np.concatenate(slopes) + shrinkage

        return minimize(cost, np.zeros(self.n_coefficients), jac=True, method="L-BFGS-B").x


@dataclass(frozen=True, eq=False)
class Adapted:
    """A model with further tasks, numbered from `first`. It also predicts for `NEW_TASK`.

    Attributes:
        reference: the tasks of `base` that make the prior.
        coefficients: those of `Design`, for each further task.
    """

    base: Model
    reference: tuple[int, ...]
    first: int
    coefficients: tuple[np.ndarray, ...] = ()

    def predict(self, inputs: np.ndarray, task: int) -> np.ndarray:
        if task == NEW_TASK:
            return np.mean([self.base.predict(inputs, one) for one in self.reference], axis=0)
        if task < self.first:
            return self.base.predict(inputs, task)
        return self.design(inputs).predict(self.coefficients[task - self.first])

    def design(self, inputs: np.ndarray) -> Design:
        return Design.of(self.base, self.reference, inputs)

    def with_task(self, coefficients: np.ndarray) -> "Adapted":
        return replace(self, coefficients=(*self.coefficients, coefficients))


def adaptable(model: Model, tasks: Sequence[int], n_tasks: int) -> Adapted:
    """`tasks` are those that the model predicts, of the `n_tasks` that have a number."""
    return model if isinstance(model, Adapted) else Adapted(model, reference_tasks(tasks), n_tasks)
