"""Scores a model that is already chosen. Nothing else in the paper's study reads a test label."""

import numpy as np

from biaslearn.studies.paper.tasks import BooleanTasks
from biaslearn.training.network import Network


def error_on_test(
    tasks: BooleanTasks, function: str, dataset: int, network: Network, weights: np.ndarray
) -> float:
    test = tasks.task(function, dataset, "test")
    predicted = network.predict(weights, test.inputs, test.loss).argmax(axis=1)
    return float(np.mean(predicted != test.targets))
