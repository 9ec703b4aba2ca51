"""What the command and `compare_table` have in common: a request as a config, and its run."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from biaslearn.data.problem import ProblemOptions
from biaslearn.errors import InputError
from biaslearn.pipeline.launch import Options, launch
from biaslearn.studies.kinds import KINDS, resolve
from biaslearn.studies.table.source import source_of


def table_config(
    data: Path,
    columns: ProblemOptions,
    test: Path | None = None,
    methods: Sequence[str] | None = None,
    metric: str | None = None,
    **others: Any,
) -> dict[str, Any]:
    """`others` are further keys of the config, as they stand."""
    data = data.absolute()
    names = [name.strip() for entry in methods or () for name in entry.split(",")]
    return {
        "kind": "table",
        "name": "table",
        "data_dir": str(data.parent),
        "data": data.name,
        "test": test and os.path.relpath(test.resolve(), data.parent.resolve()),
        "columns": columns.to_json(),
        "methods": [name for name in names if name] or None,
        "metric": metric and metric.lower().replace("-", "_"),
        **others,
    }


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
