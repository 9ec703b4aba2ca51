"""Shared layers, or internal representations (Baxter; Caruana): the first l layers are common."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from biaslearn.methods.base import Method, Settings, Start, jnp
from biaslearn.methods.table_grid import TableGrid
from biaslearn.training.network import Network
from biaslearn.training.runs import Values


class SharedLayers(Method):
    name = "shared_layers"
    summary = "nets that share their first layers"
    table_grid = TableGrid(needs_hidden=True, job="sharing")

    def candidates(self, grid: Settings, network: Network, n_tasks: int) -> Sequence[Settings]:
        return [{"layers_shared": count} for count in range(1, network.n_layers + 1)]

    def is_shared(self, network: Network, settings: Settings) -> np.ndarray:
        return network.layer_of < settings["layers_shared"]

    def start(
        self, rng: np.random.Generator, network: Network, n_tasks: int, settings: Settings
    ) -> Start:
        private = network.random_weights(rng, n_tasks)
        # A mask in place of a cut lets one compiled program serve every l.
        learned = {"shared": network.random_weights(rng), "private": private}
        return learned, {"is_shared": self.is_shared(network, settings)}

    def weights(self, learned: Values, fixed: Values) -> Any:
        return jnp.where(fixed["is_shared"][None], learned["shared"][None], learned["private"])

    def common_layers(self, network: Network, fixed: Values) -> int:
        return int(network.layer_of[fixed["is_shared"] == 0].min(initial=network.n_layers))
