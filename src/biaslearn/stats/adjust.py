"""Adjusting p-values for the number of tests. A missing one stays missing and is not counted."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, fields

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from biaslearn.stats.result import Comparison


def holm_table(
    names: Sequence[str], tests: Mapping[tuple, Comparison], within: Sequence[str] = ()
) -> pd.DataFrame:
    """A row for each test, with `p_holm` after its `p_value`.

    Args:
        names: the first columns, which hold the parts of each test's key.
        within: those of the columns that define a family of tests; by default all are one family.
    """
    columns = [*names, *(field.name for field in fields(Comparison))]
    frame = pd.DataFrame([(*key, *astuple(test)) for key, test in tests.items()], columns=columns)
    families = frame.groupby(list(within) or np.zeros(len(frame)))
    frame.insert(columns.index("p_value") + 1, "p_holm", families["p_value"].transform(holm))
    return frame


def holm(p_values: ArrayLike) -> np.ndarray:
    """Bound the chance of any false finding, as across methods."""
    # statsmodels gives the same numbers, but collects garbage in every call, for 0.1 s or more.
    adjusted = np.array(p_values, dtype=float)
    order = np.argsort(adjusted)[: np.count_nonzero(~np.isnan(adjusted))]
    stepped = adjusted[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(stepped), 1)
    return adjusted


def benjamini_hochberg(p_values: ArrayLike) -> np.ndarray:
    """Bound the expected share of false findings, as across tasks."""
    # Importing statsmodels' or SciPy's would add over a second to each process of `compare`.
    adjusted = np.array(p_values, dtype=float)
    order = np.argsort(adjusted)[: np.count_nonzero(~np.isnan(adjusted))][::-1]
    stepped = adjusted[order] * len(order) / np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum.accumulate(stepped)
    return adjusted


def adaptive_by_sign(p_values: ArrayLike, estimates: ArrayLike) -> np.ndarray:
    """Bound the expected share of findings whose sign is false, from two-sided p-values.

    Each sign gets half of the level. Benjamini and Hochberg assume that no test has a true effect
    of that sign. Here the share of such tests is estimated from the estimates that have the other
    sign (Storey, Taylor and Siegmund, 2004). So where most tasks lean one way, less evidence is
    asked of each, and an adjusted value can lie below its p-value.
    """
    p_values, estimates = np.array(p_values, dtype=float), np.array(estimates, dtype=float)
    is_tested = ~np.isnan(p_values)
    adjusted = np.where(is_tested, 1.0, np.nan)
    for sign in (1, -1):
        leans = is_tested & (sign * estimates > 0)
        if leans.any():
            without_effect = 2 * (1 + np.count_nonzero(is_tested & ~leans))
            found = benjamini_hochberg(p_values[leans]) * without_effect / np.count_nonzero(leans)
            adjusted[leans] = np.minimum(found, 1)
    return adjusted
