"""A frame's columns as features, typed as a file's are, for the estimators and `compress`."""

import warnings
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from biaslearn.data.encoding import Encoder
from biaslearn.data.problem.names import holds_codes
from biaslearn.data.reading import Dialect, ReadOptions, Table
from biaslearn.data.reading.cells import MISSING
from biaslearn.data.reading.frames import as_pandas, with_plain_types
from biaslearn.data.reading.missing_words import settle_missing_words
from biaslearn.data.reading.spelling import fold, name_key, tidy
from biaslearn.errors import InputError
from biaslearn.messages import listed, shown


@dataclass(frozen=True)
class FrameReader:
    """What `fit` learned of a frame's columns, so that later frames are read in the same way.

    Attributes:
        types: by the column's name as text; None for one that was empty, which is then ignored.
        not_missing: words such as NA that were labels in training, and so stay labels.
    """

    types: dict[str, str | None]
    dialect: Dialect
    not_missing: tuple[str, ...]

    @classmethod
    def fit(cls, frame: Any) -> "FrameReader":
        frame = as_pandas(frame)
        names, table = list(map(str, frame.columns)), _table(frame, Dialect(), ())
        if len(set(names)) < len(names):
            raise InputError("X: two columns have the same name")
        types = {name: _type(table, own) for name, own in zip(names, table.names, strict=True)}
        categories = frame.select_dtypes("category").dtypes
        levels = {str(level) for dtype in categories for level in dtype.categories}
        return cls(types, table.dialect, table.options.not_missing + _like_missing(levels))

    @classmethod
    def of(cls, encoder: Encoder) -> "FrameReader":
        """For an estimator that was pickled before there was a reader to keep."""
        levels = {level for rule in encoder.columns for level in getattr(rule, "levels", ())}
        return cls(
            {rule.name: rule.type for rule in encoder.columns}, Dialect(), _like_missing(levels)
        )

    def read(self, frame: Any) -> pd.DataFrame:
        """The typed columns in training's order. They are found by name; others are ignored."""
        used = [name for name, type_ in self.types.items() if type_]
        table = _table(select(as_pandas(frame), used, self.types), self.dialect, self.not_missing)
        found = dict(zip(used, table.names, strict=True))
        columns = {
            name: table.column(found[name], type_) if type_ else np.nan
            for name, type_ in self.types.items()
        }
        doubts = [note for note in table.notes if note.startswith("column ")]
        for message in doubts + table.contradictions():
            warnings.warn(message, stacklevel=2)
        return pd.DataFrame(columns, index=range(len(table)))


def select(frame: pd.DataFrame, names: list[Any], others: Collection[Any] = ()) -> pd.DataFrame:
    """These columns, whatever their letter case. None of `others` can stand in for one of them."""
    exact = {str(name): position for position, name in enumerate(frame.columns)}
    taken = set(map(str, [*names, *others]))
    loose = {name_key(name): position for name, position in exact.items() if name not in taken}
    positions = [exact.get(str(name), loose.get(name_key(str(name)))) for name in names]
    if absent := [name for name, at in zip(names, positions, strict=True) if at is None]:
        raise InputError(f"the data lacks columns that training had: {listed(absent, 30)}")
    return frame.iloc[:, positions].set_axis(names, axis="columns")


def encode(features: pd.DataFrame, encoder: Encoder) -> np.ndarray:
    """The matrix of typed features, with a warning for what training did not prepare it for."""
    for message in encoder.warnings(features, lambda row: f"X, row {row}"):
        warnings.warn(message, stacklevel=2)
    return encoder.transform(features)


def _like_missing(labels: Collection[str]) -> tuple[str, ...]:
    return tuple(sorted(label for label in labels if fold(label) in MISSING))


def _table(frame: pd.DataFrame, expected: Dialect, not_missing: tuple[str, ...]) -> Table:
    # The limits on files do not apply, and two names may differ only in spaces.
    table = Table("X", ReadOptions(not_missing=not_missing), expected)
    header: dict[str, None] = {}
    for name in map(tidy, map(str, frame.columns)):
        header[f"{name} ({len(header)})" if name in header else name] = None
    cells = with_plain_types(frame).set_axis(range(len(header)), axis="columns")
    table.set_cells(cells.reset_index(drop=True), list(header))
    return table


def _type(table: Table, name: str) -> str | None:
    column = table[name]
    if column.stored.isna().all():
        return None
    settle_missing_words(table, name, "feature")
    try:
        values = table.column(name)
    except InputError as error:
        if column.stores or column.is_category:
            raise
        # There is no option here to settle the doubt with, and text can always be labels.
        cause = str(error).partition(". ")[0]
        warnings.warn(f"{cause}, so the column is taken to hold labels", stacklevel=2)
        return "categorical"
    if holds_codes(name, values):
        warnings.warn(
            f"column {shown(name)} looks like an id, so its numbers are taken as labels; if they "
            "are amounts, rename it",
            stacklevel=2,
        )
        return "categorical"
    return table.type_of(name)
