"""A user's table as each task's rows of integer codes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from biaslearn.data.reading import Table
from biaslearn.errors import InputError
from biaslearn.messages import listed, shown

MAX_NUMERIC_LEVELS = 12
MAX_LEVELS = 100
MAX_VARIABLES = 500
MAX_TASKS = 1000
INCOMPLETE = ("refuse", "drop", "level")
MISSING_LEVEL = "missing"


@dataclass(frozen=True, eq=False)
class DiscreteTasks:
    """Every task has all levels of each variable, including those that its rows never show."""

    levels: dict[str, list[str]]
    rows: dict[str, np.ndarray]
    notes: list[str]

    @property
    def level_counts(self) -> np.ndarray:
        return np.array([len(names) for names in self.levels.values()])


def discrete_tasks(
    table: Table,
    task: str,
    *,
    drop: Sequence[str] = (),
    categorical: Sequence[str] = (),
    bins: int | None = None,
    incomplete: str = "refuse",
) -> DiscreteTasks:
    if incomplete not in INCOMPLETE:
        raise InputError(f"--incomplete must be one of {', '.join(INCOMPLETE)}, not {incomplete!r}")
    if bins is not None and not 2 <= bins <= MAX_LEVELS:
        raise InputError(f"--bins must be from 2 to {MAX_LEVELS}, not {bins}")
    task_of_row = _task_labels(table, task)
    unused = {table.find(task), *_columns(table, drop)}
    names = [name for name in table.names if name not in unused]
    if len(names) < 2:
        raise InputError(f"{table.source}: a network needs two columns besides the task")

    for count, limit, what in (
        (len(names), MAX_VARIABLES, "variables"),
        (task_of_row.nunique(), MAX_TASKS, "tasks"),
    ):
        if count > limit:
            raise InputError(f"{table.source}: has {count:,} {what}, and the most is {limit:,}")

    notes: list[str] = []
    as_labels = _columns(table, categorical)
    frame = pd.DataFrame(
        {name: _variable(table, name, name in as_labels, bins, notes) for name in names}
    )
    frame = _complete(table, frame, incomplete, notes)
    frame = frame.apply(lambda column: column.cat.remove_unused_categories())
    codes = np.column_stack([frame[name].cat.codes for name in names]).astype(np.int64)
    rows = {name: codes[task_of_row[frame.index] == name] for name in task_of_row.cat.categories}
    if emptied := [name for name, own in rows.items() if not len(own)]:
        raise InputError(
            f"{table.source}: no complete row is left in task {listed(emptied)}; "
            "use --incomplete level, or --drop the columns with most gaps"
        )
    levels = {name: list(frame[name].cat.categories) for name in names}
    notes += _unseen_levels(levels, rows) + _nearly_constant(frame)
    return DiscreteTasks(levels, rows, [*table.notes, *notes])


def _columns(table: Table, names: Sequence[str]) -> set[str]:
    """A name may be a list with commas, unless a column is called just that."""
    parts = ([name] if table.has(name) else name.split(",") for name in names)
    return {table.find(name) for part in parts for name in part}


def _task_labels(table: Table, task: str) -> pd.Series:
    task_of_row = table.labels(task)
    if task_of_row.isna().any():
        place = table.place(int(task_of_row.isna().argmax()))
        raise InputError(
            f"{place}, column {shown(task)}: the row has no task "
            "(if a word such as NA is a task's name, pass --not-missing NA)"
        )
    if task_of_row.nunique() < 2:
        raise InputError(f"{table.source}: column {shown(task)} must name two or more tasks")
    return task_of_row


def _variable(
    table: Table, name: str, as_labels: bool, bins: int | None, notes: list[str]
) -> pd.Series:
    where = f"{table.source}, column {shown(name)}"
    labels = table.labels(name)
    if labels.isna().all():
        raise InputError(f"{where}: is empty; leave it out with --drop {shown(name)}")
    if not as_labels and table.type_of(name) == "numeric":
        numbers = table.column(name)
        if numbers.nunique() <= MAX_NUMERIC_LEVELS:
            return _one_label_a_number(labels, numbers)
        if bins is None:
            raise InputError(
                f"{where}: looks continuous, with {numbers.nunique()} different numbers. Cut such "
                f"columns into ranges with --bins 3, leave it out with --drop {shown(name)}, or "
                f"pass --categorical {shown(name)} if the numbers are codes"
            )
        labels = _ranges(numbers, bins)
        notes.append(f"column {shown(name)} was cut into {listed(list(labels.cat.categories))}")
    if labels.nunique() > MAX_LEVELS or labels.nunique() == labels.count() > MAX_NUMERIC_LEVELS:
        raise InputError(
            f"{where}: has {labels.nunique()} different values, too many for a discrete variable; "
            f"group them, or leave it out with --drop {shown(name)}"
        )
    return labels


def _one_label_a_number(labels: pd.Series, numbers: pd.Series) -> pd.Series:
    """1 and 1.0 are one level, spelt as it first appears; levels are in numerical order."""
    spelling = labels.astype("str").groupby(numbers).first()
    return pd.Series(pd.Categorical(numbers.map(spelling), categories=spelling.to_list()))


def _ranges(numbers: pd.Series, bins: int) -> pd.Series:
    """Ranges that hold about equally many of all tasks' rows."""
    present = numbers.dropna().to_numpy()
    quantiles = np.quantile(present, np.arange(1, bins) / bins, method="lower")
    # Where most rows have the largest value, a cut there would separate nothing.
    cuts = np.unique(np.minimum(quantiles, np.unique(present)[-2]))
    names = [*(f"up to {cut:.15g}" for cut in cuts), f"over {cuts[-1]:.15g}"]
    if len(set(names)) < len(names):
        names = [*(f"up to {float(cut)}" for cut in cuts), f"over {float(cuts[-1])}"]
    codes = np.where(numbers.isna(), -1, np.searchsorted(cuts, numbers))
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(names)))


def _complete(table: Table, frame: pd.DataFrame, incomplete: str, notes: list[str]) -> pd.DataFrame:
    gaps = frame.isna()
    rows, columns = gaps.any(axis=1), list(frame.columns[gaps.any()])
    if not columns:
        return frame
    if incomplete == "refuse":
        row = int(rows.argmax())
        raise InputError(
            f"{table.place(row)}, column {shown(gaps.iloc[row].idxmax())}: the value is missing; "
            f"{rows.sum()} of {len(frame)} rows have a gap. Leave those rows out with --incomplete "
            "drop, or make missing a level with --incomplete level (if a word such as NA is a real "
            "level, pass --not-missing NA)"
        )
    if incomplete == "drop":
        notes.append(f"{rows.sum()} of {len(frame)} rows had a missing value and were left out")
        return frame[~rows]
    notes.append(f"missing values are a level of their own in {listed(columns)}")
    for name in columns:
        level = MISSING_LEVEL
        while level in frame[name].cat.categories:
            level += "_"
        frame[name] = frame[name].cat.add_categories(level).fillna(level)
    return frame


def _nearly_constant(frame: pd.DataFrame) -> list[str]:
    names = [name for name in frame if 0.99 < frame[name].value_counts(normalize=True).max() < 1]
    note = (
        f"over 99% of rows have one level of {listed(names)}; the score gives such columns arcs "
        "too readily, so doubt those arcs or use --drop"
    )
    return [note] if names else []


def _unseen_levels(levels: dict[str, list[str]], rows: dict[str, np.ndarray]) -> list[str]:
    lacking = [
        name
        for column, (name, own) in enumerate(levels.items())
        if any(len(np.unique(codes[:, column])) < len(own) for codes in rows.values())
    ]
    note = f"some tasks never show some levels of {listed(lacking)}; these keep a small probability"
    return [note] if lacking else []
