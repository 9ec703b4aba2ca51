"""A step's receipt lists the files that it made, with checksums, so that damage is noticed."""

import contextlib
import hashlib
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from biaslearn.errors import DamagedFileError
from biaslearn.files import PARTIAL_SUFFIX, read_json, write_json

FORMAT_VERSION = 1


def receipt(step: str) -> str:
    """Its path within the study's folder."""
    return f"jobs/{step}.json"


def _checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:20]


def write(folder: Path, step: str, files: Iterable[Path]) -> None:
    listed = {file.relative_to(folder).as_posix(): _checksum(file) for file in files}
    write_json(folder / receipt(step), {"format_version": FORMAT_VERSION, "files": listed})


def _listed(folder: Path, path: Path) -> dict[Path, str]:
    files = read_json(path, FORMAT_VERSION).get("files")
    if not isinstance(files, dict) or any(
        Path(name).is_absolute() or ".." in Path(name).parts for name in files
    ):
        raise DamagedFileError(f"{path}: is damaged (it does not list files of this folder)")
    return {folder / name: checksum for name, checksum in files.items()}


def faults(folder: Path, step: str) -> list[Path]:
    """The files of a finished step that are missing or no longer as it wrote them."""
    path = folder / receipt(step)
    try:
        listed = _listed(folder, path) if path.exists() else {}
    except DamagedFileError:
        return [path]
    return [f for f, checksum in listed.items() if not f.is_file() or _checksum(f) != checksum]


@contextlib.contextmanager
def publishing(folder: Path, step: str, outdates: Sequence[str]) -> Iterator[Path]:
    """Yield an empty folder, whose files become the step's output if the block succeeds.

    The output of earlier steps whose names begin with one of `outdates` goes first, so that no old
    table is ever left beside new scores.
    """
    staging = folder / f".{step}{PARTIAL_SUFFIX}"
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    try:
        yield staging
        for prefix in outdates:
            for old in folder.glob(receipt(f"{prefix}-*")):
                _withdraw(folder, old)
        published = []
        for file in sorted(path for path in staging.rglob("*") if path.is_file()):
            target = folder / file.relative_to(staging)
            target.parent.mkdir(parents=True, exist_ok=True)
            published.append(file.replace(target))
        write(folder, step, published)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _withdraw(folder: Path, path: Path) -> None:
    with contextlib.suppress(DamagedFileError):
        for file in _listed(folder, path):
            file.unlink(missing_ok=True)
    path.unlink()
