"""Ensemble selection (Caruana, Niculescu-Mizil, Crew and Ksikes) over stored predictions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from biaslearn.algorithms.ensembles.calibration import Calibration
from biaslearn.algorithms.ensembles.climbing import Guards, Scorer, weigh
from biaslearn.algorithms.ensembles.metrics import OF_CLASSES, OF_VALUES, LibraryMetric
from biaslearn.errors import InputError

OwnLoss = Callable[[np.ndarray, np.ndarray], float]
_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class Selection:
    """A weighted mean of some of a library's models.

    Attributes:
        weights: one for each model of the library; they sum to one.
        score: the metric on the rows that made the selection, which flatter it.

    Example:
        >>> selection = select_ensemble([[1, 3, 5], [3, 5, 7], [9, 0, 9]], targets=[2, 4, 6])
        >>> selection.members
        array([0, 1])
        >>> selection.predict([[10], [20], [99]])
        array([15.])
    """

    weights: np.ndarray
    score: float
    _calibration: Calibration | None
    _classes: int

    @property
    def members(self) -> np.ndarray:
        """The indices of the models that have any weight."""
        return np.flatnonzero(self.weights)

    def predict(self, predictions: ArrayLike) -> np.ndarray:
        """Combine predictions for new rows, of the whole library or of the members in order."""
        library, members = _as_library(predictions), self.members
        if len(library) == len(self.weights):
            library = library[members]
        elif len(library) != len(members):
            raise InputError(
                f"predictions: there are {len(library)} models, but the library has "
                f"{len(self.weights)} and the ensemble {len(members)}"
            )
        _check_finite(library)
        as_pairs = library.shape[2:] == (2,)
        if self._classes:
            library = _as_probabilities(library)
        if library.shape[2:] != ((self._classes,) if self._classes > 2 else ()):
            raise InputError("predictions: the classes are not those that the selection saw")
        if self._calibration is not None:
            library = self._calibration.of(members).apply(library)
        found = np.tensordot(self.weights[members], library, 1)
        found = found.clip(0, 1) if self._classes else found
        return np.column_stack([1 - found, found]) if as_pairs else found


def select_ensemble(
    predictions: ArrayLike,
    targets: ArrayLike,
    metric: str | OwnLoss = "squared_error",
    *,
    keep: float = Guards.keep,
    sorted_start: int = Guards.sorted_start,
    replacement: bool = Guards.replacement,
    calibrate: bool = True,
    bags: int = Guards.bags,
    bag_share: float = Guards.bag_share,
    steps: int = Guards.steps,
    seed: int = 0,
) -> Selection:
    """Build an ensemble by adding, one at a time, the model that helps the metric most.

    Args:
        predictions: for rows that no model trained on. [models, rows] of values or of the
            probability of class 1, [models, rows, classes], or a DataFrame with a column a model.
        targets: each row's value, or its class counting from 0.
        metric: a name, or a function of (targets, one prediction) that is lower when better.
        keep: the share of the library that is left after pruning its worst models.
        sorted_start: start from the best N models, for the best N up to this.
        replacement: whether a model may be added more than once.
        calibrate: whether to Platt-scale each model first. Values are never scaled.
        bags, bag_share: average this many selections, each from this share of the models.
        steps: the most models that one selection adds to its start.
        seed: of the bags.

    Example:
        >>> too_low, too_high, wild = [1, 3, 5], [3, 5, 7], [9, 0, 9]
        >>> select_ensemble([too_low, too_high, wild], targets=[2, 4, 6]).weights
        array([0.5, 0.5, 0. ])
    """
    guards = Guards(
        keep, sorted_start, bool(replacement), bags=bags, bag_share=bag_share, steps=steps
    )
    library, labels = _as_library(predictions), _as_numbers(targets, "targets")
    _check_finite(library)
    if labels.shape != library.shape[1:2]:
        raise InputError(
            f"predictions of shape {library.shape} do not match targets of shape {labels.shape}: "
            "give [models, rows] and [rows]"
        )
    if len(labels) < 2 or not np.isfinite(labels).all():
        raise InputError("targets: it takes two rows or more, and none may be missing or infinite")
    are_classes = library.ndim == 3 or (
        np.isin(labels, (0, 1)).all() and (metric not in _named(OF_VALUES) or _are_shares(library))
    )
    classes = (library.shape[2] if library.ndim == 3 else 2) if are_classes else 0
    if classes:
        library = _as_probabilities(library)
        if not np.isin(labels, np.arange(classes)).all():
            raise InputError(f"targets: classes must be numbered from 0 to {classes - 1}")
        if np.ptp(labels) == 0:
            raise InputError("targets: all rows are of one class, so models cannot be told apart")
    return select(
        library, labels, classes, metric_of(metric, classes), guards, calibrate=calibrate, seed=seed
    )


def select(
    library: np.ndarray,
    targets: np.ndarray,
    classes: int,
    metric: LibraryMetric,
    guards: Guards,
    calibrate: bool,
    seed: int,
) -> Selection:
    """`select_ensemble` for checked arrays, shaped for the metrics. Values have 0 classes."""
    calibration = Calibration.fit(library, targets) if calibrate and classes else None
    if calibration is not None:
        library = calibration.apply(library)
    weights = weigh(library, scorer_of(metric, targets), guards, np.random.default_rng(seed))
    [score] = metric.score(targets, np.tensordot(weights, library, 1)[None])
    return Selection(weights, float(score), calibration, classes)


def scorer_of(metric: LibraryMetric, targets: np.ndarray) -> Scorer:
    return Scorer(partial(metric.loss, targets), partial(OF_VALUES["squared_error"].loss, targets))


def metric_of(metric: str | OwnLoss, classes: int) -> LibraryMetric:
    if callable(metric):
        return LibraryMetric("your own loss", partial(_one_at_a_time, metric))
    known = _named(OF_CLASSES if classes else OF_VALUES)
    if metric not in known:
        kind = "classes" if classes else "values (classes are numbered from 0)"
        raise InputError(f"metric: {metric!r} is none of those for {kind}: {', '.join(known)}")
    return known[metric]


def _named(metrics: dict[str, LibraryMetric]) -> dict[str, LibraryMetric]:
    """The metrics under their own names as well as their aliases."""
    return {metric.name: metric for metric in metrics.values()} | metrics


def _one_at_a_time(loss: OwnLoss, targets: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    losses = np.array([loss(targets, one) for one in predictions], float)
    if losses.ndim != 1 or np.isnan(losses).any():
        raise InputError("metric: the function must return one number, and never NaN")
    return losses


def _as_numbers(values: Any, name: str) -> np.ndarray:
    try:
        return np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: must be an array of numbers ({error})") from None


def _as_library(predictions: Any) -> np.ndarray:
    library = _as_numbers(predictions, "predictions")
    if library.ndim not in (2, 3) or not library.size:
        raise InputError(
            f"predictions: must be [models, rows] or [models, rows, classes], not {library.shape}"
        )
    return np.ascontiguousarray(library.T if hasattr(predictions, "columns") else library)


def _check_finite(library: np.ndarray) -> None:
    if not (finite := np.isfinite(library)).all():
        model, row, *_ = np.argwhere(~finite)[0]
        raise InputError(f"predictions: model {model}, row {row} is missing or infinite")


def _are_shares(library: np.ndarray) -> bool:
    return bool(library.min() >= -_ROUNDING and library.max() <= 1 + _ROUNDING)


def _as_probabilities(library: np.ndarray) -> np.ndarray:
    if not _are_shares(library) or (library.ndim == 3 and np.abs(library.sum(2) - 1).max() > 0.02):
        raise InputError(
            "predictions: probabilities must lie between 0 and 1, and sum to 1 over the classes; "
            "pass other scores through a sigmoid first"
        )
    return (library[..., 1] if library.shape[2:] == (2,) else library).clip(0, 1)
