"""A non-linear surface: P_i = β + θ tanh(A α_i + b), pulled towards β by λ Σ_i |P_i − β|²."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any, ClassVar

import numpy as np

from biaslearn.methods.affine_manifold import AffineManifold
from biaslearn.methods.base import Settings, Start
from biaslearn.methods.grids import AMOUNTS, COUNT, COUNTS
from biaslearn.training.network import Network
from biaslearn.training.runs import Values
from biaslearn.training.tape import QUICK_TANH_ERROR


@cache  # Two calls count as one repeated expression only if they have the same Tolerance object.
def _quick_tanh() -> Callable[[Any], Any]:
    """These units need no more exact a tanh than the nets' own units have."""
    from jax import lax

    return partial(lax.tanh, accuracy=lax.Tolerance(atol=QUICK_TANH_ERROR))


class CurvedManifold(AffineManifold):
    name = "curved_manifold"
    summary = "nets whose weights lie on a learned curved surface"
    grid: ClassVar[Mapping[str, Any]] = {"dimensions": [2], "lambdas": [1e-3, 0.1], "units": 8}
    grid_schema: ClassVar[Mapping[str, Any]] = {
        "dimensions": COUNTS,
        "lambdas": AMOUNTS,
        "units": COUNT,
    }

    def candidates(self, grid: Settings, network: Network, n_tasks: int) -> Sequence[Settings]:
        return [
            {"d": d, "lambda": float(strength), "units": grid["units"]}
            for d in grid["dimensions"]
            for strength in grid["lambdas"]
        ]

    def start(
        self, rng: np.random.Generator, network: Network, n_tasks: int, settings: Settings
    ) -> Start:
        d, units = settings["d"], settings["units"]
        learned = {
            "beta": network.random_weights(rng),
            "alpha": rng.normal(0, 0.1, (n_tasks, d)),
            "bend": rng.normal(0, d**-0.5, (d, units)),
            "bias": rng.normal(0, 0.1, (1, units)),
            "theta": rng.normal(0, 0.1, (units, network.n_parameters)) * network.start_scale,
        }
        return learned, {"lambda": settings["lambda"]}

    def offsets(self, learned: Values, fixed: Values) -> Any:
        return (
            _quick_tanh()(learned["alpha"] @ learned["bend"] + learned["bias"]) @ learned["theta"]
        )
