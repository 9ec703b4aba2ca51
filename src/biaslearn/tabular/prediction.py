"""A saved model applied to a new table."""

import numpy as np
import pandas as pd

from biaslearn.data.problem.targets import Target
from biaslearn.data.reading import Table
from biaslearn.errors import InputError
from biaslearn.messages import listed, shown
from biaslearn.tabular.models import predict_rows
from biaslearn.tabular.saving import SavedModel


def predict_table(saved: SavedModel, table: Table) -> tuple[pd.DataFrame, list[str]]:
    """The table's rows, in their order, with predictions added; and warnings."""
    schema, features = saved.schema, saved.schema.features_of(table)
    inputs = saved.encoder.transform(features)
    warnings = [
        f"column {shown(name)} has categories that training never saw, which count as none of "
        f"the common ones: {listed(levels)}"
        for name, levels in saved.encoder.unseen(features).items()
    ]
    added: dict[str, np.ndarray] = {}
    if schema.wide:
        for task in saved.tasks:
            target = schema.targets[task]
            added |= _columns(target, predict_rows(saved.model, inputs, task), f"_{target.column}")
    else:
        task_of_row, target = schema.tasks_of(table), schema.targets[0]
        predictions = np.zeros((len(table), max(len(target.classes), 1)))
        for task in np.unique(task_of_row).tolist():
            rows = np.flatnonzero(task_of_row == task)
            if task not in saved.tasks:
                raise InputError(
                    f"{table.place(rows[0])}: the model predicts only its main task, "
                    f"{shown(schema.tasks[saved.tasks[0]])}, and not {shown(schema.tasks[task])}"
                )
            predictions[rows] = predict_rows(saved.model, inputs[rows], task)
        added = _columns(target, predictions, "")

    renamed: dict[str, str] = {}
    for name in (name for name in table.names if name in added):
        renamed[name] = name
        while renamed[name] in (*table.names, *added):
            renamed[name] += "_input"
        warnings.append(f"the data's own column {shown(name)} is written as {shown(renamed[name])}")
    cells = table.cells.rename(columns=renamed).reset_index(drop=True)
    return pd.concat([cells, pd.DataFrame(added)], axis="columns"), warnings


def _columns(target: Target, predictions: np.ndarray, suffix: str) -> dict[str, np.ndarray]:
    if not target.classes:
        return {f"prediction{suffix}": predictions[:, 0]}
    likeliest = np.array(target.classes, object)[predictions.argmax(axis=1)]
    return {f"prediction{suffix}": likeliest} | {
        f"probability{suffix}_{label}": predictions[:, index]
        for index, label in enumerate(target.classes)
    }
