"""The rows of diagnostics.csv: what the claims and figures need beyond the scores."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from biaslearn.files import Arrays
from biaslearn.methods.family_discovery import principal_axes
from biaslearn.pipeline.batches import Batch
from biaslearn.seeds import rng_at
from biaslearn.studies.paper.choosing import Model
from biaslearn.studies.paper.tasks import BooleanTasks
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


def saturation(network: Network, weights: np.ndarray, inputs: np.ndarray) -> float:
    """The share of one net's hidden and output activations beyond 0.99 of their range."""
    *hidden, output = network.activations(weights, inputs)
    if network.activation == "logistic":
        hidden = [2 * values - 1 for values in hidden]
    return float(np.mean(np.abs(np.hstack([*hidden, np.tanh(output / 2)])) > _SATURATED))


def of_candidates(
    tasks: BooleanTasks, batches: Sequence[Batch], stored: Sequence[Arrays]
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


def of_models(tasks: BooleanTasks, size: int, models: Sequence[Model]) -> Iterator[Row]:
    shares = defaultdict(list)
    for model in models:
        if not model.network.is_perceptron:
            continue  # its hidden units are unknown
        row = model.row
        inputs = tasks.task(row["task"], row["dataset"], "train", size).inputs
        share = saturation(model.network, model.weights, inputs)
        shares[row["dataset"], row["combination"]].append(share)
    for (dataset, combination), values in shares.items():
        yield _row("saturation", np.mean(values), dataset=dataset, combination=combination)


def of_warm_starts(
    tasks: BooleanTasks, size: int, n_tasks: int, separate: SeparateNets
) -> Iterator[Row]:
    for dataset, combination, functions in cells(tasks, n_tasks):
        coordinates = {"dataset": dataset, "combination": combination}
        network, start = separate.best_for(dataset, functions)
        for index, value in enumerate(principal_axes(start)[1][: n_tasks - 1], start=1):
            yield _row("eigenvalue", value, network, index=index, **coordinates)
        inputs = [tasks.task(function, dataset, "train", size).inputs for function in functions]
        fresh = network.random_weights(rng_at(tasks.seed, "fresh", dataset, functions), n_tasks)
        for name, nets in (("start_saturation", start), ("fresh_saturation", fresh)):
            shares = [saturation(network, *pair) for pair in zip(nets, inputs, strict=True)]
            yield _row(name, np.mean(shares), network, **coordinates)
