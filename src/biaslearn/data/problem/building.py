"""Putting a problem together from a table."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from biaslearn.data.options import ProblemOptions
from biaslearn.data.outliers import far_values
from biaslearn.data.problem import checks
from biaslearn.data.problem.columns import choose_features, read_groups, read_times, read_weights
from biaslearn.data.problem.counts import check_exposure
from biaslearn.data.problem.leaks import copies_of_targets
from biaslearn.data.problem.roles import roles_in
from biaslearn.data.problem.schema import Schema
from biaslearn.data.problem.targets import TaskLabels, infer_target, with_positive
from biaslearn.data.reading import Dialect, ReadOptions, Table, read_source
from biaslearn.data.reading.cells import MISSING
from biaslearn.data.reading.limits import check_limit
from biaslearn.data.reading.missing_words import settle_missing_words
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
        find_warnings: gives `warnings`. The checks are slow on a wide table, and jobs need none.
        notes: what the reader skipped or inferred in this particular file.
        weights: each row's; one of weight 0 is in no task. None if they all count the same.
    """

    schema: Schema
    features: pd.DataFrame
    tasks: tuple[TaskLabels, ...]
    groups: np.ndarray | None = None
    times: np.ndarray | None = None
    dropped: dict[str, str] = field(default_factory=dict)
    find_warnings: Callable[[], list[str]] = list
    notes: list[str] = field(default_factory=list)
    weights: np.ndarray | None = None

    @cached_property
    def warnings(self) -> list[str]:
        """Doubts about the data, the same in whatever form the file was saved."""
        return self.find_warnings()

    @property
    def wide(self) -> bool:
        return self.schema.wide

    @property
    def kind(self) -> str:
        kinds = {task.kind for task in self.tasks}
        return kinds.pop() if len(kinds) == 1 else "mixed"


def read_problem(source: Any, options: ProblemOptions) -> Problem:
    return build_problem(training_table(source, options), options)


def training_table(source: Any, options: ProblemOptions) -> Table:
    """Read a path or a frame. The columns that the options name show where its header is."""
    return read_source(source, options.reading, Dialect(names=options.names))


def build_problem(table: Table, options: ProblemOptions) -> Problem:
    roles = roles_in(table, options)
    for name in filter(None, (roles.task, roles.group)):
        settle_missing_words(table, name, "key")
    for name in roles.targets:
        settle_missing_words(table, name, "target")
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
    weights = _weights(table, roles.weight, labels, warnings) if roles.weight else None
    if roles.exposure:
        check_exposure(table, roles.exposure, labels)
        options = replace(options, exposure=roles.exposure)

    label_columns = {
        name: features[name].cat.categories for name in types if types[name] == "categorical"
    }
    label_columns |= {one.column: one.classes for one in targets if one.classes and not one.codes}
    schema = Schema(
        options=replace(options, reading=_keeping({roles.task: task_names} | label_columns, table)),
        features=types,
        tasks=tuple(task_names),
        targets=tuple(targets),
        dialect=replace(
            copy.deepcopy(table.dialect),
            decimal=table.usual("decimal"),
            date_order=table.usual("date_order"),
        ),
    )
    tasks = _tasks(schema, labels, task_of_row)
    if unlabelled := [task.name for task in tasks if not len(task.rows)]:
        if schema.wide or len(unlabelled) == len(tasks):
            raise InputError(f"{table.source}: no labelled row is left for {listed(unlabelled)}")
        warnings.append(f"tasks with no labelled row were left out: {listed(unlabelled)}")
        tasks = tuple(task for task in tasks if len(task.rows))
        schema = replace(schema, tasks=tuple(task.name for task in tasks))

    def find_warnings() -> list[str]:
        amounts = labels[[target.column for target in targets if target.kind == "regression"]]
        inferred = [target for target in targets if target.column not in roles.kinds]
        # Time may count the rows, or decide a trending target, and be no fault.
        measured = features.drop(columns=features.columns.intersection([roles.time]))
        return [
            *warnings,
            *checks.doubtful_kinds(labels, inferred),
            *copies_of_targets(measured, labels, targets, task_of_row),
            *checks.ids(measured),
            *far_values(
                pd.concat([features, amounts], axis="columns"),
                lambda row: f"{table.unit} {table.lines[row]}",
                options.reading.not_missing,
            ),
            *checks.lookalike_labels({roles.task: task_names} | label_columns),
            *checks.thin_tasks(tasks),
            *checks.rare_classes(labels, targets),
        ]

    notes = table.notes + checks.labels_read_as_missing(table, label_columns)
    return Problem(
        schema,
        features,
        tasks,
        groups=groups,
        times=times,
        dropped=dropped,
        find_warnings=find_warnings,
        notes=notes,
        weights=weights,
    )


def _weights(
    table: Table, column: str, labels: pd.DataFrame, warnings: list[str]
) -> np.ndarray | None:
    """Read the weights, and take the labels of the rows of weight 0 out of `labels`."""
    labelled = labels.notna().any(axis="columns").to_numpy()
    weights = read_weights(table, column, labelled)
    if count := np.sum(labelled & (weights == 0)):
        labels.loc[weights == 0] = np.nan
        warnings.append(f"{counted(count, 'row')} of weight 0 left out")
    return weights if len(np.unique(weights[weights > 0])) > 1 else None


def _keeping(labels: Mapping[str | None, Sequence[str]], table: Table) -> ReadOptions:
    """Options under which a later text file keeps the labels that a frame or ARFF declared."""
    entries = (
        f"{name}={label}"
        for name, own in labels.items()
        for label in own
        if name and fold(label) in MISSING and fold(label) not in table[name].label_words
    )
    options = table.options
    has_twins = any(len(set(map(fold, own))) < len(own) for own in labels.values())
    return replace(
        options,
        not_missing=(*options.not_missing, *entries),
        keep_case=options.keep_case or has_twins,
        ignore_case=options.ignore_case and not has_twins,
    )


def labelled_like(schema: Schema, table: Table) -> Problem:
    """Test data, with training's features, tasks and classes. A task may have no rows here.

    It is never split, so it needs no groups or times.
    """
    features = schema.features_of(table)
    task_of_row = None if schema.wide else schema.tasks_of(table, allow_missing=True)
    labels = pd.DataFrame({target.column: target.read(table) for target in schema.targets})
    warnings, weights, column = table.contradictions(), None, schema.options.weight
    if column and table.has(column):
        weights = _weights(table, column, labels, warnings)
    elif column:
        warnings.append(f"there is no column {shown(column)}, so all rows have the same weight")
    if schema.options.exposure:
        check_exposure(table, schema.options.exposure, labels)
    tasks = _tasks(schema, labels, task_of_row)
    if not any(len(task.rows) for task in tasks):
        raise InputError(f"{table.source}: has no labelled row")
    return Problem(
        schema, features, tasks, find_warnings=warnings.copy, notes=table.notes, weights=weights
    )


def _read_tasks(table: Table, column: str, warnings: list[str]) -> tuple[list[str], np.ndarray]:
    labels = table.labels(column)
    names, codes = list(labels.cat.categories), labels.cat.codes.to_numpy(np.int64)
    place = f"{table.source}, column {shown(column)}"
    check_limit(place, "tasks", len(names))
    if len(names) == labels.count():
        cause = "no two rows have the same value" if names else "it has no values"
        advice = "; write the task in each of its rows" if names and labels.hasnans else ""
        raise InputError(f"{place}: cannot name the tasks, since {cause}{advice}")
    if (codes < 0).any():
        words = {str(cell).strip() for cell in table.cells[column][codes < 0].dropna()} - {""}
        word = min(words, default="")
        fix = "--not-missing" if fold(word) in MISSING else "--missing as COL=CODE"
        advice = f"; if {shown(word)} is a task, pass {fix}" if word else ""
        warnings.append(f"{counted((codes < 0).sum(), 'row')} with no task left out{advice}")
    return names, codes


def _tasks(
    schema: Schema, labels: pd.DataFrame, task_of_row: np.ndarray | None
) -> tuple[TaskLabels, ...]:
    values = [labels[target.column].to_numpy() for target in schema.targets]
    rows = [np.flatnonzero(~np.isnan(column)) for column in values]
    if task_of_row is not None:
        by_task = rows[0][np.argsort(task_of_row[rows[0]], kind="stable")]
        starts = np.searchsorted(task_of_row[by_task], np.arange(len(schema.tasks)))
        rows, values = np.split(by_task, starts)[1:], [values[0] for _ in schema.tasks]
    return tuple(
        schema.target_of(index).task(name, rows[index], values[index])
        for index, name in enumerate(schema.tasks)
    )
