"""Trains a net only to see how tasks share its hidden units."""

from dataclasses import dataclass

import numpy as np

from biaslearn.algorithms.similarity.measures import unit_similarity
from biaslearn.algorithms.similarity.trunk import SharedTrunk
from biaslearn.data.tasks import TaskSet
from biaslearn.methods.base import Trial
from biaslearn.seeds import seed_at
from biaslearn.training.network import Network
from biaslearn.training.runs import Fit, Schedule

STARTS = 3
# Without sparsity, units in their linear range mix the inputs of unrelated tasks at no cost.
_DECAY, _OUTPUT_DECAY, _SPARSITY = 0.1, 0.3, 0.2
# The penalties shrink as the rows grow. Beyond this many they would be too weak to separate units.
_MAX_ROWS = 150


@dataclass(frozen=True, eq=False)
class LearnedSimilarity:
    """What nets from several random starts say of the tasks.

    Attributes:
        similarity: the mean over the starts, [tasks, tasks].
        agreement: the mean correlation between two starts' similarities; NaN under three tasks.
    """

    similarity: np.ndarray
    agreement: float
    fits: list[Fit]


def learn_similarity(
    network: Network, train: TaskSet, validation: TaskSet, epochs: int, seed: int
) -> LearnedSimilarity | None:
    """Train for all `epochs`, since hidden units go on specialising after the error stops falling.

    Inputs and real targets are standardised. None if no start could be trained.
    """
    n_tasks = len(train)
    rows = np.mean([np.count_nonzero(~np.isnan(task.targets)) for task in train])
    # The noise in a shared weight's gradient is of this order.
    noise = 1 / np.sqrt(np.clip(rows, 1, _MAX_ROWS) * n_tasks)
    emphasis = np.full(n_tasks, _OUTPUT_DECAY / _DECAY / np.sqrt(n_tasks))
    settings = {"decay": _DECAY * noise, "sparsity": _SPARSITY * noise, "emphasis": emphasis}
    trials = [Trial(train, validation, settings, seed_at(seed, start)) for start in range(STARTS)]
    schedule = Schedule(
        0.05,
        max_epochs=epochs,
        patience=epochs,
        check_every=epochs,
        criterion="loss",
        batch_width=1,
    )
    fits = [fit for fit in SharedTrunk().fit(network, trials, schedule) if fit.status != "diverged"]
    if not fits:
        return None
    inputs = np.concatenate(list({id(task.inputs): task.inputs for task in train}.values()))
    found = np.array([unit_similarity(network, fit.weights, inputs) for fit in fits])
    pairs, agreement = found[:, *np.triu_indices(n_tasks, 1)], np.nan
    if len(fits) > 1 and np.ptp(pairs, axis=1).min() > 0:
        agreement = np.corrcoef(pairs)[np.triu_indices(len(fits), 1)].mean()
    return LearnedSimilarity(found.mean(axis=0), float(agreement), fits)
