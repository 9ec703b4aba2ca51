"""The footer that says where a study's numbers came from."""

from pathlib import Path
from typing import Any

from biaslearn.files import read_json
from biaslearn.pipeline.provenance import FILE, FORMAT_VERSION
from biaslearn.report.page import Page

_SHOWN = ("commit", "seeds", "hardware", "kernel", "packages")


def show_provenance(page: Page, folder: Path) -> None:
    """Fill the page's footer from the folder's provenance.json, if it has one."""
    path = folder / FILE
    if path.exists():
        stored = read_json(path, FORMAT_VERSION)
        page.footer({key.capitalize(): _line(stored[key]) for key in _SHOWN if stored.get(key)})


def _line(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {_line(inner)}" for key, inner in value.items())
    return ", ".join(map(_line, value)) if isinstance(value, list) else str(value)
