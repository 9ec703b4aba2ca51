"""Lays the examples of many task sets end to end, with examples on the last axis."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from biaslearn.data.tasks import Loss, Task, TaskSet

LANES = 8
# Pools grow by doubling from these sizes, so that one compiled program serves many data sizes.
_MIN_INPUTS, _MIN_LABELS = 2048, 65536
# Rows a power of two apart would compete for the same cache lines.
_STAGGER = 208


class Pool(NamedTuple):
    """Each task takes a stretch of both arrays, padded with masked zeros to whole vectors."""

    inputs: np.ndarray  # [features, examples]
    labels: np.ndarray  # [2, examples]: targets, then the mask


class Packed(NamedTuple):
    pool: Pool
    # [task sets, tasks, 5]: start in inputs, start in labels, examples, loss, classes
    spans: np.ndarray
    labelled: np.ndarray  # [task sets, tasks]


def _padded(count: int) -> int:
    return math.ceil(count / LANES) * LANES


def _capacity(needed: int, minimum: int) -> int:
    return max(minimum, 1 << (needed - 1).bit_length()) + _STAGGER


def _check(task: Task, n_inputs: int, n_outputs: int) -> None:
    # The fused kernel indexes memory by these numbers, so none is taken on trust.
    if task.targets.ndim != 1 or task.inputs.shape != (len(task.targets), n_inputs):
        raise ValueError(
            f"a task has inputs {task.inputs.shape} and targets {task.targets.shape}, "
            f"for a network of {n_inputs} inputs"
        )
    if task.loss == Loss.SQUARED:
        return
    classes = task.n_classes if task.loss == Loss.SOFTMAX else 2
    if task.loss == Loss.SOFTMAX and not 1 <= classes <= n_outputs:
        raise ValueError(f"a task has {classes} classes, for a network of {n_outputs} outputs")
    if np.any((task.targets < 0) | (task.targets > classes - 1)):
        raise ValueError(f"a task's labels must lie between 0 and {classes - 1}")


def pack(task_sets: Sequence[TaskSet], n_inputs: int, n_outputs: int) -> Packed:
    """Pack task sets of equal length, storing each distinct task and input array once."""
    tasks = list(dict.fromkeys(task for task_set in task_sets for task in task_set))
    for task in tasks:
        _check(task, n_inputs, n_outputs)

    arrays = {id(task.inputs): task.inputs for task in tasks}
    needed = sum(_padded(len(array)) for array in arrays.values())
    inputs = np.zeros((n_inputs, _capacity(needed, _MIN_INPUTS)), np.float32)
    input_start, start = {}, 0
    for identity, array in arrays.items():
        inputs[:, start : start + len(array)] = array.T
        input_start[identity] = start
        start += _padded(len(array))
    if not np.isfinite(inputs[:, :start]).all():
        raise ValueError("a task's inputs must be finite; impute missing values first")

    needed = sum(_padded(len(task.targets)) for task in tasks)
    labels = np.zeros((2, _capacity(needed, _MIN_LABELS)), np.float32)
    rows, start = {}, 0
    for task in tasks:
        count, present = len(task.targets), ~np.isnan(task.targets)
        labels[0, start : start + count] = np.where(present, task.targets, 0)
        labels[1, start : start + count] = present
        span = (input_start[id(task.inputs)], start, count, task.loss, task.n_classes)
        rows[task] = (*span, np.count_nonzero(present))
        start += _padded(count)

    table = np.array([[rows[task] for task in task_set] for task_set in task_sets], np.int32)
    return Packed(Pool(inputs, labels), table[..., :5], table[..., 5])
