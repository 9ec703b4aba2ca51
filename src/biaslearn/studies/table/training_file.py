"""Finds the table that a folder's model was trained on."""

import contextlib
from pathlib import Path

from biaslearn.pipeline.plan import last_config


def training_file(folder: Path) -> Path | None:
    """The table that `compare` read, if it is still there. An ensemble lies one folder down."""
    for candidate in (folder, folder.absolute().parent):
        with contextlib.suppress(FileNotFoundError, KeyError):
            config = last_config(candidate)
            path = Path(config["data_dir"] or ".") / config["data"]
            return path if path.is_file() else None
    return None
