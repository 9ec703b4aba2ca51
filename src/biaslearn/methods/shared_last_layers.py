"""Shared last layers: each task prepares its inputs in its own way for one common analysis."""

from collections.abc import Sequence

import numpy as np

from biaslearn.methods.base import Settings
from biaslearn.methods.shared_layers import SharedLayers
from biaslearn.training.network import Network


class SharedLastLayers(SharedLayers):
    name = "shared_last_layers"
    summary = "nets that share their last layers"

    def candidates(self, grid: Settings, network: Network, n_tasks: int) -> Sequence[Settings]:
        return [{"layers_shared": count} for count in range(1, network.n_layers)]

    def is_shared(self, network: Network, settings: Settings) -> np.ndarray:
        return network.layer_of >= network.n_layers - settings["layers_shared"]
