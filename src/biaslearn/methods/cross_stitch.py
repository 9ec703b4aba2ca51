"""Cross-stitch networks (Misra et al., 2016): a net for each task, and learned mixing between them.

The tasks' nets are called columns. After each hidden layer, column i reads Σ_j α_ij h_j, with one
α for each unit. That is one perceptron as wide as all columns, with each α folded into the weights
of the next layer. All tasks have its hidden layers in common, and each has its own output layer.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import jax.numpy as jnp
import numpy as np

from biaslearn import Method, Network, TableGrid

# Of all columns together. Every example goes through every column, so wider nets are very slow.
_MAX_WIDTH = 512


class CrossStitch(Method):
    name = "cross_stitch"
    summary = "a net for each task, with learned mixing of their hidden units"
    table_grid = TableGrid(needs_hidden=True)
    # At the start a column takes this share from itself, and the rest evenly from the others.
    grid: ClassVar[Mapping[str, Any]] = {"own_shares": [0.5, 0.9]}

    def candidates(self, grid: Mapping, network: Network, n_tasks: int) -> Sequence[Mapping]:
        applies = network.hidden and n_tasks * max(network.hidden) <= _MAX_WIDTH
        return [{"own_share": float(share)} for share in grid["own_shares"] if applies]

    def network(self, base: Network, n_tasks: int, settings: Mapping) -> Network:
        return replace(base, hidden=tuple(n_tasks * units for units in base.hidden))

    def start(
        self, rng: np.random.Generator, network: Network, n_tasks: int, settings: Mapping
    ) -> tuple[Mapping, Mapping]:
        column = replace(network, hidden=tuple(units // n_tasks for units in network.hidden))
        layers = column.layers(column.random_weights(rng, n_tasks))
        own = settings["own_share"]
        mixing = np.where(np.eye(n_tasks), own, (1 - own) / max(n_tasks - 1, 1))
        learned = {f"layer_{depth}": layer for depth, layer in enumerate(layers)}
        for depth, units in enumerate(column.hidden, start=1):
            learned[f"alpha_{depth}"] = np.repeat(mixing[:, :, None], units, axis=2)
        return learned, {}

    def weights(self, learned: Mapping, fixed: Mapping) -> Any:
        layers = [learned["layer_0"]]
        while (alpha := learned.get(f"alpha_{len(layers)}")) is not None:
            layer = learned[f"layer_{len(layers)}"]  # [columns, units, fan_in + 1]
            incoming = layer[:, :, None, :-1] * alpha[:, None]
            layers.append(jnp.dstack([incoming.reshape(*layer.shape[:2], -1), layer[:, :, -1:]]))
        *hidden, output = layers
        common = jnp.concatenate([layer.ravel() for layer in hidden])
        return jnp.hstack([jnp.tile(common, (len(output), 1)), output.reshape(len(output), -1)])

    def common_layers(self, network: Network, fixed: Mapping) -> int:
        return len(network.hidden)
