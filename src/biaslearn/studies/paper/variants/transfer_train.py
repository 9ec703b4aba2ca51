"""Trains one candidate of the transfer study. It sees training and validation examples only.

A stored batch has `error`, `mse` and `weights`, each [training sizes, cells, new tasks, ...]. The
scores are on validation, and infinite where a run diverged.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from biaslearn import methods
from biaslearn.data.tasks import Task
from biaslearn.files import Arrays
from biaslearn.methods.base import Settings, Trial
from biaslearn.methods.transfer import Transfer
from biaslearn.seeds import seed_at
from biaslearn.studies.paper.tasks import tasks_of
from biaslearn.studies.paper.train import (
    Cell,
    architecture_name,
    cells,
    network_of,
    settings_columns,
    trained_network,
)
from biaslearn.training.paths import schedule_of


def source_trial(settings: Settings, cell: Cell) -> Trial:
    tasks, (dataset, _, functions) = tasks_of(settings["tasks"]), cell
    sources = functions[: settings["n_sources"]]
    return Trial(
        [tasks.task(name, dataset, "train", settings["source_size"]) for name in sources],
        [tasks.task(name, dataset, "validation") for name in sources],
        settings["candidate"],
        _seed(settings, dataset, sources),
    )


def new_trial(settings: Settings, dataset: int, function: str, size: int) -> Trial:
    """`size` rows to train on and as many to validate on, none of which a source task has seen."""
    unseen = tasks_of(settings["tasks"]).task(function, dataset, "train")
    inputs, targets = (part[settings["source_size"] :] for part in (unseen.inputs, unseen.targets))
    trial = Trial(
        [Task(inputs[:size], targets[:size])],
        [Task(inputs[-size:], targets[-size:])],
        settings["candidate"],
        _seed(settings, dataset, function, size),
    )
    # The new task weighs against the penalty as each source task did.
    return replace(trial, task_weights=[1 / settings["n_sources"]])


def _seed(settings: Settings, *coordinates: Any) -> int:
    run = [settings[key] for key in ("method", "hidden", "candidate")]
    return seed_at(settings["tasks"]["seed"], *coordinates, *run)


def train_batch(settings: Settings, needs: Sequence[Arrays], config: Settings) -> Arrays:
    tasks, method = tasks_of(settings["tasks"]), methods.get(settings["method"])
    network = trained_network(settings, network_of(settings, settings["hidden"]))
    schedule, sizes = schedule_of(settings["schedule"]), settings["train_sizes"]
    groups = cells(tasks, settings["n_sources"] + settings["n_new"])
    runs = [
        (size, index, dataset, function)
        for size in sizes
        for index, (dataset, _, functions) in enumerate(groups)
        for function in functions[settings["n_sources"] :]
    ]
    trials = [new_trial(settings, dataset, function, size) for size, _, dataset, function in runs]
    if isinstance(method, Transfer):
        sources = method.source.fit(network, [source_trial(settings, c) for c in groups], schedule)
        fits = method.adapt(network, trials, [sources[index] for _, index, _, _ in runs], schedule)
    else:
        fits = method.fit(network, trials, schedule)
    shape = (len(sizes), len(groups), settings["n_new"])
    error, mse = np.array([fit.score for fit in fits]).T.reshape(2, *shape)
    weights = np.array([fit.weights for fit in fits]).reshape(*shape, -1)
    return {"error": error, "mse": mse, "weights": weights}


def run_scores(settings: Settings, arrays: Arrays) -> dict[str, Any]:
    groups = cells(tasks_of(settings["tasks"]), settings["n_sources"] + settings["n_new"])
    rows = [
        (size, dataset, combination, function)
        for size in settings["train_sizes"]
        for dataset, combination, functions in groups
        for function in functions[settings["n_sources"] :]
    ]
    names = ("train_size", "dataset", "combination", "task")
    return {
        "method": settings["method"],
        **dict(zip(names, zip(*rows, strict=True), strict=True)),
        **settings_columns(settings["candidate"]),
        "architecture": architecture_name(settings["hidden"]),
        **{f"validation_{name}": arrays[name].ravel() for name in ("error", "mse")},
    }
