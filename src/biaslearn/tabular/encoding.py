"""From a problem's rows to examples."""

from dataclasses import replace

import numpy as np

from biaslearn.data.encoding import Encoder
from biaslearn.data.problem import Problem, Schema
from biaslearn.data.problem.columns import PERIOD, as_numbers, read_feature
from biaslearn.data.reading import Table
from biaslearn.tabular.examples import Examples, Layout


def labels_in(problem: Problem, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each label that these sorted rows have: its place in `rows`, its task and its value."""
    place = np.full(len(problem.features), -1)
    place[rows] = np.arange(len(rows))
    row = place[np.concatenate([task.rows for task in problem.tasks])]
    task = np.repeat(np.arange(len(problem.tasks)), [len(task.rows) for task in problem.tasks])
    targets = np.concatenate([task.targets for task in problem.tasks]).astype(float)
    return row[row >= 0], task[row >= 0], targets[row >= 0]


def encoder_for(problem: Problem, rows: np.ndarray | None = None) -> Encoder:
    """Learned from these rows alone, or from all."""
    return Encoder.fit(problem.features, rows, exposure=problem.schema.options.exposure, codes=True)


def layout_of(problem: Problem, main: int | None = None, equal_tasks: bool = False) -> Layout:
    targets = [problem.schema.target_of(task) for task in range(len(problem.tasks))]
    return Layout(
        classes=tuple(len(target.classes) for target in targets),
        wide=problem.wide,
        main=main,
        equal_tasks=equal_tasks or problem.wide,
        labels=tuple(target.labels for target in targets),
        is_count=tuple(target.is_count for target in targets),
    )


def examples_of(problem: Problem, rows: np.ndarray, layout: Layout, encoder: Encoder) -> Examples:
    inputs = encoder.transform(problem.features, rows)
    return replace(
        without_inputs(problem, rows, layout), inputs=inputs, input_kinds=encoder.input_kinds
    )


def without_inputs(problem: Problem, rows: np.ndarray, layout: Layout) -> Examples:
    """The labels alone, in the same order as `examples_of` gives them."""
    row, task, targets = labels_in(problem, rows)
    weights = None if problem.weights is None else problem.weights[rows[row]]
    times = None if problem.times is None else problem.times[rows[row]]
    return Examples(layout, np.empty((len(rows), 0)), row, task, targets, weights, times)


def labelled_rows(problem: Problem) -> np.ndarray:
    return np.unique(np.concatenate([task.rows for task in problem.tasks]))


def times_in(schema: Schema, table: Table) -> np.ndarray:
    """Each row's time, on a scale that is the same in every file; NaN where it has none."""
    name = schema.options.time
    if name is None or not table.has(name):
        return np.full(len(table), np.nan)
    name = table.find(name)
    type_ = schema.features.get(name) or table.type_of(name)
    return as_numbers(read_feature(table, name, PERIOD if type_ == "categorical" else type_))
