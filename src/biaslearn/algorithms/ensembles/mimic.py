"""A small net that learns a model's outputs: one hidden layer, read by an output for each task."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from biaslearn.data.tasks import Loss, Task
from biaslearn.errors import InputError
from biaslearn.methods.shared_layers import SharedLayers
from biaslearn.training.network import Network
from biaslearn.training.runs import Run, Schedule

HIDDEN, SYNTHETIC_ROWS, EPOCHS = 32, 20_000, 1000
TIMED_ROWS = 1000
# Each stage's learning rate, and its share of the epochs.
_STAGES = ((0.03, 0.8), (0.005, 0.2))
_STOPPING_SHARE = 0.1
_WEIGHT_DECAY = 2e-5


@dataclass(frozen=True, eq=False)
class DistillationSet:
    """One task's encoded rows, and a model's values [rows, 1] or probabilities [rows, classes]."""

    inputs: np.ndarray
    outputs: np.ndarray

    def at(self, rows: np.ndarray) -> "DistillationSet":
        return DistillationSet(self.inputs[rows], self.outputs[rows])


def units_for(classes: int) -> int:
    """The outputs of a task: one for a value or for two classes, and else one a class."""
    return classes if classes > 2 else 1


@dataclass(frozen=True, eq=False)
class MimicNet:
    """A trained mimic net. It predicts with NumPy alone, and can be saved.

    Attributes:
        tasks, classes: the tasks that it predicts, and the classes of each; 0 for a regression.
        trunk: [hidden, inputs + 1], with the bias last.
        heads: [outputs, hidden + 1], task by task.
        scalings: [tasks, 2], the shift and scale that take a regression back to its units.
    """

    tasks: tuple[int, ...]
    classes: tuple[int, ...]
    trunk: np.ndarray
    heads: np.ndarray
    scalings: np.ndarray

    @cached_property
    def _ends(self) -> list[int]:
        return np.cumsum([units_for(classes) for classes in self.classes]).tolist()

    def predict(self, inputs: np.ndarray, task: int) -> np.ndarray:
        index = self.tasks.index(task)
        classes, end = self.classes[index], self._ends[index]
        heads = self.heads[end - units_for(classes) : end]
        hidden = np.tanh(inputs @ self.trunk[:, :-1].T + self.trunk[:, -1])
        outputs = (hidden @ heads[:, :-1].T + heads[:, -1]).astype(np.float64)
        if not classes:
            return self.scalings[index, 0] + self.scalings[index, 1] * outputs
        shares = 1 / (1 + np.exp(-outputs.clip(-50, 50)))
        if classes == 2:
            return np.hstack([1 - shares, shares])
        return shares / shares.sum(axis=1, keepdims=True)


def fit_mimic(
    sets: dict[int, DistillationSet], hidden: int, epochs: int, rng: np.random.Generator
) -> MimicNet:
    """Train on each task's set, less a tenth of it that says when to stop."""
    train, stop = {}, {}
    for task, labelled in sets.items():
        order = rng.permutation(len(labelled.inputs))
        cut = max(round(_STOPPING_SHARE * len(order)), 1)
        train[task], stop[task] = labelled.at(order[cut:]), labelled.at(order[:cut])
    return fit_net(train, stop, hidden, epochs, rng, _WEIGHT_DECAY)


def fit_net(
    train: dict[int, DistillationSet],
    stop: dict[int, DistillationSet],
    hidden: int,
    epochs: int,
    rng: np.random.Generator,
    weight_decay: float,
) -> MimicNet:
    """The training loop sees each output as a task of its own, with the first layer shared."""
    scalings = [_scaling(labelled) for labelled in train.values()]
    train_tasks, stop_tasks = (_tasks([part[t] for t in train], scalings) for part in (train, stop))
    network, method = Network(train_tasks[0].inputs.shape[1], (hidden,)), SharedLayers()
    start = method.start(rng, network, len(train_tasks), {"layers_shared": 1})
    run, fits = Run(train_tasks, stop_tasks, *start), []
    for rate, share in _STAGES:
        most = max(round(share * epochs), 1)
        schedule = Schedule(
            learning_rate=rate,
            max_epochs=most,
            patience=max(most // 4, 50),
            check_every=5,
            criterion="loss",
            weight_decay=weight_decay,
            batch_width=1,
        )
        fits += method.train(network, [run], schedule)
        run = replace(run, learned=fits[-1].learned)
    fit = min(fits, key=lambda fit: fit.score[1])
    if fit.status == "diverged":
        raise InputError("the small net's training diverged; check the rows for extreme values")

    trunks, heads = network.layers(fit.weights)
    widths = [labelled.outputs.shape[1] for labelled in train.values()]
    classes = tuple(width if width > 1 else 0 for width in widths)
    return MimicNet(tuple(train), classes, trunks[0].copy(), heads[:, 0].copy(), np.array(scalings))


def _scaling(labelled: DistillationSet) -> tuple[float, float]:
    """A constant has the scale 0, and so is predicted exactly."""
    outputs = labelled.outputs
    return (float(outputs.mean()), float(outputs.std())) if outputs.shape[1] == 1 else (0.0, 1.0)


def _tasks(sets: Sequence[DistillationSet], scalings: Sequence[tuple[float, float]]) -> list[Task]:
    tasks = []
    for labelled, (shift, scale) in zip(sets, scalings, strict=True):
        width = labelled.outputs.shape[1]
        if width == 1:
            targets = (labelled.outputs[:, 0] - shift) / (scale or 1)
            tasks.append(Task(labelled.inputs, targets, Loss.SQUARED))
        else:
            columns = labelled.outputs.T[-units_for(width) :].clip(0, 1)
            tasks += [Task(labelled.inputs, column, Loss.LOGISTIC) for column in columns]
    return tasks


def fidelity(original: np.ndarray, mimicked: np.ndarray) -> dict[str, float]:
    """How near one model's outputs, [rows, 1 or classes], are to another's."""
    found = {"rms_difference": float(np.sqrt(np.mean((original - mimicked) ** 2)))}
    if original.shape[1] > 1:
        return found | {"same_class": float(np.mean(original.argmax(1) == mimicked.argmax(1)))}
    return found | {"original_deviation": float(original.std())}


def seconds_a_call(function: Callable[..., Any], *arguments: Any) -> float:
    """What a prediction costs: its CPU time, over enough calls for the clock to show it."""
    began, calls = time.process_time(), 0
    while (spent := time.process_time() - began) < 0.02 or not calls:
        function(*arguments)
        calls += 1
    return spent / calls
