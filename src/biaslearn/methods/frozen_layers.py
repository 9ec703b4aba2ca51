"""Transfer from frozen layers: the first come from other tasks, and a new task learns the rest."""

from collections.abc import Sequence

from biaslearn.methods.base import Settings
from biaslearn.methods.shared_layers import SharedLayers
from biaslearn.methods.transfer import Transfer
from biaslearn.training.network import Network


class FrozenLayers(Transfer):
    name = "frozen_layers"
    summary = "nets on first layers that other tasks have learned"
    source = SharedLayers()
    private = "private"

    def candidates(self, grid: Settings, network: Network, n_tasks: int) -> Sequence[Settings]:
        # With the output layer frozen too, the new task would have nothing to learn.
        return super().candidates(grid, network, n_tasks)[:-1]
