"""One method, tuned and trained on training rows alone.

The rows are cut into inner folds. Every candidate is trained without fold 0 and judged on it. The
best is trained again without each other fold. Its validation score comes from those folds, which
had no say in the tuning: a method with more ways to fit its validation rows gets no credit for it.
The model is the average of these fits, or one more fit on all rows if the learner asks for that.

A fit that lacks a whole fold underrates a candidate that memorises. Such a one is validated on
smaller parts, so that its fits stand for the final one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from biaslearn.errors import InputError
from biaslearn.seeds import seed_at
from biaslearn.selection import Score, Settings, choose
from biaslearn.tabular.budget import Budget
from biaslearn.tabular.examples import Examples
from biaslearn.tabular.learners.base import Fitted, Learner
from biaslearn.tabular.metrics import Metric, by_example, loss, scales_of, sums
from biaslearn.tabular.models import Average, Model, by_task, predict_examples
from biaslearn.tabular.preparing import Preparation, form_of

_ROWS_TO_CHOOSE_ALONE = 8
# Numbers of folds that stand for none, and for the parts of the finer division.
_NO_FOLD, _FIRST_PART = -1, 100


@dataclass(frozen=True, eq=False)
class Tuned:
    """A method's model, and how it was arrived at.

    Attributes:
        settings: those chosen, or for a separate learner those that most tasks took.
        score: the validation metric, signed so that lower is better, and a loss to break ties.
        held_out: for each judged example, the prediction of the member that did not train on it.
        candidates: all that trained without diverging, as trained without fold 0.
        members: the chosen ones, as trained without each fold in turn.
        by_fold: the whole model, as trained without each fold in turn.
    """

    model: Model
    settings: Settings
    score: Score
    held_out: np.ndarray
    candidates: list[Fitted]
    members: list[Fitted]
    by_fold: tuple[Model, ...]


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
    """The score of predictions for the judged examples, leaving out the fold that tuned.

    In time it is that fold alone which counts: no other was predicted from earlier rows only.
    """
    judged, folds = examples.judged(), folds[np.isin(examples.task, examples.layout.judged)]
    fresh, scales = folds != 0 if examples.times is None else folds == 0, scales_of(judged)
    return validation_score(metric, judged.where(fresh), held_out[fresh], scales, folds[fresh])


def tune(
    learner: Learner,
    examples: Examples,
    folds: np.ndarray,
    metric: Metric,
    budget: Budget,
    seed: int,
    *,
    is_saved: bool = False,
    parts: np.ndarray | None = None,
) -> Tuned | None:
    """None if no candidate could be trained.

    Args:
        folds: each example's inner fold.
        parts: each example's part in a finer division, if rows are not in time.
    """
    is_judged = np.isin(examples.task, examples.layout.judged)
    judged, judged_folds = examples.judged(), folds[is_judged]
    if learner.side != "sharing":
        examples, folds = judged, judged_folds
        parts = None if parts is None else parts[is_judged]
    scales, preparation = scales_of(judged), Preparation(learner, examples)

    def fits(fold: int, settings: Sequence[Settings], own: np.ndarray) -> Sequence[Fitted | None]:
        left_out = folds == fold if fold < _FIRST_PART else parts == fold - _FIRST_PART
        train, validation = examples.where(own & ~left_out), examples.where(own & left_out)
        if not len(train):
            return [Fitted(preparation.means(train), one) for one in settings]
        return preparation.fit(train, validation, settings, budget, seed_at(seed, fold))

    def fits_as_chosen(
        fold: int, settings: Sequence[Settings], chosen: np.ndarray
    ) -> list[Fitted | None]:
        """Each chosen candidate, for the tasks that chose it."""
        choices = chosen[examples.task]
        return [fits(fold, [settings[i]], choices == i)[0] for i in np.unique(chosen).tolist()]

    everything, tuning_rows = np.ones(len(examples), bool), judged.where(judged_folds == 0)
    grid = preparation.candidates(examples.where(folds != 0), budget)
    candidates: list[Fitted] = []
    settings: list[Settings] = []
    predictions: list[np.ndarray] = []
    scores: list[Score] = []

    def try_out(grid: Sequence[Settings]) -> None:
        for one in filter(None, fits(0, grid, everything)):
            candidates.append(one)
            settings.append(one.settings)
            predictions.append(predict_examples(one.model, tuning_rows))
            scores.append(validation_score(metric, tuning_rows, predictions[-1], scales))

    try_out(grid)
    if scores and (further := learner.further_candidates(settings, [one[1] for one in scores])):
        try_out(further)
    if (chosen := _choices(learner, settings, tuning_rows, predictions, scores)) is None:
        return None
    chosen[examples.counts == 0] = chosen[examples.counts.argmax()]
    finals = [final for one in settings if (final := learner.final_settings(one, is_saved))]
    # The saved model's settings are chosen again on all folds, which leaves the score as it is.
    chooses_again = is_saved and len(finals) > 1 and examples.times is None
    by_candidate = np.zeros((len(finals) if chooses_again else 0, len(judged), judged.layout.width))

    members, by_fold, held_out = [], [], np.zeros((len(judged), judged.layout.width))
    for fold in np.unique(folds).tolist():
        in_fold = judged_folds == fold
        validation = judged.where(in_fold)
        if fold and not chooses_again:
            trained = fits_as_chosen(fold, settings, chosen)
        else:
            every = fits(fold, settings, everything) if fold else candidates
            trained = [every[index] for index in np.unique(chosen)]
            for found, one in zip(by_candidate, every, strict=False):
                found[in_fold] = predict_examples(one.model, validation) if one else np.nan
        if (kept := [one for one in trained if one]) != trained:
            return None
        members += kept
        by_fold.append(_assembled(preparation, examples.where(folds != fold), kept, chosen))
        held_out[in_fold] = predict_examples(by_fold[-1], validation)

    usual = settings[np.bincount(chosen[judged.layout.judged]).argmax()]
    if parts is not None and learner.memorises(usual):
        judged_parts = parts[np.isin(examples.task, examples.layout.judged)]
        for part in np.unique(judged_parts).tolist():
            kept = [one for one in fits_as_chosen(_FIRST_PART + part, settings, chosen) if one]
            without = _assembled(preparation, examples.where(parts != part), kept, chosen)
            in_part = judged_parts == part
            held_out[in_part] = predict_examples(without, judged.where(in_part))

    # In time, the fit without fold 0 has not seen the latest rows.
    averaged = tuple(by_fold if examples.times is None else by_fold[1:])
    model: Model = Average(averaged, (1.0,) * len(averaged))
    if chooses_again:
        scores = [validation_score(metric, judged, p, scales, judged_folds) for p in by_candidate]
        again = _choices(learner, settings, judged, list(by_candidate), scores)
        chosen = (
            chosen
            if again is None
            else np.where(examples.counts, again, again[examples.counts.argmax()])
        )
    if finals:
        kept = [one for one in fits_as_chosen(_NO_FOLD, finals, chosen) if one]
        model = _assembled(preparation, examples, kept, chosen)
    return Tuned(
        model=model,
        settings=settings[np.bincount(chosen[judged.layout.judged]).argmax()],
        score=held_out_score(metric, examples, folds, held_out),
        held_out=held_out,
        candidates=candidates,
        members=members,
        by_fold=tuple(by_fold),
    )


def _choices(
    learner: Learner,
    settings: Sequence[Settings],
    validation: Examples,
    predictions: Sequence[np.ndarray],
    scores: Sequence[Score],
) -> np.ndarray | None:
    """Each task's candidate; None if none has a score. All take the form of the best candidate.

    A task that trains apart leaves the one that is best overall only for a gain above its standard
    error. It takes twice that gain to leave a candidate that tunes itself.
    """
    if (best := choose(scores)) is None:
        return None
    alike = [i for i, one in enumerate(settings) if form_of(one) == form_of(settings[best])]
    best = alike.index(best)
    losses = np.array([by_example(loss, validation, predictions[index]) for index in alike])
    losses *= validation.weight
    errors = 2 if learner.tunes_itself(settings[alike[0]]) else 1
    if errors == 2 and len(validation) > 1:
        scales = np.nan_to_num(scales_of(validation), nan=1)[validation.task]
        relative = losses[[0, best]] / (scales if validation.layout.equal_tasks else 1)
        best = best if _clearly_better(relative, 0, errors) else 0
    chosen = np.full(validation.layout.n_tasks, best)
    if learner.side == "separate":
        for task in np.flatnonzero(validation.counts >= _ROWS_TO_CHOOSE_ALONE):
            chosen[task] = _clearly_better(losses[:, validation.spans[task]], best, errors)
    return np.take(alike, chosen)


def _clearly_better(losses: np.ndarray, usual: int, errors: int) -> int:
    """The best of the candidates that beat the usual one by so many standard errors, if any do."""
    gains = losses[usual] - losses
    margins = gains.mean(axis=1) - errors * gains.std(axis=1, ddof=1) / np.sqrt(gains.shape[1])
    clear = np.where(margins > 0, gains.mean(axis=1), -np.inf)
    return int(clear.argmax()) if (margins > 0).any() else usual


def _assembled(
    preparation: Preparation, train: Examples, fits: list[Fitted], chosen: np.ndarray
) -> Model:
    """A task that has nothing of its own to learn from falls back on the mean."""
    models = [fits[place].model for place in np.unique(chosen, return_inverse=True)[1]]
    if preparation.learner.side == "separate":
        mean = preparation.means(train)
        for task in train.layout.judged:
            targets = train.targets[train.spans[task]]
            if not len(targets) or np.ptp(targets) == 0:
                models[task] = mean
    return by_task(models)


def refit(
    learner: Learner,
    examples: Examples,
    folds: np.ndarray,
    settings: Settings,
    budget: Budget,
    seed: int,
) -> Model | None:
    """One fit with settings that were already chosen; None if it cannot be made on these examples.

    A learner that needs validation rows gets the last fold, which in time is the earliest.
    """
    if learner.skip_reason(examples.layout, examples.counts.tolist(), budget):
        return None
    if learner.side != "sharing":
        examples, folds = examples.judged(), folds[np.isin(examples.task, examples.layout.judged)]
    final = learner.final_settings(settings, False)
    validates = (folds == folds.max()) & (final is None)
    if validates.all():
        return None
    parts = examples.where(~validates), examples.where(validates)
    preparation = Preparation(learner, examples)
    try:
        [fit] = preparation.fit(*parts, [final or settings], budget, seed)
    except InputError:
        return None
    if fit is None:
        return None
    return _assembled(preparation, parts[0], [fit], np.zeros(examples.layout.n_tasks, int))
