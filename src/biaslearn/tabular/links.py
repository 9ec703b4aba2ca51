"""Links between a model's outputs and the means that it predicts.

A model has one output for a real or binary target, and otherwise one for each class.
"""

import numpy as np

from biaslearn.tabular.examples import Examples, Layout
from biaslearn.tabular.models import outputs_of

_MIN_CURVATURE, _MIN_PROBABILITY, _MIN_NOISE = 1e-5, 1e-4, 1e-9
# Its exponential is far above any count, and far below a float32's overflow.
_MAX_LOG = 50.0


class Link:
    """The identity, for real targets. Each link goes with the loss for which it is canonical.

    Attributes:
        max_step: the most that one Newton step may change an output, since a row far on the wrong
            side would make it overshoot.
    """

    max_step = np.inf

    def means(self, outputs: np.ndarray) -> np.ndarray:
        return outputs

    def outputs(self, means: np.ndarray) -> np.ndarray:
        return means

    def curvature(self, means: np.ndarray) -> np.ndarray:
        """The loss's second derivative in each output, kept above 0."""
        return np.ones_like(means)

    def penalty_unit(self, train: Examples) -> float:
        """The factor that gives a penalty the same strength whatever the size of the targets."""
        return 1.0

    def noise(
        self, targets: np.ndarray, means: np.ndarray, weights: np.ndarray, freedom: float
    ) -> float:
        """The residuals' variance over `curvature`, from rows with these degrees of freedom."""
        return max(float(np.sum(weights @ (targets - means) ** 2)) / freedom, _MIN_NOISE)


class _Logit(Link):
    max_step = 16.0

    def means(self, outputs: np.ndarray) -> np.ndarray:
        return 0.5 + 0.5 * np.tanh(outputs / 2)

    def outputs(self, means: np.ndarray) -> np.ndarray:
        return np.log(means / (1 - means))

    def curvature(self, means: np.ndarray) -> np.ndarray:
        return np.maximum(means * (1 - means), _MIN_CURVATURE)

    def noise(
        self, targets: np.ndarray, means: np.ndarray, weights: np.ndarray, freedom: float
    ) -> float:
        return 1.0


class _Softmax(_Logit):
    def means(self, outputs: np.ndarray) -> np.ndarray:
        odds = np.exp(outputs - outputs.max(axis=-1, keepdims=True))
        return odds / odds.sum(axis=-1, keepdims=True)

    def outputs(self, means: np.ndarray) -> np.ndarray:
        return np.log(means)


class _Log(Link):
    max_step = 2.0

    def means(self, outputs: np.ndarray) -> np.ndarray:
        return np.exp(np.minimum(outputs, _MAX_LOG))

    def outputs(self, means: np.ndarray) -> np.ndarray:
        return np.log(means)

    def curvature(self, means: np.ndarray) -> np.ndarray:
        return np.maximum(means, _MIN_CURVATURE)

    def penalty_unit(self, train: Examples) -> float:
        return max(float(np.average(train.targets, weights=train.weights)), 1.0)

    def noise(
        self, targets: np.ndarray, means: np.ndarray, weights: np.ndarray, freedom: float
    ) -> float:
        """Pearson's dispersion, but never below a Poisson distribution's."""
        errors = targets - means
        # A rare count under a tiny mean would otherwise decide the dispersion alone.
        variances = np.maximum(self.curvature(means), np.abs(errors) / 10)
        return max(float(np.sum(weights @ (errors**2 / variances))) / freedom, 1.0)


IDENTITY, LOGIT, SOFTMAX, LOG = Link(), _Logit(), _Softmax(), _Log()


def link_for(classes: int, layout: Layout | None = None) -> Link:
    """Of a task with this many classes. A real target has the log link only if `layout` asks."""
    if classes:
        return LOGIT if classes == 2 else SOFTMAX
    return LOG if layout and layout.log_link else IDENTITY


def log_probabilities(probabilities: np.ndarray) -> np.ndarray:
    """Logits for `SOFTMAX`, of which none is so low that it would outweigh all other evidence."""
    return np.log(np.maximum(probabilities, _MIN_PROBABILITY))


def as_outputs(examples: Examples, targets: np.ndarray) -> np.ndarray:
    """The targets as [examples, outputs], with zeros in the columns that a task does not use."""
    classes = examples.layout.classes
    outputs = np.zeros((len(examples), outputs_of(classes)))
    is_multiclass = np.take(classes, examples.task) > 2
    outputs[~is_multiclass, 0] = targets[~is_multiclass]
    outputs[is_multiclass, targets[is_multiclass].astype(int)] = 1
    return outputs
