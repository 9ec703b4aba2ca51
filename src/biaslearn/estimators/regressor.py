"""Multi-task regression."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from biaslearn.errors import InputError
from biaslearn.estimators.base import MultiTaskEstimator


class MultiTaskRegressor(RegressorMixin, MultiTaskEstimator):
    """Related regressions, learned together.

    Tasks are named by a column of X (long form), or are the columns of y (wide form). NaN in y is a
    missing label. Every setting that is not given is chosen on validation rows, as in `compare`.

    Args:
        method: a way of sharing, or any other method of `biaslearn compare`.
        task: the name or position of the column of X that holds each row's task.
        hidden: the widths of the hidden layers; `()` for a linear model.
        settings: those of the method to fix, such as `{"d": 2, "lambda": 0.01}`.
        main: the column of y that alone is tuned for and predicted; the others only help it.
        extra_weight: the weight of the other tasks together, beside the main one.
        max_epochs: by default, it suits the size of the data.
        random_state: of the validation folds and the nets' starts.

    Attributes:
        tasks_: the tasks' labels, or the names or positions of y's columns.
        settings_: all settings, as given or chosen.

    Example:
        >>> import numpy as np, pandas as pd
        >>> X = pd.DataFrame({"site": list("abc") * 20, "dose": np.linspace(0, 1, 60)})
        >>> y = 10 * X.dose + X.site.map({"a": 0, "b": 5, "c": 9})
        >>> model = MultiTaskRegressor("mixed_model", task="site").fit(X, y)
        >>> model.predict(pd.DataFrame({"site": ["a", "b"], "dose": 0.5})).round()
        array([ 5., 10.])
    """

    def _encode_targets(self, labels: pd.DataFrame) -> tuple[np.ndarray, list[int]]:
        targets = labels.to_numpy(np.float64, na_value=np.nan)
        if np.isinf(targets).any():
            raise InputError("y contains infinity; use NaN for a missing label")
        return targets, [0] * labels.shape[1]

    def predict(self, X: Any) -> np.ndarray:
        """One value for each row; in wide form with no main task, one column for each task."""
        return self._shaped([outputs[:, 0] for outputs in self._outputs(X)])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² on the labelled rows, averaged over the predicted columns."""
        return self._score(X, y, sample_weight, r2_score)
