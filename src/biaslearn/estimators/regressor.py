"""Multi-task regression."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from biaslearn.errors import InputError
from biaslearn.estimators.base import MultiTaskEstimator


class MultiTaskRegressor(RegressorMixin, MultiTaskEstimator):
    __doc__ = MultiTaskEstimator.__doc__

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
