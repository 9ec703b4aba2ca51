"""Noisy estimates, one for each task, drawn towards each other by a random-effects model."""

import numpy as np
from scipy.special import softmax

_SPREADS_TRIED = 200
# A standard error from this many units counts as much as the other tasks' typical one.
_UNITS_TO_TRUST = 10


def moderated_errors(errors: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Each standard error, drawn towards the one that is typical for its number of units.

    An error that comes from a few units is itself noisy, and one that is missing (NaN or 0) is
    replaced. The average is geometric, since tasks may differ in scale. All are NaN if none is
    known.
    """
    units = np.maximum(units, 1)
    df = np.where(errors > 0, units - 1, 0)
    if not df.any():
        return np.full(len(errors), np.nan)
    of_one_unit = np.log(np.where(df > 0, errors, 1) * np.sqrt(units))
    typical = np.average(of_one_unit, weights=df)
    trust = df / (df + _UNITS_TO_TRUST)
    return np.exp(trust * of_one_unit + (1 - trust) * typical) / np.sqrt(units)


def shrunk(
    estimates: np.ndarray, errors: np.ndarray, covariate: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The posterior mean and standard deviation of each true value.

    True values scatter normally around one mean, or around a line in `covariate`. Their spread has
    a flat prior and is integrated out (Gelman and others, Bayesian Data Analysis, chapter 5): a
    point estimate of it is often 0, which would make every interval too narrow.
    """
    design = np.ones((len(estimates), 1))
    if covariate is not None and np.ptp(covariate) > 0:
        design = np.column_stack([design, (covariate - covariate.mean()) / covariate.std()])
    if len(estimates) < design.shape[1] + 2:
        return estimates, errors
    widest = 10 * (np.ptp(estimates) + np.median(errors))
    spreads = np.geomspace(errors.min() / 100, widest, _SPREADS_TRIED)
    weights = 1 / (errors**2 + spreads[:, None] ** 2)
    precision = np.einsum("st,ti,tj->sij", weights, design, design)
    covariance = np.linalg.pinv(precision)
    centres = np.einsum("sij,sj->si", covariance, (weights * estimates) @ design) @ design.T
    misfit = np.sum(weights * (estimates - centres) ** 2 - np.log(weights), axis=1)
    # The grid is even in the logarithm, so a flat prior weighs each spread by itself.
    log_posterior = np.log(spreads) - (misfit + np.linalg.slogdet(precision)[1]) / 2
    posterior = softmax(log_posterior)

    pull = weights * errors**2
    means = estimates + pull * (centres - estimates)
    of_centres = np.einsum("ti,sij,tj->st", design, covariance, design)
    variances = (1 - pull) * errors**2 + pull**2 * of_centres
    mean = posterior @ means
    return mean, np.sqrt(posterior @ (variances + (means - mean) ** 2))
