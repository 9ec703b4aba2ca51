"""The rows of diagnostics.csv: what the claims and figures need beyond the scores."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from biaslearn.data.tasks import Loss, Task
from biaslearn.files import Arrays
from biaslearn.methods.family_discovery import principal_axes
from biaslearn.pipeline.batches import Batch
from biaslearn.seeds import rng_at
from biaslearn.studies.paper.choosing import ChosenNet
from biaslearn.studies.paper.tasks import StudyTasks
from biaslearn.studies.paper.train import SeparateNets, architecture_name, cells, network_named
from biaslearn.training.network import Network

COLUMNS = [
    *("measurement", "train_size", "combination_size", "method", "dataset", "combination"),
    *("architecture", "n_parameters", "d", "lambda", "index", "value"),
]
_SATURATED = 0.99
Row = dict[str, Any]


def _row(measurement: str, value: Any, network: Network | None = None, **coordinates: Any) -> Row:
    if network:
        coordinates["architecture"] = architecture_name(network.hidden)
        coordinates["n_parameters"] = network.n_parameters
    return {"measurement": measurement, **coordinates, "value": float(f"{value:.7g}")}


def saturation(network: Network, weights: np.ndarray, task: Task) -> float:
    """The share of one net's hidden and output activations beyond 0.99 of their range."""
    *hidden, output = network.activations(weights, task.inputs)
    if network.activation == "logistic":
        hidden = [2 * values - 1 for values in hidden]
    # A regression's output is linear, and cannot saturate.
    bounded = hidden if task.loss == Loss.SQUARED else [*hidden, np.tanh(output / 2)]
    return float(np.mean(np.abs(np.hstack(bounded)) > _SATURATED)) if bounded else 0.0


def of_candidates(
    tasks: StudyTasks, batches: Sequence[Batch], stored: Sequence[Arrays]
) -> Iterator[Row]:
    status = np.concatenate([arrays["status"] for arrays in stored])
    yield _row("candidates", len(batches))
    yield _row("runs", len(status))
    yield _row("diverged", np.sum(status == "diverged"))
    yield _row("reached_cap", np.sum(status == "capped"))
    for batch, arrays in zip(batches, stored, strict=True):
        candidate, errors = (
            batch.settings["candidate"],
            arrays["error"][arrays["status"] != "diverged"],
        )
        if {"d", "lambda"} <= candidate.keys() and errors.size:
            network = network_named(batch.settings, str(arrays["architecture"][0]))
            setting = {key: candidate[key] for key in ("d", "lambda")}
            yield _row("validation_error_by_setting", errors.mean(), network, **setting)


def of_models(tasks: StudyTasks, size: int, models: Sequence[ChosenNet]) -> Iterator[Row]:
    shares = defaultdict(list)
    for model in models:
        if not model.network.is_perceptron:
            continue  # its hidden units are unknown
        row = model.row
        train = tasks.task(row["task"], row["dataset"], "train", size)
        share = saturation(model.network, model.weights, train)
        shares[row["dataset"], row["combination"]].append(share)
    for (dataset, combination), values in shares.items():
        yield _row("saturation", np.mean(values), dataset=dataset, combination=combination)


def of_warm_starts(
    tasks: StudyTasks, size: int, n_tasks: int, separate: SeparateNets
) -> Iterator[Row]:
    for dataset, combination, names in cells(tasks, n_tasks):
        coordinates = {"dataset": dataset, "combination": combination}
        network, start = separate.best_for(dataset, names)
        for index, value in enumerate(principal_axes(start)[1][: n_tasks - 1], start=1):
            yield _row("eigenvalue", value, network, index=index, **coordinates)
        trained_on = [tasks.task(task, dataset, "train", size) for task in names]
        fresh = network.random_weights(rng_at(tasks.seed, "fresh", dataset, names), n_tasks)
        for name, nets in (("start_saturation", start), ("fresh_saturation", fresh)):
            shares = [saturation(network, *pair) for pair in zip(nets, trained_on, strict=True)]
            yield _row(name, np.mean(shares), network, **coordinates)
