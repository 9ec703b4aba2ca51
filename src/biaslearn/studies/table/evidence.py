"""What the test rows said, as stored: all that the verdict and the report are made from."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Final, NotRequired, TypedDict

import numpy as np

from biaslearn.files import read_json, write_json
from biaslearn.stats.paired import block_bootstrap, corrected_resampled_t, paired_t
from biaslearn.stats.result import Comparison, t_test
from biaslearn.tabular.metrics import METRICS, Metric

# Version 2 weighted the counts, and added the scheme `holdout` and these keys of `about`:
# `by_task`, `horizon`, `model`, `new_tasks`, `time_limit` and `weight`.
# Version 3 added `targets`, `task_column`, `options` and `dependence`.
FORMAT_VERSION = 3
FILE_NAME = "evidence.json"
MIN_ROWS_TO_JUDGE, MIN_OUTSIDE_COMMONEST_CLASS = 10, 3
TOO_SMALL = "too small to judge"
# Each tested row also trains the other folds' models, so its task's gain varies more than
# independent rows would make it. This factor keeps the test's level; see docs/statistics.md.
REUSE_OF_ROWS = 1.5
_NAN = float("nan")

# A procedure takes, on each split, the method of these sides that does best in validation.
BEST_SEPARATE, BEST_SHARING, RECOMMENDED = "best_separate", "best_sharing", "recommended"
PROCEDURES = {
    BEST_SEPARATE: ("separate",),
    BEST_SHARING: ("sharing",),
    RECOMMENDED: ("separate", "sharing"),
}
# Selected from every candidate on request; it takes no part in the verdict.
ENSEMBLE: Final = "ensemble"

# One task, several, or None for all.
Tasks = int | list[int] | None


def variant_name(column: str, role: str) -> str:
    """What the recommended procedure is called when a doubtful column has another role."""
    return f"{column} as {role}" if role != "unused" else f"{column} unused"


class MethodFacts(TypedDict):
    """`settings` are those chosen on all rows."""

    side: str
    summary: str
    settings: Mapping[str, Any]


class TaskFacts(TypedDict):
    """What a task's own test rows say; see `scoring.task_facts`."""

    units: int
    std_error: float | None
    rarer: int | None


class ModelFacts(TypedDict):
    """The saved model as `tabular.inspection` describes it.

    `holds` says, for each model's file that has any, which of the user's data is in it.
    """

    importance: list[tuple[str, float | None]]
    differences: list[dict[str, Any]]
    classes: Sequence[str]
    reliability: dict[str, list[float]]
    holds: NotRequired[dict[str, str]]


class Dependence(TypedDict):
    """What the table itself showed about its rows; see `data.dependence.choice.SplitChoice`."""

    reason: str | None
    columns: Sequence[str]
    copies: int
    known: Sequence[str]
    is_grouped: bool


class About(TypedDict):
    """The facts that are stored beside the sums. An older file lacks those not required."""

    # The table.
    data: str
    test: str | None
    rows: int
    features: list[str]
    kind: str
    wide: bool
    targets: NotRequired[list[str]]
    task_column: NotRequired[str | None]
    options: NotRequired[list[str]]
    tasks: dict[str, int]
    main: int | None
    dropped: dict[str, str]
    warnings: list[str]
    notes: list[str]
    # How it was split and scored.
    metric: str
    equal_tasks: bool
    scheme: str
    in_time: bool
    group: str | None
    time: str | None
    dependence: NotRequired[Dependence]
    horizon: NotRequired[dict[str, Any] | None]
    weight: NotRequired[str | None]
    folds: int
    repeats: int
    budget: dict[str, Any]
    time_limit: NotRequired[dict[str, Any]]
    # What was tried and chosen.
    methods: dict[str, MethodFacts]
    skipped: dict[str, str]
    choices: list[dict[str, str]]
    final_choices: dict[str, str]
    roles: dict[str, str]
    ensemble: NotRequired[dict[str, Any]]
    # What was measured besides the sums.
    fold_of_part: list[int]
    by_task: NotRequired[list[TaskFacts]]
    model: NotRequired[ModelFacts]
    new_tasks: NotRequired[dict[Any, Any]]


@dataclass(frozen=True, eq=False)
class Evidence:
    """Sums of the metric's values over the parts of the test.

    Attributes:
        about: facts of the table, the protocol and the choices.
        totals: for each method or procedure, [parts, tasks].
        counts: the examples in those sums, or their weight, [parts, tasks].
    """

    about: About
    totals: dict[str, np.ndarray]
    counts: np.ndarray

    @property
    def metric(self) -> Metric:
        return METRICS[self.about["metric"]]

    def score(self, name: str, task: Tasks = None) -> float:
        """The mean over folds in cross-validation, and else the score of all test rows."""
        series = self._series(name, task)
        return float(series.mean()) if len(series) else _NAN

    def compare(self, first: str, second: str, task: Tasks = None) -> Comparison:
        """First minus second, two-sided, by the test that suits how the rows were split."""
        ours, theirs = self._series(first, task), self._series(second, task)
        if len(ours) < 2:
            difference = self.score(first, task) - self.score(second, task)
            undefined = (_NAN, _NAN, _NAN, _NAN, _NAN)
            return Comparison("two-sided", difference, *undefined, "too few test rows for a test")
        if self.about["scheme"] == "cross_validation":
            return corrected_resampled_t(ours, theirs, test_to_train=1 / (self.about["folds"] - 1))
        return (block_bootstrap if self.about["in_time"] else paired_t)(ours, theirs)

    def gain(self, test: Comparison) -> tuple[float, float, float]:
        """How much better the first of a test is, and the ends of the interval."""
        sign = -self.metric.sign
        low, high = (test.ci_low, test.ci_high)[::sign]
        return sign * test.mean_difference + 0.0, sign * low + 0.0, sign * high + 0.0

    def compare_sharing(self, task: int) -> Comparison:
        """The sharing procedure minus the separate one on one task, from its distinct rows."""
        test = self.compare(BEST_SHARING, BEST_SEPARATE, task)
        facts = self._facts(task)
        few_of_a_class = facts["rarer"] is not None and facts["rarer"] < MIN_OUTSIDE_COMMONEST_CLASS
        if facts["units"] < MIN_ROWS_TO_JUDGE or few_of_a_class:
            return Comparison("two-sided", test.mean_difference, *(_NAN,) * 5, TOO_SMALL)
        if self.about["scheme"] != "cross_validation" or not test.std_error > 0:
            return test
        if "by_task" in self.about:
            error, df = self.task_error(task)[0], facts["units"] - 1.0
        else:
            # Version 1 has only the folds' scores. Repeating the folds adds no evidence on a task.
            folds, parts = self.about["folds"], test.df + 1
            one_pass = (1 / min(folds, parts) + 1 / (folds - 1)) / (1 / parts + 1 / (folds - 1))
            error, df = test.std_error * math.sqrt(one_pass), min(folds, parts) - 1
        return t_test(test.mean_difference, error, df, "two-sided") if error > 0 else test

    def task_error(self, task: int) -> tuple[float, int]:
        """The standard error of a task's gain however few its rows, and its number of units."""
        facts = self._facts(task)
        if self.about["scheme"] == "cross_validation" and facts["std_error"] is not None:
            return facts["std_error"] * math.sqrt(REUSE_OF_ROWS), facts["units"]
        return self.compare(BEST_SHARING, BEST_SEPARATE, task).std_error, facts["units"]

    def _facts(self, task: int) -> TaskFacts:
        if "by_task" in self.about:
            return self.about["by_task"][task]
        units = int(self.counts[:, task].sum() / self.about["repeats"])
        return {"units": units, "std_error": None, "rarer": None}

    def _series(self, name: str, task: Tasks) -> np.ndarray:
        """A value for each part that has examples, whose mean is the score."""
        columns = slice(None) if task is None else np.atleast_1d(task)
        scored = self.counts[:, columns].any(axis=1)
        totals, counts = self.totals[name][:, columns][scored], self.counts[:, columns][scored]

        def score(totals: np.ndarray, counts: np.ndarray) -> np.ndarray:
            return self.metric.overall(totals, counts, self.about["equal_tasks"])

        if self.about["scheme"] == "cross_validation" or len(counts) < 2:
            return score(totals, counts)
        return _pseudo_values(score, totals, counts)

    def save(self, folder: Path) -> None:
        totals = {name: values.tolist() for name, values in self.totals.items()}
        content = {"about": self.about, "totals": totals, "counts": self.counts.tolist()}
        write_json(folder / FILE_NAME, {"format_version": FORMAT_VERSION, **content})

    @classmethod
    def load(cls, folder: Path) -> "Evidence":
        content = read_json(folder / FILE_NAME, FORMAT_VERSION)
        totals = {name: np.array(values) for name, values in content["totals"].items()}
        return cls(content["about"], totals, np.array(content["counts"]))


def _pseudo_values(
    score: Callable[[np.ndarray, np.ndarray], np.ndarray], totals: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """The jackknife's share of each part in a score that is not a plain mean, such as RMSE."""
    all_totals, all_counts = totals.sum(axis=0), counts.sum(axis=0)
    without = score(all_totals - totals, all_counts - counts)
    return score(all_totals, all_counts) + (len(counts) - 1) * (without.mean() - without)
