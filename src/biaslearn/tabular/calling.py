"""Fits a user's scikit-learn estimator as its documentation would have the user fit it."""

import inspect
from typing import Any

import numpy as np
import sklearn
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter


def fitted_clone(
    template: Any, inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray | None, seed: int
) -> Any:
    """A fitted clone, in which every `random_state` that was left open is `seed`."""
    estimator = sklearn.clone(template)
    unseeded = [
        key
        for key, value in estimator.get_params().items()
        if key.rpartition("__")[2] == "random_state" and value is None
    ]
    if unseeded:
        estimator.set_params(**dict.fromkeys(unseeded, seed))
    if hasattr(estimator, "__sklearn_tags__") and not get_tags(estimator).target_tags.single_output:
        targets = targets[:, None]
    # An estimator may write to its arguments, so it is given copies.
    weighing = {} if weights is None else {weight_keyword(estimator): weights.copy()}
    with sklearn.config_context(enable_metadata_routing=requests_metadata(estimator)):
        estimator.fit(inputs, targets.copy(), **weighing)
    return estimator


def requests_metadata(estimator: Any) -> bool:
    """Whether the user has called `set_fit_request`, or the like, on any part of it."""
    parts = [estimator, *estimator.get_params().values()]
    return any(hasattr(part, "_metadata_request") for part in parts)


def weight_keyword(estimator: Any) -> str:
    """The argument by which its `fit` takes weights; empty if there is none."""
    if not hasattr(estimator, "fit"):
        return ""
    if has_fit_parameter(estimator, "sample_weight") or requests_metadata(estimator):
        return "sample_weight"
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return (inner := weight_keyword(last)) and f"{name}__{inner}"
    arguments = inspect.signature(estimator.fit).parameters.values()
    if not any(argument.kind is argument.VAR_KEYWORD for argument in arguments):
        return ""
    # A wrapper, such as GridSearchCV, passes further arguments to the estimators that it holds.
    held = [value for key, value in estimator.get_params().items() if "__" not in key]
    keywords = {weight_keyword(one) for one in held if hasattr(one, "predict")}
    return keywords.pop() if len(keywords) == 1 else ""
