"""From the user's request to a metric, a list of methods, and batches."""

from collections.abc import Mapping
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import numpy as np

from biaslearn.data.encoding import Encoder
from biaslearn.digests import digest
from biaslearn.errors import InputError
from biaslearn.pipeline import fingerprint
from biaslearn.pipeline.batches import Batch
from biaslearn.studies.table.source import AS_GIVEN, Source, Variant
from biaslearn.tabular import learners
from biaslearn.tabular.budget import Budget, budget_for, inner_folds_for, operations
from biaslearn.tabular.encoding import labels_in
from biaslearn.tabular.metrics import METRICS, kinds_of

_SEPARATE = ("linear", "boosting", "separate")


def settle_metric(source: Source, asked: str | None) -> str:
    kinds = kinds_of(source.layout(None))
    usable = [name for name, metric in METRICS.items() if kinds <= metric.kinds]
    if asked is not None and asked not in usable:
        raise InputError(
            f"metric: {asked!r} is not a metric for {' and '.join(sorted(kinds))} targets; "
            f"choose from {', '.join(usable)}"
        )
    if asked is not None:
        return asked
    problem = source.problem()
    if kinds == {"regression"}:
        return "nrmse" if problem.wide and source.main is None else "rmse"
    if kinds == {"binary"}:
        # AUC needs both classes in a task's share of a fold, and says little with one of each.
        judged = [problem.tasks[task].targets for task in source.layout(None).judged]
        rarer = [min(targets.sum(), len(targets) - targets.sum()) for targets in judged]
        if np.quantile(rarer, 0.1) >= 2 * source.design["folds"]:
            return "auc"
    return "relative_loss" if "regression" in kinds else "log_loss"


def settle_repeats(source: Source, quick: bool) -> int:
    """Enough for ten folds in all. A quick run affords that only on a small table."""
    asked = source.design["repeats"]
    if source.scheme != "cross_validation":
        if asked not in (None, 1):
            raise InputError("repeats: a test on a file or in time cannot be repeated")
        return 1
    labels = sum(len(task.rows) for task in source.problem().tasks)
    small = labels <= 2000 and budget_of(source, AS_GIVEN, quick).inputs <= 50
    return asked or (-(-10 // source.design["folds"]) if small or not quick else 1)


def settle_methods(asked: list[str] | None) -> list[str]:
    """Add what a verdict needs: the mean, separate baselines if none is named, and the control."""
    sides = {name: learners.get(name).side for name in asked or learners.DEFAULTS}
    wanted = {"mean", *sides}
    if "sharing" in sides.values():
        wanted.add(learners.CONTROL)
        if not any(side == "separate" for name, side in sides.items() if name != "mean"):
            wanted.update(_SEPARATE)
    return [name for name in learners.names() if name in wanted]


def budget_of(source: Source, variant: Variant, quick: bool) -> Budget:
    """Only the table's size enters: its labelled cells, and the columns that its features need."""
    problem = source.problem(variant)
    inputs = len(Encoder.fit(problem.features).names)
    return budget_for(sum(len(task.rows) for task in problem.tasks), inputs, quick)


def obstacles(config: Mapping[str, Any], source: Source, variant: Variant) -> dict[str, str]:
    """Why each method that cannot apply is skipped."""
    layout, budget = source.layout(None, variant), budget_of(source, variant, config["quick"])
    counts = [len(task.rows) for task in source.problem(variant).tasks]
    reasons = {}
    for name in config["methods"]:
        learner = learners.get(name)
        if layout.n_tasks == 1 and learner.side != "separate":
            reasons[name] = "there is only one task"
        elif reason := learner.obstacle(layout, counts, budget):
            reasons[name] = reason
    return reasons


def check_splits(source: Source, quick: bool) -> None:
    judged, count = source.layout(None).judged, inner_folds_for(quick)
    for index, split in enumerate(source.splits):
        row, task, _ = labels_in(source.problem(), split.train)
        folds = source.protocol.inner_folds(split.train, count, index)[row[np.isin(task, judged)]]
        if folds.all() or not folds.any():
            raise InputError(
                f"{source.data}: the training rows of fold {index + 1} cannot be cut into rows "
                "that train and rows that validate; it takes more rows, groups or times"
            )
    problem, _ = source.test_rows(source.final)
    if sum(len(problem.tasks[task].rows) for task in judged) < 2:
        raise InputError(f"{source.test}: needs two labelled rows or more to test on")


def fingerprint_of(learner: learners.Learner) -> str:
    return digest([fingerprint.of_class(cls) for cls in learner.classes()], learner.kernel())


def plan_batches(config: Mapping[str, Any], source: Source) -> list[Batch]:
    shared_code = fingerprint.of("biaslearn.studies.table.train"), version("scikit-learn")
    batches = []
    for variant in source.variants:
        budget, skipped = (
            budget_of(source, variant, config["quick"]),
            obstacles(config, source, variant),
        )
        seconds = _seconds(sum(len(task.rows) for task in source.problem(variant).tasks), budget)
        tried = [learners.get(name) for name in config["methods"] if name not in skipped]
        code = {learner.name: digest(shared_code, fingerprint_of(learner)) for learner in tried}
        for split in range(len(source.splits)):
            for learner in tried:
                settings = {
                    "design": source.design,
                    "variant": list(variant),
                    "split": split,
                    "method": learner.name,
                    "metric": config["metric"],
                    "budget": asdict(budget),
                    "keep_candidates": config["keep_candidates"],
                }
                cost = seconds * learner.cost
                batches.append(Batch(settings, code[learner.name], learner.job, cost))
    return batches


def _seconds(examples: int, budget: Budget) -> float:
    """A rough cost of one net method on one split."""
    epoch = operations(examples, budget.inputs, budget.hidden[-1]) / 2e10 + 5e-5
    return 0.25 * (budget.candidates + budget.inner_folds) * budget.epochs * epoch


def memory_mb(source: Source, quick: bool) -> int:
    """Pooling takes the most: several copies, in doubles, of the inputs of every label."""
    examples = sum(len(task.rows) for task in source.problem().tasks)
    cells = examples * (budget_of(source, AS_GIVEN, quick).inputs + 10)
    return 100 + (10 * source.data.stat().st_size + 40 * cells) // 2**20
