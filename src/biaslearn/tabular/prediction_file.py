"""A table's rows with their predictions, as a CSV file that suits the table's own spreadsheet."""

import codecs
from dataclasses import dataclass
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from biaslearn.data.reading import Table
from biaslearn.data.reading.numbers import plain_numbers
from biaslearn.messages import counted, shown
from biaslearn.report.escape import csv_cells
from biaslearn.tabular.prediction import Predictions

_ROWS_AT_ONCE = 65_536


@dataclass
class _Writer:
    stream: BinaryIO
    delimiter: str
    decimal: str
    guard: bool
    guarded: int = 0

    def write(self, frame: pd.DataFrame) -> None:
        cells = [self._cells(column) for _, column in frame.items()]
        rows = pc.binary_join_element_wise(*cells, self.delimiter)
        self.stream.write("\n".join([*rows.to_pylist(), ""]).encode())

    def _cells(self, column: pd.Series) -> pa.Array:
        if column.dtype.kind == "f":
            text = pc.replace_substring(pa.array(column).cast("string"), ".", self.decimal)
        else:
            if column.dtype == object and self.decimal == ",":
                column = pd.Series([_with_comma(cell) for cell in column], dtype=object)
            text = pa.chunked_array(pa.array(column.astype("str"))).combine_chunks().cast("string")
            if plain_numbers(text) is not None:
                return text.fill_null("")
            if self.guard:
                text, count = csv_cells(text)
                self.guarded += count
        special = pc.match_substring_regex(text, f'["\r\n{self.delimiter}]')
        if pc.any(special).as_py():
            quoted = pc.binary_join_element_wise(
                '"', pc.replace_substring(text, '"', '""'), '"', ""
            )
            text = pc.if_else(special, quoted, text)
        return text.fill_null("")


def write_predictions(stream: BinaryIO, predictions: Predictions, guard: bool = True) -> list[str]:
    """Write the file, and return warnings of whatever in it differs from the table.

    `guard` puts an apostrophe before each cell that a spreadsheet would run as a formula.
    """
    table, added, warnings = predictions.table, predictions.columns, []
    names = list(table.names)
    for position, name in enumerate(table.names):
        if name in added:
            while name in (*names, *added):
                name += "_input"
            warnings.append(
                f"the data's own column {shown(names[position])} is written as {shown(name)}"
            )
            names[position] = name
    header = pd.DataFrame([[*names, *added]], dtype="str")
    writer = _Writer(stream, *_convention(table), guard)
    # Excel takes UTF-8 for a legacy encoding unless it is marked. A file that came as plain UTF-8
    # with commas came from a program that needs no mark, and might trip on one.
    from_spreadsheet = table.dialect.format == "workbook" or writer.delimiter == ";"
    is_plain = (table.dialect.encoding or "utf-8") in ("utf-8", "utf-8-variants")
    if (from_spreadsheet or not is_plain) and not all(map(_is_ascii, (header, table.cells, added))):
        stream.write(codecs.BOM_UTF8)
    writer.write(header)
    for start in range(0, len(table), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        writer.write(pd.concat([table.cells.iloc[rows], added.iloc[rows]], axis="columns"))
    if writer.guarded:
        warnings.append(
            f"an apostrophe was put before {counted(writer.guarded, 'cell')} that a spreadsheet "
            "would run as a formula; --no-formula-guard writes them as they are"
        )
    return warnings


def _convention(table: Table) -> tuple[str, str]:
    """The delimiter and the decimal mark. Spreadsheets open only commas and semicolons as CSV."""
    own, trained = table.dialect, table.expected
    same_origin = own.delimiter == trained.delimiter or own.delimiter == ";"
    decimal = table.usual("decimal") or (trained.decimal if same_origin else None) or "."
    if own.delimiter in (",", ";"):
        return own.delimiter, decimal
    return ";" if decimal == "," else ",", decimal


def _with_comma(cell: object) -> object:
    return str(cell).replace(".", ",") if isinstance(cell, float) and cell == cell else cell


def _is_ascii(frame: pd.DataFrame) -> bool:
    text = frame.select_dtypes(exclude="number")
    return all(column.astype("str").dropna().str.isascii().all() for _, column in text.items())
