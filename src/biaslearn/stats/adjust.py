"""Adjusting p-values for the number of tests. A missing one stays missing and is not counted."""

import numpy as np
from numpy.typing import ArrayLike
from statsmodels.stats.multitest import multipletests


def holm(p_values: ArrayLike) -> np.ndarray:
    """Bound the chance of any false finding, as across methods."""
    return _adjust(p_values, "holm")


def benjamini_hochberg(p_values: ArrayLike) -> np.ndarray:
    """Bound the expected share of false findings, as across tasks."""
    return _adjust(p_values, "fdr_bh")


def _adjust(p_values: ArrayLike, method: str) -> np.ndarray:
    adjusted = np.array(p_values, dtype=float)
    known = ~np.isnan(adjusted)
    if known.any():
        adjusted[known] = multipletests(adjusted[known], method=method)[1]
    return adjusted
