"""PCGrad (Yu et al., 2020): shared layers, where no task's gradient may undo another's.

Each task's gradient by the shared weights meets the other tasks' in a random order. Where it
points against one, it loses its component along that one.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np

from biaslearn import Network, SharedLayers, TableGrid

# The epochs take turns through this many random orders of the tasks.
_N_ORDERS = 128
# The work grows with the cube of the number of tasks.
_MAX_TASKS = 200


class PCGrad(SharedLayers):
    name = "pcgrad"
    summary = "nets that share their first layers, with conflicting gradients projected away"
    table_grid = TableGrid(needs_hidden=True)

    def candidates(self, grid: Mapping, network: Network, n_tasks: int) -> Sequence[Mapping]:
        return super().candidates(grid, network, n_tasks) if n_tasks <= _MAX_TASKS else []

    def start(
        self, rng: np.random.Generator, network: Network, n_tasks: int, settings: Mapping
    ) -> tuple[Mapping, Mapping]:
        learned, fixed = super().start(rng, network, n_tasks, settings)
        orders = rng.permuted(np.tile(np.arange(n_tasks), (_N_ORDERS, 1)), axis=1)
        return learned, {**fixed, "orders": orders, "epoch": 0}

    def combine(self, gradients: Any, learned: Mapping, fixed: Mapping) -> Any:
        order = fixed["orders"][fixed["epoch"] % _N_ORDERS]
        is_met = order[:, None] == np.arange(len(order))[None]  # [turns, tasks]
        shared = gradients * fixed["is_shared"][None]
        met = is_met @ shared  # the gradient that all meet at each turn
        # Only inner products are needed to follow the projections, so those are what is updated.
        products, among_met = met @ shared.T, met @ met.T
        scales = ~is_met / jnp.maximum(jnp.sum(met**2, axis=1, keepdims=True), 1e-30)
        removed = []
        for turn in range(len(order)):
            removed.append(jnp.minimum(products[turn], 0) * scales[turn])
            products -= among_met[:, turn, None] * removed[-1][None]
        return gradients - jnp.stack(removed).T @ met
