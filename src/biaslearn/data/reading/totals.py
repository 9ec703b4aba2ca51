"""Rows that hold the sums or other statistics of a block of rows, such as a footer's Total.

The evidence is counted in digits: a row that agrees with its block in d digits does so by chance
once in 10**d times. A row whose labels all recur among the data is data, whatever it holds.
"""

import numpy as np
import pandas as pd

from biaslearn.data.reading.block_statistics import NAMES, SUM, agreement
from biaslearn.data.reading.table import Table
from biaslearn.errors import InputError
from biaslearn.messages import counted

_CLOSING_ROWS, _MAX_ROWS_FOR_UNNAMED_SUBTOTALS = 12, 100_000
# A name such as Total or Mean counts for some of the digits that make a total certain.
_CERTAIN_DIGITS, _DOUBTFUL_DIGITS, _DIGITS_OF_A_NAME = 4, 3, 1.5


def drop_totals(table: Table) -> None:
    """Each round drops the totals next to their blocks, so that the next finds those beyond."""
    dropped: list[int] = []
    while len(table) > 2 and len(table.names) > 1:
        certain, doubtful = _judge(table, dropped)
        if len(certain):
            dropped += table.lines[certain].tolist()
            table.drop_rows(certain)
        elif len(doubtful):
            row = doubtful[0]
            is_footer = row >= max(len(table) - _CLOSING_ROWS, 1)
            fix = f"pass --last-line {table.lines[row - 1]}" if is_footer else "delete it"
            raise InputError(
                f"{table[table.names[0]].quote(row)} may begin a row of totals or statistics. "
                f"If it does, {fix}; if the row is data, pass --keep-totals"
            )
        else:
            break
    if dropped:
        count = counted(len(dropped), "total row")
        table.note(f"skipped {count}, from {table.unit} {min(dropped)} (see --keep-totals)")


def _judge(table: Table, dropped: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """The rows that are surely totals, and those that may be."""
    first_rows = table.cells[:20].astype("str")
    columns = [name for name in table.names if not first_rows[name].str.match(r"-?\d*[.,]\d").any()]
    index = pd.RangeIndex(len(table))
    labels = pd.DataFrame({name: _labels(table.cells[name]) for name in columns[:3]}, index)
    is_name = pd.DataFrame(
        {name: _is_name(text) for name, text in labels.items()}, index, dtype=bool
    )
    row, start, end = _candidates(labels, is_name.any(axis="columns").to_numpy())
    name = labels.iloc[row].astype("str").where(is_name.iloc[row].to_numpy(), "")
    name = name.max(axis="columns").astype("str").fillna("")
    found = agreement(table, row, start, end, name)

    stands_out = _stand_out(labels, row[found.matches > found.misses])
    named = (stands_out & is_name).any(axis="columns").to_numpy()
    eligible = stands_out.any(axis="columns").to_numpy()[row] | stands_out.columns.empty
    is_named, is_sum = named[row], named[row] & name.str.fullmatch(SUM).to_numpy()
    tries = np.where(is_named, is_named.sum(), eligible.sum() + 1)
    digits = found.digits + _DIGITS_OF_A_NAME * is_named - np.log10(tries)
    holds = eligible & (found.matches > 0) & (is_named | (found.misses == 0))
    # A row of means with no such name may be a typical case, or one whose gaps were filled.
    is_marked = is_named | found.has_sum | bool(dropped)
    certain = holds & is_marked & (digits - found.misses >= _CERTAIN_DIGITS)
    certain |= holds & is_sum & (found.misses == 0) & (found.has_sum | bool(dropped))

    doubtful = eligible & (found.matches > found.misses) & (digits >= _DOUBTFUL_DIGITS)
    doubtful |= is_sum & (2 * found.near_sums >= found.matches + found.misses)
    is_beside_a_total = np.r_[named[1:], False] | np.isin(table.lines - 1, dropped)
    doubtful |= is_named & is_beside_a_total[row] & (row >= len(table) - _CLOSING_ROWS)
    return np.unique(row[certain]), np.unique(row[doubtful])


def _labels(cells: pd.Series) -> pd.Categorical:
    """Each distinct text is tidied once, which saves much time and memory on a long table."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    tidied, labels = pd.factorize(distinct.astype("str").fillna("").str.strip(" :").str.lower())
    return pd.Categorical.from_codes(tidied[codes], labels)


def _is_name(text: pd.Series) -> np.ndarray:
    """Whether each label names a statistic, or is "total" before the label of the row above."""
    labels, codes = text.cat.categories, text.cat.codes.to_numpy()
    follows_its_block = labels.get_indexer("total " + labels)[codes[:-1]] == codes[1:]
    return labels.str.fullmatch(NAMES)[codes] | np.r_[False, follows_its_block]


def _candidates(labels: pd.DataFrame, has_name: np.ndarray) -> np.ndarray:
    """Rows, each with the start and the end of a block that it may stand for."""
    size = len(labels)
    closing = np.arange(max(size - _CLOSING_ROWS, 2), size)
    found = [np.array([[0], [1], [size]]), np.array([closing, 0 * closing, closing])]
    for _, text in labels.items():
        codes = text.cat.codes.where(text != "").ffill().fillna(-1).to_numpy()
        edges = np.flatnonzero(np.r_[True, np.diff(codes) != 0, True])
        start, end = edges[:-1], edges[1:]
        if size > _MAX_ROWS_FOR_UNNAMED_SUBTOTALS:
            is_by_a_name = has_name[end % size] | has_name[end - 1] | has_name[start - 1]
            start, end = start[is_by_a_name], end[is_by_a_name]
        blocks = np.hstack([(end, start, end), (end - 1, start, end - 1), (start - 1, start, end)])
        row, length = blocks[0], blocks[2] - blocks[1]
        is_searched = (length > 1) & (size <= _MAX_ROWS_FOR_UNNAMED_SUBTOTALS)
        is_searched |= (length > 0) & has_name[row % size]
        found.append(blocks[:, is_searched & (row >= 0) & (row < size)])
    return np.hstack(found)


def _stand_out(labels: pd.DataFrame, holding: np.ndarray) -> pd.DataFrame:
    """Whether each label is one that the data does not have. Columns of numbers are left out."""
    is_data = pd.Series(~np.isin(labels.index, holding))
    found = {}
    for column, text in labels.items():
        if not (is_number := text.str.fullmatch(r"-?\d+")).all():
            alike = is_data.groupby(text.cat.codes.mask(is_number, -1))
            in_data, in_all = alike.transform("sum"), alike.transform("size")
            found[column] = in_data - is_data < np.maximum(in_all - in_data, 1)
    return pd.DataFrame(found, labels.index)
