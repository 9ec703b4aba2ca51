"""From the batches of `--new-tasks` to a new task's error against the rows that it brings."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from biaslearn.data.encoding import Encoder
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.store import Store
from biaslearn.studies.table.choosing import blends_of, choice_among, load_results
from biaslearn.studies.table.held_out_tasks import ALONE, KNOWN, held_out_tasks
from biaslearn.studies.table.request import Request
from biaslearn.studies.table.scoring import score_rows
from biaslearn.studies.table.work import NewTaskWork, batches_of
from biaslearn.tabular.examples import Examples
from biaslearn.tabular.learners.means import Mean
from biaslearn.tabular.models import Model, predict_rows
from biaslearn.tabular.new_tasks import Adapted, ready_for_new_tasks
from biaslearn.tabular.preparing import Preparation
from biaslearn.tabular.results import Result


def learning_curve(request: Request, batches: Sequence[Batch], store: Store) -> pd.DataFrame:
    """For each number of `rows`, the metric when `adapted` and when trained `alone`."""
    source, metric = request.source, request.metric
    plan, problem = held_out_tasks(source), source.problem()
    by_stage: dict[tuple[str, int], dict[str, Batch]] = defaultdict(dict)
    for work, batch in batches_of(NewTaskWork, batches):
        by_stage[work.new_tasks][work.method] = batch

    def recommended(stage: str, index: int) -> tuple[Model, float, Encoder]:
        train, folds, encoder = plan.training(stage, index, metric.name, request.inner_folds)
        model, noise = _best(request, load_results(by_stage[stage, index], store), train, folds)
        return ready_for_new_tasks(model, train) if stage == KNOWN else model, noise, encoder

    adapted: dict[int, dict[int, np.ndarray]] = {size: {} for size in (0, *plan.sizes)}
    for fold, tasks in enumerate(plan.folds):
        model, noise, encoder = recommended(KNOWN, fold)
        assert isinstance(model, Adapted)
        for task in tasks:
            offered, own = plan.offered[task], problem.tasks[task]
            inputs = encoder.transform(problem.features, np.append(offered, plan.tested[task]))
            new = model.new_task_rows(inputs)
            targets = own.targets[np.searchsorted(own.rows, offered)]
            weights = np.ones(len(offered)) if problem.weights is None else problem.weights[offered]
            tested = new.at(np.arange(len(offered), len(inputs)))
            for size, found in adapted.items():
                learned = new.at(np.arange(size)).fit(targets[:size], weights[:size], noise)
                found[task] = tested.predict(learned)

    curve = []
    for size, found in adapted.items():
        scores = {"adapted": score_rows(source, metric, plan.tested, found), "alone": np.nan}
        if size:
            model, _, encoder = recommended(ALONE, size)
            alone = {
                task: predict_rows(model, encoder.transform(problem.features, rows), index)
                for index, (task, rows) in enumerate(plan.tested.items())
            }
            scores["alone"] = score_rows(source, metric, plan.tested, alone)
        curve.append({"rows": size, "tasks": len(found), "metric": metric.name, **scores})
    return pd.DataFrame(curve)


def _best(
    request: Request, results: dict[str, Result], train: Examples, folds: np.ndarray
) -> tuple[Model, float]:
    """The model that validation recommends, and its RMS error. Too few rows give only means."""
    if not results:
        return Preparation(Mean(), train).means(train), float(train.targets.std()) or 1.0
    blends = blends_of(results, train, folds, request.metric) if request.options.blend else {}
    best = choice_among(results, blends).recommended
    assert best.model is not None
    error = np.average((best.held_out[:, 0] - train.targets) ** 2, weights=train.weights)
    return best.model, float(np.sqrt(error)) or 1.0
