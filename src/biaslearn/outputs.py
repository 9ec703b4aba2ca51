"""Puts results where the user's own files may lie, and loses none of those.

A manifest lists the files that one writer put into a folder, with their checksums. Only such a
file is ever replaced or removed. Any other that has a result's name is moved to a backup.
"""

import contextlib
import filecmp
import itertools
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from biaslearn.errors import DamagedFileError, InputError, say
from biaslearn.files import PARTIAL_SUFFIX, checksum, read_json, replacing, write_json
from biaslearn.messages import listed

FORMAT_VERSION = 1
STATE = ".biaslearn"
BACKUP = "biaslearn-backup"
_UNKNOWN = "files that have a result's name, and are not known to be biaslearn's,"


def state_folder(folder: Path) -> Path:
    """The one place in `folder` where every name is ours."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file; --out needs a folder")
    state = folder / STATE
    if state.is_symlink() or state.is_file() or any(p.is_symlink() for p in state.glob("*")):
        raise InputError(f"{state}: is not as biaslearn makes it; move it away")
    return state


def manifest_path(folder: Path, writer: str) -> Path:
    return folder / STATE / "manifests" / f"{writer}.json"


def read_manifest(path: Path) -> dict[str, Any] | None:
    """The manifest's content, or None if it is absent or damaged."""
    with contextlib.suppress(FileNotFoundError, DamagedFileError):
        manifest = read_json(path, FORMAT_VERSION)
        files = manifest.get("files")
        if isinstance(files, dict) and not any(
            Path(name).is_absolute() or ".." in Path(name).parts for name in files
        ):
            return manifest
    return None


def read_manifests(folder: Path) -> dict[str, dict[str, Any]]:
    """The folder's sound manifests, by writer."""
    paths = sorted((folder / STATE / "manifests").glob("*.json"))
    return {path.stem: manifest for path in paths if (manifest := read_manifest(path))}


def write_manifest(folder: Path, writer: str, files: Mapping[str, str], **noted: Any) -> None:
    content = {"format_version": FORMAT_VERSION, **noted, "files": files}
    write_json(manifest_path(folder, writer), content)


def is_as_written(folder: Path, name: str, manifests: Iterable[Mapping[str, Any]]) -> bool:
    """Whether this is a plain file with the content that one of the manifests lists for it."""
    path, expected = folder / name, {m["files"][name] for m in manifests if name in m["files"]}
    return (
        bool(expected) and path.is_file() and not path.is_symlink() and checksum(path) in expected
    )


def lies_in(folder: Path, name: str) -> bool:
    """Whether no link on the way leads out of the folder."""
    return (folder / name).resolve().is_relative_to(folder.resolve())


def back_up(folder: Path, names: Iterable[str], what: str = _UNKNOWN) -> None:
    """Move these files into a new numbered folder, and tell the user `what` they are."""
    if names := sorted(names, key=lambda name: (name.count("/"), name)):
        (folder / BACKUP).mkdir(exist_ok=True)
        backup = _unused(folder / BACKUP / str(number) for number in itertools.count(1))
        for name in names:
            (backup / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(folder / name, backup / name)
        say(f"{what} are kept in {backup}: {listed(names)}")


def _unused(paths: Iterable[Path]) -> Path:
    return next(path for path in paths if not is_taken(path))


def is_taken(path: Path) -> bool:
    return path.exists() or path.is_symlink()


@contextlib.contextmanager
def publishing(folder: Path, writer: str, **noted: Any) -> Iterator[Path]:
    """Yield an empty folder, whose files move into `folder` if the block succeeds.

    They take the place of all that `writer`, a plain word, published there before. `noted` goes
    into the manifest.
    """
    state = state_folder(folder)
    created = [path for path in (state, folder) if not path.exists()]
    state.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(PARTIAL_SUFFIX, f"{writer}.", state))
    try:
        yield staging
        _publish(staging, folder, writer, noted)
    except OSError as error:
        error.filename = error.filename and str(error.filename).replace(str(staging), str(folder))
        raise
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        for path in created:
            with contextlib.suppress(OSError):
                path.rmdir()


def _publish(staging: Path, folder: Path, writer: str, noted: Mapping[str, Any]) -> None:
    made = {
        path.relative_to(staging).as_posix(): checksum(path)
        for path in sorted(staging.rglob("*"))
        if path.is_file()
    }
    if taken := [name for name in made if is_taken(folder / name)]:
        known = [{"files": made}, *read_manifests(folder).values()]
        back_up(folder, (name for name in taken if not is_as_written(folder, name, known)))
    if earlier := read_manifest(manifest_path(folder, writer)):
        for name in earlier["files"].keys() - made.keys():
            if lies_in(folder, name) and is_as_written(folder, name, [earlier]):
                (folder / name).unlink()
    # The manifest comes first: after a kill, files without one would pass for the user's.
    write_manifest(folder, writer, made, **noted)
    for name in made:
        with replacing(folder / name) as scratch:
            shutil.move(staging / name, scratch)


@contextlib.contextmanager
def publishing_file(path: Path) -> Iterator[Path]:
    """Yield a scratch path, which becomes the file that the user named if the block succeeds.

    A link's target is written. The checksum is noted in the user's cache, since a manifest
    beside a single file would be clutter.
    """
    if path.exists() and not path.is_file():
        yield path  # A pipe or a device.
        return
    if path.is_symlink():
        path = path.resolve()
    written = user_cache_path("biaslearn") / "written"
    with replacing(path) as scratch:
        yield scratch
        if path.exists() and path.stat().st_size and not filecmp.cmp(path, scratch, shallow=False):
            _back_up_unless_noted(path, written)
        with contextlib.suppress(OSError):
            written.mkdir(parents=True, exist_ok=True)
            (written / checksum(scratch)).touch()


def _back_up_unless_noted(path: Path, written: Path) -> None:
    with contextlib.suppress(OSError):
        if (written / checksum(path)).exists():
            return
    backup = _unused(path.with_stem(f"{path.stem}.backup-{n}") for n in itertools.count(1))
    path.rename(backup)
    say(f"{path} is kept as {backup}, since biaslearn did not write it as it is")
