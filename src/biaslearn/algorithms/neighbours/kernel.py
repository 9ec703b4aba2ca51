"""Kernel regression and its leave-one-out error, a block of rows at a time.

A row at squared distance d = Σ_f metric_f (x_f − x'_f)² counts exp(−d). One more neighbour, of
weight `prior`, always holds the mean, so a row far from all others is predicted to be average.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

# A block has few enough pairs of rows to stay in cache, but never fewer than this many queries.
_PAIRS_AT_ONCE, _MIN_ROWS_AT_ONCE = 2**17, 32
# Farther rows count for nothing beside the prior, and their kernel would be slow to compute with.
_MAX_DISTANCE = 50.0


def _blocks(queries: np.ndarray, rows: np.ndarray, metric: np.ndarray) -> Iterator[tuple]:
    """Each block of queries, as a slice, with its kernel [block, rows]."""
    used = metric > 0
    scale = np.sqrt(metric[used]).astype(rows.dtype)[None]
    queries, rows = queries[:, used] * scale, rows[:, used] * scale
    # Two more columns make one product give the whole of −|a − b|².
    left = np.column_stack([2 * queries, -(queries**2).sum(axis=1), -np.ones(len(queries))])
    right = np.column_stack([rows, np.ones(len(rows)), (rows**2).sum(axis=1)])
    left, right = left.astype(rows.dtype), right.astype(rows.dtype).T
    step = max(_PAIRS_AT_ONCE // max(len(rows), 1), _MIN_ROWS_AT_ONCE)
    for start in range(0, len(queries), step):
        block = slice(start, start + step)
        kernel = left[block] @ right
        yield block, np.exp(np.clip(kernel, -_MAX_DISTANCE, 0, out=kernel), out=kernel)


def smooth(
    queries: np.ndarray, rows: np.ndarray, values: np.ndarray, metric: np.ndarray, prior: float
) -> np.ndarray:
    """The kernel-weighted mean of centred `values` [rows, columns] at each query."""
    found = np.empty((len(queries), values.shape[1]))
    for block, kernel in _blocks(queries.astype(float), rows.astype(float), metric):
        found[block] = kernel @ values / (kernel.sum(axis=1, keepdims=True) + prior)
    return found


@dataclass(frozen=True, eq=False)
class Panel:
    """Tasks that label the same rows. A task has one column, or one for each class.

    Attributes:
        values: centred targets, [rows, columns], with 0 where `known` is 0.
        task: each column's task.
        queries: the rows whose error is measured; all others still serve as their neighbours.
        shares: each squared error's factor in the cost, [queries, columns].
    """

    inputs: np.ndarray
    values: np.ndarray
    known: np.ndarray
    task: np.ndarray
    queries: np.ndarray
    shares: np.ndarray

    @cached_property
    def _labels(self) -> np.ndarray:
        return np.hstack([self.values, self.known]).astype(self.inputs.dtype)

    def error(self, metric: np.ndarray, priors: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The leave-one-out cost, and its gradients by the metric and by the log of each prior."""
        inputs, prior = self.inputs, priors[self.task]
        asked, ones = inputs[self.queries], np.ones(len(inputs), inputs.dtype)
        cost, prior_gradient = 0.0, np.zeros(len(prior))
        crossed, pulls = np.zeros(len(metric)), np.zeros(len(inputs))
        for block, kernel in _blocks(asked, inputs, metric):
            own = self.queries[block]
            kernel[np.arange(len(own)), own] = 0
            sums, masses = np.hsplit((kernel @ self._labels).astype(float), 2)
            predicted = sums / (masses + prior)
            residuals = predicted - self.values[own]
            cost += float((self.shares[block] * residuals**2).sum())

            slopes = 2 * self.shares[block] * residuals / (masses + prior)
            prior_gradient -= (slopes * predicted).sum(axis=0) * prior
            kernel *= np.hstack([slopes, -slopes * predicted]).astype(inputs.dtype) @ self._labels.T
            crossed += (asked[block] * (kernel @ inputs)).sum(axis=0)
            pulls += ones[: len(own)] @ kernel
            pulls[own] += kernel @ ones
        metric_gradient = 2 * crossed - pulls.astype(inputs.dtype) @ inputs**2
        return cost, metric_gradient, np.bincount(self.task, prior_gradient, len(priors))
