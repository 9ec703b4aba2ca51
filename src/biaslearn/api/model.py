"""A model folder, opened in Python."""

import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from biaslearn.data.reading import ReadOptions
from biaslearn.messages import counted
from biaslearn.plugins import check_estimators
from biaslearn.tabular.adapting import adapt
from biaslearn.tabular.prediction import predict
from biaslearn.tabular.refitting import supply
from biaslearn.tabular.saving import SavedModel


class TableModel:
    """The model that `compare` recommended. Get one from `compare_table` or `load_model`.

    Rows are a pandas, polars or Arrow frame, or a path. `reading` are the commands' options for
    reading a file, such as `sheet`.

    >>> import numpy as np, pandas as pd
    >>> from biaslearn import compare_table
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 60))
    >>> rows = pd.DataFrame({"site": list("abc") * 20, "x": x, "y": 2 * x + noise / 2})
    >>> result = compare_table(rows, task="site", target="y", methods="linear", folds=2, cores=1)
    >>> result.model.predict(pd.DataFrame({"site": ["a"], "x": [1.0]})).round()
       prediction
    0         2.0
    """

    def __init__(self, saved: SavedModel) -> None:
        self._saved = saved

    @property
    def method(self) -> str:
        return self._saved.method

    @property
    def tasks(self) -> list[str]:
        """The tasks that it knows."""
        return [self._saved.schema.tasks[task] for task in self._saved.tasks]

    def predict(
        self, rows: Any, *, interval: float | None = None, new_tasks: bool = False, **reading: Any
    ) -> pd.DataFrame:
        """The columns that `biaslearn predict` adds, with the index of a pandas frame.

        Predicted classes have the type of the training labels, such as `int` or `bool`.

        Args:
            interval: a level such as 0.9, for `prediction_low` and `prediction_high`.
            new_tasks: also predict tasks that training never saw, and mark them in `new_task`.
        """
        options = ReadOptions(**reading)
        found = predict(self._saved, rows, options, interval=interval, new_tasks=new_tasks)
        warn(found.warnings)
        columns = found.with_label_types(self._saved.schema)
        return columns.set_axis(rows.index) if isinstance(rows, pd.DataFrame) else columns

    def adapt(
        self, rows: Any, *, out: str | os.PathLike[str] | None = None, **reading: Any
    ) -> "TableModel":
        """A model that also knows the new tasks in these labelled rows; this one stays as it is."""
        found = adapt(self._saved, rows, ReadOptions(**reading))
        warn(found.warnings)
        if out is not None:
            found.saved.publish(Path(out))
        return TableModel(found.saved)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write a folder that `load_model` and `biaslearn predict` accept."""
        self._saved.publish(Path(folder))

    def __repr__(self) -> str:
        return f"<TableModel: {self.method} for {counted(len(self.tasks), 'task')}>"


def load_model(
    folder: str | os.PathLike[str], *, estimators: Mapping[str, Any] | None = None
) -> TableModel:
    """Open the folder that `compare`, `adapt` or `compress` wrote. No code in it is run.

    Args:
        folder: the one that `--out` named, or its model.npz.
        estimators: as given to `compare_table`. They are needed only if the model uses one that
            is not made of scikit-learn's own classes and plain values.

    >>> import tempfile
    >>> import numpy as np, pandas as pd
    >>> from biaslearn import compare_table
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 60))
    >>> rows = pd.DataFrame({"site": list("abc") * 20, "x": x, "y": 2 * x + noise / 2})
    >>> result = compare_table(rows, task="site", target="y", methods="linear", folds=2, cores=1)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     result.model.save(folder)
    ...     load_model(folder).tasks
    ['a', 'b', 'c']
    """
    saved = SavedModel.load(Path(folder))
    if estimators is not None:
        check_estimators(estimators, "estimators")
        supply(saved.model, estimators)
    return TableModel(saved)


def warn(messages: Iterable[str]) -> None:
    for message in dict.fromkeys(messages):
        warnings.warn(message, stacklevel=3)
