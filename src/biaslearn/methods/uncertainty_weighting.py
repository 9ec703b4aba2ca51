"""Uncertainty weighting (Kendall, Gal and Cipolla, 2018): shared layers, with learned task weights.

Task i has a variance σ², learned as s = log σ², and costs L_i / σ² + log σ². That is twice the
paper's cost, so that training starts as it does for plain shared layers.
"""

from collections.abc import Mapping
from typing import Any

import jax.numpy as jnp
import numpy as np

from biaslearn import Network, SharedLayers, TableGrid

# σ² tends to the task's loss. With no floor, a loss of 0 would make its weight overflow.
_MIN_VARIANCE = 1e-6


class UncertaintyWeighting(SharedLayers):
    name = "uncertainty_weighting"
    summary = "nets that share their first layers, with each task weighed by its learned noise"
    table_grid = TableGrid(needs_hidden=True)

    def start(
        self, rng: np.random.Generator, network: Network, n_tasks: int, settings: Mapping
    ) -> tuple[Mapping, Mapping]:
        learned, fixed = super().start(rng, network, n_tasks, settings)
        return {**learned, "log_variances": np.zeros(n_tasks)}, fixed

    def objective(self, losses: Any, learned: Mapping, fixed: Mapping) -> Any:
        log_variances = learned["log_variances"]
        return jnp.mean((losses + _MIN_VARIANCE) * jnp.exp(-log_variances) + log_variances)
