"""Every way that the study combines a library. Test labels never enter here."""

from collections.abc import Iterator, Mapping
from functools import cache

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

from biaslearn.algorithms.ensembles.calibration import Calibration
from biaslearn.algorithms.ensembles.climbing import Guards
from biaslearn.algorithms.ensembles.metrics import OF_CLASSES
from biaslearn.algorithms.ensembles.selection import scorer_of, select
from biaslearn.algorithms.scikit import unconverged_allowed, with_penalty
from biaslearn.studies.ensembles.tuning import TUNED_COMBINERS, bayesian_averages


def variants(bags: int) -> dict[str, tuple[Guards, bool]]:
    """The guards of each variant of selection, and whether it calibrates.

    Those that lack one of the first four guards have this many bags.
    """
    return {
        "selection": (Guards(), True),
        "no_pruning": (Guards(bags=bags, keep=1), True),
        "no_sorted_start": (Guards(bags=bags, sorted_start=1), True),
        "no_replacement": (Guards(bags=bags, replacement=False), True),
        "no_calibration": (Guards(bags=bags), False),
        "no_bagging": (Guards(bags=1), True),
        "no_guards": (Guards(keep=1, sorted_start=1, replacement=False, bags=1), False),
    }


def combined(
    validation: np.ndarray,
    labels: np.ndarray,
    new: np.ndarray,
    seed: int,
    tuned: Mapping[str, str] | None,
) -> Iterator[tuple[str, str, np.ndarray]]:
    """Each method, each metric, and its probabilities for the new rows.

    The baselines get the calibrated library too, so that only the combining differs. `tuned` has
    the name of a setting for each of `TUNED_COMBINERS`, or is None without `protocols`.
    """
    calibration = Calibration.fit(validation, labels)
    scaled, scaled_new = calibration.apply(validation), calibration.apply(new)
    for_any_metric = {
        "average": scaled_new.mean(axis=0),
        "bayesian_average": next(bayesian_averages(scaled, labels, scaled_new, [1])),
        **_stacked(scaled, labels, scaled_new, with_search=not tuned),
    }
    bags = 1 if tuned else Guards.bags
    selections, libraries = variants(bags), {True: scaled, False: validation}
    if tuned:
        libraries = {key: _untied(library, seed) for key, library in libraries.items()}
        for arm, (combine, grid) in TUNED_COMBINERS.items():
            if isinstance(setting := grid[tuned[arm]], Guards):
                selections[arm] = setting, True
            else:
                [for_any_metric[arm]] = combine(scaled, labels, scaled_new, [setting])

    @cache
    def selected(metric: str, guards: Guards, calibrates: bool, blind: bool = False) -> np.ndarray:
        known = np.random.default_rng(seed).permutation(labels) if blind else labels
        selection = select(
            libraries[calibrates], known, 2, OF_CLASSES[metric], guards, calibrate=False, seed=seed
        )
        return selection.predict(scaled_new if calibrates else new)

    for name, metric in OF_CLASSES.items():
        yield from ((method, name, selected(name, *how)) for method, how in selections.items())
        yield "best", name, scaled_new[scorer_of(metric, labels).best(scaled)[0]]
        yield "shuffled", name, selected(name, Guards(bags=bags), calibrates=True, blind=True)
        yield from ((method, name, found) for method, found in for_any_metric.items())


def _untied(library: np.ndarray, seed: int) -> np.ndarray:
    """Give tied rows one random order in all models, since ties make a ranking slow to score."""
    rows = library.shape[1]
    return library * (1 - 1e-7) + np.random.default_rng([seed, 1]).permutation(rows) * 1e-7 / rows


def _stacked(
    validation: np.ndarray, labels: np.ndarray, new: np.ndarray, with_search: bool
) -> dict[str, np.ndarray]:
    """Logistic regression on the models' probabilities: nearly unpenalised, and perhaps tuned."""
    stackers = {"stacking": with_penalty(LogisticRegression(solver="newton-cholesky"), 1e-6)}
    if with_search:
        stackers["tuned_stacking"] = GridSearchCV(
            LogisticRegression(solver="newton-cholesky"),
            {"C": [0.01, 0.03, 0.1, 0.3, 1, 3, 10]},
            scoring="neg_log_loss",
            cv=min(4, np.bincount(labels).min()),
        )
    with unconverged_allowed():
        return {
            name: stacker.fit(validation.T, labels).predict_proba(new.T)[:, 1]
            for name, stacker in stackers.items()
        }
