"""The multi-gate mixture of experts (Ma et al., 2018): task i is h_i(Σ_e softmax(g_i(x))_e f_e(x)).

The experts f_e are shared, and each is the first hidden layers of the architecture. The linear gate
g_i is the task's own, and so is the tower h_i, which is the remaining layers.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

import jax.numpy as jnp
import numpy as np

from biaslearn import Method, Network, TableGrid


@dataclass(frozen=True)
class GatedExperts(Network):
    """Its weights are those of each expert, then of the gate, then of the tower."""

    n_experts: int = 2
    expert_layers: int = 1

    @property
    def parts(self) -> list[Network]:
        *below, width = self.hidden[: self.expert_layers]
        alike = self.activation, self.start_scale
        expert = Network(self.n_inputs, tuple(below), width, *alike)
        gate = Network(self.n_inputs, (), self.n_experts, *alike)
        tower = Network(width, self.hidden[self.expert_layers :], self.n_outputs, *alike)
        return [*[expert] * self.n_experts, gate, tower]

    @property
    def n_parameters(self) -> int:
        return sum(part.n_parameters for part in self.parts)

    def random_weights(self, rng: np.random.Generator, *shape: int) -> np.ndarray:
        return np.concatenate([part.random_weights(rng, *shape) for part in self.parts], axis=-1)

    def outputs(self, weights: Any, inputs: Any, xp: Any) -> Any:
        expert, *_, gate, tower = parts = self.parts
        ends = np.cumsum([part.n_parameters for part in parts[:-1]])
        *of_experts, of_gate, of_tower = xp.split(weights, ends)
        logits = gate.outputs(of_gate, inputs, xp)
        odds = xp.exp(logits - logits.max(axis=1, keepdims=True))
        mixed = sum(
            odds[:, index, None] * self.activate(expert.outputs(own, inputs, xp), xp)
            for index, own in enumerate(of_experts)
        )
        return tower.outputs(of_tower, mixed / odds.sum(axis=1, keepdims=True), xp)


class MMoE(Method):
    name = "mmoe"
    summary = "shared experts, which each task mixes through a gate of its own"
    table_grid = TableGrid(needs_hidden=True)
    grid: ClassVar[Mapping[str, Any]] = {"experts": [2, 4]}
    grid_schema: ClassVar[Mapping[str, Any]] = {
        "experts": {"type": "array", "minItems": 1, "items": {"type": "integer", "minimum": 1}}
    }

    def candidates(self, grid: Mapping, network: Network, n_tasks: int) -> Sequence[Mapping]:
        return [
            {"experts": experts, "layers_shared": count}
            for experts in grid["experts"]
            for count in range(1, network.n_layers)
        ]

    def network(self, base: Network, n_tasks: int, settings: Mapping) -> Network:
        experts, layers = settings["experts"], settings["layers_shared"]
        return GatedExperts(**asdict(base), n_experts=experts, expert_layers=layers)

    def start(
        self, rng: np.random.Generator, network: Network, n_tasks: int, settings: Mapping
    ) -> tuple[Mapping, Mapping]:
        assert isinstance(network, GatedExperts), "pass what MMoE.network returns"
        in_experts = network.n_experts * network.parts[0].n_parameters
        learned = {
            "shared": network.random_weights(rng),
            "private": network.random_weights(rng, n_tasks),
        }
        return learned, {"is_shared": np.arange(network.n_parameters) < in_experts}

    def weights(self, learned: Mapping, fixed: Mapping) -> Any:
        return jnp.where(fixed["is_shared"][None], learned["shared"][None], learned["private"])
