"""The interface of a way of sharing: each task's weights are P_i = f(shared, private_i)."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from biaslearn.data.tasks import TaskSet
from biaslearn.selection import Settings
from biaslearn.training.network import Network
from biaslearn.training.runs import Fit, Run, Schedule, Values

if TYPE_CHECKING:
    import jax.numpy as jnp
else:

    class _LazyJnp:
        """`jax.numpy`, imported on first use, so that listing candidates needs no JAX."""

        def __getattr__(self, name: str) -> Any:
            if name.startswith("__"):
                raise AttributeError(name)
            return getattr(import_module("jax.numpy"), name)

    jnp = _LazyJnp()

__all__ = ["Method", "Settings", "Start", "TableGrid", "Trial", "jnp"]

Start = tuple[Values, Values]


@dataclass(frozen=True, eq=False)
class Trial:
    """One candidate to train on one set of tasks.

    Attributes:
        settings: one of the method's candidates.
        seed: of the random start.
        separate_weights: the separately trained nets, [tasks, n_parameters], for a method that
            starts from them.
        task_weights, stop_weights: see `Run`.

    >>> from biaslearn import Task
    >>> tasks = [Task(np.eye(2), np.array([0.0, 1.0]))]
    >>> Trial(tasks, tasks, settings={}, seed=0).run({"private": np.zeros((1, 3))}, {}).fixed
    {}
    """

    train: TaskSet
    validation: TaskSet
    settings: Settings
    seed: int
    separate_weights: np.ndarray | None = None
    task_weights: Sequence[float] | None = None
    stop_weights: Sequence[float] | None = None

    def run(self, learned: Values, fixed: Values) -> Run:
        """A run on this trial's tasks, from these starting values."""
        return Run(
            self.train, self.validation, learned, fixed, self.task_weights, self.stop_weights
        )


@dataclass(frozen=True)
class TableGrid:
    """How `compare` tunes a method on a user's table, where the study's grid would not suit.

    Attributes:
        changes: to the method's grid, given the examples, the tasks, and whether to be quick.
        private: 1 if all weights are private and 0 if all are shared. Decay grows by the number
            of tasks to this power, since the loop averages it over the tasks.
        needs_hidden: it would share nothing, or everything, in a net with no hidden layer.
        decays: c adds c times the squared weights to the loss summed over rows, as ridge does.
            These suit up to 30 inputs, and grow in proportion beyond.
        job: methods with the same label train in one process; by default each has its own.

    >>> tuning = TableGrid(lambda examples, tasks, quick: {"strengths": [10 / examples]})
    >>> tuning.changes(50, 3, True)
    {'strengths': [0.2]}
    """

    changes: Callable[[float, int, bool], Mapping[str, Any]] = lambda examples, tasks, quick: {}
    private: float = 0.5
    needs_hidden: bool = False
    decays: tuple[float, ...] = (30.0, 3.0, 0.1)
    job: str = ""


class Method:
    """A way of sharing. Subclasses hold no state: a candidate's numbers travel in `fixed`.

    Attributes:
        name: what study files and tables call it.
        summary, table_grid: what `compare` says of it, and how it tunes it. Neither is inherited.
        grid: the default value of each key that a study may set under `grids`.
        grid_schema: JSON Schema for those keys, where "like the default" is not strict enough.
        trains_apart: every task is a run of its own, and chooses its own candidate.
        starts_from_separate: trials carry `separate_weights`, and use the architecture that did
            best in separate training.
        stops_tasks_apart: each task stops early on its own score while the others train on.

    >>> class OneNet(Method):
    ...     name = "one_net"
    ...
    ...     def start(self, rng, network, n_tasks, settings):
    ...         return {"net": network.random_weights(rng)}, {"copies": np.ones((n_tasks, 1))}
    ...
    ...     def weights(self, learned, fixed):
    ...         return fixed["copies"] * learned["net"]
    >>> OneNet().weights(*OneNet().start(np.random.default_rng(0), Network(2, ()), 4, {})).shape
    (4, 3)
    """

    name: ClassVar[str]
    summary: ClassVar[str] = "nets that share"
    table_grid: ClassVar[TableGrid] = TableGrid()
    grid: ClassVar[Mapping[str, Any]] = {}
    grid_schema: ClassVar[Mapping[str, Any]] = {}
    trains_apart: ClassVar[bool] = False
    starts_from_separate: ClassVar[bool] = False
    stops_tasks_apart: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        for attribute in ("summary", "table_grid"):
            if attribute not in vars(cls):
                setattr(cls, attribute, getattr(Method, attribute))
        if "weights" in vars(cls) and "common_layers" not in vars(cls):
            cls.common_layers = Method.common_layers  # type: ignore[method-assign]

    def candidates(self, grid: Settings, network: Network, n_tasks: int) -> Sequence[Settings]:
        """The settings to try, as JSON numbers or text; none where the method cannot apply."""
        return [{}]

    def network(self, base: Network, n_tasks: int, settings: Settings) -> Network:
        """Each task's network, in place of `base`: another perceptron, or a subclass of `Network`.

        `candidates` is given `base`; `start`, `common_layers` and `fit` are given this one.
        """
        return base

    def start(
        self, rng: np.random.Generator, network: Network, n_tasks: int, settings: Settings
    ) -> Start:
        """Two dicts of NumPy values: those that training learns, and those that stay fixed."""
        raise NotImplementedError

    def weights(self, learned: Values, fixed: Values) -> Any:
        """Every task's weights, [tasks, n_parameters], in JAX."""
        raise NotImplementedError

    def penalty(self, learned: Values, fixed: Values) -> Any:
        """What is added to the mean loss, in JAX."""
        return 0.0

    def objective(self, losses: Any, learned: Values, fixed: Values) -> Any:
        """The one number to minimise, beside the penalty, in JAX.

        Args:
            losses: each task's mean training loss, [tasks]; 0 for a task with no examples. Where
                tasks weigh unequally, each one's gradient is then scaled by its relative weight.
            fixed: if it has an `epoch`, that is here the number of steps taken so far.
        """
        return losses.mean()

    def combine(self, gradients: Any, learned: Values, fixed: Values) -> Any:
        """What takes the place of the objective's gradient by each task's weights, in JAX.

        The result goes back through `weights`, which adds up the rows of whatever tasks share.
        The penalty and the weight decay are added afterwards.

        Args:
            gradients: [tasks, n_parameters], as the result is.
            fixed: as for `objective`.
        """
        return gradients

    def common_layers(self, network: Network, fixed: Values) -> int:
        """How many of the first layers `weights` gives alike to all tasks, whatever is learned.

        The fused kernel computes these once for tasks that have the same inputs. A subclass with
        `weights` of its own does not inherit this.
        """
        return 0

    def fit(self, network: Network, trials: Sequence[Trial], schedule: Schedule) -> list[Fit]:
        """Train each trial. A method with rounds or stages overrides this and calls `train`.

        Args:
            network: what `self.network` gave for the trials' settings.
        """
        runs = []
        for trial in trials:
            rng = np.random.default_rng(trial.seed)
            runs.append(trial.run(*self.start(rng, network, len(trial.train), trial.settings)))
        return self.train(network, runs, schedule)

    def train(self, network: Network, runs: Sequence[Run], schedule: Schedule) -> list[Fit]:
        """One pass of the training loop under this method, with one Fit for each run."""
        from biaslearn.training.trainer import train

        return train(self, network, runs, schedule)

    def overrides(self, member: str) -> bool:
        """Whether this method has a `member` of its own, in place of the default."""
        return getattr(type(self), member) is not getattr(Method, member)

    # Instances of one class are interchangeable, so they share compiled programs.
    def __eq__(self, other: object) -> bool:
        return type(self) is type(other)

    def __hash__(self) -> int:
        return hash(type(self))
