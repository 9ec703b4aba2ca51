"""Names the source that a result depends on, without importing it.

A fingerprint covers whole files: those named, all that they import, and their packages'
`__init__`. Comments, docstrings and layout do not count.
"""

import ast
import contextlib
import hashlib
import inspect
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from biaslearn.digests import digest

_PACKAGE = Path(__file__).parents[1]
# These schedule and store results, or load old pickles. They compute nothing.
_PLUMBING = ("biaslearn.pipeline", "biaslearn._moved")
# Tables from which code is imported by name. Whoever uses an entry fingerprints that entry, so
# that adding or editing one method leaves the others' results standing.
_REGISTRIES = {"BUILT_IN", "LEARNERS", "MODEL_TYPES", "RELATIONS", "SYSTEMS"}
_IMPORTERS = {"import_module", "__import__", "resolve_name"}
_DATA_SUFFIXES = {".css", ".csv", ".html", ".j2"}

# For each file: its time of change and its digest.
Snapshot = Mapping[str, Sequence[int | str]]


@dataclass(frozen=True)
class _Source:
    digest: str
    imports: frozenset[Path]
    changed_at: int


_sources: dict[Path, _Source] = {}


def of(module: str, without: tuple[str, ...] = ()) -> str:
    """A digest of one of our modules and of all that it imports, less the packages `without`."""
    file = _file_at(_path_of(module))
    if file is None:
        raise ModuleNotFoundError(module)
    return _closure((file,), without)


def of_class(cls: type, without: tuple[str, ...] = ()) -> str:
    """The same for the files that define a class and its bases, which may be a plug-in's."""
    bases = [base for base in cls.__mro__ if base.__module__ not in sys.stdlib_module_names]
    files = tuple(Path(inspect.getfile(base)) for base in bases)
    return digest(cls.__qualname__, _closure(files, without))


def of_file(file: Path, without: tuple[str, ...] = ()) -> str:
    """The same for a plug-in's file."""
    return _closure((file,), without)


def snapshot() -> Snapshot:
    """The files that this process has fingerprinted, and our compiled ones, as it read them."""
    read = _sources | {file: _read(file) for file in _PACKAGE.glob("*/*.so")}
    return {str(file): (source.changed_at, source.digest) for file, source in read.items()}


def forget() -> None:
    """Forget the user's files and our edited ones, which a long-lived process may outlast."""
    for file, source in list(_sources.items()):
        is_ours = file.is_relative_to(_PACKAGE) and file.exists()
        if not (is_ours and file.stat().st_mtime_ns == source.changed_at):
            del _sources[file]
    _closure.cache_clear()
    _file_at.cache_clear()


def changed_since(taken: Snapshot) -> list[Path]:
    return [
        file
        for name, (changed_at, then) in taken.items()
        if not (file := Path(name)).exists()
        or (file.stat().st_mtime_ns != changed_at and _read(file).digest != then)
    ]


@cache
def _closure(roots: tuple[Path, ...], without: tuple[str, ...]) -> str:
    left_out = tuple(f"{_path_of(name)}{end}" for name in _PLUMBING + without for end in "/.")
    seen: dict[Path, str] = {}
    files = list(roots)
    while files:
        file = files.pop()
        if file not in seen and not str(file).startswith(left_out):
            if file not in _sources:
                _sources[file] = _read(file)
            seen[file] = _sources[file].digest
            files += _sources[file].imports
    return digest(sorted(seen.values()))


def _read(file: Path) -> _Source:
    changed_at = file.stat().st_mtime_ns
    if file.suffix != ".py":
        return _Source(hashlib.sha256(file.read_bytes()).hexdigest(), frozenset(), changed_at)
    tree, ours = ast.parse(file.read_bytes()), file.is_relative_to(_PACKAGE)
    has_registry = ours and any(_assigned(line) in _REGISTRIES for line in tree.body)
    if ours:
        tree.body = [s for s in tree.body if _assigned(s) not in {*_REGISTRIES, "__version__"}]
    nodes = list(_running_nodes(tree))
    names = {name for node in nodes for name in _imported_names(node)}
    texts = {text for node in nodes if (text := _text(node))}
    called = {
        getattr(n.func, "id", getattr(n.func, "attr", "")) for n in nodes if hasattr(n, "func")
    }
    if called & _IMPORTERS and not has_registry:
        names |= {text.partition(":")[0] for text in texts if re.fullmatch(r"[\w.:]+", text)}
    imports = {found for name in names if (found := _find(name, file))}
    if has_registry and file.name == "__init__.py":
        # The entries' base classes count with the entries.
        imports = {found for found in imports if not found.is_relative_to(file.parent)}
    package = file.parents[file.name == "__init__.py"] / "__init__.py"
    imports |= {package} if package.is_file() else set()
    if ours:
        # A template counts for the module beside it that names it.
        named = (file.parent / text for text in texts if text.endswith(tuple(_DATA_SUFFIXES)))
        imports |= {path for path in named if len(path.name) < 100 and path.is_file()}
    return _Source(digest(_outline(tree)), frozenset(imports), changed_at)


def _assigned(statement: ast.stmt) -> str:
    targets = getattr(statement, "targets", None) or [getattr(statement, "target", None)]
    return getattr(targets[0], "id", "")


def _running_nodes(tree: ast.AST) -> Iterator[ast.AST]:
    """Every node, once docstrings and blocks for the type checker are cut from the tree."""
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = node.body[ast.get_docstring(node) is not None :]
        elif isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING":
            node.body = []
        waiting += ast.iter_child_nodes(node)
        yield node


def _imported_names(node: ast.AST) -> list[str]:
    """Dotted names that may be modules. Relative ones keep their leading dots."""
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        base = "." * node.level + (f"{node.module}." if node.module else "")
        return [base, *(base + alias.name for alias in node.names)]
    if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "biaslearn":
        return [f"biaslearn.{node.attr}"]
    return []


def _text(node: ast.AST) -> str:
    """A string's value. That of `f"{__package__}.x"` is `.x`, which reads as a relative name."""
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _find(name: str, importer: Path) -> Path | None:
    """The file of a module of ours or of the user's. Installed libraries do not count."""
    level, parts = len(name) - len(name.lstrip(".")), name.strip(".").split(".")
    if level:
        return _file_at(importer.parents[min(level, len(importer.parents)) - 1].joinpath(*parts))
    if parts[0] == "biaslearn":
        return _file_at(_path_of(_public_modules().get(name, name)))
    if importer.is_relative_to(_PACKAGE) or parts[0] in sys.stdlib_module_names:
        return None
    roots = [folder.parent for folder in importer.parents if folder.name == parts[0]]
    with contextlib.suppress(ImportError, ValueError):
        if spec := find_spec(parts[0]):
            places = spec.submodule_search_locations or filter(None, [spec.origin])
            roots += [Path(place).parent for place in places if not _is_library(Path(place))]
    # A plug-in may put its own folder on the path only when it runs.
    roots += [] if _is_library(importer) else [importer.parent]
    return next(filter(None, (_file_at(root.joinpath(*parts)) for root in roots)), None)


def _is_library(path: Path) -> bool:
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


@cache
def _file_at(path: Path) -> Path | None:
    return next((f for f in (path / "__init__.py", Path(f"{path}.py")) if f.is_file()), None)


def _outline(node: object) -> object:
    """A syntax tree as lists. Unlike `ast.unparse`, it is the same under every Python version."""
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):
        return ["f", [part for part in map(_outline, node.values) if part != "''"]]
    if isinstance(node, ast.AST):
        fields = {name: _outline(value) for name, value in ast.iter_fields(node) if value}
        return [type(node).__name__, fields]
    return [_outline(item) for item in node] if isinstance(node, list) else node
