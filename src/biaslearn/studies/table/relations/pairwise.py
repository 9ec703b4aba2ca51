"""One batch: a task learned alone, and with each other task in turn, on one split."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from biaslearn import methods
from biaslearn.files import Arrays
from biaslearn.methods.base import Settings
from biaslearn.seeds import seed_at
from biaslearn.studies.table.relations.subsets import with_tasks
from biaslearn.studies.table.source import AS_GIVEN, Source
from biaslearn.studies.table.train import prepared
from biaslearn.tabular.budget import Budget
from biaslearn.tabular.examples import Examples
from biaslearn.tabular.learners.means import task_means
from biaslearn.tabular.learners.nets import SharingNets
from biaslearn.tabular.metrics import METRICS
from biaslearn.tabular.models import predict_rows
from biaslearn.tabular.tuning import tune

_DECAYS = 6


class _Pair(SharingNets):
    """The same nets with and without a helper, so that only the helper makes the difference."""

    def __init__(self, helped: bool) -> None:
        super().__init__(methods.get("shared_layers"))
        self.weight = float(helped)

    def candidates(self, train: Examples, budget: Budget) -> Sequence[Settings]:
        """One trunk and an output for each task; only the decay is tuned, and finely."""
        grid = super().candidates(train, budget)
        same = {"hidden": list(budget.hidden[1]), "layers_shared": 1, "extra_weight": self.weight}
        decays = [one["decay"] for one in grid]
        finer = np.geomspace(max(decays), min(decays), _DECAYS).tolist()
        return [{**grid[0], **same, "decay": decay} for decay in finer]


def compute(source: Source, settings: Mapping[str, Any]) -> Arrays:
    """The helped task's test predictions [tasks, examples, columns]; its own entry is alone."""
    budget, split, helped = Budget(**settings["budget"]), settings["split"], settings["helped"]
    train, folds, test = prepared(source, AS_GIVEN, split, settings["metric"], budget.inner_folds)
    inputs, seed = test.of(helped)[0], seed_at(source.design["seed"], split, "transfer", helped)
    own_folds, found = folds[train.spans[helped]], []
    for helper in settings["tasks"] if own_folds.any() and not own_folds.all() else ():
        pair, taken = with_tasks(train, list(dict.fromkeys([helped, helper])), main=0)
        learner, metric = _Pair(helper != helped), METRICS[settings["metric"]]
        if tuned := tune(learner, pair, folds[taken], metric, budget, seed):
            found.append(predict_rows(tuned.model, inputs, 0))
    if len(found) < len(settings["tasks"]):
        # Too few rows to tune on: this split favours no helper.
        found = [task_means(train).predict(inputs, helped)] * len(settings["tasks"])
    return {"test": np.array(found)}
