"""Names the code that a result depends on, without importing it.

A fingerprint covers the given files, every file that they import, and the versions of the
libraries that those import. In our own files only `import` statements are followed. Whoever looks
up a method, a learner or the like by its name adds that class's fingerprint, so that editing one
method leaves the results of the others current. tests/pipeline/test_reruns.py checks both rules
against the import graph.
"""

import ast
import contextlib
import inspect
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec
from pathlib import Path

from biaslearn.digests import digest
from biaslearn.pipeline import libraries
from biaslearn.pipeline.python_files import summary_of

_PACKAGE = Path(__file__).parents[1]
# These schedule and store results, or load old pickles. They compute nothing.
_PLUMBING = ("biaslearn.pipeline", "biaslearn._moved")

# For each file: its time of change and its digest.
Snapshot = Mapping[str, Sequence[int | str]]


@dataclass(frozen=True)
class _Source:
    digest: str
    changed_at: int
    imports: frozenset[Path]
    versions: Mapping[str, str]


_sources: dict[Path, _Source] = {}


def of(module: str, without: tuple[str, ...] = ()) -> str:
    """The fingerprint of one of our modules that trains, less the packages `without`."""
    return _closure((_our_file(module),), without, with_tables=False)


def of_step(module: str) -> str:
    """The same for a module that scores or reports. It may read the tables of names, too."""
    return _closure((_our_file(module),), (), with_tables=True)


def of_class(cls: type, without: tuple[str, ...] = ()) -> str:
    """The same for the files that define a class and its bases, which may be a plug-in's."""
    bases = [base for base in cls.__mro__ if base.__module__ not in sys.stdlib_module_names]
    files = tuple(Path(inspect.getfile(base)) for base in bases)
    return digest(cls.__qualname__, _closure(files, without, with_tables=False))


def of_file(file: Path, without: tuple[str, ...] = ()) -> str:
    """The same for a plug-in's file."""
    return _closure((file,), without, with_tables=False)


def snapshot() -> Snapshot:
    """The files that this process has fingerprinted, and our compiled ones, as it read them."""
    read = _sources | {file: _read(file) for file in _PACKAGE.glob("*/*.so")}
    return {str(file): (source.changed_at, source.digest) for file, source in read.items()}


def changed_since(taken: Snapshot) -> list[Path]:
    return [
        file
        for name, (changed_at, then) in taken.items()
        if not (file := Path(name)).exists()
        or (file.stat().st_mtime_ns != changed_at and summary_of(file).digest != then)
    ]


def forget() -> None:
    """Read everything again. A long-lived process may outlast an edit or an upgrade."""
    _sources.clear()
    _closure.cache_clear()
    _file_at.cache_clear()
    libraries.forget()


@cache
def _closure(roots: tuple[Path, ...], without: tuple[str, ...], with_tables: bool) -> str:
    left_out = tuple(f"{_path_of(name)}{end}" for name in _PLUMBING + without for end in "/.")
    seen: dict[Path, _Source] = {}
    files = list(roots)
    while files:
        file = files.pop()
        if file not in seen and not str(file).startswith(left_out):
            if file not in _sources:
                _sources[file] = _read(file)
            seen[file] = _sources[file]
            files += seen[file].imports
    counted = [file for file in seen if with_tables or file in roots or not _is_table(file)]
    versions = {name: one for source in seen.values() for name, one in source.versions.items()}
    return digest(sorted(seen[file].digest for file in counted), versions)


def _is_table(file: Path) -> bool:
    """Our `__init__` files hold tables of names and the version, and train nothing.

    So a new method in such a table makes no stored batch stale.
    """
    return file.name == "__init__.py" and file.is_relative_to(_PACKAGE)


def _read(file: Path) -> _Source:
    changed_at, is_ours = file.stat().st_mtime_ns, file.is_relative_to(_PACKAGE)
    summary = summary_of(file)
    names = summary.imports if is_ours else summary.imports + summary.named
    # In `from a import b`, b is a module, or else a name that the module a defines.
    found = (_find(name, file) or _find(re.sub(r"[^.]+$", "", name), file) for name in names)
    imports = set(filter(None, found))
    if is_ours:
        beside = [file.parent / name for name in summary.templates]
    else:
        beside = [file.parents[file.name == "__init__.py"] / "__init__.py"]
    imports |= {path for path in beside if path.is_file()}
    versions: dict[str, str] = {}
    for module in {name.partition(".")[0] for name in names} - {"", "biaslearn"}:
        if is_ours or module in libraries.NUMERICAL:
            versions |= libraries.numerical(module)
        elif any(map(_is_installed, _places_of(module))):
            versions |= libraries.behind(module)
    return _Source(summary.digest, changed_at, frozenset(imports), versions)


def _find(name: str, importer: Path) -> Path | None:
    """The file of a module of ours or of the user's. An installed library has none."""
    level, parts = len(name) - len(name.lstrip(".")), name.strip(".").split(".")
    if level:
        return _file_at(importer.parents[min(level, len(importer.parents)) - 1].joinpath(*parts))
    if parts[0] == "biaslearn":
        return _file_at(_path_of(_public_modules().get(name, name).rstrip(".")))
    if importer.is_relative_to(_PACKAGE) or not parts[0] or parts[0] in libraries.NUMERICAL:
        return None
    roots = [folder.parent for folder in importer.parents if folder.name == parts[0]]
    roots += [place.parent for place in _places_of(parts[0]) if not _is_installed(place)]
    # A plug-in may put its own folder on the path only when it runs.
    roots += [] if _is_installed(importer) else [importer.parent]
    return next(filter(None, (_file_at(root.joinpath(*parts)) for root in roots)), None)


def _places_of(module: str) -> list[Path]:
    """Where Python finds a top-level module that is not in its standard library."""
    with contextlib.suppress(ImportError, ValueError):
        if module not in sys.stdlib_module_names and (spec := find_spec(module)):
            return list(map(Path, spec.submodule_search_locations or filter(None, [spec.origin])))
    return []


def _is_installed(path: Path) -> bool:
    return bool({"site-packages", "dist-packages"} & set(path.parts))


@cache
def _public_modules() -> dict[str, str]:
    """The module behind each lazily imported name, such as `biaslearn.Method`."""
    stub = ast.parse((_PACKAGE / "__init__.pyi").read_bytes())
    return {
        f"biaslearn.{alias.asname or alias.name}": f"biaslearn.{line.module}"
        for line in stub.body
        if isinstance(line, ast.ImportFrom)
        for alias in line.names
    }


def _path_of(module: str) -> Path:
    return _PACKAGE.joinpath(*module.split(".")[1:])


def _our_file(module: str) -> Path:
    if file := _file_at(_path_of(module)):
        return file
    raise ModuleNotFoundError(module)


@cache
def _file_at(path: Path) -> Path | None:
    # The settings of a batch name our kernel by its source, which is the same on every machine.
    suffixes = [".py"] if path.is_relative_to(_PACKAGE) else [*EXTENSION_SUFFIXES, ".py"]
    files = (path / "__init__.py", *(Path(f"{path}{suffix}") for suffix in suffixes))
    return next((file for file in files if file.is_file()), None)
