"""From what scikit-learn users pass as X to features and a column of tasks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from biaslearn.data.encoding import Encoder
from biaslearn.data.frames import FrameReader, encode
from biaslearn.data.outliers import warn_of_far_values
from biaslearn.data.reading import Dialect
from biaslearn.data.reading.frames import as_pandas, is_frame
from biaslearn.data.reading.spelling import match_labels
from biaslearn.errors import InputError
from biaslearn.messages import listed, shown


def task_position(names: list[Any], task: str | int | None, n_columns: int) -> int | None:
    """`names` is empty for an array."""
    if task is None or task in names:
        return None if task is None else names.index(task)
    if isinstance(task, str) or not -n_columns <= task < n_columns:
        columns = f"its columns are {listed(names)}" if names else f"it has {n_columns} columns"
        raise InputError(f"task: X has no column {task!r}; {columns}")
    return task % n_columns


def as_frame(X: Any, has_task: bool) -> pd.DataFrame:
    """A frame may hold labels and dates; in an array, only the task column may hold text."""
    if is_frame(X) and (X := as_pandas(X)).size:
        return X
    dtype = None if has_task and not issparse(X) else np.float64
    if has_task and isinstance(X, list):
        X = np.array(X, object)
    return pd.DataFrame(check_array(X, dtype=dtype, ensure_all_finite="allow-nan", input_name="X"))


def as_labels(y: Any) -> pd.DataFrame:
    """One column or several, from any frame, series or array."""
    if is_frame(y):
        return as_pandas(y)
    return pd.DataFrame(y if isinstance(y, pd.Series | list) else np.asarray(y))


def row_weights(sample_weight: Any, n_rows: int) -> np.ndarray | None:
    """None if all rows count the same."""
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, float)
    if weights.ndim and weights.shape != (n_rows,):
        raise InputError(f"sample_weight has the shape {weights.shape}, but X has {n_rows} rows")
    if (faulty := np.flatnonzero(~np.isfinite(weights) | (weights < 0))).size:
        raise InputError(
            f"sample_weight, row {faulty[0]}: is {weights.flat[faulty[0]]:g}; a weight cannot be "
            "negative, missing or infinite"
        )
    if not weights.any():
        raise InputError("sample_weight: every weight is zero")
    return weights if np.ptp(weights) else None


def merged_copies(
    frame: pd.DataFrame, labels: pd.DataFrame, weights: np.ndarray | None
) -> tuple[np.ndarray | slice, np.ndarray | None]:
    """The rows to keep and their weights, such that giving a row twice doubles its weight.

    A copy in a validation fold would flatter the settings that memorise it. Equal rows count as
    copies only if two measured columns each tell all other rows apart, so chance did not make them.
    """
    measured = frame.select_dtypes("float").to_numpy(float, na_value=np.nan)
    measured = measured[:, (measured % 1 > 0).any(axis=0)]
    if measured.shape[1] < 2:
        return slice(None), weights
    hashes = [pd.util.hash_pandas_object(part, index=False) for part in (frame, labels)]
    _, kept, copy_of = np.unique(
        np.column_stack(hashes), axis=0, return_index=True, return_inverse=True
    )
    identifying = sum(len(np.unique(column)) == len(kept) for column in measured.T)
    if identifying < 2 or (weights is None and len(kept) == len(frame)):
        return slice(None), weights
    return kept, np.bincount(copy_of, weights).astype(float)


def features_of(frame: pd.DataFrame, position: int | None, was_frame: bool) -> pd.DataFrame:
    if position is not None:
        frame = frame.iloc[:, np.arange(frame.shape[1]) != position]
    if not frame.shape[1]:
        raise InputError("X has no column to predict from, besides the task")
    return frame if was_frame else frame.astype(np.float64)


def task_indices(column: pd.Series, known: np.ndarray) -> np.ndarray:
    codes, found = pd.factorize(column)
    places = pd.Index(known).get_indexer(found)
    if (places < 0).any():
        spelt = match_labels(list(map(str, found)), list(map(str, known)))
        places = np.where(places < 0, spelt, places)
    indices = np.append(places, -1)[codes]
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


@dataclass(frozen=True)
class NumericView:
    """A frame as a matrix, for models that take nothing else.

    A frame of numbers with no gap keeps its values, and so needs no `encoder`.
    """

    reader: FrameReader
    encoder: Encoder | None

    @classmethod
    def fit(cls, frame: Any) -> "NumericView":
        reader = FrameReader.fit(frame)
        features = reader.read(frame)
        is_plain = set(reader.types.values()) <= {"numeric"} and features.notna().all(axis=None)
        return cls(reader, None if is_plain else Encoder.fit(features))

    @classmethod
    def of_pickle(cls, state: dict[str, Any]) -> "NumericView | None":
        """For an estimator of the first release, which kept no view, and took only numbers."""
        if "feature_names_in_" not in state:
            return None
        types: dict[str, str | None] = dict.fromkeys(state["feature_names_in_"], "numeric")
        return cls(FrameReader(types, Dialect(), ()), None)

    def matrix(self, X: Any) -> np.ndarray:
        features = self.reader.read(named(X, list(self.reader.types)))
        return encode(features, self.encoder) if self.encoder else features.to_numpy(np.float64)


def checked_matrix(estimator: Any, X: Any, reset: bool, dtype: Any) -> np.ndarray:
    """As `validate_data`, but a frame may hold any types, and its columns are found by name."""
    if reset:
        estimator._view = None
        if is_frame(X) and (X := as_pandas(X)).size:
            validate_data(estimator, X, skip_check_array=True)
            estimator._view = NumericView.fit(X)
            warn_of_far_values(X, "X")
    if (view := estimator._view) is None:
        matrix = validate_data(estimator, X, reset=reset, dtype=dtype)
        if reset:
            warn_of_far_values(matrix, "X")
        return matrix
    return check_array(view.matrix(X), dtype=np.float64, input_name="X", estimator=estimator)


def named(X: Any, names: list[Any]) -> pd.DataFrame:
    """A frame as it is; an array's columns, or a frame's numbered ones, get these names."""
    if not is_frame(X):
        X = pd.DataFrame(check_array(X, dtype=None, ensure_all_finite=False, input_name="X"))
    frame = as_pandas(X)
    if not isinstance(frame.columns, pd.RangeIndex) or set(names) <= set(map(str, frame.columns)):
        return frame
    if frame.shape[1] != len(names):
        raise InputError(f"X has {frame.shape[1]} features, but training had {len(names)}")
    return frame.set_axis(names, axis="columns")
