"""From a path to bytes, and from bytes to text."""

import codecs
import gzip
import io
import re
import zlib
from pathlib import Path

from biaslearn.data.reading.limits import LIMITS, check_limit
from biaslearn.errors import InputError

FORMATS = "CSV, TSV, xlsx, Parquet or ARFF"

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c]")
_NOT_UTF8 = re.compile("[\udc80-\udcff]")
_WINDOWS_1252 = {
    chr(0xDC00 + byte): bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)
}


def read_bytes(path: Path) -> bytes:
    """The file's content, unpacked if it is gzip, whatever its name says."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; name a {FORMATS} file")
    try:
        check_limit(str(path), "bytes", path.stat().st_size)
        with path.open("rb") as stream:
            content = _read_within_limit(stream, str(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if content.startswith(b"\x1f\x8b"):
        try:
            content = _read_within_limit(gzip.GzipFile(fileobj=io.BytesIO(content)), str(path))
        except (EOFError, OSError, zlib.error) as error:
            raise InputError(f"{path}: the gzip file is truncated or damaged ({error})") from None
    if not content:
        raise InputError(f"{path}: is empty")
    return content


def _read_within_limit(stream: io.BufferedIOBase, source: str) -> bytes:
    content = io.BytesIO()
    while chunk := stream.read(min(1 << 24, LIMITS["bytes"] + 1)):
        check_limit(source, "bytes", content.tell() + len(chunk))
        content.write(chunk)
    return content.getvalue()


def decode(content: bytes, encoding: str | None, source: str, notes: list[str]) -> str:
    encoding = encoding or _wide_encoding(content)
    try:
        text = content.decode(encoding) if encoding else content.decode("utf-8", "surrogateescape")
    except LookupError:
        raise InputError(f"--encoding {encoding}: is not a text encoding") from None
    except UnicodeError as error:
        raise InputError(f"{source}: is not valid {encoding} text ({error})") from None
    if len(_CONTROL.findall(text, 0, 2000)) > min(len(text), 2000) / 100:
        raise InputError(f"{source}: holds binary data, so it is damaged or not a {FORMATS} file")
    if (zero := text.find("\x00")) >= 0:
        line = text.count("\n", 0, zero) + 1
        raise InputError(f"{source}, line {line}: holds a NUL character; is the file damaged?")
    if not text.isascii():
        # Byte by byte, since a file that two programs appended to can hold both encodings.
        text, count = _NOT_UTF8.subn(lambda match: _WINDOWS_1252[match[0]], text)
        if count:
            notes.append("the text is not UTF-8 and was read as Windows-1252 (see --encoding)")
    return text.replace("\ufeff", "").rstrip("\x1a")


def _wide_encoding(content: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    # With no mark, UTF-16 shows itself by a zero in every second byte.
    even, odd = content[0:2000:2], content[1:2000:2]
    if odd.count(0) > len(odd) / 2 and 0 not in even:
        return "utf-16-le"
    if even.count(0) > len(even) / 2 and 0 not in odd:
        return "utf-16-be"
    return None
