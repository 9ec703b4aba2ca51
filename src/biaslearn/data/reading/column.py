"""One column of a table as it was found: its cells, less those that mean "missing"."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from biaslearn.data.options import ReadOptions
from biaslearn.data.reading import dates
from biaslearn.data.reading.cells import MISSING, NO_QUANTITY, Cells, matching
from biaslearn.data.reading.numbers import Readings, plain_numbers
from biaslearn.data.reading.spelling import TRUTH
from biaslearn.errors import InputError
from biaslearn.messages import shown

# What a column stores, by the name that pandas gives to its values.
_STORED = {
    **dict.fromkeys(["integer", "floating", "mixed-integer-float", "decimal", "boolean"], "number"),
    **dict.fromkeys(["date", "datetime", "datetime64"], "date"),
    **dict.fromkeys(["timedelta", "timedelta64"], "duration"),
}


@dataclass(eq=False)
class Column:
    """It knows nothing of the other columns.

    Attributes:
        place: names a row, given its position.
        missing_words, label_words: the user's `--missing` and `--not-missing`, in lower case.
        is_in_frame: whether a program chose its type, as in a frame or a Parquet file.
    """

    name: str
    stored: pd.Series
    place: Callable[[int], str]
    options: ReadOptions
    missing_words: set[str]
    label_words: set[str]
    is_in_frame: bool

    def __post_init__(self) -> None:
        self.is_category = self.stored.dtype == "category"
        values = self.stored.cat.categories if self.is_category else self.stored
        self.stores = _STORED.get(pd.api.types.infer_dtype(values))
        words = list(self.missing_words)
        numbers = Readings.of(pa.array(words)).either if words else np.empty(0)
        self.missing_numbers = numbers[~np.isnan(numbers)]

    def quote(self, row: int) -> str:
        """A row's place and cell, to begin a message with."""
        cell = str(self.stored.iloc[row]).strip()
        return f"{self.place(row)}, column {shown(self.name)}: {shown(cell)}"

    @cached_property
    def as_text(self) -> Cells:
        """Every cell that is neither empty nor one of the user's missing-value codes."""
        return self._cells(self.stored)

    @cached_property
    def as_labels(self) -> Cells:
        if self.is_category:
            return self.as_text
        return self.as_text.without(self.as_text.among(MISSING - self.label_words))

    @cached_property
    def as_quantities(self) -> Cells:
        is_mixed = self.stored.dtype == object
        cells = self._cells(self.stored.map(_unambiguous)) if is_mixed else self.as_text
        return cells.without(cells.among(MISSING | NO_QUANTITY))

    def _cells(self, stored: pd.Series) -> Cells:
        try:
            text = pa.chunked_array(pa.array(stored.astype("str"), pa.large_string()))
        except UnicodeError:
            raise InputError(f"column {shown(self.name)}: holds binary data; pass --drop") from None
        text = pc.utf8_trim(pc.utf8_trim_whitespace(text.fill_null("")), "\u200b")
        encoded = text.combine_chunks().dictionary_encode()
        cells = Cells(self.name, encoded.dictionary, np.asarray(encoded.indices), self.quote)
        cells = cells.without(cells.among({"", *self.missing_words}))
        if len(self.missing_numbers):
            # Match a missing-value code only if the cell reads the same under both decimal marks.
            readings = Readings.of(cells.values)
            is_code = np.isin(readings.either, self.missing_numbers)
            cells = cells.without(is_code & ~readings.ambiguous)
        return cells

    @cached_property
    def readings(self) -> Readings:
        return Readings.of(self.as_quantities.values)

    @cached_property
    def plain(self) -> np.ndarray | None:
        """Each row's number, if all are plain and the first already prove the decimal point."""
        if self.stored.dtype != "str" or len(self.missing_numbers) < len(self.missing_words):
            return None
        text = pa.array(self.stored)
        first = text[:100].drop_null()
        is_proven = matching(first, r"-?(0\.\d+|\d+\.(\d\d?|\d{4,}))").any()
        may_be_months = matching(first, f"|{dates.DOTTED_MONTH}").all()
        return plain_numbers(text) if is_proven and not may_be_months else None

    @property
    def is_yes_or_no(self) -> bool:
        cells = self.as_quantities
        if not 0 < len(cells.values) <= 4 * len(TRUTH) or not cells.among(set(TRUTH)).all():
            return False
        # Beside N or 0, the letters T and F are more likely codes for something else.
        return not (cells.among({"y", "n", "0", "1"}).any() and cells.among({"t", "f"}).any())

    @property
    def has_leading_zeros(self) -> bool:
        """Whole numbers such as 007, which are codes rather than amounts."""
        cells = self.as_quantities
        return bool(cells.matching(r'(?:=")?\d+"?').all() and cells.matching(r'(=")?0\d.*').any())

    @cached_property
    def moments(self) -> dict[str, np.ndarray]:
        """Each distinct value as a date, under each likely order of day, month and year."""
        options = self.options
        return dates.moments_by_order(self.as_quantities, options.date_order, options.last_year)

    @cached_property
    def depends_on_order(self) -> np.ndarray:
        """The values such as 01/02/2024, which are one date or another."""
        return self.as_quantities.matching(dates.LOOSE)

    @property
    def possible_orders(self) -> list[str]:
        return [order for order, moments in self.moments.items() if not np.isnat(moments).any()]


def _unambiguous(cell: object) -> object:
    """A stored 1.125 among typed cells becomes 1125e-3, which has no decimal mark to guess at."""
    if not isinstance(cell, float | Decimal) or not (number := Decimal(str(cell))).is_finite():
        return cell
    exponent = int(number.as_tuple().exponent)
    return f"{number.scaleb(-exponent):f}e{exponent}"
