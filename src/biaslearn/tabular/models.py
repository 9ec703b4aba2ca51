"""Fitted models as plain data. They predict with NumPy alone, and nest inside one another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property
from typing import Literal, Protocol

import numpy as np

from biaslearn.data.tasks import Loss
from biaslearn.tabular.examples import Examples
from biaslearn.training.network import Network

_ROWS_AT_ONCE = 8192
_PRODUCTS_IN_A_CALL, _FEW_TASKS = 5000, 8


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
    if isinstance(model, Prepared):
        found = predict_examples(model.model, model.examples(examples))
        return model.step.outputs(found, examples.inputs, examples.row, examples.task)
    if isinstance(model, Nets) and model.suits_one_pass(examples):
        predictions[:, 0] = model.values_in_one_pass(examples)
        return predictions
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

    def suits_one_pass(self, examples: Examples) -> bool:
        """Whether the tasks are so small that a call for each would cost more than its nets."""
        is_small = len(examples) * self.weights.shape[1] < _PRODUCTS_IN_A_CALL * len(self.weights)
        return is_small and not any(self.classes) and len(self.weights) > _FEW_TASKS

    def values_in_one_pass(self, examples: Examples) -> np.ndarray:
        """A regression's predictions, with a copy of its task's weights for each example."""
        task, values = examples.task, padded(examples.inputs[examples.row], self.widths[0])
        for depth, layer in enumerate(self.network.layers(self.weights[task].astype(float))):
            values = self.network.activate(values, np) if depth else values
            values = np.einsum("eui,ei->eu", layer[..., :-1], values) + layer[..., -1]
        return self.shift[task] + self.scale[task] * values[:, 0]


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


class ModelStep:
    """Changes what a model sees, what it gives, or both. A subclass is stored as a model is."""

    @property
    def depends_on_task(self) -> bool:
        return False

    def inputs(self, given: np.ndarray, task: np.ndarray) -> np.ndarray:
        """`task` has an entry for each row, and matters only if the step `depends_on_task`."""
        return given

    def outputs(
        self, found: np.ndarray, given: np.ndarray, row: np.ndarray, task: np.ndarray
    ) -> np.ndarray:
        """From the model's outputs for these examples of the `given` inputs, the predictions."""
        return found

    def for_new_task(self) -> "ModelStep":
        """The same, less what it learned about single tasks."""
        return self

    def examples(self, given: Examples) -> Examples:
        """As the model is to see them, in the same order."""
        if not self.depends_on_task:
            return replace(
                given, inputs=self.inputs(given.inputs, np.zeros(len(given.inputs), int))
            )
        inputs = self.inputs(given.inputs[given.row], given.task)
        return replace(given, inputs=inputs, row=np.arange(len(given)))


@dataclass(frozen=True, eq=False)
class Prepared:
    """A model with the step that it was trained behind."""

    model: Model
    step: ModelStep

    def predict(self, inputs: np.ndarray, task: int) -> np.ndarray:
        tasks = np.full(len(inputs), task)
        found = self.model.predict(self.step.inputs(inputs, tasks), task)
        return self.step.outputs(found, inputs, np.arange(len(inputs)), tasks)

    def examples(self, given: Examples) -> Examples:
        return self.step.examples(given)


def unprepared(model: Model) -> Model:
    """The model behind all its steps."""
    return unprepared(model.model) if isinstance(model, Prepared) else model


def parts_of(model: object) -> Iterator[object]:
    """The model, and every model or step within it."""
    if isinstance(model, tuple):
        for item in model:
            yield from parts_of(item)
    elif is_dataclass(model):
        yield model
        yield from parts_of(tuple(getattr(model, one.name) for one in fields(model)))


def prepared(model: Model, steps: Sequence[ModelStep | None]) -> Model:
    """The model behind these steps, of which the first sees the encoder's inputs."""
    for step in reversed(steps):
        model = model if step is None else Prepared(model, step)
    return model
