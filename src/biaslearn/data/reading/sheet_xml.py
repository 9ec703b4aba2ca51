"""What the workbook library does not report: uncalculated formulas in xlsx, merged cells in ods."""

import re
import zipfile
from xml.etree import ElementTree

_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
_FORMULA = re.compile(
    rb'<c r="([A-Z]+)(\d+)"([^>/]*)><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v\s*/>|<v>([^<]*)</v>)?</c>'
)

# The first and the last cell, each as (row, column), counted from 0.
Range = tuple[tuple[int, int], tuple[int, int]]


def column_number(letters: bytes) -> int:
    """1 for A, and 27 for AA."""
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def uncalculated_cells(archive: zipfile.ZipFile, sheet: str) -> list[tuple[int, int]]:
    """The row (from 1) and column (from 0) of each formula that has no stored result."""
    if "xl/workbook.xml" not in archive.namelist():
        return []
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {one.get("Id"): one.get("Target", "") for one in relations}
    paths = {
        one.get("name"): targets.get(one.get(_RELATION)) for one in book.iterfind(".//{*}sheet")
    }
    if not (path := paths.get(sheet)):
        return []
    formulas = _FORMULA.findall(archive.read(path[1:] if path[0] == "/" else f"xl/{path}"))
    # Some libraries store 0 for every result, and ask the spreadsheet to calculate on opening.
    are_placeholders = book.find("{*}calcPr[@fullCalcOnLoad]") is not None and all(
        result == b"0" for *_, result in formulas
    )
    return [
        (int(row), column_number(letters) - 1)
        for letters, row, attributes, result in formulas
        if are_placeholders or (not result and b't="str"' not in attributes)
    ]


def merged_ranges(archive: zipfile.ZipFile, sheet: str) -> list[Range]:
    """Those of an ods sheet."""
    content = archive.read("content.xml") if "content.xml" in archive.namelist() else b""
    if b"-spanned=" not in content:
        return []
    sheets = ElementTree.fromstring(content).iter(f"{_ODS}table")
    rows = next(one for one in sheets if one.get(f"{_ODS}name") == sheet).iter(f"{_ODS}table-row")
    ranges, top = [], 0
    for row in rows:
        left = 0
        for cell in row:
            height, width = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
            if height * width > 1:
                ranges.append(((top, left), (top + height - 1, left + width - 1)))
            left += _count(cell, "columns-repeated")
        top += _count(row, "rows-repeated")
    return ranges


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_ODS}number-{what}", 1))
