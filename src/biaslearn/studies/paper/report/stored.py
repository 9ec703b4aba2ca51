"""Reading a study's scores.csv and diagnostics.csv, and checking them against its config."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from biaslearn.data.reading import ReadOptions, Table, read_table
from biaslearn.errors import InputError
from biaslearn.report.escape import csv_cell
from biaslearn.stats.design import Design, arrange, describe
from biaslearn.studies.paper.published import FAMILY, MANIFOLD, SHARED
from biaslearn.studies.paper.report.units import RATE, unit_of

_SIZES = ["train_size", "combination_size"]
_CELL = ["dataset", "combination"]
_ERRORS = ["error", "validation_error"]
_SETTINGS = {
    SHARED: ["n_layers", "layers_shared"],
    FAMILY: ["components"],
    MANIFOLD: ["n_parameters", "d", "lambda"],
}
_COORDINATES = {
    "eigenvalue": [*_SIZES, *_CELL],
    "validation_error_by_setting": [*_SIZES, "architecture", *_SETTINGS[MANIFOLD]],
}


def read_scores(path: Path, config: Mapping[str, Any], **part: str) -> pd.DataFrame:
    """Refuse scores that are damaged, or that are not those of the whole of this study.

    In a file of several studies, `part` gives the column and the value of this one's rows.
    """
    scores = _read_scores(path, config, part)
    _check_study(str(path), scores, config)
    return scores


def read_all_scores(
    path: Path, configs: Mapping[int, Mapping[str, Any]], column: str, **part: str
) -> dict[int, pd.DataFrame]:
    """`read_scores` for numbered studies with the same methods, in one pass over their file."""
    parts = _parts(
        path, _read_scores(path, next(iter(configs.values())), part, column), configs, column
    )
    for number, scores in parts.items():
        _check_study(f"{path}, {column} {number}", scores, configs[number])
    return parts


def read_all_diagnostics(
    path: Path, configs: Mapping[int, Mapping[str, Any]], column: str
) -> dict[int, pd.DataFrame]:
    diagnostics = _read_diagnostics(path, next(iter(configs.values())), {}, column)
    return _parts(path, diagnostics, configs, column)


def _parts(
    path: Path, frame: pd.DataFrame, numbers: Iterable[int], column: str
) -> dict[int, pd.DataFrame]:
    parts = {number: frame[frame[column] == number] for number in numbers}
    for number, rows in parts.items():
        if rows.empty:
            raise InputError(f"{path}: has no rows for {column} {number}")
    return parts


def _read_scores(
    path: Path, config: Mapping[str, Any], part: Mapping[str, str], *further: str
) -> pd.DataFrame:
    settings = {method: _SETTINGS[method] for method in config["methods"] if method in _SETTINGS}
    numeric = [*_SIZES, *_CELL, *_ERRORS, *(name for names in settings.values() for name in names)]
    labels = ["method", "task", "architecture"]
    table, scores = read_rows(path, config, labels, [*numeric, *further], part)
    _require(table, scores, ["method", "task", *_SIZES, *_CELL, *_ERRORS])
    for name in _ERRORS:
        needed = "a fraction from 0 to 1" if unit_of(config) is RATE else "a mean squared error"
        _refuse(table, ~scores[name].between(0, unit_of(config).largest), f"{name} is not {needed}")
    for name in [*_SIZES, *_CELL]:
        whole = (scores[name] % 1 == 0) & scores[name].between(1, 1e9)
        _refuse(table, ~whole, f"{name} is not a positive whole number")
        scores[name] = scores[name].astype(int)
    for method, names in settings.items():
        rows = scores[scores["method"] == method]
        _require(table, rows, ["architecture", *names])
        named = rows["architecture"].str.fullmatch(r"none|[0-9]+(-[0-9]+)*")
        _refuse(table, ~named, "architecture is not like 2-5-5, 12 or none")
    return scores


def _check_study(source: str, scores: pd.DataFrame, config: Mapping[str, Any]) -> None:
    try:
        _check_complete(arrange(scores), config)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def read_diagnostics(path: Path, config: Mapping[str, Any], **part: str) -> pd.DataFrame:
    return _read_diagnostics(path, config, part)


def _read_diagnostics(
    path: Path, config: Mapping[str, Any], part: Mapping[str, str], *further: str
) -> pd.DataFrame:
    numeric = [*_SIZES, *_CELL, *_SETTINGS[MANIFOLD], "value", *further]
    table, diagnostics = read_rows(
        path, config, ["measurement", "method", "architecture"], numeric, part
    )
    _require(table, diagnostics, ["measurement"])
    for measurement, names in _COORDINATES.items():
        _require(table, diagnostics[diagnostics["measurement"] == measurement], names)
    return diagnostics


def read_rows(
    path: Path,
    config: Mapping[str, Any],
    labels: Sequence[str],
    numeric: Sequence[str],
    part: Mapping[str, str],
) -> tuple[Table, pd.DataFrame]:
    family = config.get("family")
    targets = family["targets"] if isinstance(family, Mapping) else []
    options = ReadOptions(
        not_missing=("none", *config["methods"], *part.values(), *targets),
        decimal=".",
        delimiter=",",
        header_line=1,
        keep_case=True,
    )
    table = read_table(path, options)
    frame = table.frame(labels=labels, numeric=numeric).astype(dict.fromkeys(labels, "str"))
    frame["method"] = frame["method"].replace({csv_cell(name): name for name in config["methods"]})
    for column, value in part.items():
        frame = frame[table.labels(column)[frame.index] == value]
        if frame.empty:
            raise InputError(f"{path}: has no rows for {column} {value}")
    return table, frame


def _require(table: Table, rows: pd.DataFrame, names: Sequence[str]) -> None:
    for name in names:
        _refuse(table, rows[name].isna(), f"{name} is empty")


def _refuse(table: Table, bad: pd.Series, cause: str) -> None:
    if bad.any():
        raise InputError(f"{table.place(int(bad.idxmax()))}: {cause}")


def _check_complete(designs: Sequence[Design], config: Mapping[str, Any]) -> None:
    """`arrange` finds holes; this finds whole methods, sizes or levels that are lacking."""
    found = {tuple(design.split.values()) for design in designs}
    planned = {(n, m) for n in config["train_sizes"] for m in config["combination_sizes"]}
    for sizes in sorted(found ^ planned):
        coordinates = describe(dict(zip(_SIZES, sizes, strict=True)))
        state = "has no scores" if sizes in planned else "has scores, which this study does not,"
        raise InputError(f"{state} for {coordinates}")
    for design in designs:
        if set(design.errors) != set(config["methods"]):
            raise InputError(
                f"has the methods {', '.join(design.errors)}, "
                f"but the study has {', '.join(sorted(config['methods']))}"
            )
        size = design.split["combination_size"]
        n_datasets = len(next(iter(design.errors.values())))
        tasks = pd.Series(design.combinations).value_counts().tolist()
        n_combinations = config["n_functions"] // size
        if n_datasets != config["n_datasets"] or tasks != [size] * n_combinations:
            raise InputError(
                f"{describe(design.split)} has {n_datasets} data sets and {sum(tasks)} tasks in "
                f"{len(tasks)} combinations, but the study has {config['n_datasets']} data sets "
                f"and {n_combinations} combinations of {size}"
            )
