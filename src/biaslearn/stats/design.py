"""From long scores, in any order, to complete crossed designs."""

import itertools
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from biaslearn.errors import InputError
from biaslearn.stats.result import subtract

SPLITS = ("train_size", "combination_size")
LABELS = ("method", "dataset", "combination", "task")

_EMPTY = ("", "na", "n/a", "nan", "null", "none")


@dataclass(frozen=True, eq=False)
class Design:
    """Every method's errors for one value of the splitting columns.

    Attributes:
        errors: by method, data sets × tasks, the tasks of all combinations side by side.
        combinations: for each of those tasks, the position of its combination.
    """

    split: Mapping[str, Any]
    errors: Mapping[str, np.ndarray]
    combinations: np.ndarray

    def cells(self, method: str, versus: str | None = None) -> tuple[np.ndarray, float]:
        """Data sets × combinations of the mean error, less that of `versus`; and its rounding."""
        values, noise = subtract(
            self.errors[method], 0.0 if versus is None else self.errors[versus]
        )
        means = [values[:, self.combinations == c].mean(1) for c in np.unique(self.combinations)]
        return np.stack(means, axis=1), noise


def arrange(scores: pd.DataFrame) -> list[Design]:
    """Split the scores, and refuse them unless each method has one error in every cell."""
    needed = [*LABELS, "error"]
    if absent := [name for name in needed if name not in scores.columns]:
        raise InputError(
            f"has no column {', '.join(absent)}; it needs {', '.join(needed)}, "
            f"and has {', '.join(map(str, scores.columns))}"
        )
    if scores.empty:
        raise InputError("has no rows of scores")
    splits = [name for name in SPLITS if name in scores.columns]
    keys = [*splits, *LABELS]
    rows = zip(*(_labels(scores[name], name) for name in keys), strict=True)
    found: dict[tuple[str, ...], dict[tuple[str, ...], Any]] = {}
    for row, error in zip(rows, scores["error"], strict=True):
        cells = found.setdefault(row[: len(splits)], {})
        if row[len(splits) :] in cells:
            raise InputError(f"{describe(dict(zip(keys, row, strict=True)))} is given twice")
        cells[row[len(splits) :]] = error
    methods = sorted({cell[0] for cells in found.values() for cell in cells})
    return [
        _design(dict(zip(splits, map(_whole, split), strict=True)), methods, found[split])
        for split in _in_order(found)
    ]


def describe(coordinates: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in coordinates.items())


def _design(split: dict[str, Any], methods: list[str], cells: dict[tuple[str, ...], Any]) -> Design:
    datasets = _in_order({cell[1:2] for cell in cells})
    tasks = _in_order({cell[2:] for cell in cells})
    errors = []
    for method, dataset, task in itertools.product(methods, datasets, tasks):
        cell = (method, *dataset, *task)
        try:
            errors.append(_error(cells.get(cell)))
        except ValueError as problem:
            coordinates = describe({**split, **dict(zip(LABELS, cell, strict=True))})
            raise InputError(f"the error for {coordinates} {problem}") from None
    by_method = np.reshape(errors, (len(methods), len(datasets), len(tasks)))
    combinations = pd.Series([combination for combination, _ in tasks]).factorize()[0]
    return Design(split, dict(zip(methods, by_method, strict=True)), combinations)


def _error(value: Any) -> float:
    if pd.isna(value) or (isinstance(value, str) and value.strip().lower() in _EMPTY):
        raise ValueError("is missing; every method needs one for each data set and task")
    try:
        number = float(value)
    except (TypeError, ValueError):
        raise ValueError(f"is {value!r}, which is not a number") from None
    if not math.isfinite(number):
        raise ValueError(f"is {number}, which is not finite")
    # Sums of squares must not overflow.
    if abs(number) > 1e100:
        raise ValueError(f"is {number}, which is too large to analyse")
    return number


def _labels(column: pd.Series, name: str) -> list[str]:
    labels = ["" if pd.isna(value) else str(value).strip() for value in column]
    if "" in labels:
        raise InputError(f"data row {labels.index('') + 1} has no {name}")
    return [str(_whole(label)) for label in labels] if name in SPLITS else labels


def _whole(label: str) -> int | str:
    """Sizes are numbers where they can be, so that 50 and 50.0 are one size."""
    return int(label.split(".")[0]) if re.fullmatch(r"[0-9]{1,18}(\.0*)?", label) else label


def _in_order(keys: Iterable[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Sort shorter labels first, which puts whole numbers in their order."""
    return sorted(keys, key=lambda key: [(len(label), label) for label in key])
