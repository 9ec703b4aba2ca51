"""One column's cells, sorted into those that are missing and those that are not, and its type."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
import pyarrow as pa

from biaslearn.data.reading import dates
from biaslearn.data.reading.cells import Cells
from biaslearn.data.reading.labels import is_yes_or_no
from biaslearn.data.reading.missing import MISSING, NO_QUANTITY, OwnCodes
from biaslearn.data.reading.numbers import Readings
from biaslearn.errors import InputError
from biaslearn.messages import listed, shown


@dataclass(frozen=True, eq=False)
class Column:
    """`declared` is the type that the source itself gives, and `kept` is --not-missing."""

    name: str
    stored: pd.Series
    declared: str | None
    codes: OwnCodes
    kept: frozenset[str]
    place: Callable[[int], str]

    @property
    def stores_numbers(self) -> bool:
        return self.stored.dtype.kind in "biufm"

    @cached_property
    def as_labels(self) -> Cells:
        try:
            text = pa.array(self.stored.astype("str"), pa.large_string())
        except UnicodeError:
            raise InputError(
                f"column {shown(self.name)}: holds binary data, not text; pass --drop"
            ) from None
        if isinstance(text, pa.ChunkedArray):
            text = text.combine_chunks()
        cells = Cells.of(self.name, text, self.place)
        return self.codes.remove(cells.without(cells.among(MISSING - self.kept)))

    @cached_property
    def as_quantities(self) -> Cells:
        return self.as_labels.without(self.as_labels.among(NO_QUANTITY - self.kept))

    @cached_property
    def readings(self) -> Readings:
        return Readings.of(self.as_quantities.values)

    @cached_property
    def has_leading_zeros(self) -> bool:
        """Whole numbers such as 007, which are codes rather than amounts."""
        cells = self.as_quantities
        if self.readings.proving(".").any() or self.readings.proving(",").any():
            return False
        padded = cells.matching(r'(?:=")?0\d.*').any()
        return bool(padded and cells.matching(r'(?:=")?\d+"?').all())

    @cached_property
    def type(self) -> str:
        if self.stores_numbers or self.declared in ("numeric", "date"):
            return self.declared or "numeric"
        cells = self.as_quantities
        if is_yes_or_no(cells):
            return "numeric"
        if self.declared:
            return self.declared
        if cells.mostly(self.readings.numeric):
            return "categorical" if self.has_leading_zeros else "numeric"
        if cells.mostly(dates.looks_like_times(cells)):
            return "time"
        return "date" if cells.mostly(dates.looks_like_dates(cells)) else "categorical"

    def unusual_blanks(self) -> str:
        """The words, such as none, that were missing only because numbers were expected."""
        if self.as_quantities is self.as_labels:
            return ""
        values = self.as_labels.values.filter(self.as_labels.among(NO_QUANTITY - self.kept))
        return listed(values.to_pylist())
