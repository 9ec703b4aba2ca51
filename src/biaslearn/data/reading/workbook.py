"""Excel workbooks."""

import datetime
import io
import itertools
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from biaslearn.data.reading.content import FORMATS
from biaslearn.data.reading.grid import Grid, NumberedRow, collect
from biaslearn.data.reading.limits import check_limit
from biaslearn.data.reading.spelling import fold
from biaslearn.errors import InputError
from biaslearn.messages import listed


def read_sheet(content: bytes, sheet: str | None, source: str) -> tuple[Grid, str, list[str]]:
    """The cells and title of the sheet to read, and the titles of other sheets that have cells."""
    import openpyxl

    try:
        members = zipfile.ZipFile(io.BytesIO(content)).infolist()
        check_limit(source, "bytes", sum(member.file_size for member in members))
        if not any(member.filename.endswith("workbook.xml") for member in members):
            raise InputError(f"{source}: is a zip archive but no xlsx workbook; give {FORMATS}")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They concern styles and extensions, never values.
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            pages = _chosen(book.worksheets, sheet, source)
            tops = {page: list(itertools.islice(_rows(page, source), 20)) for page in pages}
            if not (pages := [page for page in pages if tops[page]]):
                raise InputError(f"{source}: {f'sheet {sheet!r} ' if sheet else ''}is empty")
            # A cover sheet is one column of remarks; the data is on the first that is a table.
            page = max(pages, key=lambda each: sum(len(row) > 1 for _, row in tops[each]) > 1)
            others = [other.title for other in pages if other is not page]
            return collect(_rows(page, source), source), page.title, others
    except InputError:
        raise
    except Exception as error:  # A damaged workbook can make openpyxl raise nearly anything.
        raise InputError(f"{source}: the workbook is truncated or damaged ({error})") from None


def _chosen(pages: list[Any], sheet: str | None, source: str) -> list[Any]:
    if sheet is None:
        return [page for page in pages if page.sheet_state == "visible"]
    if named := [page for page in pages if fold(page.title) == fold(sheet)]:
        return named[:1]
    if sheet.isdecimal() and 1 <= int(sheet) <= len(pages):
        return [pages[int(sheet) - 1]]
    titles = listed([page.title for page in pages])
    raise InputError(f"{source}: has no sheet {sheet!r}; its sheets are {titles}")


def _rows(page: Any, source: str) -> Iterator[NumberedRow]:
    page.reset_dimensions()  # The declared range is often far too large, and sometimes too small.
    size = cells = 0
    for number, values in enumerate(page.iter_rows(values_only=True), start=1):
        check_limit(source, "rows", number - 1)
        check_limit(source, "cells", cells := cells + len(values))
        row = [_text(value) for value in values]
        # One shared string can fill any number of cells.
        size += sum(map(len, row))
        check_limit(source, "bytes", size)
        while row and not row[-1]:
            row.pop()
        if row:
            check_limit(source, "columns", len(row))
            yield number, row


def _text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value)
