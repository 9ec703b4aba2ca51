"""Reptile (Nichol, Achiam and Schulman, 2018): the tasks share only a learned start.

In each round every task takes a few steps from the start, which then moves towards the mean of
where they ended, by a share that falls from 1 to 0 over the rounds. At last each task trains
alone from that start, and stops early on its own.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from biaslearn import Fit, Method, Network, Run, Schedule, TableGrid, Trial

_COUNT = {"type": "integer", "minimum": 1}


class Reptile(Method):
    name = "reptile"
    summary = "a net for each task, trained from a start that all tasks have learned"
    table_grid = TableGrid(
        lambda examples, tasks, quick: {"rounds": 20 if quick else 60}, private=1
    )
    grid: ClassVar[Mapping[str, Any]] = {"inner_steps": [5, 20], "rounds": 200}
    grid_schema: ClassVar[Mapping[str, Any]] = {
        "inner_steps": {"type": "array", "minItems": 1, "items": _COUNT},
        "rounds": _COUNT,
    }
    stops_tasks_apart = True

    def candidates(self, grid: Mapping, network: Network, n_tasks: int) -> Sequence[Mapping]:
        return [{"inner_steps": steps, "rounds": grid["rounds"]} for steps in grid["inner_steps"]]

    def start(
        self, rng: np.random.Generator, network: Network, n_tasks: int, settings: Mapping
    ) -> tuple[Mapping, Mapping]:
        return {"private": np.tile(network.random_weights(rng), (n_tasks, 1))}, {}

    def weights(self, learned: Mapping, fixed: Mapping) -> Any:
        return learned["private"]

    def fit(self, network: Network, trials: Sequence[Trial], schedule: Schedule) -> list[Fit]:
        alike = defaultdict(list)
        starts: dict[Trial, np.ndarray] = {}
        for trial in trials:
            alike[trial.settings["inner_steps"], trial.settings["rounds"]].append(trial)
        for (steps, rounds), group in alike.items():
            inner = replace(schedule, max_epochs=steps, patience=steps, check_every=steps)
            starts.update(zip(group, self.learn_starts(network, group, inner, rounds), strict=True))
        runs = [trial.run({"private": starts[trial]}, {}) for trial in trials]
        return self.train(network, runs, schedule)

    def learn_starts(
        self, network: Network, trials: Sequence[Trial], inner: Schedule, rounds: int
    ) -> list[np.ndarray]:
        """Each start, [tasks, n_parameters] with equal rows. No validation example is read."""
        runs = []
        for trial in trials:
            rng = np.random.default_rng(trial.seed)
            learned, fixed = self.start(rng, network, len(trial.train), trial.settings)
            runs.append(Run(trial.train, trial.train, learned, fixed, trial.task_weights))
        starts = [run.learned["private"] for run in runs]
        for done in range(rounds):
            for start, run, fit in zip(starts, runs, self.train(network, runs, inner), strict=True):
                ends = np.average(fit.weights, axis=0, weights=run.task_weights)
                start += (
                    np.nan if fit.status == "diverged" else (1 - done / rounds) * (ends - start)
                )
        return starts
