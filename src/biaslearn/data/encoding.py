"""From a frame of features to a matrix, by rules that are learned from training rows only."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from biaslearn.data.problem.columns import as_numbers
from biaslearn.data.reading.spelling import fold, match_labels
from biaslearn.errors import InputError
from biaslearn.messages import listed, shown

MAX_LEVELS = 50
# Lengths in days.
_CYCLES = {"day": 1.0, "week": 7.0, "year": 365.2425}
# In standard deviations. It only keeps a value's square from overflowing a float32.
_MAX_STANDARDISED = 1e15
# A column has a long tail if its deviation is this many times its robust deviation.
_LONG_TAIL = 3
_ROWS_FOR_A_MEDIAN = 500
# The median absolute deviation of a standard normal distribution.
_NORMAL_MAD = 0.6745
# Format 1 stored no range. Training is then taken to have reached this far from the mean.
_ASSUMED_DEVIATIONS = 4
# A later value is warned of when it lies this many times the range beyond training's.
_WARNING_SPANS = 2

_Rows = np.ndarray | slice


def long_tails(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each column, whether it has a long tail, its median and its robust deviation."""
    sample = values[:: max(len(values) // _ROWS_FOR_A_MEDIAN, 1)].astype(float)
    medians = np.median(sample, axis=0)
    distances = np.sort(np.abs(sample - medians), axis=0)
    # Values at the median are left out, so that a sparse column has the scale of its other values.
    middle = (np.sum(distances == 0, axis=0) + len(sample) - 1) // 2
    scales = distances[middle, np.arange(values.shape[1])] / _NORMAL_MAD
    return (scales > 0) & (values.std(axis=0) > _LONG_TAIL * scales), medians, scales


@dataclass(frozen=True)
class _Numbers:
    """Standardised, with the mean for a missing value. Dates also give their place in each cycle.

    Attributes:
        mean: for a column with a long tail, its median, near which a float32 keeps most digits.
        factor: 0 for a column that was constant in training, since nothing was learned of it.
        low, high: training's range; None in format 1.
    """

    name: str
    mean: float
    factor: float
    flags_missing: bool
    is_date: bool
    cycles: list[str] = field(default_factory=list)
    low: float | None = None
    high: float | None = None

    @classmethod
    def fit(cls, name: str, column: pd.Series, rows: _Rows) -> "_Numbers":
        values = as_numbers(column)[rows]
        present = values[~np.isnan(values)]
        if np.isinf(present).any():
            raise InputError(f"column {shown(name)} holds an infinite value")
        is_date, gaps = column.dtype.kind == "M", 0 < len(present) < len(values)
        if not len(present) or not np.ptp(present):
            return cls(name, mean=0.0, factor=0.0, flags_missing=gaps, is_date=is_date)
        low, high = float(present.min()), float(present.max())
        span = high - low
        [has_long_tail], [median], _ = long_tails(present[:, None])
        cycles = [
            cycle
            for cycle, days in (_CYCLES.items() if is_date else ())
            if span >= 2 * days and np.ptp((present - present[0] + days / 2) % days) > days / 100
        ]
        # Dividing by the span first keeps the squares of very small values from vanishing.
        deviation = max(span * np.std(present / span), 1e-300)
        return cls(
            name,
            mean=float(median if has_long_tail else present.mean()),
            factor=float(1 / deviation),
            flags_missing=gaps,
            is_date=is_date,
            cycles=cycles,
            low=low,
            high=high,
        )

    @property
    def type(self) -> str | None:
        if not self.factor and not self.flags_missing:
            return None
        return "date" if self.is_date else "numeric"

    @property
    def names(self) -> list[str]:
        waves = [f"{self.name}:{c}_{wave}" for c in self.cycles for wave in ("sin", "cos")]
        return [self.name, *waves, *([f"{self.name}:missing"] if self.flags_missing else [])]

    def write(self, column: pd.Series, rows: _Rows, out: np.ndarray) -> None:
        try:
            if (column.dtype.kind == "M") != self.is_date and column.notna().any():
                raise TypeError
            values = as_numbers(column)[rows]
        except (TypeError, ValueError):
            held = "dates" if self.is_date else "numbers"
            raise InputError(
                f"column {shown(self.name)} must hold {held}, as in training"
            ) from None
        present = ~np.isnan(values)
        scaled = np.clip((values - self.mean) * self.factor, -_MAX_STANDARDISED, _MAX_STANDARDISED)
        out[:, 0] = np.where(present, scaled, 0)
        for index, cycle in enumerate(self.cycles):
            angle = 2 * np.pi * values[present] / _CYCLES[cycle]
            out[present, 1 + 2 * index], out[present, 2 + 2 * index] = np.sin(angle), np.cos(angle)
        if self.flags_missing:
            out[:, -1] = ~present

    def warning(self, column: pd.Series, place: Callable[[int], str]) -> str | None:
        if not self.factor:
            return None
        values, margin = as_numbers(column), _WARNING_SPANS * np.ptp(self.range)
        rows = np.flatnonzero(np.abs(values - np.clip(values, *self.range)) > margin)
        if not len(rows):
            return None
        value, low, high = (
            str(np.datetime64(int(number), "D")) if self.is_date else f"{number:.6g}"
            for number in (values[rows[0]], *self.range)
        )
        others = f" (the first of {len(rows):,} such cells)" if len(rows) > 1 else ""
        known = "" if self.low is None else f", {low} to {high}"
        return (
            f"{place(rows[0])}, column {shown(self.name)}: {value}{others} lies far outside "
            f"training's range{known}, so its prediction cannot be trusted"
        )

    @property
    def range(self) -> tuple[float, float]:
        if self.low is None or self.high is None:
            reach = _ASSUMED_DEVIATIONS / self.factor
            return self.mean - reach, self.mean + reach
        return self.low, self.high


@dataclass(frozen=True)
class _Levels:
    """One column for each of the commonest levels, and one that the `rare` ones share.

    An unseen level joins the rare ones; where there are none, it is zero in every column.
    """

    name: str
    levels: list[str]
    rare: list[str]
    flags_missing: bool

    @classmethod
    def fit(cls, name: str, column: pd.Series, rows: _Rows) -> "_Levels":
        labels, codes = _labels(column)
        counts = np.bincount(codes[rows] + 1, minlength=len(labels) + 1)
        seen = sorted(np.flatnonzero(counts[1:]), key=lambda i: (-counts[i + 1], labels[i]))
        levels, rare = (
            sorted(labels[i] for i in part) for part in (seen[:MAX_LEVELS], seen[MAX_LEVELS:])
        )
        return cls(name, levels, rare, bool(counts[0] and seen))

    @property
    def names(self) -> list[str]:
        names = [f"{self.name}={level}" for level in self.levels]
        if self.rare:
            names.append(f"{self.name}:rare")
        if self.flags_missing:
            names.append(f"{self.name}:missing")
        return names

    @property
    def type(self) -> str | None:
        return "categorical" if self.levels else None

    def write(self, column: pd.Series, rows: _Rows, out: np.ndarray) -> None:
        labels, codes = _labels(column)
        known = np.array(match_labels(labels, self.levels + self.rare), np.int64)
        known[(known < 0) | (known >= len(self.levels))] = len(self.levels) if self.rare else -1
        hot = np.append(known, out.shape[1] - 1 if self.flags_missing else -1)[codes[rows]]
        out[np.flatnonzero(hot >= 0), hot[hot >= 0]] = 1

    def unseen(self, column: pd.Series) -> list[str]:
        labels, codes = _labels(column)
        known = match_labels(labels, self.levels + self.rare)
        return [labels[code] for code in np.unique(codes[codes >= 0]) if known[code] < 0]

    def warning(self, column: pd.Series, place: Callable[[int], str]) -> str | None:
        if not (unseen := self.unseen(column)):
            return None
        return (
            f"column {shown(self.name)} has categories that training never saw, which count as "
            f"none of the common ones: {listed(unseen)}"
        )


def _labels(column: pd.Series) -> tuple[list[str], np.ndarray]:
    values = (column if column.dtype == "category" else column.astype("category")).array
    return [str(label) for label in values.categories.tolist()], values.codes.astype(np.int64)


@dataclass(frozen=True)
class Encoder:
    """Its JSON is a part of a stored file, and is covered by that file's format version."""

    columns: tuple[_Numbers | _Levels, ...]

    @classmethod
    def fit(cls, features: pd.DataFrame, rows: np.ndarray | None = None) -> "Encoder":
        """Learn from these rows alone (by position; all if None)."""
        chosen = slice(None) if rows is None else rows
        return cls(
            tuple(
                (_Numbers if column.dtype.kind in "biufM" else _Levels).fit(
                    str(name), column, chosen
                )
                for name, column in features.items()
            )
        )

    @property
    def names(self) -> list[str]:
        """What each column of the matrix stands for."""
        return [name for column in self.columns for name in column.names]

    def transform(self, features: pd.DataFrame, rows: np.ndarray | None = None) -> np.ndarray:
        """A finite float32 matrix. Columns are found by name, and extra ones are ignored."""
        chosen = slice(None) if rows is None else rows
        out = np.zeros((len(np.arange(len(features))[chosen]), len(self.names)), np.float32)
        start = 0
        for rule, column in zip(self.columns, self._find(features), strict=True):
            end = start + len(rule.names)
            rule.write(column, chosen, out[:, start:end])
            start = end
        return out

    def unseen(self, features: pd.DataFrame) -> dict[str, list[str]]:
        """The levels that training never saw, for each column that has any."""
        return {
            rule.name: levels
            for rule, column in zip(self.columns, self._find(features), strict=True)
            if isinstance(rule, _Levels) and (levels := rule.unseen(column))
        }

    def warnings(self, features: pd.DataFrame, place: Callable[[int], str]) -> list[str]:
        """Of unseen levels, and of values far outside training's range."""
        pairs = zip(self.columns, self._find(features), strict=True)
        return list(filter(None, (rule.warning(column, place) for rule, column in pairs)))

    def ranges(self) -> dict[str, np.ndarray]:
        """The least and greatest training value of each column of numbers that varied."""
        return {
            rule.name: np.array(rule.range)
            for rule in self.columns
            if isinstance(rule, _Numbers) and rule.factor
        }

    def to_json(self) -> dict[str, Any]:
        return {"columns": [asdict(column) for column in self.columns]}

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> "Encoder":
        # Formats 2 and 3 have a `margin`, beyond which values were clipped.
        rules = [{k: v for k, v in rule.items() if k != "margin"} for rule in content["columns"]]
        return cls(tuple((_Levels if "levels" in rule else _Numbers)(**rule) for rule in rules))

    def _find(self, features: pd.DataFrame) -> list[pd.Series]:
        wanted = [column.name for column in self.columns]
        names = [str(name) for name in features.columns.tolist()]
        # Where training had both t and T, one must not stand in for the other.
        found = match_labels(wanted, names, keep_case=len(set(map(fold, wanted))) < len(wanted))
        if absent := [name for name, index in zip(wanted, found, strict=True) if index < 0]:
            raise InputError(f"the data lacks columns that training had: {listed(absent, 30)}")
        columns = [column for _, column in features.items()]
        return [columns[index] for index in found]
