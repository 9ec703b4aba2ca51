"""Rows below the header that are not data: units, repeated headers, comments, remarks, totals."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from biaslearn.data.reading.grid import Grid
from biaslearn.data.reading.missing import MISSING, NO_QUANTITY
from biaslearn.data.reading.spelling import fold
from biaslearn.messages import counted

NUMBER = re.compile(r"[-+]?[.,]?[0-9][0-9.,]*(?:[eE][-+]?[0-9]+)?")
_TOTALS = {"total", "totals", "grand total", "sum", "summe", "gesamt"}
_MOST_REMARKS = 100


def without_extras(
    grid: Grid, rows: np.ndarray, filled: np.ndarray, header: list[str], unit: str, notes: list[str]
) -> np.ndarray:
    """`filled` counts the cells that are not blank in each of the grid's rows."""
    named = [index for index, name in enumerate(header) if name]
    if len(named) < 2 or not len(rows):
        return rows
    first = pc.utf8_lower(pc.utf8_trim_whitespace(grid.column(named[0], rows)))
    like_header = rows[np.asarray(pc.equal(first, header[named[0]].lower()))]
    marked = np.asarray(pc.match_substring_regex(first, "^(?:#|```)"))
    end = len(rows)
    while end > max(1, len(rows) - _MOST_REMARKS) and filled[rows[end - 1]] == 1:
        end -= 1
    extras = {
        "repeated header": [
            row for row in like_header if list(map(fold, grid.row(row))) == list(map(fold, header))
        ],
        "comment": rows[marked & (grid.lengths[rows] == 1)].tolist(),
        "closing remark": _remarks(grid, rows, filled, first, end) if len(named) > 2 else [],
        "total": [rows[end - 1]] if _is_total(first, end - 1) else [],
        "unit": [rows[0]] if _are_units(grid, rows) else [],
    }
    skipped: set[int] = set()
    for what, found in extras.items():
        if found := [row for row in found if row not in skipped]:
            line = grid.lines[found[0]]
            notes.append(f"skipped {counted(len(found), what + ' row')}, from {unit} {line}")
            skipped.update(found)
    return rows[~np.isin(rows, list(skipped))]


def _remarks(
    grid: Grid, rows: np.ndarray, filled: np.ndarray, first: pa.Array, end: int
) -> list[int]:
    """Of the lone cells from `end` on, those after a gap or that read as prose.

    Any other may be a row with missing values, or the last line of a file that was cut short.
    """
    remarks, apart = [], False
    for index in range(end, len(rows)):
        row, cell = rows[index], first[index].as_py()
        apart |= grid.lines[row] > grid.lines[rows[index - 1]] + 1 or not filled[row - 1]
        is_value = not cell or NUMBER.fullmatch(cell) or pc.index(first, cell).as_py() < end
        if not is_value and (apart or len(cell.split()) > 2 or ": " in cell):
            remarks.append(row)
    return remarks


def _is_total(first: pa.Array, index: int) -> bool:
    cell = first[index].as_py()
    return index > 1 and cell.rstrip(":") in _TOTALS and pc.index(first, cell).as_py() == index


def _are_units(grid: Grid, rows: np.ndarray) -> bool:
    """Whether the first row has no number, and only bracketed text or words above numbers."""
    if len(rows) < 3 or any(map(NUMBER.fullmatch, cells := grid.row(rows[0]))):
        return False
    words = [index for index, cell in enumerate(cells) if fold(cell) not in MISSING | NO_QUANTITY]
    if not words:
        return set(cells) <= {"", "-"}
    if all(re.fullmatch(r"[(\[].*[)\]]", cells[index]) for index in words):
        return not any(cell.startswith(("(", "[")) for cell in grid.row(rows[1]))
    below = [grid.column(index, rows[1:3]).to_pylist() for index in words]
    return len(words) > 1 and all(NUMBER.fullmatch(c.strip()) for pair in below for c in pair)
