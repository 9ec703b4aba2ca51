"""The interface of a family of related tasks."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal

import numpy as np

TaskKind = Literal["regression", "binary"]


class TaskFamily:
    """A generator of related tasks, which a study names under `family`.

    Take all random numbers from the `rng` that is passed in, so that every job of a study draws
    the same examples.

    Attributes:
        name: what study files call it.
        kind: `regression`, or `binary` for the labels 0 and 1.

    Examples:
        >>> import numpy as np
        >>> from biaslearn import TaskFamily
        >>> class Lines(TaskFamily):
        ...     name = "lines"
        ...     kind = "regression"
        ...
        ...     def tasks(self, rng, n):
        ...         return rng.normal(size=n)  # A task is a slope.
        ...
        ...     def inputs(self, rng, n):
        ...         return rng.uniform(-1, 1, (n, 2))
        ...
        ...     def labels(self, task, inputs, rng):
        ...         return task * inputs[:, 0]
        >>> family, rng = Lines(), np.random.default_rng(0)
        >>> family.labels(family.tasks(rng, 3)[0], family.inputs(rng, 5), rng).shape
        (5,)
    """

    name: ClassVar[str]
    kind: ClassVar[TaskKind]

    def tasks(self, rng: np.random.Generator, n: int) -> Sequence[Any]:
        """Draw `n` objects of any type, one for each task."""
        raise NotImplementedError

    def inputs(self, rng: np.random.Generator, n: int) -> np.ndarray:
        """Draw `n` examples, [n, features], in random order and of about unit scale.

        The study cuts them into its data sets.
        """
        raise NotImplementedError

    def labels(self, task: Any, inputs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """One task's label for each row of `inputs`, [n]."""
        raise NotImplementedError

    def task_names(self, tasks: Sequence[Any]) -> Sequence[str]:
        """Optional: a distinct name for each task, as scores.csv is to show it."""
        return [f"task_{number}" for number in range(1, len(tasks) + 1)]

    def task_inputs(self, tasks: Sequence[Any], inputs: np.ndarray) -> Sequence[np.ndarray]:
        """Optional: what each task's net is given in place of `inputs`, in the same shape."""
        return [inputs] * len(tasks)
