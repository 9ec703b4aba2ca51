"""A wide table as a family: its target columns are the tasks, and data sets are samples of rows."""

from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from biaslearn import schemas
from biaslearn.data.encoding import Encoder
from biaslearn.data.options import ProblemOptions, ReadOptions
from biaslearn.data.problem import Problem, read_problem
from biaslearn.errors import InputError
from biaslearn.families.base import TaskKind
from biaslearn.families.examples import SUBSETS, FamilyExamples, Sampling, centre_and_scale
from biaslearn.messages import listed, shown
from biaslearn.seeds import rng_at

# Beyond this ratio of variances, one target's errors drown those of another.
_MAX_VARIANCE_RATIO = 25


def read(path: Path, family: Mapping[str, Any], kind: TaskKind | None) -> Problem:
    """Read the table as `compare` does. `family` holds the study's keys for it."""
    reading = schemas.checked(family.get("reading", {}), ReadOptions.schema(), "family.reading")
    options = ProblemOptions.from_json({**family, "kind": kind, "reading": reading})
    problem = read_problem(path, options)
    if problem.kind not in ("regression", "binary"):
        kinds = {task.kind: task.name for task in problem.tasks}
        raise InputError(
            f"{path}: the targets must all be amounts or all have two classes, but "
            f"{' and '.join(f'{shown(name)} is {kind}' for kind, name in kinds.items())}. "
            "If all are amounts, set task_kind: regression"
        )
    return problem


def sample(
    path: Path, family: Mapping[str, Any], kind: TaskKind, sampling: Sampling
) -> FamilyExamples:
    """Deal rows into the data sets. Only training rows decide how columns are coded and scaled."""
    problem = read(path, family, kind)
    tasks = problem.tasks[: sampling.n_functions]
    names = [task.name for task in tasks]
    labels = np.full((len(tasks), len(problem.features)), np.nan)
    for own, task in zip(labels, tasks, strict=True):
        own[task.rows] = task.targets
    labelled = np.flatnonzero(~np.isnan(labels).all(axis=0))
    if len(labelled) < sampling.n_rows:
        raise InputError(
            f"{path}: has {len(labelled):,} labelled rows, but n_datasets × (n_test + n_validation "
            f"+ n_train) is {sampling.n_rows:,}; lower some of those keys"
        )
    rows = rng_at(sampling.seed, "inputs").permutation(labelled)[: sampling.n_rows]
    labels = labels[:, rows]
    _check_labelled(path, names, labels, sampling)

    encoder = Encoder.fit(problem.features, rows[sampling.training_rows])
    inputs = encoder.transform(problem.features, rows)
    centre, scale = np.transpose(
        [centre_and_scale(kind, own[sampling.training_rows]) for own in labels]
    )
    if family.get("standardise"):
        labels = (labels - centre[:, None]) / scale[:, None]
        centre, scale = np.zeros(len(tasks)), np.ones(len(tasks))
    return FamilyExamples(kind, names, [inputs] * len(tasks), labels, centre, scale)


def scale_warnings(examples: FamilyExamples) -> list[str]:
    variances = examples.scale**2
    if variances.max() <= _MAX_VARIANCE_RATIO * variances.min():
        return []
    widest, narrowest = (examples.names[i] for i in (variances.argmax(), variances.argmin()))
    return [
        f"target {shown(widest)} has {variances.max() / variances.min():,.0f} times the variance "
        f"of {shown(narrowest)}, so it dominates the mean MSE. To count all targets alike, add "
        "standardise: true to family"
    ]


def _check_labelled(path: Path, names: list[str], labels: np.ndarray, sampling: Sampling) -> None:
    for dataset, subset in product(range(1, sampling.n_datasets + 1), SUBSETS):
        unlabelled = np.isnan(labels[:, sampling.rows(dataset, subset)]).all(axis=1)
        if unlabelled.any():
            raise InputError(
                f"{path}: the {subset} rows of data set {dataset} have no label for "
                f"{listed(np.array(names)[unlabelled].tolist())}; raise n_{subset}, or leave out "
                "targets with so few labels"
            )
