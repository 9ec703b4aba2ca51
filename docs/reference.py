"""Writes the reference for Python, the commands and the study keys into docs/generated/."""

import inspect
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import biaslearn
from biaslearn import cli
from biaslearn.pipeline import bundle
from biaslearn.studies.kinds import KINDS

# Methods that scikit-learn adds to every estimator, and our own plumbing.
_NOT_SHOWN = "get_metadata_routing, get_params, set_params, overrides, signature"
_REQUESTS = ", ".join(f"set_{name}_request" for name in ("fit", "predict", "score"))


def python_page() -> Iterator[str]:
    yield "# Python reference\n\nImport each of these names from `biaslearn`.\n"
    for name in sorted(biaslearn.__all__, key=str.casefold):
        directive = f".. autofunction:: biaslearn.{name}"
        if inspect.isclass(value := getattr(biaslearn, name)):
            directive = f".. autoclass:: biaslearn.{name}\n   :members:"
            directive += f"\n   :exclude-members: {_NOT_SHOWN}, {_REQUESTS}"
            if hasattr(value, "get_params"):
                directive += (
                    "\n   :inherited-members: BaseEstimator, RegressorMixin, ClassifierMixin"
                )
        yield f"## {name}\n\n```{{eval-rst}}\n{directive}\n```\n"


def commands_page() -> Iterator[str]:
    yield "# Commands\n\nThe exit status is 0 on success, 2 on bad input, and 1 on any failure.\n"
    for name in cli.COMMANDS:
        yield f"## biaslearn {name}\n\n```text\n{cli.help_of(name)}```\n"


def keys_page() -> Iterator[str]:
    yield (
        "# Study keys\n\nThe key `kind` of a study file says which further keys it takes. "
        "[Run and vary a study](../studies.md) explains how to write one.\n"
    )
    yield from _keys("Every kind", "common", bundle.schema("common"))
    for name, kind in KINDS.items():
        yield from _keys(f"kind: {name}", name, kind.schema())
        if kind.defaults:
            text = kind.defaults.read_text(encoding="utf-8")
            yield f"Its defaults are the paper's study:\n\n```yaml\n{text}```\n"


def _keys(title: str, name: str, schema: dict[str, Any]) -> Iterator[str]:
    """A key is explained by its description, or else by the comment above it in its file."""
    files = [bundle.ROOT / "workflow" / "schemas" / f"{name}.schema.yaml"]
    files += [KINDS[name].defaults] if name in KINDS and KINDS[name].defaults else []
    text = "\n".join(file.read_text(encoding="utf-8") for file in files if file.exists())
    comments = {
        key: re.sub(r"\s*#\s*", " ", comment).strip()
        for comment, key in re.findall(r"((?:^ {0,2}#.*\n)+) {0,2}(\w+):", text, re.MULTILINE)
    }
    yield f"## {title}\n\n| key | type | default | meaning |\n|---|---|---|---|"
    for key, facts in schema["properties"].items():
        types = facts.get("enum") or facts.get("type", [])
        types = " or ".join(one or "null" for one in ([types] if isinstance(types, str) else types))
        default = f"`{json.dumps(facts['default'])}`" if "default" in facts else ""
        inner = ", ".join(f"`{one}`" for one in facts.get("properties", ()))
        if not (meaning := facts.get("description") or comments.get(key) or inner):
            raise ValueError(f"{name}: nothing explains the key {key}")
        yield f"| `{key}` | {types} | {default} | {meaning.replace('<', '&lt;')} |"
    yield ""


def write_pages(app: Any) -> None:
    (folder := Path(app.srcdir, "generated")).mkdir(exist_ok=True)
    pages = {"python": python_page, "commands": commands_page, "keys": keys_page}
    for name, lines in pages.items():
        (folder / f"{name}.md").write_text("\n".join(lines()), encoding="utf-8")


def setup(app: Any) -> None:
    app.connect("builder-inited", write_pages)
