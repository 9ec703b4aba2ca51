"""Dates and times of day in the usual spellings."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from biaslearn.data.reading.cells import Cells
from biaslearn.messages import shown

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTH_NAMES.split()) + "|sept"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th|\.)?"
_CLOCK = (
    r"(?P<H>\d\d?)[:.](?P<M>\d\d)(?:[:.](?P<S>\d\d(?:[.,]\d+)?))? ?(?P<half>[ap]\.?m\.?)?"
    r" ?(?:z|utc|gmt)?(?:(?P<sign>[-+])(?P<zH>\d\d):?(?P<zM>\d\d)?)?"
)
_TIME = rf"(?:(?:t|,? +|,? at ){_CLOCK})?"
# In the last spelling a, b and c are day, month and year, in an order still to be found.
_SPELLINGS = (
    r"(?P<y>\d{4})[-/.](?P<m>\d\d?)[-/.](?P<d>\d\d?)",
    r"(?P<y>\d{4})[-/](?P<m>0[1-9]|1[0-2])",
    r"(?P<m>0?[1-9]|1[0-2])/(?P<y>\d{4})",
    rf"{_DAY}[-/ ]?(?P<name>{_MONTH})\.?,?[-/ ]?(?P<y>\d{{4}}|\d\d)",
    rf"(?P<name>{_MONTH})\.? {_DAY},? (?P<y>\d{{4}})",
    rf"(?P<name>{_MONTH})\.?,?[- ](?P<y>\d{{4}})",
    rf"(?P<y>\d{{4}})[-/ ](?P<name>{_MONTH})[-/ ]{_DAY}",
    r"(?P<a>\d\d?)[-/.] ?(?P<b>\d\d?)[-/.] ?(?P<c>\d{4}|\d\d)",
)
# Digits alone are taken for a date only in a column that is known to hold dates.
_COMPACT = r"(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)"
_ORDERS = {"dmy": "cba", "mdy": "cab", "ymd": "abc"}

Fields = dict[str, np.ndarray]


def looks_like_dates(cells: Cells) -> np.ndarray:
    return np.any([cells.matching(_WEEKDAY + date + _TIME) for date in _SPELLINGS], axis=0)


def looks_like_times(cells: Cells) -> np.ndarray:
    """18.03.04 is a date, unless its column also has a value such as 18.00.00 or 18.30.00."""
    dotted = cells.matching(r"(?:[01]?\d|2[0-4])\.[0-5]\d\.[0-5]\d")
    if not cells.matching(r"\d\d?\.(?:00|1[3-9]|[2-5]\d)\.\d\d")[dotted].any():
        dotted = np.zeros_like(dotted)
    return dotted | (cells.matching(_CLOCK) & cells.matching(".*:.*"))


def parse_times(cells: Cells) -> np.ndarray:
    """Hours since midnight for each row."""
    hours = _hours(_fields(cells.values, [_CLOCK]), np.nan)
    if (faulty := np.isnan(hours)).any():
        cells.refuse(faulty, f"is not a time of day. {_advice(cells, faulty)}")
    return cells.spread(hours, np.nan)


def possible_orders(cells: Cells) -> set[str]:
    """The orders under which every value such as 01/02/2024 is a real date."""
    fields = _fields(cells.values, [_WEEKDAY + _SPELLINGS[-1] + _TIME])
    loose = ~np.isnan(fields["a"])
    orders = _likely_orders(cells) if loose.any() else _ORDERS
    return {order for order in orders if not np.isnat(_dates(fields, order))[loose].any()}


def parse_dates(cells: Cells, order: str | None, settle: Callable[[], str | None]) -> np.ndarray:
    """A moment for each row. `settle` gives the order where the column does not prove one."""
    fields = _fields(cells.values, [_WEEKDAY + date + _TIME for date in (*_SPELLINGS, _COMPACT)])
    by_order = {
        each: _dates(fields, each) for each in ([order] if order else _likely_orders(cells))
    }
    best = min(by_order, key=lambda each: np.isnat(by_order[each]).sum())
    if (faulty := np.isnat(by_order[best])).any():
        in_order = "" if np.isnan(fields["a"][faulty][0]) else f" in the order {best}"
        cells.refuse(faulty, f"is not a date{in_order}. {_advice(cells, faulty)}")
    possible = [each for each, moments in by_order.items() if not np.isnat(moments).any()]
    differing = np.any([by_order[each] != by_order[best] for each in possible], axis=0)
    if differing.any() and (best := settle() or "") not in possible:
        choices = " or ".join(f"--date-order {each}" for each in possible)
        cells.refuse(
            differing, f"is ambiguous: the order of day and month is unknown. Pass {choices}"
        )
    return cells.spread(by_order[best], "NaT")


def _likely_orders(cells: Cells) -> list[str]:
    """A two-digit year comes first in 24-01-31 often enough, but seldom in 24/01/31."""
    return ["dmy", "mdy"] + ["ymd"] * bool(cells.matching(r"\d\d-\d\d-\d\d(?:\D.*)?").any())


def _advice(cells: Cells, faulty: np.ndarray) -> str:
    value = shown(cells.first(faulty))
    return (
        f"Correct it, or pass --missing={value} if it means missing, "
        f"or --categorical {shown(cells.name)} if the column holds labels"
    )


def _fields(values: pa.Array, patterns: list[str]) -> Fields:
    """Each named part of the first pattern that fits, as a number; NaN where there is none."""
    names = ["y", "m", "d", "a", "b", "c", "H", "M", "S", "half", "sign", "zH", "zM"]
    fields = {name: np.full(len(values), np.nan) for name in names}
    values = pc.replace_substring_regex(pc.utf8_lower(values), "[\\s\u00a0\u202f]+", " ")
    left = np.arange(len(values))
    for pattern in patterns:
        parts = pc.extract_regex(values.take(left), f"^{pattern}$")
        fits = np.asarray(parts.is_valid())
        parts = parts.filter(fits)
        for part in parts.type:
            key = "m" if part.name == "name" else part.name
            fields[key][left[fits]] = _part(part.name, parts.field(part.name))
        left = left[~fits]
    return fields


def _part(name: str, text: pa.Array) -> np.ndarray:
    text = pc.if_else(pc.equal(text, ""), None, text)
    if name == "name":
        months = pa.array([month[:3] for month in _MONTH_NAMES.split()])
        return np.asarray(pc.index_in(pc.utf8_slice_codeunits(text, 0, 3), months)) + 1
    if name in ("half", "sign"):
        text = pc.starts_with(text, "p" if name == "half" else "+")
    else:
        text = pc.replace_substring(text, ",", ".")
    return text.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _hours(fields: Fields, absent: float) -> np.ndarray:
    hour, minute, second = fields["H"], fields["M"], np.nan_to_num(fields["S"])
    valid = (hour <= 24) & (minute < 60) & (second < 61)
    hour = np.where(np.isnan(fields["half"]), hour, hour % 12 + 12 * fields["half"])
    hours = np.where(valid, hour + minute / 60 + second / 3600, np.nan)
    return np.where(np.isnan(fields["H"]), absent, hours)


def _dates(fields: Fields, order: str) -> np.ndarray:
    year, month, day = (
        np.where(np.isnan(fields["a"]), fields[fixed], fields[loose])
        for fixed, loose in zip("ymd", _ORDERS[order], strict=True)
    )
    # Two-digit years follow POSIX: 69 is 1969 and 68 is 2068.
    year = year + np.select([year < 69, year < 100], [2000, 1900], 0)
    day = np.nan_to_num(day, nan=1).astype(np.int64)
    zone = (2 * fields["sign"] - 1) * (fields["zH"] + np.nan_to_num(fields["zM"]) / 60)
    hours = _hours(fields, 0) - np.nan_to_num(zone)
    valid = (month >= 1) & (month <= 12) & (day >= 1) & ~np.isnan(hours)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype("int64").astype("M8[M]")
    days = months.astype("M8[D]") + (day - 1).astype("m8[D]")
    valid &= days.astype("M8[M]") == months
    moments = days + np.round(np.nan_to_num(hours) * 3.6e9).astype("int64").astype("m8[us]")
    return np.where(valid, moments, np.datetime64("NaT", "us"))
