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

import pandas as pd

from biaslearn.api.model import load_model
from biaslearn.api.plugins import plugged_in
from biaslearn.api.request import run_comparison, table_config
from biaslearn.api.result import TableResult, result_in
from biaslearn.data.problem import ProblemOptions, read_problem
from biaslearn.data.reading import ReadOptions
from biaslearn.data.reading.frames import as_pandas, is_frame
from biaslearn.data.reading.options import as_strings
from biaslearn.errors import PREFIX, InputError, say
from biaslearn.messages import suggestion
from biaslearn.outputs import publishing
from biaslearn.pipeline.launch import Options
from biaslearn.plugins import plugin_estimators

_Path = str | os.PathLike[str]
_READING = {field.name for field in dataclasses.fields(ReadOptions)}
_COLUMNS = {field.name for field in dataclasses.fields(ProblemOptions)} - {"reading"}
_NAMES = {"task", "target", "group", "time", "weight", "positive", "sheet", "main"}
_LISTS = {"methods", "doubtful", "transfer_tasks"}
_OTHERS = {"metric", "folds", "repeats", "seed", "minutes"}
_OTHERS |= {"keep_candidates", "ensemble", "transfer"}


def compare_table(
    data: Any,
    *,
    task: str | None = None,
    target: str | None = None,
    targets: Sequence[str] | str = (),
    quick: bool = False,
    new_tasks: bool = False,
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
        task, target: in long form, the column that names each row's task and the one to predict.
        targets: in wide form, the columns to predict.
        estimators: scikit-learn estimators by name. `mine` enters as `mine`, fitted for each task,
            and as `pooled_mine`.
        out: a folder for the results, in which a second call resumes; a frame is copied there. By
            default, nothing stays on disk.
        options: any other option of the command, with `_` for `-`, such as `weight`, `group`,
            `time`, `methods`, `metric`, `folds`, `minutes` and `seed`. Several values go in a
            list.
    """
    given = {"task": task, "target": target, "targets": targets} | options
    columns, settings = _sorted_out(given)
    if cores is not None and (type(cores) is not int or cores < 1):
        raise InputError(f"cores: {cores!r} is not a whole number of at least 1")
    if estimators and profile not in (None, "default", "gpu"):
        raise InputError("estimators: cannot reach other machines; give them in a plugin= file")
    arguments = shlex.split(snakemake) if isinstance(snakemake, str) else snakemake
    run = Options(cores, profile, snakemake_arguments=tuple(arguments))
    if not isinstance(data, str | os.PathLike):
        read_problem(data, columns)  # Here, a message can still name the frame's own row.
    files = [plugin] if isinstance(plugin, str | os.PathLike) else plugin
    with contextlib.ExitStack() as stack:
        stack.enter_context(plugged_in(map(Path, files), estimators))
        folder = Path(out or stack.enter_context(tempfile.TemporaryDirectory(prefix="biaslearn-")))
        path = _as_file(data, folder, "table")
        tested = None if test is None else _as_file(test, folder, "test")
        config = table_config(path, columns, tested, quick=quick, new_tasks=new_tasks, **settings)
        if status := run_comparison(config, folder, run, _tell):
            raise _failure(status, folder)
        own = {name: one.estimator for name, one in plugin_estimators().items()}
        return result_in(folder, load_model(folder, estimators=own), is_kept=bool(out))


def _sorted_out(given: dict[str, Any]) -> tuple[ProblemOptions, dict[str, Any]]:
    """The options on the table's columns, and those on the comparison."""
    known = _READING | _COLUMNS | _NAMES | _LISTS | _OTHERS
    if unknown := sorted(given.keys() - known):
        raise TypeError(
            f"compare_table has no option {unknown[0]!r}; {suggestion(unknown[0], known)}"
        )
    given = {key: value for key, value in given.items() if value is not None}
    for key in _NAMES & given.keys():
        if not pd.api.types.is_scalar(given[key]):
            raise InputError(f"{key}: must be one name, not a {type(given[key]).__name__}")
        given[key] = str(given[key])
    given |= {key: list(as_strings(given[key])) for key in (_LISTS | {"targets"}) & given.keys()}
    if "main" in given and not (given.get("task") or given.get("targets")):
        given["targets"] = [given["main"]]
    if given.get("delimiter") == "tab":
        given["delimiter"] = "\t"
    reading = ReadOptions(**{key: given.pop(key) for key in _READING & given.keys()})
    columns = {key: given.pop(key) for key in _COLUMNS & given.keys()}
    return ProblemOptions(**columns, reading=reading), given


def _as_file(source: Any, folder: Path, name: str) -> Path:
    """Every job reads the table, so a frame is written out, with its types."""
    if isinstance(source, str | os.PathLike):
        return Path(source)
    if not is_frame(source):
        raise InputError(f"{name}: must be a path or a data frame, not {type(source).__name__}")
    frame = as_pandas(source).rename(columns=str)
    for column in frame.columns[frame.dtypes == "object"]:
        if pd.api.types.infer_dtype(frame[column]) in ("mixed", "mixed-integer"):
            frame[column] = frame[column].astype("str")
    with publishing(folder, f"frame-{name}") as staging:
        frame.to_parquet(staging / f"{name}.parquet", index=False)
    return folder / f"{name}.parquet"


def _tell(notes: list[str], doubts: list[str]) -> None:
    for note in dict.fromkeys(notes):
        say(note)
    for doubt in dict.fromkeys(doubts):
        warnings.warn(doubt, stacklevel=4)


def _failure(status: int, folder: Path) -> BaseException:
    if status == 130:
        return KeyboardInterrupt()
    logs = sorted(folder.glob("logs/**/*.log"), key=lambda log: -log.stat().st_mtime)
    texts = [log.read_text(encoding="utf-8", errors="replace").strip() for log in logs]
    if status == 2:
        causes = (text.rpartition(PREFIX)[2] for text in texts if PREFIX in text)
        return InputError(next(causes, "the comparison was refused; the cause is printed above"))
    crashes = (text[text.rindex("Traceback") :] for text in texts if "Traceback" in text)
    return RuntimeError(f"the comparison failed: {next(crashes, 'the cause is printed above')}")
