"""What the regressor and the classifier share."""

import copy
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_regressor
from sklearn.utils import Tags, check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted, check_scalar, validate_data

from biaslearn.data.encoding import Encoder
from biaslearn.data.frames import FrameReader, encode, select
from biaslearn.data.outliers import warn_of_far_values
from biaslearn.data.reading.frames import is_frame
from biaslearn.errors import InputError
from biaslearn.estimators import inputs
from biaslearn.estimators.new_task import fit_alpha
from biaslearn.estimators.search import search
from biaslearn.tabular import learners
from biaslearn.tabular.examples import Examples, Layout
from biaslearn.tabular.models import Average, Model, Nets, predict_rows, unprepared
from biaslearn.tabular.new_tasks import adaptable, ready_for_new_tasks


class MultiTaskEstimator(BaseEstimator):
    """The base of `MultiTaskRegressor`, which describes the arguments, and of its classifier."""

    def __init__(
        self,
        method: str = "affine_manifold",
        *,
        task: str | int | None = None,
        hidden: Sequence[int] | None = None,
        settings: Mapping[str, Any] | None = None,
        main: Any = None,
        extra_weight: float | None = None,
        max_epochs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.method = method
        self.task = task
        self.hidden = hidden
        self.settings = settings
        self.main = main
        self.extra_weight = extra_weight
        self.max_epochs = max_epochs
        self.random_state = random_state

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Fill in what the pickles of earlier releases lack."""
        if "_model" in state:
            state = {"_error": None} | state
            if "_reader" not in state:
                state["_reader"] = FrameReader.of(state["_encoder"])
        super().__setstate__(state)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = True
        return tags

    @property
    def task_column_(self) -> int | None:
        """The position of the column of X that names the tasks; None in wide form."""
        return self._position

    def _encode_targets(self, labels: pd.DataFrame) -> tuple[np.ndarray, list[int]]:
        """y as numbers with NaN where it is missing, and each column's number of classes."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """`sample_weight` weighs rows in training and in validation; only its ratios matter."""
        pinned, labels = self._pinned(), self._labels(y)
        frame = inputs.as_frame(X, self.task is not None)
        validate_data(self, frame, skip_check_array=True)
        check_consistent_length(frame, labels)
        self._warn_of_far_values(frame, labels)
        weights = inputs.row_weights(sample_weight, len(frame))
        if weights is not None:
            frame, labels, weights = frame[weights > 0], labels[weights > 0], weights[weights > 0]
        if learners.get(self.method).uses_weights:
            kept, weights = inputs.merged_copies(frame, labels, weights)
            frame, labels = frame.iloc[kept], labels.iloc[kept]
        names = frame.columns.tolist() if is_frame(X) else []
        self._position = inputs.task_position(names, self.task, frame.shape[1])
        self._flat = (not is_frame(y) and np.asarray(y).ndim == 1) or self.task is not None
        self._is_new_task = False
        row, task, values = self._learn_tasks(frame, labels)

        features = inputs.features_of(frame, self._position, is_frame(X))
        self._reader = FrameReader.fit(features)
        features = self._reader.read(features)
        self._encoder = Encoder.fit(features, codes=True)
        weights = None if weights is None else weights[row] / weights[row].mean()
        matrix = encode(features, self._encoder)
        examples = Examples(
            self._layout, matrix, row, task, values, weights, input_kinds=self._encoder.input_kinds
        )
        if (count := len(np.unique(examples.judged().row))) < 3:
            raise InputError(f"it takes 3 labelled rows or more, but n_samples = {count}")

        seed = int(check_random_state(self.random_state).randint(2**31))
        tuned = search(self.method, examples, pinned, self.max_epochs, seed)
        self._model = ready_for_new_tasks(tuned.model, examples)
        # What `fit_new_task` needs: the manifold's nets and their noise, or else the RMS error.
        judged = examples.judged()
        self._members = tuned.members if self.method == "affine_manifold" else []
        self._noise = _residual_variance(judged, tuned.held_out, tuned.members[0].model)
        self._error: float | None = _residual_variance(judged, tuned.held_out) ** 0.5
        self.settings_ = {key: value for key, value in tuned.settings.items() if key != "epochs"}
        return self

    def _learn_tasks(
        self, frame: pd.DataFrame, labels: pd.DataFrame
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Set `tasks_` and the layout, and give each label's row, task and value."""
        targets, classes = self._encode_targets(labels)
        if self._position is None:
            self.tasks_ = labels.columns.to_numpy()
            task, row = np.nonzero(~np.isnan(targets.T))
            values = targets[row, task]
        elif labels.shape[1] > 1:
            raise InputError("y must be one column, since `task` names a column of X")
        else:
            column = frame.iloc[:, self._position].infer_objects()
            self.tasks_ = np.asarray(pd.factorize(column, sort=True)[1])
            task_of_row = inputs.task_indices(column, self.tasks_)
            row = np.flatnonzero(~np.isnan(targets[:, 0]))
            row = row[np.argsort(task_of_row[row], kind="stable")]
            task, values, classes = task_of_row[row], targets[row, 0], classes * len(self.tasks_)
        wide = self._position is None
        self._layout = Layout(tuple(classes), wide, self._main_index(), wide)
        return row, task, values

    def fit_new_task(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn one new task from a few rows, with the known tasks as its prior.

        `affine_manifold` freezes its manifold and learns the task's α. Any other method learns it
        as `biaslearn adapt` does. The task column is ignored, and a DataFrame may leave it out.

        Returns:
            A copy that predicts the new task. This estimator is left as it is.
        """
        check_is_fitted(self)
        if self.settings_.get("extra_weight") == 0 or self._layout.n_tasks < 2:
            raise InputError("fit_new_task needs an estimator that was fitted on two tasks or more")
        labels, new = self._labels(y), copy.copy(self)
        if labels.shape[1] > 1:
            raise InputError("y must be one column: the labels of the new task")
        new._is_new_task = new._flat = True
        matrix, _ = new._encoded(X)
        check_consistent_length(matrix, labels)
        self._warn_of_far_values(inputs.as_frame(X, self.task is not None), labels)
        targets = new._encode_new_task(labels.iloc[:, 0])
        weights = inputs.row_weights(sample_weight, len(targets))
        row = np.flatnonzero(~np.isnan(targets) & (weights is None or weights > 0))
        weights = None if weights is None else weights[row] / weights[row].mean()
        new._layout = Layout(self._layout.classes[:1])
        examples = Examples(new._layout, matrix, row, np.zeros_like(row), targets[row], weights)
        new._model, new.tasks_ = self._new_task_model(examples), np.array([0])
        return new

    def _new_task_model(self, examples: Examples) -> Model:
        if self._members:
            nets = [fit_alpha(m.model, m.learned, examples, self._noise) for m in self._members]
            return Average(tuple(nets), (1.0,) * len(nets))
        if self._error is None and is_regressor(self):
            raise InputError(
                "fit_new_task needs the validation error, which an earlier biaslearn did not keep "
                "for this method; fit the estimator again"
            )
        prior = adaptable(self._model, self._layout.judged, self._layout.n_tasks)
        prior = replace(prior, first=0, input_kinds=self._encoder.input_kinds).for_labels(
            examples.targets
        )
        rows = prior.new_task_rows(examples.inputs[examples.row])
        return prior.with_task(rows.fit(examples.targets, examples.weight, self._error or 1.0))

    def _warn_of_far_values(self, frame: pd.DataFrame, labels: pd.DataFrame) -> None:
        warn_of_far_values(frame.loc[:, frame.columns != self.task], "X")
        if is_regressor(self):
            warn_of_far_values(labels, "y")

    def _encode_new_task(self, labels: pd.Series) -> np.ndarray:
        return self._encode_targets(labels.to_frame())[0][:, 0]

    def _pinned(self) -> dict[str, Any]:
        pinned = dict(self.settings or {})
        if self.hidden is not None:
            widths = np.atleast_1d(self.hidden).tolist()
            pinned["hidden"] = [
                check_scalar(w, "hidden", numbers.Integral, min_val=1) for w in widths
            ]
        if self.extra_weight is not None:
            if self.main is None:
                raise InputError("extra_weight has no meaning without main")
            check_scalar(self.extra_weight, "extra_weight", numbers.Real, min_val=0)
            pinned["extra_weight"] = self.extra_weight
        if self.max_epochs is not None:
            check_scalar(self.max_epochs, "max_epochs", numbers.Integral, min_val=1)
        return pinned

    def _labels(self, y: Any) -> pd.DataFrame:
        if y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        labels = inputs.as_labels(y)
        if any(dtype.kind == "c" for dtype in labels.dtypes):
            raise InputError("Complex data not supported")
        if len(labels) and labels.isna().all().any():
            raise InputError("y has a column with no label: all of it is NaN")
        return labels.infer_objects()

    def _main_index(self) -> int | None:
        if self.main is None:
            return None
        if self.task is not None:
            raise InputError("main names a column of y, so it cannot be used with task")
        if self.main not in (tasks := self.tasks_.tolist()):
            raise InputError(f"main: {self.main!r} is none of the tasks {tasks[:10]}")
        return tasks.index(self.main)

    def _encoded(self, X: Any) -> tuple[np.ndarray, np.ndarray | None]:
        """The inputs, and in long form each row's task."""
        reader, position = self._reader, self._position
        frame = inputs.as_frame(X, position is not None)
        has_names = not isinstance(frame.columns, pd.RangeIndex)
        if has_names and hasattr(self, "feature_names_in_"):
            features = frame
            if position is not None and not self._is_new_task:
                frame, position = select(frame, [self.feature_names_in_[position]], reader.types), 0
        elif self._is_new_task and is_frame(X) and frame.shape[1] == self.n_features_in_ - 1:
            features = frame
        else:
            validate_data(self, frame, reset=False, skip_check_array=True)
            features = inputs.features_of(frame, position, is_frame(X))
            features = features.set_axis(list(reader.types), axis="columns")
        matrix = encode(reader.read(features), self._encoder)
        if position is None or self._is_new_task:
            return matrix, None
        return matrix, inputs.task_indices(frame.iloc[:, position], self.tasks_)

    def _outputs(self, X: Any) -> list[np.ndarray]:
        """For each column of the result, values [rows, 1] or probabilities [rows, classes]."""
        check_is_fitted(self)
        matrix, task_of_row = self._encoded(X)
        if task_of_row is None:
            return [predict_rows(self._model, matrix, task) for task in self._layout.judged]
        outputs = np.empty((len(matrix), self._layout.width))
        for task in np.unique(task_of_row).tolist():
            rows = task_of_row == task
            outputs[rows] = predict_rows(self._model, matrix[rows], task)
        return [outputs]

    def _shaped(self, columns: list[np.ndarray]) -> np.ndarray:
        return columns[0] if self._flat or self.main is not None else np.column_stack(columns)

    def _score(self, X: Any, y: Any, sample_weight: Any, metric: Any) -> float:
        """The mean over the predicted columns, each on its labelled rows."""
        predictions = pd.DataFrame(self.predict(X))
        labels = inputs.as_labels(y)
        if labels.shape[1] > predictions.shape[1]:
            labels = labels.iloc[:, self._layout.judged]
        scores = []
        for (_, truth), (_, found) in zip(labels.items(), predictions.items(), strict=True):
            if (known := truth.notna().to_numpy()).any():
                weights = None if sample_weight is None else np.asarray(sample_weight)[known]
                pair = (np.array(column[known].tolist()) for column in (truth, found))
                scores.append(metric(*pair, sample_weight=weights))
        return float(np.mean(scores))


def _residual_variance(
    examples: Examples, held_out: np.ndarray, member: Model | None = None
) -> float:
    """The mean squared error on validation rows; given nets, in the units that they trained in."""
    member = member and unprepared(member)
    scale = member.scale[examples.task] if isinstance(member, Nets) else 1
    return float(
        np.average(((held_out[:, 0] - examples.targets) / scale) ** 2, weights=examples.weights)
    )
