"""A step's receipt lists the files that it made, with checksums, so that damage is noticed."""

import contextlib
import hashlib
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from biaslearn.errors import DamagedFileError
from biaslearn.files import PARTIAL_SUFFIX, read_json, write_json

FORMAT_VERSION = 1
OUTDATED = "jobs/outdated"
REPLACED = "jobs/replaced"


def receipt(step: str) -> str:
    """Its path within the study's folder."""
    return f"jobs/{step}.json"


def checksum(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:20]


def write(folder: Path, step: str, files: Iterable[Path]) -> None:
    _write(folder, step, {file.relative_to(folder): file for file in files})


def _write(folder: Path, step: str, files: dict[Path, Path]) -> None:
    listed = {name.as_posix(): checksum(file) for name, file in files.items()}
    write_json(folder / receipt(step), {"format_version": FORMAT_VERSION, "files": listed})


def _listed(folder: Path, path: Path) -> dict[Path, str]:
    files = read_json(path, FORMAT_VERSION).get("files")
    if not isinstance(files, dict) or any(
        Path(name).is_absolute() or ".." in Path(name).parts for name in files
    ):
        raise DamagedFileError(f"{path}: is damaged (it does not list files of this folder)")
    return {folder / name: expected for name, expected in files.items()}


def is_readable(folder: Path, step: str) -> bool:
    with contextlib.suppress(FileNotFoundError, DamagedFileError):
        return _listed(folder, folder / receipt(step)) is not None
    return False


def faults(folder: Path, step: str) -> list[Path]:
    """The files of a finished step that are missing or no longer as it wrote them."""
    path = folder / receipt(step)
    try:
        listed = _listed(folder, path) if path.exists() else {}
    except DamagedFileError:
        return [path]
    return [f for f, expected in listed.items() if not f.is_file() or checksum(f) != expected]


@contextlib.contextmanager
def publishing(folder: Path, step: str) -> Iterator[Path]:
    """Yield an empty folder, whose files become the step's output if the block succeeds."""
    staging = folder / f".{step}{PARTIAL_SUFFIX}"
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    try:
        yield staging
        made = sorted(path for path in staging.rglob("*") if path.is_file())
        # The receipt comes first: after a kill, files without one could never be set aside.
        _write(folder, step, {file.relative_to(staging): file for file in made})
        for file in made:
            name = file.relative_to(staging)
            # Our own files were set aside before the step began, so this one may be the user's.
            if (folder / name).exists():
                _move(folder / name, folder / REPLACED / name)
            _move(file, folder / name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def set_aside(folder: Path, stage: str) -> None:
    """Move what any earlier `collect` or `report` wrote out of sight, and drop its receipt."""
    for path in folder.glob(receipt(f"{stage}-*")):
        with contextlib.suppress(DamagedFileError):
            for file in filter(Path.is_file, _listed(folder, path)):
                _move(file, folder / OUTDATED / file.relative_to(folder))
                with contextlib.suppress(OSError):
                    file.parent.rmdir()
        path.unlink()


def _move(file: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    file.replace(target)
