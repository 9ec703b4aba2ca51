"""One batch: on one split, a task learned alone, and with each other task, real and shuffled."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from biaslearn import methods
from biaslearn.files import Arrays
from biaslearn.methods.base import Settings
from biaslearn.seeds import rng_at, seed_at
from biaslearn.studies.table.source import AS_GIVEN, Source
from biaslearn.studies.table.train import prepared
from biaslearn.studies.table.work import TransferWork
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


def _shuffled(pair: Examples, rng: np.random.Generator) -> Examples:
    """With the helper's labels cut loose from their rows."""
    targets = pair.targets.copy()
    rng.shuffle(targets[pair.spans[1]])
    return replace(pair, targets=targets)


def compute(source: Source, work: TransferWork) -> Arrays:
    """The helped task's test predictions [tasks, 1 + shuffles, examples, columns].

    For each helper, the real labels come first. The helped task's own entries are it alone.
    """
    budget, split, helped = work.budget, work.split, work.helped
    train, folds, test = prepared(source, AS_GIVEN, split, work.metric, budget.inner_folds)
    inputs, seed = test.of(helped)[0], seed_at(source.seed, split, "transfer", helped)
    shape = (len(work.tasks), 1 + work.shuffles)
    own_folds, found = folds[train.spans[helped]], []
    for helper in work.tasks if own_folds.any() and not own_folds.all() else ():
        pair, taken = train.with_tasks(list(dict.fromkeys([helped, helper])), main=0)
        learner, metric = _Pair(helper != helped), METRICS[work.metric]
        orders = range(work.shuffles if helper != helped else 0)
        for version in (pair, *(_shuffled(pair, rng_at(seed, helper, n)) for n in orders)):
            if tuned := tune(learner, version, folds[taken], metric, budget, seed):
                found += [predict_rows(tuned.model, inputs, 0)] * (1 if orders else shape[1])
    if len(found) < math.prod(shape):
        # Too few rows to tune on: this split favours no helper.
        found = [task_means(train).predict(inputs, helped)] * math.prod(shape)
    return {"test": np.array(found).reshape(*shape, *found[0].shape)}
