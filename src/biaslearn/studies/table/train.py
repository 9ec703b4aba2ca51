"""The third step, for one batch: a method tuned and trained on a split, and its predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from biaslearn.errors import MethodFailedError
from biaslearn.files import Arrays
from biaslearn.seeds import seed_at
from biaslearn.studies.table import held_out_tasks, relations
from biaslearn.studies.table.source import AS_GIVEN, Source, Variant, source_of
from biaslearn.studies.table.work import MethodWork, NewTaskWork, TransferWork, work_of
from biaslearn.tabular import learners
from biaslearn.tabular.encoding import encoder_for, examples_of
from biaslearn.tabular.examples import Examples
from biaslearn.tabular.metrics import METRICS
from biaslearn.tabular.models import predict_examples
from biaslearn.tabular.results import Failure, KeptCandidate, Result
from biaslearn.tabular.tuning import tune

_FINE_PARTS = 10


def train_batch(
    settings: Mapping[str, Any], needs: Sequence[Arrays], config: Mapping[str, Any]
) -> Arrays:
    work = work_of(settings)
    source = source_of(config, work.design)
    try:
        if isinstance(work, MethodWork):
            return train_method(source, work).to_arrays()
        if isinstance(work, NewTaskWork):
            return held_out_tasks.train_method(source, work).to_arrays()
    except MethodFailedError as error:
        return Failure(str(error)).to_arrays()
    return relations.function_of(work.relation)(source, work)


def run_scores(settings: Mapping[str, Any], arrays: Arrays) -> dict[str, list[Any]]:
    """One row: the validation score of the method's best candidate. A relation has no score."""
    split: float = np.nan
    match work := work_of(settings):
        case MethodWork():
            name, variant, split = work.method, " as ".join(work.variant), work.split
        case NewTaskWork():
            name, variant = work.method, " ".join(map(str, work.new_tasks))
        case TransferWork():
            name, variant, split = work.relation, "", work.split
        case _:
            name, variant = work.relation, ""
    loss = arrays["score"][0] if "score" in arrays else np.nan
    return {"method": [name], "variant": [variant], "split": [split], "validation_loss": [loss]}


@lru_cache(maxsize=2)
def prepared(
    source: Source, variant: Variant, split: int, metric: str, inner_folds: int
) -> tuple[Examples, np.ndarray, Examples]:
    """The training examples, their inner folds, and the test examples with their labels hidden."""
    problem, rows = source.problem(variant), source.splits[split].train
    layout, encoder = source.layout(METRICS[metric], variant), encoder_for(problem, rows)
    train = examples_of(problem, rows, layout, encoder)
    folds = source.protocol.inner_folds(rows, inner_folds, split)[train.row]
    test = examples_of(*source.test_rows(split, variant), layout, encoder).judged()
    return train, folds, replace(test, targets=np.full(len(test), np.nan))


@lru_cache(maxsize=2)
def _fine_parts(source: Source, split: int) -> np.ndarray:
    """Each training row's part in a finer division, which is the same for every method."""
    return source.protocol.inner_folds(source.splits[split].train, _FINE_PARTS, split)


def train_method(source: Source, work: MethodWork) -> Result | Failure:
    """Predictions are in the order that `prepared` gives."""
    budget, metric = work.budget, METRICS[work.metric]
    train, folds, test = prepared(source, work.variant, work.split, work.metric, budget.inner_folds)
    learner, seed = learners.get(work.method), seed_at(source.seed, work.split, work.method)
    is_saved = work.split == source.final and work.variant == AS_GIVEN
    parts = _fine_parts(source, work.split)[train.row] if train.times is None else None
    tuned = tune(learner, train, folds, metric, budget, seed, is_saved=is_saved, parts=parts)
    if tuned is None:
        return Failure()
    predictions = predict_examples(tuned.model, test)
    if not (np.isfinite(predictions).all() and np.isfinite(tuned.score).all()):
        return Failure()

    result = Result(tuned.score, tuned.settings, tuned.held_out, predictions)
    if is_saved:
        result = replace(result, model=tuned.model, by_fold=tuned.by_fold)
    if not work.keep_candidates:
        return result
    validation = train.where(folds == 0).judged()
    candidates = tuple(
        KeptCandidate(
            one.settings,
            predict_examples(one.model, validation),
            predict_examples(one.model, test),
            one.model if is_saved else None,
        )
        for one in tuned.candidates
    )
    return replace(result, candidates=candidates)
