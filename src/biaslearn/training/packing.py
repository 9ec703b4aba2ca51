"""Lays the examples of many task sets end to end, with examples on the last axis."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from biaslearn.data.tasks import Loss, Task, TaskSet

# Floats in the widest vector that the fused kernel uses, and in a cache line.
LANES = 16
# Where they should have few shapes, pools grow by doubling from these sizes.
_MIN_INPUTS, _MIN_LABELS = 2048, 65536


class Pool(NamedTuple):
    """Each task takes a stretch of both arrays, padded with masked zeros to whole vectors."""

    inputs: np.ndarray  # [features, examples]
    labels: np.ndarray  # [2, examples]: targets, then the mask: each example's weight, or 0


class Packed(NamedTuple):
    pool: Pool
    # [task sets, tasks, 5]: start in inputs, start in labels, examples, loss, classes
    spans: np.ndarray
    labelled: np.ndarray  # [task sets, tasks]


def whole_vectors(count: int) -> int:
    return math.ceil(count / LANES) * LANES


def aligned_zeros(*shape: int) -> np.ndarray:
    """Floats that start on a cache line, so that no whole vector straddles two."""
    size = math.prod(shape)
    block = np.zeros(size + LANES, np.float32)
    start = -block.ctypes.data // block.itemsize % LANES
    return block[start : start + size].reshape(shape)


def _capacity(needed: int, minimum: int, few_shapes: bool) -> int:
    if few_shapes:
        needed = max(minimum, 1 << (needed - 1).bit_length())
    # An odd number of cache lines spreads the rows over the cache.
    return needed | LANES


def _check(task: Task, n_inputs: int, n_outputs: int) -> None:
    # The fused kernel indexes memory by these numbers, so none is taken on trust.
    if task.targets.ndim != 1 or task.inputs.shape != (len(task.targets), n_inputs):
        raise ValueError(
            f"a task has inputs {task.inputs.shape} and targets {task.targets.shape}, "
            f"for a network of {n_inputs} inputs"
        )
    if task.loss == Loss.SOFTMAX and not 1 <= task.n_classes <= n_outputs:
        raise ValueError(
            f"a task has {task.n_classes} classes, for a network of {n_outputs} outputs"
        )


def _check_labels(targets: np.ndarray, spans: np.ndarray) -> None:
    _, starts, counts, losses, classes = spans.T
    classified = (counts > 0) & (losses != Loss.SQUARED)
    if classified.any():
        lowest, highest = (
            extreme.reduceat(targets, starts[counts > 0])[classified[counts > 0]]
            for extreme in (np.minimum, np.maximum)
        )
        limits = np.where(losses == Loss.SOFTMAX, classes - 1, 1)[classified]
        if (wrong := (lowest < 0) | (highest > limits)).any():
            raise ValueError(f"a task's labels must lie between 0 and {limits[wrong][0]}")


def _pack_inputs(
    tasks: Sequence[Task], n_inputs: int, few_shapes: bool
) -> tuple[np.ndarray, dict[int, int]]:
    """The pool's inputs, and where each array starts, by its identity."""
    arrays = {id(task.inputs): task.inputs for task in tasks}
    needed = sum(whole_vectors(len(array)) for array in arrays.values())
    inputs = aligned_zeros(n_inputs, _capacity(needed, _MIN_INPUTS, few_shapes))
    starts, start = {}, 0
    for identity, array in arrays.items():
        inputs[:, start : start + len(array)] = array.T
        starts[identity] = start
        start += whole_vectors(len(array))
    if not np.isfinite(inputs[:, :start]).all():
        raise ValueError("a task's inputs must be finite; impute missing values first")
    return inputs, starts


def pack(
    task_sets: Sequence[TaskSet], n_inputs: int, n_outputs: int, few_shapes: bool = False
) -> Packed:
    """Pack task sets of equal length, storing each distinct task and input array once.

    With `few_shapes` the pool has room to spare, so that one compiled program serves many sizes.
    """
    numbers: dict[Task, int] = {}
    chosen = [[numbers.setdefault(task, len(numbers)) for task in tasks] for tasks in task_sets]
    tasks = list(numbers)
    for task in tasks:
        _check(task, n_inputs, n_outputs)
    inputs, input_starts = _pack_inputs(tasks, n_inputs, few_shapes)

    bounds = [0, *accumulate(whole_vectors(len(task.targets)) for task in tasks)]
    labels = aligned_zeros(2, _capacity(bounds[-1], _MIN_LABELS, few_shapes))
    targets, mask = labels[:, : bounds[-1]]
    targets[:], mask[:], rows = np.nan, 1, []
    for task, start in zip(tasks, bounds, strict=False):
        count = len(task.targets)
        targets[start : start + count] = task.targets
        if task.weights is not None:
            mask[start : start + count] = task.weights
        rows.append((input_starts[id(task.inputs)], start, count, int(task.loss), task.n_classes))
    missing = np.isnan(targets)
    targets[missing] = mask[missing] = 0

    spans, indices = np.array(rows, np.int32), np.array(chosen)
    _check_labels(targets, spans)
    in_vectors = np.count_nonzero(mask.reshape(-1, LANES), axis=1)
    labelled = np.diff(np.cumsum(np.append(0, in_vectors))[np.array(bounds) // LANES])
    return Packed(Pool(inputs, labels), spans[indices], labelled[indices])
