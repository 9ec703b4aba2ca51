"""CSV, TSV and their relatives."""

import contextlib
import csv
import io
import itertools
import re
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from biaslearn.data.reading.layout import grid_of, lay_out
from biaslearn.data.reading.limits import check_limit, check_shape
from biaslearn.data.reading.table import Table
from biaslearn.errors import InputError

# The comma is last, to lose ties: it is the one that also occurs inside numbers and names.
_DELIMITERS = "\t;|,"
_EXCEL_HINT = re.compile(rb'"?sep=([\t -~])"?[ ,;]*(?=[\r\n])', re.IGNORECASE)
_QUOTED = rb'(?:"[^"]*+")++'
_QUOTED_HEADER = re.compile(rb'"[^"]*"(?:[,;\t ]"[^"]*")+[\r\n]')
_LINE_END = r"\r\n?|\n"


def read_delimited(content: bytes, table: Table) -> None:
    delimiter, trained = table.options.delimiter, table.expected.delimiter or ","
    if hint := _EXCEL_HINT.match(content):
        delimiter, content = delimiter or hint[1].decode(), content[hint.end() :]
    sample = content[:1_000_000].decode(errors="replace")
    if not delimiter:
        candidates = _DELIMITERS + trained.strip(" ")
        delimiter = max(candidates, key=lambda each: _usual_width(sample, each)[1])
        if not _usual_width(sample, delimiter)[1]:
            delimiter = " " if _usual_width(sample, " ")[1] == 1 else trained
    check_limit(table.source, "cells", content.count(delimiter.encode()))
    table.dialect.format, table.dialect.delimiter, table.unit = "text", delimiter, "line"
    table.quotes_every_label = bool(_QUOTED_HEADER.match(content)) and b'"NA"' not in content
    grid = _grid(content, delimiter, _usual_width(sample, delimiter)[0], table)
    table.set_cells(*lay_out(grid, table))


def _usual_width(sample: str, delimiter: str) -> tuple[int, float]:
    """The commonest number of cells above one in the first rows, and the share that has it."""
    lines = (line.strip(" \r\n") for line in io.StringIO(sample, newline=""))
    rows, widths = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), []
    with contextlib.suppress(csv.Error):  # An overlong cell, which the full read reports.
        for row in itertools.islice(filter(None, rows), 200):
            widths.append(len(row))
    [(width, count)] = Counter(width for width in widths if width > 1).most_common(1) or [(1, 0)]
    # R's header has no cell above the rows' names.
    count += width > 2 and widths[0] == width - 1
    return width, count / max(len(widths), 1)


def _grid(content: bytes, delimiter: str, width: int, table: Table) -> pd.DataFrame:
    check_limit(table.source, "columns", width)
    if not delimiter.isascii():
        content, delimiter = content.replace(delimiter.encode(), b"\x1f"), "\x1f"
    # Arrow has no option to skip padding, which would hide an opening quote or make empty cells.
    cell_start = rb"(?<![^\r\n%b])" % re.escape(delimiter).encode()
    if delimiter == " ":
        content = re.sub(rb"%b(?:(%b)| +)| +(?![^\r\n])" % (cell_start, _QUOTED), rb"\1", content)
    elif b' "' in content:
        content = re.sub(rb"%b *(%b)" % (cell_start, _QUOTED), rb"\1", content)
    others: dict[int, str] = {}  # Titles, remarks and ragged rows, by their number.

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        others[row.number] = row.text
        return "skip"

    names, has_quotes = list(map(str, range(width))), b'"' in content
    if has_quotes:
        # Decoded text never holds a NUL, so a last row of one shows whether each quote was closed.
        content = b"%b\n\0%b" % (content.rstrip(b"\r\n"), delimiter.encode() * (width - 1))
    read = arrow_csv.ReadOptions(use_threads=False, block_size=1 << 22, column_names=names)
    parse = arrow_csv.ParseOptions(delimiter=delimiter, invalid_row_handler=set_aside)
    parse.newlines_in_values, parse.ignore_empty_lines = True, False
    convert = arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()))
    stream = pa.BufferReader(content or b"\n")
    try:
        grid = arrow_csv.read_csv(stream, read, parse, convert).to_pandas().rename(columns=int)
        rows = zip(others, csv.reader(others.values(), delimiter=delimiter), strict=False)
        grid.index = np.delete(np.arange(len(grid) + len(others)) + 1, np.array([*others], int) - 1)
        if others:
            set_apart = grid_of(rows, table)
            check_shape(table.source, len(grid) + len(others) - 1, set_apart.shape[1])
            grid = pd.concat([grid, set_apart]).sort_index()
    except (pa.ArrowInvalid, csv.Error):
        raise InputError(f'{table.source}: has a huge cell; is a quote (") left open?') from None
    if has_quotes:
        broken = (grid[i] for i in grid if grid[i].str.contains("[\r\n]").any())
        counts = (cells.str.count(_LINE_END).fillna(0).to_numpy(int) for cells in broken)
        breaks = sum(counts, np.zeros(len(grid), int))
        grid.index += np.cumsum(breaks) - breaks
        for line, row in zip(grid.index[breaks > 0], grid[breaks > 0].to_numpy(), strict=True):
            _check_quotes(row[pd.notna(row)].tolist(), delimiter, f"{table.source}, line {line}")
    for _, cells in grid.items():
        if (pc.max(pc.binary_length(pa.array(cells))).as_py() or 0) > csv.field_size_limit():
            raise InputError(
                f"{table.source}, line {cells.str.len().idxmax()}: a cell is longer than "
                f'{csv.field_size_limit():,} bytes; is a quote (") left open?'
            )
    return grid.iloc[:-1] if has_quotes else grid


def _check_quotes(row: list[str], delimiter: str, place: str) -> None:
    if "\0" in row[-1]:
        raise InputError(f'{place}: a quote (") is opened and never closed')
    # Two stray quotes in one column make one valid cell of all the rows between them.
    for index, cell in enumerate(row):
        counts = [line.count(delimiter) for line in cell.splitlines()]
        whole_rows = [len(row) - 1 - index, *[len(row) - 1] * (len(counts) - 2), index]
        if len(row) > 2 and counts == whole_rows:
            raise InputError(f'{place}: a stray quote (") joins {len(counts)} rows into one cell')
