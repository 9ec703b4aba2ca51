"""Training an arm's candidates and choosing among them. No test row is read here.

Under `tuned`, every arm tries equally many candidates. Those that have no weight of extra tasks to
choose spend theirs on a finer grid of the decay, or of the k-NN's penalty. Under `source` an arm
has one candidate: no decay or penalty, and every extra task weighs as much as the main one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, product
from operator import itemgetter
from typing import Any

import numpy as np

from biaslearn.algorithms.neighbours.learning import Labels, Search, learn_for_main
from biaslearn.algorithms.neighbours.model import Neighbours
from biaslearn.algorithms.similarity.trunk import SharedTrunk
from biaslearn.data.tasks import Loss, Task, TaskSet
from biaslearn.errors import InputError
from biaslearn.methods.base import Settings, Start, Trial, jnp
from biaslearn.seeds import seed_at
from biaslearn.selection import Score, choose
from biaslearn.studies.extra_tasks.systems.base import Arm
from biaslearn.training.network import Network
from biaslearn.training.runs import Schedule, Values

# Fewer runs than this are trained one at a time, since a vectorised program would be mostly idle.
_MIN_RUNS_TO_VECTORISE = 32


class _StopsApart(SharedTrunk):
    """Each task keeps the net of its own best epoch.

    It learns no private copy of the trunk, which would be most of the work with 120 tasks.
    """

    stops_tasks_apart = True

    def start(
        self, rng: np.random.Generator, network: Network, n_tasks: int, settings: Settings
    ) -> Start:
        learned, fixed = super().start(rng, network, n_tasks, settings)
        trunk = fixed["is_shared"]
        return {"shared": learned["shared"][trunk], "private": learned["private"][:, ~trunk]}, {
            "shared_decay": fixed["shared_decay"][trunk],
            "private_decay": fixed["private_decay"][:, ~trunk],
            "sparsity": fixed["sparsity"][trunk],
        }

    def weights(self, learned: Values, fixed: Values) -> Any:
        shared, private = learned["shared"], learned["private"]
        return jnp.hstack([jnp.broadcast_to(shared, (len(private), len(shared))), private])

    def common_layers(self, network: Network, fixed: Values) -> int:
        return network.n_layers - 1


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
    """One setting of an arm, trained. Its model predicts values, or the probability of class 1.

    Attributes:
        losses: each task's validation loss, where `score` is that of all that are judged.
    """

    settings: Settings
    model: Net | Knn
    score: Score
    best_epoch: float = np.nan
    capped: bool = False
    losses: Sequence[float] = ()

    def for_task(self, task: int) -> "TrainedCandidate":
        loss = self.losses[task] if np.isfinite(self.score[1]) else np.inf
        return replace(self, score=(loss, loss))


def candidates_of(
    arm: Arm, settings: Sequence[Settings], schedule: Schedule, seed: int
) -> list[list[TrainedCandidate]]:
    """The trained candidates of each judged task if they choose apart, or one list for all."""
    sample = arm.sample
    units = [(sample.train, sample.validation)]
    if arm.sharing == "alone":
        units = [([one], [other]) for one, other in zip(*units[0], strict=True)]
    if arm.learner == "knn":
        return [[fit_knn(*unit, one) for one in settings] for unit in units]
    found: list[list[TrainedCandidate]] = [[] for _ in units]
    for hidden, group in groupby(settings, itemgetter("hidden")):
        others = [{key: one[key] for key in one if key != "hidden"} for one in group]
        jobs = [
            (unit, {"hidden": hidden, **one}, seed_at(seed, index, hidden, one))
            for index, unit in enumerate(units)
            for one in others
        ]
        for position, candidate in enumerate(fit_nets(jobs, arm.sharing, schedule, arm.apart)):
            found[position // len(others)].append(candidate)
    return [[one.for_task(task) for one in found[0]] for task in arm.apart] or found


def best_of(candidates: Sequence[TrainedCandidate], section: str) -> TrainedCandidate:
    """`section` is the part of the study file to blame."""
    best = choose([one.score for one in candidates], "loss")
    if best is None:
        raise InputError(f"{section}.learning_rate: every candidate of an arm diverged; lower it")
    return candidates[best]


def source_settings(arm: Arm, source: Settings) -> list[Settings]:
    extra = len(arm.sample.names) - 1
    if arm.learner == "knn":
        settings, weight = {"penalty": 0.0}, extra / (extra + 1)
    else:
        hidden = source["hidden_alone" if arm.sharing == "alone" else "hidden"]
        settings, weight = {"hidden": hidden, "decay": 0.0}, extra
    return [settings | {"extra_weight": weight} if arm.sharing == "main" else settings]


def tuned_settings(arm: Arm, grid: Settings) -> list[Settings]:
    if arm.learner == "knn":
        return _crossed(arm, "penalty", grid["penalties"], grid["knn_extra_weights"])
    others = _crossed(arm, "decay", grid["decays"], grid["extra_weights"])
    return [{"hidden": hidden, **one} for hidden in grid["hidden"] for one in others]


def _crossed(
    arm: Arm, name: str, values: Sequence[float], extra_weights: Sequence[float]
) -> list[Settings]:
    if arm.sharing == "main":
        return [{name: v, "extra_weight": weight} for v, weight in product(values, extra_weights)]
    count, positive = len(values) * len(extra_weights), [value for value in values if value]
    finer = np.zeros(count)
    if positive:
        zeros = values.count(0)
        finer[zeros:] = np.geomspace(min(positive), max(positive), count - zeros)
    # Equal values still differ in their random start.
    return [
        {name: float(f"{value:.3g}"), "start": position} for position, value in enumerate(finer)
    ]


def fit_nets(
    jobs: Sequence[tuple[tuple[TaskSet, TaskSet], Settings, int]],
    sharing: str,
    schedule: Schedule,
    apart: Sequence[int] = (),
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
        judged = [0] if sharing == "main" else apart or range(len(train))
        validation = [
            task
            if index in judged
            else replace(task, inputs=task.inputs[:0], targets=task.targets[:0])
            for index, task in enumerate(validation)
        ]
        rows = emphasis * [len(task.targets) for task in train]
        readers = len(train) if sharing == "together" else 1
        own = {"decay": readers * settings["decay"] / rows.sum(), "emphasis": emphasis / readers}
        own["pooled"] = sharing == "pooled"
        # Backpropagation sums the outputs' errors. Adam's steps do not depend on the cost's scale.
        shares = (rows / (rows.sum() if schedule.optimiser == "adam" else rows[0])).tolist()
        stops = [len(task.targets) for task in validation]
        trials.append(Trial(train, validation, own, seed, task_weights=shares, stop_weights=stops))
    network = Network(trials[0].train[0].inputs.shape[1], (jobs[0][1]["hidden"],))
    if len(trials) < _MIN_RUNS_TO_VECTORISE:
        schedule = replace(schedule, batch_width=1)
    fits = (_StopsApart() if apart else SharedTrunk()).fit(network, trials, schedule)
    return [
        TrainedCandidate(
            settings,
            Net(network, fit.weights),
            fit.score,
            best_epoch=fit.best_epoch,
            capped=fit.status == "capped",
            losses=fit.loss.tolist(),
        )
        for (_, settings, _), fit in zip(jobs, fits, strict=True)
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
