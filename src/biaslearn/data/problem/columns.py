"""The columns that are not targets: features, groups and times."""

import re

import numpy as np
import pandas as pd

from biaslearn.data.problem.names import holds_codes, words_in
from biaslearn.data.problem.roles import Roles
from biaslearn.data.reading import Table
from biaslearn.data.reading.dates import DOTTED_MONTH
from biaslearn.data.reading.missing_words import settle_missing_words
from biaslearn.data.reading.values import WORD_UNIT
from biaslearn.errors import InputError
from biaslearn.messages import counted, listed, shown

_ID_OR_TEXT = "looks like an id or free text"
# The type of a --time column of labels, such as 2024-Q1, when it serves as a feature.
PERIOD = "period"
_PERIODS_IN_A_YEAR = {"h": 2, "q": 4, "w": 53}


def choose_features(
    table: Table, roles: Roles, warnings: list[str]
) -> tuple[pd.DataFrame, dict[str, str], dict[str, str]]:
    """The features, their types, and why each other column was dropped. No label is consulted."""
    columns, types = {}, {}
    dropped = dict.fromkeys(roles.drop, "named in --drop")
    not_features = roles.not_features
    for name in table.names:
        if name in not_features:
            continue
        if name in table.unnamed and name not in roles.types and _is_index_or_remarks(table, name):
            dropped[name] = "has no name, and holds row numbers or remarks"
            continue
        settle_missing_words(table, name, "feature")
        column = table.column(name, roles.types.get(name))
        type_ = roles.types.get(name) or table.type_of(name)
        if name not in roles.types and column.dtype == "category":
            if name == roles.time:
                column, type_ = read_feature(table, name, PERIOD), PERIOD
            else:
                _check_numbers_read_as_labels(table, name, column)
        elif name not in (*roles.types, roles.time) and holds_codes(name, column):
            column, type_ = table.column(name, "categorical"), "categorical"
            warnings.append(
                f"column {shown(name)} looks like an id, so its numbers were read as labels; if "
                f"they are amounts, pass --numeric {shown(name)}"
            )
        elif name not in roles.types and type_ == "numeric":
            _note_dates_read_as_numbers(table, name, column)
        if name != roles.exposure and (reason := _skip_reason(column, forced=name in roles.types)):
            dropped[name] = reason
        else:
            columns[name], types[name] = column, type_
    warnings += [
        f"column {shown(name)} {reason} (most of its values occur once) and was dropped; "
        f"--categorical {shown(name)} keeps it"
        for name, reason in dropped.items()
        if reason == _ID_OR_TEXT
    ]
    if not columns:
        why = "; ".join(f"{shown(name)} {reason}" for name, reason in list(dropped.items())[:8])
        raise InputError(f"{table.source}: has no column to predict from" + (why and f" ({why})"))
    return pd.DataFrame(columns), types, dropped


def read_feature(table: Table, name: str, type_: str) -> pd.Series:
    if type_ != PERIOD:
        return table.column(name, type_)
    return table.labels(name).map(_period_number, na_action="ignore").astype(float)


def _period_number(label: str) -> float:
    """7 for "week 7", and 2024.25 for 2024-Q2; a later period has a later number in any file."""
    if match := re.search(r"(\d{4})\W*([^\W\d]?)\D*(?<=\D)(\d+)", label):
        year, unit, period = match.groups()
        return float(year) + (float(period) - 1) / _PERIODS_IN_A_YEAR.get(unit.casefold(), 12)
    return float(match[0]) if (match := re.search(r"\d+", label)) else np.nan


def _check_numbers_read_as_labels(table: Table, name: str, labels: pd.Series) -> None:
    column = table[name]
    if column.is_category:
        return
    cells = column.as_quantities
    if column.has_leading_zeros:
        table.note(f"column {shown(name)} has leading zeros, so holds labels (see --numeric)")
    elif cells.mostly(with_unit := cells.matching(rf"[-+]?\d[\d.,]*{WORD_UNIT}")):
        advice = f"if they are amounts in one unit, pass --numeric {shown(name)}"
        if _skip_reason(labels, forced=False) == _ID_OR_TEXT:
            cells.refuse(
                with_unit,
                f"is a number with a word, and such values are too many to be labels; {advice}, "
                f"or else --drop {shown(name)}",
            )
        table.note(
            f"column {shown(name)} has values such as {shown(cells.first(with_unit))}, so holds "
            f"labels; {advice}"
        )


def _note_dates_read_as_numbers(table: Table, name: str, numbers: pd.Series) -> None:
    first = table.cells[name][numbers.notna()][:100].astype("str")
    are_months = len(first) and first.str.fullmatch(DOTTED_MONTH).all()
    if are_months or are_compact_dates(numbers) or are_serial_dates(name, numbers):
        table.note(
            f"column {shown(name)} has values such as {shown(first.iloc[0])}, which were read as "
            "numbers; if they are dates, write them as 2024-01-31"
        )


def are_compact_dates(numbers: pd.Series) -> bool:
    """Whether every number is a day such as 20240131."""
    if not 1900_01_01 <= numbers.min() <= numbers.max() <= 2100_01_01:
        return False
    days = [f"{number:.10g}" for number in numbers.dropna().unique()]
    return not pd.to_datetime(days, format="%Y%m%d", errors="coerce").hasnans


def are_serial_dates(name: str, numbers: pd.Series) -> bool:
    """Whether these are days as a spreadsheet counts them: 45322 is 31 January 2024."""
    is_named = not {"date", "day", "datum", "fecha"}.isdisjoint(words_in(name))
    return is_named and 20_000 <= numbers.min() <= numbers.max() <= 60_000


def _is_index_or_remarks(table: Table, name: str) -> bool:
    labels = table.labels(name)
    counter = labels.is_unique and labels.cat.categories.str.isdecimal().all()
    return bool(counter or labels.isna().mean() > 0.5)


def _skip_reason(column: pd.Series, forced: bool) -> str | None:
    present, distinct = column.count(), column.nunique()
    if not present:
        return "has no values"
    # One value with gaps is kept: whether the value is there can be informative.
    if distinct == 1 and present == len(column):
        return "is constant"
    unrepeated = (distinct == present >= 10) or distinct > max(50, present / 2)
    return _ID_OR_TEXT if column.dtype == "category" and unrepeated and not forced else None


def read_groups(table: Table, name: str, warnings: list[str]) -> np.ndarray:
    labels = table.labels(name).cat
    groups = labels.codes.to_numpy(np.int64, copy=True)
    if alone := int((groups < 0).sum()):
        groups[groups < 0] = len(labels.categories) + np.arange(alone)
        warnings.append(f"{counted(alone, 'row')} with no {shown(name)}: each is its own group")
    if not groups.any():
        raise InputError(f"{table.source}, column {shown(name)}: --group needs two groups or more")
    return groups


def read_weights(table: Table, name: str, labelled: np.ndarray) -> np.ndarray:
    """Each row's weight, scaled so that the positive ones of labelled rows have a mean of 1."""
    weights = table.numbers(name).to_numpy()
    faulty = (weights < 0) | np.isinf(weights) | (np.isnan(weights) & labelled)
    if faulty.any():
        row = int(faulty.argmax())
        found = "is missing" if np.isnan(weights[row]) else f"is {weights[row]:g}"
        cause = "; it cannot be negative" if weights[row] < 0 else "; it must be a number from 0 up"
        raise InputError(f"{table.place(row)}, column {shown(name)}: the weight {found}{cause}")
    weights = np.where(labelled, weights, 0.0)
    if labelled.any() and not weights.any():
        raise InputError(f"{table.source}, column {shown(name)}: every weight is 0")
    return weights / weights[weights > 0].mean() if weights.any() else weights


def read_times(table: Table, name: str, type_: str | None) -> np.ndarray:
    """Numbers that rise with time (days since 1970 for dates); NaN where a row has none."""
    column = table.column(name, type_)
    place = f"{table.source}, column {shown(name)}"
    if column.nunique() < 2:
        raise InputError(f"{place}: --time needs two different times or more")
    if column.dtype != "category":
        return as_numbers(column)
    # Natural order is the order in time for 2024-Q1 or "week 7", but not for names of months.
    levels = list(column.cat.categories)
    shapes = {re.sub(r"\d+", "0", level.casefold()) for level in levels}
    year_first = all(re.match(r"\D*\d{4}\D", level) for level in levels)
    if len(shapes) > 1 or not (year_first or shapes.pop().count("0") == 1):
        raise InputError(
            f"{place}: --time needs dates or numbers, and the order of {listed(levels, 3)} "
            "is not known"
        )
    return np.where(column.isna(), np.nan, column.cat.codes)


def as_numbers(column: pd.Series) -> np.ndarray:
    if column.dtype.kind == "M":
        return (column.to_numpy("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "D")
    return column.to_numpy(np.float64, na_value=np.nan)
