"""Rows that are equal because they were copied, rather than by chance."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

# Copies show as equal rows that are this many times as common as nearly equal ones.
_EXCESS = 2
_COLUMNS_TRIED = 5
# A row that fills more of a table than this, such as one of zeros, is a common case and no copy.
_COMMON_SHARE, _COMMON_ROWS = 0.05, 10


def originals(cells: pd.DataFrame) -> np.ndarray | None:
    """A number for each row, counted from 0, which its copies share; None if there are no copies.

    `cells` holds the features, the task and the targets. Where all of these have few values, rows
    are equal by chance. Then there are as many near misses: rows that differ in just one column,
    by one step. Copying makes equal rows and no near misses.
    """
    columns = [codes_of(column) for _, column in cells.items()]
    kind = joined(columns)
    _, first, sizes = np.unique(kind, return_index=True, return_counts=True)
    is_copied = (sizes > 1) & (sizes <= max(_COMMON_SHARE * len(kind), _COMMON_ROWS))
    if not is_copied.any():
        return None
    distinct = [codes[first] for codes in columns]
    by_variety = sorted(range(len(distinct)), key=lambda index: collision_rate(distinct[index]))
    tried = {*by_variety[:_COLUMNS_TRIED], len(distinct) - 1}
    if is_copied.sum() <= _EXCESS * max(_near_misses(distinct, index) for index in tried):
        return None
    return pd.factorize(np.where(is_copied[kind], first[kind], np.arange(len(kind))))[0]


def _near_misses(columns: Sequence[np.ndarray], index: int) -> int:
    """How many rows have another that differs only in this column, where it has the next value."""
    own, others = columns[index], [*columns[:index], *columns[index + 1 :]]
    place = (joined(others) if others else 0) * (own.max() + 2) + own
    return int(np.isin(place + 1, place).sum())


def codes_of(column: pd.Series | np.ndarray) -> np.ndarray:
    """Each cell's place among the column's sorted values. Being missing is a value too."""
    return pd.factorize(column, sort=True, use_na_sentinel=False)[0].astype(np.int64)


def joined(columns: Sequence[np.ndarray]) -> np.ndarray:
    """One code for each combination of these columns' codes."""
    combined = columns[0]
    for codes in columns[1:]:
        combined = pd.factorize(combined * (codes.max() + 1) + codes)[0]
    return combined


def equal_pairs(codes: np.ndarray) -> int:
    sizes = np.bincount(codes)
    return int(sizes @ (sizes - 1)) // 2


def collision_rate(codes: np.ndarray) -> float:
    """The chance that two different rows have the same code."""
    return equal_pairs(codes) / max(len(codes) * (len(codes) - 1) // 2, 1)
