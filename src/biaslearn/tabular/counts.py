"""Counts: an exposure, the log link, and predictions that are never negative."""

from dataclasses import dataclass, replace

import numpy as np

from biaslearn.data.problem.counts import are_counts
from biaslearn.tabular.examples import Examples
from biaslearn.tabular.models import ModelStep

# The least prediction, as a share of the mean or of 1. A mean of 0 would rule out any event.
_FLOOR = 0.01
# Beyond this many times the highest training value, the exponential goes on as a straight line.
_EXPONENTIAL_RANGE = 10
# Whole numbers that are less skewed, such as marks in a test, have nothing to gain from a log link.
_MIN_SKEW = 0.3


@dataclass(frozen=True, eq=False)
class Counts(ModelStep):
    """The inner model predicts a rate, or its logarithm; the count is the rate times the exposure.

    It learns count / exposure with the exposure as a weight. Under the Poisson deviance that is the
    same as an offset of log(exposure), and it works for every learner.

    Attributes:
        exposure: the last input holds it.
        floors: [tasks], the least rate; minus infinity for a task that has no counts.
        log_ceilings: [tasks], where the exponential turns straight; None without the log link.
    """

    exposure: bool
    floors: np.ndarray
    log_ceilings: np.ndarray | None = None

    @classmethod
    def of(cls, train: Examples, log_link: bool = False) -> "Counts | None":
        """None if no task's labels are counts."""
        if not (is_count := count_tasks(train)).any():
            return None
        rates = cls(train.input_kinds.exposure, np.empty(0)).examples(train)
        means, highest = rates.task_means(rates.targets), np.ones(len(is_count))
        np.maximum.at(highest, rates.task, rates.targets)
        if not train.layout.wide:
            means[:], highest[:] = np.average(rates.targets, weights=rates.weights), highest.max()
        floors = np.where(is_count, _FLOOR * np.clip(means, _FLOOR, 1), -np.inf)
        ceilings = np.log(_EXPONENTIAL_RANGE * highest) if log_link else None
        return cls(train.input_kinds.exposure, floors, ceilings)

    def inputs(self, given: np.ndarray, task: np.ndarray) -> np.ndarray:
        if not self.exposure:
            return given
        # Every learner needs an input, so a table with no feature but the exposure gets zeros.
        return np.ascontiguousarray(given[:, :-1]) if given.shape[1] > 1 else np.zeros_like(given)

    def for_new_task(self) -> "Counts":
        return replace(self, floors=self.floors.min(keepdims=True))

    def examples(self, given: Examples) -> Examples:
        layout = replace(given.layout, log_link=self.log_ceilings is not None)
        if not self.exposure:
            return replace(given, layout=layout)
        exposure = given.inputs[given.row, -1].astype(float)
        return replace(
            given,
            layout=layout,
            inputs=self.inputs(given.inputs, given.task),
            targets=given.targets / exposure,
            weights=given.weight * exposure,
            input_kinds=replace(given.input_kinds, exposure=False),
        )

    def outputs(
        self, found: np.ndarray, given: np.ndarray, row: np.ndarray, task: np.ndarray
    ) -> np.ndarray:
        if self.log_ceilings is None:
            rates = np.maximum(found[:, 0], self.floors[task])
        else:
            capped = np.minimum(found[:, 0], self.log_ceilings[task], dtype=float)
            rates = np.maximum(
                np.exp(capped) * (1 + (found[:, 0] - capped)), _FLOOR * self.floors[task]
            )
        return np.column_stack([rates * given[row, -1] if self.exposure else rates, found[:, 1:]])


def count_tasks(train: Examples) -> np.ndarray:
    """Which tasks have counts for labels. In a long table all do, or none."""
    layout = train.layout
    may_count = np.equal(layout.classes, 0) & [
        one is not False for one in layout.is_count or [None]
    ]
    if not layout.wide:
        return may_count & are_counts(train.targets)
    return may_count & [are_counts(train.targets[span]) for span in train.spans]


def links_to_try(train: Examples) -> list[str]:
    """The log link alone if the user said that the targets are counts; both if they may be."""
    if not (present := train.counts > 0).any() or not count_tasks(train)[present].all():
        return ["identity"]
    layout, targets = train.layout, train.targets
    if layout.is_count and all(layout.is_count[task] for task in np.flatnonzero(present)):
        return ["log"]
    centred = targets - (train.task_means(targets)[train.task] if layout.wide else targets.mean())
    is_skewed = np.mean(centred**3) > _MIN_SKEW * np.mean(centred**2) ** 1.5
    return ["identity", "log"] if is_skewed else ["identity"]
