"""What the command and `compare_table` have in common: running a comparison."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from biaslearn.errors import InputError
from biaslearn.pipeline.launch import Options, launch
from biaslearn.studies.kinds import KINDS, resolve
from biaslearn.studies.table.source import source_of


def run_comparison(
    config: dict[str, Any],
    out: Path,
    options: Options,
    tell: Callable[[list[str], list[str]], None],
) -> int:
    """Give the exit status. `tell` gets the reader's notes and warnings before any training."""
    resolved = resolve(config, "")
    source = source_of(resolved)
    results = {out.resolve() / name for name in KINDS["table"].files(resolved)}
    for path in filter(None, (source.data, source.test)):
        if results & {path.absolute(), path.resolve(), *path.resolve().parents}:
            raise InputError(f"{path}: would be replaced by a result; choose another --out")
    tell(*source.messages())
    return launch(KINDS, config, out, options)
