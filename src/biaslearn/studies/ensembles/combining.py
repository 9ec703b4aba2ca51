"""Every way that the study combines a library. Test labels never enter here."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

from biaslearn.algorithms.ensembles.calibration import Calibration
from biaslearn.algorithms.ensembles.climbing import Guards
from biaslearn.algorithms.ensembles.library import unconverged_allowed
from biaslearn.algorithms.ensembles.metrics import OF_CLASSES
from biaslearn.algorithms.ensembles.selection import scorer_of, select
from biaslearn.algorithms.logistic import with_penalty

# The guards of each variant, and whether it calibrates.
VARIANTS = {
    "selection": (Guards(), True),
    "no_pruning": (replace(Guards(), keep=1), True),
    "no_sorted_start": (replace(Guards(), sorted_start=1), True),
    "no_replacement": (replace(Guards(), replacement=False), True),
    "no_calibration": (Guards(), False),
    "no_bagging": (replace(Guards(), bags=1), True),
    "no_guards": (Guards(keep=1, sorted_start=1, replacement=False, bags=1), False),
}


def combined(
    validation: np.ndarray, labels: np.ndarray, new: np.ndarray, seed: int
) -> Iterator[tuple[str, str, np.ndarray]]:
    """Each method, each metric, and its probabilities for the new rows.

    The baselines get the calibrated library too, so that only the combining differs.
    """
    calibration = Calibration.fit(validation, labels)
    scaled, scaled_new = calibration.apply(validation), calibration.apply(new)
    likelihoods = -len(labels) * OF_CLASSES["cross_entropy"].score(labels, scaled)
    for_any_metric = {
        "average": scaled_new.mean(axis=0),
        "bayesian_average": softmax(likelihoods) @ scaled_new,
        **_stacked(scaled, labels, scaled_new),
    }
    shuffled = np.random.default_rng(seed).permutation(labels)
    for name, metric in OF_CLASSES.items():
        for method, (guards, calibrates) in VARIANTS.items():
            seen, unseen = (scaled, scaled_new) if calibrates else (validation, new)
            selection = select(seen, labels, 2, metric, guards, calibrate=False, seed=seed)
            yield method, name, selection.predict(unseen)
        yield "best", name, scaled_new[scorer_of(metric, labels).best(scaled)[0]]
        blind = select(scaled, shuffled, 2, metric, Guards(), calibrate=False, seed=seed)
        yield "shuffled", name, blind.predict(scaled_new)
        yield from ((method, name, found) for method, found in for_any_metric.items())


def _stacked(validation: np.ndarray, labels: np.ndarray, new: np.ndarray) -> dict[str, np.ndarray]:
    """Logistic regression on the models' probabilities: nearly unpenalised, and tuned."""
    stackers = {
        "stacking": with_penalty(LogisticRegression(solver="newton-cholesky"), 1e-6),
        "tuned_stacking": GridSearchCV(
            LogisticRegression(solver="newton-cholesky"),
            {"C": [0.01, 0.03, 0.1, 0.3, 1, 3, 10]},
            scoring="neg_log_loss",
            cv=min(4, np.bincount(labels).min()),
        ),
    }
    with unconverged_allowed():
        return {
            name: stacker.fit(validation.T, labels).predict_proba(new.T)[:, 1]
            for name, stacker in stackers.items()
        }
