"""The mean of a table whose rows (data sets) and columns (combinations) are both random.

    d[s, c] = mu + a[s] + b[c] + e[s, c]

statsmodels supplies the mean squares. Its own F column takes the factors as fixed, so the test of
mu is made here.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import fdtrc
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm

from biaslearn.errors import InputError
from biaslearn.stats.result import (
    Alternative,
    Comparison,
    satterthwaite_df,
    subtract,
    t_p_value,
    t_test,
    without_variance,
)

FACTORS = ("dataset", "combination")


class MeanSquare(NamedTuple):
    value: float
    df: float


@dataclass(frozen=True, eq=False)
class CrossedAnova:
    """The test of the mean, its ANOVA table, and the p-values of two other readings of that."""

    comparison: Comparison
    table: pd.DataFrame
    p_quasi_f: float
    p_fixed: float


def crossed_anova(
    differences: ArrayLike, *, alternative: Alternative = "two-sided", noise: float = 0.0
) -> CrossedAnova:
    """Test whether a data sets × combinations table has mean zero.

    `noise` is how far rounding could have moved an entry, as `subtract` gives it.
    """
    values, own_noise = subtract(differences, 0.0)
    noise = max(noise, own_noise)
    if values.ndim != 2:
        raise InputError(f"need a table of data sets × combinations, not shape {values.shape}")
    if problem := too_few_levels(values):
        raise InputError(problem)
    factors = dict(zip(FACTORS, np.indices(values.shape).reshape(2, -1), strict=True))
    table = anova_table(values.ravel(), pd.DataFrame(factors), noise)
    if constant := without_variance(values, noise, alternative):
        return CrossedAnova(constant, table, constant.p_value, constant.p_value)

    mean, n = float(values.mean()), values.size
    dataset, combination, residual = map(MeanSquare, table["mean_sq"], table["df"])
    pooled = mean_square_of_mean(dataset, combination, residual, noise * math.sqrt(n))
    if pooled.value == 0:  # What spread there is cannot be told from rounding.
        return crossed_anova(np.full_like(values, mean), alternative=alternative, noise=noise)
    p_fixed = math.nan
    if residual.value > 0:
        p_fixed = t_p_value(mean / math.sqrt(residual.value / n), residual.df, alternative)
    return CrossedAnova(
        t_test(mean, math.sqrt(pooled.value / n), pooled.df, alternative),
        table,
        _quasi_f(mean, n, dataset, combination, residual, alternative),
        p_fixed,
    )


def too_few_levels(values: np.ndarray) -> str:
    """Say which factor is too small to give a variance, if either is."""
    for factor, levels in zip(FACTORS, values.shape, strict=True):
        if levels < 2:
            return f"the factor {factor} needs at least two levels, but has {levels}"
    return ""


def anova_table(values: np.ndarray, factors: pd.DataFrame, noise: float = 0.0) -> pd.DataFrame:
    """The main-effects table from statsmodels, with every factor taken as categories."""
    # Least squares on values with a large common offset loses digits; shifting first keeps them.
    data = factors.assign(value=values - np.median(values))
    fit = ols("value ~ " + " + ".join(f"C({name})" for name in factors), data).fit()
    with np.errstate(divide="ignore", invalid="ignore"):
        table = anova_lm(fit)
    table.index = pd.Index([*factors, "residual"], name="source")
    vanishing = table["sum_sq"] <= len(values) * noise**2
    table.loc[vanishing, ["sum_sq", "mean_sq"]] = 0.0
    if vanishing["residual"]:
        table[["F", "PR(>F)"]] = math.nan
    else:
        table.loc[vanishing, ["F", "PR(>F)"]] = (0.0, 1.0)
    return table


def mean_square_of_mean(
    dataset: MeanSquare, combination: MeanSquare, residual: MeanSquare, tolerance: float = 0.0
) -> MeanSquare:
    """D × C times the variance of the mean, with negative variance components set to zero."""
    # Exact ties are common on error counts (one non-zero cell makes all three equal), and the
    # degrees of freedom jump at a tie, so rounding must not be what breaks it.
    floor = math.sqrt(residual.value) + (tolerance if residual.value else 0.0)
    positive = [factor for factor in (dataset, combination) if math.sqrt(factor.value) > floor]
    if len(positive) == 2:
        return _satterthwaite(*positive, MeanSquare(-residual.value, residual.df))
    return positive[0] if positive else residual


def _satterthwaite(*terms: MeanSquare) -> MeanSquare:
    return MeanSquare(sum(term.value for term in terms), satterthwaite_df(*terms))


def _quasi_f(
    mean: float,
    n: int,
    dataset: MeanSquare,
    combination: MeanSquare,
    residual: MeanSquare,
    alternative: Alternative,
) -> float:
    if dataset.value + combination.value == 0:
        return math.nan
    p_value = 1.0
    if n * mean**2 + residual.value > 0:
        above = _satterthwaite(MeanSquare(n * mean**2, 1), residual)
        below = _satterthwaite(dataset, combination)
        p_value = float(fdtrc(above.df, below.df, above.value / below.value))
    if alternative == "two-sided":
        return p_value
    as_predicted = mean < 0 if alternative == "less" else mean > 0
    return p_value / 2 if as_predicted else 1 - p_value / 2
