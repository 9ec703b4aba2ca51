"""Transfer: learn what is shared from some tasks, freeze it, and fit a new task alone."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from biaslearn.methods.base import Method, Settings, Start, Trial
from biaslearn.methods.groups import joined, restricted
from biaslearn.training.network import Network
from biaslearn.training.runs import Fit, Schedule, Values


class Transfer(Method):
    """The `source` method, with every array frozen but the one named `private`."""

    source: ClassVar[Method]
    private: ClassVar[str]
    stops_tasks_apart = True

    def candidates(self, grid: Settings, network: Network, n_tasks: int) -> Sequence[Settings]:
        return self.source.candidates(grid, network, n_tasks) if n_tasks > 1 else []

    def start(
        self, rng: np.random.Generator, network: Network, n_tasks: int, settings: Settings
    ) -> Start:
        learned, fixed = map(dict, self.source.start(rng, network, n_tasks, settings))
        return {self.private: learned.pop(self.private)}, fixed | learned

    def weights(self, learned: Values, fixed: Values) -> Any:
        return self.source.weights({**fixed, **learned}, fixed)

    def penalty(self, learned: Values, fixed: Values) -> Any:
        return self.source.penalty({**fixed, **learned}, fixed)

    def common_layers(self, network: Network, fixed: Values) -> int:
        return self.source.common_layers(network, fixed)

    def adapt(
        self, network: Network, trials: Sequence[Trial], sources: Sequence[Fit], schedule: Schedule
    ) -> list[Fit]:
        """Fit each trial's tasks under what its source run learned."""
        runs = []
        for trial, source in zip(trials, sources, strict=True):
            rng = np.random.default_rng(trial.seed)
            learned, fixed = self.start(rng, network, len(trial.train), trial.settings)
            frozen = {name: source.learned[name] for name in source.learned.keys() - learned.keys()}
            runs.append(trial.run(learned, {**fixed, **frozen}))
        return [
            replace(fit, status="diverged", score=source.score)
            if source.status == "diverged"
            else fit
            for fit, source in zip(self.train(network, runs, schedule), sources, strict=True)
        ]

    def fit(self, network: Network, trials: Sequence[Trial], schedule: Schedule) -> list[Fit]:
        """With no tasks set aside as sources, each half of the tasks is new to the other half."""
        halves = [np.arange(len(trial.train)) % 2 for trial in trials]
        fits = []
        for new in (0, 1):
            others = [restricted(t, half != new) for t, half in zip(trials, halves, strict=True)]
            sources = self.source.fit(network, others, schedule)
            fits.append(self.adapt(network, trials, sources, schedule))
        return [joined(t, pair, half) for t, half, *pair in zip(trials, halves, *fits, strict=True)]
