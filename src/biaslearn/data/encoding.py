"""From a frame of features to a matrix, by rules that are learned from training rows only.

The rules are plain data, so a model stores them as JSON; scikit-learn's would need a pickle.
"""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from itertools import accumulate
from typing import Any

import numpy as np
import pandas as pd

from biaslearn.data.problem.columns import as_numbers
from biaslearn.data.reading.spelling import fold, match_labels
from biaslearn.errors import InputError
from biaslearn.messages import listed, shown

# A category of up to this many levels gets a 0/1 column for each. A larger one gets one of codes.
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

# As a share of the mean. An exposure of 0 would be a weight of 0, which training does not allow.
_MIN_EXPOSURE = 1e-9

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

    An unseen level joins the rare ones; where there are none, it is zero in every column. Levels
    are rare only for a model that cannot read `_Codes`, and in formats 1 to 3.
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
            f"none of the known ones: {listed(unseen)}"
        )


@dataclass(frozen=True)
class _Codes(_Levels):
    """One column, with each level's place in `levels`. Missing follows them; unseen is -1."""

    @property
    def names(self) -> list[str]:
        return [self.name]

    def write(self, column: pd.Series, rows: _Rows, out: np.ndarray) -> None:
        labels, codes = _labels(column)
        out[:, 0] = np.array([*match_labels(labels, self.levels), len(self.levels)])[codes[rows]]


@dataclass(frozen=True)
class _Exposure:
    """The exposure of counts, in units of its mean."""

    name: str
    mean: float
    type = "numeric"

    @property
    def names(self) -> list[str]:
        return [self.name]

    def write(self, column: pd.Series, rows: _Rows, out: np.ndarray) -> None:
        out[:, 0] = np.fmax(as_numbers(column)[rows] / self.mean, _MIN_EXPOSURE)

    def warning(self, column: pd.Series, place: Callable[[int], str]) -> None:
        """A count is proportional to its exposure, however large that is."""


_Rule = _Numbers | _Levels | _Exposure
# By their stored names. The other rules are told apart by their fields.
_NAMED_RULES: dict[str, type] = {"codes": _Codes, "exposure": _Exposure}


@dataclass(frozen=True)
class InputKinds:
    """What a matrix holds: plain numbers, then `n_codes` columns of codes, then any exposure.

    Attributes:
        categories: the start and the end of each category's 0/1 columns, among the plain ones.
    """

    categories: tuple[tuple[int, int], ...] = ()
    n_codes: int = 0
    exposure: bool = False

    def n_plain(self, inputs: np.ndarray) -> int:
        return inputs.shape[1] - self.n_codes - self.exposure


def _labels(column: pd.Series) -> tuple[list[str], np.ndarray]:
    values = (column if column.dtype == "category" else column.astype("category")).array
    return [str(label) for label in values.categories.tolist()], values.codes.astype(np.int64)


@dataclass(frozen=True)
class Encoder:
    """Its JSON is a part of a stored file, and is covered by that file's format version."""

    columns: tuple[_Rule, ...]

    @classmethod
    def fit(
        cls,
        features: pd.DataFrame,
        rows: np.ndarray | None = None,
        *,
        exposure: str | None = None,
        codes: bool = False,
    ) -> "Encoder":
        """Learn from these rows alone (by position; all if None).

        With `codes`, a large category gets one column of codes, which the learners of tabular/ can
        read. Without, its rarer levels share one 0/1 column.
        """
        chosen = slice(None) if rows is None else rows
        plain: list[_Rule] = []
        last: list[_Rule] = []
        for name, column in features.items():
            if column.dtype.kind not in "biufM":
                rule = _Levels.fit(str(name), column, chosen)
                if rule.rare and codes:
                    last.append(_Codes(rule.name, sorted(rule.levels + rule.rare), [], False))
                else:
                    plain.append(rule)
            elif name != exposure:
                plain.append(_Numbers.fit(str(name), column, chosen))
        if exposure is not None:
            mean = float(np.nanmean(as_numbers(features[exposure])[chosen]))
            last.append(_Exposure(exposure, mean or 1.0))
        return cls((*plain, *last))

    @property
    def spans(self) -> dict[str, slice]:
        """Where each feature lies in the matrix."""
        ends = accumulate(len(rule.names) for rule in self.columns)
        pairs = zip(self.columns, ends, strict=True)
        return {rule.name: slice(end - len(rule.names), end) for rule, end in pairs}

    @property
    def input_kinds(self) -> InputKinds:
        types, spans = [type(rule) for rule in self.columns], self.spans.values()
        categories = [(s.start, s.stop) for t, s in zip(types, spans, strict=True) if t is _Levels]
        return InputKinds(tuple(categories), types.count(_Codes), _Exposure in types)

    @property
    def names(self) -> list[str]:
        """What each column of the matrix stands for."""
        return [name for column in self.columns for name in column.names]

    def transform(self, features: pd.DataFrame, rows: np.ndarray | None = None) -> np.ndarray:
        """A finite float32 matrix. Columns are found by name, and extra ones are ignored."""
        chosen = slice(None) if rows is None else rows
        out = np.zeros((len(np.arange(len(features))[chosen]), len(self.names)), np.float32)
        for rule, column, span in zip(
            self.columns, self._find(features), self.spans.values(), strict=True
        ):
            rule.write(column, chosen, out[:, span])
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
        tags = {rule: {"rule": name} for name, rule in _NAMED_RULES.items()}
        return {"columns": [asdict(rule) | tags.get(type(rule), {}) for rule in self.columns]}

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> "Encoder":
        def rule_of(stored: Mapping[str, Any]) -> _Rule:
            rule = _NAMED_RULES.get(
                stored.get("rule", ""), _Levels if "levels" in stored else _Numbers
            )
            # Formats 2 and 3 have a `margin`, beyond which values were clipped.
            return rule(**{k: v for k, v in stored.items() if k not in ("rule", "margin")})

        return cls(tuple(map(rule_of, content["columns"])))

    def _find(self, features: pd.DataFrame) -> list[pd.Series]:
        wanted = [column.name for column in self.columns]
        names = [str(name) for name in features.columns.tolist()]
        # Where training had both t and T, one must not stand in for the other.
        found = match_labels(wanted, names, keep_case=len(set(map(fold, wanted))) < len(wanted))
        if absent := [name for name, index in zip(wanted, found, strict=True) if index < 0]:
            raise InputError(f"the data lacks columns that training had: {listed(absent, 30)}")
        columns = [column for _, column in features.items()]
        return [columns[index] for index in found]
