"""Writing files whole or not at all, and reading stored ones without running code."""

import contextlib
import hashlib
import json
import secrets
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from biaslearn.errors import DamagedFileError, InputError

Arrays = dict[str, np.ndarray]
PARTIAL_SUFFIX = ".partial"


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{path.name[:100]}.{secrets.token_hex(4)}{PARTIAL_SUFFIX}")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        if error.filename in (None, str(scratch)):
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:20]


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    write_text(path, json.dumps(content, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def write_arrays(path: Path, arrays: Mapping[str, Any], version: int) -> None:
    with replacing(path) as scratch, scratch.open("wb") as stream:
        np.savez(stream, allow_pickle=False, format_version=version, **arrays)


def check_version(path: Path, found: object, supported: int) -> None:
    """Refuse a stored file that this release does not know how to read."""
    if not isinstance(found, int) or found < 1:
        raise InputError(f"{path}: has no valid format_version, so biaslearn did not write it")
    if found > supported:
        raise InputError(
            f"{path}: format version {found} is newer than this biaslearn reads "
            f"(up to {supported}); upgrade biaslearn"
        )


def read_json(path: Path, supported: int, **decoding: Any) -> dict[str, Any]:
    """Read a stored JSON object that carries a `format_version`."""
    try:
        content = json.loads(path.read_text(encoding="utf-8"), **decoding)
    except ValueError as error:
        raise DamagedFileError(f"{path}: is damaged ({error})") from None
    check_version(
        path, content.get("format_version") if isinstance(content, dict) else None, supported
    )
    return content


def read_arrays(path: Path, supported: int) -> Arrays:
    """Read what `write_arrays` wrote. The archive's checksums expose a cut or altered file."""
    with path.open("rb") as stream:
        try:
            with np.lib.npyio.NpzFile(stream, allow_pickle=False) as archive:
                arrays = {name: archive[name] for name in archive.files}
        except (zipfile.BadZipFile, ValueError, EOFError, OSError, NotImplementedError) as error:
            raise DamagedFileError(f"{path}: is truncated or damaged ({error})") from None
    check_version(path, np.asarray(arrays.pop("format_version", None)).tolist(), supported)
    return arrays
