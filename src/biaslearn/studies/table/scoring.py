"""The only reader of test labels. It is handed predictions of models that are already chosen."""

import math
from collections.abc import Sequence

import numpy as np

from biaslearn.data.splits import time_blocks
from biaslearn.seeds import rng_at
from biaslearn.studies.table.source import Source
from biaslearn.tabular.encoding import labelled_rows, labels_in, without_inputs
from biaslearn.tabular.metrics import Metric, scales_of, sums

_PARTS = 100


def score_split(
    source: Source, split: int, metric: Metric, predictions: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Sums of the metric's values [parts, models, tasks], and their counts [parts, tasks].

    A fold of cross-validation is one part. A test in time, or on a file, is cut into many, whose
    spread gives the interval.
    """
    layout, (problem, rows) = source.layout(metric), source.test_rows(split)
    test = without_inputs(problem, rows, layout).judged()
    # A unit for each task that is the same for all methods and folds.
    scales = scales_of(without_inputs(source.problem(), labelled_rows(source.problem()), layout))
    row, task, _ = labels_in(problem, rows)
    part = _parts(source, split, rows[row[np.isin(task, layout.judged)]])
    shape = (int(part.max(initial=0)) + 1, layout.n_tasks)
    bins = part * layout.n_tasks + test.task
    summed = [sums(metric.values(test, one, scales), bins, math.prod(shape)) for one in predictions]
    totals = np.stack([totals.reshape(shape) for totals, _ in summed], axis=1)
    return totals, summed[0][1].reshape(shape)


def _parts(source: Source, split: int, rows: np.ndarray) -> np.ndarray:
    """The part of each of these rows, which never divides a row, a group or a moment."""
    problem, _ = source.test_rows(split)
    if source.scheme == "cross_validation" or not len(rows):
        return np.zeros(len(rows), int)
    if problem.times is not None:
        return time_blocks(problem.times[rows], math.ceil(_PARTS / len(source.tested)))
    units, unit_of = np.unique(
        rows if problem.groups is None else problem.groups[rows], return_inverse=True
    )
    return rng_at(source.design["seed"], "parts").permutation(len(units))[unit_of] % _PARTS
