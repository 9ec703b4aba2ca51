"""A way of sharing: one common net, from which each task departs in a few weights."""

from biaslearn import Method


class SparseOffsets(Method):
    name = "sparse_offsets"
    # A study file may change these under `grids`.
    grid = {"strengths": [1e-4, 1e-3]}

    def candidates(self, grid, network, n_tasks):
        """The settings to try with this network. Validation chooses among them."""
        return [{"strength": strength} for strength in grid["strengths"]]

    def start(self, rng, network, n_tasks, settings):
        """NumPy values: those that training learns, and those that stay fixed."""
        learned = {
            "common": network.random_weights(rng, 1),
            "offsets": 0.1 * network.random_weights(rng, n_tasks),
        }
        return learned, {"strength": settings["strength"]}

    def weights(self, learned, fixed):
        """Every task's weights, [tasks, parameters]. Here the values are JAX arrays."""
        return learned["common"] + learned["offsets"]

    def penalty(self, learned, fixed):
        """One number, added to the mean loss."""
        return fixed["strength"] * abs(learned["offsets"]).sum()
