"""CSV, TSV and their relatives."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator

from biaslearn.data.reading.grid import Grid, NumberedRow, collect
from biaslearn.data.reading.limits import check_limit
from biaslearn.errors import InputError

# The comma is last, to lose ties: it is the one that also occurs inside numbers and names.
_DELIMITERS = "\t;|,"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[ ,;]*(?=[\r\n])', re.IGNORECASE)
# Text never holds this character (see `decode`), so it shows whether the last quote was closed.
_END = "\x00"


def read_delimited(text: str, delimiter: str | None, source: str) -> tuple[Grid, str]:
    if hint := _EXCEL_HINT.match(text):
        delimiter, text = delimiter or hint[1], text[hint.end() :]
    check_limit(source, "rows", max(text.count("\n"), text.count("\r")) - 1)
    delimiter = delimiter or _sniff(text[:200_000])
    check_limit(source, "cells", text.count(delimiter))
    return collect(_rows(text, delimiter, source), source), delimiter


def _sniff(sample: str) -> str:
    """The delimiter that splits the most lines into one and the same number of cells."""

    def agreement(delimiter: str) -> float:
        reader = csv.reader(_lines(sample, delimiter), delimiter=delimiter, skipinitialspace=True)
        widths: list[int] = []
        try:
            for row in itertools.islice(filter(None, reader), 200):
                widths.append(len(row))
        except csv.Error:
            pass  # An overlong cell: the full read says where it is.
        split = Counter(width for width in widths if width > 1)
        return max(split.values(), default=0) / max(len(widths), 1)

    scores = {delimiter: agreement(delimiter) for delimiter in _DELIMITERS}
    best = max(scores, key=scores.__getitem__)
    if scores[best] == 0:
        return " " if agreement(" ") == 1 else ","
    return best


def _lines(text: str, delimiter: str) -> Iterator[str]:
    # StringIO would hold four bytes for each character.
    lines = io.TextIOWrapper(io.BytesIO(text.encode(errors="replace")), "utf-8", newline="")
    return map(str.strip, lines) if delimiter == " " else lines


def _rows(text: str, delimiter: str, source: str) -> Iterator[NumberedRow]:
    lines = itertools.chain(_lines(text, delimiter), [_END])
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if row and row[-1].endswith(_END):
                if row == [_END]:
                    return
                raise InputError(f'{source}, line {line}: a quote (") is opened and never closed')
            if reader.line_num > line:
                _refuse_swallowed_rows(row, delimiter, f"{source}, line {line}")
            check_limit(source, "columns", len(row))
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
