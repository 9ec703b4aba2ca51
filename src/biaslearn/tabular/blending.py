"""Weighted averages of trained models, which need no training of their own.

A blend averages one side's methods. The ensemble averages any candidates of any method. Both get
their weights by forward selection on validation predictions.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from biaslearn.algorithms.ensembles.climbing import Guards, Scorer, climb, weigh
from biaslearn.algorithms.ensembles.metrics import OF_CLASSES
from biaslearn.selection import Score, Settings
from biaslearn.tabular.examples import Examples
from biaslearn.tabular.metrics import METRICS, MIN_PROBABILITY, Metric, scales_of, sums
from biaslearn.tabular.models import Average, Model
from biaslearn.tabular.results import KeptCandidate, Result
from biaslearn.tabular.tuning import held_out_score

MIN_MEMBERS = 3
BLENDS = {"separate_blend": "separate", "sharing_blend": "sharing"}
_GUARDS = Guards(steps=12)
_DOMINANT_WEIGHT = 0.85
# A lighter member is not worth its room in the saved model.
_MIN_WEIGHT = 0.04


@dataclass(frozen=True, eq=False)
class Blend:
    """Each method's weight, and the blend's predictions and score in validation.

    Each inner fold is predicted with weights from the other folds, so the score of a blend is no
    more optimistic than that of a single method.
    """

    weights: Mapping[str, float]
    held_out: np.ndarray
    score: Score

    @property
    def is_mix(self) -> bool:
        """False if one method has nearly all the weight."""
        return max(self.weights.values()) < _DOMINANT_WEIGHT

    def assembled(self, results: Mapping[str, Result]) -> Result:
        members, weights = [results[name] for name in self.weights], tuple(self.weights.values())
        by_fold = zip(*(member.by_fold for member in members), strict=True)
        return Result(
            score=self.score,
            settings={"members": list(self.weights), "weights": list(weights)},
            held_out=self.held_out,
            test=np.tensordot(weights, [member.test for member in members], 1),
            model=_average([member.model for member in members], weights),
            by_fold=tuple(Average(models, weights) for models in by_fold),
        )


def blend(
    results: Mapping[str, Result], train: Examples, folds: np.ndarray, metric: Metric
) -> Blend:
    """Weigh one side's methods on one split."""
    judged, fold_of = train.judged(), folds[np.isin(train.task, train.layout.judged)]
    predictions = np.array([one.held_out for one in results.values()])
    # Classes are weighed by log loss whatever the metric, since counts of errors are too noisy.
    is_real = np.take(judged.layout.classes, judged.task) == 0
    right = predictions[:, np.arange(len(judged)), np.where(is_real, 0, judged.targets).astype(int)]
    targets = judged.targets
    shares = judged.weight / (judged.mass[judged.task] if judged.layout.equal_tasks else 1)
    if metric.relative:
        shares = np.nan_to_num(shares / scales_of(judged)[judged.task])

    def weights_on(rows: np.ndarray) -> np.ndarray:
        return _select(right[:, rows], targets[rows], is_real[rows], shares[rows], metric)

    counted = np.ones(len(judged), bool)
    if judged.times is not None:
        # Only the latest fold was predicted from the past, so each half of it gives the weights
        # that predict the other half.
        counted = fold_of == 0
        fold_of = judged.times > np.median(judged.times[counted])
        if not fold_of[counted].any():
            fold_of = judged.row % 2
    held_out = np.empty(predictions.shape[1:])
    for own in (fold_of == fold for fold in np.unique(fold_of)):
        held_out[own] = np.tensordot(weights_on(counted & ~own), predictions[:, own], 1)
    weights = _heaviest_first(dict(zip(results, weights_on(counted).tolist(), strict=True)))
    return Blend(weights, held_out, held_out_score(metric, train, folds, held_out))


def mean_weights(blends: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """The mean of several blends' weights, without the members that it leaves very light."""
    totals: dict[str, float] = defaultdict(float)
    for weights in blends:
        for name, weight in weights.items():
            totals[name] += weight
    least = min(_MIN_WEIGHT * len(blends), max(totals.values()))
    kept = {name: total for name, total in totals.items() if total >= least}
    return _heaviest_first({name: total / sum(kept.values()) for name, total in kept.items()})


def describe(settings: Settings) -> str:
    pairs = zip(settings["members"], settings["weights"], strict=True)
    return "a weighted average: " + ", ".join(f"{weight:.0%} {name}" for name, weight in pairs)


def _heaviest_first(weights: Mapping[str, float]) -> dict[str, float]:
    return {name: one for name, one in sorted(weights.items(), key=lambda pair: -pair[1]) if one}


def _average(models: Sequence[Model | None], weights: Sequence[float]) -> Model | None:
    """None on a split whose models were not kept."""
    kept = tuple(model for model in models if model is not None)
    return Average(kept, tuple(weights)) if kept else None


def _select(
    right: np.ndarray, targets: np.ndarray, is_real: np.ndarray, shares: np.ndarray, metric: Metric
) -> np.ndarray:
    """`right` has each method's values, and for classes the probability of the true one."""
    order, count = np.argsort(~is_real, kind="stable"), np.count_nonzero(is_real)
    right, shares, truth = right[:, order], shares[order], targets[order[:count]]

    def loss(blends: np.ndarray) -> np.ndarray:
        values = blends[:, :count].reshape(-1, 1)
        errors = metric.by_example(np.tile(truth, len(blends)), values) if count else values
        errors = errors.reshape(len(blends), count)
        surprises = -np.log(np.maximum(blends[:, count:], MIN_PROBABILITY))
        return errors @ shares[:count] + surprises @ shares[count:]

    ranking, weights = np.argsort(loss(right), kind="stable"), np.zeros(len(right))
    if len(shares):
        weights[ranking] = climb(right[ranking], Scorer(loss, loss), _GUARDS)
    else:
        weights[:] = 1
    return weights / weights.sum()


@dataclass(frozen=True, eq=False)
class Ensemble:
    """It has no validation score, since it was selected on its only validation rows.

    Attributes:
        library: how many candidates it could take.
        members: the `method`, `settings` and `weight` of each that it took.
    """

    library: int
    members: list[Settings]
    test: np.ndarray
    model: Model | None


def ensemble(
    results: Mapping[str, Result],
    train: Examples,
    folds: np.ndarray,
    metric: Metric,
    rng: np.random.Generator,
) -> Ensemble:
    """Select from all candidates of one split, on inner fold 0, which none of them trained on."""
    is_validated = folds[np.isin(train.task, train.layout.judged)] == 0
    # A method's own model comes first, and so replaces its best candidate, whose validation
    # predictions are the same.
    library = [
        (name, KeptCandidate(one.settings, one.held_out[is_validated], one.test, one.model))
        for name, one in results.items()
    ]
    library += [(name, kept) for name, one in results.items() for kept in one.candidates]
    distinct: dict[bytes, tuple[str, KeptCandidate]] = {}
    for name, one in library:
        if np.isfinite(one.validation).all() and np.isfinite(one.test).all():
            distinct.setdefault(one.validation.tobytes(), (name, one))
    names, candidates = zip(*distinct.values(), strict=True)

    validation, scales = train.where(folds == 0).judged(), scales_of(train)
    scorer = Scorer(
        *(partial(losses, one, validation, scales) for one in (metric, METRICS["relative_loss"]))
    )
    weights = weigh(np.array([one.validation for one in candidates]), scorer, Guards(), rng)
    chosen = sorted(np.flatnonzero(weights).tolist(), key=lambda index: -weights[index])
    return Ensemble(
        library=len(names),
        members=[
            {"method": names[i], "settings": candidates[i].settings, "weight": float(weights[i])}
            for i in chosen
        ],
        test=np.sum([weights[i] * candidates[i].test for i in chosen], axis=0),
        model=_average([candidates[i].model for i in chosen], weights[chosen].tolist()),
    )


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
