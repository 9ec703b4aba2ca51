"""The batches that relate a table's tasks."""

import numpy as np

from biaslearn.data.reading.spelling import match_labels
from biaslearn.digests import digest
from biaslearn.errors import InputError
from biaslearn.messages import listed, shown
from biaslearn.pipeline import fingerprint
from biaslearn.pipeline.batches import Batch
from biaslearn.studies.table import READER
from biaslearn.studies.table.keys import source_digest
from biaslearn.studies.table.relations import RELATIONS
from biaslearn.studies.table.request import Request
from biaslearn.studies.table.source import Source
from biaslearn.studies.table.work import SimilarityWork, TransferWork
from biaslearn.tabular import learners
from biaslearn.tabular.budget import operations

MAX_CLUSTERED, MAX_PAIRED = 150, 8
# Folds show how much luck there is in training. One fixed set of test rows needs several shuffles.
_SHUFFLES_WITHOUT_FOLDS = 5


def relation_batches(request: Request, data: str) -> list[Batch]:
    """Similarity is left out of a comparison that trains no nets together."""
    source, budget = request.source, request.budget()
    shares_nets = any(one.family == "nets" and one.side == "sharing" for one in request.methods)
    if not (shares_nets or request.options.transfer):
        return []
    common = (source.design, request.metric.name, budget)
    nets = source_digest(learners.get("shared_layers"), data)

    def batch(work: SimilarityWork | TransferWork, job: str, seconds: float) -> Batch:
        code = digest(nets, fingerprint.of(RELATIONS[work.relation], READER))
        return Batch(work.settings(), job, source=code, seconds=seconds)

    batches = [batch(SimilarityWork(*common, _largest(source, MAX_CLUSTERED)), "sharing", 2)]
    if request.options.transfer:
        tasks = paired_tasks(request)
        rows = np.mean([source.counts()[task] for task in tasks])
        epoch = operations(2 * rows, budget.inputs, budget.hidden[1]) / 2e10 + 2e-5
        shuffles = 1 if source.scheme == "cross_validation" else _SHUFFLES_WITHOUT_FOLDS
        seconds = 3 * (1 + shuffles) * len(tasks) * budget.epochs * epoch
        batches += [
            batch(TransferWork(*common, tasks, shuffles, split, helped), "transfer", seconds)
            for split in source.tested
            for helped in (tasks if source.main is None else [source.main])
        ]
    return batches


def paired_tasks(request: Request) -> tuple[int, ...]:
    """Those that were named, with the main task; by default, the largest few."""
    source, schema = request.source, request.source.problem().schema
    names = [name.strip() for entry in request.options.transfer_tasks for name in entry.split(",")]
    if not names:
        return _largest(source, MAX_PAIRED)
    found = match_labels(names, schema.tasks, schema.options.reading.keep_case)
    for name, index in zip(names, found, strict=True):
        if index < 0:
            raise InputError(
                f"--transfer-tasks {shown(name)}: is none of the tasks {listed(schema.tasks)}"
            )
    tasks = sorted({*found, *([] if source.main is None else [source.main])})
    if len(tasks) < 2:
        raise InputError("--transfer-tasks: it takes two tasks for one to help another")
    return tuple(tasks)


def _largest(source: Source, count: int) -> tuple[int, ...]:
    sizes = source.counts()
    by_size = sorted(range(len(sizes)), key=lambda task: (task != source.main, -sizes[task]))
    return tuple(sorted(by_size[:count]))
