"""Which rows train, validate and test."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from biaslearn.data import splits
from biaslearn.data.problem import Problem
from biaslearn.errors import InputError
from biaslearn.seeds import rng_at
from biaslearn.tabular.encoding import labelled_rows

Scheme = Literal["cross_validation", "holdout", "rolling_origin", "test_file"]
MIN_ROWS = 12
# In time, validation looks about as far ahead as a test does: the best method depends on that.
_MAX_BLOCKS, _MIN_BLOCK_ROWS = 8, 25


@dataclass(frozen=True, eq=False)
class Split:
    """Sorted rows of the table. The last split trains on them all, and tests on no row of it."""

    train: np.ndarray
    test: np.ndarray


@dataclass(frozen=True, eq=False)
class Protocol:
    """The splits of one table, which depend on its seed and never on a method."""

    problem: Problem
    main: int | None
    seed: int

    def splits(self, scheme: Scheme, folds: int, repeats: int) -> list[Split]:
        rows, tasks = labelled_rows(self.problem), self.problem.tasks
        judged = rows if self.main is None else tasks[self.main].rows
        if len(judged) < max(MIN_ROWS, folds):
            raise InputError(
                f"{len(judged)} labelled rows are too few: it takes {MIN_ROWS} or more, "
                "and no fewer than --folds"
            )
        found = []
        if scheme == "rolling_origin":
            found = self._in_time(rows, folds)
        elif scheme != "test_file":
            groups = self.problem.groups
            if groups is not None and (count := len(np.unique(groups[judged]))) < max(folds, 4):
                raise InputError(
                    f"the rows that must stay together form {count} groups, which are too few for "
                    f"{folds} folds; it takes 4 or more, and no fewer than --folds. See --group "
                    "and --split"
                )
            for repeat in range(repeats):
                fold_of = self._random_folds(rows, folds, "outer", repeat)
                found += [Split(rows[fold_of != f], rows[fold_of == f]) for f in range(folds)]
        return [*found[: 1 if scheme == "holdout" else None], Split(rows, rows[:0])]

    def sample(self, rows: np.ndarray, count: int) -> np.ndarray:
        """About so many of these rows: the latest, or else evenly from every task and class."""
        if len(rows) <= count:
            return rows
        if self.problem.times is not None:
            return np.sort(rows[np.argsort(self.problem.times[rows], kind="stable")[-count:]])
        order = np.lexsort((rng_at(self.seed, "sample").random(len(rows)), self._strata()[rows]))
        taken = rows[order[np.arange(count) * len(rows) // count]]
        if self.main is not None:
            own = np.intersect1d(rows, self.problem.tasks[self.main].rows)
            taken = np.append(taken, rng_at(self.seed, "sample").permutation(own)[: count // 4])
        return np.unique(taken)

    def inner_folds(self, rows: np.ndarray, count: int, split: int) -> np.ndarray:
        """A fold for each of these training rows. Fold 0, which tunes, is the latest in time."""
        times, groups = self.problem.times, self.problem.groups
        if times is None:
            return self._random_folds(rows, count, "inner", split)
        moments = times[rows]
        if groups is not None:
            latest = np.full(groups.max() + 1, -np.inf)
            np.maximum.at(latest, groups[rows], moments)
            moments = latest[groups[rows]]
        short = int(np.clip(len(rows) // _MIN_BLOCK_ROWS, count, _MAX_BLOCKS))
        blocks = splits.time_blocks(moments, short)
        if not blocks.any():
            return self._random_folds(rows, count, "inner", split)
        folds, is_earlier = np.zeros(len(rows), np.int64), blocks < blocks.max()
        earlier = splits.time_blocks(moments[is_earlier], count - 1)
        folds[is_earlier] = 1 + earlier.max() - earlier
        return folds

    def _random_folds(self, rows: np.ndarray, count: int, *coordinates: object) -> np.ndarray:
        strata, rng = self._strata()[rows], rng_at(self.seed, *coordinates)
        if self.problem.groups is None:
            return splits.stratified_folds(strata, count, rng)
        return splits.grouped_folds(strata, self.problem.groups[rows], count, rng)

    def _strata(self) -> np.ndarray:
        """Task and class; in a wide table, those of the main task or else the scarcest."""
        tasks = self.problem.tasks
        if self.problem.wide:
            scarcest = min(tasks, key=lambda task: _fewest_alike(task.targets, bool(task.classes)))
            tasks = (scarcest if self.main is None else tasks[self.main],)
        strata = np.full(len(self.problem.features), -1)
        for index, task in enumerate(tasks):
            classes = len(task.classes)
            strata[task.rows] = index * classes + task.targets if classes else index
        return strata

    def _in_time(self, rows: np.ndarray, folds: int) -> list[Split]:
        assert self.problem.times is not None
        times, groups = self.problem.times[rows], self.problem.groups
        if (moments := len(np.unique(times))) <= folds:
            raise InputError(
                f"--time: {moments} different times are too few for {folds} folds; "
                "it takes one more than --folds"
            )
        found = []
        for earlier, later in splits.rolling_origin(times, folds):
            train, test = rows[earlier], rows[later]
            if groups is not None:
                train = train[~np.isin(groups[train], groups[test])]
                if len(train) < MIN_ROWS / 2:
                    raise InputError(
                        "--time with --group: nearly every group goes on into the later rows, so "
                        "nothing is left to train on. To predict the future of known groups, "
                        "leave out --group"
                    )
            found.append(Split(train, test))
        return found


def _fewest_alike(targets: np.ndarray, are_classes: bool) -> int:
    return int(np.unique(targets, return_counts=True)[1].min()) if are_classes else len(targets)
