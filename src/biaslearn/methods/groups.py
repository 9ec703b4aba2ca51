"""For methods that train groups of tasks in runs of their own, and then join the results."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from biaslearn.methods.base import Trial
from biaslearn.training.runs import Fit


def has_validation(trial: Trial) -> np.ndarray:
    return np.array([not np.isnan(task.targets).all() for task in trial.validation])


def _stop_weights(trial: Trial) -> np.ndarray:
    return has_validation(trial) * np.asarray(
        1.0 if trial.stop_weights is None else trial.stop_weights
    )


def restricted(trial: Trial, members: np.ndarray) -> Trial:
    """The other tasks stay, with no weight, so that one compiled program serves every group."""
    weights = 1 / len(members) if trial.task_weights is None else np.asarray(trial.task_weights)
    stop = _stop_weights(trial) * members
    return replace(
        trial,
        task_weights=(weights * members).tolist(),
        stop_weights=(stop if stop.any() else 1.0 * members).tolist(),
    )


def joined(trial: Trial, fits: Sequence[Fit], group_of: np.ndarray) -> Fit:
    """Each task as its group's run left it. `learned["group"]` says which group that is."""
    weights, error, loss = (
        np.stack([getattr(fits[group], name)[task] for task, group in enumerate(group_of)])
        for name in ("weights", "error", "loss")
    )
    used = [fits[group] for group in np.unique(group_of)]
    status = min((fit.status for fit in used), key=["diverged", "capped", "stopped"].index)
    shares = _stop_weights(trial) / (_stop_weights(trial).sum() or 1)
    score = (np.inf, np.inf) if status == "diverged" else (error @ shares, loss @ shares)
    best_epoch, epochs = max(fit.best_epoch for fit in used), max(fit.epochs for fit in used)
    return Fit(weights, {"group": group_of}, error, loss, score, best_epoch, epochs, status)
