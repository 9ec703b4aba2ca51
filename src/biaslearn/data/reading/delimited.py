"""CSV, TSV and their relatives."""

import contextlib
import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator

from biaslearn.data.reading.layout import NumberedRow, grid_of, lay_out
from biaslearn.data.reading.limits import check_limit
from biaslearn.data.reading.table import Table
from biaslearn.errors import InputError

# The comma is last, to lose ties: it is the one that also occurs inside numbers and names.
_DELIMITERS = "\t;|,"
_EXCEL_HINT = re.compile(rb'"?sep=([\t -~])"?[ ,;]*(?=[\r\n])', re.IGNORECASE)
# Decoded text never holds this character, so it shows whether the last quote was closed.
_END = "\0"


def read_delimited(content: bytes, table: Table) -> None:
    delimiter = table.options.delimiter
    if hint := _EXCEL_HINT.match(content):
        delimiter, content = delimiter or hint[1].decode(), content[hint.end() :]
    if not delimiter:
        candidates = dict.fromkeys(_DELIMITERS + (table.expected.delimiter or "").strip(" "))
        delimiter = max(candidates, key=lambda each: _agreement(content, each))
        if not _agreement(content, delimiter):
            delimiter = " " if _agreement(content, " ") == 1 else table.expected.delimiter or ","
    check_limit(table.source, "cells", content.count(delimiter.encode()))
    table.dialect.format, table.dialect.delimiter, table.unit = "text", delimiter, "line"
    table.set_cells(*lay_out(grid_of(_rows(content, delimiter, table.source), table), table))


def _agreement(content: bytes, delimiter: str) -> float:
    """The share of the first lines that this delimiter splits into one and the same width."""
    widths = []
    with contextlib.suppress(InputError):  # The full read reports it.
        for _, row in itertools.islice(_rows(content[:2_000_000], delimiter, ""), 200):
            widths.append(len(row))
    counts = Counter(width for width in widths if width > 1)
    return max(counts.values(), default=0) / max(len(widths) - widths.count(0), 1)


def _rows(content: bytes, delimiter: str, source: str) -> Iterator[NumberedRow]:
    text = io.TextIOWrapper(io.BytesIO(content), "utf-8", "replace", newline="")
    lines = itertools.chain(map(str.strip, text) if delimiter == " " else text, [_END])
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
    try:
        for row in reader:
            if row and _END in row[-1]:
                if row == [_END]:
                    return
                raise InputError(f'{source}, line {line}: a quote (") is opened and never closed')
            if reader.line_num > line:
                _refuse_swallowed_rows(row, delimiter, f"{source}, line {line}")
            yield line, row
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{source}, line {line}: a cell is longer than {csv.field_size_limit():,} characters; "
            'is a quote (") left open?'
        ) from None


def _refuse_swallowed_rows(row: list[str], delimiter: str, place: str) -> None:
    """Two stray quotes in one column make one valid cell of all the rows between them."""
    for index, cell in enumerate(row):
        counts = [line.count(delimiter) for line in cell.splitlines()]
        whole_rows = [len(row) - 1 - index, *[len(row) - 1] * (len(counts) - 2), index]
        if len(row) > 2 and counts == whole_rows:
            raise InputError(f'{place}: a stray quote (") joins {len(counts)} rows into one cell')
