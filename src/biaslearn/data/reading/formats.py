"""Telling a file's format from its content, and handing it to the reader of that format."""

from pathlib import Path

import numpy as np
import pandas as pd

from biaslearn.data.reading.arff import is_arff, read_arff
from biaslearn.data.reading.content import FORMATS, decode, read_bytes
from biaslearn.data.reading.delimited import read_delimited
from biaslearn.data.reading.grid import Grid
from biaslearn.data.reading.layout import column_names, lay_out
from biaslearn.data.reading.limits import check_shape
from biaslearn.data.reading.options import ReadOptions
from biaslearn.data.reading.parquet import read_parquet
from biaslearn.data.reading.table import Table
from biaslearn.data.reading.workbook import read_sheet
from biaslearn.errors import InputError
from biaslearn.messages import listed, shown

_NOT_READ = {
    b"\xd0\xcf\x11\xe0": "an old .xls or a password-protected workbook",
    b"BZh91": "packed with bzip2",
    b"\xfd7zXZ": "packed with xz",
    b"\x28\xb5\x2f\xfd": "packed with zstd",
    b"%PDF-": "a PDF",
    b"<!doctype": "a web page",
    b"<html": "a web page",
    b"<?xml": "XML",
    b'{"': "JSON",
    b"{\n": "JSON",
    b"[{": "JSON",
    b"[\n": "JSON",
    b"version https://git-lfs": "a Git LFS pointer to a file that was not fetched",
}


def read_table(path: Path | str, options: ReadOptions | None = None) -> Table:
    source, options = str(path), options or ReadOptions()
    content = read_bytes(Path(path))
    for start, what in _NOT_READ.items():
        if content[: len(start)].lower() == start.lower():
            raise InputError(f"{source}: is {what}; give the table as {FORMATS}")
    if content.startswith(b"PAR1\x15") or content[:4] == content[-4:] == b"PAR1":
        return table_from_frame(read_parquet(content, source), options, source)
    if content.startswith(b"PK\x03\x04"):
        return _from_workbook(content, options, source)
    notes: list[str] = []
    text = decode(content, options.encoding, source, notes)
    del content
    if is_arff(text):
        grid, types = read_arff(text, source)
        table = _from_grid(grid, int(grid.lines[0]), options, source, "line", notes)
        table.declared = dict(zip(table.names, types, strict=False))
        return table
    grid, delimiter = read_delimited(text, options.delimiter, source)
    table = _from_grid(grid, options.header_line, options, source, "line", notes)
    table.delimiter = delimiter
    return table


def table_from_frame(
    frame: pd.DataFrame, options: ReadOptions | None = None, source: str = "the table"
) -> Table:
    """Numbers and dates keep their types; text is read as a file's would be. Every row is kept."""
    check_shape(source, *frame.shape)
    if frame.empty:
        raise InputError(f"{source}: has no {'columns' if len(frame) else 'rows'}")
    names, unnamed = column_names(dict(enumerate(map(str, frame.columns))), source)
    cells = frame.set_axis(names, axis="columns").reset_index(drop=True)
    declared = {name: "date" for name in names if cells[name].dtype.kind == "M"}
    declared |= {name: "categorical" for name in names if cells[name].dtype == "category"}
    lines = np.arange(1, len(cells) + 1)
    options = options or ReadOptions()
    return Table(source, cells, lines, "row", options, unnamed=unnamed, declared=declared)


def _from_workbook(content: bytes, options: ReadOptions, source: str) -> Table:
    grid, title, others = read_sheet(content, options.sheet, source)
    notes = []
    if others:
        notes.append(f"read sheet {shown(title)} and not {listed(others)} (see --sheet)")
        source = f"{source}, sheet {shown(title)}"
    return _from_grid(grid, options.header_line, options, source, "row", notes)


def _from_grid(
    grid: Grid, header: int | None, options: ReadOptions, source: str, unit: str, notes: list[str]
) -> Table:
    layout = lay_out(grid, header, source, unit, notes)
    return Table(source, layout.cells, layout.lines, unit, options, notes, unnamed=layout.unnamed)
