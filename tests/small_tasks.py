"""Small related tasks, and the training cost written out in NumPy, for the tests of training."""

from dataclasses import replace

import numpy as np
import pytest

from biaslearn.data.tasks import Loss, Task
from biaslearn.methods.base import Trial
from biaslearn.training.network import Network
from biaslearn.training.paths import extension, instruction_set
from biaslearn.training.runs import Schedule

NETWORK = Network(4, (3, 2))
needs_kernel = pytest.mark.skipif(not instruction_set(), reason="the fused kernel is not built")
KERNELS = [pytest.param("fused", marks=needs_kernel), "jax"]
INSTRUCTION_SETS = extension().instruction_sets() if instruction_set() else ()


def task_set(seed, rows, n_tasks=3):
    inputs = np.random.default_rng(seed).normal(size=(rows, NETWORK.n_inputs)).astype(np.float32)
    sums = inputs.sum(axis=1)
    return [Task(inputs, (sums > 0.7 * index - 0.7).astype(float)) for index in range(n_tasks)]


def trial(settings, seed=0, **more):
    return Trial(task_set(seed, 30), task_set(seed + 100, 40), settings, seed, **more)


def without_examples(tasks):
    return [replace(task, inputs=task.inputs[:0], targets=task.targets[:0]) for task in tasks]


def gradient_in_training(method, network, run, kernel="fused"):
    """What the optimiser is given, read from one long step of plain gradient descent."""
    step = 1024
    if not method.stops_tasks_apart:  # so that no loss after such a step can overflow
        run = replace(run, validation=without_examples(run.train))
    schedule = Schedule(step, 1, 1, 1, kernel=kernel, optimiser="momentum", batch_width=1)
    [fit] = method.train(network, [run], schedule)
    return {name: (np.float32(run.learned[name]) - new) / step for name, new in fit.learned.items()}


def example_scores(network, weights, task):
    """The error and the loss of each labelled example, in float64."""
    labelled = ~np.isnan(task.targets)
    inputs, targets = task.inputs[labelled], task.targets[labelled]
    if task.loss == Loss.SQUARED:
        squares = (network.predict(weights, inputs, task.loss) - targets) ** 2
        return squares, squares
    chances = network.predict(weights, inputs, task.loss, task.n_classes)
    wrong = chances.argmax(axis=1) != targets
    if task.loss == Loss.SIGMOID_SQUARED:
        return wrong, (chances[:, 1] - targets) ** 2
    return wrong, -np.log(chances[np.arange(len(targets)), targets.astype(int)])


def mean_loss(network, weights, tasks):
    pairs = zip(weights, tasks, strict=True)
    return np.mean([example_scores(network, row, task)[1].mean() for row, task in pairs])


def finite_differences(function, values, step=1e-6):
    values = np.array(values, np.float64)
    slopes = np.zeros_like(values)
    for index in np.ndindex(values.shape):
        nudge = np.zeros_like(values)
        nudge[index] = step
        slopes[index] = (function(values + nudge) - function(values - nudge)) / (2 * step)
    return slopes
