"""A table's original cells, and typed columns made from them on demand."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_complex_dtype, is_datetime64_any_dtype, is_numeric_dtype

from biaslearn.data.reading import dates
from biaslearn.data.reading.cells import MISSING, MISSING_QUANTITY, Cells
from biaslearn.data.reading.labels import is_yes_or_no, parse_labels
from biaslearn.data.reading.numbers import Readings, numeric_codes, parse_numbers
from biaslearn.data.reading.options import ReadOptions
from biaslearn.data.reading.spelling import TRUTH, fold, listed, shown
from biaslearn.errors import InputError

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
    _texts: dict[str, Cells] = field(default_factory=dict, repr=False)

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
        )

    def type_of(self, name: str) -> str:
        """Infer "numeric", "categorical", "date" or "time". A few stray values do not count."""
        name = self.find(name)
        if name in self.declared:
            return self.declared[name]
        if self._stores_numbers(name):
            return "numeric"
        cells = self._present(name, MISSING_QUANTITY)
        if is_yes_or_no(cells):
            return "numeric"
        if cells.mostly(Readings.of(cells.values).numeric):
            codes = cells.matching(r'(?:=")?\d+"?').all() and cells.matching(r'(?:=")?0\d.*').any()
            return "categorical" if codes else "numeric"
        if cells.mostly(dates.looks_like_times(cells)):
            return "time"
        return "date" if cells.mostly(dates.looks_like_dates(cells)) else "categorical"

    def column(self, name: str, type_: str | None = None) -> pd.Series:
        """The column as the given type, or as the type that it seems to have."""
        inferred, type_ = type_ is None, type_ or self.type_of(name)
        if type_ == "numeric":
            advice = f", or --categorical {shown(name)} if the column holds labels"
            return self.numbers(name, advice if inferred else "")
        return {"categorical": self.labels, "date": self.dates, "time": self.times}[type_](name)

    def frame(self, labels: Iterable[str] = (), numeric: Iterable[str] = ()) -> pd.DataFrame:
        """Just these columns, under the names by which they were asked for."""
        columns = {name: self.labels(name) for name in labels}
        return pd.DataFrame(columns | {name: self.numbers(name) for name in numeric})

    def labels(self, name: str) -> pd.Series:
        cells = self._present(self.find(name), MISSING)
        return pd.Series(parse_labels(cells, self.options.keep_case, self.notes), name=cells.name)

    def numbers(self, name: str, advice: str = "") -> pd.Series:
        """Yes and no count as 1 and 0. `advice` ends the message about a stray word."""
        name = self.find(name)
        if self._stores_numbers(name):
            numbers = self.cells[name].to_numpy(np.float64, na_value=np.nan)
            numbers = np.where(np.isin(numbers, self._missing_numbers), np.nan, numbers)
        elif is_yes_or_no(cells := self._present(name, MISSING_QUANTITY)):
            truths = [TRUTH[word.lower()] for word in cells.values.to_pylist()]
            numbers = cells.spread(np.array(truths, np.float64), np.nan)
        else:
            numbers = parse_numbers(cells, self._decimal_mark, advice)
        if (huge := np.abs(numbers) > _LARGEST).any():
            value = shown(self.cells[name].iloc[huge.argmax()])
            raise InputError(
                f"{self.place(int(huge.argmax()))}, column {shown(name)}: {value} is infinite or "
                f"too large to use. Correct it, or pass --missing={value} if it means missing"
            )
        return pd.Series(numbers, name=name)

    def dates(self, name: str) -> pd.Series:
        """Moments without a zone; those that had one are in UTC."""
        stored = self.cells[name := self.find(name)]
        if is_datetime64_any_dtype(stored):
            return (stored.dt.tz_convert(None) if stored.dt.tz else stored).dt.as_unit("us")
        cells = self._present(name, MISSING_QUANTITY)
        moments = dates.parse_dates(cells, self.options.date_order, lambda: self.date_order)
        return pd.Series(moments, name=name)

    def times(self, name: str) -> pd.Series:
        """Hours since midnight."""
        cells = self._present(self.find(name), MISSING_QUANTITY)
        return pd.Series(dates.parse_times(cells), name=cells.name)

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark that the user gave, or that the numeric columns agree on."""
        if self.options.decimal:
            return self.options.decimal
        marks: set[str] = set()
        for cells in self._text_columns():
            readings = Readings.of(cells.values)
            if cells.mostly(readings.numeric):
                marks.update(mark for mark in ".," if readings.proving(mark).any())
        return marks.pop() if len(marks) == 1 else self.habits.get("decimal")

    @cached_property
    def date_order(self) -> str | None:
        """The order that the user gave, or that the columns of dates agree on."""
        if self.options.date_order:
            return self.options.date_order
        orders = {"dmy", "mdy"}
        for cells in self._text_columns():
            if cells.matching(r".*\d[-/.] ?\d\d?[-/.].*").any():
                orders &= dates.possible_orders(cells) or orders
        return orders.pop() if len(orders) == 1 else self.habits.get("date_order")

    def _decimal_mark(self, ambiguous: str) -> str | None:
        if self.delimiter is None:
            # A stored number is shown with a point, which says nothing of a comma typed as text.
            return "." if "." in ambiguous else self.options.decimal or _only(",", self.decimal)
        if "." in ambiguous and self.delimiter == "," and not self.options.decimal:
            return "."
        return self.decimal or ("." if "." in ambiguous and self.delimiter != ";" else None)

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        by_key: dict[str, list[str]] = {}
        for name in self.names:
            by_key.setdefault(_name_key(name), []).append(name)
        return by_key

    @cached_property
    def _missing_numbers(self) -> list[float]:
        return numeric_codes(self.options.missing)

    def _stores_numbers(self, name: str) -> bool:
        return is_numeric_dtype(self.cells[name]) and not is_complex_dtype(self.cells[name])

    def _text_columns(self) -> Iterable[Cells]:
        names = (name for name in self.names if not self._stores_numbers(name))
        return (self._present(name, MISSING_QUANTITY) for name in names)

    def _present(self, name: str, missing: frozenset[str]) -> Cells:
        if name not in self._texts:
            text = pa.chunked_array([self.cells[name].astype("str")]).combine_chunks()
            cells = Cells.of(name, text, self.place)
            flagged = cells.among({word.strip().lower() for word in self.options.missing})
            if self._missing_numbers:
                flagged = flagged | Readings.of(cells.values).equal_to(self._missing_numbers)
            self._texts[name] = cells.without(flagged)
        cells = self._texts[name]
        return cells.without(cells.among(missing - set(map(fold, self.options.not_missing))))


def _name_key(name: str) -> str:
    return fold(name.replace("_", " ").replace("-", " "))


def _only(wanted: str, found: str | None) -> str | None:
    return found if found == wanted else None
