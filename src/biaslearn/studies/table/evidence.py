"""What the test rows said, as stored: all that the verdict and the report are made from."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from biaslearn.files import read_json, write_json
from biaslearn.stats.paired import block_bootstrap, corrected_resampled_t, paired_t
from biaslearn.stats.result import Comparison
from biaslearn.tabular.metrics import METRICS, Metric

FORMAT_VERSION = 1
FILE_NAME = "evidence.json"
_NAN = float("nan")


@dataclass(frozen=True, eq=False)
class Evidence:
    """Sums of the metric's values over the parts of the test.

    Attributes:
        about: JSON facts of the table, the protocol and the choices; see `collect.py`.
        totals: for each method or procedure, [parts, tasks].
        counts: the examples in those sums, [parts, tasks].
    """

    about: dict[str, Any]
    totals: dict[str, np.ndarray]
    counts: np.ndarray

    @property
    def metric(self) -> Metric:
        return METRICS[self.about["metric"]]

    def score(self, name: str, task: int | None = None) -> float:
        """The mean over folds in cross-validation, and else the score of all test rows."""
        series = self._series(name, task)
        return float(series.mean()) if len(series) else _NAN

    def compare(self, first: str, second: str, task: int | None = None) -> Comparison:
        """First minus second, two-sided, by the test that suits how the rows were split."""
        ours, theirs = self._series(first, task), self._series(second, task)
        if len(ours) < 2:
            difference = self.score(first, task) - self.score(second, task)
            undefined = (_NAN, _NAN, _NAN, _NAN, _NAN)
            return Comparison("two-sided", difference, *undefined, "too few test rows for a test")
        if self.about["scheme"] == "cross_validation":
            return corrected_resampled_t(ours, theirs, test_to_train=1 / (self.about["folds"] - 1))
        return (block_bootstrap if self.about["in_time"] else paired_t)(ours, theirs)

    def _series(self, name: str, task: int | None) -> np.ndarray:
        """A value for each part that has examples, whose mean is the score."""
        columns = slice(None) if task is None else slice(task, task + 1)
        scored = self.counts[:, columns].any(axis=1)
        totals, counts = self.totals[name][scored, columns], self.counts[scored, columns]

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
