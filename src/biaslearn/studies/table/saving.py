"""The sixth step: save the recommended model with its intervals, and describe it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from biaslearn.algorithms.neighbours.model import Neighbours
from biaslearn.seeds import rng_at
from biaslearn.studies.table.choosing import Choices
from biaslearn.studies.table.evidence import ENSEMBLE, RECOMMENDED, ModelFacts
from biaslearn.studies.table.held_out_errors import HeldOutErrors
from biaslearn.studies.table.request import Request
from biaslearn.studies.table.scoring import tested_once
from biaslearn.studies.table.source import AS_GIVEN
from biaslearn.studies.table.train import prepared
from biaslearn.tabular import inspection, learners
from biaslearn.tabular.counts import count_tasks
from biaslearn.tabular.encoding import encoder_for
from biaslearn.tabular.examples import Examples
from biaslearn.tabular.models import Model, parts_of
from biaslearn.tabular.new_tasks import ready_for_new_tasks
from biaslearn.tabular.refitting import Refitted
from biaslearn.tabular.saving import FILE_NAME, SavedModel


@dataclass(frozen=True, eq=False)
class _Validation:
    """The recommended method on the inner folds of all rows.

    Attributes:
        examples, folds: the judged examples, and the inner fold of each.
        by_fold: the model as trained without each fold in turn.
    """

    examples: Examples
    folds: np.ndarray
    by_fold: Sequence[Model]


def save(request: Request, choices: Choices, folder: Path) -> ModelFacts:
    """Write model.npz, and the ensemble's if there is one."""
    source, metric, result = request.source, request.metric, choices.final.recommended
    train, folds, _ = prepared(source, AS_GIVEN, source.final, metric.name, request.inner_folds)
    judged = train.layout.judged
    validation = _Validation(train.judged(), folds[np.isin(train.task, judged)], result.by_fold)
    errors = HeldOutErrors(request, choices.final)
    assert result.model is not None
    saved = SavedModel(
        method=choices.final.procedures[RECOMMENDED],
        schema=source.problem().schema,
        encoder=encoder_for(source.problem(), source.splits[source.final].train),
        model=ready_for_new_tasks(result.model, train),
        tasks=tuple(judged),
        intervals=errors.intervals(choices.predictions[RECOMMENDED]),
        count_tasks=tuple(np.flatnonzero(count_tasks(train)).tolist()),
    )
    saved.save(folder)
    methods = [saved.method, *result.settings.get("members", ())]
    holds = {FILE_NAME: _data_in(saved.model, methods)}
    if choices.ensemble is not None:
        assert choices.ensemble.model is not None
        # Only its tested predictions are its own. It borrows any others from the recommended one.
        intervals = errors.intervals(choices.predictions[ENSEMBLE])
        ensemble = replace(
            saved, method=ENSEMBLE, model=ready_for_new_tasks(choices.ensemble.model, train)
        )
        replace(ensemble, intervals=intervals).save(folder / ENSEMBLE)
        methods = [member["method"] for member in choices.ensemble.members]
        holds[f"{ENSEMBLE}/{FILE_NAME}"] = _data_in(ensemble.model, methods)
    facts = _describe(request, saved, validation, choices.predictions[RECOMMENDED])
    facts["holds"] = {file: what for file, what in holds.items() if what}
    return facts


def _data_in(model: Model, methods: Sequence[str]) -> str:
    """What the model holds of the user's rows and labels, in words; empty if nothing."""
    if any(isinstance(part, Neighbours | Refitted) for part in parts_of(model)):
        return "your training rows and their labels"
    return "each task's latest label" if learners.LAST_VALUE in methods else ""


def _describe(
    request: Request, saved: SavedModel, validation: _Validation, tested: Mapping[int, np.ndarray]
) -> ModelFacts:
    rng, metric, examples = (
        rng_at(request.source.seed, "describe"),
        request.metric,
        validation.examples,
    )
    importance = inspection.permutation_importance(
        validation.by_fold, examples, validation.folds, saved.encoder.spans, metric, rng
    )
    return {
        "importance": [(name, None if np.isnan(one) else one) for name, one in importance.items()],
        "differences": inspection.task_differences(saved.model, examples, saved.encoder.names, rng),
        "classes": saved.schema.targets[0].classes,
        "reliability": inspection.reliability(*tested_once(request.source, metric, tested)),
    }
