"""Shared layers, or internal representations (Baxter; Caruana): the first l layers are common."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from biaslearn.methods.base import Method, Settings, Start, TableGrid, jnp
from biaslearn.training.network import Network
from biaslearn.training.runs import Values


class SharedLayers(Method):
    """The usual base for a method that changes only the `objective` or how gradients `combine`.

    It learns `shared` [n_parameters] and `private` [tasks, n_parameters]. The fixed `is_shared`
    says which of the two gives each weight.

    >>> SharedLayers().candidates({}, Network(4, (3,)), n_tasks=2)
    [{'layers_shared': 1}, {'layers_shared': 2}]
    """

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
