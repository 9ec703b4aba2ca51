"""A table's original cells, and typed columns made from them on demand."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from biaslearn.data.options import ReadOptions
from biaslearn.data.reading.column import Column
from biaslearn.data.reading.dialect import Dialect
from biaslearn.data.reading.numbers import Readings
from biaslearn.data.reading.spelling import name_key, tidy
from biaslearn.errors import InputError
from biaslearn.messages import listed, shown

# The decimal mark of the spreadsheets that save with each delimiter.
_USUAL_MARK: dict[str | None, str] = {",": ".", ";": ","}
_CONTRADICTIONS = {
    "decimal": "column {} was read with the mark {!r}, but had {!r} in training (see --decimal)",
    "date_order": "column {} was read in the order {}, but had {} in training (see --date-order)",
    "unit": "column {} has the unit {!r}, but had {!r} in training; write it in the same way",
}


@dataclass(eq=False)
class Table:
    """Columns are named as the user would name them: case and stray spaces do not matter.

    Attributes:
        source: how messages name the table.
        expected: the training file's dialect, for a file that is read after it.
        dialect, notes: how it is written, and what was inferred. Both grow as columns are typed.
        cells: as they were found. Row i lies in `unit` number `lines[i]` of the source.
        unnamed: the names made up for columns that had none.
    """

    source: str
    options: ReadOptions
    expected: Dialect
    dialect: Dialect = field(default_factory=Dialect)
    notes: list[str] = field(default_factory=list)
    unit: str = "row"

    def set_cells(self, cells: pd.DataFrame, header: list[str]) -> None:
        """`cells` is indexed by line, and its columns are labelled by their position."""
        positions: dict[str, int] = {}
        self.unnamed = []
        for position, cell in zip(cells.columns, header, strict=True):
            name = tidy(cell) or f"column_{position + 1}"
            if re.fullmatch(r"|Unnamed: \d+", tidy(cell)):
                self.unnamed.append(name)
            if positions.setdefault(name, position) != position:
                raise InputError(
                    f"{self.source}: columns {positions[name] + 1} and {position + 1} are both "
                    f"named {shown(name)}; rename one, or see --header-line"
                )
        self.names, self.lines = list(positions), cells.index.to_numpy()
        self.cells = cells.set_axis(self.names, axis="columns").reset_index(drop=True)
        self._last: Column | None = None
        self._proofs: dict[str, str | None] = {}

    def drop_rows(self, dropped: np.ndarray) -> None:
        self.cells, self.lines = self.cells[~dropped].reset_index(drop=True), self.lines[~dropped]
        self._last = None

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, name: str) -> Column:
        # Only the last is kept, since a column's distinct values can be as large as its text.
        if self._last is None or self._last.name != self.find(name):
            self._last = Column(self, self.find(name))
        return self._last

    def place(self, row: int) -> str:
        return f"{self.source}, {self.unit} {self.lines[row]}"

    def note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def record(self, name: str, **found: str) -> None:
        self.dialect.columns.setdefault(name, {}).update(found)

    def usual(self, key: str) -> str | None:
        """The "decimal" or "date_order" that the user gave, or that the typed columns share."""
        found = {column[key] for column in self.dialect.columns.values() if key in column}
        return getattr(self.options, key) or (found.pop() if len(found) == 1 else None)

    def contradictions(self) -> list[str]:
        """Where the columns typed so far are not written as the training file's were."""
        messages = []
        for name, found in self.dialect.columns.items():
            for key, value in found.items():
                trained = self._trained(name, key)
                # A currency sign may well be left off; a per cent sign changes the number.
                if trained not in (None, value) and (value or "%" in trained):
                    messages.append(_CONTRADICTIONS[key].format(shown(name), value, trained))
        return messages

    def has(self, name: str) -> bool:
        return name in self.cells.columns or name_key(name) in self._keys.values()

    def find(self, name: str) -> str:
        """The header that `name` stands for."""
        if name in self.cells.columns:
            return name
        key = name_key(name)
        if len(found := [header for header in self.names if self._keys[header] == key]) == 1:
            return found[0]
        if found:
            raise InputError(f"{self.source}: {shown(name)} could be any of {listed(found)}")
        headers = {key: header for header, key in self._keys.items()}
        close = difflib.get_close_matches(key, headers, n=1)
        guess = f" (is it {shown(headers[close[0]])}?)" if close else ""
        raise InputError(
            f"{self.source}: has no column {shown(name)}{guess}; its columns are "
            + "; ".join([listed(self.names, 30), *self.notes])
        )

    def type_of(self, name: str) -> str:
        return self[name].type

    def column(self, name: str, type_: str | None = None) -> pd.Series:
        """The column as the given type, or as the type that it seems to have."""
        column = self[name]
        if (type_ or column.type) == "numeric":
            return pd.Series(column.numbers(may_be_labels=not type_), name=column.name)
        read = {"categorical": column.labels, "date": column.dates, "time": column.times}
        return pd.Series(read[type_ or column.type](), name=column.name)

    def labels(self, name: str) -> pd.Series:
        return self.column(name, "categorical")

    def numbers(self, name: str) -> pd.Series:
        return self.column(name, "numeric")

    def dates(self, name: str) -> pd.Series:
        return self.column(name, "date")

    def frame(self, labels: Iterable[str] = (), numeric: Iterable[str] = ()) -> pd.DataFrame:
        """Just these columns, under the names by which they were asked for."""
        columns = {name: self.labels(name) for name in labels}
        return pd.DataFrame(columns | {name: self.numbers(name) for name in numeric})

    def missing_codes(self, name: str) -> tuple[set[str], list[float]]:
        """The user's codes for a column, as words and, where they are numbers, as numbers."""
        words: list[str] = []
        for entry in self.options.missing:
            column, _, code = entry.rpartition("=")
            if not (column and self.has(column)):
                column, code = name, entry
            if self.find(column) == name:
                # A,B is two codes, unless it is one number, as -200,0 is.
                is_number = Readings.of(pa.array([code.strip()])).numeric.all()
                words += map(str.strip, [code] if is_number else [code, *code.split(",")])
        numbers = Readings.of(pa.array(words)).either if words else np.empty(0)
        return set(map(str.lower, words)), numbers[~np.isnan(numbers)].tolist()

    def decimal_mark(self, name: str, example: str) -> str | None:
        """The mark of a column whose only marked values are like `example`: 1.234 or 1,234."""
        if self.options.decimal:
            return self.options.decimal
        proven, delimiter = self._proven("decimal"), self.dialect.delimiter
        trained = self._inherited(name, "decimal")
        is_resaved = delimiter != self.expected.delimiter and delimiter in _USUAL_MARK
        if trained and not (is_resaved and trained != _USUAL_MARK[delimiter]):
            return trained
        if "." in example and proven == "," and delimiter in (",", None):
            return None  # Here a point is the rule, and commas elsewhere are too weak a sign.
        if proven or "," in example or delimiter == ";":
            return proven
        self.note(
            f"column {shown(name)}: {shown(example)} was read with a decimal point; "
            "if the point groups thousands, pass --decimal ,"
        )
        return "."

    def date_order(self, name: str) -> str | None:
        return self._inherited(name, "date_order") or self._proven("date_order")

    def _trained(self, name: str, key: str) -> str | None:
        columns = self.expected.columns
        alike = (found for other, found in columns.items() if name_key(other) == name_key(name))
        return (columns.get(name) or next(alike, {})).get(key, getattr(self.expected, key, None))

    def _inherited(self, name: str, key: str) -> str | None:
        """What training found for this column, unless this file proves to be written otherwise."""
        usual = getattr(self.expected, key)
        return self._trained(name, key) if not usual or self._proven(key) in (None, usual) else None

    def _proven(self, key: str) -> str | None:
        """The "decimal" or "date_order" on which the columns of text agree."""
        if key not in self._proofs:
            found = set() if key == "decimal" else {"dmy", "mdy", "ymd"}
            for column in (Column(self, name) for name in self.names):
                if key == "decimal" and column.plain is not None:
                    found.add(".")
                elif key == "decimal" and not column.stores and column.type == "numeric":
                    found |= {mark for mark in ".," if column.readings.proving(mark).any()}
                elif key != "decimal" and not column.stores and column.type == "date":
                    found &= set(column.possible_orders if column.is_loose.any() else ()) or found
            self._proofs[key] = found.pop() if len(found) == 1 else None
        return self._proofs[key]

    @cached_property
    def _keys(self) -> dict[str, str]:
        return {name: name_key(name) for name in self.names}
