"""Multi-task classification."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.multiclass import check_classification_targets

from biaslearn.errors import InputError
from biaslearn.estimators.base import MultiTaskEstimator


class MultiTaskClassifier(ClassifierMixin, MultiTaskEstimator):
    """Related classifications, learned together, with the arguments of `MultiTaskRegressor`.

    Attributes:
        tasks_, settings_: as in `MultiTaskRegressor`.
        classes_: the classes, or a list with those of each column that is predicted.

    Example:
        >>> import numpy as np, pandas as pd
        >>> X = pd.DataFrame({"site": list("abc") * 20, "dose": np.linspace(0, 1, 60)})
        >>> y = np.where(X.dose > 0.5, "cured", "ill")
        >>> model = MultiTaskClassifier("mixed_model", task="site").fit(X, y)
        >>> model.predict(pd.DataFrame({"site": "a", "dose": [0.1, 0.9]})).tolist()
        ['ill', 'cured']
    """

    def _encode_targets(self, labels: pd.DataFrame) -> tuple[np.ndarray, list[int]]:
        self._classes, targets = [], np.empty(labels.shape)
        for index, (name, column) in enumerate(labels.items()):
            known = np.asarray(column.dropna().infer_objects())
            if known.dtype.kind == "f" and np.isinf(known).any():
                raise InputError("y contains infinity; use NaN for a missing label")
            check_classification_targets(known)
            self._classes.append(np.unique(known))
            if len(self._classes[-1]) < 2:
                raise InputError(f"y: column {name!r} has only one class")
            targets[:, index] = _indices(column, self._classes[-1])
        return targets, [len(classes) for classes in self._classes]

    def _encode_new_task(self, labels: pd.Series) -> np.ndarray:
        if any(not np.array_equal(classes, self._classes[0]) for classes in self._classes):
            raise InputError("fit_new_task needs tasks that all have the same classes")
        return _indices(labels, self._classes[0])

    @property
    def _predicted_classes(self) -> list[np.ndarray]:
        tasks = self._layout.judged if self._layout.wide else [0]
        return [self._classes[task] for task in tasks]

    @property
    def classes_(self) -> np.ndarray | list[np.ndarray]:
        """The classes; where several columns are predicted, a list with those of each."""
        classes = self._predicted_classes
        return classes[0] if len(classes) == 1 else classes

    def predict_proba(self, X: Any) -> np.ndarray | list[np.ndarray]:
        """[rows, classes]; where several columns are predicted, a list with one for each."""
        outputs = self._outputs(X)
        return outputs[0] if len(outputs) == 1 else outputs

    def predict(self, X: Any) -> np.ndarray:
        pairs = zip(self._outputs(X), self._predicted_classes, strict=True)
        columns = [classes[outputs.argmax(axis=1)] for outputs, classes in pairs]
        if len({column.dtype.kind for column in columns}) > 1:
            columns = [column.astype(object) for column in columns]
        return self._shaped(columns)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy on the labelled rows, averaged over the predicted columns."""
        return self._score(X, y, sample_weight, accuracy_score)


def _indices(labels: pd.Series, classes: np.ndarray) -> np.ndarray:
    indices, known = pd.Index(classes).get_indexer(labels), labels.notna().to_numpy()
    if (unseen := known & (indices < 0)).any():
        raise InputError(f"y: the class {labels.iloc[unseen.argmax()]!r} was not seen in fit")
    return np.where(known, indices, np.nan)
