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
from biaslearn.data.reading.numbers import Readings
from biaslearn.data.reading.spelling import fold, name_key
from biaslearn.data.reading.table import Table
from biaslearn.errors import InputError
from biaslearn.messages import counted, listed

_NUMBER = re.compile(r"[-+]?[.,]?[0-9][0-9.,]*(?:[eE][-+]?[0-9]+)?")
# As "Source: the clinic" begins, or a footnote's mark.
_HEADING = re.compile(r"[^\W\d][\w ]*:(?: |$)|[*†‡©] ?[^\W\d]")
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
    if (last := table.options.last_line) is not None:
        grid = grid.loc[:last]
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
    if _has_row_names(body[kept].iloc[:1000], header, table):
        header = ["", *header]
        table.note("the first cell of each row was taken for its name, as R writes it")
    for what, lines in _margins(body, filled, header, table).items():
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
            f"{too_few if short[ragged[0]] else too_many} "
            "(see also --delimiter, --header-line and --last-line)"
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


def _has_row_names(body: pd.DataFrame, header: list[str], table: Table) -> bool:
    """R's write.table begins each row with its number or name, which the header leaves out."""
    if body.shape[1] != len(header) + 1 or body.isna().any(axis=None) or len(body) < 2:
        return False
    names = body[0].str.strip()
    is_numbered = names.str.isdecimal().all() or table.quotes_every_label
    return bool(names.is_unique and is_numbered and body[len(header)].str.strip().any())


def _margins(
    body: pd.DataFrame, filled: pd.Series, header: list[str], table: Table
) -> dict[str, list[int]]:
    """The lines below the header that cannot be data, by their kind."""
    named, lines = [index for index, name in enumerate(header) if name], filled.index[filled > 0]
    if len(named) < 2 or lines.empty:
        return {}
    first = body[named[0]].str.strip().str.lower()
    like_header = _rows(body, body.index[first == header[named[0]].lower()])
    names = list(map(fold, header))
    return {
        "repeated header": [
            line for line, row in like_header.items() if list(map(fold, row))[: len(names)] == names
        ],
        "comment": body.index[first.str.startswith(("#", "```")) & body[1].isna()],
        "closing remark": _closing_remarks(body, filled, first.fillna(""), len(header)),
        "unit": lines[:1] if _are_units(body.loc[lines[:1000]], table) else [],
    }


def _closing_remarks(body: pd.DataFrame, filled: pd.Series, first: pd.Series, width: int) -> list:
    """The last lines that are set off from the data and lack the shape of its rows.

    Any other may be a row with missing values, or the last line of a file that was cut short.
    """
    remarks: dict[int, bool] = {}
    for line, cells in reversed(_rows(body, filled.index[filled > 0][-_MAX_MARGIN_ROWS:]).items()):
        text, above = first[line], first.loc[: line - 1]
        has_heading = bool(_HEADING.match(text))
        is_misfit = body.loc[line].count() != width
        is_alone = filled[line] == 1 and width > 2
        is_shapeless = is_misfit or is_alone or (has_heading and not any(map(_is_number, cells)))
        if not is_shapeless or not text or _is_number(text) or (above == text).any():
            break
        # Prose below codes or single words cannot be one more label.
        is_prose = len(text.split()) > 2 and not above[:20].str.contains(" ").any()
        remarks[line] = has_heading or is_prose or filled.get(line - 1) == 0
    return list(itertools.dropwhile(lambda line: not remarks[line], reversed(remarks)))


def _are_units(body: pd.DataFrame, table: Table) -> bool:
    """Whether the first row has no number, and only new words: in brackets, or above numbers."""
    cells, *below = _rows(body, body.index[:3]).values()
    if len(below) < 2 or any(map(_is_number, cells)):
        return False
    blanks = MISSING | NO_QUANTITY | {fold(code) for code in table.options.missing}
    words = {i: cell for i, cell in enumerate(cells) if fold(cell) not in blanks}
    if not words:
        return set(cells) <= {"", "-"}
    if any((body[i].str.strip() == word).sum() > 1 for i, word in words.items()):
        return False
    if all(re.fullmatch(r"[(\[].*[)\]]", word) for word in words.values()):
        return not any(
            below[0][i].startswith(("(", "[")) and not _is_number(below[0][i]) for i in words
        )
    over_numbers = all(_is_number(row[i]) for i in words for row in below)
    is_a_bound = any(re.match(r"[<>≤≥~]", word) for word in words.values())
    return over_numbers and not is_a_bound and (len(words) > 1 or len(cells) > 2)


def _is_number(cell: str) -> bool:
    has_digit = any(map(str.isdigit, cell))
    return has_digit and bool(_NUMBER.fullmatch(cell) or Readings.of(pa.array([cell])).numeric[0])
