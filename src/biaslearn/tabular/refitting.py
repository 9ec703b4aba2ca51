"""The model of a user's own estimator, kept without pickle: as its training rows and a recipe.

It is fitted again when it first predicts. An estimator made only of scikit-learn's classes and
plain values is built from its recipe. Any other must be supplied by the user again.
"""

import contextlib
import dataclasses
import inspect
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from biaslearn import plugins
from biaslearn.errors import InputError, MethodFailedError
from biaslearn.messages import counted, shown
from biaslearn.tabular.models import parts_of

CHECKED_ROWS = 8
_MAX_CAUSE_LENGTH = 400
_ADVICE = "run compare again, or in Python pass the estimator in load_model(..., estimators=...)"
_CONTAINERS: dict[str, Any] = {"list": list, "tuple": tuple, "dict": dict, "array": np.array}
# The methods that set what `clone` keeps besides an estimator's parameters.
_SETTERS = ("set_output", "set_fit_request", "set_score_request")


@dataclass(frozen=True, eq=False)
class Refitted:
    """One fit of the estimator.

    Attributes:
        recipe: from `recipe_of`; None if the estimator cannot be built from plain values.
        task: of each row. With `indicators` tasks, each has a 0/1 column after the inputs.
        targets: values, or the indices of classes.
        shift, scale: [tasks], or one entry for all, which take outputs back to the target's units.
        check: the outputs for the first rows, as they were in training.
        labels: what the estimator is given for each class; if empty, the class's index.
        transform_output: scikit-learn's global setting of that name, as it was in training.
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
    labels: tuple[str | float, ...] = ()
    transform_output: str = "default"

    def predict(self, inputs: np.ndarray, task: int) -> np.ndarray:
        if not len(inputs):
            return np.zeros((0, max(self.classes, 1)))
        outputs = self._outputs(self.fitted, inputs, np.full(len(inputs), task))
        task = task if self.indicators else 0
        return self.shift[task] + self.scale[task] * outputs

    def checked(self) -> "Refitted":
        """Fit now, and note some outputs by which a later fit can be recognised."""
        outputs = self._first_outputs(self.fitted)
        if not np.isfinite(outputs).all():
            raise MethodFailedError(
                f"the estimator {shown(self.name)} predicts a missing or infinite value"
            )
        noted = dataclasses.replace(self, check=outputs)
        vars(noted)["fitted"] = self.fitted
        return noted

    @cached_property
    def fitted(self) -> Any:
        from biaslearn.tabular.calling import fitted_clone

        template, design = self._template(), self._design(self.inputs, self.task)
        targets = self._labels[self.targets.astype(int)] if self.classes else self.targets
        with self._calling(f"be fitted to {counted(len(targets), 'row')}"):
            estimator = fitted_clone(template, design, targets, self.weights, self.seed)
        if self.check is not None:
            tolerance = 1e-3 * (1 if self.classes else np.ptp(self.targets))
            if not np.allclose(self._first_outputs(estimator), self.check, 0, tolerance):
                self._report_change()
        return estimator

    @property
    def _labels(self) -> np.ndarray:
        return np.array(self.labels or range(self.classes))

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

    def _report_change(self) -> None:
        change = f"the estimator {shown(self.name)} does not predict as it did in training"
        if vars(self).get("supplied") is None and (lost := _removed_settings(self.recipe)):
            raise InputError(f"{change}: this scikit-learn has no {', '.join(lost)}; {_ADVICE}")
        warnings.warn(
            f"{change}: its settings or its library have changed, or it is random and has no seed",
            stacklevel=1,
        )

    @contextlib.contextmanager
    def _calling(self, purpose: str) -> Iterator[None]:
        """Run the user's code under training's settings. It may raise anything."""
        from sklearn import config_context

        try:
            with config_context(transform_output=self.transform_output):
                yield
        except Exception as error:
            cause = " ".join(f"{type(error).__name__}: {error}".split())[:_MAX_CAUSE_LENGTH]
            raise MethodFailedError(
                f"the estimator {shown(self.name)} could not {purpose} ({cause})"
            ) from None

    def _design(self, inputs: np.ndarray, task: np.ndarray) -> np.ndarray:
        return np.hstack([inputs, task[:, None] == np.arange(self.indicators)], dtype=float)

    def _first_outputs(self, estimator: Any) -> np.ndarray:
        return self._outputs(estimator, self.inputs[:CHECKED_ROWS], self.task[:CHECKED_ROWS])

    def _outputs(self, estimator: Any, inputs: np.ndarray, task: np.ndarray) -> np.ndarray:
        from biaslearn.algorithms.scikit import probabilities

        design = self._design(inputs, task)
        with self._calling("predict"):
            if not self.classes:
                return np.asarray(estimator.predict(design), float).reshape(len(design), 1)
            found, seen = np.zeros((len(design), self.classes)), np.unique(self.targets).astype(int)
            found[:, seen] = probabilities(estimator, design, self._labels[seen])
        # Half a row of each class keeps any from being impossible.
        return (len(self.targets) * found + 0.5) / (len(self.targets) + 0.5 * self.classes)


def supply(model: Any, estimators: Mapping[str, Any]) -> None:
    """Give the parts of a model the estimators that they are named for."""
    for part in refitted_parts(model):
        vars(part)["supplied"] = estimators.get(part.name)


def refitted_parts(model: Any) -> Iterator[Refitted]:
    return (part for part in parts_of(model) if isinstance(part, Refitted))


class _NotPlainError(Exception):
    """A value has no recipe."""


def recipe_of(estimator: Any) -> Any:
    """Nested tuples of plain values, from which `built` makes what `clone` would; or None.

    Each tuple starts with the name of a container, of a class or of one of `_SETTERS`.
    """
    try:
        return _described(estimator)
    except _NotPlainError:
        return None


def _described(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or type(value) in (bool, int, float, str):
        return value
    if type(value) in (list, tuple):
        return type(value).__name__, *map(_described, value)
    if type(value) is dict:
        return "dict", *map(_described, value.items())
    if type(value) is np.ndarray:
        return "array", *map(_described, value.tolist())
    if _known_classes().get(type(value).__name__) is not type(value):
        raise _NotPlainError
    return _described_estimator(value)


def _described_estimator(value: Any) -> Any:
    # A default that is a function or a type has no recipe, and needs none.
    parameters = [
        (key, one)
        for key, one in value.get_params(deep=False).items()
        if key != "memory" and not (callable(one) and one is _defaults(value.__class__)[key])
    ]
    recipe = type(value).__name__, *map(_described, parameters)
    for setter, arguments in _setter_calls(value).items():
        recipe = setter, recipe, _described(arguments)
    return recipe


def _setter_calls(estimator: Any) -> dict[str, dict[str, Any]]:
    """The arguments that the user gave to each of `_SETTERS`."""
    requests = getattr(estimator, "_metadata_request", None)
    arguments = (
        getattr(estimator, "_sklearn_output_config", {}),
        requests.fit.requests if requests else {},
        requests.score.requests if requests else {},
    )
    return {setter: one for setter, one in zip(_SETTERS, arguments, strict=True) if one}


def built(recipe: Any) -> Any:
    """The estimator of a recipe, less any setting that this scikit-learn no longer has."""
    from sklearn import config_context

    if not isinstance(recipe, tuple):
        return recipe
    kind, parts = recipe[0], [built(part) for part in recipe[1:]]
    try:
        if kind in _CONTAINERS:
            return _CONTAINERS[kind](parts)
        if kind in _SETTERS:
            with config_context(enable_metadata_routing=True):
                return getattr(parts[0], kind)(**parts[1])
        cls = _known_classes()[kind]
        return cls(**_accepted(cls, dict(parts)))
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"this scikit-learn cannot build the model's {shown(kind)} ({error!r}); {_ADVICE}"
        ) from None


def _accepted(cls: type, parameters: dict[str, Any]) -> dict[str, Any]:
    if "penalty" in parameters and "penalty" not in _defaults(cls):
        # Version 1.10 removed this parameter from LogisticRegression, in favour of two others.
        successors = {"l1": {"l1_ratio": 1.0}, "l2": {"l1_ratio": 0.0}, None: {"C": np.inf}}
        parameters = parameters | successors.get(parameters["penalty"], {})
    # A pipeline's `memory` is a folder of pickles, so it is never stored or obeyed.
    return {
        key: value
        for key, value in parameters.items()
        if key in _defaults(cls) and key != "memory" and not _is_placeholder(key, value)
    }


def _is_placeholder(key: str, value: Any) -> bool:
    """scikit-learn gives these defaults to a parameter that it is about to remove or change."""
    return isinstance(value, str) and value in ("deprecated", "warn") and key != "handle_unknown"


def _removed_settings(recipe: Any) -> list[str]:
    """Those that a recipe gives a value and this scikit-learn lacks, each as `Class(key=...)`."""
    if not isinstance(recipe, tuple):
        return []
    removed = [setting for part in recipe[1:] for setting in _removed_settings(part)]
    if cls := _known_classes().get(recipe[0]):
        removed += [
            f"{recipe[0]}({key}=...)"
            for _, key, value in recipe[1:]
            if key not in _defaults(cls) and value is not None and not _is_placeholder(key, value)
        ]
    return removed


@cache
def _defaults(cls: Any) -> dict[str, Any]:
    return {key: one.default for key, one in inspect.signature(cls).parameters.items()}


@cache
def _known_classes() -> dict[str, type]:
    """A fixed table, so that no file can cause an import of its own choosing."""
    from sklearn.utils import all_estimators

    # The vectorisers of text can be told to open files, and a FrozenEstimator is already fitted.
    return {
        name: cls
        for name, cls in all_estimators()
        if not name.endswith("Vectorizer") and name != "FrozenEstimator"
    }
