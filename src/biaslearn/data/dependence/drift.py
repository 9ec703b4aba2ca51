"""Columns that say when a row was observed, and whether the target changes with them."""

import re

import numpy as np
import pandas as pd

from biaslearn.data.dependence.copies import codes_of, joined
from biaslearn.data.dependence.residuals import Residuals
from biaslearn.data.problem.columns import are_compact_dates, are_serial_dates, as_numbers
from biaslearn.data.problem.names import words_in
from biaslearn.data.splits import time_blocks

_BIRTH = {"birth", "birthday", "birthdate", "born", "dob"}
# A count of periods is a clock only in a series with at least so many of them.
_PERIODS = {"year": 10, "quarter": 20, "month": 20, "week": 20, "day": 20}
_PERIOD_LABEL = re.compile(r"(19|20)\d\d\W?[hqw]\d\d?", re.IGNORECASE)
_UNIX_SECONDS = (3e8, 4e9)
_BLOCKS, _BLOCKS_IN_A_TASK, _NEIGHBOURS = 10, 5, 3
# As a share of the rows, in order of time.
_BRIEF = 0.06


def moments_in(name: str, column: pd.Series, task: np.ndarray) -> np.ndarray | None:
    """Numbers that rise with time, if the column says when each row was observed."""
    words = words_in(name)
    if _BIRTH.intersection(words) or column.nunique() < 2:
        return None
    if column.dtype == "category":
        are_periods = all(map(_PERIOD_LABEL.fullmatch, column.cat.categories))
        return np.where(column.isna(), np.nan, column.cat.codes) if are_periods else None
    if column.dtype.kind == "M" or are_compact_dates(column) or are_serial_dates(name, column):
        return as_numbers(column)
    if {"time", "timestamp"}.intersection(words):
        seconds = column.dropna() / (1000 if column.min() > _UNIX_SECONDS[1] else 1)
        return as_numbers(column) if seconds.between(*_UNIX_SECONDS).all() else None
    if len(words) == 1 and column.nunique() >= _PERIODS.get(words[0], np.inf):
        is_series = joined([task, codes_of(column)]).max() + 1 >= 0.95 * len(column)
        return as_numbers(column) if is_series else None
    return None


def drifts(moments: np.ndarray, residuals: Residuals, subjects: np.ndarray | None) -> bool:
    """Whether rows that are close in time are alike: in all tasks together, or within each."""
    rows = np.flatnonzero(~np.isnan(moments))
    if subjects is None:
        return _are_alike_in_time(moments[rows], residuals[rows])
    # A subject's rows are alike with no drift, so one test is across subjects and one within them.
    shuffled = np.random.default_rng(0).permutation(rows)
    one_each = shuffled[np.unique(subjects[shuffled], return_index=True)[1]]
    within = Residuals(residuals.values, subjects)
    return _are_alike_in_time(moments[one_each], residuals[one_each]) or (
        not are_brief(subjects, moments) and _are_alike_in_time(moments[rows], within[rows])
    )


def are_brief(subjects: np.ndarray, moments: np.ndarray) -> bool:
    """Whether subjects come and go, so that a split in time divides few of them."""
    by_subject = pd.Series(moments).rank(pct=True).groupby(subjects)
    return bool((by_subject.transform("max") - by_subject.transform("min")).mean() < _BRIEF)


def _are_alike_in_time(moments: np.ndarray, residuals: Residuals) -> bool:
    if len(moments) < 2 * _BLOCKS:
        return False
    task, by_task = residuals.task, pd.Series(moments).groupby(residuals.task)
    place = by_task.rank(method="min").to_numpy(np.int64) - 1
    stretch = place * _BLOCKS_IN_A_TASK // by_task.transform("size").to_numpy()
    within_tasks = (joined([task, one]) for one in (stretch, place // _NEIGHBOURS))
    return any(map(residuals.are_alike_within, [time_blocks(moments, _BLOCKS), *within_tasks]))
