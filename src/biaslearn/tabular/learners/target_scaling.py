"""Putting targets in a form that a learner can train on, using training rows only."""

import numpy as np

from biaslearn.tabular.examples import Examples, mean_and_variance


def scalings(train: Examples) -> list[str]:
    """The ways worth trying to standardise real targets: all in `common`, or each `task` alone."""
    if train.layout.wide or train.layout.classes[0]:
        return ["task"]
    if train.layout.log_link:
        return ["common"]
    means, deviations = (values[train.counts >= 5] for values in scaling(train, "task"))
    if len(means) < 2:
        return ["common"]
    low, typical, high = np.quantile(deviations, [0.1, 0.5, 0.9])
    return ["common"] if means.std() < typical and high < 3 * low else ["task", "common"]


def scaling(train: Examples, how: str) -> tuple[np.ndarray, np.ndarray]:
    """Each task's shift and scale; 0 and 1 for classes, and for counts under the log link."""
    n_tasks, real = train.layout.n_tasks, np.array(train.layout.classes) == 0
    shift, scale = np.zeros(n_tasks), np.ones(n_tasks)
    if train.layout.log_link:
        return shift, scale
    if len(train) and not train.layout.wide:
        mean, variance = mean_and_variance(train.targets, train.weights)
        shift[:], scale[:] = mean, np.sqrt(variance) or 1
    if how == "task":
        means = train.task_means(train.targets)
        deviations = np.sqrt(train.task_means((train.targets - means[train.task]) ** 2))
        shift = np.where(train.counts > 0, means, shift)
        scale = np.where(deviations > 1e-12 * np.abs(means), deviations, scale)
    return np.where(real, shift, 0), np.where(real, scale, 1)


def standardised(examples: Examples, shift: np.ndarray, scale: np.ndarray) -> np.ndarray:
    return (examples.targets - shift[examples.task]) / scale[examples.task]
