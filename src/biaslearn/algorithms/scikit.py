"""What differs between scikit-learn's estimators, or between its versions, in one form."""

import contextlib
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import expit, softmax
from sklearn.exceptions import ConvergenceWarning


def probabilities(model: Any, inputs: Any, classes: np.ndarray) -> np.ndarray:
    """[rows, classes] from any classifier, even one that has seen only some of the classes."""
    known = np.ravel(getattr(model, "classes_", np.sort(classes)))
    scores_pairs = getattr(model, "decision_function_shape", "") == "ovo" and len(known) > 2
    found = None
    if hasattr(model, "predict_proba"):
        found = np.asarray(model.predict_proba(inputs), np.float64)
        found = found[0] if found.ndim == 3 else found  # A model of many outputs gives a list.
    elif hasattr(model, "decision_function") and not scores_pairs:
        scores = np.asarray(model.decision_function(inputs), np.float64)
        found = expit(np.outer(scores, [-1, 1])) if scores.ndim == 1 else softmax(scores, axis=1)
    if found is None or found.shape[1] != len(known):
        found = np.reshape(model.predict(inputs), (-1, 1)) == known
    return found @ (known[:, None] == classes).astype(np.float64)


def with_penalty(model: Any, strength: float) -> Any:
    """Set a logistic regression's penalty. Version 1.10 calls it `alpha`, and deprecates `C`."""
    if "alpha" in model.get_params():
        return model.set_params(alpha=strength)
    return model.set_params(C=1 / strength)


@contextlib.contextmanager
def unconverged_allowed() -> Iterator[None]:
    """For models that need not be good, since a selection will judge them."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield
