"""What any fitted model makes of its features and tasks, measured from its predictions alone."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from biaslearn.tabular.examples import Examples
from biaslearn.tabular.metrics import Metric, scales_of, sums
from biaslearn.tabular.models import Model, predict_rows

# Limits that keep all of this a small part of a comparison's time.
_PERMUTED_PREDICTIONS, _MIN_ROWS_OF_A_TASK, _MAX_SHUFFLES = 30_000, 30, 10
_CELLS_AT_ONCE = 2**23
_ROWS_TO_PROFILE = 100
_BINS = 10


def permutation_importance(
    models: Sequence[Model],
    examples: Examples,
    folds: np.ndarray,
    columns: Mapping[str, slice],
    metric: Metric,
    rng: np.random.Generator,
) -> dict[str, float]:
    """How much worse the metric is on held-out rows when a feature takes another row's value.

    `columns` gives each feature's inputs, which move together.
    """
    scales, n_tasks = scales_of(examples), examples.layout.n_tasks
    affordable = _PERMUTED_PREDICTIONS / len(columns) / len(examples)
    chance = np.clip(_MIN_ROWS_OF_A_TASK / examples.counts[examples.task], affordable, None)
    kept = rng.random(len(examples)) < chance
    sample = replace(examples, weights=examples.weight / np.minimum(chance, 1))
    shuffles = int(np.clip(affordable, 1, _MAX_SHUFFLES))
    spans = [slice(0), *columns.values()]
    totals, counts = np.zeros((2, len(spans), n_tasks))
    for model, fold in zip(models, np.unique(folds), strict=True):
        part = sample.where(kept & (folds == fold))
        for task in np.flatnonzero(part.counts).tolist():
            own = np.repeat(np.arange(len(part))[part.spans[task]], shuffles)
            inputs, targets, weights = (
                part.inputs[part.row[own]],
                part.targets[own],
                part.weight[own],
            )
            donors = examples.inputs[rng.integers(len(examples.inputs), size=len(own))]
            for index, found in enumerate(_with_each_swapped(model, task, inputs, donors, spans)):
                values = metric.of_task(targets, found, weights, scales[task])
                if not np.isnan(values[0]):
                    totals[index, task] += weights @ values
                    counts[index, task] += weights.sum()
    scores = metric.sign * metric.overall(totals, counts, examples.layout.equal_tasks)
    return dict(zip(columns, (scores[1:] - scores[0] + 0.0).tolist(), strict=True))


def _with_each_swapped(
    model: Model, task: int, inputs: np.ndarray, donors: np.ndarray, spans: Sequence[slice]
) -> np.ndarray:
    """Predictions [spans, rows, outputs], each with one span of the inputs taken from `donors`."""
    found, step = [], max(_CELLS_AT_ONCE // inputs.size, 1)
    for start in range(0, len(spans), step):
        copies = np.tile(inputs, (len(spans[start : start + step]), 1, 1))
        for copy, span in zip(copies, spans[start : start + step], strict=True):
            copy[:, span] = donors[:, span]
        found.append(predict_rows(model, np.concatenate(copies), task))
    return np.concatenate(found).reshape(len(spans), len(inputs), -1)


def task_differences(
    model: Model, examples: Examples, names: Sequence[str], rng: np.random.Generator
) -> list[dict[str, Any]]:
    """How each judged task's predictions differ from the others' mean, on the same rows.

    `level` is the mean difference, `spread` its deviation over the rows, and `input` the one of
    `names` that it follows most closely, in the direction `sign`. Of classes, it is the probability
    of `output` that is described. A wide table's targets are standardised first.
    """
    layout, count = examples.layout, min(len(examples.inputs), _ROWS_TO_PROFILE)
    if len(layout.judged) < 2:
        return []
    inputs = rng.choice(examples.inputs, count, replace=False)
    found = [predict_rows(model, inputs, task).astype(float) for task in layout.judged]
    outputs = np.array([_standardised(one[:, -1:]) for one in found] if layout.wide else found)
    differences = (outputs - outputs.mean(axis=0)) * len(outputs) / (len(outputs) - 1)
    standard, described = _standardised(inputs.astype(float)), []
    for difference in differences:
        output = int(np.sum(difference**2, axis=0).argmax()) if difference.shape[1] > 2 else -1
        own = difference[:, output]
        slopes = (own - own.mean()) @ standard
        closest, varies = int(np.abs(slopes).argmax()), own.std() > 1e-5 * np.abs(outputs).max()
        described.append(
            {
                "output": output,
                "level": float(own.mean()),
                "spread": float(own.std()) if varies else 0.0,
                "input": names[closest] if varies else None,
                "sign": int(np.sign(slopes[closest])),
            }
        )
    return described


def _standardised(columns: np.ndarray) -> np.ndarray:
    varies = np.ptp(columns, axis=0) > 0
    return varies * (columns - columns.mean(axis=0)) / np.where(varies, columns.std(axis=0), 1)


def reliability(examples: Examples, predictions: np.ndarray) -> dict[str, list[float]]:
    """In bins of predicted probability: its mean, how often the class came, and the bin's share.

    Of two classes only the positive one enters; of more, every class does.
    """
    classes = np.take(examples.layout.classes, examples.task)[:, None]
    columns = np.arange(predictions.shape[1])
    row, column = np.nonzero((columns < classes) & ((classes > 2) | (columns == 1)))
    predicted, weights = predictions[row, column], examples.weight[row]
    bins = np.minimum(predicted * _BINS, _BINS - 1).astype(int)
    total, mass = sums(predicted, bins, _BINS, weights)
    came, _ = sums((examples.targets[row] == column).astype(float), bins, _BINS, weights)
    used = mass > 0
    return {
        "predicted": (total[used] / mass[used]).tolist(),
        "observed": (came[used] / mass[used]).tolist(),
        "share": (mass[used] / mass.sum()).tolist(),
    }
