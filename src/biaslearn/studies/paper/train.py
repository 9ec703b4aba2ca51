"""Trains one batch of the paper's design. It sees training and validation examples only.

A stored batch has one row for each run, in the order of `cells`: `architecture`, `status`,
`best_epoch` and `epochs`; `error` and `mse` on validation for each task; and `weights` for each
task, padded with zeros to the batch's largest network.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from biaslearn import methods
from biaslearn.files import Arrays
from biaslearn.methods.base import Trial
from biaslearn.seeds import seed_at
from biaslearn.selection import choose
from biaslearn.studies.paper.tasks import StudyTasks, n_inputs_in, tasks_of, tasks_to_train
from biaslearn.training.network import Network
from biaslearn.training.paths import schedule_of
from biaslearn.training.runs import Fit

# A data set, a combination's number and the names of its tasks.
Cell = tuple[int, int, list[str]]
_RESERVED = {
    *("train_size", "combination_size", "method", "dataset", "combination", "task", "error"),
    *("validation_error", "validation_mse", "architecture", "n_layers", "n_parameters"),
    *("best_epoch", "epochs", "status", "seed", "part"),
}


def cells(tasks: StudyTasks, n_tasks: int) -> list[Cell]:
    groups = tasks.combinations(n_tasks) if n_tasks > 1 else [[name] for name in tasks.names]
    return [
        (dataset, number, names)
        for dataset in range(1, tasks.sampling.n_datasets + 1)
        for number, names in enumerate(groups, start=1)
    ]


def architecture_name(hidden: Sequence[int]) -> str:
    return "-".join(map(str, hidden)) or "none"


def network_options(source: Mapping[str, Any]) -> dict[str, Any]:
    """The activation and the start's scale in a config or in a batch's settings.

    Defaults are left out, so that a study from before these keys has the settings that it had.
    """
    return {
        key: kind(source[key])
        for key, kind in (("activation", str), ("start_scale", float))
        if source.get(key, getattr(Network, key)) != getattr(Network, key)
    }


def network_of(settings: Mapping[str, Any], hidden: Sequence[int]) -> Network:
    """A batch's network with these hidden layers."""
    return Network(n_inputs_in(settings), tuple(hidden), **network_options(settings))


def network_named(settings: Mapping[str, Any], name: str) -> Network:
    return network_of(settings, [] if name == "none" else [int(n) for n in name.split("-")])


def trained_network(settings: Mapping[str, Any], base: Network) -> Network:
    """What the batch's method makes of one of the study's architectures."""
    method = methods.get(settings["method"])
    return method.network(base, settings.get("n_tasks", 1), settings["candidate"])


def row_apart(tasks: StudyTasks, dataset: int, name: str) -> int:
    """The row of a task in a batch that trains each task apart."""
    return (dataset - 1) * len(tasks.names) + tasks.position[name]


def mean_scores(stored: Arrays) -> np.ndarray:
    """Each run's validation error and MSE over its tasks, [runs, 2]; infinite if it diverged."""
    scores = np.stack([stored["error"].mean(axis=1), stored["mse"].mean(axis=1)], axis=1)
    return np.where((stored["status"] == "diverged")[:, None], np.inf, scores)


class SeparateNets:
    """The stored results of separate training, as a start for another method."""

    def __init__(self, settings: Mapping[str, Any], batches: Sequence[Arrays]) -> None:
        self._settings, self._tasks = settings, tasks_of(settings["tasks"])
        restarts = defaultdict(list)
        for stored in batches:
            restarts[str(stored["architecture"][0])].append(stored)
        self._by_architecture = {
            name: (np.stack([mean_scores(s) for s in group], axis=1), group)
            for name, group in restarts.items()
        }

    def best_for(self, dataset: int, names: Sequence[str]) -> tuple[Network, np.ndarray]:
        """The architecture with the best mean validation score on these tasks, and its nets."""
        rows = [row_apart(self._tasks, dataset, name) for name in names]
        means, nets = [], []
        for scores, restarts in self._by_architecture.values():
            best = [choose(scores[row].tolist()) or 0 for row in rows]
            means.append(scores[rows, best].mean(axis=0).tolist())
            nets.append([restarts[b]["weights"][row, 0] for row, b in zip(rows, best, strict=True)])
        index = choose(means) or 0
        network = network_named(self._settings, list(self._by_architecture)[index])
        return network, np.array(nets[index])


def trial_for(
    settings: Mapping[str, Any],
    cell: Cell,
    start: np.ndarray | None = None,
    config: Mapping[str, Any] | None = None,
) -> Trial:
    tasks, (dataset, _, names) = tasks_to_train(settings, config), cell
    size, candidate = settings["train_size"], settings["candidate"]
    # A seed that does not depend on the task gives every task the same start.
    coordinates = (tasks.seed, dataset, size, None if settings.get("same_start") else names)
    return Trial(
        [tasks.task(name, dataset, "train", size) for name in names],
        [tasks.task(name, dataset, "validation") for name in names],
        candidate,
        seed_at(*coordinates, settings["method"], settings["hidden"], candidate),
        start,
    )


def train_batch(
    settings: Mapping[str, Any], needs: Sequence[Arrays], config: Mapping[str, Any] | None = None
) -> Arrays:
    tasks, method = tasks_to_train(settings, config), methods.get(settings["method"])
    separate = SeparateNets(settings, needs)
    trials: dict[Network, dict[int, Trial]] = defaultdict(dict)
    for row, cell in enumerate(cells(tasks, settings["n_tasks"])):
        if method.starts_from_separate:
            network, start = separate.best_for(cell[0], cell[2])
        else:
            network, start = network_of(settings, settings["hidden"]), None
        trials[network][row] = trial_for(settings, cell, start, config)

    results: dict[int, tuple[Network, Fit]] = {}
    for base, group in trials.items():
        network = trained_network(settings, base)
        found = method.fit(network, list(group.values()), schedule_of(settings["schedule"]))
        results |= {row: (base, fit) for row, fit in zip(group, found, strict=True)}
    networks, fits = zip(*(results[row] for row in sorted(results)), strict=True)
    return _stored(networks, fits) | _validation_scores(tasks, settings["n_tasks"], fits)


def _stored(networks: Sequence[Network], fits: Sequence[Fit]) -> Arrays:
    size = max(fit.weights.shape[1] for fit in fits)
    weights = np.zeros((len(fits), len(fits[0].weights), size), np.float32)
    for row, fit in enumerate(fits):
        weights[row, :, : fit.weights.shape[1]] = fit.weights
    return {
        "architecture": np.array([architecture_name(network.hidden) for network in networks]),
        "status": np.array([fit.status for fit in fits]),
        "best_epoch": np.array([fit.best_epoch for fit in fits]),
        "epochs": np.array([fit.epochs for fit in fits]),
        "weights": weights,
    }


def _validation_scores(tasks: StudyTasks, n_tasks: int, fits: Sequence[Fit]) -> Arrays:
    """`error` and `mse`, each [runs, tasks]. For a regression both are the MSE in its own units."""
    error, mse = np.array([fit.error for fit in fits]), np.array([fit.loss for fit in fits])
    runs = [[(name, dataset) for name in names] for dataset, _, names in cells(tasks, n_tasks)]
    if tasks.is_regression:
        scales = np.array([[tasks.centre_and_scale(name)[1] for name, _ in run] for run in runs])
        return dict.fromkeys(["error", "mse"], mse * scales**2)
    labels = np.array([[tasks.task(*task, "validation").targets for task in run] for run in runs])
    counts = np.sum(~np.isnan(labels), axis=-1).astype(error.dtype)
    # Rounding to whole counts makes equal errors tie when candidates are compared.
    return {"error": np.rint(error * counts) / counts, "mse": mse}


def settings_columns(candidate: Mapping[str, Any]) -> dict[str, Any]:
    """A candidate's settings, under names that cannot be taken for a study's own columns."""
    return {
        f"setting_{key}" if key in _RESERVED else key: str(value)
        if isinstance(value, list | tuple | dict)
        else value
        for key, value in candidate.items()
    }


def run_scores(settings: Mapping[str, Any], arrays: Arrays) -> dict[str, Any]:
    """A batch as columns, with a row for each run and task."""
    n_tasks = settings["n_tasks"]
    datasets, combinations, names = zip(*cells(tasks_of(settings["tasks"]), n_tasks), strict=True)
    of_runs = ("architecture", "status", "best_epoch", "epochs")
    diverged = (arrays["status"] == "diverged")[:, None]
    return {
        "train_size": settings["train_size"],
        "combination_size": n_tasks,
        "method": settings["method"],
        "dataset": np.repeat(datasets, n_tasks),
        "combination": np.repeat(combinations, n_tasks),
        "task": np.ravel(names),
        **settings_columns(settings["candidate"]),
        **{name: arrays[name].repeat(n_tasks) for name in of_runs},
        "validation_error": np.where(diverged, np.nan, arrays["error"]).ravel(),
        "validation_mse": np.where(diverged, np.nan, arrays["mse"]).ravel(),
    }
