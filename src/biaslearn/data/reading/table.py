"""A table's original cells, and typed columns made from them on demand."""

import difflib
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from biaslearn.data.options import ReadOptions
from biaslearn.data.reading import values
from biaslearn.data.reading.column import Column
from biaslearn.data.reading.column_types import infer_type
from biaslearn.data.reading.conventions import Conventions
from biaslearn.data.reading.dialect import Dialect
from biaslearn.data.reading.numbers import Readings
from biaslearn.data.reading.spelling import name_key, tidy
from biaslearn.errors import InputError
from biaslearn.messages import listed, shown

_READERS: dict[str, Callable] = {
    "numeric": values.read_numbers,
    "categorical": values.read_labels,
    "date": values.read_dates,
    "time": values.read_times,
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
        unreadable: for a column whose cells cannot be used, the message that says why.
        quotes_every_label: true of R's files, in which an NA without quotes is surely missing.
    """

    source: str
    options: ReadOptions
    expected: Dialect
    dialect: Dialect = field(default_factory=Dialect)
    notes: list[str] = field(default_factory=list)
    unit: str = "row"
    unreadable: dict[str, str] = field(default_factory=dict)
    quotes_every_label: bool = False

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
        self._forget_columns()

    def drop_rows(self, rows: np.ndarray) -> None:
        self.cells = self.cells.drop(index=rows).reset_index(drop=True)
        self.lines = np.delete(self.lines, rows)
        self._forget_columns()

    def _forget_columns(self) -> None:
        self._last: Column | None = None
        self._conventions = Conventions(self._columns, self.dialect, self.expected, self.note)

    @property
    def is_frame(self) -> bool:
        """Whether a program chose its columns' types, as in a frame or a Parquet file."""
        return self.dialect.format is None

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, name: str) -> Column:
        # Only the last is kept, since a column's distinct values can be as large as its text.
        if self._last is None or self._last.name != self.find(name):
            self._last = self._column(self.find(name))
        return self._last

    def _column(self, name: str) -> Column:
        missing, kept = (
            self._words_for(name, entries)
            for entries in (self.options.missing, self.options.not_missing)
        )
        return Column(
            name, self.cells[name], self.place, self.options, missing, kept, self.is_frame
        )

    def _columns(self) -> Iterator[Column]:
        return map(self._column, self.names)

    def _words_for(self, name: str, entries: Iterable[str]) -> set[str]:
        """Those of the user's entries, each WORD or COL=WORD, that apply to a column."""
        words: list[str] = []
        for entry in entries:
            column, _, word = entry.rpartition("=")
            if not (column and self.has(column)):
                column, word = name, entry
            if self.find(column) == name:
                # A,B is two words, unless it is one number, as -200,0 is.
                is_list = "," in word and not Readings.of(pa.array([word.strip()])).numeric.all()
                words += [word, *word.split(",")] if is_list else [word]
        return {word.strip().lower() for word in words}

    def keep_as_label(self, name: str, word: str) -> None:
        """From now on, a word such as NA is a label in this column."""
        entries = (*self.options.not_missing, f"{name}={word}")
        self.options, self._last = replace(self.options, not_missing=entries), None

    def place(self, row: int) -> str:
        return f"{self.source}, {self.unit} {self.lines[row]}"

    def note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def usual(self, key: str) -> str | None:
        """The "decimal" or "date_order" that the user gave, or that the typed columns share."""
        found = {column[key] for column in self.dialect.columns.values() if key in column}
        return getattr(self.options, key) or (found.pop() if len(found) == 1 else None)

    def contradictions(self) -> list[str]:
        """Where the columns typed so far are not written as the training file's were."""
        return self._conventions.contradictions()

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
        """One of "numeric", "categorical", "date" and "time"."""
        return infer_type(self[name])

    def column(self, name: str, type_: str | None = None) -> pd.Series:
        """The column as the given type, or as the type that it seems to have."""
        column = self[name]
        if cause := self.unreadable.get(column.name):
            raise InputError(cause)
        is_inferred, type_ = not type_, type_ or infer_type(column)
        if is_inferred and type_ == "numeric":
            cells = values.read_numbers(column, self._conventions, may_be_labels=True)
        else:
            cells = _READERS[type_](column, self._conventions)
        return pd.Series(cells, name=column.name)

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

    @cached_property
    def _keys(self) -> dict[str, str]:
        return {name: name_key(name) for name in self.names}
