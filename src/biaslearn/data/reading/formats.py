"""From a path to a table: the content, never the name, decides which format's reader is used."""

import gzip
import io
import os
import re
import zlib
from pathlib import Path
from typing import Any

import ftfy

from biaslearn.data.options import ReadOptions
from biaslearn.data.reading.arff import ARFF_START, read_arff
from biaslearn.data.reading.delimited import read_delimited
from biaslearn.data.reading.dialect import Dialect
from biaslearn.data.reading.frames import read_parquet, table_from_frame
from biaslearn.data.reading.limits import LIMITS, check_limit
from biaslearn.data.reading.table import Table
from biaslearn.data.reading.totals import drop_totals
from biaslearn.data.reading.workbook import read_workbook
from biaslearn.errors import InputError

_FORMATS = "CSV, TSV, xlsx, xls, ods, Parquet or ARFF"
_NOT_READ = {
    rb"BZh91|\xfd7zXZ|\x28\xb5\x2f\xfd": "packed with bzip2, xz or zstd",
    rb"%PDF-": "a PDF",
    rb"<!doctype|<html|<\?xml": "a web page or XML",
    rb'\{["\n]|\[[{\n]': "JSON",
    rb"version https://git-lfs": "a Git LFS pointer to a file that was not fetched",
}


def read_table(
    path: Path | str, options: ReadOptions | None = None, expected: Dialect | None = None
) -> Table:
    """`expected` settles what neither the options nor the file do."""
    table = Table(str(path), options or ReadOptions(), expected or Dialect())
    content = _read_bytes(Path(path))
    for start, what in _NOT_READ.items():
        if re.match(start, content, re.IGNORECASE):
            raise InputError(f"{path}: is {what}; give the table as {_FORMATS}")
    if content.startswith(b"PAR1\x15") or content[:4] == content[-4:] == b"PAR1":
        return table_from_frame(read_parquet(content, table.source), options, str(path), expected)
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        read_workbook(content, table)
    elif ARFF_START.match(content := _as_utf8(content, table)):
        read_arff(content.decode(), table)
    else:
        read_delimited(content, table)
    del content
    if table.dialect.format != "arff" and not table.options.keep_totals:
        drop_totals(table)
    return table


def read_source(
    source: Any, options: ReadOptions | None = None, expected: Dialect | None = None
) -> Table:
    """A path, or any frame that narwhals reads."""
    if isinstance(source, str | os.PathLike):
        return read_table(Path(source), options, expected)
    return table_from_frame(source, options, expected=expected)


def _read_bytes(path: Path) -> bytes:
    if path.is_dir():
        raise InputError(f"{path}: is a folder; name a {_FORMATS} file")
    try:
        check_limit(str(path), "bytes", path.stat().st_size)
        with path.open("rb") as stream:
            content = stream.read(LIMITS["bytes"] + 1)
        if content.startswith(b"\x1f\x8b"):
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(LIMITS["bytes"] + 1)
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(f"{path}: the gzip file is truncated or damaged ({error})") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    check_limit(str(path), "bytes", len(content))
    return content


def _as_utf8(content: bytes, table: Table) -> bytes:
    encoding, trained = table.options.encoding, table.expected.encoding
    try:
        if encoding or (content.isascii() and b"\0" not in content):
            text = content.decode(encoding := encoding or "utf-8")
        else:
            text, encoding = ftfy.guess_bytes(content)
            is_unicode = encoding.startswith("utf") and "\0" not in text
            # Of the Unicode encodings, only a wide one with no mark needs training's help.
            if trained and not is_unicode and ("utf" in trained.lower()) == ("\0" in text):
                text = content.decode(encoding := trained)
            elif not encoding.startswith("utf"):
                name = encoding.removeprefix("sloppy-").title()
                table.note(f"the text is not UTF-8 and was read as {name} (see --encoding)")
    except LookupError:
        raise InputError(f"--encoding {encoding}: is not a text encoding") from None
    except UnicodeError as error:
        raise InputError(
            f"{table.source}: is not valid {getattr(error, 'encoding', encoding)} text ({error}); "
            "see --encoding"
        ) from None
    if len(re.findall("[\1-\x08\x0e-\x19\x1c]", text[:2000])) > len(text[:2000]) / 100:
        raise InputError(f"{table.source}: holds binary data, so it is not a {_FORMATS} file")
    if (zero := text.find("\0")) >= 0:
        line = text.count("\n", 0, zero) + 1
        raise InputError(
            f"{table.source}, line {line}: holds a NUL character, so it is damaged or needs an "
            "--encoding such as utf-16-le"
        )
    check_limit(table.source, "rows", max(text.count("\n"), text.count("\r")) - 1)
    table.dialect.encoding = "utf-8-sig" if text.startswith("\ufeff") else encoding
    if encoding != "utf-8" or "\ufeff" in text:
        content = text.replace("\ufeff", "").encode(errors="replace")
    return content.rstrip(b"\x1a")
