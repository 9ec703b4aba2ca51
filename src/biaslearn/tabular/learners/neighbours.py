"""Nearest neighbours under a learned metric: one metric for all tasks, or one for each."""

from collections.abc import Sequence

import numpy as np

from biaslearn.selection import Settings
from biaslearn.tabular.budget import Budget, product
from biaslearn.tabular.examples import Examples
from biaslearn.tabular.learners.base import Fitted, Learner, Side
from biaslearn.tabular.models import Model, by_task

_PENALTIES, _EXTRA_WEIGHTS = (3.0, 1.0, 0.3), (0.3, 0.7)


class SharedMetric(Learner):
    name = "neighbours"
    summary = "nearest neighbours, with feature weights that all tasks learn together"
    side: Side = "sharing"
    family = job = "neighbours"
    sensitive_to_tails = True

    def candidates(self, train: Examples, budget: Budget) -> Sequence[Settings]:
        if train.layout.main is None:
            return product(penalty=_PENALTIES)
        if self.side == "sharing":
            return product(penalty=_PENALTIES, extra_weight=_EXTRA_WEIGHTS)
        return product(penalty=(3.0, 2.0, 1.0, 0.6, 0.3, 0.15))

    def final_settings(self, settings: Settings, is_saved: bool) -> Settings:
        return settings

    def fit_one(
        self, train: Examples, validation: Examples, settings: Settings, budget: Budget, seed: int
    ) -> Fitted:
        # Every run imports this file, and few need SciPy's optimisers.
        from biaslearn.algorithms.neighbours import learning

        layout = train.layout
        labels = learning.Labels(layout.classes, train.inputs, train.row, train.task, train.targets)
        limits = {"max_iterations": 15, "max_queries": 1000} if budget.quick else {}
        search = learning.Search(settings["penalty"], seed=seed, **limits)
        model: Model
        if self.side == "separate":
            present = np.flatnonzero(train.counts).tolist() or [0]
            own = {task: learning.learn_for_main(labels, task, 0.0, search)[0] for task in present}
            model = by_task([own.get(task, own[present[0]]) for task in range(layout.n_tasks)])
        elif layout.main is not None:
            model, *_ = learning.learn_for_main(
                labels, layout.main, settings["extra_weight"], search
            )
        else:
            model, *_ = learning.learn_together(labels, train.counts.astype(float), search)
        return Fitted(model, settings)


class SeparateMetrics(SharedMetric):
    name = "separate_neighbours"
    summary = "nearest neighbours, with feature weights that each task learns alone"
    side: Side = "separate"
