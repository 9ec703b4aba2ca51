"""Reads a Python file without running it: a digest of its meaning, and what it imports."""

import ast
import contextlib
import hashlib
import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

from biaslearn.digests import digest
from biaslearn.files import write_text

_IMPORTERS = {"import_module", "__import__", "resolve_name"}
_TEMPLATE = re.compile(r"[\w.-]{1,99}\.(css|csv|html|j2)")


class Summary(NamedTuple):
    """What a fingerprint needs of one file.

    Attributes:
        digest: the same for files that differ only in comments, docstrings and layout.
        imports: the dotted name of each thing that it imports. Relative ones start with dots.
        named: if the file calls `import_module` or its like, the strings that may be modules.
        templates: the strings that may name a template or a table beside the file.
    """

    digest: str
    imports: list[str]
    named: list[str]
    templates: list[str]


def summary_of(file: Path) -> Summary:
    """Parsing all that a small `compare` uses takes a second, so the user's cache keeps these."""
    content = file.read_bytes()
    checksum = hashlib.sha256(content).hexdigest()
    if file.suffix == ".py":
        cached = user_cache_path("biaslearn") / "sources" / digest(checksum, _own_checksum())
        with contextlib.suppress(OSError, ValueError, TypeError):
            return Summary(*json.loads(cached.read_bytes()))
        with contextlib.suppress(SyntaxError):
            summary = _summarise(ast.parse(content))
            with contextlib.suppress(OSError):
                write_text(cached, json.dumps(summary))
            return summary
    return Summary(checksum, [], [], [])


@cache
def _own_checksum() -> str:
    return hashlib.sha256(Path(__file__).read_bytes()).hexdigest()


def _summarise(tree: ast.Module) -> Summary:
    nodes = list(_running_nodes(tree))
    texts = {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}
    calls = [node.func for node in nodes if isinstance(node, ast.Call)]
    called = {getattr(function, "id", getattr(function, "attr", "")) for function in calls}
    # The text in f"{__package__}.x" is ".x", which reads as a relative name.
    named = {text.partition(":")[0] for text in texts if re.fullmatch(r"[\w.:]+", text)}
    return Summary(
        digest=digest(_outline(tree)),
        imports=sorted({name for node in nodes for name in _imported_names(node)}),
        named=sorted(named) if called & _IMPORTERS else [],
        templates=sorted(filter(_TEMPLATE.fullmatch, texts)),
    )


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
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        base = "." * node.level + (f"{node.module}." if node.module else "")
        return [base + alias.name for alias in node.names]
    # Our public names are imported on first use.
    if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "biaslearn":
        return [f"biaslearn.{node.attr}"]
    return []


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
