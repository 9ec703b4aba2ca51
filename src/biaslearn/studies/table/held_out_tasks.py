"""`compare --new-tasks`: whole tasks are held out, and then given a few of their rows.

Every method is trained on the other tasks, and the one that validation recommends is adapted.
Beside it, the separate methods learn from the same few rows alone. All are tested on the same rows.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from biaslearn.data.encoding import Encoder
from biaslearn.data.splits import stratified_folds
from biaslearn.errors import InputError
from biaslearn.seeds import rng_at, seed_at
from biaslearn.studies.table.source import Source
from biaslearn.studies.table.work import NewTaskWork
from biaslearn.tabular import learners
from biaslearn.tabular.encoding import encoder_for, examples_of
from biaslearn.tabular.examples import Examples
from biaslearn.tabular.metrics import METRICS
from biaslearn.tabular.results import Failure, Result
from biaslearn.tabular.tuning import tune

# The two stages. KNOWN trains on all tasks but a fold of them, and its index is that fold. ALONE
# trains each held-out task on its first few rows, and its index is their number.
KNOWN, ALONE = "known", "alone"
_SEED_LABEL = "new_tasks"
MIN_ROWS_TO_TUNE = 4
_SIZES = (1, 2, 4, 8, 16, 32, 64)
_MAX_TASKS, _ENOUGH_TASKS, _MAX_TEST_ROWS = 60, 10, 200


@dataclass(frozen=True, eq=False)
class HeldOutTasks:
    """The same tasks and test rows serve at every size, so that the sizes can be compared.

    Attributes:
        folds: the tasks that are held out together.
        offered: for each of those tasks, the rows that it may bring, in the order that it does.
    """

    source: Source
    sizes: list[int]
    folds: list[list[int]]
    offered: dict[int, np.ndarray]
    tested: dict[int, np.ndarray]

    def tasks(self, stage: str, index: int) -> list[int]:
        """Those that a batch trains."""
        if stage == ALONE:
            return list(self.offered)
        return [t for t in range(len(self.source.problem().tasks)) if t not in self.folds[index]]

    def rows(self, stage: str, index: int) -> list[np.ndarray]:
        """The training rows of each of them."""
        if stage == ALONE:
            return [rows[:index] for rows in self.offered.values()]
        return [self.source.problem().tasks[task].rows for task in self.tasks(stage, index)]

    def training(
        self, stage: str, index: int, metric: str, inner_folds: int
    ) -> tuple[Examples, np.ndarray, Encoder]:
        """A batch's examples, with their tasks numbered anew, their inner folds and the encoder."""
        problem, rows = self.source.problem(), np.sort(np.concatenate(self.rows(stage, index)))
        encoder = encoder_for(problem, rows)
        every = examples_of(problem, rows, self.source.layout(METRICS[metric]), encoder)
        train, taken = every.with_tasks(self.tasks(stage, index))
        if stage == KNOWN:
            folds = self.source.protocol.inner_folds(rows, inner_folds, index)[every.row[taken]]
            if folds.any():
                return train, folds, encoder
        rng = rng_at(self.source.seed, _SEED_LABEL, stage, index)
        return train, stratified_folds(train.task, inner_folds, rng), encoder


@lru_cache(maxsize=1)
def held_out_tasks(source: Source) -> HeldOutTasks:
    problem, rng = source.problem(), rng_at(source.seed, _SEED_LABEL)
    problem.schema.require_long_form("--new-tasks")
    if source.main is not None or len(problem.tasks) < 3:
        raise InputError("--new-tasks: needs three tasks or more, and no --main")
    ordered = [_in_order(source, task.rows, rng) for task in problem.tasks]
    for largest in reversed(_SIZES):
        later = {task: _rows_to_test(source, rows, largest) for task, rows in enumerate(ordered)}
        able = [task for task, rows in later.items() if len(rows) >= max(2, largest // 2)]
        if len(able) >= max(2, min(_ENOUGH_TASKS, len(ordered) // 2)):
            break
    if len(able) < 2:
        raise InputError("--new-tasks: needs two tasks or more that have three rows or more")
    chosen = rng.permutation(able)[:_MAX_TASKS].tolist()
    count = min(source.design["folds"], len(chosen))
    if len(ordered) - len(chosen[::count]) < 2:
        count = len(chosen)
    return HeldOutTasks(
        source,
        sizes=[size for size in _SIZES if size <= largest],
        folds=[sorted(chosen[fold::count]) for fold in range(count)],
        offered={task: ordered[task][:largest] for task in sorted(chosen)},
        tested={task: later[task][:_MAX_TEST_ROWS] for task in sorted(chosen)},
    )


def _in_order(source: Source, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """As they might arrive: in time if there is one, and else at random, a group at a time."""
    problem, rows = source.problem(), rng.permutation(rows)
    if problem.times is not None:
        return rows[np.argsort(problem.times[rows], kind="stable")]
    if problem.groups is None:
        return rows
    groups, group_of = np.unique(problem.groups[rows], return_inverse=True)
    return rows[np.argsort(rng.permutation(len(groups))[group_of], kind="stable")]


def _rows_to_test(source: Source, rows: np.ndarray, offered: int) -> np.ndarray:
    """Those after the first, and with no group or moment in common with them."""
    first, later = rows[:offered], rows[offered:]
    for values in (source.problem().groups, source.problem().times):
        if values is not None:
            later = later[~np.isin(values[later], values[first])]
    return later


def train_method(source: Source, work: NewTaskWork) -> Result | Failure:
    budget, plan = work.budget, held_out_tasks(source)
    train, folds, _ = plan.training(*work.new_tasks, work.metric, budget.inner_folds)
    seed = seed_at(source.seed, _SEED_LABEL, *work.new_tasks, work.method)
    tuned = tune(learners.get(work.method), train, folds, METRICS[work.metric], budget, seed)
    if tuned is None or not np.isfinite(tuned.score).all():
        return Failure()
    return Result(tuned.score, tuned.settings, tuned.held_out, tuned.held_out[:0], tuned.model)
