"""Weka's ARFF, dense and sparse."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from biaslearn.data.reading.grid import Grid, NumberedRow, collect
from biaslearn.data.reading.limits import check_limit, check_shape
from biaslearn.errors import InputError

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_VALUE = re.compile(rf"(?:^|,)((?:{_QUOTED}|[^,])*+)")
_NUMERIC = ("numeric", "real", "integer")


class _Attribute(NamedTuple):
    name: str
    type: str
    unlisted: str  # What a sparse row means by leaving it out.


def is_arff(text: str) -> bool:
    return bool(re.match(r"(?:\s*+%[^\r\n]*+)*+\s*+@(?:relation|attribute)\s", text, re.IGNORECASE))


def read_arff(text: str, source: str) -> tuple[Grid, list[str]]:
    """The rows, header first, and each column's declared type."""
    check_limit(source, "rows", max(text.count("\n"), text.count("\r")) - 1)
    stripped = enumerate(map(str.strip, re.split(r"\r\n?|\n", text)), start=1)
    lines = [(number, line) for number, line in stripped if line and line[0] != "%"]
    start = next((i for i, (_, line) in enumerate(lines) if line[:5].lower() == "@data"), None)
    if start is None:
        raise InputError(f"{source}: the ARFF file has no @data line")
    attributes = [
        _attribute(line, f"{source}, line {number}")
        for number, line in lines[:start]
        if not line.lower().startswith("@relation")
    ]
    check_shape(source, len(lines) - start - 1, len(attributes))

    def rows() -> Iterator[NumberedRow]:
        yield lines[start][0], [attribute.name for attribute in attributes]
        for number, line in lines[start + 1 :]:
            if line[0] == "{":
                yield number, _sparse_row(line, attributes, f"{source}, line {number}")
            else:
                yield number, [_unquote(value) for value in _split(line)]

    return collect(rows(), source), [attribute.type for attribute in attributes]


def _attribute(line: str, place: str) -> _Attribute:
    if not (match := _ATTRIBUTE.match(line)):
        raise InputError(f"{place}: expected '@attribute NAME TYPE'")
    name, declared = _unquote(match[1]), match[2]
    if declared[0] == "{":
        return _Attribute(name, "categorical", _unquote(_split(declared.strip("{}"))[0]))
    declared = declared.split()[0].lower()
    if declared in _NUMERIC:
        return _Attribute(name, "numeric", "0")
    if declared in ("string", "date"):
        return _Attribute(name, "date" if declared == "date" else "categorical", "")
    raise InputError(f"{place}: attribute {name!r} has the type {declared!r}, which is not read")


def _sparse_row(line: str, attributes: list[_Attribute], place: str) -> list[str]:
    if line[-1] != "}":
        raise InputError(f"{place}: the sparse row has no closing brace")
    row = [attribute.unlisted for attribute in attributes]
    for entry in filter(str.strip, _split(line[1:-1])):
        index, *value = entry.split(maxsplit=1)
        if not value or not index.isdecimal() or len(index) > 9 or int(index) >= len(row):
            raise InputError(f"{place}: {entry.strip()!r} is not an attribute's index and a value")
        row[int(index)] = _unquote(value[0])
    return row


def _split(line: str) -> list[str]:
    return _VALUE.findall(line) if "'" in line or '"' in line else line.split(",")


def _unquote(value: str) -> str:
    value = value.strip()
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        return re.sub(r"\\(.)", r"\1", value[1:-1])
    return value
