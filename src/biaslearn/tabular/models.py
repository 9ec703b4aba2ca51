"""Fitted models as plain data. They predict with NumPy alone, and nest inside one another."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Protocol

import numpy as np

from biaslearn.data.tasks import Loss
from biaslearn.tabular.examples import Examples
from biaslearn.training.network import Network

_ROWS_AT_ONCE = 8192


class Model(Protocol):
    """A frozen dataclass of arrays, JSON values, models and tuples of them; see saving.py.

    One that is faster on many tasks at once also has `predict_many(inputs, row, task)`.
    """

    def predict(self, inputs: np.ndarray, task: int) -> np.ndarray:
        """Values [rows, 1], or the probabilities of the task's classes [rows, classes]."""


def predict_examples(model: Model, examples: Examples) -> np.ndarray:
    """[examples, layout.width], with zeros in the columns that a task does not use."""
    predictions = np.zeros((len(examples), examples.layout.width))
    if isinstance(model, Average):
        by_member = [predict_examples(member, examples) for member in model.members]
        return np.average(by_member, axis=0, weights=model.weights)
    if isinstance(model, ByTask):
        member_of = np.take(model.member_of, examples.task)
        for index in np.unique(member_of).tolist():
            own = member_of == index
            predictions[own] = predict_examples(model.members[index], examples.where(own))
        return predictions
    if hasattr(model, "predict_examples"):
        return model.predict_examples(examples)
    if hasattr(model, "predict_many"):
        found = model.predict_many(examples.inputs, examples.row, examples.task)
        predictions[:, : found.shape[1]] = found
        return predictions
    for task in np.flatnonzero(examples.counts).tolist():
        found = predict_rows(model, examples.of(task)[0], task)
        predictions[examples.spans[task], : found.shape[1]] = found
    return predictions


def predict_rows(model: Model, inputs: np.ndarray, task: int) -> np.ndarray:
    """As `model.predict`, in memory that does not grow with the rows."""
    starts = range(0, max(len(inputs), 1), _ROWS_AT_ONCE)
    return np.concatenate([model.predict(inputs[at : at + _ROWS_AT_ONCE], task) for at in starts])


def loss_of(classes: int) -> Loss:
    return {0: Loss.SQUARED, 2: Loss.LOGISTIC}.get(classes, Loss.SOFTMAX)


def outputs_of(classes: tuple[int, ...]) -> int:
    """The output units that a net needs for all of these tasks."""
    return max(classes) if max(classes) > 2 else 1


def padded(inputs: np.ndarray, width: int) -> np.ndarray:
    missing = width - inputs.shape[1]
    return np.pad(inputs, [(0, 0), (0, missing)]) if missing else inputs


@dataclass(frozen=True, eq=False)
class Constant:
    """Each task's value or class probabilities, [tasks, width], whatever the inputs."""

    classes: tuple[int, ...]
    values: np.ndarray

    def predict(self, inputs: np.ndarray, task: int) -> np.ndarray:
        return np.tile(self.values[task, : max(self.classes[task], 1)], (len(inputs), 1))


@dataclass(frozen=True, eq=False)
class Nets:
    """A net for each task; with no hidden layer, a linear model.

    Attributes:
        widths: from inputs to outputs. Inputs that are not given are zero.
        weights: [tasks, parameters].
        shift, scale: [tasks], which take a regression's output back to the target's units.
    """

    classes: tuple[int, ...]
    widths: tuple[int, ...]
    weights: np.ndarray
    shift: np.ndarray
    scale: np.ndarray
    activation: Literal["tanh", "logistic"] = "tanh"

    @cached_property
    def network(self) -> Network:
        return Network(self.widths[0], self.widths[1:-1], self.widths[-1], self.activation)

    def predict(self, inputs: np.ndarray, task: int) -> np.ndarray:
        classes, inputs = self.classes[task], padded(inputs, self.widths[0])
        found = self.network.predict(self.weights[task], inputs, loss_of(classes), classes)
        return found if classes else self.shift[task] + self.scale[task] * found[:, None]


@dataclass(frozen=True, eq=False)
class Average:
    """A weighted mean of models' predictions."""

    members: tuple[Model, ...]
    weights: tuple[float, ...]

    def predict(self, inputs: np.ndarray, task: int) -> np.ndarray:
        predictions = [member.predict(inputs, task) for member in self.members]
        return np.average(predictions, axis=0, weights=self.weights)


@dataclass(frozen=True, eq=False)
class ByTask:
    """Task i is predicted by `members[member_of[i]]`."""

    members: tuple[Model, ...]
    member_of: tuple[int, ...]

    def predict(self, inputs: np.ndarray, task: int) -> np.ndarray:
        return self.members[self.member_of[task]].predict(inputs, task)


def by_task(models: list[Model]) -> Model:
    """One model from a list with an entry for each task."""
    indices = {model: index for index, model in enumerate(dict.fromkeys(models))}
    if len(indices) == 1:
        return models[0]
    return ByTask(tuple(indices), tuple(indices[model] for model in models))
