"""biaslearn, called as the study calls it: one candidate's runs at a time."""

from dataclasses import replace

import numpy as np

from benchmarks.sample import Group
from biaslearn import methods
from biaslearn.training.runs import Schedule


def train(group: Group, schedule: Schedule) -> np.ndarray:
    method = methods.get(group.method)
    fits = [fit for runs in group.batches for fit in method.train(group.network, runs, schedule)]
    return np.array([fit.score[1] for fit in fits])


def train_in_pure_jax(group: Group, schedule: Schedule) -> np.ndarray:
    """A group's candidates all cost the same here, so the first stands for the rest."""
    first = replace(group, batches=group.batches[:1])
    return group.standing_for_all(train(first, replace(schedule, kernel="jax")))
