"""Some of a table's tasks, as a table of their own."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from biaslearn.tabular.examples import Examples


def with_tasks(
    examples: Examples, tasks: Sequence[int], main: int | None = None
) -> tuple[Examples, np.ndarray]:
    """The examples of these tasks, renumbered in this order, and their indices in `examples`."""
    taken = np.concatenate([np.arange(len(examples))[examples.spans[task]] for task in tasks])
    classes = tuple(examples.layout.classes[task] for task in tasks)
    rows, row = np.unique(examples.row[taken], return_inverse=True)
    task = np.repeat(np.arange(len(tasks)), examples.counts[list(tasks)])
    layout = replace(examples.layout, classes=classes, main=main)
    targets, weights = examples.targets[taken], examples.weights_at(taken)
    return Examples(layout, examples.inputs[rows], row, task, targets, weights), taken
