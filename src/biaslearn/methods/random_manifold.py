"""A control for the affine manifold: θ stays at its random start, and only α and β learn."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from biaslearn.methods.affine_manifold import AffineManifold
from biaslearn.methods.base import Settings, Start
from biaslearn.methods.grids import SMALL_MANIFOLDS
from biaslearn.training.network import Network
from biaslearn.training.runs import Values


class RandomManifold(AffineManifold):
    name = "random_manifold"
    summary = "nets whose weights lie on a random affine manifold"
    grid: ClassVar[Mapping[str, Any]] = {**AffineManifold.grid, **SMALL_MANIFOLDS}

    def start(
        self, rng: np.random.Generator, network: Network, n_tasks: int, settings: Settings
    ) -> Start:
        learned, fixed = map(dict, super().start(rng, network, n_tasks, settings))
        fixed["theta"] = learned.pop("theta")
        return learned, fixed

    def offsets(self, learned: Values, fixed: Values) -> Any:
        return super().offsets({**learned, "theta": fixed["theta"]}, fixed)
