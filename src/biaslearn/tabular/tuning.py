"""One method, tuned and trained on training rows alone.

The rows are cut into inner folds. Every candidate is trained without fold 0 and judged on it. The
best is trained again without each other fold, and the model is the average of them all, so it has
learned from every row. Its validation score comes from those other folds, which had no say in the
tuning: a method that has more ways to fit its validation rows gets no credit for that.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from biaslearn.seeds import seed_at
from biaslearn.selection import Score, Settings, choose
from biaslearn.tabular.budget import Budget, thinned
from biaslearn.tabular.examples import Examples
from biaslearn.tabular.learners.base import Fitted, Learner
from biaslearn.tabular.learners.means import task_means
from biaslearn.tabular.metrics import Metric, by_example, loss, scales_of, sums
from biaslearn.tabular.models import Average, Model, by_task, predict_examples

_ROWS_TO_CHOOSE_ALONE = 8


@dataclass(frozen=True, eq=False)
class Tuned:
    """A method's model, and how it was arrived at.

    Attributes:
        settings: those chosen, or for a separate learner those that most tasks took.
        score: the validation metric, signed so that lower is better, and a loss to break ties.
        held_out: for each judged example, the prediction of the member that did not train on it.
        candidates: all that trained without diverging, as trained without fold 0.
        members: the chosen ones, as trained without each fold in turn.
    """

    model: Model
    settings: Settings
    score: Score
    held_out: np.ndarray
    candidates: list[Fitted]
    members: list[Fitted]


def validation_score(
    metric: Metric,
    examples: Examples,
    predictions: np.ndarray,
    scales: np.ndarray,
    folds: np.ndarray | None = None,
) -> Score:
    """The metric and a loss to break ties. Each fold had its own model, so is ranked apart."""
    if not np.isfinite(predictions).all():
        return np.inf, np.inf
    folds = np.zeros(len(examples), int) if folds is None else folds
    values = np.empty(len(examples))
    for part in (folds == fold for fold in np.unique(folds)):
        values[part] = metric.values(examples.where(part), predictions[part], scales)
    totals, counts = sums(values, examples.task, examples.layout.n_tasks, examples.weights)
    score = metric.sign * metric.overall(totals, counts, examples.layout.equal_tasks)
    losses = by_example(loss, examples, predictions) / np.nan_to_num(scales, nan=1)[examples.task]
    # `choose` rounds scores to tie equal counts of errors, which would hide tiny units.
    in_units = metric.kinds == {"regression"} and not metric.relative
    first = np.nan_to_num(np.log(score + 1e-300) if in_units else score)
    return float(first), float(np.average(losses, weights=examples.weights))


def held_out_score(
    metric: Metric, examples: Examples, folds: np.ndarray, held_out: np.ndarray
) -> Score:
    """The score of predictions for the judged examples, leaving out the fold that tuned."""
    judged, folds = examples.judged(), folds[np.isin(examples.task, examples.layout.judged)]
    fresh, scales = folds != 0, scales_of(judged)
    return validation_score(metric, judged.where(fresh), held_out[fresh], scales, folds[fresh])


def tune(
    learner: Learner,
    examples: Examples,
    folds: np.ndarray,
    metric: Metric,
    budget: Budget,
    seed: int,
) -> Tuned | None:
    """`folds` gives each example's inner fold. None if no candidate could be trained."""
    is_judged = np.isin(examples.task, examples.layout.judged)
    judged, judged_folds = examples.judged(), folds[is_judged]
    if learner.side != "sharing":
        examples, folds = judged, judged_folds
    scales = scales_of(judged)

    train, validation = examples.where(folds != 0), examples.where(folds == 0)
    settings = thinned(learner.candidates(train, budget), budget.candidates)
    fitted = learner.fit(train, validation, settings, budget, seed_at(seed, 0))
    candidates, tuning_rows = [one for one in fitted if one], validation.judged()
    predictions = [predict_examples(one.model, tuning_rows) for one in candidates]
    best = choose([validation_score(metric, tuning_rows, one, scales) for one in predictions])
    if best is None:
        return None
    chosen = np.full(examples.layout.n_tasks, best)
    if learner.side == "separate":
        chosen = _own_choices(tuning_rows, predictions, best)

    chosen[examples.counts == 0] = chosen[examples.counts.argmax()]

    members, averaged, held_out = [], [], np.zeros((len(judged), judged.layout.width))
    for fold in np.unique(folds).tolist():
        train, validation = examples.where(folds != fold), examples.where(folds == fold)
        models = {}
        for index in np.unique(chosen).tolist():
            one: Fitted | None = candidates[index]
            if fold:
                own, others = (
                    part.where(chosen[part.task] == index) for part in (train, validation)
                )
                again = [candidates[index].settings]
                [one] = learner.fit(own, others, again, budget, seed_at(seed, fold))
            if one is None:
                return None
            models[index] = one.model
            members.append(one)
        averaged.append(_assembled(learner, train, [models[index] for index in chosen]))
        held_out[judged_folds == fold] = predict_examples(averaged[-1], validation.judged())

    return Tuned(
        Average(tuple(averaged), (1.0,) * len(averaged)),
        candidates[np.bincount(chosen[judged.layout.judged]).argmax()].settings,
        held_out_score(metric, examples, folds, held_out),
        held_out,
        candidates,
        members,
    )


def _own_choices(validation: Examples, predictions: Sequence[np.ndarray], best: int) -> np.ndarray:
    """A task leaves the candidate that is best overall only for a gain above its standard error."""
    losses = np.array([by_example(loss, validation, one) for one in predictions])
    losses *= validation.weight
    chosen = np.full(validation.layout.n_tasks, best)
    for task in np.flatnonzero(validation.counts >= _ROWS_TO_CHOOSE_ALONE):
        gains = losses[best, validation.spans[task]] - losses[:, validation.spans[task]]
        margins = gains.mean(axis=1) - gains.std(axis=1, ddof=1) / np.sqrt(gains.shape[1])
        if (margins > 0).any():
            chosen[task] = np.where(margins > 0, gains.mean(axis=1), -np.inf).argmax()
    return chosen


def _assembled(learner: Learner, train: Examples, models: list[Model]) -> Model:
    """A task that has nothing of its own to learn from falls back on the mean."""
    if learner.side == "separate":
        mean = task_means(train)
        for task in train.layout.judged:
            targets = train.targets[train.spans[task]]
            if not len(targets) or np.ptp(targets) == 0:
                models[task] = mean
    return by_task(models)
