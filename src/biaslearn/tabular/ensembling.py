"""Ensemble selection over every candidate that a comparison has trained.

It sees inner fold 0 alone, which no candidate trained on. No model is calibrated, since all were
trained for the same loss.
"""

from collections.abc import Mapping
from functools import partial

import numpy as np

from biaslearn.algorithms.ensembles.climbing import Guards, Scorer, weigh
from biaslearn.algorithms.ensembles.metrics import OF_CLASSES
from biaslearn.files import Arrays
from biaslearn.tabular.examples import Examples
from biaslearn.tabular.metrics import METRICS, Metric, scales_of, sums
from biaslearn.tabular.models import Average
from biaslearn.tabular.saving import from_arrays, json_array, json_of, to_arrays


def ensemble(
    results: Mapping[str, Arrays],
    train: Examples,
    folds: np.ndarray,
    metric: Metric,
    rng: np.random.Generator,
) -> Arrays:
    """From the batches of one split, the ensemble's test predictions, members and model."""
    judged_folds = folds[np.isin(train.task, train.layout.judged)]
    # A method's own model is its best candidate averaged with that one's retrainings, so it takes
    # the place of that candidate, whose validation predictions are the same.
    library = [
        (name, "model", json_of(one["settings"]), one["held_out"][judged_folds == 0], one["test"])
        for name, one in results.items()
    ]
    for name, one in results.items():
        parts = (json_of(one["candidates"]), one["candidates_validation"], one["candidates_test"])
        library += [(name, f"candidate_{i}", *p) for i, p in enumerate(zip(*parts, strict=True))]
    distinct: dict[bytes, tuple] = {}
    for entry in library:
        if np.isfinite(entry[3]).all() and np.isfinite(entry[4]).all():
            distinct.setdefault(entry[3].tobytes(), entry)
    names, keys, settings, seen, unseen = zip(*distinct.values(), strict=True)

    validation, scales = train.where(folds == 0).judged(), scales_of(train)
    scorer = Scorer(
        *(partial(losses, one, validation, scales) for one in (metric, METRICS["relative_loss"]))
    )
    weights = weigh(np.array(seen), scorer, Guards(), rng)
    chosen = sorted(np.flatnonzero(weights).tolist(), key=lambda index: -weights[index])
    members = [{"method": names[i], "settings": settings[i], "weight": weights[i]} for i in chosen]
    arrays: Arrays = {
        # Its validation rows flatter it, so it never competes with the methods.
        "score": np.full(2, np.inf),
        "test": np.sum([weights[i] * unseen[i] for i in chosen], axis=0),
        "settings": json_array({"library": len(names), "members": members}),
    }
    if "model" in results[names[0]]:
        models = tuple(from_arrays(results[names[i]], keys[i]) for i in chosen)
        arrays |= to_arrays(Average(models, tuple(weights[chosen].tolist())), "model")
    return arrays


def losses(
    metric: Metric, examples: Examples, scales: np.ndarray, predictions: np.ndarray
) -> np.ndarray:
    """The metric of many models at once, signed so that lower is better; 0 if it is undefined."""
    layout, models = examples.layout, len(predictions)
    totals, counts = np.zeros((models, layout.n_tasks)), examples.counts.copy()
    if examples.weights is not None:
        for index, one in enumerate(predictions):
            values = metric.values(examples, one, np.ones(layout.n_tasks))
            totals[index], counts = sums(values, examples.task, layout.n_tasks, examples.weights)
    elif metric.name == "auc":
        for task, span in enumerate(examples.spans):
            targets = examples.targets[span]
            if 0 < targets.sum() < len(targets):
                areas = OF_CLASSES["roc_area"].score(targets, predictions[:, span, 1])
                totals[:, task] = areas * len(targets)
            else:
                counts[task] = 0
    else:
        values, classes_of = np.empty(predictions.shape[:2]), np.take(layout.classes, examples.task)
        for classes in np.unique(classes_of):
            own, width = classes_of == classes, max(classes, 1)
            flat = predictions[:, own, :width].reshape(-1, width)
            found = metric.by_example(np.tile(examples.targets[own], models), flat)
            values[:, own] = found.reshape(models, -1)
        starts = (np.cumsum(counts) - counts)[counts > 0]
        totals[:, counts > 0] = np.add.reduceat(values, starts, axis=1)
    if metric.relative:
        totals, counts = np.nan_to_num(totals / scales), counts * ~np.isnan(scales)
    return np.nan_to_num(metric.sign * metric.overall(totals, counts, layout.equal_tasks))
