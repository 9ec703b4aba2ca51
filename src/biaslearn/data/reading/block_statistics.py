"""How closely rows agree with the sums, means and other statistics of blocks of rows."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from biaslearn.data.reading.table import Table

# What a footer calls each statistic. Sums and means are tried whatever a row is called.
SUM = r"(?:(.+ )?(sub-?)?totals?|total .+|sum|summe|gesamt)"
_OTHERS: dict[str, Callable] = {
    "median|50%": np.median,
    r"sd|std|st(d|andard)?\.? ?dev(iation)?": partial(np.std, ddof=1),
    "min(imum)?": np.min,
    "max(imum)?": np.max,
    "count": len,
}
NAMES = "(?:{})".format(
    "|".join([r"(.+ )?((sub-?)?totals?|average|mean)|sum|summe|gesamt|avg|[27]5%", *_OTHERS])
)


@dataclass(frozen=True)
class BlockMatch:
    """Each array has an entry for each row that was tried.

    Attributes:
        digits: how many agree, over all columns.
        matches, misses: the columns in which it holds its block's statistic, or another number.
        near_sums: the columns in which it is at least of the size of the block's sum.
        has_sum: whether it holds a sum of different numbers.
    """

    digits: np.ndarray
    matches: np.ndarray
    misses: np.ndarray
    near_sums: np.ndarray
    has_sum: np.ndarray


@np.errstate(all="ignore")
def agreement(
    table: Table, row: np.ndarray, start: np.ndarray, end: np.ndarray, names: pd.Series
) -> BlockMatch:
    """Compare each `row` with the rows from `start` to `end`. `names` are the rows' labels."""
    digits, matches, misses, near_sums, sums = np.zeros((5, len(row)))
    footers = np.flatnonzero((names != "").to_numpy() & (start == 0) & (end > 1))
    for values in (_numbers(table, name) for name in table.names):
        if values is None:
            continue
        value, present = values[row], np.isfinite(values)
        block = np.where(present, values, 0)
        running = (np.r_[0, np.cumsum(part)] for part in (present, block != 0, block, block**2))
        count, nonzero, total, squares = (each[end] - each[start] for each in running)
        statistic = total / count
        spread = np.sqrt(np.fmax(squares / count - statistic**2, 0))
        # Running sums leave a block of equal numbers with a spread that is only rounding error.
        spread[spread < 1e-6 * np.sqrt(block @ block)] = 0
        for index in footers[count[footers] > 1]:
            for pattern, function in _OTHERS.items():
                if re.fullmatch(pattern, names.iloc[index]):
                    statistic[index] = function(values[: end[index]][present[: end[index]]])
        last_digit = _last_digit(value)
        rounding = 0.501 * np.minimum(last_digit, 1) + 1e-9 * np.abs(value)
        # Each of the block's rows may have been rounded for display too.
        is_sum = np.abs(value - total) <= rounding * np.where(last_digit < 1, np.sqrt(count), 1)
        agrees = is_sum | (np.abs(value - statistic) <= rounding)
        is_true_sum = is_sum & (nonzero > 1) & (spread > 1e-6 * np.abs(value))
        # A sum could have been any number of its size; a mean, any within the block's spread.
        choices = np.select([is_true_sum, agrees & ~is_sum], [np.abs(value), spread]) / last_digit
        # A value that other rows have too, such as a usual price, agrees far more often by chance.
        if (choices > 1).any():
            others = pd.Series(value).map(pd.Series(values).value_counts()).to_numpy() - 1
            choices = np.where(others > 1, np.minimum(choices, present.sum() / others), choices)
        digits += np.log10(np.fmax(choices, 1))
        matches += agrees
        misses += ~np.isnan(value) & ~agrees
        near_sums += (count > 3) & (np.abs(value - total) < np.abs(total) / 2)
        sums += is_true_sum
        if (misses > matches + 1).all() and not len(footers):
            break
    return BlockMatch(digits, matches, misses, near_sums, sums > 0)


def _last_digit(values: np.ndarray) -> np.ndarray:
    """The worth of each value's last digit that is not zero: 0.1 for 2.5, and 100 for 300."""
    scales = 10.0 ** np.arange(-6, 10)[:, None]
    is_exact = np.isclose(np.round(values * scales) / scales, values, 1e-13, 0)
    return 1 / scales[np.where(is_exact.any(axis=0), is_exact.argmax(axis=0), -1), 0]


def _numbers(table: Table, name: str) -> np.ndarray | None:
    """A column's numbers, with NaN for its other cells; None if it is not one of numbers."""
    column = table[name]
    if column.plain is not None:
        return column.plain
    cells, readings = column.as_quantities, column.readings
    if not cells.mostly(readings.numeric):
        return None
    likely = table.dialect.delimiter == ";" or table.options.decimal == ","
    comma = readings.proving(",").any() or (likely and not readings.proving(".").any())
    return cells.spread(readings.by_mark["," if comma else "."], np.nan)
