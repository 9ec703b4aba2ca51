"""A saved model extended to the new tasks of a table of labelled rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from biaslearn.data.outliers import far_values
from biaslearn.data.problem import labelled_like
from biaslearn.data.reading import ReadOptions
from biaslearn.errors import InputError
from biaslearn.messages import counted, listed
from biaslearn.tabular.encoding import times_in
from biaslearn.tabular.intervals import HeldOut
from biaslearn.tabular.new_tasks import NEW_TASK, NewTaskRows, adaptable
from biaslearn.tabular.saving import SavedModel

_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Adaptation:
    """`rows` gives the labelled rows of each task that was learned."""

    saved: SavedModel
    rows: dict[str, int]
    notes: list[str]
    warnings: list[str]


def adapt(saved: SavedModel, source: Any, options: ReadOptions | None = None) -> Adaptation:
    """Learn each task of a path or a frame that the model does not know. The others do not move."""
    schema, intervals = saved.schema, saved.intervals
    schema.require_long_form("adapt")
    noise = 1.0 if schema.targets[0].classes else saved.required_intervals("adapt").noise
    table = schema.read(source, options)
    assert schema.options.task is not None
    labels = table.labels(schema.options.task)
    unseen = labels[schema.tasks_of(table, allow_missing=True, allow_new=True) == NEW_TASK]
    names = unseen.cat.remove_unused_categories().cat.categories
    problem = labelled_like(replace(schema, tasks=(*schema.tasks, *names)), table)
    known = [task.name for task in problem.tasks[: len(schema.tasks)] if len(task.rows)]
    new = [task for task in problem.tasks[len(schema.tasks) :] if len(task.rows)]
    if not new:
        raise InputError(
            f"{table.source}: has no labelled row of a new task; the model already knows "
            f"{listed(known)}. To learn from more of their rows, run compare again"
        )

    model = adaptable(saved.model, saved.tasks, len(schema.tasks))
    amounts, expected, times = np.full(len(table), np.nan), [], times_in(schema, table)
    for task in new:
        model = model.for_labels(task.targets)
        rows = model.new_task_rows(saved.encoder.transform(problem.features, task.rows))
        amounts[task.rows] = task.targets
        expected.append(rows.mean[:, 0])
        weights = np.ones(len(task.rows)) if problem.weights is None else problem.weights[task.rows]
        model = model.with_task(rows.fit(task.targets, weights, noise))
        if intervals is not None:
            found = _cross_validated(rows, task.targets, weights, noise)
            held_out = HeldOut(np.zeros_like(task.rows), found, task.targets, weights, task.rows)
            intervals = intervals.with_task(held_out, times[task.rows])

    columns, usual, [target] = problem.features, saved.encoder.ranges(), schema.targets
    if not target.classes:
        columns = columns.assign(**{target.column: amounts})
        usual[target.column] = np.concatenate(expected)
    warnings = [
        *problem.warnings,
        *far_values(columns, table.place, table.options.not_missing, usual),
        *saved.encoder.warnings(problem.features, table.place),
    ]
    if known:
        warnings.append(f"rows of known tasks were not used, as those stay fixed: {listed(known)}")
    if count := int(labels.isna().sum()):
        warnings.append(f"{counted(count, 'row')} with no task left out")
    added = dict(enumerate(new, start=len(schema.tasks)))
    counting = [
        index for index, task in added.items() if saved.count_tasks and task.targets.min() >= 0
    ]
    adapted = replace(
        saved,
        schema=replace(schema, tasks=(*schema.tasks, *(task.name for task in new))),
        model=model,
        tasks=(*saved.tasks, *added),
        count_tasks=(*saved.count_tasks, *counting),
        intervals=intervals,
    )
    return Adaptation(adapted, {task.name: len(task.rows) for task in new}, problem.notes, warnings)


def _cross_validated(
    rows: NewTaskRows, targets: np.ndarray, weights: np.ndarray, noise: float
) -> np.ndarray:
    folds, predictions = np.arange(len(targets)) % _FOLDS, np.empty(len(targets))
    for held in (folds == fold for fold in np.unique(folds)):
        coefficients = rows.at(~held).fit(targets[~held], weights[~held], noise)
        predictions[held] = rows.at(held).predict(coefficients)[:, 0]
    return predictions
