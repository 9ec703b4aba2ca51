"""From what scikit-learn users pass as X to a frame of features and a column of tasks."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.utils import check_array

from biaslearn.errors import InputError
from biaslearn.messages import listed, shown


def task_position(X: Any, task: str | int | None, n_columns: int) -> int | None:
    names = X.columns.tolist() if isinstance(X, pd.DataFrame) else []
    if task is None or task in names:
        return None if task is None else names.index(task)
    if isinstance(task, str) or not -n_columns <= task < n_columns:
        columns = f"its columns are {listed(names)}" if names else f"it has {n_columns} columns"
        raise InputError(f"task: X has no column {task!r}; {columns}")
    return task % n_columns


def as_frame(X: Any, has_task: bool) -> pd.DataFrame:
    """A DataFrame may hold labels and dates; in an array, only the task column may hold text."""
    if isinstance(X, pd.DataFrame) and X.size:
        return X.infer_objects()
    dtype = None if has_task and not issparse(X) else np.float64
    if has_task and isinstance(X, list):
        X = np.array(X, object)
    return pd.DataFrame(check_array(X, dtype=dtype, ensure_all_finite="allow-nan", input_name="X"))


def features_of(frame: pd.DataFrame, position: int | None, was_frame: bool) -> pd.DataFrame:
    if position is not None:
        frame = frame.iloc[:, np.arange(frame.shape[1]) != position]
    if not frame.shape[1]:
        raise InputError("X has no column to predict from, besides the task")
    return frame if was_frame else frame.astype(np.float64)


def task_indices(column: pd.Series, known: np.ndarray) -> np.ndarray:
    indices = pd.Index(known).get_indexer(column)
    if (indices < 0).any():
        row = int((indices < 0).argmax())
        if pd.isna(column.iloc[row]):
            raise InputError(f"X: row {row} has no task")
        raise InputError(
            f"X: the task {shown(column.iloc[row])} was not seen in fit, which had "
            f"{listed(known.tolist())}. Put rows of every task in each training fold, "
            "or learn the task with fit_new_task"
        )
    return indices
