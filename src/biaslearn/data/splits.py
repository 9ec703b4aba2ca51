"""Ways to divide a table's rows into folds. They take plain arrays, one value for each row."""

from collections import defaultdict

import numpy as np


def stratified_folds(strata: np.ndarray, n_folds: int, rng: np.random.Generator) -> np.ndarray:
    """Deal the rows out in turn, stratum by stratum, so that even a tiny one is spread evenly."""
    order = np.lexsort((rng.random(len(strata)), strata))
    folds = np.empty(len(strata), np.int64)
    folds[order] = np.arange(len(strata)) % n_folds
    return folds


def grouped_folds(
    strata: np.ndarray, groups: np.ndarray, n_folds: int, rng: np.random.Generator
) -> np.ndarray:
    """Give each whole group to the fold that has least of the group's rarest stratum."""
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    _, stratum_of, stratum_sizes = np.unique(strata, return_inverse=True, return_counts=True)
    by_rarity = np.lexsort((stratum_sizes[stratum_of], group_of))
    rarest = stratum_of[by_rarity[np.cumsum(sizes) - sizes]].tolist()

    loads: dict[int, list[int]] = defaultdict(lambda: [0] * n_folds)
    totals, folds = [0] * n_folds, np.empty(len(sizes), np.int64)
    # Large groups go first, as they are hardest to place; the noise makes repeats differ.
    for group in np.argsort(-sizes * rng.uniform(0.5, 1.5, len(sizes))).tolist():
        load = loads[rarest[group]]
        folds[group] = fold = min(zip(load, totals, range(n_folds), strict=True))[2]
        load[fold] += int(sizes[group])
        totals[fold] += int(sizes[group])
    return folds[group_of]


def time_blocks(times: np.ndarray, n_blocks: int) -> np.ndarray:
    """Cut the rows into blocks of about equal size, 0 the earliest, never within one moment.

    There are fewer blocks than asked only if there are fewer moments.
    """
    _, moment_of, sizes = np.unique(times, return_inverse=True, return_counts=True)
    n_blocks = min(n_blocks, len(sizes))
    middles = np.cumsum(sizes) - sizes / 2
    wanted = np.searchsorted(middles, np.arange(1, n_blocks) * len(times) / n_blocks)
    # A crowded moment must not leave a block empty.
    least = np.arange(1, n_blocks)
    starts = np.maximum.accumulate(np.clip(wanted - least, 0, len(sizes) - n_blocks)) + least
    return np.searchsorted(starts, moment_of, side="right")


def rolling_origin(times: np.ndarray, n_folds: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """(training rows, test rows): the later half is tested block by block, each from its past."""
    blocks = time_blocks(times, 2 * n_folds)
    last = int(blocks.max())
    return [
        (np.flatnonzero(blocks < block), np.flatnonzero(blocks == block))
        for block in range(last + 1 - n_folds, last + 1)
    ]
