"""A small net that learns a model's outputs: one hidden layer, read by an output for each task."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from biaslearn.data.tasks import Loss, Task
from biaslearn.errors import InputError
from biaslearn.methods.shared_layers import SharedLayers
from biaslearn.training.network import Network
from biaslearn.training.runs import Run, Schedule

HIDDEN, SYNTHETIC_ROWS, EPOCHS = 32, 20_000, 1000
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
    """It predicts with NumPy alone, and is one of the models that can be saved.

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
        place = self.tasks.index(task)
        classes, end = self.classes[place], self._ends[place]
        heads = self.heads[end - units_for(classes) : end]
        hidden = np.tanh(inputs @ self.trunk[:, :-1].T + self.trunk[:, -1])
        outputs = (hidden @ heads[:, :-1].T + heads[:, -1]).astype(np.float64)
        if not classes:
            return self.scalings[place, 0] + self.scalings[place, 1] * outputs
        shares = 1 / (1 + np.exp(-outputs.clip(-50, 50)))
        if classes == 2:
            return np.hstack([1 - shares, shares])
        return shares / shares.sum(axis=1, keepdims=True)


def fit_mimic(
    sets: dict[int, DistillationSet], hidden: int, epochs: int, rng: np.random.Generator
) -> MimicNet:
    """Train on each task's task_set, less a tenth of it that says when to stop."""
    train, stop = {}, {}
    for task, task_set in sets.items():
        order = rng.permutation(len(task_set.inputs))
        cut = max(round(_STOPPING_SHARE * len(order)), 1)
        train[task], stop[task] = task_set.at(order[cut:]), task_set.at(order[:cut])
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
    scalings = [_scaling(task_set) for task_set in train.values()]
    train_tasks, stop_tasks = (_tasks([part[t] for t in train], scalings) for part in (train, stop))
    network, method = Network(train_tasks[0].inputs.shape[1], (hidden,)), SharedLayers()
    start = method.start(rng, network, len(train_tasks), {"layers_shared": 1})
    run, fits = Run(train_tasks, stop_tasks, *start), []
    for rate, share in _STAGES:
        most = max(round(share * epochs), 1)
        schedule = Schedule(rate, most, max(most // 4, 50), 5, "loss", weight_decay, batch_width=1)
        fits += method.train(network, [run], schedule)
        run = replace(run, learned=fits[-1].learned)
    fit = min(fits, key=lambda fit: fit.score[1])
    if fit.status == "diverged":
        raise InputError("the small net's training diverged; check the rows for extreme values")

    trunks, heads = network.layers(fit.weights)
    widths = [task_set.outputs.shape[1] for task_set in train.values()]
    classes = tuple(width if width > 1 else 0 for width in widths)
    return MimicNet(tuple(train), classes, trunks[0].copy(), heads[:, 0].copy(), np.array(scalings))


def _scaling(task_set: DistillationSet) -> tuple[float, float]:
    """A constant has the scale 0, and so is predicted exactly."""
    outputs = task_set.outputs
    return (float(outputs.mean()), float(outputs.std())) if outputs.shape[1] == 1 else (0.0, 1.0)


def _tasks(sets: Sequence[DistillationSet], scalings: Sequence[tuple[float, float]]) -> list[Task]:
    tasks = []
    for task_set, (shift, scale) in zip(sets, scalings, strict=True):
        width = task_set.outputs.shape[1]
        if width == 1:
            targets = (task_set.outputs[:, 0] - shift) / (scale or 1)
            tasks.append(Task(task_set.inputs, targets, Loss.SQUARED))
        else:
            columns = task_set.outputs.T[-units_for(width) :].clip(0, 1)
            tasks += [Task(task_set.inputs, column, Loss.LOGISTIC) for column in columns]
    return tasks


def fidelity(taught: np.ndarray, learned: np.ndarray) -> dict[str, float]:
    """How near one model's outputs, [rows, 1 or classes], are to another's."""
    found = {"rms_difference": float(np.sqrt(np.mean((taught - learned) ** 2)))}
    if taught.shape[1] > 1:
        return found | {"same_class": float(np.mean(taught.argmax(1) == learned.argmax(1)))}
    return found | {"original_deviation": float(taught.std())}
