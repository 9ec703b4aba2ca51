"""One pooled net: everything is shared, P_i = shared."""

from typing import Any

import numpy as np

from biaslearn.methods.base import Method, Settings, Start, TableGrid
from biaslearn.training.network import Network
from biaslearn.training.runs import Values


class Pooled(Method):
    name = "pooled"
    summary = "one net for all tasks, which is not told the task"
    table_grid = TableGrid(private=0, job="nets")

    def start(
        self, rng: np.random.Generator, network: Network, n_tasks: int, settings: Settings
    ) -> Start:
        return {"shared": network.random_weights(rng)}, {"every_task": np.ones((n_tasks, 1))}

    def weights(self, learned: Values, fixed: Values) -> Any:
        return fixed["every_task"] * learned["shared"][None]

    def common_layers(self, network: Network, fixed: Values) -> int:
        return network.n_layers
