"""Rows of one subject, such as a patient's visits. A column may name it, or features betray it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from biaslearn.data.dependence.copies import codes_of, collision_rate, equal_pairs, joined
from biaslearn.data.dependence.lookalikes import with_close_features, with_equal_features
from biaslearn.data.dependence.residuals import Residuals
from biaslearn.data.problem.names import names_a_subject, names_a_thing

_MIN_NAMED, _MIN_UNNAMED = 5, 15
# A level with more rows than this is more likely a category, such as a product, than a subject.
_FEW_ROWS = 10
# Any large table has a few rows that are alike, and so small a share cannot flatter a test.
_FEW_TWINS = 0.05


@dataclass(frozen=True, eq=False)
class Subjects:
    """One way in which rows belong together.

    Attributes:
        groups: each row's subject, counted from 0.
        column: the column that names the subjects; None if only features show them.
        features: those that never change within a subject.
        question: whether a test should be on "new" subjects or "known" ones, or is "open".
    """

    groups: np.ndarray
    column: str | None
    features: list[str]
    question: Literal["new", "known", "open"]


def find_subjects(
    features: pd.DataFrame, ids: Mapping[str, pd.Series], residuals: Residuals
) -> list[Subjects]:
    """`ids` are the columns that may name subjects, whether or not they are among the features."""
    task = residuals.task
    # A column that describes the task says nothing about which of its rows belong together.
    codes = {name: codes_of(column) for name, column in features.items()}
    codes = {name: own for name, own in codes.items() if not is_constant_within(task, own)}
    traits = {name: own for name, own in codes.items() if name not in ids}
    named = list(_named(ids, features, traits, residuals))
    if any(one.question != "known" for one in named):
        return named
    for groups in _lookalikes(features, traits):
        if not _are_many(groups, task, _MIN_UNNAMED) or _share_with_twins(groups) < _FEW_TWINS:
            continue
        if any(is_constant_within(one.groups, groups, 0.9) for one in named):
            continue
        constant = _constant_within(groups, traits)
        order = _only_order(features, traits, constant)
        could_be_subjects = order is None or _marks_subjects(features[constant[0]], groups)
        if could_be_subjects and residuals.are_alike_within(groups, order):
            return [*named, Subjects(groups, None, constant, "new")]
    return named


def _marks_subjects(column: pd.Series, groups: np.ndarray) -> bool:
    """Whether one column alone can. Most of its values recur a few times, and not by rounding."""
    if np.bincount(groups)[groups].mean() > _FEW_ROWS or _share_with_twins(groups) < 0.5:
        return False
    if column.dtype != np.float64 or not (column.dropna() % 1).any():
        return True
    # A rounded measurement takes neighbouring values of its grid, which subjects seldom do.
    gaps = np.diff(np.unique(column.dropna()))
    return bool(np.median(gaps) > 2.5 * np.quantile(gaps, 0.1))


def _share_with_twins(groups: np.ndarray) -> float:
    return float(np.mean(np.bincount(groups)[groups] > 1))


def _lookalikes(features: pd.DataFrame, traits: dict[str, np.ndarray]) -> Iterator[np.ndarray]:
    yield from with_equal_features(traits)
    if (groups := with_close_features(features[list(traits)])) is not None:
        yield groups


def _named(
    ids: Mapping[str, pd.Series],
    features: pd.DataFrame,
    traits: dict[str, np.ndarray],
    residuals: Residuals,
) -> Iterator[Subjects]:
    task = residuals.task
    for name, column in ids.items():
        # A row with no name is a subject of its own.
        groups = codes_of(np.where(column.isna(), -1 - np.arange(len(column)), codes_of(column)))
        is_subject = names_a_subject(name)
        if not _are_many(groups, task, _MIN_NAMED if is_subject else _MIN_UNNAMED):
            continue
        if not is_subject and not residuals.are_alike_within(groups):
            continue
        constant = _constant_within(groups, traits)
        is_betrayed = len(constant) > 1 and (
            equal_pairs(joined([traits[one] for one in constant])) < 2 * equal_pairs(groups)
        )
        is_small, is_thing = _rows_in_each(groups) <= _FEW_ROWS, names_a_thing(name)
        question: Literal["new", "known", "open"] = "known"
        if is_subject or (is_small and (is_betrayed or name not in features or not is_thing)):
            question = "new"
        elif not is_thing and is_betrayed:
            question = "open"
        yield Subjects(groups, name, constant, question)


def _are_many(groups: np.ndarray, task: np.ndarray, least: int) -> bool:
    """Whether some rows recur, and most tasks would have subjects on both sides of a split."""
    sizes = np.bincount(groups)
    per_task = np.bincount(np.unique(task * len(sizes) + groups) // len(sizes))
    is_spread = sizes.max() <= len(groups) / 3 and (per_task[task] > 1).mean() > 0.5
    return bool(least <= len(sizes) < len(groups) and is_spread)


def _rows_in_each(groups: np.ndarray) -> float:
    return len(groups) / (groups.max() + 1)


def _constant_within(groups: np.ndarray, traits: Mapping[str, np.ndarray]) -> list[str]:
    """The columns that are, with those that have the most values first."""
    rates = {name: collision_rate(own) for name, own in traits.items()}
    found = [name for name, own in traits.items() if is_constant_within(groups, own, 0.9)]
    return sorted((name for name in found if rates[name] < 0.8), key=rates.__getitem__)


def _only_order(
    features: pd.DataFrame, traits: Mapping[str, np.ndarray], constant: list[str]
) -> np.ndarray | None:
    """The order of the first column's values, if the others just follow it, as age² follows age."""
    if not constant:
        return None
    first = traits[constant[0]]
    for name in constant[1:]:
        own = traits[name]
        if not is_constant_within(first, own):
            return None
        steps = np.diff(own[np.unique(first, return_index=True)[1]])
        turns = np.diff(np.sign(steps[steps != 0])) != 0
        if features[name].dtype != "category" and turns.sum() > len(steps) / 4:
            return None
    return first


def is_constant_within(groups: np.ndarray, codes: np.ndarray, share: float = 1.0) -> bool:
    """Whether this share of the pairs of rows that are in one group have the same code."""
    return equal_pairs(joined([groups, codes])) >= share * equal_pairs(groups)
