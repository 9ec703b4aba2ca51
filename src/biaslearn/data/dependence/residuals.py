"""What a plain model leaves of the targets, and whether it is alike within groups of rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from biaslearn.data.dependence.copies import codes_of

_MAX_INPUTS, _MAX_SLOPES = 50, 8
# Rows are alike if a test finds so at this level, and their group explains this much variance.
_LEVEL, _MIN_SHARE = 2e-4, 0.02


@dataclass(frozen=True, eq=False)
class Residuals:
    """`values` [rows, targets] have a mean of 0 in each task, and are NaN where unlabelled.

    They are made from ranks within each task, so neither a long tail nor a task's scale matters.
    """

    values: np.ndarray
    task: np.ndarray

    @classmethod
    def of(cls, targets: pd.DataFrame, task: np.ndarray) -> "Residuals":
        return cls(_centred(targets.groupby(task).rank(pct=True), task), task)

    def after(self, features: pd.DataFrame) -> "Residuals":
        """Less a linear fit to the ranks of the numbers, and to the labels that have few levels."""
        numbers = features.select_dtypes(np.float64).iloc[:, :_MAX_INPUTS].rank(pct=True)
        labels = features.select_dtypes("category").iloc[:, :_MAX_INPUTS]
        few = [pd.get_dummies(one, dtype=float) for _, one in labels.items() if one.nunique() < 10]
        inputs = pd.concat([numbers, *few], axis="columns", ignore_index=True)
        inputs = inputs.iloc[:, : min(_MAX_INPUTS, len(inputs) // 10)]
        if inputs.empty:
            return self
        matrix = np.nan_to_num(_centred(inputs, self.task))
        slopes = np.linalg.lstsq(matrix.T @ matrix, matrix.T @ np.nan_to_num(self.values))[0]
        return Residuals(self.values - matrix @ slopes, self.task)

    def slopes_on(self, features: pd.DataFrame) -> "Residuals":
        """The first target times each of some numbers. If such a product drifts, a slope does."""
        ranks = features.select_dtypes(np.float64).iloc[:, :_MAX_SLOPES].rank(pct=True)
        products = self.values[:, :1] * _centred(ranks, self.task)
        return Residuals(_centred(pd.DataFrame(products), self.task), self.task)

    def __getitem__(self, rows: np.ndarray) -> "Residuals":
        return Residuals(
            _centred(pd.DataFrame(self.values[rows]), self.task[rows]), self.task[rows]
        )

    def are_alike_within(self, groups: np.ndarray, order: np.ndarray | None = None) -> bool:
        """Whether the groups' means differ, for any target, by a one-way analysis of variance.

        With `order`, a value that is constant in each group, a smooth curve in it does not count:
        each group must differ from the next one.
        """
        for values in self.values.T:
            known = ~np.isnan(values)
            if known.sum() > 2:
                share, p_value = _anova(
                    values[known],
                    codes_of(groups[known]),
                    codes_of(self.task[known]),
                    None if order is None else order[known],
                )
                if share >= _MIN_SHARE and p_value * self.values.shape[1] < _LEVEL:
                    return True
        return False


def _anova(
    values: np.ndarray, groups: np.ndarray, task: np.ndarray, order: np.ndarray | None
) -> tuple[float, float]:
    """The share of the variance that lies between the groups, and the F test's p-value."""
    sizes, n_tasks = np.bincount(groups), task.max() + 1
    means = np.bincount(groups, values) / sizes
    # The tasks' means, which were taken off, used up degrees of freedom on one side or the other.
    is_nested = len(np.unique(groups * n_tasks + task)) == len(sizes)
    df_between: float = len(sizes) - (n_tasks if is_nested else 1)
    df_within = len(values) - len(sizes) - (0 if is_nested else n_tasks - 1)
    if min(df_between, df_within) < 1:
        return 0.0, 1.0
    within = np.sum((values - means[groups]) ** 2) / df_within + 1e-12
    between = sizes @ means**2 / df_between
    if order is not None:
        ranked = np.argsort(np.bincount(groups, order) / sizes)
        steps = np.diff(means[ranked]) ** 2 / (1 / sizes[ranked][1:] + 1 / sizes[ranked][:-1])
        # A steep curve makes steps too, but far smaller ones than the spread of all the means.
        if steps.mean() < between / 2:
            return 0.0, 1.0
        between, df_between = min(between, steps.mean()), df_between * 2 / 3
    variance = max(between - within, 0) * len(sizes) / len(values)
    return variance / (variance + within), special.fdtrc(df_between, df_within, between / within)


def _centred(frame: pd.DataFrame, task: np.ndarray) -> np.ndarray:
    return (frame - frame.groupby(task).transform("mean")).to_numpy(np.float64)
