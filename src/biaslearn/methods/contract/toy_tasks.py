"""Easy, related tasks of every kind that `compare` makes, for checking a method."""

import numpy as np

from biaslearn.data.tasks import Loss, Task, TaskSet
from biaslearn.training.network import Network

N_INPUTS, N_OUTPUTS = 5, 3
_LOSSES = (*Loss, Loss.SOFTMAX, Loss.SQUARED)
N_TASKS = len(_LOSSES)


def toy_tasks(
    seed: int, unlabelled_value: float = 0.0, contrary_validation: bool = False
) -> tuple[TaskSet, TaskSet]:
    """Training and validation tasks of unequal sizes, whose first two rows have no label.

    The arrays are read-only, since a study gives the same ones to every candidate.
    """
    rng = np.random.default_rng(seed)

    def task(loss: Loss, rows: int, sign: int) -> Task:
        inputs = rng.normal(size=(rows, N_INPUTS)).astype(np.float32)
        signal = sign * (inputs[:, 0] + 0.3 * inputs[:, 1])
        by_loss = {Loss.SQUARED: signal, Loss.SOFTMAX: np.digitize(-signal, [-0.4, 0.4])}
        targets = by_loss.get(loss, signal > 0).astype(np.float32)
        inputs[:2], targets[:2] = unlabelled_value, np.nan
        inputs.flags.writeable = targets.flags.writeable = False
        return Task(inputs, targets, loss, N_OUTPUTS if loss == Loss.SOFTMAX else 2)

    train = [task(loss, 24 + 5 * index, 1) for index, loss in enumerate(_LOSSES)]
    return train, [task(loss, 100, -1 if contrary_validation else 1) for loss in _LOSSES]


def scores_of(network: Network, weights: np.ndarray, tasks: TaskSet) -> np.ndarray:
    """Each task's error and loss as the training loop defines them, [2, tasks], in NumPy."""
    scores = []
    for own, task in zip(weights, tasks, strict=True):
        labelled = ~np.isnan(task.targets)
        targets = task.targets[labelled]
        predicted = network.predict(own, task.inputs[labelled], task.loss, task.n_classes)
        if task.loss == Loss.SQUARED:
            scores.append([np.mean((predicted - targets) ** 2)] * 2)
            continue
        right = predicted[np.arange(len(targets)), targets.astype(int)]
        losses = (1 - right) ** 2 if task.loss == Loss.SIGMOID_SQUARED else -np.log(right)
        scores.append([np.mean(predicted.argmax(axis=1) != targets), losses.mean()])
    return np.transpose(scores)
