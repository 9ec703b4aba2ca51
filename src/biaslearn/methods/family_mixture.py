"""Family discovery with a mixture of manifolds: each net is drawn towards the nearest one."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from biaslearn.methods.base import Settings, Start, jnp
from biaslearn.methods.family_discovery import FamilyDiscovery, principal_axes
from biaslearn.methods.grids import COUNTS
from biaslearn.training.network import Network
from biaslearn.training.runs import Values

_STARTS, _STEPS = 10, 20


def cluster(weights: np.ndarray, n_groups: int, components: int) -> tuple[np.ndarray, ...]:
    """Each net's group, and that group's centre and axes, by k-means with manifolds for means."""
    rng, found = np.random.default_rng(0), []
    for _ in range(_STARTS):
        seeds = rng.permutation(weights)[:n_groups]
        nearest = np.linalg.norm(weights - seeds[:, None], axis=2).argmin(axis=0)
        for _ in range(_STEPS):
            group_of = np.unique(nearest, return_inverse=True)[1]
            centres = np.zeros((group_of.max() + 1, weights.shape[1]))
            axes = np.zeros((len(centres), components, weights.shape[1]))
            for group in range(len(centres)):
                centres[group], _, own = principal_axes(weights[group_of == group])
                # Two axes fewer than members, or the manifold would hold them all at no cost.
                own = own[: np.clip(np.sum(group_of == group) - 2, 0, components)]
                axes[group, : len(own)] = own
            offsets = weights - centres[:, None]
            distances = np.sum((offsets - offsets @ axes.mT @ axes) ** 2, axis=2)
            nearest = distances.argmin(axis=0)
            if np.array_equal(nearest, group_of):
                break
        found.append((distances.min(axis=0).sum(), (group_of, centres[group_of], axes[group_of])))
    return min(found, key=lambda pair: pair[0])[1]


class FamilyMixture(FamilyDiscovery):
    name = "family_mixture"
    summary = "separate nets, drawn towards the principal components of their group"
    grid: ClassVar[Mapping[str, Any]] = {
        "weights": [1e-3, 1e-1],
        "max_components": 1,
        "max_rounds": 5,
        "groups": [2],
    }
    grid_schema: ClassVar[Mapping[str, Any]] = {**FamilyDiscovery.grid_schema, "groups": COUNTS}

    def candidates(self, grid: Settings, network: Network, n_tasks: int) -> Sequence[Settings]:
        of_one_group = super().candidates
        return [
            {**settings, "groups": groups}
            for groups in grid["groups"]
            for settings in of_one_group(grid, network, n_tasks // groups)
        ]

    def refit(self, network: Network, weights: np.ndarray, settings: Settings) -> Start:
        _, centre, axes = cluster(weights, settings["groups"], settings["components"])
        return {"private": weights}, {"centre": centre, "axes": axes, "weight": settings["weight"]}

    def penalty(self, learned: Values, fixed: Values) -> Any:
        offsets = learned["private"] - fixed["centre"]
        along = jnp.sum(offsets[:, None] * fixed["axes"], axis=2, keepdims=True)
        return fixed["weight"] * jnp.sum((offsets - jnp.sum(along * fixed["axes"], axis=1)) ** 2)
