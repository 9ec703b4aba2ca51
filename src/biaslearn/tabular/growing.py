"""Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006), grown a level at a time.

All trees of all tasks are grown in one call. A library's fixed cost for each tree would be most of
the time on a table of many small tasks. trees.cc does the work where it was built, and NumPy gives
the same trees elsewhere.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from biaslearn.tabular import forests
from biaslearn.tabular.forests import Splits

# Where two rows agree on a feature, this puts the threshold on the side nearer to its centre.
_INWARDS = np.float32(1 - 1e-6)
_MIN_GAIN = 1e-10


@dataclass(frozen=True, eq=False)
class Growth:
    """How nodes are split.

    Attributes:
        pool: the features to draw from; one that is listed twice is drawn twice as often.
        tried: the random splits of which a node takes the best.
        min_split: the fewest samples of a node that is split.
        min_leaf: the least weight of a child.
        follows_rows: a threshold lies between two of the node's samples, and not anywhere in their
            range. That suits shallow trees, whose few splits should not be spent on a long tail.
    """

    pool: np.ndarray
    tried: int
    min_split: int = 2
    min_leaf: int = 1
    max_depth: int = 200
    follows_rows: bool = False

    @property
    def least_weight(self) -> float:
        """A little under `min_leaf`, since a row may weigh less than 1."""
        return self.min_leaf - 0.9


@dataclass(frozen=True, eq=False)
class Grown:
    """Trees whose `n_roots` roots are the first nodes, and the `leaf` of each sample."""

    splits: Splits
    n_roots: int
    leaf: np.ndarray


def usual_tried(n_inputs: int) -> int:
    """Of a few features, a node tries each; of very many, their square root is enough."""
    return max(n_inputs, 4) if n_inputs <= 32 else max(16, round(math.sqrt(n_inputs)))


def grow(
    inputs: np.ndarray,
    row: np.ndarray,
    sizes: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    growth: Growth,
    rng: np.random.Generator,
) -> Grown:
    """Grow a tree on each run of `sizes` samples, to reduce the squared error of `targets`.

    `row` and `weights` are [samples], and `targets` is [samples, outputs].
    """
    sums = np.empty((len(row), 1 + targets.shape[1]), np.float32)
    sums[:, 0], sums[:, 1:] = weights, targets * weights[:, None]
    inputs = np.ascontiguousarray(inputs, np.float32)
    if forests.COMPILED is None:
        return _grow_in_numpy(inputs, row, sizes, sums, growth, rng)
    row, sizes, pool = (np.ascontiguousarray(one, np.int64) for one in (row, sizes, growth.pool))
    most_nodes, leaf = len(sizes) + 2 * len(row), np.empty(len(row), np.int32)
    nodes = [np.empty(most_nodes, dtype) for dtype in (np.int32, np.float32, np.int32)]
    count = forests.COMPILED.grow(
        *(inputs, inputs.shape[1], row, sizes, sums, sums.shape[1], pool, growth.tried),
        *(growth.min_split, growth.least_weight, growth.max_depth, growth.follows_rows),
        *(rng.bit_generator.capsule, *nodes, leaf),
    )
    return Grown(Splits(*(part[:count].copy() for part in nodes)), len(sizes), leaf)


def _grow_in_numpy(
    inputs: np.ndarray,
    row: np.ndarray,
    sizes: np.ndarray,
    sums: np.ndarray,
    growth: Growth,
    rng: np.random.Generator,
) -> Grown:
    node_of = np.repeat(np.arange(len(sizes)), sizes)
    sample, place = np.arange(len(row)), node_of.copy()
    first, count = 0, len(sizes)
    levels = []
    for _ in range(growth.max_depth):
        is_open = sizes >= growth.min_split
        if not len(opened := is_open.nonzero()[0]):
            break
        # One sort both groups the samples by node and keeps their order within it.
        keys = (place << 32 | sample)[is_open[place]]
        keys.sort()
        sample, sizes = keys & 0xFFFFFFFF, sizes[opened]
        is_split, feature, threshold, goes_right = _best_splits(
            inputs, row[sample], sizes, sums.take(sample, 0), growth, rng
        )
        left, kept = 2 * is_split.cumsum() - 2, is_split.repeat(sizes)
        levels.append((first + opened[is_split], feature[is_split], threshold[is_split]))
        sample, place = sample[kept], (left.repeat(sizes) + goes_right)[kept]
        node_of[sample] = count + place
        sizes = np.bincount(place, minlength=left[-1] + 2)
        first, count = count, count + len(sizes)

    features, thresholds = np.full(count, -1, np.int32), np.zeros(count, np.float32)
    for parents, feature, threshold in levels:
        features[parents], thresholds[parents] = feature, threshold
    is_leaf = features < 0
    n_roots = count - 2 * np.count_nonzero(~is_leaf)
    child = np.where(is_leaf, np.cumsum(is_leaf) - 1, n_roots + 2 * np.cumsum(~is_leaf) - 2)
    splits = Splits(features, thresholds, child.astype(np.int32))
    return Grown(splits, int(n_roots), splits.child[node_of])


def _best_splits(
    inputs: np.ndarray,
    rows: np.ndarray,
    sizes: np.ndarray,
    sums: np.ndarray,
    growth: Growth,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """For each node, whether it splits, the feature and the threshold; and each sample's side."""
    nodes, starts = np.arange(len(sizes)), sizes.cumsum() - sizes
    node, shape = nodes.repeat(sizes), (len(sizes), growth.tried)
    if tries_all := growth.tried >= len(growth.pool):
        features = growth.pool[np.arange(growth.tried) % len(growth.pool)]
        values = inputs.take(rows, 0)
        values = values if growth.tried == inputs.shape[1] else values.take(features, 1)
    else:
        features = growth.pool.take((rng.random(shape) * len(growth.pool)).astype(int))
        cells = features.repeat(sizes, 0)
        cells += (rows * inputs.shape[1])[:, None]
        values = inputs.take(cells)

    if growth.follows_rows:
        one = (rng.random(len(sizes)) * sizes).astype(int)
        other = (one + 1 + (rng.random(len(sizes)) * (sizes - 1)).astype(int)) % sizes
        low, high = values.take(starts + one, 0), values.take(starts + other, 0)
    else:
        low, high = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
    thresholds = (low + rng.random(shape, np.float32) * (high - low)) * _INWARDS
    is_right = values > thresholds.repeat(sizes, 0)

    sides = np.column_stack([is_right, np.ones(len(rows), np.float32)])
    right, total = np.split(_sums_by_node(sums, sides, node, len(sizes)), [growth.tried], axis=2)
    on_right, on_left = right[:, 0], total[:, 0] - right[:, 0]
    excess = right[:, 1:] - on_right[:, None] * (total[:, 1:] / total[:, :1])
    gains = (excess * excess).sum(axis=1) / np.maximum(on_right * on_left, 1e-6)
    gains *= np.minimum(on_right, on_left) >= growth.least_weight
    best = gains.argmax(axis=1)
    return (
        gains[nodes, best] > _MIN_GAIN,
        features[best] if tries_all else features[nodes, best],
        thresholds[nodes, best],
        is_right.take(np.arange(0, is_right.size, growth.tried) + best[node]),
    )


def _sums_by_node(sums: np.ndarray, sides: np.ndarray, node: np.ndarray, count: int) -> np.ndarray:
    """`sums.T @ sides` over each node's samples, added in their order: [nodes, sums, splits]."""
    from scipy import sparse

    n_samples, n_sums = sums.shape
    places = (node[:, None] * n_sums + np.arange(n_sums)).ravel()
    adding = sparse.csc_array(
        (sums.ravel(), places, np.arange(0, sums.size + 1, n_sums)), (count * n_sums, n_samples)
    )
    return (adding @ sides).reshape(count, n_sums, -1)


def shrunk_leaves(
    grown: Grown,
    targets: np.ndarray,
    weights: np.ndarray,
    prior: np.ndarray,
    strengths: Sequence[float],
) -> np.ndarray:
    """The leaves' values, [strengths, leaves, columns, outputs].

    Each split's change of the mean is shrunk by the rows above it (Agarwal and others, 2022).

    Args:
        grown: trees on one or more copies of the samples.
        targets, weights: [samples, columns, outputs] and [samples, columns].
        prior: [runs, columns, outputs], which counts as one more row in each root.
    """
    weights = weights[:, :, None]
    own = np.ascontiguousarray(np.concatenate([weights, weights * targets], axis=2), np.float32)
    added = np.array(strengths, np.float32) + np.float32(1e-30)
    prior, splits = np.ascontiguousarray(prior, np.float32), grown.splits
    if forests.COMPILED is None:
        return _shrink_in_numpy(grown, own, prior, added)
    values = np.empty((len(added), splits.n_leaves, *targets.shape[1:]), np.float32)
    arrays = splits.feature, splits.child, grown.leaf, own, prior, added
    forests.COMPILED.shrink(*arrays, *targets.shape[1:], grown.n_roots, values)
    return values


def _shrink_in_numpy(
    grown: Grown, own: np.ndarray, prior: np.ndarray, added: np.ndarray
) -> np.ndarray:
    from scipy import sparse

    child, is_leaf = grown.splits.child, grown.splits.feature < 0
    levels, level = [], np.arange(grown.n_roots)
    while len(parents := level[~is_leaf[level]]):
        levels.append(parents)
        level = np.concatenate([child[parents], child[parents] + 1])
    n_samples, copies = len(own), len(grown.leaf) // len(own)
    nodes = np.flatnonzero(is_leaf)[grown.leaf].reshape(copies, n_samples).T.ravel()
    adding = sparse.csc_array(
        (np.ones(len(nodes), np.float32), nodes, np.arange(n_samples + 1) * copies),
        (len(child), n_samples),
    )
    sums = (adding @ own.reshape(n_samples, -1)).reshape(len(child), *own.shape[1:])
    for parents in reversed(levels):
        sums[parents] = sums[child[parents]] + sums[child[parents] + 1]
    mass, roots = sums[:, :, :1], slice(grown.n_roots)
    means = sums[:, :, 1:] / np.maximum(mass, 1e-30)
    means[roots] = (sums[roots, :, 1:] + np.tile(prior, (copies, 1, 1))) / (mass[roots] + 1)

    values = np.repeat(means[:, None], len(added), axis=1)
    for parents in levels:
        above, parent_means = values[parents], means[parents]
        kept = mass[parents, None] / (mass[parents, None] + added[:, None, None])
        for below in (child[parents], child[parents] + 1):
            means[below] = np.where(mass[below] > 0, means[below], parent_means)
            values[below] = above + kept * (means[below] - parent_means)[:, None]
    return values[is_leaf].swapaxes(0, 1)
