"""Targets that are counts of events, and the exposure during which the events were counted."""

import numpy as np
import pandas as pd

from biaslearn.data.reading import Table
from biaslearn.errors import InputError
from biaslearn.messages import shown

# What tells a few small counts from a few numbered classes; see `look_like_small_counts`.
_MIN_VALUES, _MAX_SHARE_OF_THE_HIGHEST, _MIN_DISPERSION = 4, 0.03, 0.7


def are_counts(values: np.ndarray) -> bool:
    """Whether there are values, and each is a whole number from 0 up."""
    return bool(len(values)) and bool(np.all((values >= 0) & (values % 1 == 0)))


def look_like_small_counts(values: np.ndarray) -> bool:
    """Whether the numbers 0, 1, 2, ... thin out into a tail, as counts do and classes seldom do."""
    rows = np.bincount(values.astype(int))
    tail = rows[rows.argmax() :]
    return bool(
        rows[0] > 0
        and len(rows) >= _MIN_VALUES
        and rows[-1] < _MAX_SHARE_OF_THE_HIGHEST * len(values)
        and np.all(np.diff(tail) <= 2 * np.sqrt(tail[1:] + tail[:-1]))
        and values.var() >= _MIN_DISPERSION * values.mean()
    )


def read_counts(table: Table, column: str) -> np.ndarray:
    """NaN where a row has no label."""
    values = table.numbers(column).to_numpy()
    if (faulty := np.flatnonzero((values < 0) | (values > np.floor(values)))).size:
        raise InputError(
            f"{table.place(faulty[0])}, column {shown(column)}: {values[faulty[0]]:g} is not a "
            "count, which is a whole number from 0 up"
        )
    return values


def check_exposure(table: Table, column: str, counts: pd.DataFrame | None = None) -> None:
    """Each row that has one of the `counts` needs an exposure; without them, every row does."""
    exposure = table.numbers(column).to_numpy()
    values = np.zeros((len(table), 1)) if counts is None else counts.to_numpy()
    for faulty, cause in (
        (np.isnan(exposure), "is missing"),
        (exposure < 0, "is negative"),
        (np.isinf(exposure), "is infinite"),
        ((exposure == 0) & (values > 0).any(axis=1), "is 0, but the count is not"),
    ):
        if (rows := np.flatnonzero(faulty & ~np.isnan(values).all(axis=1))).size:
            raise InputError(
                f"{table.place(rows[0])}, column {shown(column)}: the exposure {cause}"
            )
