"""Picks each data set and combination's model from the stored candidates, on validation alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from biaslearn.errors import InputError
from biaslearn.files import Arrays
from biaslearn.pipeline.batches import Batch
from biaslearn.selection import choose
from biaslearn.studies.paper.tasks import BooleanTasks
from biaslearn.studies.paper.train import (
    cells,
    mean_scores,
    network_named,
    row_apart,
    settings_columns,
    trained_network,
)
from biaslearn.training.network import Network


@dataclass(frozen=True)
class Model:
    """One task's chosen net. `row` is its line of scores.csv, less the test error."""

    row: dict[str, Any]
    network: Network
    weights: np.ndarray


def chosen_models(
    tasks: BooleanTasks,
    group: tuple[str, int, int],
    batches: Sequence[Batch],
    stored: Sequence[Arrays],
) -> Iterator[Model]:
    label, size, n_tasks = group
    apart = batches[0].settings["n_tasks"] == 1
    scores = np.stack([mean_scores(arrays) for arrays in stored], axis=1)
    winners = [choose(candidates) for candidates in scores.tolist()]
    for together, (dataset, combination, functions) in enumerate(cells(tasks, n_tasks)):
        for position, function in enumerate(functions):
            run, column = (
                (row_apart(tasks, dataset, function), 0) if apart else (together, position)
            )
            winner = winners[run]
            if winner is None:
                raise InputError(
                    f"every candidate of {label} diverged for {function} on data set {dataset} at "
                    f"training size {size}; lower training.learning_rate"
                )
            arrays, settings = stored[winner], batches[winner].settings
            base = network_named(settings, str(arrays["architecture"][run]))
            network = trained_network(settings, base)
            row = {
                "train_size": size,
                "combination_size": n_tasks,
                "method": label,
                "dataset": dataset,
                "combination": combination,
                "task": function,
                "validation_error": arrays["error"][run, column],
                "validation_mse": float(f"{arrays['mse'][run, column]:.6g}"),
                "architecture": str(arrays["architecture"][run]),
                "n_layers": network.n_layers,
                "n_parameters": network.n_parameters,
                "best_epoch": arrays["best_epoch"][run],
                **settings_columns(settings["candidate"]),
            }
            yield Model(row, network, arrays["weights"][run, column, : network.n_parameters])
