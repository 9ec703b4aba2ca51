"""All the examples of one study, and the way that they are cut into data sets."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from biaslearn.families.base import TaskKind

Subset = Literal["test", "validation", "train"]
SUBSETS: tuple[Subset, ...] = ("test", "validation", "train")


@dataclass(frozen=True)
class Sampling:
    """How much a study draws, and from which seed. The fields are the study keys."""

    seed: int
    n_functions: int
    n_datasets: int
    n_test: int
    n_validation: int
    n_train: int

    @property
    def dataset_size(self) -> int:
        return self.n_test + self.n_validation + self.n_train

    @property
    def n_rows(self) -> int:
        return self.n_datasets * self.dataset_size

    def rows(self, dataset: int, subset: Subset) -> np.ndarray:
        """The rows of one subset of a data set, which is counted from 1."""
        rows = np.arange(self.dataset_size) + (dataset - 1) * self.dataset_size
        return np.split(rows, [self.n_test, self.n_test + self.n_validation])[SUBSETS.index(subset)]

    @property
    def training_rows(self) -> np.ndarray:
        return np.concatenate([self.rows(d, "train") for d in range(1, self.n_datasets + 1)])


@dataclass(frozen=True, eq=False)
class FamilyExamples:
    """Every task's examples, with the rows of all data sets one after another.

    Attributes:
        inputs: for each task, [rows, features]. Tasks with the same inputs hold the same array.
        labels: [tasks, rows], in their own units; NaN where a table has no label.
        centre, scale: [tasks]. Nets are trained on (labels − centre) / scale.
    """

    kind: TaskKind
    names: Sequence[str]
    inputs: Sequence[np.ndarray]
    labels: np.ndarray
    centre: np.ndarray
    scale: np.ndarray

    @cached_property
    def digest(self) -> str:
        total = hashlib.sha256(repr((self.kind, list(self.names))).encode())
        # Single precision hides the last digits, in which processors may differ.
        standardised = (self.labels - self.centre[:, None]) / self.scale[:, None]
        distinct = {id(inputs): inputs for inputs in self.inputs}.values()
        for array in (*distinct, standardised, self.scale):
            total.update(array.astype(np.float32).tobytes())
        return total.hexdigest()[:20]


def centre_and_scale(kind: TaskKind, labels: np.ndarray) -> tuple[float, float]:
    """What standardises these training labels. Classes are left as they are."""
    if kind == "binary":
        return 0.0, 1.0
    return float(np.nanmean(labels)), float(np.nanstd(labels)) or 1.0
