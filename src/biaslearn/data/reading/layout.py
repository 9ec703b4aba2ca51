"""Finding the table within a grid: its header, its rows, and what merely surrounds it."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from biaslearn.data.reading.extras import NUMBER, without_extras
from biaslearn.data.reading.grid import Grid
from biaslearn.data.reading.limits import check_shape
from biaslearn.data.reading.spelling import tidy
from biaslearn.errors import InputError
from biaslearn.messages import counted, listed, shown

_MOST_TITLE_ROWS = 100


@dataclass(frozen=True)
class Layout:
    cells: pd.DataFrame
    lines: np.ndarray
    unnamed: tuple[str, ...]


def lay_out(
    grid: Grid, header_line: int | None, source: str, unit: str, notes: list[str]
) -> Layout:
    """`unit` is "line" for text, where each row must have every cell, and "row" for a sheet."""
    is_filled = np.asarray(pc.not_equal(pc.utf8_trim_whitespace(grid.cells), ""))
    filled = np.diff(np.concatenate([[0], np.cumsum(is_filled, dtype=np.int32)])[grid.starts])
    rows = np.flatnonzero(filled)
    if not len(rows):
        raise InputError(f"{source}: is empty")
    if header_line is None:
        top = _find_header(grid, rows, filled)
    elif header_line in grid.lines[rows]:
        top = int(np.searchsorted(grid.lines, header_line))
    else:
        raise InputError(f"{source}: --header-line {header_line} names an empty or absent {unit}")
    header, place = grid.row(top), f"{source}, {unit} {grid.lines[top]}"
    if header_line is None:
        _refuse_data_as_header(header, place)
        if titles := np.count_nonzero(rows < top):
            notes.append(
                f"skipped {counted(titles, 'title row')}; the header is {unit} {grid.lines[top]} "
                "(see --header-line)"
            )
    if empty := np.count_nonzero(filled[top:] == 0):
        notes.append(f"skipped {counted(empty, 'empty row')}")
    rows = without_extras(grid, rows[rows > top], filled, header, unit, notes)
    if not len(rows):
        raise InputError(f"{place}: the header has no rows of data below it")
    if unit == "line":
        _refuse_ragged(grid, rows, header, is_filled, source)
    width = max(len(header), grid.lengths[rows].max())
    check_shape(source, len(rows), width)
    header += [""] * (width - len(header))
    columns = {index: grid.column(index, rows) for index in range(width)}
    for index, name in enumerate(header):
        if not name and pc.all(pc.equal(pc.utf8_trim_whitespace(columns[index]), "")).as_py():
            del columns[index]
    if len(columns) < width:
        notes.append(f"skipped {counted(width - len(columns), 'empty column')}")
    names, unnamed = column_names({index: header[index] for index in columns}, place)
    arrays = (pd.array(column, dtype="str") for column in columns.values())
    return Layout(pd.DataFrame(dict(zip(names, arrays, strict=True))), grid.lines[rows], unnamed)


def column_names(header: dict[int, str], place: str) -> tuple[list[str], tuple[str, ...]]:
    """Tidy names for the columns at these positions, and those that the file left unnamed."""
    positions: dict[str, int] = {}
    unnamed = []
    for index, cell in header.items():
        name = tidy(cell) or f"column_{index + 1}"
        if not tidy(cell) or re.fullmatch(r"Unnamed: \d+", name):
            unnamed.append(name)
        if name in positions:
            raise InputError(
                f"{place}: columns {positions[name] + 1} and {index + 1} are both named "
                f"{shown(name)}; rename one"
            )
        positions[name] = index
    return list(positions), tuple(unnamed)


def _find_header(grid: Grid, rows: np.ndarray, filled: np.ndarray) -> int:
    """The first row that is about as full as the data, and is no comment."""
    usual = np.sort(filled[rows[:1000]])[len(rows[:1000]) * 3 // 4]
    candidates = rows[:_MOST_TITLE_ROWS]
    for row in candidates:
        cells = grid.row(row)
        below = candidates[(candidates > row) & (filled[candidates] >= usual)][:1]
        names_below = any(not any(map(NUMBER.fullmatch, grid.row(other))) for other in below)
        if cells[0].startswith(("# ", "## ")) and names_below:
            continue
        # pandas leaves the name of its index blank.
        if filled[row] + (not cells[0] and filled[row] > 1) >= usual:
            return int(row)
        if filled[row] > usual / 2 and not names_below:
            return int(row)
    return int(rows[0])


def _refuse_data_as_header(header: list[str], place: str) -> None:
    numbers = [cell for cell in header if NUMBER.fullmatch(cell)]
    # Years and numeric codes are fair names; fractions and repeats are not.
    unlike_names = len(set(numbers)) < len(numbers) or not all(map(str.isdecimal, numbers))
    if len(numbers) >= len(header) / 2 and unlike_names:
        raise InputError(
            f"{place}: holds numbers ({listed(numbers, 3)}) where the columns' names should be; "
            "add a header, or say where it is with --header-line"
        )


def _refuse_ragged(
    grid: Grid, rows: np.ndarray, header: list[str], is_filled: np.ndarray, source: str
) -> None:
    needed = max(index for index, name in enumerate(header) if name) + 1
    lengths = grid.lengths[rows]
    ragged = lengths < needed
    for index in np.flatnonzero(lengths > len(header)):
        start = grid.starts[rows[index]]
        ragged[index] = is_filled[start + needed : start + lengths[index]].any()
    if ragged.any():
        index = ragged.argmax()
        cause = (
            "a cell is absent or the file was cut short"
            if lengths[index] < needed
            else "a name is absent, or a value that holds the delimiter needs quotes"
        )
        raise InputError(
            f"{source}, line {grid.lines[rows[index]]}: has {counted(lengths[index], 'cell')} but "
            f"the header has {needed}; {cause} (see also --delimiter and --header-line)"
        )
