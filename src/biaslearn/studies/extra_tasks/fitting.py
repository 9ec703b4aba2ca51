"""Training an arm's candidates and choosing among them. No test row is read here.

Every arm tries equally many candidates. Those that have no weight of extra tasks to choose spend
theirs on a finer grid of the decay, or of the k-NN's penalty.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from biaslearn.algorithms.neighbours.learning import Labels, Search, learn_for_main
from biaslearn.algorithms.neighbours.model import Neighbours
from biaslearn.algorithms.similarity.trunk import SharedTrunk
from biaslearn.data.tasks import Loss, Task, TaskSet
from biaslearn.errors import InputError
from biaslearn.methods.base import Settings, Trial
from biaslearn.seeds import seed_at
from biaslearn.selection import Score, choose
from biaslearn.studies.extra_tasks.systems.base import Arm
from biaslearn.training.network import Network
from biaslearn.training.runs import Schedule

# With fewer runs than this, most lanes of a vectorised program would stand idle.
_MIN_RUNS_TO_VECTORISE = 32


@dataclass(frozen=True, eq=False)
class Net:
    network: Network
    weights: np.ndarray

    def predict(self, task: Task, index: int) -> np.ndarray:
        found = self.network.predict(self.weights[index], task.inputs, task.loss)
        return found if task.loss == Loss.SQUARED else found[:, 1]


@dataclass(frozen=True, eq=False)
class Knn:
    neighbours: Neighbours

    def predict(self, task: Task, index: int) -> np.ndarray:
        return self.neighbours.predict(task.inputs, index)[:, -1]


@dataclass(frozen=True, eq=False)
class TrainedCandidate:
    """One setting of an arm, trained. Its model predicts values, or the probability of class 1."""

    settings: Settings
    model: Net | Knn
    score: Score
    best_epoch: float = np.nan
    capped: bool = False


def candidates_of(
    arm: Arm, grid: Settings, schedule: Schedule, seed: int
) -> list[list[TrainedCandidate]]:
    """The trained candidates of each task if they learn alone, and else one list for all."""
    sample = arm.sample
    units = [(sample.train, sample.validation)]
    if arm.sharing == "alone":
        units = [([one], [other]) for one, other in zip(*units[0], strict=True)]
    if arm.learner == "knn":
        settings = _settings(arm, "penalty", grid["penalties"], grid["knn_extra_weights"])
        return [[fit_knn(*unit, one) for one in settings] for unit in units]
    settings = _settings(arm, "decay", grid["decays"], grid["extra_weights"])
    found: list[list[TrainedCandidate]] = [[] for _ in units]
    for hidden in grid["hidden"]:
        jobs = [
            (unit, {"hidden": hidden, **one}, seed_at(seed, index, hidden, one))
            for index, unit in enumerate(units)
            for one in settings
        ]
        for position, candidate in enumerate(fit_nets(jobs, arm.sharing, schedule)):
            found[position // len(settings)].append(candidate)
    return found


def best_of(candidates: Sequence[TrainedCandidate]) -> TrainedCandidate:
    best = choose([one.score for one in candidates], "loss")
    if best is None:
        raise InputError("training.learning_rate: every candidate of an arm diverged; lower it")
    return candidates[best]


def _settings(
    arm: Arm, name: str, values: Sequence[float], extra_weights: Sequence[float]
) -> list[Settings]:
    if arm.sharing == "main":
        return [{name: v, "extra_weight": weight} for v, weight in product(values, extra_weights)]
    finer = np.geomspace(min(values), max(values), len(values) * len(extra_weights))
    # Equal values still differ in their random start.
    return [
        {name: float(f"{value:.3g}"), "start": position} for position, value in enumerate(finer)
    ]


def fit_nets(
    jobs: Sequence[tuple[tuple[TaskSet, TaskSet], Settings, int]], sharing: str, schedule: Schedule
) -> list[TrainedCandidate]:
    """Train nets of one width, each job being its tasks, its settings and its seed.

    The cost is each row's loss, summed, plus `decay` times the squared weights. The extra tasks
    together weigh `extra_weight` times what they would if they were one task. Where all tasks are
    judged, the trunk's weights count once for each, as they would in separate nets.
    """
    trials = []
    for (train, validation), settings, seed in jobs:
        emphasis = np.ones(len(train))
        if sharing == "main":
            emphasis[1:] = settings["extra_weight"] / max(len(train) - 1, 1)
            unread = [replace(t, inputs=t.inputs[:0], targets=t.targets[:0]) for t in validation]
            validation = [validation[0], *unread[1:]]
        rows = emphasis * [len(task.targets) for task in train]
        readers = len(train) if sharing == "together" else 1
        own = {"decay": readers * settings["decay"] / rows.sum(), "emphasis": emphasis / readers}
        own["pooled"] = sharing == "pooled"
        shares, stops = (rows / rows.sum()).tolist(), [len(task.targets) for task in validation]
        trials.append(Trial(train, validation, own, seed, task_weights=shares, stop_weights=stops))
    network = Network(trials[0].train[0].inputs.shape[1], (jobs[0][1]["hidden"],))
    if len(trials) < _MIN_RUNS_TO_VECTORISE:
        schedule = replace(schedule, batch_width=1)
    return [
        TrainedCandidate(
            settings, Net(network, fit.weights), fit.score, fit.best_epoch, fit.status == "capped"
        )
        for (_, settings, _), fit in zip(
            jobs, SharedTrunk().fit(network, trials, schedule), strict=True
        )
    ]


def fit_knn(train: TaskSet, validation: TaskSet, settings: Settings) -> TrainedCandidate:
    """The tasks share their inputs, and the first is the main one."""
    classes = [0 if task.loss == Loss.SQUARED else 2 for task in train]
    inputs = train[0].inputs.astype(np.float32)
    labels = Labels.of_columns(classes, inputs, [task.targets for task in train])
    search = Search(settings["penalty"])
    model = Knn(learn_for_main(labels, 0, settings.get("extra_weight", 0.0), search)[0])
    error = float(np.mean((model.predict(validation[0], 0) - validation[0].targets) ** 2))
    return TrainedCandidate(settings, model, (error, error))
