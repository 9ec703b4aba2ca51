"""The one result type of every test, and the Student's t arithmetic that they share."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from biaslearn.errors import InputError

Alternative = Literal["less", "greater", "two-sided"]

ALPHA = 0.05
POWER = 0.8
ALL_ZERO = "all differences are zero"
ZERO_VARIANCE = "the variance is zero: all differences are equal, so there is no p-value"


@dataclass(frozen=True)
class Comparison:
    """A test of a mean difference, first minus second. What cannot be computed is NaN.

    `less` is the alternative that the first is lower. The interval is two-sided at 95% whatever
    the alternative. `note` says why a value is missing or special.
    """

    alternative: Alternative
    mean_difference: float
    std_error: float
    df: float
    p_value: float
    ci_low: float
    ci_high: float
    note: str = ""

    @property
    def detectable_difference(self) -> float:
        """About the smallest true difference that this test would find four times in five."""
        if not self.std_error > 0:
            return math.nan
        level = ALPHA / 2 if self.alternative == "two-sided" else ALPHA
        return float((stdtrit(self.df, 1 - level) + stdtrit(self.df, POWER)) * self.std_error)


def t_p_value(t: float, df: float, alternative: Alternative) -> float:
    if alternative == "two-sided":
        return float(2 * stdtr(df, -abs(t)))
    return float(stdtr(df, {"less": t, "greater": -t}[alternative]))


def t_test(mean: float, std_error: float, df: float, alternative: Alternative) -> Comparison:
    mean, std_error, df = float(mean), float(std_error), float(df)
    margin = float(stdtrit(df, 1 - ALPHA / 2)) * std_error
    p_value = t_p_value(mean / std_error, df, alternative)
    return Comparison(alternative, mean, std_error, df, p_value, mean - margin, mean + margin)


def satterthwaite_df(*terms: tuple[float, float]) -> float:
    """The degrees of freedom of a sum of independent terms, each a variance and its own degrees."""
    total = sum(variance for variance, _ in terms)
    return 1 / sum((variance / total) ** 2 / df for variance, df in terms)


def subtract(first: ArrayLike, second: ArrayLike) -> tuple[np.ndarray, float]:
    """Return the paired differences, and how far rounding alone could have moved them.

    (x + 0.1) − x is not the same number for every x, and a t test of that noise gives p = 0.
    """
    sides = [np.asarray(first), np.asarray(second)]
    if sides[1].ndim and sides[0].shape != sides[1].shape:
        raise InputError(f"scores do not pair up: shapes {sides[0].shape} and {sides[1].shape}")
    if not all(np.isfinite(side).all() for side in sides):
        raise InputError("scores must be finite numbers, but one is missing or infinite")
    differences = sides[0].astype(float) - sides[1].astype(float)
    noise = 1e-11 * np.abs(differences).max(initial=0)
    for side in sides:
        precision = np.finfo(side.dtype if side.dtype.kind == "f" else float).eps
        noise += 2 * float(precision) * float(np.abs(side).max(initial=0))
    return differences, float(noise)


def without_variance(
    differences: np.ndarray, noise: float, alternative: Alternative
) -> Comparison | None:
    """The result for differences that are all equal to within `noise`; None for any others."""
    if np.ptp(differences) > 2 * noise:
        return None
    mean = float(differences.mean())
    if abs(mean) <= noise:
        return Comparison(alternative, 0.0, 0.0, math.nan, 1.0, 0.0, 0.0, ALL_ZERO)
    return Comparison(alternative, mean, 0.0, math.nan, math.nan, math.nan, math.nan, ZERO_VARIANCE)
