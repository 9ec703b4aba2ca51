"""Putting a problem together from a table."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from biaslearn.data.problem import suspicions
from biaslearn.data.problem.columns import choose_features, read_groups, read_times
from biaslearn.data.problem.leaks import copies_of_targets
from biaslearn.data.problem.options import ProblemOptions, roles_in
from biaslearn.data.problem.schema import Schema
from biaslearn.data.problem.targets import Task, infer_target, with_positive
from biaslearn.data.reading import Table, read_table
from biaslearn.data.reading.limits import check_limit
from biaslearn.data.reading.missing import MISSING
from biaslearn.data.reading.spelling import fold
from biaslearn.errors import InputError
from biaslearn.messages import counted, listed, shown


@dataclass(frozen=True, eq=False)
class Problem:
    """Related tasks over one frame of features, which has every row of the table in its order.

    Attributes:
        groups: each row's group, counted from 0.
        times: numbers that rise with time; NaN only in rows that no task has.
        dropped: why each unused column is unused.
        warnings: doubts about the data, the same in whatever form the file was saved.
        notes: what the reader skipped or inferred in this particular file.
    """

    schema: Schema
    features: pd.DataFrame
    tasks: tuple[Task, ...]
    groups: np.ndarray | None = None
    times: np.ndarray | None = None
    dropped: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def wide(self) -> bool:
        return self.schema.wide

    @property
    def kind(self) -> str:
        kinds = {task.kind for task in self.tasks}
        return kinds.pop() if len(kinds) == 1 else "mixed"


def read_problem(path: Path | str, options: ProblemOptions) -> Problem:
    return build_problem(read_table(path, options.reading), options)


def build_problem(table: Table, options: ProblemOptions) -> Problem:
    roles = roles_in(table, options)
    warnings: list[str] = []
    task_names, task_of_row = roles.targets, None
    if roles.task is not None:
        task_names, task_of_row = _read_tasks(table, roles.task, warnings)
    check_limit(table.source, "tasks", len(task_names))

    targets = [
        infer_target(table, name, roles.kinds.get(name), roles.types.get(name))
        for name in roles.targets
    ]
    if options.positive is not None:
        targets = with_positive(targets, options.positive)
    labels = pd.DataFrame({target.column: target.read(table) for target in targets})
    features, types, dropped = choose_features(table, roles, warnings)
    groups = read_groups(table, roles.group, warnings) if roles.group else None
    times = read_times(table, roles.time, roles.types.get(roles.time)) if roles.time else None
    if times is not None and (untimed := np.isnan(times)).any():
        labels.loc[untimed] = np.nan
        warnings.append(f"{counted(untimed.sum(), 'row')} with no {shown(roles.time)} left out")

    schema = Schema(
        replace(options, reading=table.options),
        types,
        tuple(task_names),
        tuple(targets),
        table.delimiter,
        table.decimal,
        table.date_order if "date" in types.values() else None,
    )
    tasks = _tasks(schema, labels, task_of_row)
    if unlabelled := [task.name for task in tasks if not len(task.rows)]:
        if schema.wide or len(unlabelled) == len(tasks):
            raise InputError(f"{table.source}: no labelled row is left for {listed(unlabelled)}")
        warnings.append(f"tasks with no labelled row were left out: {listed(unlabelled)}")
        tasks = tuple(task for task in tasks if len(task.rows))
        schema = replace(schema, tasks=tuple(task.name for task in tasks))

    amounts = labels[[target.column for target in targets if target.kind == "regression"]]
    inferred = [target for target in targets if target.column not in roles.kinds]
    warnings += suspicions.doubtful_kinds(labels, inferred)
    warnings += copies_of_targets(features, labels, targets, task_of_row)
    warnings += suspicions.ids(features)
    warnings += suspicions.missing_codes(pd.concat([features, amounts], axis="columns"))
    warnings += suspicions.thin_tasks(tasks)
    warnings += suspicions.rare_classes(labels, targets)
    notes = list(dict.fromkeys(table.notes))
    return Problem(schema, features, tasks, groups, times, dropped, warnings, notes)


def labelled_like(schema: Schema, table: Table) -> Problem:
    """Test data, with training's features, tasks and classes. A task may have no rows here.

    It is never split, so it needs no groups or times.
    """
    features = schema.features_of(table)
    task_of_row = None if schema.wide else schema.tasks_of(table, allow_missing=True)
    labels = pd.DataFrame({target.column: target.read(table) for target in schema.targets})
    tasks = _tasks(schema, labels, task_of_row)
    if not any(len(task.rows) for task in tasks):
        raise InputError(f"{table.source}: has no labelled row")
    return Problem(schema, features, tasks, notes=list(dict.fromkeys(table.notes)))


def _read_tasks(table: Table, column: str, warnings: list[str]) -> tuple[list[str], np.ndarray]:
    labels = table.labels(column)
    names, codes = list(labels.cat.categories), labels.cat.codes.to_numpy(np.int64)
    place = f"{table.source}, column {shown(column)}"
    check_limit(place, "tasks", len(names))
    if len(names) == labels.count():
        cause = "no two rows have the same value" if names else "it has no values"
        raise InputError(f"{place}: cannot name the tasks, since {cause}")
    if (codes < 0).any():
        words = {str(cell).strip() for cell in table.cells[column][codes < 0].dropna()} - {""}
        word = min(words, default="")
        fix = "--not-missing" if fold(word) in MISSING else "--missing as COL=CODE"
        advice = f"; if {shown(word)} is a task, pass {fix}" if word else ""
        warnings.append(f"{counted((codes < 0).sum(), 'row')} with no task left out{advice}")
    return names, codes


def _tasks(
    schema: Schema, labels: pd.DataFrame, task_of_row: np.ndarray | None
) -> tuple[Task, ...]:
    values = [labels[target.column].to_numpy() for target in schema.targets]
    rows = [np.flatnonzero(~np.isnan(column)) for column in values]
    if task_of_row is not None:
        by_task = rows[0][np.argsort(task_of_row[rows[0]], kind="stable")]
        starts = np.searchsorted(task_of_row[by_task], np.arange(len(schema.tasks)))
        rows, values = np.split(by_task, starts)[1:], values * len(schema.tasks)
    return tuple(
        schema.target_of(index).task(name, rows[index], values[index])
        for index, name in enumerate(schema.tasks)
    )
