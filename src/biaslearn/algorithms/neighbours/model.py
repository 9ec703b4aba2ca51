"""A fitted multitask k-NN, as plain data."""

from dataclasses import dataclass

import numpy as np

from biaslearn.algorithms.neighbours.kernel import smooth


def as_columns(targets: np.ndarray, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Centred values or class indicators [rows, columns], 0 where unlabelled, and their means."""
    known = ~np.isnan(targets)[:, None]
    columns = targets[:, None] == np.arange(classes) if classes else targets[:, None]
    totals, count = np.where(known, columns, 0).sum(axis=0), known.sum()
    # Half a row of each class keeps one that was not seen from being impossible.
    means = (totals + 0.5) / (count + classes / 2) if classes else totals / max(count, 1)
    return np.where(known, columns - means, 0), means


@dataclass(frozen=True, eq=False)
class Neighbours:
    """A kernel regressor for several tasks, which holds their training rows.

    Attributes:
        classes: each task's number of classes; 0 for a regression.
        metric: the weight of each feature's squared difference.
        priors: how many neighbours at no distance each task's mean counts for.
        row, task, targets: the labels, each with its row of `inputs`.
    """

    classes: tuple[int, ...]
    metric: np.ndarray
    priors: np.ndarray
    inputs: np.ndarray
    row: np.ndarray
    task: np.ndarray
    targets: np.ndarray

    def predict(self, inputs: np.ndarray, task: int) -> np.ndarray:
        """Values [rows, 1], or class probabilities [rows, classes]."""
        own = self.task == task
        values, means = as_columns(self.targets[own], self.classes[task])
        rows = self.inputs[self.row[own]]
        found = means + smooth(inputs, rows, values, self.metric, self.priors[task])
        return np.clip(found, 0, 1) if self.classes[task] else found
