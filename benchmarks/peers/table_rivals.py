"""What a user might fit to a table in place of `compare`, lightly tuned.

Each rival has a few variants. All are trained on three quarters of the rows, and the one with the
least loss on the rest is trained again on all of them. Rivals see the inputs that `compare` does.
"""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import qr
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV

from biaslearn.algorithms.scikit import with_penalty

MAX_TASKS_APART, MAX_SLOPES, MAX_ROUNDS, PATIENCE = 30, 15, 1000, 20


@dataclass(frozen=True)
class Rows:
    """`targets` is [rows, columns]: standardised values or classes. `task` is None if wide."""

    inputs: np.ndarray
    task: np.ndarray | None
    targets: np.ndarray
    classes: int

    def __getitem__(self, chosen: np.ndarray) -> "Rows":
        task = None if self.task is None else self.task[chosen]
        return Rows(self.inputs[chosen], task, self.targets[chosen], self.classes)

    @property
    def outputs(self) -> np.ndarray:
        """[rows, columns, 1 or classes], as predictions are."""
        targets = self.targets[:, :, None]
        return (targets == np.arange(self.classes)).astype(float) if self.classes else targets

    @property
    def n_tasks(self) -> int:
        return self.targets.shape[1] if self.task is None else len(np.unique(self.task))


# (train, test, notes, tunes) gives predictions. While it tunes, it may read the test rows' labels
# and note what they decided, such as when to stop. The second time, it gets those notes.
Variant = Callable[[Rows, Rows, dict, bool], np.ndarray]


def loss(rows: Rows, predictions: np.ndarray) -> float:
    """The columns' mean RMSE or log loss."""
    if rows.classes:
        return float(-np.log(np.maximum((rows.outputs * predictions).sum(axis=2), 1e-6)).mean())
    return float(np.sqrt(((rows.outputs - predictions) ** 2).mean(axis=0)).mean())


def predictions_of(name: str, train: Rows, validates: np.ndarray, test: Rows) -> np.ndarray | None:
    """None where the rival cannot apply."""
    tried = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for variant in RIVALS[name](train):
            notes: dict = {}
            found = variant(train[~validates], train[validates], notes, True)
            tried.append((np.nan_to_num(loss(train[validates], found), nan=np.inf), variant, notes))
        if not tried:
            return None
        _, variant, notes = min(tried, key=lambda one: one[0])
        return variant(train, replace(test, targets=np.zeros_like(test.targets)), notes, False)


def _prior(train: Rows) -> np.ndarray:
    outputs = train.outputs
    return (outputs.sum(axis=0) + 0.5 * bool(train.classes)) / (len(outputs) + train.classes / 2)


def _apart(variant: Variant) -> Variant:
    """The same for each task alone. One with too little to learn from gets its mean."""

    def fit(train: Rows, test: Rows, notes: dict, tunes: bool) -> np.ndarray:
        found = np.tile(_prior(train), (len(test.inputs), 1, 1))
        for task in range(train.n_tasks) if train.task is None else np.unique(train.task):
            if train.task is None:
                at = np.s_[:, task : task + 1]
                own, tested = (replace(one, targets=one.targets[at]) for one in (train, test))
            else:
                at = test.task == task
                own, tested = (replace(one[one.task == task], task=None) for one in (train, test))
            found[at] = _prior(own)
            if len(tested.inputs) and len(own.inputs) > 2 and np.ptp(own.targets):
                found[at] = variant(own, tested, notes.setdefault(task, {}), tunes)
        return found

    return fit


def _forest(leaf: int, train: Rows, test: Rows, notes: dict, tunes: bool) -> np.ndarray:
    inputs = [train.inputs, test.inputs]
    if train.task is not None:
        count = max(train.task.max(), test.task.max()) + 1
        centred = (train.outputs - _prior(train))[:, 0]
        sums = np.column_stack([np.bincount(train.task, column, count) for column in centred.T])
        levels = sums / (np.bincount(train.task, minlength=count)[:, None] + 5)
        codes = np.column_stack([levels, np.arange(count)])
        inputs = [np.hstack([one.inputs, codes[one.task]]) for one in (train, test)]
    n_inputs = inputs[0].shape[1]
    forest = ExtraTreesRegressor(
        30 if tunes else 150,
        min_samples_leaf=leaf,
        max_features=max(min(n_inputs, 12), n_inputs // 3),
        random_state=0,
    )
    # Squared error on indicators is the Gini criterion.
    outputs = train.outputs[:, :, 1:] if train.classes == 2 else train.outputs
    found = forest.fit(inputs[0], outputs.reshape(len(outputs), -1)).predict(inputs[1])
    found = found.reshape(-1, *outputs.shape[1:])
    found = np.concatenate([1 - found, found], axis=2) if train.classes == 2 else found
    return 0.99 * found + 0.01 * _prior(train) if train.classes else found


def extra_trees(train: Rows) -> Iterator[Variant]:
    """With the task as a feature, or with many outputs; and apart, if the tasks are few."""
    for leaf in (1, 5, 20):
        yield partial(_forest, leaf)
    if train.n_tasks <= 7:
        yield from (_apart(partial(_forest, leaf)) for leaf in (1, 5))


def _stacked(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """A row for each label, with its task last."""
    count = rows.targets.shape[1]
    task = np.tile(np.arange(count), len(rows.inputs)) if rows.task is None else rows.task
    return np.column_stack([rows.inputs.repeat(count, axis=0), task]), rows.targets.ravel()


def _lightgbm(leaves: int, train: Rows, test: Rows, notes: dict, tunes: bool) -> np.ndarray:
    import lightgbm

    (inputs, labels), tested = _stacked(train), _stacked(test)
    objective = {0: "regression", 2: "binary"}.get(train.classes, "multiclass")
    options = {
        "objective": objective,
        "num_class": train.classes if train.classes > 2 else 1,
        "num_leaves": leaves,
        "learning_rate": 0.1,
        "min_data_in_leaf": int(np.clip(len(inputs) // 30, 3, 20)),
        "lambda_l2": 1,
        "max_bin": 255 if inputs.shape[1] <= 50 else 31,
        "feature_fraction": 1 if inputs.shape[1] <= 50 else 0.3,
        "early_stopping_round": PATIENCE if tunes else 0,
        "force_col_wise": True,
        "num_threads": 1,
        "verbose": -1,
    }
    data = lightgbm.Dataset(inputs, labels, categorical_feature=[inputs.shape[1] - 1])
    watched = [data.create_valid(*tested)] if tunes else []
    booster = lightgbm.train(
        options, data, MAX_ROUNDS if tunes else notes.get("rounds", 50), watched
    )
    notes.setdefault("rounds", max(booster.best_iteration, 1))
    found = booster.predict(tested[0]).reshape(*test.targets.shape, -1)
    return np.concatenate([1 - found, found], axis=2) if train.classes == 2 else found


def lightgbm(train: Rows) -> Iterator[Variant]:
    """With the task as a category; and apart, for the few targets of a wide table."""
    for leaves in (4, 31) if train.task is not None else (15,):
        yield partial(_lightgbm, leaves)
    if train.task is None and train.n_tasks <= MAX_TASKS_APART:
        yield _apart(partial(_lightgbm, 8))


def _each_class(variant: Variant) -> Variant:
    """From a variant that gives one mean for each row. Several classes go one against the rest."""

    def fit(train: Rows, test: Rows, notes: dict, tunes: bool) -> np.ndarray:
        found = []
        for index in [1] if train.classes == 2 else range(max(train.classes, 1)):
            # GPBoost misreads an array that is not contiguous.
            own, tested = (
                replace(one, targets=one.outputs[:, :, index].copy()) for one in (train, test)
            )
            found.append(variant(own, tested, notes.setdefault(index, {}), tunes))
        means = np.column_stack([1 - found[0], *found] if train.classes == 2 else found)
        return (means / means.sum(axis=1, keepdims=True) if train.classes else means)[:, None]

    return fit


def _random_effects(train: Rows, **slopes: Any) -> Any:
    import gpboost

    likelihood = "bernoulli_logit" if train.classes else "gaussian"
    return gpboost.GPModel(likelihood, train.task, num_parallel_threads=1, **slopes)


def _mixed(slopes: bool, train: Rows, test: Rows, notes: dict, tunes: bool) -> np.ndarray:
    centre = train.inputs.mean(axis=0, dtype=float)
    _, upper, order = qr(train.inputs - centre, mode="economic", pivoting=True)
    independent = order[np.abs(np.diag(upper)) > 1e-4 * abs(upper[0, 0])]
    own, tested = ((one.inputs - centre)[:, independent] for one in (train, test))
    random = {"group_rand_coef_data": own, "ind_effect_group_rand_coef": [1] * own.shape[1]}
    exact = {"matrix_inversion_method": "cholesky"}
    model = _random_effects(train, **(random | exact if slopes else {}))
    model.fit(train.targets[:, 0], np.column_stack([np.ones(len(own)), own]), {"maxit": 100})
    return model.predict(
        X_pred=np.column_stack([np.ones(len(tested)), tested]),
        group_data_pred=test.task,
        group_rand_coef_data_pred=tested if slopes else None,
    )["mu"]


def mixed_model(train: Rows) -> Iterator[Variant]:
    """GPBoost's linear one. It needs tasks that are groups of rows."""
    if train.task is not None:
        yield _each_class(partial(_mixed, False))
        if train.inputs.shape[1] <= MAX_SLOPES and train.classes <= 2:
            yield _each_class(partial(_mixed, True))


def _gpboost(leaves: int, train: Rows, test: Rows, notes: dict, tunes: bool) -> np.ndarray:
    import gpboost

    effects, data = _random_effects(train), gpboost.Dataset(train.inputs, train.targets[:, 0])
    options = {"num_leaves": leaves, "learning_rate": 0.1, "num_threads": 1, "verbose": -1}
    options["min_data_in_leaf"] = int(np.clip(len(train.inputs) // 30, 3, 20))
    if train.classes:
        # Its steps are gradients, which for a logit are a quarter of Newton's at most.
        options["learning_rate"] = 0.4
    watching = {}
    if tunes:
        effects.set_prediction_data(group_data_pred=test.task)
        watched = gpboost.Dataset(test.inputs, test.targets[:, 0], reference=data)
        watching = {"valid_sets": [watched], "early_stopping_rounds": 10, "verbose_eval": False}
    booster = gpboost.train(options, data, notes.get("rounds", 300), effects, **watching)
    notes.setdefault("rounds", max(booster.best_iteration, 1))
    return booster.predict(test.inputs, group_data_pred=test.task)["response_mean"]


def gpboost(train: Rows) -> Iterator[Variant]:
    """Boosting with a random intercept. It too needs groups of rows."""
    if train.task is not None:
        yield from (_each_class(partial(_gpboost, leaves)) for leaves in (4, 31))


def _linear(penalty: float, train: Rows, test: Rows, notes: dict, tunes: bool) -> np.ndarray:
    inputs = [one.inputs.astype(float) for one in (train, test)]
    if train.task is not None:
        tasks = np.unique(train.task)
        inputs = [
            np.hstack([one.inputs, one.task[:, None] == tasks], dtype=float)
            for one in (train, test)
        ]
    if not train.classes:
        ridge = RidgeCV(np.geomspace(1e-6, 1e5, 23), alpha_per_target=True)
        return (
            ridge.fit(inputs[0], train.targets).predict(inputs[1]).reshape(*test.targets.shape, 1)
        )
    model = with_penalty(LogisticRegression(max_iter=200), penalty)
    model.fit(inputs[0], train.targets[:, 0].astype(int))
    found = np.zeros((len(inputs[1]), 1, train.classes))
    found[:, 0, model.classes_] = model.predict_proba(inputs[1])
    return 0.999 * found + 0.001 * _prior(train)


def ridge(train: Rows) -> Iterator[Variant]:
    """Ridge by leave-one-out, or logistic regression: with the task as a feature, and apart."""
    for penalty in (300, 30, 3, 0.3) if train.classes else (0,):
        if train.task is not None or not train.classes:
            yield partial(_linear, penalty)
        if (train.task is None) == bool(train.classes) or train.n_tasks <= MAX_TASKS_APART:
            yield _apart(partial(_linear, penalty))


RIVALS = {rival.__name__: rival for rival in (extra_trees, lightgbm, mixed_model, gpboost, ridge)}
