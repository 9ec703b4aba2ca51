"""Tests of one series of paired scores. Leave out `second` to test differences directly."""

import math

import numpy as np
from numpy.typing import ArrayLike

from biaslearn.errors import InputError
from biaslearn.stats.result import Alternative, Comparison, subtract, t_test, without_variance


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
    the blocks' ends. Blocks are √n long unless told.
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
    return t_test(differences.mean(), std_error, min(1.5 * (blocks - 1), n - 1), alternative)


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
