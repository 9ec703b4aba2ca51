"""The study's two libraries. The large one takes many models from each of few fits."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Protocol

import numpy as np
from scipy.special import expit, logit
from sklearn import ensemble
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestNeighbors
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from biaslearn.algorithms.ensembles.library import default_library
from biaslearn.algorithms.scikit import probabilities, with_penalty

_CLASSES = np.arange(2)


class ModelGroup(Protocol):
    """One or more models that were trained together."""

    @property
    def names(self) -> list[str]: ...

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        """The probability of class 1, `[model, row]`."""


def small_library(inputs: np.ndarray, labels: np.ndarray, seed: int) -> Iterator[ModelGroup]:
    """The estimators' default."""
    for name, model in default_library(True, len(inputs), inputs.shape[1], seed).items():
        yield _Single([name], model.fit(inputs, labels))


def large_library(inputs: np.ndarray, labels: np.ndarray, seed: int) -> Iterator[ModelGroup]:
    """Over 500 models of the talk's ten kinds, for standardised inputs."""
    for family in _boosted, _forests, _trees, _nets, _svms, _neighbours, _linear:
        yield from family(inputs, labels, seed)


def predictions(fits: Sequence[ModelGroup], inputs: np.ndarray) -> np.ndarray:
    return np.concatenate([fit.predict(inputs) for fit in fits]).clip(0, 1)


@dataclass(frozen=True, eq=False)
class _Single:
    names: list[str]
    model: Any

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        return probabilities(self.model, inputs, _CLASSES)[None, :, 1]


@dataclass(frozen=True, eq=False)
class _TreeSums:
    """Sums of the same trees under `weights[model, tree]`; log odds if they have an offset."""

    names: list[str]
    trees: Sequence[Any]
    weights: np.ndarray
    offset: float | None = None

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        rows = np.ascontiguousarray(inputs, np.float32)
        sums = self.weights @ [tree.predict(rows, check_input=False) for tree in self.trees]
        return sums if self.offset is None else expit(self.offset + sums)


@dataclass(frozen=True, eq=False)
class _KernelMachines:
    """SVMs with one kernel. Their margins go through a sigmoid."""

    names: list[str]
    kernel: dict[str, Any]
    vectors: np.ndarray
    weights: np.ndarray
    offsets: np.ndarray

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        likeness = pairwise_kernels(self.vectors, inputs, **self.kernel)
        return expit(self.weights @ likeness + self.offsets)


@dataclass(frozen=True, eq=False)
class _Votes:
    """The votes of each number of neighbours, with weights that fall as a power of distance."""

    names: list[str]
    scale: np.ndarray
    index: NearestNeighbors
    labels: np.ndarray
    counts: np.ndarray
    powers: tuple[int, ...]

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        distances, nearest = self.index.kneighbors(inputs * self.scale)
        # The mean distance keeps a duplicate of the row from outvoting all others.
        closeness = 1 / (distances + 0.1 * distances.mean(axis=1, keepdims=True) + 1e-9)
        first = (np.arange(distances.shape[1]) < self.counts[:, None]).astype(float)
        labels, weights = self.labels[nearest], (closeness**power for power in self.powers)
        return np.concatenate([first @ (own * labels).T / (first @ own.T) for own in weights])


def _boosted(inputs: np.ndarray, labels: np.ndarray, seed: int) -> Iterator[ModelGroup]:
    counts = np.array([1, 2, 3, 4, 6, 8, 12, 16, 20, 26, 32, 40, 50, 64, 80, 96])
    for depth, rate in (1, 0.4), (2, 0.2), (4, 0.15), (7, 0.15):
        model = ensemble.GradientBoostingClassifier(
            learning_rate=rate,
            n_estimators=counts[-1],
            max_depth=depth,
            min_samples_leaf=5,
            max_features="sqrt",
            random_state=seed,
        ).fit(inputs, labels)
        yield _TreeSums(
            [f"boosting, depth {depth}, {count} trees" for count in counts],
            list(model.estimators_[:, 0]),
            rate * (np.arange(counts[-1]) < counts[:, None]),
            logit(labels.mean()),
        )


def _forests(inputs: np.ndarray, labels: np.ndarray, seed: int) -> Iterator[ModelGroup]:
    """Regression trees of 0 and 1 split as Gini's index does, and predict probabilities."""
    kinds = {
        "forest": (ensemble.RandomForestRegressor, "sqrt", (1, 5, 20)),
        "extra trees": (ensemble.ExtraTreesRegressor, "sqrt", (1, 5, 20)),
        "bagged trees": (ensemble.RandomForestRegressor, 1.0, (1, 10)),
    }
    counts, singles = np.array([3, 6, 12, 24, 48]), 6
    first = (np.arange(counts[-1]) < counts[:, None]) / counts[:, None]
    weights = np.vstack([first, np.eye(singles, counts[-1])])
    parts = [f"{count} trees" for count in counts] + [f"tree {n + 1}" for n in range(singles)]
    for kind, (forest, features, leaves) in kinds.items():
        for leaf in leaves:
            model = forest(
                counts[-1], max_features=features, min_samples_leaf=leaf, random_state=seed + leaf
            ).fit(inputs, labels)
            names = [f"{kind}, leaves of {leaf}, {part}" for part in parts]
            yield _TreeSums(names, model.estimators_, weights)


def _trees(inputs: np.ndarray, labels: np.ndarray, seed: int) -> Iterator[ModelGroup]:
    leaves = (1, 2, 4, 8, 16, 32, 64, 128)
    for leaf, criterion, splitter in product(leaves, ("gini", "entropy"), ("best", "random")):
        tree = DecisionTreeClassifier(
            criterion=criterion, splitter=splitter, min_samples_leaf=leaf, random_state=seed
        )
        name = f"tree, leaves of {leaf}, {splitter} splits, {criterion}"
        yield _Single([name], tree.fit(inputs, labels))


def _nets(inputs: np.ndarray, labels: np.ndarray, seed: int) -> Iterator[ModelGroup]:
    for number, (units, decay) in enumerate(product((2, 8, 32), (0.03, 0.5, 3, 10))):
        net = MLPClassifier(
            (units,), solver="lbfgs", alpha=decay, warm_start=True, random_state=seed + number
        )
        done = 0
        for steps in 3, 6, 10, 15, 22, 32, 46, 70:
            net.set_params(max_iter=steps - done).fit(inputs, labels)
            done, name = steps, f"net, {units} units, decay {decay:g}, {steps} steps"
            yield _Single([name], copy.deepcopy(net))


def _svms(inputs: np.ndarray, labels: np.ndarray, seed: int) -> Iterator[ModelGroup]:
    unit, costs = 1 / inputs.shape[1], (0.03, 0.1, 0.3, 1, 3, 10)
    kernels: dict[str, dict[str, Any]] = {
        f"gamma {gamma:g}": {"metric": "rbf", "gamma": gamma * unit}
        for gamma in (0.03, 0.1, 0.3, 0.6, 1, 2, 4)
    }
    for degree in 2, 3:
        kernels[f"degree {degree}"] = {"metric": "poly", "degree": degree, "gamma": unit / degree}
    for title, kernel in kernels.items():
        likeness = pairwise_kernels(inputs, **kernel)
        weights, offsets = np.zeros((len(costs), len(inputs))), np.zeros((len(costs), 1))
        for row, cost in enumerate(costs):
            machine = SVC(C=cost, kernel="precomputed").fit(likeness, labels)
            weights[row, machine.support_], offsets[row] = machine.dual_coef_[0], machine.intercept_
        used, names = weights.any(axis=0), [f"SVM, {title}, C {cost:g}" for cost in costs]
        yield _KernelMachines(names, kernel, inputs[used], weights[:, used], offsets)


def _neighbours(inputs: np.ndarray, labels: np.ndarray, seed: int) -> Iterator[ModelGroup]:
    counts, powers = np.array([2, 3, 4, 5, 7, 9, 13, 17, 21, 27, 35, 45, 60, 80, 100]), (0, 1, 2)
    trees = ensemble.ExtraTreesRegressor(16, min_samples_leaf=10, random_state=seed)
    scales = {
        "plain": np.ones(inputs.shape[1]),
        "by covariance": np.sqrt(np.abs((labels - labels.mean()) @ inputs) / len(inputs)),
        "by importance": np.sqrt(trees.fit(inputs, labels).feature_importances_),
    }
    for title, scale in scales.items():
        index = NearestNeighbors(n_neighbors=min(counts[-1], len(inputs)), algorithm="brute")
        names = [f"neighbours, {k}, {title}, power {n}" for n, k in product(powers, counts)]
        yield _Votes(names, scale, index.fit(inputs * scale), labels, counts, powers)


def _linear(inputs: np.ndarray, labels: np.ndarray, seed: int) -> Iterator[ModelGroup]:
    model = LogisticRegression(warm_start=True)
    for strength in np.geomspace(1e4, 1e-2, 25):
        with_penalty(model, strength).fit(inputs, labels)
        yield _Single([f"linear, penalty {strength:.3g}"], copy.deepcopy(model))
    for smoothing in np.geomspace(1e-4, 10, 11):
        bayes = GaussianNB(var_smoothing=smoothing).fit(inputs, labels)
        yield _Single([f"naive Bayes, smoothing {smoothing:.3g}"], bayes)
