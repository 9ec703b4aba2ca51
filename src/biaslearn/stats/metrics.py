"""What each metric is called, and which way is better.

Each is computed where it is needed, since a sum over rows and a library of models need different
code. All of that code takes its names from here.
"""

from dataclasses import dataclass

_LOWER_IS_BETTER = {
    "rmse": "RMSE",
    "mse": "mean squared error",
    "mae": "mean absolute error",
    "nrmse": "normalised RMSE",
    "nmse": "squared error / variance",
    "poisson_deviance": "Poisson deviance",
    "error_rate": "error rate",
    "one_minus_auc": "1 − AUC",
    "log_loss": "log loss",
    "brier": "Brier score",
    "relative_loss": "relative loss",
    "calibration": "calibration",
}
_HIGHER_IS_BETTER = {
    "r2": "R²",
    "auc": "AUC",
    "accuracy": "accuracy",
    "f_score": "F-score",
    "lift": "lift",
    "average_precision": "average precision",
    "break_even": "break-even point",
}
TITLES = _LOWER_IS_BETTER | _HIGHER_IS_BETTER
# Ensemble selection accepts these names too, and its study stores them.
ALIASES = {
    "squared_error": "rmse",
    "absolute_error": "mae",
    "roc_area": "auc",
    "cross_entropy": "log_loss",
}


@dataclass(frozen=True)
class NamedMetric:
    """The base of every metric. One with a name that is not listed here is a loss."""

    name: str

    @property
    def title(self) -> str:
        return TITLES.get(self.name, self.name)

    @property
    def higher_is_better(self) -> bool:
        return self.name in _HIGHER_IS_BETTER

    @property
    def sign(self) -> int:
        """The factor that makes a score lower when it is better."""
        return -1 if self.higher_is_better else 1
