"""Workbooks: xlsx, xlsb, xls and ods."""

import datetime
import io
import re
import zipfile

import pandas as pd
from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from biaslearn.data.reading import sheet_xml
from biaslearn.data.reading.layout import lay_out
from biaslearn.data.reading.limits import check_limit, check_shape
from biaslearn.data.reading.spelling import fold, name_key
from biaslearn.data.reading.table import Table
from biaslearn.errors import InputError
from biaslearn.messages import listed, shown


def read_workbook(content: bytes, table: Table) -> None:
    try:
        archive = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
        if archive:
            _check_archive(archive, table)
        sheet = _choose(CalamineWorkbook.from_filelike(io.BytesIO(content)), table)
        check_shape(table.source, sheet.height - 1, sheet.width)
        rows, merged = sheet.to_python(skip_empty_area=False), sheet.merged_cell_ranges
        merged = merged or (sheet_xml.merged_ranges(archive, sheet.name) if archive else [])
        formulas = sheet_xml.uncalculated_cells(archive, sheet.name) if archive else []
    except (InputError, KeyboardInterrupt):
        raise
    except BaseException as error:  # A panic in Rust is no `Exception`.
        raise InputError(
            f"{table.source}: the workbook is truncated or damaged, or has a password ({error})"
        ) from None
    cells = [list(map(_stored, row)) for row in rows]
    stored = pd.DataFrame(cells, range(1, len(cells) + 1), dtype=object)
    for (top, left), (bottom, _) in merged:
        if top < len(stored) and left < stored.shape[1]:
            stored.iloc[top : bottom + 1, left] = stored.iat[top, left]
    table.dialect.format = "workbook"
    text, header = lay_out(stored.astype("str").fillna(""), table)
    # Only now are ranges filled sideways, or a merged title would pass for the header.
    for (top, left), (bottom, right) in merged:
        if top < len(stored) and left < stored.shape[1] and right - left + 1 < len(header):
            stored.iloc[top : bottom + 1, left : right + 1] = stored.iat[top, left]
    table.set_cells(stored.loc[text.index, text.columns], header)
    names, lines = dict(zip(text.columns, table.names, strict=True)), set(table.lines)
    for line, position in formulas:
        if line in lines and (name := names.get(position)):
            table.unreadable.setdefault(
                name,
                f"{table.source}, row {line}, column {shown(name)}: holds a formula that was never "
                f"calculated. Save the file from a spreadsheet, or pass --drop {shown(name)}",
            )


def _check_archive(archive: zipfile.ZipFile, table: Table) -> None:
    check_limit(table.source, "bytes", sum(member.file_size for member in archive.infolist()))
    if not any(re.search(r"workbook\.(xml|bin)$|^content.xml$", n) for n in archive.namelist()):
        raise InputError(f"{table.source}: is a zip archive but no xlsx or ods; unpack it first")
    for xml in (archive.read(name) for name in archive.namelist() if "worksheets/" in name):
        # The library allots the whole rectangle, however few of its cells are filled.
        last = {m[1]: m[2] for m in re.finditer(rb'c r="([A-Z]+)(\d+)"[^>/]*>', xml)}
        widths = map(sheet_xml.column_number, last)
        check_shape(table.source, max(map(int, last.values()), default=1) - 1, max([0, *widths]))
        if error := re.search(rb'c r="(\w+)"[^>]* t="e"', xml):
            table.note(f"errors such as #DIV/0! are read as missing, as in {error[1].decode()}")


def _choose(book: CalamineWorkbook, table: Table) -> CalamineSheet:
    titles, given = book.sheet_names, table.options.sheet
    keys = {str(number): title for number, title in enumerate(titles, 1)}
    keys |= {fold(title): title for title in titles}
    if chosen := keys.get(fold(given or table.expected.sheet or "")):
        return book.get_sheet_by_name(chosen)
    if given is not None:
        raise InputError(f"{table.source}: has no sheet {given!r}; its sheets are {listed(titles)}")
    visible = (one.name for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible)
    if not (sheets := [sheet for sheet in map(book.get_sheet_by_name, visible) if sheet.height]):
        raise InputError(f"{table.source}: is empty")
    tops = [one.to_python(nrows=40) for one in sheets]
    expected = set(map(name_key, table.expected.names))
    # The names must share a row: a sheet that explains the columns lists them one below another.
    known = [
        max((len(expected & {name_key(str(cell)) for cell in row}) for row in top), default=0)
        for top in tops
    ]
    fitting = [one.name for one, count in zip(sheets, known, strict=True) if count == max(known)]
    if max(known) > 1 and len(fitting) > 1:
        raise InputError(
            f"{table.source}: the sheets {listed(fitting)} all have the columns that are needed; "
            "choose one with --sheet, or put their rows in one sheet"
        )
    # A cover sheet is one column of remarks; the data is on the first that is a table.
    is_table = [sum(any(row[1:]) for row in top) > 1 for top in tops]
    sheet = sheets[max(range(len(sheets)), key=lambda index: (is_table[index], known[index]))]
    if others := [other.name for other in sheets if other is not sheet]:
        table.note(f"read sheet {shown(sheet.name)} and not {listed(others)} (see --sheet)")
        table.source += f", sheet {shown(sheet.name)}"
    return sheet


def _stored(cell: object) -> object:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return int(cell)
    # A sheet's durations and its times of day are the same thing: hours.
    return str(cell) if isinstance(cell, datetime.timedelta) else None if cell == "" else cell
