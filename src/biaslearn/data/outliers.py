"""Warnings of values that lie far from the rest of their column. No value is ever changed here."""

import warnings
from collections.abc import Callable, Collection, Mapping

import numpy as np
import pandas as pd

from biaslearn.errors import FarValueWarning
from biaslearn.messages import shown

# Numbers by which surveys and instruments mark a missing value, such as 999, -9.9 and 9998.
_NINES = [float("9" * digits + end) for digits in range(1, 16) for end in ("", ".9", ".99", ".999")]
_REPEATS = [
    float(d * digits + last) for digits in range(2, 10) for d, last in ("77", "88", "97", "98")
]
_CODES = np.array(
    [*(code for code in _NINES + _REPEATS if code > 10), *np.negative(_NINES + _REPEATS)]
)
# Any other value is far if the gap before it is this many times the range of the nearer values.
_FAR_RANGES = 10
# About the most that a normal sample's range is, in interquartile ranges.
_NORMAL_RANGE = 6
_MAX_WARNINGS = 5
_BY_OPTIONS = "If it means missing, pass --missing={0}; if it is real, pass --not-missing={0}"
_IN_PYTHON = "If it means missing, replace it with NaN; if it is real, ignore FarValueWarning"


def far_values(
    columns: pd.DataFrame,
    place: Callable[[int], str],
    real: Collection[str] = (),
    usual: Mapping[str, np.ndarray] | None = None,
    advice: str = _BY_OPTIONS,
) -> list[str]:
    """A message for each suspected missing code, and for each column with other far values.

    Args:
        columns: features and real targets. Only the columns of floats are looked at.
        place: names a row, given its position.
        real: the user's `--not-missing` entries. The numbers among them are never named.
        usual: for a column with too few rows to show its range, values that are known to be normal.
    """
    declared = pd.to_numeric(pd.Series(list(real), dtype=object), errors="coerce").to_numpy(float)
    messages = []
    for name, column in columns.select_dtypes(np.floating).items():
        own = column.to_numpy(float, na_value=np.nan)
        values = np.append(own, (usual or {}).get(str(name), []))
        values = np.sort(values[np.isfinite(values)])
        codes = _missing_codes(values)
        others = values[~np.isin(values, codes)]
        far = np.append(_far_above(others), -_far_above(-others[::-1]))
        suspects = [
            (np.array([code]), " and looks like a code for a missing value") for code in codes
        ]
        for group, suspicion in [*suspects, (far, "")]:
            if len(rows := np.flatnonzero(np.isin(own, group) & ~np.isin(own, declared))):
                value = f"{own[rows[0]]:.15g}"
                more = f" (the first of {len(rows):,} such cells)" if len(rows) > 1 else ""
                messages.append(
                    f"{place(rows[0])}, column {shown(name)}: {value}{more} lies far from the "
                    f"other values{suspicion}. It is used as it is. {advice.format(value)}"
                )
    if (left := len(messages) - _MAX_WARNINGS) > 1:
        return [
            *messages[:_MAX_WARNINGS],
            f"{left:,} more values lie as far from the rest",
        ]
    return messages


def warn_of_far_values(columns: pd.DataFrame | np.ndarray, argument: str) -> None:
    """The same messages as Python warnings, for the `X` or the `y` of an estimator."""
    frame = pd.DataFrame(columns)
    frame = frame.select_dtypes(["integer", "floating"], exclude="timedelta").astype(float)
    for message in far_values(frame, lambda row: f"{argument}, row {row}", advice=_IN_PYTHON):
        warnings.warn(message, FarValueWarning, stacklevel=3)


def _missing_codes(ordered: np.ndarray) -> np.ndarray:
    """The values that look like codes, and are far from the rest or the only negative ones."""
    values, counts = np.unique(ordered, return_counts=True)
    is_code = np.isin(values, _CODES)
    # Any negative whole number can be a code if it recurs, but not the -1 among -1, 0 and 1.
    if len(values) > 10 and values[0] < 0 and values[0] % 1 == 0 and counts[0] >= 3:
        is_code[0] = True
    if len(rest := values[~is_code]) < 2:
        return values[:0]
    is_far = np.maximum(rest[0] - values, values - rest[-1]) > rest[-1] - rest[0]
    return values[is_code & (is_far | ((values < 0) & (rest[0] >= 0)))]


def _far_above(ordered: np.ndarray) -> np.ndarray:
    """Those of the few highest values that lie beyond a wide gap."""
    few = max(min(3, len(ordered) // 10), len(ordered) // 100)
    # A handful of different values, as in a sparse column of counts, shows no scale.
    if not few or len(middle := np.unique(ordered[few:-few])) < 5:
        return ordered[:0]
    highest = ordered[-few - 1 :]
    ranges = highest[:-1] - middle[0]
    # A skewed column has wide gaps in its tail, so there a gap must be wider still.
    skew = ranges / np.ptp(np.quantile(middle, [0.25, 0.75])) / _NORMAL_RANGE
    is_gap = np.diff(highest) / np.maximum(skew, 1) > _FAR_RANGES * ranges
    return highest[1:][np.cumsum(is_gap) > 0]
