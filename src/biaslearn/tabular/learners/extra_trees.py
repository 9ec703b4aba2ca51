"""Extra trees: a forest for each task, one with the task as a feature, and one with many outputs.

Each split's change of the mean is shrunk by the rows above it (Agarwal and others, 2022). That
takes the place of a least leaf size, and all its strengths share one grown forest.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from biaslearn.selection import Settings
from biaslearn.tabular.budget import Budget, product
from biaslearn.tabular.examples import Examples, Layout
from biaslearn.tabular.forests import Forest, joined
from biaslearn.tabular.growing import Growth, grow, shrunk_leaves, usual_tried
from biaslearn.tabular.learners import target_scaling
from biaslearn.tabular.learners.base import Fitted, RefittingLearner, Side, forest_seconds, grouped
from biaslearn.tabular.learners.task_inputs import pooled_inputs, principal_components, task_inputs
from biaslearn.tabular.links import as_outputs

# Past its first trees, a forest stops growing at this size.
MAX_BYTES, _MIN_TREES = 20_000_000, 20
_MAX_LEAVES_OF_A_TREE = 30_000
_CELLS_AT_ONCE = 2**18
_LEAST_SHRINKAGE = 0.2
# Many targets choose their splits by this many principal components.
_MAX_SPLIT_TARGETS = 8


@dataclass(frozen=True, eq=False)
class Samples:
    """What a forest learns from. Each run of `sizes` samples has trees of its own.

    Attributes:
        row, weights: [samples].
        split_targets: [samples, any], whose squared error the splits reduce.
        targets, label_weights: [samples, columns, outputs] and [samples, columns], which give the
            leaves' values; there is one column, or one for each task.
        prior: [runs, columns, outputs], which counts as one more row in each root.
    """

    inputs: np.ndarray
    pool: np.ndarray
    task_inputs: np.ndarray
    row: np.ndarray
    sizes: np.ndarray
    weights: np.ndarray
    split_targets: np.ndarray
    targets: np.ndarray
    label_weights: np.ndarray
    prior: np.ndarray


class ExtraTrees(RefittingLearner):
    name = "extra_trees"
    summary = "a forest of extra trees for each task"
    side: Side = "separate"
    family = "forest"
    job = "trees"

    def seconds(
        self, layout: Layout, counts: Sequence[int], budget: Budget, is_saved: bool
    ) -> float:
        saved = 1 + 1.2 * min(4 if is_saved else 1, 300 / budget.trees)
        return forest_seconds(sum(counts), budget) * saved

    def candidates(self, train: Examples, budget: Budget) -> Sequence[Settings]:
        n_inputs, usual = train.inputs.shape[1], usual_tried(train.inputs.shape[1])
        tried = [usual]
        if budget.candidates >= 8 and n_inputs > 4:
            many = n_inputs if n_inputs <= 64 else min(n_inputs // 2, 4 * usual)
            tried.append(many if usual < n_inputs else max(n_inputs // 3, 3))
        rows = len(train) if self.name == PooledExtraTrees.name else train.counts.max()
        count = min(budget.candidates // len(tried), 6)
        strengths = np.geomspace(_LEAST_SHRINKAGE, np.clip(rows / 3, 30, 600), count + (count < 3))[
            -count:
        ]
        return product(
            **self._choices(train),
            tried=tried,
            shrinkage=[float(f"{strength:.2g}") for strength in strengths],
            trees=[self._trees(train, budget)],
        )

    def _choices(self, train: Examples) -> dict[str, Sequence]:
        return {}

    def _trees(self, train: Examples, budget: Budget) -> int:
        return math.ceil(budget.trees / 3)

    def final_settings(self, settings: Settings, is_saved: bool) -> Settings | None:
        trees = min((12 if is_saved else 3) * settings["trees"], 300)
        return {**settings, "trees": max(trees, settings["trees"])}

    def memorises(self, settings: Settings) -> bool:
        return settings["shrinkage"] <= _LEAST_SHRINKAGE

    def samples(
        self, train: Examples, targets: np.ndarray, settings: Settings, rng: np.random.Generator
    ) -> Samples:
        return Samples(
            inputs=train.inputs,
            pool=np.arange(train.inputs.shape[1]),
            task_inputs=np.zeros((train.layout.n_tasks, 0), np.float32),
            row=train.row,
            sizes=train.counts,
            weights=train.weight,
            split_targets=targets,
            targets=targets[:, None],
            label_weights=train.weight[:, None],
            prior=_priors(train.layout, targets.shape[1])[:, None],
        )

    def fit(
        self,
        train: Examples,
        validation: Examples,
        candidates: Sequence[Settings],
        budget: Budget,
        seed: int,
    ) -> Sequence[Fitted | None]:
        fitted: dict[int, Fitted] = {}
        rng = np.random.default_rng(seed)
        for alike in grouped(candidates, "shrinkage"):
            forests = self.forests(train, list(alike.values()), rng)
            fitted |= {i: Fitted(one, alike[i]) for i, one in zip(alike, forests, strict=True)}
        return [fitted[index] for index in range(len(candidates))]

    def forests(
        self, train: Examples, alike: Sequence[Settings], rng: np.random.Generator
    ) -> list[Forest]:
        """One for each of these settings, which differ only in their shrinkage."""
        settings, strengths = alike[0], [one["shrinkage"] for one in alike]
        shift, scale = target_scaling.scaling(train, settings.get("scaling", "task"))
        targets = as_outputs(train, target_scaling.standardised(train, shift, scale))
        samples = self.samples(train, targets, settings, rng)
        # Splits of nodes far smaller than the shrinkage would change next to nothing.
        least = max(2, min(strengths) / 10, 3 * len(train) / _MAX_LEAVES_OF_A_TREE)
        tried = settings["tried"]
        if tried >= train.inputs.shape[1]:
            tried = max(tried, len(samples.pool))
        growth = Growth(samples.pool, tried, min_split=math.ceil(least))
        cells = max(len(samples.row) * growth.tried, samples.targets.size)

        labels = samples.targets, samples.label_weights
        parts, values, n_roots, trees, size = [], [], [], 0, 0
        while trees < settings["trees"] and (trees < _MIN_TREES or size < MAX_BYTES):
            count = min(math.ceil(_CELLS_AT_ONCE / cells), settings["trees"] - trees)
            row, sizes, split_targets, weights = (
                np.concatenate([part] * count)
                for part in (samples.row, samples.sizes, samples.split_targets, samples.weights)
            )
            grown = grow(samples.inputs, row, sizes, split_targets, weights, growth, rng)
            parts.append(grown.splits)
            values.append(shrunk_leaves(grown, *labels, samples.prior, strengths))
            n_roots.append(len(sizes))
            trees += count
            size += 3 * grown.splits.child.nbytes + values[-1][0].nbytes
        splits, roots = joined(parts, n_roots)
        return [
            Forest(
                classes=train.layout.classes,
                splits=splits,
                roots=np.ascontiguousarray(roots.reshape(trees, -1).T),
                values=np.concatenate(leaves) / np.float32(trees),
                task_inputs=samples.task_inputs,
                intercepts=np.zeros((train.layout.n_tasks, targets.shape[1])),
                slopes=None,
                shift=shift,
                scale=scale,
                logits=False,
            )
            for leaves in zip(*values, strict=True)
        ]


class PooledExtraTrees(ExtraTrees):
    name = "pooled_extra_trees"
    summary = "one forest of extra trees, with the task as a feature"
    side: Side = "sharing"

    def skip_reason(self, layout: Layout, counts: Sequence[int], budget: Budget) -> str | None:
        if layout.wide:
            return f"the targets are columns, for which {JointExtraTrees.name} is the shared forest"
        return None

    def _choices(self, train: Examples) -> dict[str, Sequence]:
        return {"scaling": target_scaling.scalings(train)[:1]}

    def samples(
        self, train: Examples, targets: np.ndarray, settings: Settings, rng: np.random.Generator
    ) -> Samples:
        apart, by_task = (
            super().samples(train, targets, settings, rng),
            task_inputs(train, targets, rng),
        )
        inputs, pool = pooled_inputs(train, by_task)
        return replace(
            apart,
            inputs=inputs,
            pool=pool,
            task_inputs=by_task,
            row=np.arange(len(train)),
            sizes=np.array([len(train)]),
            prior=apart.prior[:1],
        )


class JointExtraTrees(ExtraTrees):
    name = "joint_extra_trees"
    summary = "one forest of extra trees, whose splits serve all targets"
    side: Side = "sharing"

    def skip_reason(self, layout: Layout, counts: Sequence[int], budget: Budget) -> str | None:
        return None if layout.wide else "it needs several targets in each row"

    def seconds(
        self, layout: Layout, counts: Sequence[int], budget: Budget, is_saved: bool
    ) -> float:
        return super().seconds(layout, counts, budget, is_saved) * len(counts) ** -0.35

    def _trees(self, train: Examples, budget: Budget) -> int:
        """One tree serves all targets, so the same time buys more of them."""
        apart = super()._trees(train, budget)
        return max(apart, min(round(apart * math.sqrt(train.layout.n_tasks)), 20))

    def samples(
        self, train: Examples, targets: np.ndarray, settings: Settings, rng: np.random.Generator
    ) -> Samples:
        layout, n_rows = train.layout, len(train.inputs)
        table = np.zeros((n_rows, layout.n_tasks, targets.shape[1]))
        label_weights = np.zeros(table.shape[:2])
        table[train.row, train.task], label_weights[train.row, train.task] = targets, train.weight
        # For the splits, a missing label is its target's mean, and all targets vary alike.
        means = np.column_stack([train.task_means(column) for column in targets.T])
        centred = (table - means) * (label_weights > 0)[:, :, None]
        spreads = np.sqrt(train.task_means(((targets - means[train.task]) ** 2).sum(axis=1)))
        centred /= np.maximum(spreads, 0.2)[:, None]
        if layout.main is not None:
            centred[:, layout.main] *= math.sqrt(layout.n_tasks - 1)
        return Samples(
            inputs=train.inputs,
            pool=np.arange(train.inputs.shape[1]),
            task_inputs=np.zeros((layout.n_tasks, 0), np.float32),
            row=np.arange(n_rows),
            sizes=np.array([n_rows]),
            weights=label_weights.max(axis=1),
            split_targets=principal_components(centred.reshape(n_rows, -1), _MAX_SPLIT_TARGETS),
            targets=table,
            label_weights=label_weights,
            prior=_priors(layout, targets.shape[1])[None],
        )


def _priors(layout: Layout, outputs: int) -> np.ndarray:
    """[tasks, outputs]: even odds for classes, and the mean for a standardised real target."""
    classes = np.array(layout.classes)[:, None]
    return (np.arange(outputs) < np.where(classes == 2, 1, classes)) / np.maximum(classes, 1)
