"""Compression of any fitted model: it labels many rows, and a small net learns those labels."""

from collections.abc import Collection
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from biaslearn.algorithms.ensembles.mimic import (
    EPOCHS,
    HIDDEN,
    SYNTHETIC_ROWS,
    DistillationSet,
    MimicNet,
    fit_mimic,
)
from biaslearn.algorithms.ensembles.synthetic import (
    as_frame,
    check_columns,
    like,
    munge,
    with_categories,
)
from biaslearn.algorithms.scikit import probabilities
from biaslearn.data.encoding import Encoder
from biaslearn.data.frames import FrameReader, encode
from biaslearn.data.reading.frames import is_frame
from biaslearn.errors import InputError

MIN_ROWS = 5


@dataclass(frozen=True, eq=False)
class Mimic:
    """A small net that stands in for a model.

    Attributes:
        classes_: the model's classes; None for a regression.

    Example:
        >>> rows = np.linspace(-1, 1, 50)[:, None]
        >>> small = compress(lambda X: X[:, 0] > 0, rows, hidden=2, synthetic_rows=0, epochs=200)
        >>> small.predict([[-0.8], [0.8]])
        array([False,  True])
    """

    classes_: np.ndarray | None
    _net: MimicNet
    _encoder: Encoder
    _columns: tuple[Any, ...]
    _nominal: tuple[Any, ...]
    _reader: FrameReader

    def __setstate__(self, state: dict[str, Any]) -> None:
        """The first release kept no reader."""
        vars(self).update(state, _reader=state.get("_reader") or FrameReader.of(state["_encoder"]))

    @property
    def n_parameters(self) -> int:
        return self._net.trunk.size + self._net.heads.size

    def predict(self, rows: Any) -> np.ndarray:
        """Classes or values, as the model gave them."""
        if self.classes_ is not None:
            return self.classes_[self.predict_proba(rows).argmax(axis=1)]
        inputs = self._encoded(rows)
        values = np.hstack([self._net.predict(inputs, task) for task in self._net.tasks])
        return values[:, 0] if values.shape[1] == 1 else values

    def predict_proba(self, rows: Any) -> np.ndarray:
        if self.classes_ is None:
            raise InputError("the model predicts values, so there are no probabilities")
        return self._net.predict(self._encoded(rows), 0)

    def _encoded(self, rows: Any) -> np.ndarray:
        frame = with_categories(_named(rows, self._columns), self._nominal)
        return encode(self._reader.read(frame), self._encoder)


def compress(
    model: Any,
    rows: Any,
    *,
    unlabelled: Any = None,
    synthetic_rows: int = SYNTHETIC_ROWS,
    nominal: Collection[Any] = (),
    hidden: int = HIDDEN,
    epochs: int = EPOCHS,
    seed: int = 0,
) -> Mimic:
    """Train a small net to predict as `model` does on rows like these. No label is needed.

    Args:
        model: anything with `predict`, or a function of rows. A classifier's probabilities are
            learned if it has them, and each column of a regression with several.
        rows: a frame or a 2-D array, as the model takes it; usually its training rows.
        unlabelled: more real rows with the same columns.
        synthetic_rows: how many rows MUNGE adds to the real ones.
        nominal: numeric columns that hold codes; see `munge`. A model's task column is one anyway.
        hidden, epochs: the net's tanh units, and the most epochs that it trains for.
        seed: of the synthetic rows and the net's start.

    Example:
        >>> rows = np.linspace(-1, 1, 50)[:, None]
        >>> small = compress(lambda X: 10 * X[:, 0], rows, hidden=2, synthetic_rows=0, epochs=200)
        >>> small.n_parameters, small.predict([[0.5]]).round()
        (7, array([5.]))
    """
    if not hasattr(model, "predict") and not callable(model):
        raise InputError("model: must have a predict method, or be a function of rows")
    for name, value in (("hidden", hidden), ("epochs", epochs)):
        if not isinstance(value, Integral) or value < 1:
            raise InputError(f"{name} must be a whole number from 1 up, not {value!r}")
    real = as_frame(rows)
    check_columns(real, nominal)
    nominal = list(dict.fromkeys([*nominal, *_task_column(model, real)]))
    if unlabelled is not None:
        categories = dict.fromkeys(real.select_dtypes("category").columns, "category")
        real = pd.concat([real, _named(unlabelled, tuple(real.columns))]).astype(categories)
    if len(real) < MIN_ROWS:
        raise InputError(f"rows: it takes {MIN_ROWS} or more, not {len(real)}")
    made = munge(real, synthetic_rows, nominal=nominal, seed=seed)
    frame = pd.concat([real, made], ignore_index=True)
    classes, outputs = _ask(model, like(rows, frame))

    coded = with_categories(frame, nominal)
    reader = FrameReader.fit(coded)
    features = reader.read(coded)
    encoder = Encoder.fit(features, np.arange(len(real)))
    inputs = encoder.transform(features)
    parts = [outputs] if classes is not None else np.hsplit(outputs, outputs.shape[1])
    sets = {task: DistillationSet(inputs, part) for task, part in enumerate(parts)}
    net = fit_mimic(sets, hidden, epochs, np.random.default_rng(seed))
    return Mimic(classes, net, encoder, tuple(real.columns), tuple(nominal), reader)


def _task_column(model: Any, rows: pd.DataFrame) -> list[Any]:
    """The column that names a multi-task estimator's tasks, which MUNGE must treat as codes."""
    model = getattr(model, "best_estimator_", model)
    if isinstance(model, Pipeline):
        return _task_column(model.steps[-1][1], rows)
    if (position := getattr(model, "task_column_", None)) is None:
        return []
    names = getattr(model, "feature_names_in_", None)
    if names is not None and names[position] in rows.columns:
        return [names[position]]
    return [rows.columns[position]] if rows.shape[1] == model.n_features_in_ else []


def _named(rows: Any, columns: tuple[Any, ...]) -> pd.DataFrame:
    """A frame's columns are found by name, and an array's by position."""
    frame = as_frame(rows)
    if is_frame(rows) and columns != tuple(range(len(columns))):
        if absent := [name for name in columns if name not in frame.columns]:
            raise InputError(f"rows: the column {absent[0]!r} is absent")
        return frame[list(columns)]
    if frame.shape[1] != len(columns):
        raise InputError(f"rows: there are {frame.shape[1]} columns, and not {len(columns)}")
    return frame.set_axis(list(columns), axis="columns")


def _ask(model: Any, rows: Any) -> tuple[np.ndarray | None, np.ndarray]:
    """The model's classes, if it has any, and its outputs [rows, columns]."""
    classes = getattr(model, "classes_", None)
    if classes is not None:
        if np.ndim(classes[0]):
            raise InputError("model: has several class outputs; compress each on its own")
        classes = np.asarray(classes)
        outputs = probabilities(model, rows, classes)
    else:
        outputs = np.asarray(getattr(model, "predict", model)(rows))
        if outputs.dtype.kind not in "iuf" and outputs.ndim == 1:
            classes, codes = np.unique(outputs, return_inverse=True)
            outputs = np.eye(len(classes))[codes]
    if outputs.ndim not in (1, 2) or len(outputs) != len(rows):
        raise InputError(f"model: predicted the shape {outputs.shape} for {len(rows)} rows")
    if classes is not None and len(classes) < 2:
        raise InputError("model: predicts only one class, so there is nothing to learn")
    outputs = outputs.astype(np.float64).reshape(len(rows), -1)
    if not np.isfinite(outputs).all():
        raise InputError("model: predicted a missing or infinite value")
    return classes, outputs
