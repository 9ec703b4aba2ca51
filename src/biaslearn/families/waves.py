"""The example of a regression family. It uses the public interface alone, as a plug-in would."""

from typing import NamedTuple

import numpy as np

from biaslearn.families.base import TaskFamily

_N_FEATURES = 8
_NOISE = 0.1


class Wave(NamedTuple):
    direction: np.ndarray
    amplitude: float
    frequency: float
    phase: float


class Waves(TaskFamily):
    """Noisy sine waves. All run along one direction of the inputs, which the tasks must find."""

    name = "waves"
    kind = "regression"

    def tasks(self, rng: np.random.Generator, n: int) -> list[Wave]:
        direction = rng.normal(size=_N_FEATURES)
        direction /= np.linalg.norm(direction)
        return [
            Wave(direction, rng.uniform(0.5, 1.5), rng.uniform(1, 2), rng.uniform(0, 2 * np.pi))
            for _ in range(n)
        ]

    def inputs(self, rng: np.random.Generator, n: int) -> np.ndarray:
        return rng.normal(size=(n, _N_FEATURES))

    def labels(self, task: Wave, inputs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        angles = task.frequency * (inputs @ task.direction) + task.phase
        return task.amplitude * np.sin(angles) + rng.normal(0, _NOISE, len(inputs))
