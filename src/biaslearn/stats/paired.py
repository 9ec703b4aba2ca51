"""Tests of one series of paired scores. Leave out `second` to test differences directly."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from biaslearn.errors import InputError
from biaslearn.stats.result import (
    ALPHA,
    Alternative,
    Comparison,
    subtract,
    t_test,
    without_variance,
)

_CORRELATIONS = np.linspace(0, 0.95, 39)


def paired_t(
    first: ArrayLike, second: ArrayLike = 0.0, *, alternative: Alternative = "two-sided"
) -> Comparison:
    """The paired t test, for trials that each have freshly drawn data."""
    return corrected_resampled_t(first, second, test_to_train=0.0, alternative=alternative)


def corrected_resampled_t(
    first: ArrayLike,
    second: ArrayLike = 0.0,
    *,
    test_to_train: float,
    alternative: Alternative = "two-sided",
) -> Comparison:
    """The test for folds that reuse one sample, of Nadeau and Bengio (2003).

    The J differences have a mean with variance (1/J + test_to_train) s², where `test_to_train` is
    a fold's test rows over its training rows: 1 / (k − 1) for k-fold cross-validation.
    """
    if not 0 <= test_to_train < math.inf:
        raise InputError(f"test_to_train must be a ratio of row counts, not {test_to_train}")
    differences, noise = _series(first, second)
    if constant := without_variance(differences, noise, alternative):
        return constant
    variance = (1 / len(differences) + test_to_train) * differences.var(ddof=1)
    return t_test(differences.mean(), math.sqrt(variance), len(differences) - 1, alternative)


def block_bootstrap(
    first: ArrayLike,
    second: ArrayLike = 0.0,
    *,
    block_length: int | None = None,
    alternative: Alternative = "two-sided",
) -> Comparison:
    """The circular moving-block bootstrap, for scores in time order whose neighbours are alike.

    The bootstrap variance of a mean has a closed form in the means of all blocks, so nothing is
    sampled and there is no seed. With b = n / block_length, it is scaled by b / (b − 1) and
    referred to t on 1.5 (b − 1) degrees of freedom, as for overlapping batch means; percentile
    intervals are too narrow on short series. It is also raised for the dependence that is cut at
    the blocks' ends, and on short series to the interval of `_half_width_of_ar1`. Blocks are √n
    long unless told.
    """
    differences, noise = _series(first, second)
    n = len(differences)
    length = math.isqrt(n) if block_length is None else block_length
    if not 1 <= length <= n // 2:
        raise InputError(f"block_length must be from 1 to {n // 2} for {n} scores, not {length}")
    centred = differences - differences.mean()
    wrapped = np.concatenate([centred, centred[: length - 1]])
    block_means = np.convolve(wrapped, np.full(length, 1 / length), mode="valid")
    if np.ptp(block_means) <= 2 * noise:
        # The series is constant, or its blocks hold whole periods and so hide its variance.
        return paired_t(first, second, alternative=alternative)
    blocks = n / length
    std_error = math.sqrt(np.mean(block_means**2) / (blocks - 1) / _share_seen(centred, length))
    df = min(1.5 * (blocks - 1), n - 1)
    std_error = max(std_error, _half_width_of_ar1(centred) / special.stdtrit(df, 1 - ALPHA / 2))
    return t_test(differences.mean(), std_error, df, alternative)


def _half_width_of_ar1(centred: np.ndarray) -> float:
    """Half the 95% interval of the mean of an AR(1) series whose correlation is not known.

    A short series cannot rule out a high correlation, however low its estimate. So the t intervals
    of all correlations are mixed, each weighted by its restricted likelihood and Jeffreys's prior.
    """
    from scipy.optimize import brentq

    n, rho, unit = len(centred), _CORRELATIONS[:, None], np.abs(centred).max()
    series, first = centred / unit, np.sqrt(1 - rho**2)
    shocks = np.hstack([first * series[0], series[1:] - rho * series[:-1]])
    ones = np.hstack([first, np.tile(1 - rho, n - 1)])
    norms = np.sum(ones**2, axis=1)
    squares = np.sum(shocks**2, axis=1) - np.sum(shocks * ones, axis=1) ** 2 / norms
    log_weights = -np.log(norms) / 2 - (n - 1) / 2 * np.log(squares)
    weights, lags = special.softmax(log_weights), np.arange(1, n)
    inflation = (1 + 2 * np.sum((1 - lags / n) * rho**lags, axis=1)) / first[:, 0] ** 2
    errors = np.sqrt(inflation * squares / (n - 1) / n)

    def excess(width: float) -> float:
        return 2 * weights @ special.stdtr(n - 1, -width / errors) - ALPHA

    return unit * brentq(excess, 0, 20 * errors.max())


def _share_seen(centred: np.ndarray, length: int) -> float:
    """The share of the mean's variance that blocks this long see in an AR(1) series like this."""
    lag_one = centred[1:] @ centred[:-1] / (centred @ centred) + 1 / len(centred)
    rho = min(max(float(lag_one), 0.0), 0.95)
    return 1 - 2 * rho * (1 - rho**length) / (length * (1 - rho**2))


def _series(first: ArrayLike, second: ArrayLike) -> tuple[np.ndarray, float]:
    differences, noise = subtract(first, second)
    if differences.ndim != 1 or len(differences) < 2:
        raise InputError(
            f"a paired test needs a list of two or more scores, not shape {differences.shape}"
        )
    return differences, noise
