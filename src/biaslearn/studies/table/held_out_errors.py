"""The held-out errors from which the saved model's intervals are made.

They must come from rows that are as unlike the training rows as the user's will be. So the
recommended method is trained again, with its settings fixed: without whole tasks, for new tasks,
and without the latest rows, to see how its error grows with the horizon.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from biaslearn.data.splits import time_blocks
from biaslearn.seeds import rng_at, seed_at
from biaslearn.studies.table.choosing import Choice
from biaslearn.studies.table.evidence import RECOMMENDED
from biaslearn.studies.table.request import Request
from biaslearn.studies.table.scoring import tested_once
from biaslearn.studies.table.source import AS_GIVEN
from biaslearn.studies.table.train import prepared
from biaslearn.tabular import learners
from biaslearn.tabular.blending import BLENDS
from biaslearn.tabular.encoding import times_in
from biaslearn.tabular.examples import Examples
from biaslearn.tabular.intervals import HeldOut, Intervals, calibrate
from biaslearn.tabular.models import Average, Model, predict_examples, predict_rows
from biaslearn.tabular.new_tasks import NEW_TASK, ready_for_new_tasks
from biaslearn.tabular.preparing import Preparation
from biaslearn.tabular.tuning import refit

# Time is cut into periods with equally many rows. Each of the later ones is an origin.
_PERIODS, _FIRST_ORIGIN = 10, 0.5
_FOLDS_OF_TASKS = 4
# Limits that keep all of this a small part of a comparison's time.
_MAX_TRAINING_LABELS, _LATER_LABELS_OF_AN_ORIGIN, _LABELS_AS_NEW = 20_000, 20_000, 1200
_MIN_LATER_LABELS = 20


@dataclass(frozen=True, eq=False)
class HeldOutErrors:
    """`final` is the choice on the split that trains on every row."""

    request: Request
    final: Choice

    def intervals(self, tested: Mapping[int, np.ndarray]) -> Intervals | None:
        """`tested` holds the procedure's predictions for each tested split."""
        layout = self._train.layout
        if all(layout.classes[task] for task in layout.judged):
            return None
        if self._later is not None:
            return calibrate(self._train, self._later, self._as_new, self._latest(self._train))
        return calibrate(self._train, self._cross_validated(tested), self._as_new, None)

    @cached_property
    def _prepared(self) -> tuple[Examples, np.ndarray]:
        request, source = self.request, self.request.source
        train, folds, _ = prepared(
            source, AS_GIVEN, source.final, request.metric.name, request.inner_folds
        )
        if train.times is not None:
            # `predict` reads times in this way, which for labels such as 2024-Q1 is not by rank.
            times = times_in(source.problem().schema, source.table)[self._rows(train)]
            train = replace(train, times=times if np.isfinite(times).all() else train.times)
        return train, folds

    @property
    def _train(self) -> Examples:
        return self._prepared[0]

    def _rows(self, train: Examples) -> np.ndarray:
        """The table's row of each example of the final split."""
        return self.request.source.splits[-1].train[train.row]

    def _units(self, rows: np.ndarray) -> np.ndarray:
        groups = self.request.source.problem().groups
        return rows if groups is None else groups[rows]

    def _cross_validated(self, tested: Mapping[int, np.ndarray]) -> HeldOut:
        source, train = self.request.source, self._train
        if source.test is None:
            examples, predictions = tested_once(source, self.request.metric, tested)
            return _held_out(examples, predictions, self._units(examples.row))
        # A test file's labels must have no part in the model, so the inner folds are used instead.
        rows = self._rows(train)[np.isin(train.task, train.layout.judged)]
        return _held_out(train.judged(), self.final.recommended.held_out, self._units(rows))

    @cached_property
    def _later(self) -> HeldOut | None:
        """All later rows as predicted from each origin. None if there are too few, or no times."""
        train, folds = self._prepared
        if train.times is None:
            return None
        periods, units = time_blocks(train.times, _PERIODS), self._units(self._rows(train))
        is_judged, parts = np.isin(train.task, train.layout.judged), []
        for origin in range(max(round(_FIRST_ORIGIN * periods.max()), 1), periods.max() + 1):
            is_earlier = periods < origin
            earlier = train.where(is_earlier)
            is_tested = is_judged & ~is_earlier & ~np.isin(units, units[is_earlier])
            is_tested &= earlier.counts[train.task] > 0
            is_tested &= (
                self._rng(origin).random(len(train)) * is_tested.sum() < _LATER_LABELS_OF_AN_ORIGIN
            )
            if is_tested.any():
                later, model = train.where(is_tested), self._refitted(earlier, folds[is_earlier])
                assert later.times is not None
                part = _held_out(later, predict_examples(model, later), periods[is_tested])
                horizons = later.times - self._latest(earlier)[later.task]
                parts.append(replace(part, origins=np.full(len(later), origin), horizons=horizons))
        if not parts:
            return None
        found = HeldOut.joined(parts)
        counts = np.bincount(found.task, minlength=train.layout.n_tasks)[train.layout.judged]
        return (
            found
            if (counts.min() if train.layout.wide else counts.sum()) >= _MIN_LATER_LABELS
            else None
        )

    @cached_property
    def _as_new(self) -> HeldOut | None:
        """Rows of each task, as predicted for a new task by a model of the other tasks."""
        (train, folds), rng = self._prepared, self._rng("new tasks")
        if train.layout.wide:
            return None
        tasks = rng.permutation(np.flatnonzero(train.counts))
        # A large task must not stand for most new ones, so each gives the same number of rows.
        chance = _LABELS_AS_NEW / len(tasks) / train.counts[train.task]
        is_sampled = rng.random(len(train)) < chance

        def predicted(model: Model, known: Examples, is_new: np.ndarray) -> HeldOut:
            new, model = train.where(is_sampled & is_new), ready_for_new_tasks(model, known)
            return _held_out(new, predict_rows(model, new.inputs[new.row], NEW_TASK), new.row)

        if train.layout.main is not None:
            # The model predicts a new task as it does the main one, so any other task is as new.
            assert self.final.recommended.model is not None
            return predicted(self.final.recommended.model, train, train.task != train.layout.main)
        parts = []
        for fold in range(min(_FOLDS_OF_TASKS, len(tasks)) if len(tasks) > 1 else 0):
            left_out = tasks[fold::_FOLDS_OF_TASKS]
            others, taken = train.with_tasks(np.setdiff1d(tasks, left_out).tolist())
            others = replace(others, times=None if train.times is None else train.times[taken])
            model = self._refitted(others, folds[taken])
            parts.append(predicted(model, others, np.isin(train.task, left_out)))
        return HeldOut.joined(parts) if parts else None

    def _refitted(self, train: Examples, folds: np.ndarray) -> Model:
        """The recommended method or blend, without any member that cannot learn these examples."""
        name, settings = self.final.procedures[RECOMMENDED], self.final.recommended.settings
        shares = {name: 1.0}
        if name in BLENDS:
            shares = dict(zip(settings["members"], settings["weights"], strict=True))
        if len(train) > _MAX_TRAINING_LABELS:
            at_random = self._rng("sample").random(len(train.inputs))[train.row]
            order = at_random if train.times is None else train.times
            kept = order >= np.sort(order)[-_MAX_TRAINING_LABELS]
            train, folds = train.where(kept), folds[kept]
        budget, members, weights = self.request.budget(), [], []
        for member, share in shares.items():
            seed = seed_at(self.request.source.seed, "intervals", member)
            chosen = self.final.results[member].settings
            if model := refit(learners.get(member), train, folds, chosen, budget, seed):
                members.append(model)
                weights.append(share)
        if not members:
            return Preparation(learners.get("mean"), train).means(train)
        return Average(tuple(members), tuple(weights))

    def _rng(self, label: object) -> np.random.Generator:
        return rng_at(self.request.source.seed, "intervals", label)

    @staticmethod
    def _latest(train: Examples) -> np.ndarray:
        """The time of each task's last row; for a task with none, the earliest time of all."""
        assert train.times is not None
        latest = np.full(train.layout.n_tasks, train.times.min())
        np.maximum.at(latest, train.task, train.times)
        return latest


def _held_out(examples: Examples, predictions: np.ndarray, units: np.ndarray) -> HeldOut:
    return HeldOut(examples.task, predictions[:, 0], examples.targets, examples.weight, units)
