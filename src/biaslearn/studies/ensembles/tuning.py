"""The protocol `tuned`: every way of combining chooses its setting by the same cross-validation."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logit, softmax
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from biaslearn.algorithms.ensembles.climbing import Guards
from biaslearn.algorithms.ensembles.metrics import OF_CLASSES
from biaslearn.algorithms.ensembles.selection import select
from biaslearn.algorithms.scikit import unconverged_allowed, with_penalty

# From a library's predictions, their labels, its predictions for new rows, and a grid of settings:
# the probabilities of the new rows under each setting.
Combiner = Callable[[np.ndarray, np.ndarray, np.ndarray, Any], Iterator[np.ndarray]]
_ERROR = OF_CLASSES["squared_error"]
_COMPONENTS = 40
# Tuning uses this many bags, which rank the settings at a quarter of the cost of the full number.
_TUNING_BAGS = 5


def _selected(seen: np.ndarray, labels: np.ndarray, new: np.ndarray, grid: Any) -> Iterator[Any]:
    for full in grid:
        guards = replace(full, bags=min(full.bags, _TUNING_BAGS))
        yield select(seen, labels, 2, _ERROR, guards, calibrate=False, seed=0).predict(new)


def _averaged(seen: np.ndarray, labels: np.ndarray, new: np.ndarray, counts: Any) -> Iterator[Any]:
    ranked = new[_ERROR.score(labels, seen).argsort(kind="stable")]
    for count in counts:
        yield ranked[:count].mean(axis=0)


def bayesian_averages(
    seen: np.ndarray, labels: np.ndarray, new: np.ndarray, temperatures: Any
) -> Iterator[np.ndarray]:
    likelihoods = -len(labels) * OF_CLASSES["cross_entropy"].score(labels, seen)
    for temperature in temperatures:
        yield softmax(likelihoods / temperature) @ new


def _stacked(seen: np.ndarray, labels: np.ndarray, new: np.ndarray, grid: Any) -> Iterator[Any]:
    """Ridge logistic regression on the principal components of the models' log odds."""
    known, unknown = (logit(part.T.clip(1e-3, 1 - 1e-3)) for part in (seen, new))
    components = PCA(min(_COMPONENTS, *known.shape), svd_solver="randomized", random_state=0)
    known, unknown = components.fit_transform(known), components.transform(unknown)
    stacker = LogisticRegression(solver="newton-cholesky", warm_start=True)
    for strength in grid:
        with unconverged_allowed():
            with_penalty(stacker, strength).fit(known, labels)
        yield stacker.predict_proba(unknown)[:, 1]


class TunedCombiner(NamedTuple):
    """A way of combining, and its settings by name."""

    combine: Combiner
    grid: dict[str, Any]


TUNED_COMBINERS = {
    "tuned_selection": TunedCombiner(
        _selected,
        {
            f"keep {keep:g}, bags {bags}": Guards(keep=keep, bags=bags)
            for keep, bags in product((0.04, 0.25, 0.5), (Guards.bags, 1))
        },
    ),
    "tuned_average": TunedCombiner(
        _averaged, {f"best {n}": n for n in (1, 3, 10, 30, 100, 250, 1000)}
    ),
    "tuned_bayesian_average": TunedCombiner(
        bayesian_averages, {f"temperature {heat:g}": heat for heat in (0.5, 1, 2, 4, 8, 16, 64)}
    ),
    "tuned_stacking": TunedCombiner(
        _stacked, {f"penalty {size}": size for size in (10_000, 3000, 1000, 300, 100, 30, 10)}
    ),
}


def cross_validated(seen: np.ndarray, labels: np.ndarray, folds: int) -> list[dict[str, Any]]:
    """Each arm's RMS error under each setting, over folds of the selection rows."""
    # Rows that all models score alike may be one person seen twice, so they stay together.
    alike = np.unique(seen.mean(axis=0).round(10), return_inverse=True)[1]
    splitter = GroupKFold(min(folds, alike.max() + 1), shuffle=True, random_state=0)
    splits, rows = list(splitter.split(labels, labels, alike)), []
    for arm, (combine, grid) in TUNED_COMBINERS.items():
        found = np.empty((len(grid), len(labels)))
        for train, test in splits:
            if np.ptp(labels[train]) == 0:
                found[:, test] = labels[train[0]]
            else:
                known, new = seen.take(train, axis=1), seen.take(test, axis=1)
                found[:, test] = list(combine(known, labels[train], new, grid.values()))
        errors = _ERROR.score(labels, found)
        rows += [
            {"method": arm, "setting": one, "error": errors[n], "chosen": n == errors.argmin()}
            for n, one in enumerate(grid)
        ]
    return rows
