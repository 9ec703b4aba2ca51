"""Directions of the inputs along which examples with equal labels lie close together.

Examples are cut into slices by their labels. A direction u is good if Σ_s p_s log var_s(u·x) is
small beside log var(u·x), where p_s is a slice's share of the examples. Unlike a regression of the
labels on the inputs, this does not need a label to rise or fall along u.
"""

import numpy as np
from scipy.linalg import null_space

from biaslearn.data.tasks import Loss, Task, TaskSet

# Tasks whose labels are crossed to make slices; more would leave one example in each.
_PANEL = 3
_QUANTILES = (1 / 3, 2 / 3)
# Added to each slice's variance: a share of that along u, and of the inputs' mean variance.
_FLOOR, _RIDGE = 0.05, 0.01
_STARTS, _STEPS = 3, 30


def _levels(task: Task) -> np.ndarray:
    """Each example's class or third of the targets; −1 if it has no label."""
    labelled, values = ~np.isnan(task.targets), task.targets
    if task.loss == Loss.SQUARED and labelled.any():
        values = np.digitize(values, np.quantile(values[labelled], _QUANTILES))
    return np.where(labelled, values, -1)


def _slices(rng: np.random.Generator, tasks: TaskSet) -> list[np.ndarray]:
    """For each task, its inputs cut by its labels and those of a few tasks on the same rows.

    They are centred, or a feature that only tells the tasks apart would seem to tell the labels.
    """
    levels, found = [_levels(task) for task in tasks], []
    for i, task in enumerate(tasks):
        others = [j for j, other in enumerate(tasks) if j != i and other.inputs is task.inputs]
        panel = [i, *rng.permutation(np.array(others, int))[: _PANEL - 1]]
        labelled = levels[i] >= 0
        crossed = np.column_stack([levels[j] for j in panel])[labelled]
        slice_of = np.unique(crossed, axis=0, return_inverse=True)[1]
        inputs = task.inputs[labelled].astype(float)
        inputs -= inputs.sum(axis=0) / max(len(inputs), 1)
        found += [inputs[slice_of == s] for s in np.unique(slice_of)]
    return found


def directions(
    rng: np.random.Generator, tasks: TaskSet, count: int
) -> tuple[np.ndarray, np.ndarray] | None:
    """The inputs' mean, and [count, features] directions with uncorrelated projections of about
    unit variance. None if the labelled inputs do not vary."""
    slices = _slices(rng, tasks)
    inputs = np.concatenate(slices) if slices else np.zeros((1, 1))
    if not (ridge := _RIDGE * inputs.var(axis=0).mean()):
        return None
    sizes = np.array([len(rows) for rows in slices])
    variances, axes = np.linalg.eigh(inputs.T @ inputs / len(inputs))
    basis = axes / np.sqrt(variances + ridge)
    within = np.concatenate([rows - rows.mean(axis=0) for rows in slices])
    found = []
    for _ in range(count):
        floor = _FLOOR * np.eye(basis.shape[1]) + ridge * basis.T @ basis
        ends = [_descend(rng, within @ basis, sizes, floor) for _ in range(_STARTS)]
        best = min(ends, key=lambda end: end[0])[1]
        found.append(basis @ best)
        basis = basis @ null_space(best[None])
    labelled = np.concatenate([task.inputs[~np.isnan(task.targets)] for task in tasks])
    return labelled.mean(axis=0, dtype=float), np.array(found)


def _descend(
    rng: np.random.Generator, within: np.ndarray, sizes: np.ndarray, floor: np.ndarray
) -> tuple[float, np.ndarray]:
    """From a random start to a local minimum, by inverse iteration with the slices reweighted."""
    slice_of, shares = np.repeat(np.arange(len(sizes)), sizes), sizes / sizes.sum()

    def variances(u: np.ndarray) -> np.ndarray:
        return np.bincount(slice_of, (within @ u) ** 2) / sizes + u @ floor @ u

    u = rng.normal(size=len(floor))
    for _ in range(_STEPS):
        weights = shares / variances(u)
        scatter = (within.T * (weights / sizes)[slice_of]) @ within + weights.sum() * floor
        u = np.linalg.solve(scatter, u)
        u /= np.linalg.norm(u)
    return float(shares @ np.log(variances(u))), u
