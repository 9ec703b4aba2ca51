"""A mixture of affine manifolds, which learns which tasks belong together.

Rounds alternate as in k-means. Each manifold is trained on its own tasks. Then it is frozen, every
task finds its best α on it, and each task moves to the manifold with its least validation loss.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from biaslearn.methods.affine_manifold import AffineManifold
from biaslearn.methods.base import Settings, Trial
from biaslearn.methods.frozen_manifold import FrozenManifold
from biaslearn.methods.grids import COUNT, COUNTS, SMALL_MANIFOLDS
from biaslearn.methods.groups import has_validation, joined, restricted
from biaslearn.seeds import seed_at
from biaslearn.selection import choose
from biaslearn.training.network import Network
from biaslearn.training.runs import Fit, Schedule


class ManifoldMixture(AffineManifold):
    name = "manifold_mixture"
    summary = "nets in learned groups, each on an affine manifold"
    grid: ClassVar[Mapping[str, Any]] = {
        **AffineManifold.grid,
        **SMALL_MANIFOLDS,
        "groups": [2],
        "max_rounds": 3,
    }
    grid_schema: ClassVar[Mapping[str, Any]] = {
        **AffineManifold.grid_schema,
        "groups": COUNTS,
        "max_rounds": COUNT,
    }

    def candidates(self, grid: Settings, network: Network, n_tasks: int) -> Sequence[Settings]:
        return [
            {**manifold, "groups": groups, "max_rounds": grid["max_rounds"]}
            for manifold in super().candidates(grid, network, n_tasks)
            for groups in grid["groups"]
            if groups < n_tasks
        ]

    def fit(self, network: Network, trials: Sequence[Trial], schedule: Schedule) -> list[Fit]:
        """Run rounds until no task moves, and keep the one with the best validation score."""
        rounds: list[list[Fit]] = [[] for _ in trials]
        moving = {
            i: np.random.default_rng(t.seed).permutation(len(t.train)) % t.settings["groups"]
            for i, t in enumerate(trials)
        }
        while moving:
            pairs = [(i, k) for i, group_of in moving.items() for k in range(group_of.max() + 1)]
            groups = [
                replace(
                    restricted(trials[i], moving[i] == k),
                    seed=seed_at(trials[i].seed, len(rounds[i]), k),
                )
                for i, k in pairs
            ]
            fits = dict(zip(pairs, AffineManifold().fit(network, groups, schedule), strict=True))
            for i, group_of in moving.items():
                rounds[i].append(joined(trials[i], _of_trial(i, fits), group_of))

            pairs = [(i, k) for i, k in pairs if len(rounds[i]) < trials[i].settings["max_rounds"]]
            everyone, manifolds = [trials[i] for i, _ in pairs], [fits[p] for p in pairs]
            adapted = FrozenManifold().adapt(network, everyone, manifolds, schedule)
            fits = dict(zip(pairs, adapted, strict=True))
            nearest = {i: _nearest(trials[i], _of_trial(i, fits), moving[i]) for i, _ in pairs}
            moving = {i: new for i, new in nearest.items() if not np.array_equal(new, moving[i])}
        return [own[choose([fit.score for fit in own], schedule.criterion) or 0] for own in rounds]


def _of_trial(index: int, fits: Mapping[tuple[int, int], Fit]) -> list[Fit]:
    return [fit for (i, _), fit in fits.items() if i == index]


def _nearest(trial: Trial, adapted: Sequence[Fit], group_of: np.ndarray) -> np.ndarray:
    """Each task's new group. A manifold that every task has left is dropped."""
    losses = [np.where(fit.status == "diverged", np.inf, fit.loss) for fit in adapted]
    nearest = np.where(has_validation(trial), np.argmin(losses, axis=0), group_of)
    return np.unique(nearest, return_inverse=True)[1]
