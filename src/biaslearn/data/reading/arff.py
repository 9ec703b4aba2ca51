"""Weka's ARFF, dense and sparse. Declared types and levels are kept as they are declared."""

import itertools
import re
from typing import NamedTuple

import pandas as pd

from biaslearn.data.reading.layout import grid_of
from biaslearn.data.reading.table import Table
from biaslearn.errors import InputError
from biaslearn.messages import counted, shown

ARFF_START = re.compile(rb"(?:\s*+%[^\r\n]*+)*+\s*+@(?:relation|attribute)\s", re.IGNORECASE)
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%])*+")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{.*\}}|\w+)(.*)", re.IGNORECASE)
_WEIGHT = re.compile(r",\s*\{[^{},]*\}$")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_JAVA_DATES = {
    "yyyy": "%Y", "yy": "%y", "y+": "%Y", "MMMM": "%B", "MMM": "%b", "M+": "%m", "d+": "%d",
    "D+": "%j", "EEEE": "%A", "E+": "%a", "H+": "%H", "h+": "%I", "m+": "%M", "s+": "%S",
    "S+": "%f", "a": "%p", "z+": "%Z", "[ZX]+": "%z",
}  # fmt: skip


class _Attribute(NamedTuple):
    name: str
    type: str
    levels: list[str]
    date_format: str


def read_arff(text: str, table: Table) -> None:
    bare = (_BEFORE_COMMENT.findall(line)[0].strip() for line in re.split(r"\r\n?|\n", text))
    lines = [(number, line) for number, line in enumerate(bare, start=1) if line]
    start = next((i for i, (_, line) in enumerate(lines) if line[:5].lower() == "@data"), None)
    if start is None:
        raise InputError(f"{table.source}: the ARFF file has no @data line")
    attributes = [
        _attribute(line, f"{table.source}, line {number}")
        for number, line in lines[:start]
        if not line.lower().startswith("@relation")
    ]
    if not attributes or start + 1 == len(lines):
        raise InputError(f"{table.source}: the ARFF file has no attributes or no rows")
    rows = ((n, _row(line, attributes, n, table)) for n, line in lines[start + 1 :])
    header = (0, [attribute.name for attribute in attributes])
    table.dialect.format, table.unit = "arff", "line"
    table.set_cells(grid_of(itertools.chain([header], rows), table).iloc[1:], header[1])
    for name, attribute in zip(table.names, attributes, strict=True):
        table.cells[name] = _typed(table.cells[name], attribute, table)


def _attribute(line: str, place: str) -> _Attribute:
    if not (match := _ATTRIBUTE.match(line)):
        raise InputError(f"{place}: expected '@attribute NAME TYPE'")
    name, type_ = _unquote(match[1]), match[2].lower()
    if type_[0] == "{":
        return _Attribute(name, "nominal", list(map(_unquote, _split(match[2][1:-1]))), "")
    if type_ not in ("numeric", "real", "integer", "string", "date"):
        raise InputError(f"{place}: attribute {name!r} has the type {type_!r}, which is not read")
    pattern = "'([^']*)'|" + "|".join(f"({field})" for field in _JAVA_DATES)
    codes = ["", "", *_JAVA_DATES.values()]
    date_format = re.sub(pattern, lambda m: m[1] or codes[m.lastindex or 0], _unquote(match[3]))
    return _Attribute(name, type_, [], date_format)


def _row(line: str, attributes: list[_Attribute], number: int, table: Table) -> list:
    place = f"{table.source}, line {number}"
    if (unweighted := _WEIGHT.sub("", line)) != line:
        table.note("the rows' weights, such as {5}, are not used")
    if unweighted[:1] != "{":
        values = _split(unweighted)
    elif unweighted[-1] != "}":
        raise InputError(f"{place}: the sparse row has no closing brace")
    else:
        # A value that is left out is zero, which for a nominal attribute means its first level.
        blank = ("string", "date")
        values = [
            repr(a.levels[0]) if a.levels else "?" if a.type in blank else "0" for a in attributes
        ]
        for entry in filter(str.strip, re.findall(rf"(?:{_QUOTED}|[^,])++", unweighted[1:-1])):
            match = re.fullmatch(r"\s*([0-9]{1,9})\s+(.+)", entry)
            if not match or int(match[1]) >= len(values):
                raise InputError(f"{place}: {shown(entry)} is not an attribute's index and a value")
            values[int(match[1])] = match[2]
    if len(values) != len(attributes):
        raise InputError(f"{place}: has {counted(len(values), 'cell')}, not {len(attributes)}")
    return [None if value.strip() in ("?", "") else _unquote(value) for value in values]


def _typed(text: pd.Series, attribute: _Attribute, table: Table) -> pd.Series:
    if attribute.type in ("nominal", "string"):
        typed = text.where(text.isin(attribute.levels or text)).astype("category")
    elif attribute.type != "date":
        # The general reader takes over where a value is no number, and names the cell.
        plain = pd.to_numeric(text, errors="coerce").count() == text.count()
        return text.astype("float64") if plain else text
    elif not attribute.date_format:
        return text
    else:
        if "%y" in attribute.date_format:
            table.note(f"column {shown(text.name)}: two-digit years were read as 1969 to 2068")
        try:
            typed = pd.to_datetime(text, format=attribute.date_format, errors="coerce", utc=True)
        except (ValueError, re.error) as error:
            raise InputError(f"{table.source}, column {shown(text.name)}: {error}") from None
    if (faulty := typed.isna() & text.notna()).any():
        raise InputError(
            f"{table.place(faulty.argmax())}, column {shown(text.name)}: "
            f"{shown(text[faulty.argmax()])} is not a value that its @attribute line allows"
        )
    return typed


def _split(line: str) -> list[str]:
    """Commas part the values, or white space does in a line that has none."""
    values = re.findall(rf"(?:^|,)((?:{_QUOTED}|[^,])*+)", line)
    return values if len(values) > 1 else re.findall(rf"{_QUOTED}|\S+", line)


def _unquote(value: str) -> str:
    value = value.strip()
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), value[1:-1])
    return value
