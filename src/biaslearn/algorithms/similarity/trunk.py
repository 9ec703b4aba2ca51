"""Caruana's multitask net: one hidden layer for all tasks, and an output for each."""

from typing import Any

import numpy as np

from biaslearn.methods.base import Settings, Start, jnp
from biaslearn.methods.shared_layers import SharedLayers
from biaslearn.training.network import Network
from biaslearn.training.runs import Values


class SharedTrunk(SharedLayers):
    """Shared layers under a prior that does not change with the number of tasks.

    The first task starts from the same weights however many follow, so with the others at weight
    zero it trains as it would alone.

    Settings:
        decay: the factor of the squared weights. Biases are free.
        emphasis: for each task, a further factor of the decay of its own weights.
        sparsity: the factor of the absolute incoming weights, which makes units read few inputs.
        pooled: the output layer is shared too.
    """

    name = "shared_trunk"

    def start(
        self, rng: np.random.Generator, network: Network, n_tasks: int, settings: Settings
    ) -> Start:
        learned = {"shared": network.random_weights(rng)}
        learned["private"] = network.random_weights(rng, n_tasks)
        depth = network.n_layers if settings.get("pooled") else network.n_layers - 1
        is_shared = self.is_shared(network, {"layers_shared": depth})
        is_weight = np.ones(network.n_parameters)
        for layer in network.layers(is_weight):
            layer[:, -1] = 0
        decay, emphasis = settings["decay"] * is_weight, settings.get("emphasis", np.ones(n_tasks))
        return learned, {
            "is_shared": is_shared,
            "shared_decay": decay * is_shared,
            "private_decay": np.outer(emphasis, decay * ~is_shared),
            "sparsity": settings.get("sparsity", 0.0) * is_weight * (network.layer_of == 0),
        }

    def penalty(self, learned: Values, fixed: Values) -> Any:
        shared, private = learned["shared"], learned["private"]
        trunk = fixed["shared_decay"] * shared**2 + fixed["sparsity"] * jnp.abs(shared)
        return jnp.sum(trunk) + jnp.sum(fixed["private_decay"] * private**2)
