"""Picks each data set and combination's model from the stored candidates, on validation alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from biaslearn.errors import InputError
from biaslearn.files import Arrays
from biaslearn.pipeline.batches import Batch
from biaslearn.selection import choose
from biaslearn.studies.paper.tasks import StudyTasks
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
class ChosenNet:
    """One task's chosen net. `row` is its line of scores.csv, less the test error.

    `label_scale` is the centre and the scale that turn a regression's outputs into labels.
    """

    row: dict[str, Any]
    network: Network
    weights: np.ndarray
    label_scale: tuple[float, float] = (0, 1)


def chosen_models(
    tasks: StudyTasks,
    group: tuple[str, int, int],
    batches: Sequence[Batch],
    stored: Sequence[Arrays],
) -> Iterator[ChosenNet]:
    label, size, n_tasks = group
    apart = batches[0].settings["n_tasks"] == 1
    scores = np.stack([mean_scores(arrays) for arrays in stored], axis=1)
    winners = [choose(candidates) for candidates in scores.tolist()]
    for together, (dataset, combination, names) in enumerate(cells(tasks, n_tasks)):
        for position, name in enumerate(names):
            run, column = (row_apart(tasks, dataset, name), 0) if apart else (together, position)
            winner = winners[run]
            if winner is None:
                raise InputError(
                    f"every candidate of {label} diverged for {name} on data set {dataset} at "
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
                "task": name,
                "validation_error": arrays["error"][run, column],
                "validation_mse": float(f"{arrays['mse'][run, column]:.6g}"),
                "architecture": str(arrays["architecture"][run]),
                "n_layers": network.n_layers,
                "n_parameters": network.n_parameters,
                "best_epoch": arrays["best_epoch"][run],
                **settings_columns(settings["candidate"]),
            }
            weights = arrays["weights"][run, column, : network.n_parameters]
            yield ChosenNet(row, network, weights, tasks.centre_and_scale(name))
