"""Dates and times of day in the usual spellings."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from biaslearn.data.reading.cells import Cells

_MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_MONTH_NUMBER = "(?:0[1-9]|1[0-2])"
# Excel writes a month as Jan-24.
_SHORT_MONTH = rf"{_MONTH}(?:-| ?')\d\d"
DOTTED_MONTH = r"(?:0?[1-9]|1[0-2])\.(?:19|20)\d\d"
_DATE = (
    rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d{{4}}(?:[-/]|-?m){_MONTH_NUMBER}|\d{{4}}m[1-9]"
    rf"|(?:0?[1-9]|1[0-2])/\d{{4}}|{_MONTH_NUMBER}-(?:19|20)\d\d|{DOTTED_MONTH}"
    rf"|(?:{_DAY}[-/ ]?{_MONTH}\.?,?[-/ ]?|\d\d?[-/.] ?\d\d?[-/.] ?)(?:\d{{4}}|\d\d)"
    rf"|{_MONTH}\.?(?:[- ]{_DAY},?[- ]|,?[-/ ]?)\d{{4}}|\d{{4}}[-/ ]{_MONTH}(?:[-/ ]{_DAY})?"
    rf"|{_SHORT_MONTH}"
)
# Hours ahead of UTC.
_ZONES = {
    "z": 0, "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9,
    "est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
}  # fmt: skip
_CLOCK = (
    r"(?P<H>\d{1,4})[:.](?P<M>\d\d)(?:[:.](?P<S>\d\d(?:[.,]\d+)?))?\pZ?(?:(?P<half>[ap])\.?m\.?)?"
    rf" ?(?P<zone_name>{'|'.join(_ZONES)})?(?:(?P<zone>[-+]\d\d):?(?P<zone_minutes>\d\d)?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_TIME = rf"(?:(?:t|:|,? +|,? at ){_CLOCK})?"
_DURATION = rf"(?:(?P<days>-?\d+) days?,? \+?)?{_CLOCK}"
# For dates whose parts have been put one space apart.
_FORMATS = ["%Y %m %d", "%Y %m", "%m %Y", "%d %b %Y", "%b %d %Y", "%b %Y", "%Y %b %d", "%Y %b"]
_FORMATS += ["%d %b %y", "%b %y"]
_ORDERS = {"dmy": ["%d %m %Y", "%d %m %y"], "mdy": ["%m %d %Y", "%m %d %y"], "ymd": ["%y %m %d"]}
LOOSE = _WEEKDAY + r"\d\d?[-/.] ?\d\d?[-/.] ?\d.*"
SHORT_YEAR = (
    rf"{_WEEKDAY}(?:{_DAY}[-/ ]?{_MONTH}\.?,?[-/ ]?|\d\d?[-/.] ?\d\d?[-/.] ?)\d\d(?:\D.*)?"
    rf"|{_SHORT_MONTH}"
)


def looks_like_dates(cells: Cells) -> np.ndarray:
    """Jan-24 is a month, unless its column runs from Jan-01 to Jan-28 or so: those are days."""
    fits, months = cells.matching(f"{_WEEKDAY}(?:{_DATE}){_TIME}"), cells.matching(_SHORT_MONTH)
    ends = {int(value[-2:]) for value in cells.values.filter(months).to_pylist()}
    are_days = bool(ends) and 1 <= min(ends) <= 7 and 28 <= max(ends) <= 31
    return fits & ~months if are_days else fits


def looks_like_times(cells: Cells) -> np.ndarray:
    """18.03.04 is a date, unless its column also has a value such as 18.00.00 or 18.30.00."""
    dotted = cells.matching(r"(?:[01]?\d|2[0-4])\.[0-5]\d\.[0-5]\d")
    if not cells.matching(r"\d\d?\.(?:00|1[3-9]|[2-5]\d)\.\d\d")[dotted].any():
        dotted = np.zeros_like(dotted)
    return dotted | (cells.matching(_DURATION) & cells.matching(".*:.*"))


def hours_of(cells: Cells) -> np.ndarray:
    """Each value in hours; NaN where it is neither a time of day nor a duration."""
    parts = _parts(cells.values, _DURATION)
    return 24 * np.nan_to_num(_number(parts["days"])) + _hours(parts)


def moments_by_order(
    cells: Cells, order: str | None, last_year: int | None
) -> dict[str, np.ndarray]:
    """Each value in UTC under each likely order of day, month and year; NaT where it is no date."""
    # Digits alone are taken for a date only here, in a column that is known to hold dates.
    parts = _parts(cells.values, rf"{_WEEKDAY}(?P<date>{_DATE}|\d{{8}}){_TIME}")
    hours = np.where(parts["H"].isna(), 0, _hours(parts))
    hours[_number(parts["H"]) > 24] = np.nan
    sign = np.where(parts["zone"].str.startswith("-"), -1, 1)
    minutes = np.nan_to_num(_number(parts["zone_minutes"]))
    hours -= np.nan_to_num(_number(parts["zone"])) + sign * minutes / 60
    hours -= parts["zone_name"].map(_ZONES).fillna(0).to_numpy(float)
    codes, distinct = pd.factorize(parts["date"].fillna(""))
    text = pd.Series(distinct).str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", regex=True)
    endings = (r"(\d)(st|nd|rd|th|-?m(\d))", r"\1 \3")
    for old, new in (endings, ("([a-z]{3})[a-z]*", r" \1 "), (r"\W+", " ")):
        text = text.str.replace(old, new, regex=True).str.strip()
    # A two-digit year comes first in 24-01-31 often enough, but seldom in 24/01/31.
    likely = _ORDERS if cells.matching(r"\d\d-\d\d-\d\d(?:\D.*)?").any() else ["dmy", "mdy"]
    clock = np.round(hours * 3.6e9).astype("m8[us]")
    return {
        each: _days(text, _ORDERS[each] + _FORMATS, last_year)[codes] + clock
        for each in ([order] if order else likely)
    }


def _days(text: pd.Series, formats: list[str], last_year: int | None) -> np.ndarray:
    days, values = np.full(len(text), "NaT", "M8[us]"), text.to_numpy(object)
    for format_ in formats:
        if (left := np.isnat(days)).any():
            found = pd.to_datetime(values[left], format=format_, errors="coerce")
            if last_year and "%y" in format_:
                found = found.where(found.year <= last_year, found - pd.DateOffset(years=100))
            days[left] = found
    return days


def _parts(values: pa.Array, pattern: str) -> pd.DataFrame:
    """A column for each named group; NaN where it took no part or the value does not fit."""
    values = pc.replace_substring_regex(pc.utf8_lower(values), r"[\s\pZ]+", " ")
    parts = pa.Table.from_struct_array(pc.extract_regex(values, f"^{pattern}$")).to_pandas()
    return parts.where(parts != "")


def _number(text: pd.Series) -> np.ndarray:
    return pa.array(text.str.replace(",", ".")).cast("float64").to_numpy(zero_copy_only=False)


def _hours(parts: pd.DataFrame) -> np.ndarray:
    hour, minute, second = (_number(parts[name]) for name in "HMS")
    second = np.nan_to_num(second)
    hour = np.where(parts["half"].isna(), hour, hour % 12 + np.where(parts["half"] == "p", 12, 0))
    return np.where((minute < 60) & (second < 61), hour + minute / 60 + second / 3600, np.nan)
