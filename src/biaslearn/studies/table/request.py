"""The first step: a config as typed options, with the table that it names."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from biaslearn.studies.table.options import CompareOptions
from biaslearn.studies.table.source import AS_GIVEN, Source, Variant, source_of
from biaslearn.tabular import learners
from biaslearn.tabular.budget import Budget, budget_for, inner_folds_for
from biaslearn.tabular.counts import links_to_try
from biaslearn.tabular.encoding import labelled_rows, without_inputs
from biaslearn.tabular.learners import Learner
from biaslearn.tabular.metrics import METRICS, Metric


@dataclass(frozen=True, eq=False)
class Request:
    """`shortcuts` are those that `--minutes` took; `options` and `source` already reflect them."""

    options: CompareOptions
    source: Source
    shortcuts: Mapping[str, Any]

    @property
    def metric(self) -> Metric:
        assert self.options.metric is not None, "plan.complete chooses it"
        return METRICS[self.options.metric]

    @cached_property
    def choosing_metric(self) -> Metric:
        """The one by which validation chooses.

        A few large counts decide a squared error, and so make a choice by it mostly luck. The
        Poisson deviance is least for the same predictions, and varies far less.
        """
        problem = self.source.problem()
        if self.metric.name not in ("rmse", "mse") or problem.wide:
            return self.metric
        labels = without_inputs(problem, labelled_rows(problem), self.source.layout(None))
        return METRICS["poisson_deviance"] if "log" in links_to_try(labels) else self.metric

    @property
    def methods(self) -> list[Learner]:
        return [learners.get(name) for name in self.options.methods or ()]

    @property
    def inner_folds(self) -> int:
        return inner_folds_for(self.options.quick)

    def budget(self, variant: Variant = AS_GIVEN) -> Budget:
        """Only the table's size enters: its labelled cells, and the inputs of its features."""
        examples = sum(self.source.counts(variant))
        budget = budget_for(examples, self.source.n_inputs(variant), self.options.quick)
        if self.shortcuts.get("lean"):
            return replace(budget, candidates=2, trees=math.ceil(budget.trees / 2))
        return budget

    def skip_reasons(self, variant: Variant = AS_GIVEN) -> dict[str, str]:
        """Why each method that cannot apply is skipped."""
        problem, layout = self.source.problem(variant), self.source.layout(None, variant)
        counts, budget, reasons = self.source.counts(variant), self.budget(variant), {}
        for learner in self.methods:
            if layout.n_tasks == 1 and learner.side != "separate":
                reasons[learner.name] = "there is only one task"
            elif learner.name == learners.LAST_VALUE and problem.times is None:
                reasons[learner.name] = "it needs --time"
            elif reason := learner.weights_skip_reason(problem.weights) or learner.skip_reason(
                layout, counts, budget
            ):
                reasons[learner.name] = reason
        return reasons


def read_request(config: Mapping[str, Any]) -> Request:
    """The table is read once in a process, however often this is called."""
    return Request(CompareOptions.from_json(config), source_of(config), config.get("shortcuts", {}))
