"""A control for `common_subspace` with no net: the nearest example along its starting direction."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from biaslearn.data.tasks import Task
from biaslearn.methods.inverse_regression import directions
from biaslearn.pipeline.kinds import Config
from biaslearn.seeds import rng_at
from biaslearn.studies.paper.choosing import ChosenNet
from biaslearn.studies.paper.collect import Collected
from biaslearn.studies.paper.evaluation import Predictor, error_of
from biaslearn.studies.paper.tasks import tasks_of
from biaslearn.studies.paper.train import cells
from biaslearn.studies.paper.variants.contrasts import NEIGHBOUR
from biaslearn.training.network import Network


def with_neighbour(design: Config, nets: Collected) -> Collected:
    """Add the control's scores. Their rows have no weights in models.npz."""
    rows = list(_rows(design))
    no_net = Network(tasks_of(design).n_inputs, ()), np.zeros(0, np.float32)
    return nets._replace(
        scores=pd.concat([nets.scores, pd.DataFrame(rows)], ignore_index=True),
        models=[*nets.models, *(ChosenNet(row, *no_net) for row in rows)],
    )


def nearest_along(direction: np.ndarray, train: Task) -> Predictor:
    known = train.inputs @ direction
    return lambda inputs: train.targets[np.abs((inputs @ direction)[:, None] - known).argmin(1)]


def _rows(design: Config) -> Iterator[dict[str, Any]]:
    tasks = tasks_of(design)
    for size, n_tasks in product(design["train_sizes"], design["combination_sizes"]):
        for dataset, combination, functions in cells(tasks, n_tasks):
            train = [tasks.task(function, dataset, "train", size) for function in functions]
            found = directions(rng_at(tasks.seed, NEIGHBOUR, dataset, size, functions), train, 1)
            direction = found[1][0] if found else np.zeros(tasks.n_inputs)
            for function, examples in zip(functions, train, strict=True):
                predict = nearest_along(direction, examples)
                yield {
                    "train_size": size,
                    "combination_size": n_tasks,
                    "method": NEIGHBOUR,
                    "dataset": dataset,
                    "combination": combination,
                    "task": function,
                    "error": error_of(predict, tasks, function, dataset, "test"),
                    "validation_error": error_of(predict, tasks, function, dataset, "validation"),
                }
