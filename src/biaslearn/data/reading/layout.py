"""Finding the table in a grid: a frame of text, indexed by line, with NaN past a row's end."""

import itertools
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from biaslearn.data.reading.cells import MISSING, NO_QUANTITY
from biaslearn.data.reading.limits import check_shape
from biaslearn.data.reading.spelling import fold, name_key
from biaslearn.data.reading.table import Table
from biaslearn.errors import InputError
from biaslearn.messages import counted, listed

_NUMBER = re.compile(r"[-+]?[.,]?[0-9][0-9.,]*(?:[eE][-+]?[0-9]+)?")
_MAX_MARGIN_ROWS = 100


def grid_of(rows: Iterable[tuple[int, list[str]]], table: Table) -> pd.DataFrame:
    """Rows move into Arrow a few at a time, since Python's strings take ten times the memory."""
    rows, parts, height, width = iter(rows), [pa.table({"line": pa.array([], "int64")})], -1, 0
    while chunk := list(itertools.islice(rows, 500)):
        lines, cells = zip(*chunk, strict=True)
        height, width = height + len(chunk), max(width, *map(len, cells))
        check_shape(table.source, height, width)
        columns = (pa.array(each, pa.large_string()) for each in itertools.zip_longest(*cells))
        parts.append(pa.table({"line": lines} | {str(i): c for i, c in enumerate(columns)}))
    grid = pa.concat_tables(parts, promote_options="default").to_pandas().set_index("line")
    return grid.rename(columns=int)


def lay_out(grid: pd.DataFrame, table: Table) -> tuple[pd.DataFrame, list[str]]:
    """The part of the grid that is data, and its header."""
    lengths = (pc.binary_length(pc.utf8_trim_whitespace(pa.array(grid[i]))) for i in grid)
    has_text = np.array([each.to_numpy(zero_copy_only=False) > 0 for each in lengths]).T
    if not has_text.any():
        raise InputError(f"{table.source}: is empty")
    filled = pd.Series(has_text.sum(axis=1), grid.index)
    top = _find_header(grid, filled[filled > 0], table)
    header = [cell.strip() for cell in grid.loc[top].dropna()]
    start = grid.index.get_loc(top) + 1
    body, has_text, filled = grid.iloc[start:], has_text[start:], filled.iloc[start:]
    kept = (filled > 0).to_numpy(copy=True)
    if not kept.all():
        table.note(f"skipped {counted((~kept).sum(), 'empty row')}")
    for what, lines in _margins(body, filled, header).items():
        if (found := kept & body.index.isin(lines)).any():
            count, line = counted(found.sum(), f"{what} row"), body.index[found][0]
            table.note(f"skipped {count}, from {table.unit} {line}")
            kept &= ~found
    if not kept.any():
        raise InputError(f"{table.source}, {table.unit} {top}: the header has no rows below it")
    if not kept.all():
        body, has_text = body[kept], has_text[kept]
    needed = max(index for index, name in enumerate(header) if name) + 1
    short = body[needed - 1].isna().to_numpy()
    long = has_text[:, needed:].any(axis=1) & body.iloc[:, len(header) :].notna().any(axis=1)
    if (ragged := np.flatnonzero(short | long)).size:
        too_few = "a cell is absent or the file was cut short"
        too_many = "a name is absent, or a value that holds the delimiter needs quotes"
        raise InputError(
            f"{table.source}, line {body.index[ragged[0]]}: has "
            f"{counted(body.iloc[ragged[0]].count(), 'cell')} but the header has {needed}; "
            f"{too_few if short[ragged[0]] else too_many} (see also --delimiter and --header-line)"
        )
    used = [i for i, name in enumerate(header) if name or has_text[:, i].any()]
    if len(used) < len(header):
        table.note(f"skipped {counted(len(header) - len(used), 'empty column')}")
    return body[used], [header[index] for index in used]


def _rows(grid: pd.DataFrame, lines: Iterable[int]) -> dict[int, list[str]]:
    part = grid.loc[list(lines)]
    rows = zip(part.index, part.to_numpy(object, na_value=""), strict=True)
    return {line: [cell.strip() for cell in row] for line, row in rows}


def _find_header(grid: pd.DataFrame, filled: pd.Series, table: Table) -> int:
    """The row with the expected names, or else the first that is about as full as the data."""
    if (given := table.options.header_line) is not None:
        if given not in filled.index:
            raise InputError(f"{table.source}: --header-line {given} names no {table.unit} of text")
        return given
    rows = _rows(grid, filled.index[:_MAX_MARGIN_ROWS])
    usual, top = filled.iloc[:1000].quantile(0.75, "higher"), filled.index[0]
    for line, cells in rows.items():
        below = next((rows[i] for i in rows if i > line and filled[i] >= usual), None)
        names_below = below is not None and not any(map(_NUMBER.fullmatch, below))
        is_comment = cells[0].startswith(("# ", "## ")) and names_below
        # pandas leaves the name of its index blank.
        is_full = filled[line] + (not cells[0] and filled[line] > 1) >= usual
        if not is_comment and (is_full or (filled[line] > usual / 2 and not names_below)):
            top = line
            break
    expected = set(map(name_key, table.expected.names))
    known = {line: len(expected.intersection(map(name_key, rows[line]))) for line in rows}
    if max(known.values()) > max(known[top], 1):
        top = max(known, key=known.__getitem__)

    numbers = [cell for cell in rows[top] if _NUMBER.fullmatch(cell)]
    # Years and numeric codes are fair names; fractions and repeats are not.
    unlike_names = len(set(numbers)) < len(numbers) or not all(map(str.isdecimal, numbers))
    if len(numbers) >= filled[top] / 2 and unlike_names and known[top] < 2:
        raise InputError(
            f"{table.source}, {table.unit} {top}: holds numbers ({listed(numbers, 3)}) where the "
            "columns' names should be; add a header, or say where it is with --header-line"
        )
    if titles := filled.index.get_loc(top):
        skipped = counted(titles, "title row")
        table.note(f"skipped {skipped}; the header is {table.unit} {top} (see --header-line)")
    return top


def _margins(body: pd.DataFrame, filled: pd.Series, header: list[str]) -> dict[str, list[int]]:
    """The lines below the header that are not data, by their kind."""
    named, lines = [index for index, name in enumerate(header) if name], filled.index[filled > 0]
    if len(named) < 2 or lines.empty:
        return {}
    first = body[named[0]].str.strip().str.lower()
    like_header = _rows(body, body.index[first == header[named[0]].lower()])
    names = list(map(fold, header))
    # A lone cell at the end is a remark if it stands apart or reads as prose. Any other may be a
    # row with missing values, or the last line of a file that was cut short.
    end = filled.index[filled > 1].max() if len(named) > 2 and filled.max() > 1 else lines[-1]
    remarks, apart = [], False
    for line in lines[lines > end][-_MAX_MARGIN_ROWS:]:
        cell, apart = first.fillna("")[line], apart or filled.get(line - 1) == 0
        is_value = not cell or _NUMBER.fullmatch(cell) or (first.loc[:end] == cell).any()
        if not is_value and (apart or len(cell.split()) > 2 or ": " in cell):
            remarks.append(line)
    return {
        "repeated header": [
            line for line, row in like_header.items() if list(map(fold, row))[: len(names)] == names
        ],
        "comment": body.index[first.str.startswith(("#", "```")) & body[1].isna()],
        "closing remark": remarks,
        "unit": lines[:1] if _are_units(*_rows(body, lines[:20]).values()) else [],
    }


def _are_units(cells: list[str], *below: list[str]) -> bool:
    """Whether a row has no number, and only bracketed text or words above numbers."""
    if len(below) < 2 or any(map(_NUMBER.fullmatch, cells)):
        return False
    words = {i: cell for i, cell in enumerate(cells) if fold(cell) not in MISSING | NO_QUANTITY}
    if not words:
        return set(cells) <= {"", "-"}
    if all(re.fullmatch(r"[(\[].*[)\]]", word) for word in words.values()):
        return not any(cell.startswith(("(", "[")) for cell in below[0])
    over_numbers = all(_NUMBER.fullmatch(row[i]) for i in words for row in below[:2])
    return over_numbers and (len(words) > 1 or len(cells) > 2)
