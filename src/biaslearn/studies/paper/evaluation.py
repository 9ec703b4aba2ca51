"""Scores a model that is already chosen. Nothing else in the paper's design reads a test label."""

from collections.abc import Callable

import numpy as np

from biaslearn.families.examples import Subset
from biaslearn.studies.paper.tasks import StudyTasks
from biaslearn.training.network import Network

# From inputs to classes, or to a regression's standardised values.
Predictor = Callable[[np.ndarray], np.ndarray]


def error_on_test(
    tasks: StudyTasks, name: str, dataset: int, network: Network, weights: np.ndarray
) -> float:
    def predict(inputs: np.ndarray) -> np.ndarray:
        predicted = network.predict(weights, inputs, tasks.loss)
        return predicted if tasks.is_regression else predicted.argmax(axis=1)

    return error_of(predict, tasks, name, dataset, "test")


def error_of(
    predict: Predictor, tasks: StudyTasks, name: str, dataset: int, subset: Subset
) -> float:
    """The share of wrong classes, or the mean squared error in the labels' own units."""
    task = tasks.task(name, dataset, subset)
    labelled = ~np.isnan(task.targets)
    predicted, labels = predict(task.inputs)[labelled], task.targets[labelled]
    if tasks.is_regression:
        return float(np.mean((predicted - labels) ** 2)) * tasks.centre_and_scale(name)[1] ** 2
    return float(np.mean(predicted != labels))
