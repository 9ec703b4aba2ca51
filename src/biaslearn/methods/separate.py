"""Separate training: nothing is shared, P_i = private_i."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from biaslearn.methods.base import Method, Settings, Start, TableGrid
from biaslearn.training.network import Network
from biaslearn.training.runs import Values


class Separate(Method):
    name = "separate"
    summary = "a net for each task"
    table_grid = TableGrid(private=1, job="nets")
    grid: ClassVar[Mapping[str, Any]] = {"restarts": 1}
    grid_schema: ClassVar[Mapping[str, Any]] = {"restarts": {"type": "integer", "minimum": 1}}
    trains_apart = True

    def candidates(self, grid: Settings, network: Network, n_tasks: int) -> Sequence[Settings]:
        # A restart differs only in its seed, which is drawn from the settings.
        return [{"restart": restart} for restart in range(grid["restarts"])]

    def start(
        self, rng: np.random.Generator, network: Network, n_tasks: int, settings: Settings
    ) -> Start:
        return {"private": network.random_weights(rng, n_tasks)}, {}

    def weights(self, learned: Values, fixed: Values) -> Any:
        return learned["private"]
