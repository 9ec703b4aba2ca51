"""Encoded rows and their labels, in one form for long and wide tables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from biaslearn.data.encoding import InputKinds


@dataclass(frozen=True)
class Layout:
    """What the tasks are.

    Attributes:
        classes: each task's number of classes; 0 for a regression.
        wide: the tasks are different columns of the same rows, and so may differ in units.
        main: the one task that is judged, if the others are only there to help it.
        equal_tasks: each task counts the same in the score, instead of each row.
        labels: each task's classes as the user has them, for a user's own estimator.
        is_count: for each task, whether the user said that its labels are counts. None, or no
            entries, leaves that to the labels.
        log_link: a learner is to fit the logarithm of each real target's mean.
    """

    classes: tuple[int, ...]
    wide: bool = False
    main: int | None = None
    equal_tasks: bool = False
    labels: tuple[tuple[str | float, ...], ...] = ()
    is_count: tuple[bool | None, ...] = ()
    log_link: bool = False

    @property
    def n_tasks(self) -> int:
        return len(self.classes)

    @property
    def width(self) -> int:
        """The columns of a prediction: one for a value, or one for each class."""
        return max(1, *self.classes)

    @property
    def judged(self) -> list[int]:
        return list(range(self.n_tasks)) if self.main is None else [self.main]


@dataclass(frozen=True, eq=False)
class Examples:
    """An example is one task's label of one row. They are sorted by task, then by row.

    Attributes:
        inputs: finite numbers, [rows, features].
        row, task: [examples].
        targets: [examples], a value or a class's index; NaN in rows that are to be tested on.
        weights: [examples], above 0 and about 1 on average; None if all count the same.
        times: [examples], if the rows are in time.
        input_kinds: which inputs are not plain numbers.
    """

    layout: Layout
    inputs: np.ndarray
    row: np.ndarray
    task: np.ndarray
    targets: np.ndarray
    weights: np.ndarray | None = None
    times: np.ndarray | None = None
    input_kinds: InputKinds = InputKinds()  # noqa: RUF009 - it is frozen

    def __len__(self) -> int:
        return len(self.row)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.task, minlength=self.layout.n_tasks)

    @cached_property
    def weight(self) -> np.ndarray:
        """Each example's weight, which is 1 if none were given."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @cached_property
    def mass(self) -> np.ndarray:
        """Each task's summed weights."""
        return np.bincount(self.task, self.weight, self.layout.n_tasks).astype(float)

    def weights_at(self, chosen: np.ndarray | slice) -> np.ndarray | None:
        return None if self.weights is None else self.weights[chosen]

    @cached_property
    def spans(self) -> list[slice]:
        """Where each task's examples lie."""
        ends = np.cumsum(self.counts).tolist()
        return [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]

    def of(self, task: int) -> tuple[np.ndarray, np.ndarray]:
        """One task's inputs and targets."""
        rows = self.row[self.spans[task]]
        inputs = self.inputs if len(rows) == len(self.inputs) else self.inputs[rows]
        return inputs, self.targets[self.spans[task]]

    def where(self, keep: np.ndarray) -> "Examples":
        """The examples at which `keep` is true, with only the rows that they use."""
        rows, row = np.unique(self.row[keep], return_inverse=True)
        return replace(
            self,
            inputs=self.inputs[rows],
            row=row,
            task=self.task[keep],
            targets=self.targets[keep],
            weights=self.weights_at(keep),
            times=None if self.times is None else self.times[keep],
        )

    def with_tasks(
        self, tasks: Sequence[int], main: int | None = None
    ) -> tuple["Examples", np.ndarray]:
        """The examples of these tasks, renumbered in this order, and their indices here."""
        taken = np.concatenate([np.arange(len(self))[self.spans[task]] for task in tasks])
        classes = tuple(self.layout.classes[task] for task in tasks)
        labels = self.layout.labels and tuple(self.layout.labels[task] for task in tasks)
        rows, row = np.unique(self.row[taken], return_inverse=True)
        task = np.repeat(np.arange(len(tasks)), self.counts[list(tasks)])
        is_count = self.layout.is_count and tuple(self.layout.is_count[task] for task in tasks)
        layout = replace(self.layout, classes=classes, labels=labels, is_count=is_count, main=main)
        targets, weights = self.targets[taken], self.weights_at(taken)
        found = Examples(layout, self.inputs[rows], row, task, targets, weights)
        return replace(found, input_kinds=self.input_kinds), taken

    @property
    def n_plain(self) -> int:
        return self.input_kinds.n_plain(self.inputs)

    @property
    def code_columns(self) -> range:
        return range(self.n_plain, self.n_plain + self.input_kinds.n_codes)

    def without_codes(self) -> "Examples":
        """With the plain inputs alone."""
        kinds = InputKinds(self.input_kinds.categories)
        return replace(self, inputs=self.inputs[:, : self.n_plain], input_kinds=kinds)

    def judged(self) -> "Examples":
        return self if self.layout.main is None else self.where(self.task == self.layout.main)

    def task_means(self, values: np.ndarray) -> np.ndarray:
        """The mean of each task's values, or 0 for a task with no examples."""
        totals = np.bincount(self.task, self.weight * values, self.layout.n_tasks)
        return totals / np.where(self.counts > 0, self.mass, 1)


def mean_and_variance(values: np.ndarray, weights: np.ndarray | None) -> tuple[float, float]:
    mean = np.average(values, weights=weights)
    return mean, np.average((values - mean) ** 2, weights=weights)
