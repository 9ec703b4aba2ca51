"""The affine manifold of Ghosn and Bengio: P_i = θ α_i + β, pulled towards β by λ Σ_i |θ α_i|²."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from biaslearn.methods.base import Method, Settings, Start, TableGrid, jnp
from biaslearn.training.network import Network
from biaslearn.training.runs import Values


def _for_tables(examples: float, tasks: int, quick: bool) -> Settings:
    dimensions = [2, "N"] if quick else [2, min(6, tasks), "N"]
    return {"dimensions": dimensions, "lambdas": [c / examples for c in (300, 20, 0.3)]}


class AffineManifold(Method):
    """θ is N × d with an identity for its first d rows; `theta` holds the rest, transposed."""

    name = "affine_manifold"
    summary = "nets whose weights lie on a learned affine manifold"
    table_grid = TableGrid(_for_tables, private=0, decays=(15.0, 0.3), job="sharing")
    grid: ClassVar[Mapping[str, Any]] = {
        "dimension_step": 10,
        "dimensions": None,
        "lambdas": [0.0, 0.01, 0.1, 1.0],
        "deviation": 0.1,
    }
    grid_schema: ClassVar[Mapping[str, Any]] = {
        "dimension_step": {"type": "integer", "minimum": 1},
        "dimensions": {
            "type": ["array", "null"],
            "minItems": 1,
            "uniqueItems": True,
            "items": {"anyOf": [{"type": "integer", "minimum": 0}, {"const": "N"}]},
        },
        "lambdas": {
            "type": "array",
            "minItems": 1,
            "uniqueItems": True,
            "items": {"type": "number", "minimum": 0},
        },
        "deviation": {"type": "number", "minimum": 0},
    }

    def candidates(self, grid: Settings, network: Network, n_tasks: int) -> Sequence[Settings]:
        size = network.n_parameters
        asked = grid["dimensions"] or [*range(1, size, grid["dimension_step"]), "N"]
        return [
            {"d": d, "lambda": float(strength), "deviation": float(grid["deviation"])}
            for d in sorted({size if d == "N" else d for d in asked})
            for strength in grid["lambdas"]
            if d <= size
        ]

    def start(
        self, rng: np.random.Generator, network: Network, n_tasks: int, settings: Settings
    ) -> Start:
        d, deviation = settings["d"], settings["deviation"]
        learned = {
            "beta": network.random_weights(rng),
            "alpha": rng.normal(0, deviation, (n_tasks, d)) * network.start_scale,
            "theta": rng.normal(0, deviation, (d, network.n_parameters - d)),
        }
        return learned, {"lambda": float(settings["lambda"])}

    def offsets(self, learned: Values, fixed: Values) -> Any:
        """θ α_i for every task."""
        alpha = learned["alpha"]
        return jnp.concatenate([alpha, alpha @ learned["theta"]], axis=1)

    def weights(self, learned: Values, fixed: Values) -> Any:
        return self.offsets(learned, fixed) + learned["beta"][None]

    def penalty(self, learned: Values, fixed: Values) -> Any:
        return fixed["lambda"] * jnp.sum(self.offsets(learned, fixed) ** 2)
