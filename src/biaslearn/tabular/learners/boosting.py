"""Gradient boosting of extra trees: for each task, pooled, and with random effects."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from biaslearn.selection import Settings
from biaslearn.tabular.budget import Budget, product
from biaslearn.tabular.examples import Examples, Layout
from biaslearn.tabular.forests import Forest, joined
from biaslearn.tabular.growing import Growth, grow, usual_tried
from biaslearn.tabular.learners import target_scaling
from biaslearn.tabular.learners.base import (
    MAX_POOLED_CELLS,
    Fitted,
    RefittingLearner,
    Side,
    forest_seconds,
    grouped,
    pooling_skip_reason,
)
from biaslearn.tabular.learners.linear import Mixed, affordable_slopes, mixed_model
from biaslearn.tabular.learners.task_inputs import pooled_inputs, task_inputs
from biaslearn.tabular.levels import Recoding
from biaslearn.tabular.links import LOG, Link, as_outputs, link_for
from biaslearn.tabular.models import Model, by_task, prepared

_LEAF_PENALTY = 2.0
_MIN_TRIED = 8
# A fit on all rows takes this many smaller steps for each one, which averages out their randomness.
_SAVED_STEPS, _TESTED_STEPS = 5, 2
# If the last doubling of the trees left no more than this share of the loss, more are tried.
_STEEP, _LONGER = 0.88, 4


@dataclass(frozen=True, eq=False)
class _Start:
    """What the trees are added to, and what they see.

    Attributes:
        outputs: [examples, outputs].
        sizes: each run of this many examples has trees of its own.
        random_intercepts: the part of `intercepts` that is learned again after each tree.
        recoding: gives the levels' effects, which `slopes` then add.
    """

    outputs: np.ndarray
    intercepts: np.ndarray
    inputs: np.ndarray
    row: np.ndarray
    sizes: np.ndarray
    pool: np.ndarray
    task_inputs: np.ndarray
    slopes: np.ndarray | None = None
    random_intercepts: np.ndarray | None = None
    recoding: Recoding | None = None


class Boosting(RefittingLearner):
    name = "boosting"
    summary = "gradient-boosted trees for each task"
    side: Side = "separate"
    family = "boosting"
    job = "trees"
    has_log_link = True

    def skip_reason(self, layout: Layout, counts: Sequence[int], budget: Budget) -> str | None:
        if max(counts[task] for task in layout.judged) < 20:
            return "no task has enough rows to grow trees on its own"
        return None

    def seconds(
        self, layout: Layout, counts: Sequence[int], budget: Budget, is_saved: bool
    ) -> float:
        boosting = 0.003 * budget.trees + 0.9 * forest_seconds(sum(counts), budget)
        return boosting * (1 if budget.quick else 1.3) * (3.3 if is_saved else 2)

    def candidates(self, train: Examples, budget: Budget) -> Sequence[Settings]:
        """Those with fewer trees are prefixes of the longest, so they cost nothing."""
        rows = train.counts.max() if self.side == "separate" else len(train)
        leaves = [int(np.clip(2 ** math.ceil(math.log2(max(rows, 1) / 10)), 8, 32))]
        shapes = product(
            **self._choices(train),
            leaves=leaves if budget.quick else [4, *leaves],
            rate=[round(min(max(12 / budget.trees, 0.1), 0.35), 2)],
        )
        count = int(np.clip(budget.candidates // len(shapes), 2, 6))
        counts = np.geomspace(max(budget.trees / 2**count, 2), budget.trees, count)
        return [{**shape, "trees": round(count)} for shape in shapes for count in counts.tolist()]

    def further_candidates(
        self, tried: Sequence[Settings], losses: Sequence[float]
    ) -> list[Settings]:
        """With little noise the loss still falls steeply at the last tree, so boosting goes on."""
        best = int(np.argmin(losses))
        [alike] = [one for one in grouped(tried, "trees") if best in one]
        *shorter, longest = sorted(alike, key=lambda index: tried[index]["trees"])
        if best != longest or not shorter or losses[best] > _STEEP * losses[shorter[-1]]:
            return []
        return [{**tried[best], "trees": _LONGER * tried[best]["trees"]}]

    def _choices(self, train: Examples) -> dict[str, Sequence[Any]]:
        return {}

    def final_settings(self, settings: Settings, is_saved: bool) -> Settings | None:
        steps = _SAVED_STEPS if is_saved else _TESTED_STEPS
        return {**settings, "trees": settings["trees"] * steps, "rate": settings["rate"] / steps}

    def fit(
        self,
        train: Examples,
        validation: Examples,
        candidates: Sequence[Settings],
        budget: Budget,
        seed: int,
    ) -> Sequence[Fitted | None]:
        fitted, rng, classes_of = {}, np.random.default_rng(seed), np.array(train.layout.classes)
        kinds = np.unique(classes_of[train.counts > 0]).tolist()
        parts = {kind: train.where(classes_of[train.task] == kind) for kind in kinds}
        for alike in grouped(candidates, "trees"):
            boosted = {
                kind: self._boost(part, list(alike.values()), budget, rng)
                for kind, part in parts.items()
            }
            for place, (index, settings) in enumerate(alike.items()):
                models = [boosted.get(kind, boosted[kinds[0]])[place] for kind in classes_of]
                fitted[index] = Fitted(by_task(list(models)), settings)
        return [fitted[index] for index in range(len(candidates))]

    def _start(
        self,
        train: Examples,
        targets: np.ndarray,
        scaling: tuple[np.ndarray, np.ndarray],
        settings: Settings,
        budget: Budget,
        rng: np.random.Generator,
    ) -> _Start:
        intercepts = _levels(train, targets, train.task)
        return _Start(
            outputs=intercepts[train.task],
            intercepts=intercepts,
            inputs=train.inputs,
            row=train.row,
            sizes=train.counts,
            pool=np.arange(train.inputs.shape[1]),
            task_inputs=np.zeros((train.layout.n_tasks, 0), np.float32),
        )

    def _boost(
        self, train: Examples, alike: list[Settings], budget: Budget, rng: np.random.Generator
    ) -> list[Model]:
        """Tasks of one kind, and a model for each of these settings, which differ only in trees."""
        settings, classes = alike[0], train.layout.classes[train.task[0]]
        shift, scale = target_scaling.scaling(train, settings.get("scaling", "task"))
        targets = as_outputs(train, target_scaling.standardised(train, shift, scale))
        targets = targets[:, : classes if classes > 2 else 1]
        start = self._start(train, targets, (shift, scale), settings, budget, rng)
        min_leaf = int(np.clip(np.median(start.sizes[start.sizes > 0]) / 100, 3, 20))
        growth = Growth(
            pool=start.pool,
            tried=max(usual_tried(len(start.pool)), _MIN_TRIED),
            min_split=2 * min_leaf,
            min_leaf=min_leaf,
            max_depth=math.ceil(math.log2(settings["leaves"])),
            follows_rows=True,
        )
        outputs, weights = start.outputs.copy(), train.weight[:, None]
        link = link_for(classes, train.layout)
        penalty = _LEAF_PENALTY * link.penalty_unit(train)
        effects = None if start.random_intercepts is None else _RandomIntercepts(train, start, link)
        parts, values, intercepts = [], [], []
        for _ in range(max(one["trees"] for one in alike)):
            means = link.means(outputs)
            errors, curvature = targets - means, link.curvature(means)
            # A count's variance is its mean, so splits are judged by errors relative to the mean.
            variance = curvature / curvature.mean() if link is LOG else np.ones_like(weights)
            relative, mass = errors / variance, (weights * variance)[:, 0]
            grown = grow(start.inputs, start.row, start.sizes, relative, mass, growth, rng)
            gradients, curvatures = (
                _summed(grown.leaf, weights * part, grown.splits.n_leaves)
                for part in (errors, curvature)
            )
            steps = settings["rate"] * gradients / (curvatures + penalty)
            steps = np.clip(steps, *settings["rate"] * link.max_step * np.array([-1, 1]))
            outputs += steps[grown.leaf]
            parts.append(grown.splits)
            values.append(steps[:, None].astype(np.float32))
            if effects:
                outputs += effects.update(targets, outputs)[train.task]
            intercepts.append(start.intercepts + (effects.change if effects else 0))

        models = []
        for trees in (one["trees"] for one in alike):
            splits, roots = joined(parts[:trees], [len(start.sizes)] * trees)
            forest = Forest(
                classes=(classes,) * train.layout.n_tasks,
                splits=splits,
                roots=np.ascontiguousarray(roots.reshape(trees, -1).T),
                values=np.concatenate(values[:trees]),
                task_inputs=start.task_inputs,
                intercepts=intercepts[trees - 1],
                slopes=start.slopes,
                shift=shift,
                scale=scale,
                logits=True,
            )
            models.append(prepared(forest, [start.recoding]))
        return models


class PooledBoosting(Boosting):
    name = "pooled_boosting"
    summary = "one set of gradient-boosted trees, with the task as a feature"
    side: Side = "sharing"

    def skip_reason(self, layout: Layout, counts: Sequence[int], budget: Budget) -> str | None:
        if layout.wide and sum(counts) * budget.inputs > MAX_POOLED_CELLS:
            return "a copy of the rows for each target would take too much memory"
        return pooling_skip_reason(layout)

    def _choices(self, train: Examples) -> dict[str, Sequence[Any]]:
        return {"scaling": target_scaling.scalings(train)}

    def _start(
        self,
        train: Examples,
        targets: np.ndarray,
        scaling: tuple[np.ndarray, np.ndarray],
        settings: Settings,
        budget: Budget,
        rng: np.random.Generator,
    ) -> _Start:
        intercepts = _levels(train, targets, train.task if train.layout.wide else 0 * train.task)
        if not train.layout.wide:
            intercepts[:] = intercepts[0]
        by_task = task_inputs(train, targets, rng)
        inputs, pool = pooled_inputs(train, by_task)
        return _Start(
            outputs=intercepts[train.task],
            intercepts=intercepts,
            inputs=inputs,
            row=np.arange(len(train)),
            sizes=np.array([len(train)]),
            pool=pool,
            task_inputs=by_task,
        )


class MixedBoosting(PooledBoosting):
    name = "mixed_boosting"
    summary = "a mixed model, plus gradient-boosted trees that all tasks share"
    sensitive_to_tails = True

    def skip_reason(self, layout: Layout, counts: Sequence[int], budget: Budget) -> str | None:
        if layout.wide:
            return "random effects are for tasks that are groups of rows"
        return Mixed().skip_reason(layout, counts, budget)

    def reads_codes(self, train: Examples) -> bool:
        """The trees see the plain inputs alone, so there must be some."""
        return train.n_plain > 0

    def _choices(self, train: Examples) -> dict[str, Sequence[Any]]:
        """Intercepts alone are tried too, since a small task's slopes can absorb a shared curve."""
        return {**super()._choices(train), "effects": ["slopes", "intercepts"]}

    def _start(
        self,
        train: Examples,
        targets: np.ndarray,
        scaling: tuple[np.ndarray, np.ndarray],
        settings: Settings,
        budget: Budget,
        rng: np.random.Generator,
    ) -> _Start:
        n_tasks, n_inputs = train.layout.n_tasks, train.n_plain
        slopes = affordable_slopes(len(train), n_tasks, n_inputs, budget)
        model = mixed_model(train, *scaling, slopes if settings["effects"] == "slopes" else 0)
        model.fit()
        layers = model.layers()
        return _Start(
            outputs=model.fitted,
            intercepts=layers[:, :, -1],
            inputs=np.ascontiguousarray(train.inputs[:, :n_inputs]),
            row=train.row,
            sizes=np.array([len(train)]),
            pool=np.arange(n_inputs),
            task_inputs=np.zeros((n_tasks, 0), np.float32),
            slopes=layers[:, :, :-1],
            random_intercepts=np.column_stack([one.deviations[:, -1] for one in model.outputs]),
            recoding=model.recoding(),
        )


class _RandomIntercepts:
    """Random intercepts and their variance, which take a step after each tree (Sigrist, 2022)."""

    def __init__(self, train: Examples, start: _Start, link: Link) -> None:
        assert start.random_intercepts is not None
        self.train, self.link, self.first = train, link, start.random_intercepts
        self.change = np.zeros(self.first.shape)
        self.variance = np.mean(self.first[train.counts > 0] ** 2, axis=0) + 1e-3

    def update(self, targets: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """Take a step, and return it."""
        train, means = self.train, self.link.means(outputs)
        gradients, curvatures = (
            _summed(train.task, train.weight[:, None] * part, len(self.first))
            for part in (targets - means, self.link.curvature(means))
        )
        noise = self.link.noise(targets, means, train.weight, len(train))
        penalty = noise / self.variance
        step = (gradients - penalty * (self.first + self.change)) / (curvatures + penalty)
        # All classes step at once, and full steps together would overshoot.
        step *= 0.5 if train.layout.classes[0] else 1
        step = np.clip(step, -self.link.max_step, self.link.max_step)
        self.change = self.change + step
        squares = (self.first + self.change) ** 2 + noise / (curvatures + penalty)
        self.variance = squares[train.counts > 0].mean(axis=0)
        return step


def _summed(bins: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    return np.column_stack([np.bincount(bins, column, count) for column in values.T])


def _levels(train: Examples, targets: np.ndarray, bins: np.ndarray) -> np.ndarray:
    """The best constant outputs in each bin, [tasks, outputs]. One more row keeps each finite."""
    classes, count = train.layout.classes[train.task[0]], train.layout.n_tasks
    totals = _summed(bins, train.weight[:, None] * targets, count)
    totals += 1 / classes if classes else 0.5 * train.layout.log_link
    means = totals / (np.bincount(bins, train.weight, count)[:, None] + 1)
    return link_for(classes, train.layout).outputs(means)
