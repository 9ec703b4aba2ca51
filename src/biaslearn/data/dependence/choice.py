"""How a table is split when the user has not said: at random, by group, or in time."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, NoReturn

import numpy as np
import pandas as pd

from biaslearn.data.dependence.copies import codes_of, originals
from biaslearn.data.dependence.drift import are_brief, drifts, moments_in
from biaslearn.data.dependence.lookalikes import connected
from biaslearn.data.dependence.residuals import Residuals
from biaslearn.data.dependence.subjects import Subjects, find_subjects, is_constant_within
from biaslearn.data.problem import Problem
from biaslearn.data.problem.names import names_a_subject
from biaslearn.data.reading import Table
from biaslearn.errors import InputError
from biaslearn.messages import counted, listed, shown

_MAX_TARGETS, _MAX_CLASSES = 8, 4
_AT_RANDOM = "--split random"


@dataclass(frozen=True, eq=False)
class SplitChoice:
    """What the table shows about how it must be split.

    Attributes:
        reason: why a plain random split will not do; None if it will, or if the user chose.
        columns: those that show it. For "drift", the column of times.
        groups: the rows that must stay together, or None.
        copies: how many rows are copies of another.
        known: columns of labels whose levels will have rows on both sides of a split.
    """

    reason: Literal["copies", "subjects", "features", "drift"] | None = None
    columns: tuple[str, ...] = ()
    groups: np.ndarray | None = None
    copies: int = 0
    known: tuple[str, ...] = ()

    @property
    def subject_column(self) -> str | None:
        return self.columns[0] if self.reason == "subjects" else None

    @property
    def time(self) -> str | None:
        return self.columns[0] if self.reason == "drift" else None


class OpenQuestionError(InputError):
    """The table allows two questions. The message names the option for each."""


def choose_split(table: Table, problem: Problem, test: pd.DataFrame | None = None) -> SplitChoice:
    """`test` holds the features of a test file. Then only the inner splits are left to choose."""
    options = problem.schema.options
    if options.split == "random" or options.time:
        return SplitChoice(groups=problem.groups)
    cells = labelled_cells(problem)
    copy_of = originals(without_counters(cells))
    choice = SplitChoice(groups=problem.groups)
    if copy_of is not None:
        rows = cells.index.to_numpy()
        given = [] if problem.groups is None else [problem.groups[rows]]
        groups, copies = _merged([copy_of, *given], rows, problem), len(rows) - copy_of.max() - 1
        choice = SplitChoice(None if given else "copies", (), groups, int(copies))
    if problem.groups is None:
        try:
            choice = _by_subjects_or_time(table, problem, cells, copy_of, test, choice)
        except OpenQuestionError:
            if test is None:
                raise
    if options.split == "grouped" and choice.groups is None:
        raise InputError(
            f"{table.source}: no rows were found to belong together, so --split grouped has "
            "nothing to keep together; name the column of subjects with --group COL"
        )
    return choice


def _by_subjects_or_time(
    table: Table,
    problem: Problem,
    cells: pd.DataFrame,
    copy_of: np.ndarray | None,
    test: pd.DataFrame | None,
    choice: SplitChoice,
) -> SplitChoice:
    # Copies would make any rows look alike, so the searches see each row once.
    copy_of = np.arange(len(cells)) if copy_of is None else copy_of
    distinct = cells.iloc[np.unique(copy_of, return_index=True)[1]]
    task, must_group = codes_of(distinct["task"]), problem.schema.options.split == "grouped"
    columns = {name: column[distinct.index] for name, column in _columns(table, problem)}
    clocks = {name: moments_in(name, column, task) for name, column in columns.items()}
    times = {name: moments for name, moments in clocks.items() if moments is not None}
    ids = {name: one for name, one in columns.items() if name not in times and _is_id(name, one)}
    features = problem.features.loc[distinct.index, ~problem.features.columns.isin(list(times))]
    targets = Residuals.of(some_targets(distinct, problem), task)
    residuals = targets.after(features)

    found = find_subjects(features, ids, residuals)
    subjects = _one_of([one for one in found if one.question != "known"], table)
    known = tuple(one.column for one in found if one.column and one.question == "known")
    choice = replace(choice, known=known)
    if subjects:
        choice = replace(
            choice,
            reason="subjects" if subjects.column else "features",
            columns=(subjects.column,) if subjects.column else tuple(subjects.features),
            groups=_merged([subjects.groups[copy_of]], cells.index.to_numpy(), problem),
        )
    if must_group:
        return choice
    if test is not None:
        times = {name: times[name] for name in times if _is_later(test, problem.features, name)}
    views = [targets, residuals, residuals.slopes_on(features)] if times else []
    if time := _drifting(times, views, subjects, table):
        _check_time(time, times[time], task, subjects, table)
        # Copies share their moment, so only subjects need groups beside the time.
        groups = choice.groups if subjects else None
        return replace(choice, reason="drift", columns=(time,), groups=groups)
    if subjects and subjects.question == "open":
        _refuse(
            table,
            f"{_described(subjects)} have similar targets",
            f"{_group_option(subjects)} to test on new ones",
            f"{_AT_RANDOM} to test on further rows of the known ones",
        )
    return choice


def _is_later(test: pd.DataFrame, trained: pd.DataFrame, name: str) -> bool:
    if name not in test or test[name].dtype == "category" or test[name].hasnans:
        return False
    return bool(test[name].min() >= trained[name].max())


def labelled_cells(problem: Problem) -> pd.DataFrame:
    """The features (numbered), the task and the targets of each row that has a label."""
    task = np.full(len(problem.features), -1)
    labels = np.full((len(task), len(problem.tasks) if problem.wide else 1), np.nan)
    for index, one in enumerate(problem.tasks):
        task[one.rows] = 0 if problem.wide else index
        labels[one.rows, index if problem.wide else 0] = one.targets
    features = problem.features.set_axis(range(problem.features.shape[1]), axis="columns")
    parts = [features.assign(task=task), pd.DataFrame(labels).add_prefix("target ")]
    return pd.concat(parts, axis="columns")[task >= 0]


def without_counters(cells: pd.DataFrame) -> pd.DataFrame:
    """Less the columns that number the rows, since a copy may have been given a new number."""
    counters = [
        name
        for name, column in cells.select_dtypes(np.float64).items()
        if isinstance(name, int) and not (column.to_numpy() % 1).any() and column.is_unique
    ]
    return cells.drop(columns=counters)


def _columns(table: Table, problem: Problem) -> Iterator[tuple[str, pd.Series]]:
    """The features, and the dropped columns: leaving out an id does not part its rows."""
    yield from ((name, problem.features[name]) for name in problem.features)
    for name in problem.dropped:
        with contextlib.suppress(InputError):
            yield name, table.column(name)


def _is_id(name: str, column: pd.Series) -> bool:
    if column.dtype == np.float64:
        return names_a_subject(name) and not (column.dropna() % 1).any() and column.nunique() >= 10
    return column.dtype == "category"


def some_targets(cells: pd.DataFrame, problem: Problem) -> pd.DataFrame:
    """A few of the targets as numbers. One with many classes gives a column for each common one."""
    targets, found = problem.schema.targets, []
    for index in range(min(len(targets), _MAX_TARGETS)):
        column = cells[f"target {index}"].reset_index(drop=True)
        if len(targets[index].classes) > 2:
            commonest = column.value_counts().index[:_MAX_CLASSES]
            found += [(column == one).astype(float).where(column.notna()) for one in commonest]
        else:
            found.append(column)
    return pd.concat(found, axis="columns", ignore_index=True)


def _merged(partitions: list[np.ndarray], rows: np.ndarray, problem: Problem) -> np.ndarray:
    """A group for each of the table's rows, which divides no group of any of the partitions."""
    firsts = []
    for groups in partitions:
        _, first, group_of = np.unique(groups, return_index=True, return_inverse=True)
        firsts.append(rows[first[group_of]])
    return connected(len(problem.features), np.tile(rows, len(firsts)), np.concatenate(firsts))


def _one_of(candidates: list[Subjects], table: Table) -> Subjects | None:
    """The subjects that contain all others, as households contain their members."""
    candidates = [one for one in candidates if one.question == "new"] or candidates
    named = [one for one in candidates if names_a_subject(one.column or "")]
    for one in (candidates := named or candidates):
        if all(is_constant_within(other.groups, one.groups) for other in candidates):
            return one
    if candidates:
        names = [str(one.column) for one in candidates]
        _refuse(
            table,
            f"the columns {listed(names)} each name subjects that have several rows",
            *(f"--group {shown(name)} to test on new ones of these" for name in names),
            f"{_AT_RANDOM} to test on further rows of the known ones",
        )
    return None


def _drifting(
    times: dict[str, np.ndarray], views: list[Residuals], subjects: Subjects | None, table: Table
) -> str | None:
    """The column of times with which any of these views of the targets changes."""
    groups = subjects.groups if subjects else None
    found = {name: own for name, own in times.items() if any(drifts(own, v, groups) for v in views)}
    if not found:
        return None
    # A year beside a date, or a delivery beside an order, gives nearly the same order.
    frame = pd.DataFrame(found)
    finest = str(frame.nunique().idxmax())
    if (frame.corr("spearman")[finest] < 0.8).any():
        _refuse(
            table,
            f"the target changes with each of the dates {listed(list(found))}",
            *(f"--time {shown(name)} to test on rows that are later by it" for name in found),
            f"{_AT_RANDOM} to test on rows from the same period",
        )
    return finest


def _check_time(
    name: str, moments: np.ndarray, task: np.ndarray, subjects: Subjects | None, table: Table
) -> None:
    """Refuse a split in time that would lose rows, or would answer only one of two questions."""
    drift, by_time = f"the target changes with {shown(name)}", f"--time {shown(name)}"
    same_period = f"{_AT_RANDOM} to test on rows from the same period"
    if subjects and not are_brief(subjects.groups, moments):
        _refuse(
            table,
            f"{drift}, and {_described(subjects)} belong together",
            f"{by_time} to test on the future of known subjects",
            f"{_group_option(subjects)} to test on new subjects",
            f"{_AT_RANDOM} to test on known subjects in the same period",
        )
    if undated := int(np.isnan(moments).sum()):
        fact = f"{drift}, which is missing in {counted(undated, 'row')}"
        _refuse(table, fact, f"{by_time} to test on later rows and leave those out", same_period)
    is_early = moments <= np.median(moments)
    if np.isin(task[~is_early], task[is_early]).sum() < (~is_early).sum() / 2:
        fact = f"{drift}, but most of the later rows are of tasks that have no early ones"
        _refuse(table, fact, f"{by_time} to test on those later rows", same_period)


def _described(subjects: Subjects) -> str:
    if subjects.column:
        return f"rows with the same {shown(subjects.column)}"
    if subjects.features:
        return f"rows with the same {listed(subjects.features, 4)}"
    return "rows with nearly the same features"


def _group_option(subjects: Subjects) -> str:
    if subjects.column:
        return f"--group {shown(subjects.column)}"
    return "--split grouped (or --group COL, with a column that names the subjects)"


def _refuse(table: Table, fact: str, *choices: str) -> NoReturn:
    options = "".join(f"\n  {choice}" for choice in choices)
    raise OpenQuestionError(f"{table.source}: {fact}. Say which question you mean, with{options}")
