"""`biaslearn compare` as a function."""

import contextlib
import dataclasses
import os
import shlex
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from biaslearn.api.model import load_model
from biaslearn.api.plugins import plugged_in
from biaslearn.api.request import run_comparison
from biaslearn.api.result import TableResult, result_in
from biaslearn.data.problem import read_problem
from biaslearn.data.reading.frames import write_parquet
from biaslearn.errors import InputError, say
from biaslearn.outputs import publishing
from biaslearn.pipeline.launch import Options
from biaslearn.plugins import plugin_estimators
from biaslearn.studies.table.options import CompareOptions

_Path = str | os.PathLike[str]
_LOCAL_PROFILES = (None, "default", "gpu")


def compare_table(
    data: Any,
    *,
    estimators: Mapping[str, Any] | None = None,
    test: Any = None,
    out: _Path | None = None,
    cores: int | None = None,
    profile: str | None = None,
    snakemake: Sequence[str] | str = (),
    plugin: Sequence[_Path] | _Path = (),
    **options: Any,
) -> TableResult:
    """Find out whether sharing helps on a table, as `biaslearn compare` does.

    Args:
        data, test: a pandas, polars or Arrow frame, or a path.
        estimators: scikit-learn estimators by name. `mine` enters as `mine`, fitted for each task,
            and as `pooled_mine`.
        out: a folder for the results, in which a second call resumes; a frame is copied there. By
            default, nothing stays on disk. A `profile` that may use other machines needs one.
        cores, profile, snakemake, plugin: where and how it runs, as for the command.
        options: any other option of the command, with `_` for `-`. Give `task` and `target` for a
            long table, or `targets` for a wide one. Several values go in a list.

    >>> import numpy as np, pandas as pd
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 60))
    >>> rows = pd.DataFrame({"site": list("abc") * 20, "x": x, "y": 2 * x + noise})
    >>> result = compare_table(rows, task="site", target="y", methods="linear", folds=2, cores=1)
    >>> result.recommended
    'linear'
    """
    CompareOptions.check_names(options, "compare_table")
    asked = CompareOptions.from_keywords(options)
    if cores is not None and (type(cores) is not int or cores < 1):
        raise InputError(f"cores: {cores!r} is not a whole number of at least 1")
    arguments = shlex.split(snakemake) if isinstance(snakemake, str) else snakemake
    if _may_use_other_machines(profile, arguments):
        if estimators:
            raise InputError("estimators: cannot reach other machines; give them in a plugin= file")
        if not out:
            raise InputError(
                "out: jobs on other machines cannot see a temporary folder; "
                "name a folder that they share with this one"
            )
    run = Options(cores, profile, snakemake_arguments=tuple(arguments))
    if not isinstance(data, str | os.PathLike):
        read_problem(data, asked.columns)  # Here, a message can still name the frame's own row.
    files = [plugin] if isinstance(plugin, str | os.PathLike) else plugin
    with contextlib.ExitStack() as stack:
        stack.enter_context(plugged_in(map(Path, files), estimators))
        folder = Path(out or stack.enter_context(tempfile.TemporaryDirectory(prefix="biaslearn-")))
        path = _as_file(data, folder, "table")
        if test is not None:
            asked = dataclasses.replace(asked, test=str(_as_file(test, folder, "test")))
        if status := run_comparison(asked.config(path), folder, run, _tell):
            failure = InputError if status == 2 else RuntimeError
            raise failure("Snakemake did not finish the comparison; the cause is printed above")
        own = {name: one.estimator for name, one in plugin_estimators().items()}
        return result_in(folder, load_model(folder, estimators=own), is_kept=bool(out))


def _may_use_other_machines(profile: str | None, arguments: Sequence[str]) -> bool:
    flags = {argument.partition("=")[0] for argument in arguments}
    return profile not in _LOCAL_PROFILES or bool(flags & {"--executor", "-e", "--profile"})


def _as_file(source: Any, folder: Path, name: str) -> Path:
    """Every job reads the table, so a frame is written out, with its types."""
    if isinstance(source, str | os.PathLike):
        return Path(source)
    with publishing(folder, f"frame-{name}") as staging:
        write_parquet(source, staging / f"{name}.parquet", name)
    return folder / f"{name}.parquet"


def _tell(notes: list[str], doubts: list[str]) -> None:
    for note in dict.fromkeys(notes):
        say(note)
    for doubt in dict.fromkeys(doubts):
        warnings.warn(doubt, stacklevel=4)
