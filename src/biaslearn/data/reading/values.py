"""A column's cells as labels, numbers, dates or times. A cell with two readings is refused."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from biaslearn.data.reading import dates
from biaslearn.data.reading.cells import NO_QUANTITY
from biaslearn.data.reading.column import Column
from biaslearn.data.reading.conventions import Conventions
from biaslearn.data.reading.numbers import OTHER_MARK, Readings
from biaslearn.data.reading.spelling import TRUTH, fold, narrow, natural_key, tidy_label
from biaslearn.errors import InputError
from biaslearn.messages import listed, shown

# Beyond this a square overflows, and no measurement is so large.
_MAX_MAGNITUDE = 1e150
WORD_UNIT = r"\pZ*(?P<unit>[\pL°][\pL°/²³.]*)"


def read_labels(column: Column, conventions: Conventions) -> pd.Categorical:
    """Spellings that are surely one label become the commonest of them."""
    cells, options = column.as_labels, column.options
    texts = [tidy_label(value) for value in cells.values.to_pylist()]
    is_case_meant = options.keep_case or (column.is_in_frame and not options.ignore_case)
    keys = texts if is_case_meant or column.is_category else list(map(fold, texts))
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for key, text, count in zip(keys, texts, cells.counts.tolist(), strict=True):
        spellings[key][text] += count
    joined = [each for each in spellings.values() if len(each) > 1]
    doubtful = [each for each in joined if not _are_one_word(each)]
    if doubtful and not options.ignore_case and not column.is_yes_or_no:
        if len(spellings) > max(50, cells.counts.sum() / 2):
            # These are ids or free text, and stay as they are written.
            as_written = replace(column, options=replace(options, keep_case=True))
            return read_labels(as_written, conventions)
        (usual, _), *_, (rare, _) = doubtful[0].most_common()
        cells.refuse(
            np.array(texts) == rare,
            f"differs from {shown(usual)} only in letter case. Pass --keep-case if they are two "
            "labels, or --ignore-case if they are one",
        )
    if joined:
        examples = listed([" = ".join(sorted(each)) for each in joined], 3)
        conventions.note(
            f"column {shown(column.name)}: labels that differ only in case were joined: "
            f"{examples} (see --keep-case)"
        )
    order = {key: index for index, key in enumerate(sorted(spellings, key=natural_key))}
    labels = [max(sorted(spellings[key]), key=spellings[key].__getitem__) for key in order]
    codes = cells.spread(np.array([order[key] for key in keys], np.int64), -1)
    return pd.Categorical.from_codes(codes, pd.Index(labels, dtype="str"))


def _are_one_word(spellings: Collection[str]) -> bool:
    """North, north and NORTH are. Case can carry meaning in codes, such as AA and Aa, or mW."""
    texts = list(map(narrow, spellings))
    words = re.findall(r"[^\W\d_]+", texts[0].casefold())
    has_word = any(len(set(word)) >= 3 for word in words) or words == ["no"]
    usual_forms = (str.lower, str.upper, str.capitalize, str.title)
    return has_word and all(any(text == form(text) for form in usual_forms) for text in texts)


def read_numbers(
    column: Column, conventions: Conventions, may_be_labels: bool = False
) -> np.ndarray:
    """Yes and no count as 1 and 0, and a stored duration is in seconds."""
    stored = column.stored
    if column.stores == "duration":
        numbers = pd.to_timedelta(stored.to_numpy()).total_seconds().to_numpy()
    elif column.stores == "number":
        numbers = stored.astype("Float64" if column.is_category else stored.dtype)
        numbers = numbers.to_numpy(np.float64, na_value=np.nan)
    elif column.plain is not None:
        numbers = column.plain
        conventions.record(column.name, decimal=".", unit="")
    elif column.is_yes_or_no:
        truths = [TRUTH[word.lower()] for word in column.as_quantities.values.to_pylist()]
        numbers = column.as_quantities.spread(np.array(truths, np.float64), np.nan)
    else:
        numbers = _parse_numbers(column, conventions, may_be_labels)
    numbers = np.where(np.isin(numbers, column.missing_numbers), np.nan, numbers)
    if (huge := np.flatnonzero(np.abs(numbers) > _MAX_MAGNITUDE)).size:
        raise InputError(
            f"{column.quote(huge[0])} is infinite or too large to use. Correct it, or pass "
            f"--missing={shown(stored.iloc[huge[0]])} if it means missing"
        )
    return numbers


def _parse_numbers(column: Column, conventions: Conventions, may_be_labels: bool) -> np.ndarray:
    cells, readings = column.as_quantities, column.readings
    if len(cells.values) and not readings.numeric.any():
        # A word such as kg is taken off only if every value has it.
        parts = pc.extract_regex(cells.values, f"^(?P<number>.*?\\d){WORD_UNIT}$")
        if not parts.null_count and len(units := parts.field("unit").unique().to_pylist()) == 1:
            readings = replace(Readings.of(parts.field("number")), units=(units[0],))
            conventions.note(
                f"column {shown(column.name)}: the unit {shown(units[0])} was taken off its numbers"
            )
    cells.require(readings.numeric, "a number", may_be_labels)
    numbers = readings.by_mark[_decimal_mark(column, readings, conventions)]
    if (blanks := column.as_text.among(NO_QUANTITY)).any():
        conventions.note(f"{shown(column.as_text.first(blanks))} among numbers was read as missing")
    if np.any(numbers != 0) and column.stored.dtype != object:
        conventions.record(column.name, unit=" ".join(sorted(readings.units)))
    if "%" in readings.units:
        percent = cells.matching(r".*[%％]\)?")
        if (bare := ~percent & (numbers != 0)).any():
            rarer = min(percent, bare, key=lambda chosen: cells.counts[chosen].sum())
            cells.refuse(rarer, "is in a column where only some numbers have a % sign")
        numbers = numbers / 100
    elif len(readings.units) > 1:
        first, second, *_ = readings.units
        cells.refuse(
            np.asarray(pc.match_substring(pc.utf8_normalize(cells.values, "NFKC"), second))
            | np.asarray(pc.match_substring(cells.values, second)),
            f"is in another currency than the {shown(first)} above it. Write the column in one "
            f"currency, or pass --drop {shown(column.name)}",
        )
    return cells.spread(numbers, np.nan)


def _decimal_mark(column: Column, readings: Readings, conventions: Conventions) -> str:
    cells = column.as_quantities
    proofs = {mark: cells.counts[readings.proving(mark)].sum() for mark in OTHER_MARK}
    mark = max(proofs, key=proofs.__getitem__)
    if all(proofs.values()):
        cause = f"does not have the decimal mark {mark!r} of the column's other numbers"
        cells.refuse(readings.proving(OTHER_MARK[mark]), f"{cause}. Correct it")
    if not proofs[mark] and readings.ambiguous.any():
        mark = conventions.decimal_mark(column, readings.ambiguous) or cells.refuse(
            readings.ambiguous,
            "is ambiguous: its mark may be decimal or may group thousands. "
            "Name the decimal mark with --decimal . or --decimal ,",
        )
    if proofs[mark] or readings.ambiguous.any():
        conventions.record(column.name, decimal=mark)
    if mark == ",":
        conventions.note("numbers were read with a decimal comma")
    return mark


def read_dates(column: Column, conventions: Conventions) -> np.ndarray:
    """Moments without a zone; those that had one are in UTC."""
    if column.stores == "date":
        stored = column.stored.astype(object) if column.is_category else column.stored
        return pd.to_datetime(stored, utc=True).dt.tz_localize(None).to_numpy("M8[us]")
    moments = column.moments[_date_order(column, conventions)]
    if not column.options.last_year:
        _check_century(column, moments, conventions)
    return column.as_quantities.spread(moments, "NaT")


def _date_order(column: Column, conventions: Conventions) -> str:
    cells, moments, is_loose = column.as_quantities, column.moments, column.depends_on_order
    order = min(moments, key=lambda each: np.isnat(moments[each]).sum())
    fits = ~np.isnat(moments[order])
    cells.require(fits, f"a date in the order {order}" if is_loose[~fits].any() else "a date")
    possible = column.possible_orders
    differing = np.any([moments[each] != moments[order] for each in possible], axis=0)
    if differing.any() and (order := conventions.date_order(column.name) or "") not in possible:
        choices = " or ".join(f"--date-order {each}" for each in possible)
        cause = f"is ambiguous: the order of day and month is unknown. Pass {choices}"
        cells.refuse(differing, cause)
    if is_loose.any() and (differing.any() or len(possible) == 1):
        conventions.record(column.name, date_order=order)
    return order


def _check_century(column: Column, moments: np.ndarray, conventions: Conventions) -> None:
    """Two-digit years are read as 1969 to 2068, which must not tear the column's years apart."""
    cells = column.as_quantities
    if not (short := cells.matching(dates.SHORT_YEAR)).any():
        return
    latest = short & (moments == moments[short].max())
    years = np.unique(moments[short].astype("M8[Y]").astype(int)) + 1970
    if np.diff(years).max(initial=0) > years[0] + 100 - years[-1]:
        cells.refuse(
            latest,
            f"is ambiguous: it may be in {years[-1]} or in {years[-1] - 100}. "
            "Name the latest year that the column can hold with --last-year",
        )
    conventions.note(
        f"column {shown(column.name)}: two-digit years were read as 1969 to 2068, so "
        f"{shown(cells.first(latest))} is in {years[-1]} (see --last-year)"
    )


def read_times(column: Column, conventions: Conventions) -> np.ndarray:
    """Hours: since midnight, or of a duration."""
    hours = dates.hours_of(column.as_quantities)
    column.as_quantities.require(~np.isnan(hours), "a time of day")
    return column.as_quantities.spread(hours, np.nan)
