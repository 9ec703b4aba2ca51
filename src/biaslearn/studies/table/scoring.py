"""The fifth step, and the only reader of test labels: score the models that were chosen."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from biaslearn.data.splits import time_blocks
from biaslearn.pipeline.store import stacked
from biaslearn.seeds import rng_at
from biaslearn.studies.table.choosing import Choices, side_of
from biaslearn.studies.table.evidence import (
    BEST_SEPARATE,
    BEST_SHARING,
    About,
    Evidence,
    MethodFacts,
    TaskFacts,
)
from biaslearn.studies.table.request import Request
from biaslearn.studies.table.source import Source
from biaslearn.tabular import learners
from biaslearn.tabular.blending import BLENDS, describe
from biaslearn.tabular.encoding import labelled_rows, labels_in, without_inputs
from biaslearn.tabular.examples import Examples
from biaslearn.tabular.metrics import Metric, scales_of, sums
from biaslearn.tabular.results import Result

_PARTS = 100


def score(request: Request, choices: Choices) -> Evidence:
    source, metric, predictions = request.source, request.metric, choices.predictions
    totals, counts = zip(
        *(
            score_split(source, split, metric, [one[split] for one in predictions.values()])
            for split in source.tested
        ),
        strict=True,
    )
    fold_of_part = [fold for fold, parts in enumerate(counts, start=1) for _ in parts]
    about = _about(request, choices, fold_of_part)
    if request.options.minutes:
        limit = {"minutes": request.options.minutes, "shortcuts": request.shortcuts}
        about["time_limit"] = limit | {"left_out": choices.untrained}
    if ensemble := choices.ensemble:
        about["ensemble"] = {"library": ensemble.library, "members": ensemble.members}
    if BEST_SHARING in predictions:
        sides = predictions[BEST_SHARING], predictions[BEST_SEPARATE]
        about["by_task"] = task_facts(source, metric, *sides)
    by_model = np.concatenate(totals).swapaxes(0, 1)
    return Evidence(about, dict(zip(predictions, by_model, strict=True)), np.concatenate(counts))


def _about(request: Request, choices: Choices, fold_of_part: list[int]) -> About:
    source, problem = request.source, request.source.problem()
    columns, (notes, warnings) = problem.schema.options, source.messages()
    out_of_time = dict.fromkeys(choices.untrained, "there was no time for it")
    choice = source.split_choice
    return {
        "data": source.data.name,
        "test": source.test.name if source.test else None,
        "rows": len(labelled_rows(problem)),
        "features": list(problem.features.columns),
        "kind": problem.kind,
        "wide": problem.wide,
        "targets": [target.column for target in problem.schema.targets],
        "task_column": columns.task,
        "options": _arguments(request),
        "tasks": {task.name: len(task.rows) for task in problem.tasks},
        "main": source.main,
        "dropped": problem.dropped,
        "warnings": warnings,
        "notes": notes,
        "metric": request.metric.name,
        "equal_tasks": source.layout(request.metric).equal_tasks,
        "scheme": source.scheme,
        "in_time": source.test_rows(source.final)[0].times is not None,
        "group": columns.group,
        "time": columns.time,
        "dependence": {
            "reason": choice.reason,
            "columns": choice.columns,
            "copies": choice.copies,
            "known": choice.known,
            "is_grouped": problem.groups is not None,
        },
        "horizon": horizon(source),
        "weight": columns.weight,
        "folds": request.options.folds,
        "repeats": request.options.repeats or 1,
        "budget": asdict(request.budget()),
        "methods": {name: _method_facts(name, one) for name, one in choices.final.results.items()},
        "skipped": request.skip_reasons() | choices.failed | out_of_time,
        "choices": choices.procedures,
        "final_choices": choices.final.procedures,
        "roles": choices.roles,
        "fold_of_part": fold_of_part,
    }


def _arguments(request: Request) -> list[str]:
    """The options as the command takes them, with each file's name but not its folder."""
    options = request.options
    usual = {"mean", learners.CONTROL, learners.LAST_VALUE}
    usual.update(learners.defaults(request.source.problem().wide, options.quick))
    if options.blend and {*(options.methods or ()), learners.LAST_VALUE} == usual:
        options = replace(options, methods=None, blend=None)
    test = request.source.test
    return replace(options, test=test.name if test else None).arguments()


def _method_facts(name: str, result: Result) -> MethodFacts:
    summary = describe(result.settings) if name in BLENDS else learners.get(name).summary
    return {"side": side_of(name), "summary": summary, "settings": result.settings}


def score_table(request: Request, evidence: Evidence) -> pd.DataFrame:
    """scores.csv: a row for each method or procedure, fold and task that could be scored."""
    about, metric = evidence.about, evidence.metric
    names, parts = np.array(list(about["tasks"]), object), []
    for fold, split in enumerate(request.source.tested, start=1):
        in_fold = np.array(about["fold_of_part"]) == fold
        counts = evidence.counts[in_fold].sum(axis=0)
        scored, rows = counts > 0, tested_in(request.source, split, metric)[0].counts
        tasks = {"fold": fold, "task": names[scored], "rows": rows[scored], "metric": metric.name}
        for method, totals in evidence.totals.items():
            scores = metric.of_tasks(totals[in_fold].sum(axis=0), counts)[scored]
            chosen = about["choices"][fold - 1].get(method)
            parts.append({"method": method, **tasks, "score": scores, "chosen": chosen})
    return stacked(parts)


def score_split(
    source: Source, split: int, metric: Metric, predictions: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Sums of the metric's values [parts, models, tasks], and their counts [parts, tasks].

    A fold of cross-validation is one part. A test in time, or on a file, is cut into many, whose
    spread gives the interval.
    """
    (test, rows), scales = tested_in(source, split, metric), _scales(source, metric)
    part = _parts(source, split, rows)
    shape = (int(part.max(initial=0)) + 1, test.layout.n_tasks)
    bins = part * test.layout.n_tasks + test.task
    summed = [
        sums(metric.values(test, one, scales), bins, math.prod(shape), test.weights)
        for one in predictions
    ]
    totals = np.stack([totals.reshape(shape) for totals, _ in summed], axis=1)
    return totals, summed[0][1].reshape(shape)


def tested_in(source: Source, split: int, metric: Metric) -> tuple[Examples, np.ndarray]:
    """A split's judged test examples, and the table's row of each."""
    layout, (problem, rows) = source.layout(metric), source.test_rows(split)
    row, task, _ = labels_in(problem, rows)
    return without_inputs(problem, rows, layout).judged(), rows[row[np.isin(task, layout.judged)]]


def tested_once(
    source: Source, metric: Metric, predictions: Mapping[int, np.ndarray]
) -> tuple[Examples, np.ndarray]:
    """Every example that the splits tested, with the first prediction that was made for it."""
    tests, rows = zip(*(tested_in(source, split, metric) for split in predictions), strict=True)
    row, task = np.concatenate(rows), np.concatenate([test.task for test in tests])
    first = np.unique(task * (row.max() + 1) + row, return_index=True)[1]
    targets, weights = np.concatenate([(test.targets, test.weight) for test in tests], axis=1)
    inputs = np.empty((row.max() + 1, 0))
    once = Examples(
        tests[0].layout, inputs, row[first], task[first], targets[first], weights[first]
    )
    return once, np.concatenate(list(predictions.values()))[first]


def task_facts(
    source: Source,
    metric: Metric,
    first: Mapping[int, np.ndarray],
    second: Mapping[int, np.ndarray],
) -> list[TaskFacts]:
    """For each task: its distinct test rows, and what they say of first's score minus second's.

    That difference is a sum of one part for each row, however often the row was tested. Its
    `std_error` comes from the spread of those parts. `units` counts the rows, or their
    groups; `rarer` counts the rows outside the commonest class.
    """
    scales, n_tasks = _scales(source, metric), len(source.problem().tasks)
    problem, by_split = source.test_rows(source.final)[0], []
    unit_of_row = np.arange(len(problem.features)) if problem.groups is None else problem.groups
    for split in first:
        test, rows = tested_in(source, split, metric)
        values = [metric.values(test, one[split], scales) for one in (first, second)]
        (ours, mass), (theirs, _) = (sums(v, test.task, n_tasks, test.weights) for v in values)
        # The slope takes a difference of means, such as MSEs, to one of scores, such as RMSEs.
        gaps = metric.of_tasks(ours, mass) - metric.of_tasks(theirs, mass)
        slopes = np.divide(gaps * mass, ours - theirs, np.zeros(n_tasks), where=ours != theirs)
        if metric.finish is not np.sqrt:
            slopes[:] = metric.finish(np.ones(1)) - metric.finish(np.zeros(1))
        shares = test.weight / np.where(mass > 0, mass, np.nan)[test.task]
        parts = shares * slopes[test.task] * (values[0] - values[1])
        by_split.append(
            np.array([test.task, unit_of_row[rows], shares, parts])[:, ~np.isnan(parts)]
        )
    task, unit, shares, parts = np.concatenate(by_split, axis=1)

    once, _ = tested_once(source, metric, first)
    order, found = np.argsort(task, kind="stable"), []
    for index, own in enumerate(np.split(order, np.searchsorted(task[order], range(1, n_tasks)))):
        units, unit_of = np.unique(unit[own], return_inverse=True)
        facts: TaskFacts = {"units": len(units), "std_error": None, "rarer": None}
        if len(units) > 1:
            total = shares[own].sum()
            centred = np.bincount(unit_of, parts[own] - shares[own] * parts[own].sum() / total)
            facts["std_error"] = math.sqrt(len(units) * centred.var(ddof=1)) / total
        if once.layout.classes[index]:
            sizes = np.bincount(once.targets[once.spans[index]].astype(int), minlength=1)
            facts["rarer"] = int(sizes.sum() - sizes.max())
        found.append(facts)
    return found


def horizon(source: Source) -> dict[str, Any] | None:
    """How far the tested rows lay beyond the last training row of their split."""
    problem, name = source.problem(), source.problem().schema.options.time
    if name is None or problem.times is None:
        return None
    name = source.table.find(name)
    type_ = problem.schema.features.get(name) or source.table.type_of(name)
    unit = {"date": "days", "time": "hours", "numeric": "units"}.get(type_, "periods")
    ahead = []
    for split in source.tested:
        tested, rows = source.test_rows(split)
        # Another file numbers its periods anew.
        if tested.times is None or (unit == "periods" and tested is not problem):
            return None
        ahead.append(tested.times[rows] - problem.times[source.splits[split].train].max())
    low, high = pd.Series(np.concatenate(ahead)).agg(["min", "max"])
    return {"column": name, "unit": unit, "shortest": low, "longest": high} if high > 0 else None


def score_rows(
    source: Source,
    metric: Metric,
    rows: Mapping[int, np.ndarray],
    predictions: Mapping[int, np.ndarray],
) -> float:
    """The metric of predictions for some rows of some tasks of a long table."""
    layout = source.layout(metric)
    test = without_inputs(source.problem(), np.sort(np.concatenate(list(rows.values()))), layout)
    ordered = np.concatenate([predictions[task][np.argsort(rows[task])] for task in sorted(rows)])
    values = metric.values(test, ordered, _scales(source, metric))
    totals, counts = sums(values, test.task, layout.n_tasks, test.weights)
    return float(metric.overall(totals, counts, layout.equal_tasks))


def _scales(source: Source, metric: Metric) -> np.ndarray:
    """A unit for each task that is the same for all methods and folds."""
    problem = source.problem()
    return scales_of(without_inputs(problem, labelled_rows(problem), source.layout(metric)))


def _parts(source: Source, split: int, rows: np.ndarray) -> np.ndarray:
    """The part of each of these rows, which never divides a row, a group or a moment."""
    problem, _ = source.test_rows(split)
    if source.scheme == "cross_validation" or not len(rows):
        return np.zeros(len(rows), int)
    if problem.times is not None:
        return time_blocks(problem.times[rows], math.ceil(_PARTS / len(source.tested)))
    units, unit_of = np.unique(
        rows if problem.groups is None else problem.groups[rows], return_inverse=True
    )
    return rng_at(source.seed, "parts").permutation(len(units))[unit_of] % _PARTS
