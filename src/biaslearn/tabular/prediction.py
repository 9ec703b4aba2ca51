"""A saved model applied to a new table."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from biaslearn.data.problem import Schema
from biaslearn.data.problem.counts import check_exposure
from biaslearn.data.problem.targets import Target
from biaslearn.data.reading import ReadOptions, Table
from biaslearn.errors import InputError
from biaslearn.messages import shown
from biaslearn.tabular.encoding import times_in
from biaslearn.tabular.models import predict_rows
from biaslearn.tabular.new_tasks import NEW_TASK, adaptable
from biaslearn.tabular.saving import SavedModel

_ROWS_ENCODED_AT_ONCE = 65_536
_NEW_TASK_ADVICE = (
    ". --new-tasks (in Python, new_tasks=True) predicts it from what the tasks share, and adapt "
    "learns it from a few labelled rows"
)


@dataclass(frozen=True, eq=False)
class Predictions:
    """`columns` has a row for each of the table's, in its order. Its classes are text."""

    table: Table
    columns: pd.DataFrame
    warnings: list[str]

    def with_label_types(self, schema: Schema) -> pd.DataFrame:
        """`columns`, with each predicted class as the value that the training labels had."""
        typed = self.columns.copy(deep=False)
        for target in schema.targets:
            name = f"prediction_{target.column}" if schema.wide else "prediction"
            if target.classes and name in typed:
                typed[name] = typed[name].map(dict(zip(target.classes, target.labels, strict=True)))
        return typed


def predict(
    saved: SavedModel,
    source: Any,
    options: ReadOptions | None = None,
    *,
    interval: float | None = None,
    new_tasks: bool = False,
) -> Predictions:
    """Predict the rows of a path or a frame, which is read as the training file was."""
    schema = saved.schema
    if interval is not None:
        _check_level(saved, interval)
    if new_tasks:
        schema.require_long_form("--new-tasks")
        saved = replace(saved, model=adaptable(saved.model, saved.tasks, len(schema.tasks)))
    table = schema.read(source, options)
    features = schema.features_of(table)
    if schema.options.exposure:
        check_exposure(table, schema.options.exposure)
    task_of_row = None if schema.wide else _tasks_of(saved, table, new_tasks)
    times = np.full(len(table), np.nan) if interval is None else times_in(schema, table)
    blocks = []
    for start in range(0, len(table), _ROWS_ENCODED_AT_ONCE):
        rows = slice(start, start + _ROWS_ENCODED_AT_ONCE)
        inputs = saved.encoder.transform(features.iloc[rows])
        if task_of_row is None:
            blocks.append(_wide_block(saved, inputs, times[rows], interval))
        else:
            blocks.append(_long_block(saved, inputs, task_of_row[rows], times[rows], interval))
    columns = pd.concat(blocks, ignore_index=True)
    if new_tasks:
        columns["new_task"] = task_of_row == NEW_TASK
    warnings = table.contradictions() + saved.encoder.warnings(features, table.place)
    return Predictions(table, columns, warnings)


def _check_level(saved: SavedModel, level: float) -> None:
    if not (isinstance(level, float | np.floating) and 0 < level < 1):
        raise InputError(f"--interval {level}: must be a level between 0 and 1, such as 0.9")
    if all(saved.schema.target_of(task).classes for task in saved.tasks):
        raise InputError(
            "--interval: is for real targets, and this model predicts classes; use their "
            "probabilities, whose calibration is in the report"
        )
    saved.required_intervals("--interval")


def _tasks_of(saved: SavedModel, table: Table, new_tasks: bool) -> np.ndarray:
    task_of_row = saved.schema.tasks_of(table, allow_new=new_tasks, advice=_NEW_TASK_ADVICE)
    names = saved.schema.tasks
    if (others := np.flatnonzero(~np.isin(task_of_row, (NEW_TASK, *saved.tasks)))).size:
        raise InputError(
            f"{table.place(others[0])}: the model predicts only its main task, "
            f"{shown(names[saved.tasks[0]])}, and not {shown(names[task_of_row[others[0]]])}"
        )
    return task_of_row


def _half_widths(
    saved: SavedModel, level: float | None, task: int, outputs: np.ndarray, times: np.ndarray
) -> np.ndarray | None:
    if level is None or saved.schema.target_of(task).classes:
        return None
    return saved.required_intervals("--interval").half_widths(level, task, outputs[:, 0], times)


def _wide_block(
    saved: SavedModel, inputs: np.ndarray, times: np.ndarray, level: float | None
) -> pd.DataFrame:
    columns: dict[str, np.ndarray] = {}
    for task in saved.tasks:
        target, outputs = saved.schema.targets[task], predict_rows(saved.model, inputs, task)
        widths = _half_widths(saved, level, task, outputs, times)
        own = _columns(target, outputs, f"_{target.column}", widths)
        own = _not_negative(own, task in saved.count_tasks)
        if twice := sorted(own.keys() & columns.keys()):
            raise InputError(f"two targets would give the column {shown(twice[0])}; rename one")
        columns |= own
    return pd.DataFrame(columns)


def _long_block(
    saved: SavedModel,
    inputs: np.ndarray,
    task_of_row: np.ndarray,
    times: np.ndarray,
    level: float | None,
) -> pd.DataFrame:
    [target] = saved.schema.targets
    outputs, widths = np.zeros((len(inputs), max(len(target.classes), 1))), np.zeros(len(inputs))
    for task in np.unique(task_of_row).tolist():
        rows = task_of_row == task
        outputs[rows] = predict_rows(saved.model, inputs[rows], task)
        if level is not None:
            widths[rows] = _half_widths(saved, level, task, outputs[rows], times[rows])
    columns = _columns(target, outputs, "", None if level is None else widths)
    is_count = np.isin(task_of_row, (NEW_TASK, *saved.count_tasks)) if saved.count_tasks else False
    return pd.DataFrame(_not_negative(columns, is_count))


def _not_negative(
    columns: dict[str, np.ndarray], is_count: np.ndarray | bool
) -> dict[str, np.ndarray]:
    """Raise the negative predictions and bounds of counts to 0."""
    if not np.any(is_count):
        return columns
    return {name: np.where(is_count & (one < 0), 0, one) for name, one in columns.items()}


def _columns(
    target: Target, outputs: np.ndarray, suffix: str, half_width: np.ndarray | None
) -> dict[str, np.ndarray]:
    name = f"prediction{suffix}"
    if target.classes:
        likeliest = np.array(target.classes, object)[outputs.argmax(axis=1)]
        return {name: likeliest} | {
            f"probability{suffix}_{label}": outputs[:, index]
            for index, label in enumerate(target.classes)
        }
    values = outputs[:, 0]
    if half_width is None:
        return {name: values}
    return {name: values, f"{name}_low": values - half_width, f"{name}_high": values + half_width}
