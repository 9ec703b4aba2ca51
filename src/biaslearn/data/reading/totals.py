"""Rows that hold the sums or means of other rows. They are known by their arithmetic."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from biaslearn.data.reading.table import Table
from biaslearn.messages import counted

# A word is never enough to leave a row out. It only lets fewer matching digits do.
_WORDS = r"(.* )?((sub-?)?totals?|sum|summe|gesamt|average|avg|mean|median|std|sd)( .*)?:?"
_LABEL_COLUMNS, _CLOSING_ROWS, _MAX_ROWS_FOR_SUBTOTALS = 3, 5, 100_000


def drop_totals(table: Table) -> None:
    if len(table) < 3 or len(table.names) < 2:
        return
    rows = np.arange(len(table))
    searched = table.cells.iloc[-_MAX_ROWS_FOR_SUBTOTALS:, :_LABEL_COLUMNS].astype("str")
    labels = [text.str.strip().replace("", np.nan).ffill() for _, text in searched.items()]
    is_named = np.zeros(len(table), bool)
    for text in labels:
        alone = (text != text.shift(1)) & (text != text.shift(-1))
        is_named[text.index] |= (text.str.fullmatch(_WORDS, case=False) & alone).to_numpy()

    # A candidate is a row, with the start and the end of the block that it may stand for.
    subtotals = []
    for text in labels if len(searched) == len(table) else []:
        edges = np.flatnonzero(np.r_[True, text.to_numpy()[1:] != text.to_numpy()[:-1], True])
        start, end = edges[:-1][np.diff(edges) > 1], edges[1:][np.diff(edges) > 1]
        subtotals += [(end, start, end), (end + 1, start, end), (start - 1, start, end)]
        subtotals += [(end - 1, start, end - 1)]
    closing = rows[-_CLOSING_ROWS:]
    totals = [(0, 1, len(table)), *((r, 0, end) for r in closing for end in closing[closing <= r])]

    numbers = cache(lambda name: _numbers(table, name))
    dropped, doubtful = np.zeros((2, len(table)), bool)
    for candidates in (np.hstack([np.zeros((3, 0), int), *subtotals]), np.array(totals).T):
        candidates = candidates[:, (candidates[0] >= 0) & (candidates[0] < len(table))]
        # Enough digits must agree that chance would hardly do it in so many tries.
        row, needed = candidates[0], 3.3 + np.log10(candidates.shape[1] + 1)
        sums, means, matches, misses = _agreement(
            map(numbers, table.names), dropped, candidates, is_named[row]
        )
        doubtful[row[(misses == 0) & (sums + means >= needed)]] = True
        dropped[row[(misses == 0) & (sums >= needed)]] = True
        dropped[row[is_named[row] & (matches > misses) & (sums + means >= 0.7)]] = True
    doubtful |= is_named & (dropped.any() | np.isin(rows, closing))
    if (kept := np.flatnonzero(doubtful & ~dropped)).size:
        table.note(
            f"{table.unit} {table.lines[kept[0]]} may be a total or an average, but was kept as "
            "data; remove it if it is one"
        )
    if dropped.any():
        count, line = counted(dropped.sum(), "total row"), table.lines[dropped][0]
        table.note(f"skipped {count}, from {table.unit} {line} (see --keep-totals)")
        table.drop_rows(dropped)


def _numbers(table: Table, name: str) -> np.ndarray | None:
    if table[name].plain is not None:
        return table[name].plain
    cells, readings = table[name].as_quantities, table[name].readings
    if not cells.mostly(readings.numeric):
        return None
    likely = table.dialect.delimiter == ";" or table.options.decimal == ","
    comma = readings.proving(",").any() or (likely and not readings.proving(".").any())
    return cells.spread(readings.by_mark["," if comma else "."], np.nan)


@np.errstate(all="ignore")
def _agreement(
    columns: Iterable[np.ndarray | None],
    dropped: np.ndarray,
    candidates: np.ndarray,
    is_named: np.ndarray,
) -> np.ndarray:
    """For each candidate, the digits that agree with sums and with means, and the columns that
    do and do not agree with either."""
    (row, start, end), found = candidates, np.zeros((4, candidates.shape[1]))
    for values in (column for column in columns if column is not None):
        value, counts = values[row], np.isfinite(values) & ~dropped
        block = np.where(counts, values, 0)
        parts = (counts, block != 0, block, block**2)
        running = (np.r_[0, np.cumsum(part)] for part in parts)
        count, nonzero, total, squares = (each[end] - each[start] for each in running)
        spread = np.sqrt(np.fmax(squares / count - (total / count) ** 2, 0))
        decimals = np.arange(-6, 10)[:, None]
        exact = np.isclose(np.round(value * 10.0**decimals) / 10.0**decimals, value, 1e-13, 0)
        last_digit = 10.0 ** -np.where(exact.any(axis=0), exact.argmax(axis=0) - 6, 9)
        rounding = 0.501 * np.minimum(last_digit, 1) + 1e-9 * np.abs(value)
        # Each of the rows may have been rounded for display too.
        is_sum = np.abs(value - total) <= rounding * np.where(last_digit < 1, np.sqrt(count), 1)
        is_mean = np.abs(value - total / count) <= rounding
        counts_as_sum = is_sum & (nonzero > 1) & (spread > 1e-6 * np.abs(value))
        found[0] += np.where(counts_as_sum, np.log10(np.fmax(np.abs(value) / last_digit, 1)), 0)
        found[1] += np.where(is_mean & ~is_sum, np.log10(np.fmax(spread / last_digit, 1)), 0)
        found[2] += is_sum | is_mean
        found[3] += ~np.isnan(value) & ~is_sum & ~is_mean
        if (found[3] > np.where(is_named, found[2] + 1, 0)).all():
            break
    return found
