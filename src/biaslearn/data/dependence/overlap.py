"""Rows of a test file that are training rows too."""

from dataclasses import replace

import numpy as np
import pandas as pd

from biaslearn.data.dependence.choice import labelled_cells, without_counters
from biaslearn.data.dependence.copies import codes_of, joined, originals
from biaslearn.data.problem import Problem
from biaslearn.errors import InputError


def without_training_rows(test: Problem, trained: Problem, source: str) -> tuple[Problem, int]:
    """The test with no label left on a copy of a training row, and the number of such rows.

    Such rows leave the test rather than training, so that no model depends on the test's labels.
    """
    own = labelled_cells(test)
    cells = pd.concat([own, labelled_cells(trained)[own.columns]], ignore_index=True)
    cells, size = without_counters(cells), len(own)
    kinds = joined([codes_of(column) for _, column in cells.items()])
    is_equal = np.isin(kinds[:size], kinds[size:])
    if not is_equal.any():
        return test, 0
    copy_of = originals(cells)
    is_copy = np.zeros(size, bool) if copy_of is None else np.isin(copy_of[:size], copy_of[size:])
    # Where rows are often equal by chance, copies show only in how many there are.
    by_chance = pd.Series(kinds[size:]).duplicated(keep=False).mean()
    excess = (is_equal.mean() - by_chance) * np.sqrt(size)
    if size - is_copy.sum() < 2 or (copy_of is None and excess > 2.5):
        raise InputError(
            f"{source}: {is_equal.sum():,} of its {size:,} labelled rows are training rows too, so "
            "it cannot test the models. Remove them from one of the files, or leave out --test"
        )
    kept = [~np.isin(task.rows, own.index[is_copy]) for task in test.tasks]
    tasks = tuple(
        replace(task, rows=task.rows[keep], targets=task.targets[keep])
        for task, keep in zip(test.tasks, kept, strict=True)
    )
    return replace(test, tasks=tasks), int(is_copy.sum())
