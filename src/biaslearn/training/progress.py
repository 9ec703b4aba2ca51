"""The small tables that either loop reads and writes for each run and task, and their meaning."""

from collections.abc import Sequence

import numpy as np

from biaslearn.training.runs import Fit, Run, Schedule

# The columns of `factors`, which training reads. The scales are factors on a task's summed loss:
# for its part in the cost, for its mean on validation, and for its mean in training.
N_FACTORS = 4
TRAIN_SCALE, VALIDATION_SCALE, MEAN_SCALE, STOP_WEIGHT = range(N_FACTORS)
# The columns of `progress`: the task's best scores, those by which it stops, and its state.
# RUNNING is 1, then 0 once it has stopped or −1 if it diverged.
N_COLUMNS = 7
ERROR, LOSS, SCORE_ERROR, SCORE_LOSS, BEST_EPOCH, EPOCH, RUNNING = range(N_COLUMNS)


def factors_of(runs: Sequence[Run], n_train: np.ndarray, n_validation: np.ndarray) -> np.ndarray:
    """[runs, tasks, N_FACTORS], from each task's counts of labelled examples."""
    weights, stop = np.full(n_train.shape, 1 / n_train.shape[1]), np.ones(n_train.shape)
    for index, run in enumerate(runs):
        if run.task_weights is not None:
            weights[index] = run.task_weights
        if run.stop_weights is not None:
            stop[index] = run.stop_weights
    stop *= n_validation > 0
    total = stop.sum(axis=1, keepdims=True)
    n_train, n_validation = np.maximum(n_train, 1), np.maximum(n_validation, 1)
    per_example = [weights / n_train, 1 / n_validation, 1 / n_train]
    return np.stack([*per_example, stop / np.where(total, total, 1)], axis=2).astype(np.float32)


def fits_of(
    weights: np.ndarray,
    learned: Sequence[dict[str, np.ndarray]],
    progress: np.ndarray,
    factors: np.ndarray,
    schedule: Schedule,
) -> list[Fit]:
    """The finished runs. Each argument has a first axis over them."""
    columns = np.ascontiguousarray(np.moveaxis(progress, 2, 0), np.float64)
    error, loss = columns[ERROR], columns[LOSS]
    best_epochs, epochs = columns[[BEST_EPOCH, EPOCH]].max(axis=2).astype(int).tolist()
    diverged = columns[RUNNING].min(axis=1) < 0
    shares = factors[..., STOP_WEIGHT]
    counted = np.where(shares > 0, columns[[ERROR, LOSS]], 0)
    scores = np.where(diverged, np.inf, (counted * shares).sum(axis=2)).T.tolist()

    def status(run: int) -> str:
        if diverged[run]:
            return "diverged"
        return "stopped" if epochs[run] - best_epochs[run] >= schedule.patience else "capped"

    return [
        Fit(
            weights=weights[run],
            learned=learned[run],
            error=error[run],
            loss=loss[run],
            score=tuple(scores[run]),
            best_epoch=best_epochs[run],
            epochs=epochs[run],
            status=status(run),
        )
        for run in range(len(weights))
    ]
