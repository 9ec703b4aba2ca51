"""What goes into the training loop and what comes out of it. Importing this needs no JAX."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from biaslearn.data.tasks import TaskSet
from biaslearn.training.network import Network

Values = Mapping[str, Any]


@dataclass(frozen=True)
class Schedule:
    """How every method is trained: full-batch steps with early stopping.

    Attributes:
        patience: stop after this many epochs with no better validation score.
        check_every: epochs between two validation scores.
        criterion: `error` ranks by validation error and breaks ties by loss; `loss` by loss alone.
        weight_decay: adds this times the mean over tasks of the squared norm of their weights.
        batch_width: runs that pure JAX trains side by side. It can change rounding, so it is part
            of a result's identity. 0 picks the width that suits the device.
        memory_mb: narrow a batch whose runs would need more than this; 0 for no limit.
        kernel: `fused`, `jax`, or `auto` for the fused one where it is built and on a CPU. A
            subclass of `Network` trains in pure JAX whatever this says.
        optimiser: `adam`, or `momentum` for gradient descent: v ← momentum · v + gradient, then
            values ← values − learning_rate · v.

    >>> from dataclasses import replace
    >>> replace(Schedule(), max_epochs=5, check_every=5).max_epochs  # five steps, then one check
    5
    """

    learning_rate: float = 0.03
    max_epochs: int = 3000
    patience: int = 1000
    check_every: int = 10
    criterion: Literal["error", "loss"] = "error"
    weight_decay: float = 0.0
    batch_width: int = 0
    memory_mb: int = 0
    kernel: Literal["auto", "fused", "jax"] = "auto"
    optimiser: Literal["adam", "momentum"] = "adam"
    momentum: float = 0.9

    def __post_init__(self) -> None:
        if self.optimiser not in ("adam", "momentum"):
            raise ValueError(f"optimiser is {self.optimiser!r}, and must be adam or momentum")
        if self.check_every < 1:
            raise ValueError(f"check_every is {self.check_every}, and must be at least 1")


class Sharing(Protocol):
    """What training asks of a method; `biaslearn.Method` says what each member means."""

    @property
    def stops_tasks_apart(self) -> bool: ...

    def __hash__(self) -> int: ...

    def overrides(self, member: str) -> bool: ...

    def common_layers(self, network: Network, fixed: Values) -> int: ...

    def weights(self, learned: Values, fixed: Values) -> Any: ...

    def penalty(self, learned: Values, fixed: Values) -> Any: ...

    def objective(self, losses: Any, learned: Values, fixed: Values) -> Any: ...

    def combine(self, gradients: Any, learned: Values, fixed: Values) -> Any: ...


def narrowed(value: Any) -> np.ndarray:
    """An array with the type that it has in training, where every float is a float32."""
    array = np.asarray(value)
    return array.astype(np.float32) if array.dtype.kind == "f" else array


class FixedArray(NamedTuple):
    """What tracing sees of a fixed array. No whole number in it has a magnitude above `largest`."""

    name: str
    shape: tuple[int, ...]
    dtype: np.dtype
    largest: int

    @classmethod
    def of(cls, name: str, value: Any) -> "FixedArray":
        array, largest = narrowed(value), 0
        if array.dtype.kind == "i":
            bits = max(int(array.max(initial=1)), -int(array.min(initial=0))).bit_length()
            largest = 256 ** math.ceil(bits / 8)  # in coarse steps, so that runs share their tape
        return cls(name, array.shape, array.dtype, largest)


class Signature(NamedTuple):
    """What tracing sees of a run. The arrays are in the order of their names."""

    n_tasks: int
    learned: tuple[tuple[str, tuple[int, ...]], ...]
    fixed: tuple[FixedArray, ...]


@dataclass(frozen=True, eq=False)
class Run:
    """One model to train.

    Attributes:
        learned: starting values of the arrays that training updates.
        fixed: arrays and numbers that the sharing reads and training leaves alone.
        task_weights: each task's factor in the training cost; by default 1 / tasks.
        stop_weights: each task's share in the validation score; by default equal among the tasks
            that have validation labels.

    >>> from biaslearn import Task
    >>> tasks = [Task(np.eye(2), np.array([0.0, 1.0]))]
    >>> Run(tasks, tasks, learned={"private": np.zeros((1, 3))}).fixed
    {}
    """

    train: TaskSet
    validation: TaskSet
    learned: Values
    fixed: Values = field(default_factory=dict)
    task_weights: Sequence[float] | None = None
    stop_weights: Sequence[float] | None = None

    def signature(self) -> Signature:
        return Signature(
            len(self.train),
            tuple((name, np.shape(self.learned[name])) for name in sorted(self.learned)),
            tuple(FixedArray.of(name, self.fixed[name]) for name in sorted(self.fixed)),
        )


@dataclass(frozen=True, eq=False)
class Fit:
    """A run at its best validation score.

    Attributes:
        weights: each task's net, [tasks, n_parameters].
        learned: the arrays that gave those weights.
        error: each task's validation error rate, or its mean squared error if it is a regression.
        loss: each task's mean validation loss. Both are 0 for a task with no validation labels.
        score: (error, loss) averaged with the run's stop weights; infinite if the run diverged.
        status: `stopped` by patience, `capped` by max_epochs, or `diverged`.

    >>> from biaslearn import SharedLayers, Task, Trial
    >>> tasks = [Task(np.eye(2), np.array([0.0, 1.0]))]
    >>> trial = Trial(tasks, tasks, {"layers_shared": 1}, seed=0)
    >>> [fit] = SharedLayers().fit(Network(2, ()), [trial], Schedule(max_epochs=100))
    >>> fit.weights.shape, fit.error.tolist(), fit.status
    ((1, 3), [0.0], 'capped')
    """

    weights: np.ndarray
    learned: dict[str, np.ndarray]
    error: np.ndarray
    loss: np.ndarray
    score: tuple[float, float]
    best_epoch: int
    epochs: int
    status: str
