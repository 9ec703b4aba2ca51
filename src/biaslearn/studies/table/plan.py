"""The second step: the defaults that depend on the table, and then the batches."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from biaslearn.errors import InputError
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.kinds import Config, Overhead
from biaslearn.studies.table import held_out_tasks as held_out
from biaslearn.studies.table import time_limit
from biaslearn.studies.table.keys import data_digest, source_digest
from biaslearn.studies.table.options import CompareOptions
from biaslearn.studies.table.relations.plan import paired_tasks, relation_batches
from biaslearn.studies.table.request import Request, read_request
from biaslearn.studies.table.source import AS_GIVEN
from biaslearn.studies.table.work import MethodWork, NewTaskWork
from biaslearn.tabular import learners
from biaslearn.tabular.counts import count_tasks
from biaslearn.tabular.encoding import labelled_rows, labels_in, without_inputs
from biaslearn.tabular.metrics import METRICS, default_metric, kinds_of

_USUAL_SEPARATE = ("linear", "extra_trees", "boosting", "separate")
# With less work than this, starting a process for each kind of method would be a waste.
_SECONDS_TO_SPLIT_BY_METHOD = 600


def complete(config: Config) -> Config:
    """Fill in the defaults that depend on the table, and refuse what cannot work on it."""
    asked = CompareOptions.from_json(config)
    usual = learners.defaults(wide=asked.columns.task is None, quick=asked.quick)
    options = replace(
        asked,
        methods=_methods(asked.methods or (), usual),
        blend=asked.methods is None if asked.blend is None else asked.blend,
        keep_candidates=asked.keep_candidates or asked.ensemble,
        transfer=asked.transfer or bool(asked.transfer_tasks),
    )
    # Jobs work in another folder.
    config = config | options.to_json() | {"data_dir": config["data_dir"] or str(Path.cwd())}
    config["repeats"] = _repeats(read_request(config))

    request = read_request(config)
    problem = request.source.problem()
    if len(problem.tasks) < 2:
        hint = "; name more columns in --targets" if problem.wide else ""
        raise InputError(
            f"{request.source.data}: with only one task there is nothing to share{hint}"
        )
    if problem.times is not None:
        config["methods"] = list(dict.fromkeys(["mean", learners.LAST_VALUE, *config["methods"]]))
    config["metric"] = _metric(request)
    _check_splits(request)
    paired_tasks(request)
    if options.new_tasks:
        held_out.held_out_tasks(request.source)
    return config


def _methods(asked: Sequence[str], usual: Sequence[str]) -> tuple[str, ...]:
    """Add what a verdict needs: the mean, separate baselines if none is named, and the control.

    The user's own estimators all enter, unless some of them are named.
    """
    own = learners.own_names()
    named = [*(asked or usual), *(() if set(own) & set(asked) else own)]
    sides = {name: learners.get(name).side for name in named}
    wanted = {"mean", *sides}
    if "sharing" in sides.values():
        wanted.add(learners.CONTROL)
        if not any(side == "separate" for name, side in sides.items() if name != "mean"):
            wanted.update(_USUAL_SEPARATE)
    return tuple(name for name in learners.names() if name in wanted)


def _repeats(request: Request) -> int:
    """Enough for ten folds in all. A quick run affords that only on a small table."""
    options, source = request.options, request.source
    if source.scheme != "cross_validation":
        if options.repeats not in (None, 1):
            raise InputError("repeats: a test on a file or in time cannot be repeated")
        return 1
    is_small = sum(source.counts()) <= 2000 and source.n_inputs() <= 50
    return options.repeats or (
        math.ceil(10 / options.folds) if is_small or not options.quick else 1
    )


def _metric(request: Request) -> str:
    problem, layout = request.source.problem(), request.source.layout(None)
    labels = without_inputs(problem, labelled_rows(problem), layout)
    if (asked := request.options.metric) is None:
        return default_metric(labels, request.options.folds).name
    kinds = kinds_of(layout)
    usable = [name for name, metric in METRICS.items() if kinds <= metric.kinds]
    if asked not in usable:
        raise InputError(
            f"metric: {asked!r} is not a metric for {' and '.join(sorted(kinds))} targets; "
            f"choose from {', '.join(usable)}"
        )
    if asked == "poisson_deviance" and not count_tasks(labels)[layout.judged].all():
        raise InputError(
            "metric: poisson_deviance is for counts, which are whole numbers from 0 up and have "
            "no --kind regression"
        )
    return asked


def _check_splits(request: Request) -> None:
    source = request.source
    judged = source.layout(None).judged
    for index, split in enumerate(source.splits):
        row, task, _ = labels_in(source.problem(), split.train)
        folds = source.protocol.inner_folds(split.train, request.inner_folds, index)
        folds = folds[row[np.isin(task, judged)]]
        if folds.all() or not folds.any():
            raise InputError(
                f"{source.data}: the training rows of fold {index + 1} cannot be cut into rows "
                "that train and rows that validate; it takes more rows, groups or times"
            )
    problem, _ = source.test_rows(source.final)
    if sum(len(problem.tasks[task].rows) for task in judged) < 2:
        raise InputError(f"{source.test}: needs two labelled rows or more to test on")


def plan(config: Config) -> Iterator[Batch]:
    request = read_request(config)
    data = data_digest(request.source)
    batches = _batches(request, data)
    names = set(map(_method_of, batches)) - {""}
    code = {name: source_digest(learners.get(name), data) for name in names}
    is_small = sum(batch.seconds for batch in batches) < _SECONDS_TO_SPLIT_BY_METHOD
    for batch in batches:
        label = "all" if is_small or request.options.minutes else batch.method
        yield replace(batch, method=label, source=code.get(_method_of(batch), batch.source))


def _method_of(batch: Batch) -> str:
    """Empty for a batch that relates the tasks."""
    return batch.settings.get("method", "")


def _batches(request: Request, data: str) -> list[Batch]:
    """Those of the methods still lack their `source`. Nets come last, so few jobs import JAX."""
    batches = list(_method_batches(request))
    if request.options.new_tasks:
        batches += _new_task_batches(request)
    seconds: dict[str, float] = defaultdict(float)
    for batch in batches:
        seconds[_method_of(batch)] += batch.seconds
    nets = [name for name in seconds if learners.get(name).family == "nets"]
    batches = [*relation_batches(request, data), *batches]
    batches.sort(key=lambda batch: _method_of(batch) in ("", *nets))
    if not request.options.minutes:
        return batches
    order = time_limit.stages(seconds, request.source.problem().wide)
    stage_of = {name: stage for stage, names in enumerate(order) for name in names}
    # Relations come with the first nets, unless they were asked for.
    first_nets = min((stage_of[name] for name in nets), default=0)
    stage_of[""] = 0 if request.options.transfer else first_nets
    staged = (replace(batch, stage=stage_of[_method_of(batch)]) for batch in batches)
    return sorted(staged, key=lambda batch: batch.stage)


def _method_batches(request: Request) -> Iterator[Batch]:
    source, keep_candidates = request.source, request.options.keep_candidates
    for variant in source.variants:
        budget, layout = request.budget(variant), source.layout(None, variant)
        skipped = request.skip_reasons(variant)
        tried = [learner for learner in request.methods if learner.name not in skipped]
        common = (source.design, request.choosing_metric.name, budget)
        for split, rows in enumerate(source.splits):
            counts = np.bincount(labels_in(source.problem(variant), rows.train)[1]).tolist()
            is_saved = split == source.final and variant == AS_GIVEN
            for learner in tried:
                work = MethodWork(*common, variant, split, learner.name, keep_candidates)
                seconds = learner.batch_seconds(layout, counts, budget, is_saved)
                yield Batch(work.settings(), learner.job, seconds=seconds)


def _new_task_batches(request: Request) -> Iterator[Batch]:
    source, budget = request.source, request.budget()
    plan, whole = held_out.held_out_tasks(source), source.layout(None)
    stages = [(held_out.KNOWN, fold) for fold in range(len(plan.folds))]
    stages += [(held_out.ALONE, rows) for rows in plan.sizes if rows >= held_out.MIN_ROWS_TO_TUNE]
    common = (source.design, request.metric.name, budget)
    for learner in request.methods:
        lacks_weights = learner.weights_skip_reason(source.problem().weights)
        if lacks_weights or learner.name == learners.LAST_VALUE:
            continue
        for stage, index in stages:
            counts = [len(rows) for rows in plan.rows(stage, index)]
            layout = replace(whole, classes=whole.classes[: len(counts)])
            sides = ("separate", "sharing") if stage == held_out.KNOWN else ("separate",)
            if learner.side in sides and not learner.skip_reason(layout, counts, budget):
                work = NewTaskWork(*common, (stage, index), learner.name)
                seconds = learner.batch_seconds(layout, counts, budget, is_saved=False)
                yield Batch(work.settings(), learner.job, seconds=seconds)


def within_time(config: Config, cores: int) -> Config:
    """Take as few shortcuts as let enough of the methods fit, by the forecast."""
    config = time_limit.shortened(
        config, cores, overhead(config), lambda request: _batches(request, data="")
    )
    _check_splits(read_request(config))
    return config


def overhead(config: Config) -> Overhead:
    """Each process reads the table. Most of the rest is imports, figures and the importances."""
    source = read_request(config).source
    (rows, features), counts = source.problem().features.shape, source.counts()
    reading = features * (3e-3 + 4e-7 * rows)
    shuffled = features * sum(min(count, 30) for count in counts)
    importance = max(shuffled, 30_000) * (2e-5 + 1e-8 * source.n_inputs())
    scoring = len(source.splits) * (0.08 + 2e-3 * len(counts) + 2e-5 * sum(counts))
    return Overhead(start=1.5 + reading, finish=4.5 + 2 * reading + importance + scoring)


def memory_mb(config: Config) -> int:
    """Reading takes memory for each cell of the table, however tightly its file is packed. Then
    pooling takes the most: several copies, in doubles, of the inputs of every label."""
    source = read_request(config).source
    problem = source.problem()
    other_columns = len(problem.dropped) + (len(problem.tasks) if problem.wide else 2)
    parsed = 100 * len(problem.features) * (problem.features.shape[1] + other_columns)
    pooled = 40 * sum(source.counts()) * (source.n_inputs() + 10)
    return 100 + (parsed + pooled) // 2**20


def further_scores(config: Config) -> list[str]:
    """relations.csv is not among them, since it is written only if its net could be trained."""
    options = CompareOptions.from_json(config)
    wanted = {
        "ensemble/model.npz": options.ensemble,
        "transfer.csv": options.transfer,
        "new_tasks.csv": options.new_tasks,
    }
    return [name for name, is_wanted in wanted.items() if is_wanted]
