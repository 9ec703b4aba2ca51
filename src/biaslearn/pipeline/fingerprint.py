"""Names the source that a result depends on, without importing it.

Comments, docstrings and layout do not count, so only an edit that can change a result redoes it.
"""

import ast
import inspect
from functools import cache
from pathlib import Path

from biaslearn.digests import digest

_ROOT = Path(__file__).parents[2]
# These find, move and store results but cannot alter them. A method is named on its own, so that
# editing or adding one leaves the others' results standing.
_PLUMBING = {
    f"biaslearn{name}"
    for name in (
        *("", ".errors", ".extras", ".files", ".methods"),
        *(".pipeline.fingerprint", ".pipeline.kinds", ".pipeline.store"),
    )
}
_DATA_SUFFIXES = {".css", ".csv", ".html", ".j2"}


def of(*modules: str) -> str:
    """A digest of these modules or packages and of every biaslearn module that they import."""
    return _of(frozenset(modules))


@cache
def _of(modules: frozenset[str]) -> str:
    files: list[Path] = []
    for module in modules:
        file = _file_of(module)
        if file is None:
            raise ModuleNotFoundError(module)
        files += file.parent.rglob("*.py") if file.name == "__init__.py" else [file]
    return _closure(files)


def of_class(cls: type) -> str:
    """The same for the files that define a class and its bases, which may be a plug-in's."""
    return _closure([Path(inspect.getfile(base)) for base in cls.__mro__[:-1]])


def _closure(files: list[Path]) -> str:
    seen: dict[Path, str] = {}
    while files:
        file = files.pop()
        if file not in seen:
            seen[file], imported = _read(file)
            files += imported
    return digest(sorted(seen.values()))


def _file_of(module: str) -> Path | None:
    path = _ROOT.joinpath(*module.split("."))
    return next((f for f in (path.with_suffix(".py"), path / "__init__.py") if f.is_file()), None)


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


@cache
def _read(file: Path) -> tuple[str, list[Path]]:
    """A file's digest, and the files of the biaslearn modules that it imports anywhere."""
    tree = ast.parse(file.read_bytes())
    names, texts = set(), set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            texts.add(node.value)
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = node.body[ast.get_docstring(node) is not None :]
    ours = [name for name in names - _PLUMBING if name.startswith("biaslearn.")]
    # Templates and published tables count for the module beside them that names them.
    data = [
        path.read_text(encoding="utf-8")
        for path in sorted(file.parent.rglob("*") if file.is_relative_to(_ROOT) else [])
        if path.suffix in _DATA_SUFFIXES and {path.name, path.parent.name, path.stem} & texts
    ]
    return digest(_outline(tree), data), [found for name in ours if (found := _file_of(name))]
