"""Stacking (Spyromitros-Xioufis and others, 2016): the targets' predictions as inputs.

A ridge regression and a many-output forest predict every target for rows that they did not train
on. Each target is then a linear function of all these predictions. That function is folded into
the first models' slopes and leaves, so that predicting needs no other target.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from biaslearn.selection import Settings
from biaslearn.tabular.budget import Budget, product
from biaslearn.tabular.examples import Examples, Layout
from biaslearn.tabular.forests import Forest, joined
from biaslearn.tabular.growing import usual_tried
from biaslearn.tabular.learners import target_scaling
from biaslearn.tabular.learners.base import Fitted, RefittingLearner, forest_seconds
from biaslearn.tabular.learners.extra_trees import JointExtraTrees
from biaslearn.tabular.learners.linear import penalties_for
from biaslearn.tabular.links import as_outputs
from biaslearn.tabular.penalised import AUTO, fit_each_task

_FOLDS = 3
_SHRINKAGE = 8.0


class Stacking(RefittingLearner):
    name = "stacking"
    summary = "each target from out-of-fold predictions of all targets"
    side = "sharing"
    family = "linear"
    job = "trees"
    sensitive_to_tails = True

    def skip_reason(self, layout: Layout, counts: Sequence[int], budget: Budget) -> str | None:
        return None if layout.wide else "it needs several targets in each row"

    def seconds(
        self, layout: Layout, counts: Sequence[int], budget: Budget, is_saved: bool
    ) -> float:
        return 0.65 * forest_seconds(sum(counts), budget) * (2.3 if is_saved else 1)

    def candidates(self, train: Examples, budget: Budget) -> Sequence[Settings]:
        penalties = penalties_for(train.judged(), min(budget.candidates, 6))
        return product(penalty=penalties, trees=[max(budget.trees // 8, 5)])

    def tunes_itself(self, settings: Settings) -> bool:
        return settings["penalty"] == AUTO

    def final_settings(self, settings: Settings, is_saved: bool) -> Settings | None:
        return {**settings, "trees": (4 if is_saved else 2) * settings["trees"]}

    def fit(
        self,
        train: Examples,
        validation: Examples,
        candidates: Sequence[Settings],
        budget: Budget,
        seed: int,
    ) -> Sequence[Fitted | None]:
        rng, n_inputs = np.random.default_rng(seed), train.inputs.shape[1]
        shift, scale = target_scaling.scaling(train, "task")
        train = replace(train, targets=target_scaling.standardised(train, shift, scale))
        first, lines, held_out = _first_stage(train, candidates[0]["trees"], rng)
        # The second penalty treats all predictions as if they were of standardised targets.
        spreads = np.tile(_spreads(train).ravel(), 2)
        second = replace(train, inputs=held_out / spreads).judged()
        fitted = []
        for settings, layers in zip(
            candidates, fit_each_task(second, [one["penalty"] for one in candidates]), strict=True
        ):
            of_lines, of_leaves = np.split(layers[:, :, :-1] / spreads, 2, axis=2)
            linear = of_lines @ lines
            leaves = np.tensordot(first.values.reshape(len(first.values), -1), of_leaves, (1, 2))
            model = replace(
                first,
                values=leaves.astype(np.float32),
                intercepts=layers[:, :, -1] + linear[:, :, n_inputs],
                slopes=linear[:, :, :n_inputs],
                shift=shift,
                scale=scale,
                logits=True,
            )
            fitted.append(Fitted(model, settings))
        return fitted


def _first_stage(
    train: Examples, trees: int, rng: np.random.Generator
) -> tuple[Forest, np.ndarray, np.ndarray]:
    """The folds' mean forest and mean lines [columns, inputs + 1], and each row's predictions.

    A column is one output of one target. Those of the lines come first, then the forest's.
    """
    (n_rows, n_inputs), n_tasks = train.inputs.shape, train.layout.n_tasks
    settings = {"tried": usual_tried(n_inputs), "shrinkage": _SHRINKAGE, "trees": trees}
    folds = rng.permutation(n_rows) % _FOLDS
    forests, lines, predictions = [], [], []
    for fold in np.unique(folds):
        part = train.where((folds[train.row] != fold) | (n_rows == 1))
        [forest] = JointExtraTrees().forests(part, [settings], rng)
        values = forest.values * forest.scale[:, None] + forest.shift[:, None] / forest.roots.size
        forests.append(replace(forest, values=values.astype(np.float32)))
        lines.append(fit_each_task(_as_real_columns(part), [AUTO])[0, :, 0])
        inputs = train.inputs[folds == fold]
        row, task = np.divmod(np.arange(len(inputs) * n_tasks), n_tasks)
        by_trees = forests[-1].outputs(inputs, row, task).reshape(len(inputs), -1)
        predictions.append(np.hstack([inputs @ lines[-1][:, :-1].T + lines[-1][:, -1], by_trees]))

    splits, starts = joined([one.splits for one in forests], [1] * len(forests))
    mean = replace(
        forests[0],
        splits=splits,
        roots=np.hstack([one.roots + start for one, start in zip(forests, starts, strict=True)]),
        values=np.concatenate([one.values for one in forests]) / len(forests),
    )
    in_order = np.argsort(np.argsort(folds, kind="stable"))
    return mean, np.mean(lines, axis=0), np.concatenate(predictions)[in_order]


def _as_real_columns(train: Examples) -> Examples:
    """Missing labels take their column's mean, so that one decomposition serves all columns."""
    outputs, n_rows = as_outputs(train, train.targets), len(train.inputs)
    means = np.column_stack([train.task_means(column) for column in outputs.T])
    table, weights = np.repeat(means[:, :, None], n_rows, axis=2), np.ones(n_rows)
    table[train.task, :, train.row], weights[train.row] = outputs, train.weight
    task, row = np.divmod(np.arange(table.size), n_rows)
    layout = Layout((0,) * means.size, wide=True)
    return Examples(layout, train.inputs, row, task, table.ravel(), weights[row])


def _spreads(train: Examples) -> np.ndarray:
    """The deviation of each output, [tasks, outputs], but not that of a class too rare to learn."""
    columns = as_outputs(train, train.targets).T
    variances = [train.task_means(one**2) - train.task_means(one) ** 2 for one in columns]
    return np.sqrt(np.maximum(np.column_stack(variances), 0.04))
