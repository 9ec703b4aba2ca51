"""The model of a user's own estimator, kept without pickle: as its training rows and its name.

It is fitted again when it first predicts. An estimator made only of scikit-learn's classes and
plain values is built from its stored parameters. Any other must be supplied by the user again.
"""

import dataclasses
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from biaslearn import plugins
from biaslearn.errors import InputError
from biaslearn.messages import shown

CHECKED_ROWS = 8
_CONFIG_KEYS = ("transform_output", "enable_metadata_routing")


@dataclass(frozen=True, eq=False)
class Refitted:
    """One fit of the estimator.

    Attributes:
        recipe: from `recipe_of`; None if the estimator cannot be built from plain values.
        task: of each row. With `indicators` tasks, each has a 0/1 column after the inputs.
        shift, scale: [tasks], or one entry for all, which take outputs back to the target's units.
        check: the outputs for the first rows, as they were in training.
    """

    name: str
    recipe: Any
    seed: int
    classes: int
    inputs: np.ndarray
    task: np.ndarray
    indicators: int
    targets: np.ndarray
    weights: np.ndarray | None
    shift: np.ndarray
    scale: np.ndarray
    check: np.ndarray | None = None

    def predict(self, inputs: np.ndarray, task: int) -> np.ndarray:
        if not len(inputs):
            return np.zeros((0, max(self.classes, 1)))
        outputs = self._outputs(self.fitted, inputs, np.full(len(inputs), task))
        task = task if self.indicators else 0
        return self.shift[task] + self.scale[task] * outputs

    def checked(self) -> "Refitted":
        """Fit now, and note some outputs by which a later fit can be recognised."""
        noted = dataclasses.replace(self, check=self._first_outputs(self.fitted))
        vars(noted)["fitted"] = self.fitted
        return noted

    @cached_property
    def fitted(self) -> Any:
        from sklearn.base import clone

        estimator = clone(self._template())
        unseeded = [
            key
            for key, value in estimator.get_params().items()
            if key.rpartition("__")[2] == "random_state" and value is None
        ]
        estimator.set_params(**dict.fromkeys(unseeded, self.seed))
        weighing = {} if self.weights is None else {weight_keyword(estimator): self.weights}
        targets = self.targets.astype(int) if self.classes else self.targets
        estimator.fit(self._design(self.inputs, self.task), targets, **weighing)
        if self.check is not None:
            tolerance = 1e-3 * (np.ptp(self.targets) if not self.classes else 1)
            if not np.allclose(self._first_outputs(estimator), self.check, 0, tolerance):
                warnings.warn(
                    f"the estimator {shown(self.name)} does not predict as it did in training: its "
                    "settings or its library have changed, or it is random and has no seed",
                    stacklevel=1,
                )
        return estimator

    def _template(self) -> Any:
        if (supplied := vars(self).get("supplied")) is not None:
            return supplied
        if self.recipe is not None:
            return built(self.recipe)
        if self.name not in (loaded := plugins.plugin_estimators()):
            raise InputError(
                f"the model uses your own estimator {shown(self.name)}, whose code it does not "
                "hold; give --plugin FILE again, or in Python load_model(..., estimators=...)"
            )
        return loaded[self.name].estimator

    def _design(self, inputs: np.ndarray, task: np.ndarray) -> np.ndarray:
        return np.hstack([inputs, task[:, None] == np.arange(self.indicators)], dtype=float)

    def _first_outputs(self, estimator: Any) -> np.ndarray:
        return self._outputs(estimator, self.inputs[:CHECKED_ROWS], self.task[:CHECKED_ROWS])

    def _outputs(self, estimator: Any, inputs: np.ndarray, task: np.ndarray) -> np.ndarray:
        design = self._design(inputs, task)
        if not self.classes:
            return np.reshape(estimator.predict(design), (-1, 1))
        found, seen = np.zeros((len(design), self.classes)), np.unique(self.targets).astype(int)
        found[:, seen] = _probabilities(estimator, design, seen)
        # Half a row of each class keeps any from being impossible.
        return (len(self.targets) * found + 0.5) / (len(self.targets) + 0.5 * self.classes)


def _probabilities(estimator: Any, design: np.ndarray, classes: np.ndarray) -> np.ndarray:
    from scipy.special import softmax

    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(design)
    if not hasattr(estimator, "decision_function"):
        return estimator.predict(design)[:, None] == classes
    scores = estimator.decision_function(design)
    return softmax(np.column_stack([0 * scores, scores]) if scores.ndim == 1 else scores, axis=1)


def current_config() -> tuple[tuple[str, Any], ...]:
    """Those of scikit-learn's global settings that change what an estimator does."""
    from sklearn import get_config

    return tuple((key, get_config()[key]) for key in _CONFIG_KEYS)


def weight_keyword(estimator: Any) -> str:
    """The argument by which its `fit` takes weights; empty if there is none."""
    from sklearn.pipeline import Pipeline
    from sklearn.utils.validation import has_fit_parameter

    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return (inner := weight_keyword(last)) and f"{name}__{inner}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else ""


def supply(model: Any, estimators: Mapping[str, Any]) -> None:
    """Give the parts of a model that was just opened the estimators that they are named for."""
    for part in refitted_parts(model):
        vars(part)["supplied"] = estimators.get(part.name)


def refitted_parts(model: Any) -> Iterator[Refitted]:
    if isinstance(model, Refitted):
        yield model
    elif isinstance(model, tuple):
        for item in model:
            yield from refitted_parts(item)
    elif dataclasses.is_dataclass(model):
        yield from refitted_parts(tuple(vars(model).values()))


@cache
def _known_classes() -> dict[str, type]:
    """A fixed table, so that no file can cause an import of its own choosing."""
    from sklearn.utils import all_estimators

    # The vectorisers of text can be told to open files.
    return {name: cls for name, cls in all_estimators() if not name.endswith("Vectorizer")}


def _is_scikit_learns(cls: type) -> bool:
    return cls.__module__.startswith("sklearn.") and _known_classes().get(cls.__name__) is cls


def recipe_of(estimator: Any) -> Any:
    """Nested tuples of plain values, from which `built` makes the same estimator; or None."""

    def describe(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if value is None or type(value) in (bool, int, float, str):
            return value
        if type(value) in (list, tuple):
            return type(value).__name__, *map(describe, value)
        if type(value) is dict:
            return "dict", *map(describe, value.items())
        if type(value) is np.ndarray:
            return "array", *map(describe, value.tolist())
        if not _is_scikit_learns(type(value)):
            raise TypeError
        # A pipeline's cache is a folder of pickles, so its place is never stored or obeyed.
        parameters = value.get_params(deep=False).items()
        return type(value).__name__, *(describe(one) for one in parameters if one[0] != "memory")

    try:
        return describe(estimator)
    except TypeError:
        return None


def built(recipe: Any) -> Any:
    if not isinstance(recipe, tuple):
        return recipe
    kind, parts = recipe[0], [built(part) for part in recipe[1:]]
    containers: dict[str, Any] = {"list": list, "tuple": tuple, "dict": dict, "array": np.array}
    if kind in containers:
        return containers[kind](parts)
    try:
        return _known_classes()[kind](**{key: value for key, value in parts if key != "memory"})
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"this scikit-learn cannot build the model's {shown(kind)} ({error!r}); run compare "
            "again, or in Python pass it in load_model(..., estimators=...)"
        ) from None
