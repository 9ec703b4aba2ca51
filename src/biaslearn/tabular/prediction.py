"""A saved model applied to a new table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from biaslearn.data.problem.targets import Target
from biaslearn.data.reading import ReadOptions, Table
from biaslearn.errors import InputError
from biaslearn.messages import shown
from biaslearn.tabular.models import predict_rows
from biaslearn.tabular.saving import SavedModel

_ROWS_ENCODED_AT_ONCE = 65_536


@dataclass(frozen=True, eq=False)
class Predictions:
    """`columns` has a row for each of the table's, in its order."""

    table: Table
    columns: pd.DataFrame
    warnings: list[str]


def predict(saved: SavedModel, source: Any, options: ReadOptions | None = None) -> Predictions:
    """Predict the rows of a path or a frame, which is read as the training file was."""
    schema = saved.schema
    table = schema.read(source, options)
    features = schema.features_of(table)
    task_of_row = None if schema.wide else _tasks_of(saved, table)
    blocks = []
    for start in range(0, len(table), _ROWS_ENCODED_AT_ONCE):
        rows = slice(start, start + _ROWS_ENCODED_AT_ONCE)
        inputs = saved.encoder.transform(features.iloc[rows])
        blocks.append(_block(saved, inputs, None if task_of_row is None else task_of_row[rows]))
    warnings = table.contradictions() + saved.encoder.warnings(features, table.place)
    return Predictions(table, pd.concat(blocks, ignore_index=True), warnings)


def _tasks_of(saved: SavedModel, table: Table) -> np.ndarray:
    task_of_row, names = saved.schema.tasks_of(table), saved.schema.tasks
    if (others := np.flatnonzero(~np.isin(task_of_row, saved.tasks))).size:
        raise InputError(
            f"{table.place(others[0])}: the model predicts only its main task, "
            f"{shown(names[saved.tasks[0]])}, and not {shown(names[task_of_row[others[0]]])}"
        )
    return task_of_row


def _block(saved: SavedModel, inputs: np.ndarray, task_of_row: np.ndarray | None) -> pd.DataFrame:
    targets = saved.schema.targets
    if task_of_row is None:
        columns: dict[str, np.ndarray] = {}
        for task in saved.tasks:
            outputs = predict_rows(saved.model, inputs, task)
            columns |= _columns(targets[task], outputs, f"_{targets[task].column}")
        return pd.DataFrame(columns)
    outputs = np.zeros((len(inputs), max(len(targets[0].classes), 1)))
    for task in np.unique(task_of_row).tolist():
        rows = task_of_row == task
        outputs[rows] = predict_rows(saved.model, inputs[rows], task)
    return pd.DataFrame(_columns(targets[0], outputs, ""))


def _columns(target: Target, outputs: np.ndarray, suffix: str) -> dict[str, np.ndarray]:
    if not target.classes:
        return {f"prediction{suffix}": outputs[:, 0]}
    likeliest = np.array(target.classes, object)[outputs.argmax(axis=1)]
    return {f"prediction{suffix}": likeliest} | {
        f"probability{suffix}_{label}": outputs[:, index]
        for index, label in enumerate(target.classes)
    }
