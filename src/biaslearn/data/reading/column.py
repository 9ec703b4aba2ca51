"""One column of a table: its type, and its cells as labels, numbers, dates or times."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from biaslearn.data.reading import dates
from biaslearn.data.reading.cells import MISSING, NO_QUANTITY, Cells, matching
from biaslearn.data.reading.numbers import OTHER_MARK, Readings, plain_numbers
from biaslearn.data.reading.spelling import TRUTH, fold, natural_key, tidy_label
from biaslearn.errors import InputError
from biaslearn.messages import listed, shown

if TYPE_CHECKING:
    from biaslearn.data.reading.table import Table

# Beyond this a square overflows, and no measurement is so large.
_MAX_MAGNITUDE = 1e150
# By what pandas calls the values that a column stores.
_STORED = {
    **dict.fromkeys(["integer", "floating", "mixed-integer-float", "decimal", "boolean"], "number"),
    **dict.fromkeys(["date", "datetime", "datetime64"], "date"),
    **dict.fromkeys(["timedelta", "timedelta64"], "duration"),
}
WORD_UNIT = r"\pZ*(?P<unit>[\pL°][\pL°/²³.]*)"


@dataclass(eq=False)
class Column:
    table: "Table"
    name: str

    def __post_init__(self) -> None:
        self.stored, self.options = self.table.cells[self.name], self.table.options
        self.is_category = self.stored.dtype == "category"
        values = self.stored.cat.categories if self.is_category else self.stored
        self.stores = _STORED.get(pd.api.types.infer_dtype(values))
        self.missing_words, self.missing_numbers = self.table.missing_codes(self.name)

    def quote(self, row: int) -> str:
        cell = str(self.stored.iloc[row]).strip()
        return f"{self.table.place(row)}, column {shown(self.name)}: {shown(cell)}"

    def _cells(self, stored: pd.Series, missing: frozenset[str]) -> Cells:
        try:
            text = pa.chunked_array(pa.array(stored.astype("str"), pa.large_string()))
        except UnicodeError:
            raise InputError(f"column {shown(self.name)}: holds binary data; pass --drop") from None
        text = pc.utf8_trim(pc.utf8_trim_whitespace(text.fill_null("")), "\u200b")
        encoded = text.combine_chunks().dictionary_encode()
        cells = Cells(self.name, encoded.dictionary, np.asarray(encoded.indices), self.quote)
        cells = cells.without(cells.among(missing | self.missing_words))
        if self.missing_numbers:
            # Only beyond doubt: 99,000 may not be 99.
            readings = Readings.of(cells.values)
            is_code = np.isin(readings.either, self.missing_numbers)
            cells = cells.without(is_code & ~readings.ambiguous)
        return cells

    @cached_property
    def as_labels(self) -> Cells:
        kept = set(map(fold, self.options.not_missing))
        return self._cells(self.stored, frozenset([""]) if self.is_category else MISSING - kept)

    @cached_property
    def as_quantities(self) -> Cells:
        if self.stored.dtype == object:
            return self._cells(self.stored.map(_unambiguous), MISSING | NO_QUANTITY)
        return self.as_labels.without(self.as_labels.among(MISSING | NO_QUANTITY))

    @cached_property
    def readings(self) -> Readings:
        return Readings.of(self.as_quantities.values)

    @cached_property
    def plain(self) -> np.ndarray | None:
        """Each row's number, if all are plain and the first already prove the decimal point."""
        if self.stored.dtype != "str" or len(self.missing_numbers) < len(self.missing_words):
            return None
        text = pa.array(self.stored)
        proven = matching(text[:100].drop_null(), r"-?(0\.\d+|\d+\.(\d\d?|\d{4,}))").any()
        return plain_numbers(text) if proven else None

    @property
    def is_yes_or_no(self) -> bool:
        cells = self.as_quantities
        if not 0 < len(cells.values) <= 4 * len(TRUTH) or not cells.among(set(TRUTH)).all():
            return False
        # Letters of two pairs, such as N and F, are more likely codes for something else.
        return not (cells.among({"y", "n"}).any() and cells.among({"t", "f"}).any())

    @property
    def has_leading_zeros(self) -> bool:
        """Whole numbers such as 007, which are codes rather than amounts."""
        cells = self.as_quantities
        return bool(cells.matching(r'(?:=")?\d+"?').all() and cells.matching(r'(=")?0\d.*').any())

    @cached_property
    def type(self) -> str:
        """One of "numeric", "categorical", "date" and "time". A few stray values do not count."""
        if (self.stores and not self.is_category) or self.plain is not None:
            return "date" if self.stores == "date" else "numeric"
        cells = self.as_quantities
        is_exact = len(cells.values) == len(self.as_labels.values)
        if not len(cells.values) or (self.is_yes_or_no and (is_exact or not self.is_category)):
            return "numeric"
        if self.is_category:
            return "categorical"
        if cells.mostly(self.readings.numeric):
            return "categorical" if self.has_leading_zeros else "numeric"
        if cells.mostly(dates.looks_like_times(cells)):
            return "time"
        return "date" if cells.mostly(dates.looks_like_dates(cells)) else "categorical"

    def labels(self) -> pd.Categorical:
        """Spellings that differ only in spaces or case become one label, in the commonest form."""
        cells = self.as_labels
        texts = [tidy_label(value) for value in cells.values.to_pylist()]
        keys = texts if self.options.keep_case or self.is_category else list(map(fold, texts))
        spellings: dict[str, Counter[str]] = defaultdict(Counter)
        for key, text, count in zip(keys, texts, cells.counts.tolist(), strict=True):
            spellings[key][text] += count
        if joined := [" = ".join(sorted(each)) for each in spellings.values() if len(each) > 1]:
            examples = listed(joined, 3)
            self._note(f"labels that differ only in case were joined: {examples} (see --keep-case)")
        order = {key: index for index, key in enumerate(sorted(spellings, key=natural_key))}
        labels = [max(sorted(spellings[key]), key=spellings[key].__getitem__) for key in order]
        codes = cells.spread(np.array([order[key] for key in keys], np.int64), -1)
        return pd.Categorical.from_codes(codes, pd.Index(labels, dtype="str"))

    def numbers(self, may_be_labels: bool = False) -> np.ndarray:
        """Yes and no count as 1 and 0, and a stored duration is in seconds."""
        if self.stores == "duration":
            numbers = pd.to_timedelta(self.stored.to_numpy()).total_seconds().to_numpy()
        elif self.stores == "number":
            numbers = self.stored.astype("Float64" if self.is_category else self.stored.dtype)
            numbers = numbers.to_numpy(np.float64, na_value=np.nan)
        elif self.plain is not None:
            numbers = self.plain
            self.table.record(self.name, decimal=".", unit="")
        elif self.is_yes_or_no:
            truths = [TRUTH[word.lower()] for word in self.as_quantities.values.to_pylist()]
            numbers = self.as_quantities.spread(np.array(truths, np.float64), np.nan)
        else:
            numbers = self._parse_numbers(may_be_labels)
        numbers = np.where(np.isin(numbers, self.missing_numbers), np.nan, numbers)
        if (huge := np.flatnonzero(np.abs(numbers) > _MAX_MAGNITUDE)).size:
            raise InputError(
                f"{self.quote(huge[0])} is infinite or too large to use. Correct it, or pass "
                f"--missing={shown(self.stored.iloc[huge[0]])} if it means missing"
            )
        return numbers

    def _parse_numbers(self, may_be_labels: bool) -> np.ndarray:
        cells, readings = self.as_quantities, self.readings
        if len(cells.values) and not readings.numeric.any():
            # A word such as kg is taken off only if every value has it.
            parts = pc.extract_regex(cells.values, f"^(?P<number>.*?\\d){WORD_UNIT}$")
            if not parts.null_count and len(units := parts.field("unit").unique()) == 1:
                readings = replace(Readings.of(parts.field("number")), units=(units[0].as_py(),))
                self._note(f"the unit {shown(units[0].as_py())} was taken off its numbers")
        cells.require(readings.numeric, "a number", may_be_labels)
        proofs = {mark: cells.counts[readings.proving(mark)].sum() for mark in OTHER_MARK}
        mark = max(proofs, key=proofs.__getitem__)
        if all(proofs.values()):
            cause = f"does not have the decimal mark {mark!r} of the column's other numbers"
            cells.refuse(readings.proving(OTHER_MARK[mark]), f"{cause}. Correct it")
        if not proofs[mark] and readings.ambiguous.any():
            mark = self.table.decimal_mark(
                self.name, cells.first(readings.ambiguous)
            ) or cells.refuse(
                readings.ambiguous,
                "is ambiguous: its mark may be decimal or may group thousands. "
                "Name the decimal mark with --decimal . or --decimal ,",
            )
        if proofs[mark] or readings.ambiguous.any():
            self.table.record(self.name, decimal=mark)
        if mark == ",":
            self.table.note("numbers were read with a decimal comma")
        if (blanks := self.as_labels.among(NO_QUANTITY)).any():
            self.table.note(
                f"{shown(self.as_labels.first(blanks))} among numbers was read as missing"
            )
        if len(readings.units) > 1:
            mixed = listed(readings.units)
            self._note(f"{mixed} were read as one unit; convert the values, or pass --drop")
        numbers = readings.by_mark[mark]
        if np.any(numbers != 0) and self.stored.dtype != object:
            self.table.record(self.name, unit=" ".join(sorted(readings.units)))
        if "%" in readings.units:
            percent = cells.matching(r".*[%％]\)?")
            if (bare := ~percent & (numbers != 0)).any():
                rarer = min(percent, bare, key=lambda chosen: cells.counts[chosen].sum())
                cells.refuse(rarer, "is in a column where only some numbers have a % sign")
            numbers = numbers / 100
        return cells.spread(numbers, np.nan)

    @cached_property
    def moments(self) -> dict[str, np.ndarray]:
        options = self.options
        return dates.moments_by_order(self.as_quantities, options.date_order, options.last_year)

    @cached_property
    def is_loose(self) -> np.ndarray:
        """The values such as 01/02/2024, whose meaning depends on the order."""
        return self.as_quantities.matching(dates.LOOSE)

    @property
    def possible_orders(self) -> list[str]:
        return [order for order, moments in self.moments.items() if not np.isnat(moments).any()]

    def dates(self) -> np.ndarray:
        """Moments without a zone; those that had one are in UTC."""
        if self.stores == "date":
            stored = self.stored.astype(object) if self.is_category else self.stored
            return pd.to_datetime(stored, utc=True).dt.tz_localize(None).to_numpy("M8[us]")
        cells, moments = self.as_quantities, self.moments
        order = min(moments, key=lambda each: np.isnat(moments[each]).sum())
        is_loose, fits = self.is_loose, ~np.isnat(moments[order])
        cells.require(fits, f"a date in the order {order}" if is_loose[~fits].any() else "a date")
        possible = self.possible_orders
        differing = np.any([moments[each] != moments[order] for each in possible], axis=0)
        if differing.any() and (order := self.table.date_order(self.name) or "") not in possible:
            choices = " or ".join(f"--date-order {each}" for each in possible)
            cause = f"is ambiguous: the order of day and month is unknown. Pass {choices}"
            cells.refuse(differing, cause)
        if is_loose.any() and (differing.any() or len(possible) == 1):
            self.table.record(self.name, date_order=order)
        if (short := cells.matching(dates.SHORT_YEAR)).any() and not self.options.last_year:
            latest = short & (moments[order] == moments[order][short].max())
            self._note(
                f"two-digit years were read as 1969 to 2068, so {shown(cells.first(latest))} is in "
                f"{moments[order][latest][0].astype('M8[Y]')} (see --last-year)"
            )
        return cells.spread(moments[order], "NaT")

    def times(self) -> np.ndarray:
        """Hours: since midnight, or of a duration."""
        hours = dates.hours_of(self.as_quantities)
        self.as_quantities.require(~np.isnan(hours), "a time of day")
        return self.as_quantities.spread(hours, np.nan)

    def _note(self, note: str) -> None:
        self.table.note(f"column {shown(self.name)}: {note}")


def _unambiguous(cell: object) -> object:
    """A stored 1.125 among typed cells becomes 1125e-3, which has no decimal mark to guess at."""
    if not isinstance(cell, float | Decimal) or not (number := Decimal(str(cell))).is_finite():
        return cell
    exponent = int(number.as_tuple().exponent)
    return f"{number.scaleb(-exponent):f}e{exponent}"
