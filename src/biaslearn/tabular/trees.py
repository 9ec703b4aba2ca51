"""Boosted trees as format 1 of `model.npz` stored them. Today's are in forests.py."""

from dataclasses import dataclass

import numpy as np

from biaslearn.tabular.links import SOFTMAX


@dataclass(frozen=True, eq=False)
class Trees:
    """All trees' nodes end to end. Feature 0 is the task's code, and the inputs follow it.

    Attributes:
        roots: [rounds, outputs].
        children: [nodes, 2], left and right; a leaf is its own child.
        subset: for a node that splits the codes as categories, its row of `goes_left`; else -1.
        goes_left: [subsets, codes].
        codes, shift, scale: [tasks]. A model of one task has one entry, for whichever it is asked.
    """

    classes: int
    baseline: np.ndarray
    roots: np.ndarray
    children: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    value: np.ndarray
    subset: np.ndarray
    goes_left: np.ndarray
    codes: np.ndarray
    shift: np.ndarray
    scale: np.ndarray

    def predict(self, inputs: np.ndarray, task: int) -> np.ndarray:
        task = task if len(self.codes) > 1 else 0
        outputs = self.outputs(inputs, int(self.codes[task]))
        if not self.classes:
            return self.shift[task] + self.scale[task] * outputs
        if self.classes == 2:
            outputs = np.column_stack([np.zeros(len(outputs)), outputs])
        return SOFTMAX.means(outputs)

    def outputs(self, inputs: np.ndarray, code: int) -> np.ndarray:
        """The summed leaves, [rows, outputs], found by walking down all trees at once."""
        values = np.column_stack([np.full(len(inputs), code, inputs.dtype), inputs])
        threshold, by_category = self.threshold.copy(), self.subset >= 0
        if by_category.any():
            left = self.goes_left[self.subset[by_category], code]
            threshold[by_category] = np.where(left, np.inf, -np.inf)

        nodes = np.tile(self.roots.ravel(), len(inputs))
        starts = np.repeat(np.arange(len(inputs)) * values.shape[1], self.roots.size)
        walking, children = np.arange(len(nodes)), self.children.ravel()
        # No path is longer than the list of nodes, even in a damaged file.
        for _ in self.value:
            at = nodes[walking]
            right = values.ravel()[starts[walking] + self.feature[at]] > threshold[at]
            nodes[walking] = below = children[2 * at + right]
            if not len(walking := walking[below != at]):
                break
        leaves = self.value[nodes].reshape(len(inputs), *self.roots.shape)
        return self.baseline + leaves.sum(axis=1)
