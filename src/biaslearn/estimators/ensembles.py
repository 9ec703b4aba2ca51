"""Ensemble selection as scikit-learn estimators."""

from collections.abc import Mapping
from dataclasses import fields
from numbers import Integral
from typing import Any, Self

import narwhals as nw
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone, is_classifier
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, _safe_indexing, check_random_state, get_tags, indexable
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from biaslearn.algorithms.ensembles.climbing import Guards
from biaslearn.algorithms.ensembles.library import default_library
from biaslearn.algorithms.ensembles.selection import OwnLoss, metric_of, select
from biaslearn.algorithms.scikit import probabilities, unconverged_allowed
from biaslearn.data.outliers import warn_of_far_values
from biaslearn.data.reading.frames import as_pandas, is_frame
from biaslearn.errors import InputError
from biaslearn.estimators.inputs import NumericView, checked_matrix
from biaslearn.messages import listed


def _has_missing(X: Any) -> bool:
    values = np.asarray(X)
    return values.dtype.kind == "f" and not np.isfinite(values).all()


def _takes_only_numbers(model: Any) -> bool:
    """True of scikit-learn's plain models. Of a wrapper or anyone else's model, it is not known."""
    if not type(model).__module__.startswith("sklearn."):
        return False
    signs = ("steps", "estimator", "estimators", "regressor", "categorical_features")
    return all(model.get_params(deep=False).get(name) is None for name in signs)


def _in_order(X: Any, names: list[str]) -> Any:
    """The frame's columns of these names, still in the frame's own library."""
    frame = nw.from_native(X)
    if absent := [name for name in names if name not in frame.columns]:
        raise InputError(f"the data lacks columns that training had: {listed(absent, 30)}")
    return frame.select(names).to_native()


class _EnsembleSelection(BaseEstimator):
    def __init__(
        self,
        estimators: Any = None,
        *,
        metric: str | OwnLoss = "squared_error",
        cv: Any = 3,
        keep: float = Guards.keep,
        sorted_start: int = Guards.sorted_start,
        replacement: bool = Guards.replacement,
        calibrate: bool = True,
        bags: int = Guards.bags,
        bag_share: float = Guards.bag_share,
        steps: int = Guards.steps,
        random_state: Any = 0,
    ) -> None:
        self.estimators = estimators
        self.metric = metric
        self.cv = cv
        self.keep = keep
        self.sorted_start = sorted_start
        self.replacement = replacement
        self.calibrate = calibrate
        self.bags = bags
        self.bag_share = bag_share
        self.steps = steps
        self.random_state = random_state

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Fill in what the pickles of earlier releases lack."""
        super().__setstate__({"_encodes": False, "_view": NumericView.of_pickle(state)} | state)

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Select on out-of-fold predictions, then fit the chosen models to all rows."""
        guards = Guards(**{field.name: getattr(self, field.name) for field in fields(Guards)})
        y = validate_data(self, y=y, y_numeric=not is_classifier(self))
        X, y = indexable(self._checked(X, reset=True), y)
        self._refuses_missing = self._library_refuses_missing() and not _has_missing(X)
        targets, classes = self._targets(y)
        metric = metric_of(self.metric, classes)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))

        cv, shuffled = self.cv, {"shuffle": True, "random_state": seed}
        if groups is not None and isinstance(cv, Integral):
            cv = (StratifiedGroupKFold if classes else GroupKFold)(cv, **shuffled)
        splitter = check_cv(cv, y, classifier=bool(classes), **shuffled)
        splits = list(splitter.split(X, y, groups))
        library = self._given()
        if library is None:
            rows = min(len(train) for train, _ in splits)
            library = default_library(bool(classes), rows, X.shape[1], seed)
        with unconverged_allowed():
            held_out = [self._held_out(name, one, X, y, splits) for name, one in library.items()]
            # A default model may not suit the data, as naive Bayes does not suit a constant.
            usable = {name: one for name, one in zip(library, held_out, strict=True) if one.size}
            predictions = np.array(list(usable.values()))
            self.selection_ = select(
                predictions[..., 1] if classes == 2 else predictions,
                np.concatenate([targets[test] for _, test in splits]),
                *(classes, metric, guards, self.calibrate, seed),
            )
            weights = zip(usable, self.selection_.weights.tolist(), strict=True)
            self.weights_ = {name: weight for name, weight in weights if weight}
            self.estimators_ = [clone(library[name]).fit(X, y) for name in self.weights_]
        return self

    def _given(self) -> dict[Any, Any] | None:
        given = self.estimators
        if given is None:
            return None
        pairs = list(given.items()) if isinstance(given, Mapping) else list(given)
        named = (one if isinstance(one, tuple) else (i, one) for i, one in enumerate(pairs))
        library: dict[Any, Any] = dict(named)
        if not library or len(library) < len(pairs):
            raise InputError("estimators: give one model or more, and no name twice")
        return library

    def _library_refuses_missing(self) -> bool:
        """A pipeline may impute, whatever its tags say."""
        bare = [one for one in (self._given() or {}).values() if not isinstance(one, Pipeline)]
        return not all(get_tags(model).input_tags.allow_nan for model in bare)

    def _library_needs_encoding(self, frame: pd.DataFrame) -> bool:
        """Whether the frame has labels or dates, and no model of the user's can take them."""
        has_only_numbers = all(dtype.kind in "biuf" for dtype in frame.dtypes)
        return not has_only_numbers and all(
            map(_takes_only_numbers, (self._given() or {}).values())
        )

    def _checked(self, X: Any, reset: bool) -> Any:
        """The user's own models get the data as it is, since they may be pipelines for frames."""
        if reset:
            self._encodes = is_frame(X) and self._library_needs_encoding(as_pandas(X))
        if self.estimators is None or self._encodes:
            return checked_matrix(self, X, reset=reset, dtype=np.float64)
        if not reset and is_frame(X) and hasattr(self, "feature_names_in_"):
            X = _in_order(X, list(self.feature_names_in_))
        if not hasattr(X, "shape") and not isinstance(X, list | tuple):
            X = np.asarray(X)
        if reset and (is_frame(X) or (isinstance(X, np.ndarray) and X.ndim == 2)):
            warn_of_far_values(as_pandas(X) if is_frame(X) else X, "X")
        if reset or getattr(X, "ndim", 2) > 1:
            validate_data(self, X, reset=reset, skip_check_array=True)
        return X

    def _held_out(self, name: Any, model: Any, X: Any, y: np.ndarray, splits: Any) -> np.ndarray:
        parts = []
        for train, test in splits:
            fitted = clone(model).fit(_safe_indexing(X, train), y[train])
            with np.errstate(all="ignore"):
                parts.append(self._outputs_of(fitted, _safe_indexing(X, test)))
        if np.isfinite(found := np.concatenate(parts)).all():
            return found
        if self.estimators is None:
            return found[:0]
        raise InputError(f"estimators: model {name!r} predicts a missing or infinite value")

    def _combined(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "estimators_")
        X = self._checked(X, reset=False)
        # Otherwise it would depend on which models were chosen whether such rows are refused.
        if self._refuses_missing and _has_missing(X):
            raise InputError("X contains NaN or infinity, which a model of the library cannot take")
        return self.selection_.predict([self._outputs_of(model, X) for model in self.estimators_])

    def _targets(self, y: np.ndarray) -> tuple[np.ndarray, int]:
        raise NotImplementedError

    def _outputs_of(self, model: Any, X: Any) -> np.ndarray:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self.estimators:
            inputs = [get_tags(model).input_tags for model in (self._given() or {}).values()]
            tags.input_tags.allow_nan = all(one.allow_nan for one in inputs)
            tags.input_tags.sparse = all(one.sparse for one in inputs)
        return tags


class EnsembleSelectionClassifier(ClassifierMixin, _EnsembleSelection):
    """A weighted mean of classifiers, selected for a metric on out-of-fold predictions.

    Args:
        estimators: the library, as a dict or a list of models or of (name, model). By default,
            about 60 varied models. Wrap one that is already fitted in `FrozenEstimator`.
        cv: a number of shuffled folds, or any scikit-learn splitter.
        metric, keep, sorted_start, replacement, calibrate, bags, bag_share, steps: see
            `select_ensemble`.

    Attributes:
        weights_: each chosen model's weight, under its name or its place in the list.
        estimators_: those models, fitted.
        selection_: the `Selection`.

    Example:
        >>> from sklearn.dummy import DummyClassifier
        >>> from sklearn.linear_model import LogisticRegression
        >>> X, y = [[x] for x in range(30)], ["low"] * 15 + ["high"] * 15
        >>> library = {"guess": DummyClassifier(), "line": LogisticRegression()}
        >>> EnsembleSelectionClassifier(library).fit(X, y).weights_
        {'line': 1.0}
    """

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._combined(X)

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self._combined(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _targets(self, y: np.ndarray) -> tuple[np.ndarray, int]:
        check_classification_targets(y)
        self.classes_, targets = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("y has only one class, so there is nothing to learn")
        return targets, len(self.classes_)

    def _outputs_of(self, model: Any, X: Any) -> np.ndarray:
        found = probabilities(model, X, self.classes_)
        if np.any(found.sum(axis=1) < 0.98):
            raise InputError(f"estimators: {model!r} predicts something other than y's classes")
        return found


class EnsembleSelectionRegressor(RegressorMixin, _EnsembleSelection):
    """As `EnsembleSelectionClassifier`, for `squared_error` or `absolute_error`.

    Example:
        >>> from sklearn.dummy import DummyRegressor
        >>> from sklearn.linear_model import LinearRegression
        >>> library = {"mean": DummyRegressor(), "line": LinearRegression()}
        >>> model = EnsembleSelectionRegressor(library).fit([[x] for x in range(30)], range(30))
        >>> model.predict([[40]]).round()
        array([40.])
    """

    def predict(self, X: Any) -> np.ndarray:
        return self._combined(X)

    def _targets(self, y: np.ndarray) -> tuple[np.ndarray, int]:
        warn_of_far_values(y, "y")
        return y.astype(np.float64), 0

    def _outputs_of(self, model: Any, X: Any) -> np.ndarray:
        return np.asarray(model.predict(X), np.float64).ravel()
