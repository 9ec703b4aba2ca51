"""From examples to the training loop and back, for `compare` and for the estimators."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from biaslearn.data.tasks import Task
from biaslearn.tabular.examples import Examples, Layout
from biaslearn.tabular.learners.target_scaling import standardised
from biaslearn.tabular.models import loss_of, outputs_of, padded
from biaslearn.training.network import Network
from biaslearn.training.runs import Schedule

LEARNING_RATE = 0.03


def network_for(layout: Layout, n_inputs: int, hidden: Sequence[int]) -> Network:
    return Network(n_inputs, tuple(hidden), outputs_of(layout.classes))


def task_set(examples: Examples, n_inputs: int, shift: np.ndarray, scale: np.ndarray) -> list[Task]:
    """Tasks that label most rows share one array of inputs, with NaN for the labels they lack."""
    inputs, targets = padded(examples.inputs, n_inputs), standardised(examples, shift, scale)
    tasks = []
    for span, classes in zip(examples.spans, examples.layout.classes, strict=True):
        rows, weights = examples.row[span], examples.weights_at(span)
        if weights is not None and len(weights):
            weights = weights / weights.mean()
        loss, n_classes = loss_of(classes), max(classes, 2)
        if examples.layout.wide and len(rows) >= 0.75 * len(inputs):
            labels = np.full(len(inputs), np.nan)
            labels[rows] = targets[span]
            if weights is not None:
                weights = np.bincount(rows, weights, len(inputs))
            tasks.append(Task(inputs, labels, loss, n_classes, weights))
        else:
            tasks.append(Task(inputs[rows], targets[span], loss, n_classes, weights))
    return tasks


def example_weights(train: Examples, extra_weight: float = 1.0) -> np.ndarray:
    """How many examples each task's mean loss stands for in the cost.

    The extra tasks of a wide table together weigh `extra_weight` times the main one; each extra
    row of a long table weighs that many of the main task's rows.
    """
    weights, main = train.mass.copy(), train.layout.main
    if main is not None:
        weights *= extra_weight / (max(train.layout.n_tasks - 1, 1) if train.layout.wide else 1)
        weights[main] = train.mass[main]
    return weights


def stop_weights(validation: Examples, scale: np.ndarray) -> np.ndarray:
    """Each task's share in the decision to stop, which follows its share in the score."""
    layout = validation.layout
    weights = np.zeros(layout.n_tasks)
    shares = np.ones(layout.n_tasks) if layout.equal_tasks else validation.mass * scale**2
    weights[layout.judged] = shares[layout.judged]
    return weights


def stopping_early(max_epochs: int, weight_decay: float) -> Schedule:
    return Schedule(
        learning_rate=LEARNING_RATE,
        max_epochs=max_epochs,
        patience=max(30, max_epochs // 8),
        check_every=5,
        criterion="loss",
        weight_decay=weight_decay,
        batch_width=1,
    )


def running_for(epochs: int, weight_decay: float) -> Schedule:
    """Train for just this long. The one check is at the end, so validation labels have no say."""
    return replace(stopping_early(epochs, weight_decay), patience=epochs, check_every=epochs)
