"""What is to be predicted: each target's kind, its classes, and its values as numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from biaslearn.data.problem.counts import look_like_small_counts, read_counts
from biaslearn.data.reading import Table
from biaslearn.data.reading.column_types import has_codes_as_text
from biaslearn.data.reading.spelling import TRUTH, fold, match_labels
from biaslearn.errors import InputError
from biaslearn.messages import listed, shown

MAX_CLASSES = 100
_FEW_VALUES = 10


@dataclass(frozen=True, eq=False)
class TaskLabels:
    """`targets[i]` belongs to the table's row `rows[i]`: a number, or an index into `classes`.

    Of a binary task's two classes, the second is the positive one.
    """

    name: str
    kind: str
    classes: tuple[str, ...]
    rows: np.ndarray
    targets: np.ndarray


@dataclass(frozen=True)
class Target:
    """How one column is read.

    Attributes:
        classes: as text.
        codes: the classes' numbers, where they are numbers or yes and no.
        values: the classes as a frame held them; empty for a file of text, which has no types.
        is_count: whether the user said that a regression's values are counts; None if neither.
    """

    column: str
    kind: str
    classes: tuple[str, ...] = ()
    codes: tuple[float, ...] = ()
    values: tuple[str | float, ...] = ()
    is_count: bool | None = None

    @property
    def labels(self) -> tuple[str | float, ...]:
        """The classes as the user has them. Those of a file are typed as pandas would type them."""
        if self.values:
            return self.values
        if set(map(fold, self.classes)) == {"false", "true"}:
            return tuple(fold(label) == "true" for label in self.classes)
        if self.codes and not any(fold(label) in TRUTH for label in self.classes):
            whole = all(code.is_integer() for code in self.codes)
            return tuple(map(int, self.codes)) if whole else self.codes
        return self.classes

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> "Target":
        fields: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value
            for key, value in content.items()
        }
        return cls(**fields)

    def read(self, table: Table) -> np.ndarray:
        """Each row's number or class index, as a float; NaN where the row has no label."""
        if self.is_count:
            return read_counts(table, self.column)
        if self.kind == "regression":
            return table.numbers(self.column).to_numpy()
        if self.codes:
            numbers = table.numbers(self.column).to_numpy()
            indices, labelled = np.full(len(table), -1), ~np.isnan(numbers)
            for index, code in enumerate(self.codes):
                indices[numbers == code] = index
        else:
            labels = table.labels(self.column).cat
            known = match_labels(list(labels.categories), self.classes, table.options.keep_case)
            indices, labelled = np.array([*known, -1])[labels.codes], labels.codes.to_numpy() >= 0
        if (unseen := np.flatnonzero(labelled & (indices < 0))).size:
            value = table.cells[table.find(self.column)].iloc[unseen[0]]
            raise InputError(
                f"{table.place(unseen[0])}, column {shown(self.column)}: {shown(value)} is not "
                f"one of the classes seen in training, {listed(self.classes)}"
            )
        return np.where(labelled, indices, np.nan)

    def task(self, name: str, rows: np.ndarray, values: np.ndarray) -> TaskLabels:
        dtype = np.float64 if self.kind == "regression" else np.int64
        return TaskLabels(name, self.kind, self.classes, rows, values[rows].astype(dtype))


def infer_target(table: Table, column: str, kind: str | None, given: str | None) -> Target:
    """`kind`, and the type `given`, are what the user said of the column, if anything."""
    place = f"{table.source}, column {shown(column)}"
    type_ = "numeric" if kind in ("regression", "count") else given or table.type_of(column)
    if not given and has_codes_as_text(table[column]):
        type_ = "numeric"  # Such text may be counts, and few whole numbers become classes anyway.
    if type_ in ("date", "time") and not kind:
        raise InputError(f"{place}: holds {type_}s, but a target must hold numbers or classes")
    codes: tuple[float, ...] = ()
    if type_ == "numeric":
        is_inferred = not (kind or given) and table.type_of(column) == "numeric"
        numbers = table.column(column, None if is_inferred else "numeric").to_numpy()
        values = np.unique(numbers[~np.isnan(numbers)])
        _refuse_constant(len(values), place)
        if kind in ("regression", "count"):
            return Target(column, "regression", is_count=kind == "count")
        kind = kind or _numeric_kind(numbers, may_count=is_inferred)
        if kind == "regression":
            return Target(column, kind)
        _refuse_many(len(values), place)
        labels, codes = table.labels(column), tuple(values.tolist())
        classes = tuple(str(labels[numbers == code].mode().iloc[0]) for code in codes)
    else:
        classes = tuple(table.labels(column).cat.categories)
        _refuse_constant(len(classes), place)
        _refuse_many(len(classes), place)
        if len(classes) == 2:
            classes = tuple(sorted(classes, key=_positivity))
    if kind == "binary" and len(classes) > 2:
        raise InputError(f"{place}: is to be binary but has the values {listed(classes)}")
    target = Target(column, "binary" if len(classes) == 2 else "multiclass", classes, codes)
    return replace(target, values=_stored_values(table, target))


def _stored_values(table: Table, target: Target) -> tuple[str | float, ...]:
    """Each class's commonest cell, if the source has types and they are JSON's."""
    if table.dialect.format == "text":
        return ()
    cells = table.cells[table.find(target.column)].groupby(target.read(table))
    values = tuple(own.value_counts().index[:1].tolist()[0] for _, own in cells)
    return values if all(isinstance(value, str | int | float) for value in values) else ()


def with_positive(targets: list[Target], positive: str) -> list[Target]:
    """Make `positive` the second class of each binary target that has it."""
    found = [
        match_labels([positive], target.classes)[0] if target.kind == "binary" else -1
        for target in targets
    ]
    if max(found) < 0:
        raise InputError(f"--positive {shown(positive)}: no binary target has this class")
    return [
        replace(
            target,
            classes=target.classes[::-1],
            codes=target.codes[::-1],
            values=target.values[::-1],
        )
        if index == 0
        else target
        for target, index in zip(targets, found, strict=True)
    ]


def could_be_classes(numbers: np.ndarray) -> bool:
    """Whether there are only a few whole numbers, each met several times."""
    present = numbers[~np.isnan(numbers)]
    values = np.unique(present)
    return 2 < len(values) <= min(_FEW_VALUES, len(present) / 3) and not (values % 1).any()


def _numeric_kind(numbers: np.ndarray, may_count: bool) -> str:
    present = numbers[~np.isnan(numbers)]
    values = np.unique(present)
    # Classes are numbered from 0 or 1 with no gap; other few values are more likely amounts.
    numbered = values[0] in (0, 1) and (np.diff(values) == 1).all()
    if numbered and could_be_classes(numbers):
        return "regression" if may_count and look_like_small_counts(present) else "multiclass"
    return "binary" if len(values) == 2 else "regression"


def _positivity(label: str) -> float:
    """Yes follows no, and "not spam" precedes "spam"; otherwise the order stays as it is."""
    negated = fold(label).startswith(("no ", "no-", "no_", "non", "not ", "not-", "not_"))
    return TRUTH.get(fold(label), 0 if negated else 0.5)


def _refuse_constant(count: int, place: str) -> None:
    if count < 2:
        cause = "the same value in every row" if count else "no values"
        raise InputError(f"{place}: the target has {cause}, so there is nothing to learn")


def _refuse_many(count: int, place: str) -> None:
    if count > MAX_CLASSES:
        raise InputError(
            f"{place}: the target has {count:,} classes, and the most is {MAX_CLASSES}; "
            "if it holds amounts, pass --kind regression"
        )
