"""Adjusting p-values for the number of tests. A missing one stays missing and is not counted."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, fields

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from statsmodels.stats.multitest import multipletests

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
