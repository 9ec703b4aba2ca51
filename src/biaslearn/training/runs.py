"""What goes into the training loop and what comes out of it. Importing this needs no JAX."""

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
        kernel: `fused`, `jax`, or `auto` for the fused one where it is built and on a CPU.
        optimiser: `adam`, or `momentum` for gradient descent: v ← momentum · v + gradient, then
            values ← values − learning_rate · v.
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
    """The map P = f(shared, private) and its penalty, as pure JAX functions of one run."""

    @property
    def stops_tasks_apart(self) -> bool: ...

    def __hash__(self) -> int: ...

    def common_layers(self, network: Network, fixed: Values) -> int: ...

    def weights(self, learned: Values, fixed: Values) -> Any: ...

    def penalty(self, learned: Values, fixed: Values) -> Any: ...


def check_weights(sharing: Sharing, found: tuple[int, ...], wanted: tuple[int, ...]) -> None:
    if found != wanted:
        name = type(sharing).__name__
        raise ValueError(f"{name}.weights gives {found}, where [tasks, n_parameters] is {wanted}")


class Signature(NamedTuple):
    """What tracing sees of a run: its arrays' names, in order, their shapes and their types."""

    n_tasks: int
    learned: tuple[tuple[str, tuple[int, ...]], ...]
    fixed: tuple[tuple[str, tuple[int, ...], np.dtype], ...]


@dataclass(frozen=True, eq=False)
class Run:
    """One model to train.

    Attributes:
        learned: starting values of the arrays that training updates.
        fixed: arrays and numbers that the sharing reads and training leaves alone.
        task_weights: each task's factor in the training cost; by default 1 / tasks.
        stop_weights: each task's share in the validation score; by default equal among the tasks
            that have validation labels.
    """

    train: TaskSet
    validation: TaskSet
    learned: Values
    fixed: Values = field(default_factory=dict)
    task_weights: Sequence[float] | None = None
    stop_weights: Sequence[float] | None = None

    def signature(self) -> Signature:
        fixed = [(name, np.asarray(self.fixed[name])) for name in sorted(self.fixed)]
        return Signature(
            len(self.train),
            tuple((name, np.shape(self.learned[name])) for name in sorted(self.learned)),
            tuple((name, array.shape, array.dtype) for name, array in fixed),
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
    """

    weights: np.ndarray
    learned: dict[str, np.ndarray]
    error: np.ndarray
    loss: np.ndarray
    score: tuple[float, float]
    best_epoch: int
    epochs: int
    status: str
