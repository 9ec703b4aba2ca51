"""A control for the affine manifold: the nets start alike and stop together, and share no more."""

from typing import Any

import numpy as np

from biaslearn.methods.base import Method, Settings, Start
from biaslearn.training.network import Network
from biaslearn.training.runs import Values


class CommonStart(Method):
    name = "common_start"
    summary = "nets that start alike and stop together"

    def start(
        self, rng: np.random.Generator, network: Network, n_tasks: int, settings: Settings
    ) -> Start:
        return {"private": np.tile(network.random_weights(rng), (n_tasks, 1))}, {}

    def weights(self, learned: Values, fixed: Values) -> Any:
        return learned["private"]
