"""A table's original cells, and typed columns made from them on demand."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from biaslearn.data.reading import dates
from biaslearn.data.reading.column import Column
from biaslearn.data.reading.labels import is_yes_or_no, parse_labels
from biaslearn.data.reading.missing import OwnCodes
from biaslearn.data.reading.numbers import parse_numbers
from biaslearn.data.reading.options import ReadOptions
from biaslearn.data.reading.spelling import TRUTH, fold
from biaslearn.errors import InputError
from biaslearn.messages import listed, shown

# Beyond this a square overflows, and no measurement is so large.
_LARGEST = 1e150


@dataclass(eq=False)
class Table:
    """Columns are named as the user would name them: case and stray spaces do not matter.

    Attributes:
        source: how messages name the table.
        cells: the cells as they were found: text, or the stored types of Parquet or a DataFrame.
        lines: each row's place in the source, counted in `unit`s.
        notes: what was skipped or inferred; it grows as columns are typed.
        delimiter: None unless the source is delimited text.
        unnamed: the names made up for columns that had none.
        declared: the types that the source itself gives.
        habits: the `decimal` and `date_order` to assume where this table proves neither.
    """

    source: str
    cells: pd.DataFrame
    lines: np.ndarray
    unit: str
    options: ReadOptions
    notes: list[str] = field(default_factory=list)
    delimiter: str | None = None
    unnamed: tuple[str, ...] = ()
    declared: dict[str, str] = field(default_factory=dict)
    habits: dict[str, str | None] = field(default_factory=dict)
    _columns: dict[str, Column] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def names(self) -> list[str]:
        return list(self.cells.columns)

    def place(self, row: int) -> str:
        return f"{self.source}, {self.unit} {self.lines[row]}"

    def has(self, name: str) -> bool:
        return name in self.cells.columns or _name_key(name) in self._by_key

    def find(self, name: str) -> str:
        """The header that `name` stands for."""
        if name in self.cells.columns:
            return name
        found = self._by_key.get(_name_key(name), [])
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(f"{self.source}: {shown(name)} could be any of {listed(found)}")
        close = difflib.get_close_matches(_name_key(name), self._by_key, n=1)
        guess = f" (is it {shown(self._by_key[close[0]][0])}?)" if close else ""
        raise InputError(
            f"{self.source}: has no column {shown(name)}{guess}; "
            f"its columns are {listed(self.names, 30)}"
            + "".join(f"; {note}" for note in self.notes if "--sheet" in note or "--header" in note)
        )

    def type_of(self, name: str) -> str:
        """Infer "numeric", "categorical", "date" or "time". A few stray values do not count."""
        return self._column(name).type

    def column(self, name: str, type_: str | None = None) -> pd.Series:
        """The column as the given type, or as the type that it seems to have."""
        inferred, type_ = type_ is None, type_ or self.type_of(name)
        if type_ == "numeric":
            advice = f", or --categorical {shown(name)} if the column holds labels"
            return self.numbers(name, advice if inferred else "")
        if inferred and type_ == "categorical" and self._column(name).has_leading_zeros:
            self._note(f"column {shown(name)} has leading zeros, so holds labels (see --numeric)")
        return {"categorical": self.labels, "date": self.dates, "time": self.times}[type_](name)

    def frame(self, labels: Iterable[str] = (), numeric: Iterable[str] = ()) -> pd.DataFrame:
        """Just these columns, under the names by which they were asked for."""
        columns = {name: self.labels(name) for name in labels}
        return pd.DataFrame(columns | {name: self.numbers(name) for name in numeric})

    def labels(self, name: str) -> pd.Series:
        cells = self._column(name).as_labels
        return pd.Series(parse_labels(cells, self.options.keep_case, self.notes), name=cells.name)

    def numbers(self, name: str, advice: str = "") -> pd.Series:
        """Yes and no count as 1 and 0. `advice` ends the message about a stray word."""
        column = self._column(name)
        name = column.name
        if column.stored.dtype.kind == "m":
            numbers = (column.stored / pd.Timedelta(seconds=1)).to_numpy(
                np.float64, na_value=np.nan
            )
        elif column.stores_numbers:
            numbers = column.stored.to_numpy(np.float64, na_value=np.nan)
        elif is_yes_or_no(cells := column.as_quantities):
            truths = [TRUTH[word.lower()] for word in cells.values.to_pylist()]
            numbers = cells.spread(np.array(truths, np.float64), np.nan)
        else:
            numbers, mark = parse_numbers(cells, column.readings, self._decimal_mark, advice)
            if mark == ",":
                self._note("numbers were read with a decimal comma")
        if not column.stores_numbers and (blanks := column.unusual_blanks()):
            self._note(f"{blanks} among numbers was read as missing")
        numbers = np.where(np.isin(numbers, column.codes.numbers), np.nan, numbers)
        if (huge := np.abs(numbers) > _LARGEST).any():
            value = shown(self.cells[name].iloc[huge.argmax()])
            raise InputError(
                f"{self.place(int(huge.argmax()))}, column {shown(name)}: {value} is infinite or "
                f"too large to use. Correct it, or pass --missing={value} if it means missing"
            )
        return pd.Series(numbers, name=name)

    def dates(self, name: str) -> pd.Series:
        """Moments without a zone; those that had one are in UTC."""
        column = self._column(name)
        if column.stored.dtype.kind == "M":
            moments = pa.array(column.stored).cast(pa.timestamp("us"), safe=False)
            return pd.Series(moments.to_numpy(zero_copy_only=False), name=column.name)
        given = self.options.date_order
        moments = dates.parse_dates(column.as_quantities, given, lambda: self.date_order)
        return pd.Series(moments, name=column.name)

    def times(self, name: str) -> pd.Series:
        """Hours since midnight."""
        cells = self._column(name).as_quantities
        return pd.Series(dates.parse_times(cells), name=cells.name)

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark that the user gave, or that the numeric columns agree on."""
        if self.options.decimal:
            return self.options.decimal
        marks: set[str] = set()
        for column in self._text_columns():
            if column.as_quantities.mostly(column.readings.numeric):
                marks.update(mark for mark in ".," if column.readings.proving(mark).any())
        return marks.pop() if len(marks) == 1 else self.habits.get("decimal")

    @cached_property
    def date_order(self) -> str | None:
        """The order that the user gave, or that the columns of dates agree on."""
        if self.options.date_order:
            return self.options.date_order
        orders = {"dmy", "mdy", "ymd"}
        for column in self._text_columns():
            if column.type == "date":
                orders &= dates.possible_orders(column.as_quantities) or orders
        return orders.pop() if len(orders) == 1 else self.habits.get("date_order")

    def _decimal_mark(self, ambiguous: str) -> str | None:
        """The mark of a column whose only marked values are like 1.234 or 1,234."""
        if self.options.decimal:
            return self.options.decimal
        if "," in ambiguous:
            # A sheet's stored numbers come with a point, which says nothing of a typed comma.
            return None if self.delimiter is None and self.decimal == "." else self.decimal
        if self.delimiter in (",", None):
            # Here a point is the rule, and commas elsewhere are too weak a sign to overturn it.
            return None if self.decimal == "," else "."
        return self.decimal or (None if self.delimiter == ";" else ".")

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        by_key: dict[str, list[str]] = {}
        for name in self.names:
            by_key.setdefault(_name_key(name), []).append(name)
        return by_key

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def _text_columns(self) -> Iterable[Column]:
        columns = map(self._column, self.names)
        return (column for column in columns if column.stored.dtype in ("str", "object"))

    def _column(self, name: str) -> Column:
        if (name := self.find(name)) not in self._columns:
            codes = OwnCodes.of(
                self.options.missing,
                name,
                lambda other: self.find(other) if self.has(other) else "",
            )
            kept = frozenset(map(fold, self.options.not_missing))
            declared = self.declared.get(name)
            self._columns[name] = Column(name, self.cells[name], declared, codes, kept, self.place)
        return self._columns[name]


def _name_key(name: str) -> str:
    return fold(name.replace("_", " ").replace("-", " "))
