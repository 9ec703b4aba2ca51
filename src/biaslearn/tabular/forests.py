"""Forests and boosted trees as plain arrays."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

import numpy as np

from biaslearn.tabular.links import link_for

_WALKS_AT_ONCE = 2**17

try:
    COMPILED: ModuleType | None = import_module("biaslearn.tabular._trees")
except ImportError:  # trees.cc was not built. NumPy gives the same results, more slowly.
    COMPILED = None


@dataclass(frozen=True, eq=False)
class Splits:
    """The nodes of many trees, end to end.

    Attributes:
        feature: -1 for a leaf.
        child: the left child, which the right one follows; for a leaf, its number among the leaves.
    """

    feature: np.ndarray
    threshold: np.ndarray
    child: np.ndarray

    @property
    def n_leaves(self) -> int:
        return int(np.count_nonzero(self.feature < 0))

    def leaves(self, inputs: np.ndarray, row: np.ndarray, roots: np.ndarray) -> np.ndarray:
        """The leaf that each of these rows reaches from each of its roots, [rows, trees]."""
        nodes = np.broadcast_to(roots, (len(row), roots.shape[1])).flatten()
        if COMPILED is not None and inputs.dtype == np.float32 and inputs.size:
            nodes, row = nodes.astype(np.int32, copy=False), np.ascontiguousarray(row, np.int64)
            COMPILED.walk(
                np.ascontiguousarray(self.feature, np.int32),
                np.ascontiguousarray(self.threshold, np.float32),
                np.ascontiguousarray(self.child, np.int32),
                *(np.ascontiguousarray(inputs), inputs.shape[1], row, roots.shape[1], nodes),
            )
            return nodes.reshape(len(row), roots.shape[1])
        starts = np.repeat(row * inputs.shape[1], roots.shape[1])
        walking, at, cells = np.arange(len(nodes)), nodes, inputs.ravel()
        # No path is longer than the list of nodes, even in a damaged file.
        for _ in self.feature:
            features = self.feature.take(at)
            if len(going := np.flatnonzero(features >= 0)) < len(at):
                nodes[walking] = at
                walking, at, starts, features = (
                    part.take(going) for part in (walking, at, starts, features)
                )
            if not len(going):
                break
            at = self.child.take(at) + (cells.take(starts + features) > self.threshold.take(at))
        return self.child.take(nodes).reshape(len(row), roots.shape[1])


def joined(parts: Sequence[Splits], n_roots: Sequence[int]) -> tuple[Splits, np.ndarray]:
    """Several sets of trees as one, and the new places of each set's first `n_roots` nodes."""
    children, roots, nodes, leaves = [], [], 0, 0
    for part, count in zip(parts, n_roots, strict=True):
        children.append(part.child + np.where(part.feature < 0, leaves, nodes).astype(np.int32))
        roots.append(nodes + np.arange(count, dtype=np.int32))
        nodes, leaves = nodes + len(part.child), leaves + part.n_leaves
    features = np.concatenate([part.feature for part in parts])
    thresholds = np.concatenate([part.threshold for part in parts])
    return Splits(features, thresholds, np.concatenate(children)), np.concatenate(roots)


@dataclass(frozen=True, eq=False)
class Forest:
    """A task's outputs are a linear function of the inputs, plus the leaves that they reach.

    Attributes:
        roots: [tasks, trees], or one row if the tasks share their trees.
        values: [leaves, tasks, outputs], or one entry in place of the tasks.
        task_inputs: [tasks, any], which the trees see after the inputs.
        intercepts: [tasks, outputs].
        slopes: [tasks, outputs, inputs]; None if there are none.
        shift, scale: [tasks], which take a regression's output back to the target's units.
        logits: the outputs for classes are logits, and not probabilities.
    """

    classes: tuple[int, ...]
    splits: Splits
    roots: np.ndarray
    values: np.ndarray
    task_inputs: np.ndarray
    intercepts: np.ndarray
    slopes: np.ndarray | None
    shift: np.ndarray
    scale: np.ndarray
    logits: bool

    def predict(self, inputs: np.ndarray, task: int) -> np.ndarray:
        rows = np.arange(len(inputs))
        found = self.predict_many(inputs, rows, np.full_like(rows, task))
        return found[:, : max(self.classes[task], 1)]

    def predict_many(self, inputs: np.ndarray, row: np.ndarray, task: np.ndarray) -> np.ndarray:
        outputs = self.outputs(inputs, row, task)
        predictions, classes_of = np.zeros((len(row), max(1, *self.classes))), self.classes
        for classes in set(classes_of):
            own = np.take(classes_of, task) == classes
            found = outputs[own, : classes if classes > 2 else 1]
            if not classes:
                found = self.shift[task[own], None] + self.scale[task[own], None] * found
            else:
                found = link_for(classes).means(found) if self.logits else np.clip(found, 0, 1)
                found = np.hstack([1 - found, found]) if classes == 2 else found
                found /= found.sum(axis=1, keepdims=True)
            predictions[own, : found.shape[1]] = found
        return predictions

    def outputs(self, inputs: np.ndarray, row: np.ndarray, task: np.ndarray) -> np.ndarray:
        outputs = self.intercepts[task].astype(float)
        if self.slopes is not None:
            for one in np.unique(task):
                outputs[task == one] += inputs[row[task == one]] @ self.slopes[one].T
        walked, walk_of = row, np.arange(len(row))
        if self.task_inputs.shape[1]:
            inputs, walked = np.hstack([inputs[row], self.task_inputs[task]]), walk_of
        elif len(self.roots) == 1:
            walked, walk_of = np.unique(row, return_inverse=True)
        column = task[:, None] if self.values.shape[1] > 1 else 0
        inputs = np.ascontiguousarray(inputs)
        step = math.ceil(_WALKS_AT_ONCE / max(len(row), 1))
        for start in range(0, self.roots.shape[1], step):
            roots = self.roots[:, start : start + step]
            leaves = self.splits.leaves(inputs, walked, roots[task] if len(roots) > 1 else roots)
            outputs += self.values[leaves[walk_of], column].sum(axis=1, dtype=float)
        return outputs
