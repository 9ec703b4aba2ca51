"""Categories of many levels, such as 10,000 products, in time and memory linear in the levels.

The encoder gives such a category one column of codes. A model replaces the code by the level's
effect: its rows' mean residual, drawn towards 0 by a variance that is learned for the category.
The mixed models learn the effects with their other coefficients (mixed.py). For any other learner
they are learned beforehand, by `cross_fitted_effects`, and become inputs.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from biaslearn.tabular.examples import Examples
from biaslearn.tabular.learners import target_scaling
from biaslearn.tabular.links import as_outputs
from biaslearn.tabular.models import ModelStep
from biaslearn.tabular.penalised import AUTO, fit_each_task

# A float32 holds every code below this exactly.
_CODES_A_TASK = 2**24
_FOLDS, _ROUNDS, _SWEEPS = 5, 2, 4
# A penalty is the noise's variance over the effects', and so a number of rows.
FIRST_PENALTY, _MIN_PENALTY, _MAX_PENALTY = 3.0, 1e-3, 1e6


@dataclass(frozen=True, eq=False)
class Effects:
    """One category's effects.

    Attributes:
        column: of the inputs, which holds the codes.
        by_task: each task has its own effect of each level.
        keys: sorted; see `_keys`.
        values: [keys, any].
    """

    column: int
    by_task: bool
    keys: np.ndarray
    values: np.ndarray

    def at(self, inputs: np.ndarray, task: np.ndarray) -> np.ndarray:
        """[rows, any]. A level that training did not see has no effect."""
        wanted = _keys(inputs[:, self.column], task if self.by_task else 0)
        places = np.minimum(np.searchsorted(self.keys, wanted), len(self.keys) - 1)
        return self.values[places] * (self.keys[places] == wanted)[:, None]


def _keys(codes: np.ndarray, task: np.ndarray | int) -> np.ndarray:
    return codes.astype(np.int64) + np.int64(_CODES_A_TASK) * task


@dataclass(frozen=True, eq=False)
class Recoding(ModelStep):
    """Keeps the first `n_plain` inputs, and puts the levels' effects in place of their codes."""

    n_plain: int
    effects: tuple[Effects, ...]

    @property
    def depends_on_task(self) -> bool:
        return any(one.by_task for one in self.effects)

    def inputs(self, given: np.ndarray, task: np.ndarray) -> np.ndarray:
        found = [one.at(given, task) for one in self.effects]
        return np.hstack([given[:, : self.n_plain], *found], dtype=np.float32)

    def examples(self, given: Examples) -> Examples:
        return replace(super().examples(given), input_kinds=replace(given.input_kinds, n_codes=0))

    def for_new_task(self) -> "Recoding":
        effects = (
            replace(one, values=0 * one.values) if one.by_task else one for one in self.effects
        )
        return replace(self, effects=tuple(effects))


@dataclass(frozen=True, eq=False)
class Grouping:
    """The training examples by their level of one category: example i has `keys[level[i]]`."""

    column: int
    by_task: bool
    keys: np.ndarray
    level: np.ndarray

    @classmethod
    def of(cls, train: Examples, column: int, by_task: bool) -> "Grouping":
        keys = _keys(train.inputs[train.row, column], train.task if by_task else 0)
        return cls(column, by_task, *np.unique(keys, return_inverse=True))

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.level, values, len(self.keys))

    def effects(self, values: np.ndarray) -> Effects:
        return Effects(self.column, self.by_task, self.keys, values.astype(np.float32))


def shared_groupings(train: Examples) -> list[Grouping]:
    """Each category of codes; and its levels within each task, if the rows can tell those apart."""
    groupings = []
    for column in train.code_columns:
        shared, own = (Grouping.of(train, column, by_task) for by_task in (False, True))
        groupings.append(shared)
        if 1.5 * max(len(shared.keys), train.layout.n_tasks) < len(own.keys) < 0.7 * len(train):
            groupings.append(own)
    return groupings


def learned_penalty(effects: np.ndarray, freedom: float, noise: float) -> float:
    """MacKay's update. `freedom` is how many of the effects the data, and not the prior, decide."""
    variance = max(float(effects @ effects) / max(freedom, 1e-6), 1e-300)
    return float(np.clip(noise / variance, _MIN_PENALTY, _MAX_PENALTY))


def cross_fitted_effects(
    train: Examples, shares: bool, rng: np.random.Generator
) -> tuple[Recoding, Examples]:
    """The step for later rows, and the training examples with effects in place of their codes.

    A training row's effects come from the other folds' rows, or a learner would trust them too
    much. Unless the learner `shares`, a task sees only the effects that its own rows show.
    """
    backfit = _Backfit(train, pools=shares and not train.layout.wide)
    step = backfit.recoding(np.ones(len(train), bool), shares)
    recoded = step.examples(train)
    fold_of = (rng.permutation(len(train.inputs)) % _FOLDS)[train.row]
    for held in (fold_of == fold for fold in range(_FOLDS)):
        # Where the tasks share a row's inputs, one of its examples stands for them all.
        taken = np.flatnonzero(held)[np.unique(recoded.row[held], return_index=True)[1]]
        recoded.inputs[recoded.row[taken]] = backfit.recoding(~held, shares).inputs(
            train.inputs[train.row[taken]], train.task[taken]
        )
    return step, recoded


@dataclass(frozen=True, eq=False)
class _Backfit:
    """Standardised outputs as a linear function of the plain inputs, plus the levels' effects.

    If it `pools`, all tasks share both, and each task's own level is one more random effect.
    """

    train: Examples
    pools: bool

    @cached_property
    def groupings(self) -> list[Grouping]:
        if self.pools:
            return shared_groupings(self.train)
        return [Grouping.of(self.train, column, True) for column in self.train.code_columns]

    def recoding(self, used: np.ndarray, shares: bool) -> Recoding:
        """With the effects that the `used` examples show."""
        weights, effects = self.train.weight * used, []
        for index, grouping in enumerate(self.groupings):
            mass = grouping.sums(weights)
            values = [
                grouping.sums(weights * residuals[index]) / (mass + penalties[index])
                for residuals, penalties in self._fits
            ]
            effects.append(grouping.effects(np.column_stack(values)))
        if shares and not self.pools:
            effects = [_side_by_side(one, self.train.layout.n_tasks) for one in effects]
        return Recoding(self.train.code_columns[0], tuple(effects))

    @cached_property
    def _fits(self) -> list[tuple[np.ndarray, np.ndarray]]:
        train = self.train
        if train.layout.log_link:
            # The effects are to add to logarithms, so they are learned from logarithms.
            layout = replace(train.layout, log_link=False)
            train = replace(train, layout=layout, targets=np.log(train.targets + 0.5))
        shift, scale = target_scaling.scaling(train, "common" if self.pools else "task")
        outputs = as_outputs(train, target_scaling.standardised(train, shift, scale))
        return [self._fit(output / (output.std() or 1)) for output in outputs.T]

    def _fit(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each grouping, the targets less all the other terms; and each one's penalty."""
        train, weights = self.train, self.train.weight
        levels = [one.level for one in self.groupings] + ([train.task] if self.pools else [])
        terms, penalties = np.zeros((len(levels), len(train))), np.full(len(levels), FIRST_PENALTY)
        masses, freedoms = [np.bincount(level, weights) for level in levels], np.zeros(len(levels))
        for _ in range(_ROUNDS):
            residuals = self._less_linear_part(targets - terms.sum(axis=0))
            for index in list(range(len(levels))) * _SWEEPS:
                level, mass, penalty = levels[index], masses[index], penalties[index]
                residuals += terms[index]
                effects = np.bincount(level, weights * residuals) / (mass + penalty)
                terms[index], freedoms[index] = effects[level], np.sum(mass / (mass + penalty))
                residuals -= terms[index]
                noise = weights @ residuals**2 / max(len(train) - freedoms.sum(), len(train) / 10)
                penalties[index] = learned_penalty(effects, freedoms[index], noise)
        return residuals + terms, penalties

    def _less_linear_part(self, targets: np.ndarray) -> np.ndarray:
        train = self.train.without_codes()
        task = 0 * train.task if self.pools else train.task
        layout = replace(train.layout, classes=(0,) * (task.max() + 1), log_link=False)
        real = replace(train, layout=layout, task=task, targets=targets)
        if self.pools:
            real = replace(real, inputs=train.inputs[train.row], row=np.arange(len(train)))
        residuals = targets.copy()
        for span, [layer] in zip(real.spans, fit_each_task(real, [AUTO])[0], strict=True):
            residuals[span] -= real.inputs[real.row[span]] @ layer[:-1] + layer[-1]
        return residuals


def _side_by_side(effects: Effects, n_tasks: int) -> Effects:
    """Every task's effects of a level, for all tasks to see."""
    task, codes = np.divmod(effects.keys, _CODES_A_TASK)
    keys, level = np.unique(codes, return_inverse=True)
    values = np.zeros((len(keys), n_tasks, effects.values.shape[1]), np.float32)
    values[level, task] = effects.values
    return Effects(effects.column, False, keys, values.reshape(len(keys), -1))
