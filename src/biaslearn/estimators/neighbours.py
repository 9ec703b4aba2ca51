"""Multitask k-NN for scikit-learn."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_consistent_length, check_random_state, check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from biaslearn.algorithms.neighbours.learning import Labels, Search, learn_for_main
from biaslearn.data.outliers import warn_of_far_values
from biaslearn.data.problem.targets import MAX_CLASSES
from biaslearn.data.reading.frames import as_pandas, is_frame
from biaslearn.estimators.inputs import NumericView, checked_matrix

_FLOATS = [np.float64, np.float32]


class _MultiTaskKNN(BaseEstimator):
    def __init__(
        self,
        extra_weight: float = 0.5,
        *,
        task_weights: ArrayLike | None = None,
        penalty: float = Search.penalty,
        max_iter: int = Search.max_iterations,
        max_queries: int = Search.max_queries,
        random_state: Any = 0,
    ) -> None:
        self.extra_weight = extra_weight
        self.task_weights = task_weights
        self.penalty = penalty
        self.max_iter = max_iter
        self.max_queries = max_queries
        self.random_state = random_state

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Fill in what the pickles of earlier releases lack."""
        super().__setstate__({"task_weights": None, "_view": NumericView.of_pickle(state)} | state)

    def _fit(self, inputs: np.ndarray, targets: np.ndarray, classes: int, extra: Any) -> Self:
        for name, limit in (("extra_weight", 1), ("penalty", np.inf)):
            if not 0 <= check_scalar(getattr(self, name), name, Real) < limit:
                raise ValueError(f"{name} must be in [0, {limit}), not {getattr(self, name)}")
        for name in ("max_iter", "max_queries"):
            check_scalar(getattr(self, name), name, Integral, min_val=1)
        check_consistent_length(inputs, targets)
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        search = Search(self.penalty, self.max_iter, self.max_queries, seed)

        self._scaler = StandardScaler().set_output(transform="default").fit(inputs)
        counts, columns = zip((classes, targets), *_extra_tasks(extra, len(inputs)), strict=True)
        labels = Labels.of_columns(counts, self._scaler.transform(inputs), columns)
        weights = _checked_weights(self.task_weights, len(columns) - 1)
        self._model, self.n_iter_ = learn_for_main(labels, 0, self.extra_weight, search, weights)
        self.feature_weights_ = np.sqrt(self._model.metric)
        return self

    def _predict(self, inputs: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        inputs = checked_matrix(self, inputs, reset=False, dtype=np.float64)
        return self._model.predict(self._scaler.transform(inputs), 0)


def _checked_weights(given: ArrayLike | None, n_extra: int) -> np.ndarray | None:
    if given is None:
        return None
    weights = np.asarray(given)
    if weights.dtype.kind not in "biuf" or not np.all((weights >= 0) & np.isfinite(weights)):
        raise ValueError(f"task_weights must be finite numbers from 0 up, not {given!r}")
    if weights.shape not in ((), (n_extra,)):
        raise ValueError(f"task_weights has shape {weights.shape}, but extra has {n_extra} columns")
    return np.full(n_extra, weights, float)


def _extra_tasks(extra: Any, n_rows: int) -> list[tuple[int, np.ndarray]]:
    """Each column's number of classes (0 if it holds numbers) and its targets."""
    if extra is None:
        return []
    frame, tasks = (
        (as_pandas(extra) if is_frame(extra) else pd.DataFrame(extra)).infer_objects(),
        [],
    )
    if len(frame) != n_rows:
        raise ValueError(f"extra has {len(frame)} rows, but X has {n_rows}")
    for name, column in frame.items():
        if column.dtype.kind in "biuf":
            tasks.append((0, column.to_numpy(float, na_value=np.nan)))
            if np.isinf(tasks[-1][1]).any():
                raise ValueError(f"extra column {name!r} holds an infinite value")
        else:
            codes, levels = pd.factorize(column)
            if len(levels) > MAX_CLASSES:
                raise ValueError(
                    f"extra column {name!r} is not numeric, and has {len(levels)} different "
                    f"values; a task can have at most {MAX_CLASSES} classes"
                )
            tasks.append((len(levels), np.where(codes < 0, np.nan, codes)))
    return tasks


class MultiTaskKNNRegressor(RegressorMixin, _MultiTaskKNN):
    """Kernel regression whose feature weights are learned with the help of extra tasks.

    On standardised features, a training row counts exp(−Σ (w_f Δ_f)²). The weights w minimise
    (1 − λ) main + λ mean(extra), each term a leave-one-out squared error over the task's variance.

    Args:
        extra_weight: λ, from 0 (the extra tasks are ignored) up to but not including 1.
        task_weights: a λᵢ for each column of `extra`, or one number for every column. If given,
            w minimises main + Σ λᵢ extraᵢ, and `extra_weight` is not used.
        penalty: on Σ w², divided by the square root of the rows; more gives fewer features.
            `penalty=0, task_weights=1` is the cost of Caruana's "Multitask Learning" (1997).
        max_iter: the most steps of L-BFGS.
        max_queries: the most rows whose error is measured. All rows serve as neighbours.
        random_state: draws those rows, where there are more.

    Attributes:
        feature_weights_: w. Where a frame has labels, dates or gaps, one for each encoded input.
        n_iter_: the steps taken.

    Example:
        >>> import numpy as np
        >>> X = np.random.default_rng(0).normal(size=(100, 3))
        >>> model = MultiTaskKNNRegressor().fit(X, np.sin(X[:, 1]), extra=X[:, 1] ** 2)
        >>> int(model.feature_weights_.argmax())
        1
    """

    def fit(self, X: ArrayLike, y: ArrayLike, extra: ArrayLike | None = None) -> Self:
        """`extra` has a column for each extra task: numbers or class labels, with gaps allowed."""
        targets = validate_data(self, y=y, y_numeric=True)
        inputs = checked_matrix(self, X, reset=True, dtype=_FLOATS)
        warn_of_far_values(targets, "y")
        return self._fit(inputs, targets, 0, extra)

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self._predict(X)[:, 0]


class MultiTaskKNNClassifier(ClassifierMixin, _MultiTaskKNN):
    """`MultiTaskKNNRegressor` on the indicators of the classes, with the same arguments.

    Example:
        >>> import numpy as np
        >>> X = np.random.default_rng(0).normal(size=(100, 3))
        >>> model = MultiTaskKNNClassifier().fit(X, X[:, 1] > 0, extra=X[:, 1] ** 3)
        >>> model.predict([[0, -1, 0], [0, 1, 0]])
        array([False,  True])
    """

    def fit(self, X: ArrayLike, y: ArrayLike, extra: ArrayLike | None = None) -> Self:
        """`extra` has a column for each extra task: numbers or class labels, with gaps allowed."""
        labels = validate_data(self, y=y)
        inputs = checked_matrix(self, X, reset=True, dtype=_FLOATS)
        check_classification_targets(labels)
        self.classes_, targets = np.unique(labels, return_inverse=True)
        return self._fit(inputs, targets, len(self.classes_), extra)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        return self._predict(X)

    def predict(self, X: ArrayLike) -> np.ndarray:
        likeliest = self._predict(X).argmax(axis=1)
        return self.classes_[likeliest]
