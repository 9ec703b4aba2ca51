"""A shared trunk beside a private path (Caruana): task i computes f_i(g(x), a_i(x)).

The last few units of each hidden layer are the task's own. The two paths meet only at the output,
so a task that the trunk does not suit can go its own way. A task's output weights are shared ones
plus its own, and all that is its own is penalised: a small task stays close to the shared net.
"""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from biaslearn.methods.base import Method, Settings, Start, TableGrid, jnp
from biaslearn.training.network import Network
from biaslearn.training.runs import Values


def _for_tables(examples: float, tasks: int, quick: bool) -> Settings:
    return {"private_units": [2], "private_decays": [c / examples for c in (100, 10, 0.3)]}


class PrivatePath(Method):
    name = "private_path"
    summary = "nets with a shared trunk beside a private path"
    table_grid = TableGrid(_for_tables, private=0, needs_hidden=True, job="sharing")
    grid: ClassVar[Mapping[str, Any]] = {"private_units": [1, 2], "private_decays": [0.0, 1e-4]}
    grid_schema: ClassVar[Mapping[str, Any]] = {
        "private_units": {
            "type": "array",
            "minItems": 1,
            "items": {"type": "integer", "minimum": 1},
        },
        "private_decays": {
            "type": "array",
            "minItems": 1,
            "items": {"type": "number", "minimum": 0},
        },
    }

    def candidates(self, grid: Settings, network: Network, n_tasks: int) -> Sequence[Settings]:
        return [
            {"private_units": units, "private_decay": float(decay)}
            for units in grid["private_units"]
            for decay in grid["private_decays"]
            if units < min(network.hidden, default=0)
        ]

    def start(
        self, rng: np.random.Generator, network: Network, n_tasks: int, settings: Settings
    ) -> Start:
        own = settings["private_units"]
        shared, private = np.zeros((2, network.n_parameters))
        *hidden, (shared_output, private_output) = zip(
            network.layers(shared), network.layers(private), strict=True
        )
        for depth, (trunk, path) in enumerate(hidden):
            trunk[:-own], path[-own:] = 1, 1
            if depth:
                trunk[:, -own - 1 : -1], path[:, : -own - 1] = 0, 0
        shared_output[:, : -own - 1] = shared_output[:, -1] = private_output[:] = 1
        learned = {
            "shared": network.random_weights(rng),
            "private": network.random_weights(rng, n_tasks),
        }
        decay = float(settings["private_decay"])
        return learned, {"is_shared": shared, "is_private": private, "decay": decay}

    def weights(self, learned: Values, fixed: Values) -> Any:
        trunk = learned["shared"] * fixed["is_shared"]
        return trunk[None] + learned["private"] * fixed["is_private"][None]

    def penalty(self, learned: Values, fixed: Values) -> Any:
        return fixed["decay"] * jnp.sum((learned["private"] * fixed["is_private"][None]) ** 2)
