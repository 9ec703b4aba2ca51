"""Family discovery (Omohundro): alternate a PCA of the nets with retraining them towards it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from biaslearn.methods.base import Method, Settings, Start, TableGrid, Trial, jnp
from biaslearn.selection import rank
from biaslearn.training.network import Network
from biaslearn.training.runs import Fit, Run, Schedule, Values


def principal_axes(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean of the nets' weights, and the eigenvalues and axes of their covariance."""
    centre = weights.mean(axis=0, dtype=np.float64)
    _, singular, axes = np.linalg.svd(weights - centre, full_matrices=False)
    return centre, singular**2 / max(len(weights) - 1, 1), axes


def _for_tables(examples: float, tasks: int, quick: bool) -> Settings:
    return {
        "weights": [c / examples for c in (300, 20, 1)],
        "max_components": 2 if quick else 4,
        "max_rounds": 2 if quick else 4,
    }


class FamilyDiscovery(Method):
    name = "family_discovery"
    summary = "separate nets, drawn towards their principal components"
    table_grid = TableGrid(_for_tables, decays=(3.0, 0.1), job="nets")
    grid: ClassVar[Mapping[str, Any]] = {
        "weights": [1e-5, 1e-4, 1e-3, 1e-2, 1e-1],
        "max_components": None,
        "max_rounds": 20,
    }
    grid_schema: ClassVar[Mapping[str, Any]] = {
        "weights": {
            "type": "array",
            "minItems": 1,
            "uniqueItems": True,
            "items": {"type": "number", "minimum": 0},
        },
        "max_components": {"type": ["integer", "null"], "minimum": 1},
        "max_rounds": {"type": "integer", "minimum": 1},
    }
    starts_from_separate = True

    def candidates(self, grid: Settings, network: Network, n_tasks: int) -> Sequence[Settings]:
        # With M - 1 components every net lies on the manifold already, and nothing is shared.
        limit = min(n_tasks - 2, network.n_parameters - 1, grid["max_components"] or n_tasks)
        return [
            {"components": count, "weight": float(weight), "max_rounds": grid["max_rounds"]}
            for count in range(1, limit + 1)
            for weight in grid["weights"]
        ]

    def start(
        self, rng: np.random.Generator, network: Network, n_tasks: int, settings: Settings
    ) -> Start:
        """A round's start from random nets; `fit` starts from the separately trained ones."""
        return self.refit(network, network.random_weights(rng, n_tasks), settings)

    def refit(self, network: Network, weights: np.ndarray, settings: Settings) -> Start:
        """Fit the manifold to the nets, and start them from where they are."""
        centre, _, axes = principal_axes(weights)
        # Zero rows up to a multiple of four let one compiled program serve several counts.
        axes = axes[: settings["components"]]
        axes = np.pad(axes, [(0, -len(axes) % 4), (0, 0)])
        return {"private": weights}, {"centre": centre, "axes": axes, "weight": settings["weight"]}

    def weights(self, learned: Values, fixed: Values) -> Any:
        return learned["private"]

    def penalty(self, learned: Values, fixed: Values) -> Any:
        offsets = learned["private"] - fixed["centre"][None]
        off_manifold = offsets - offsets @ fixed["axes"].T @ fixed["axes"]
        return fixed["weight"] * jnp.sum(off_manifold**2)

    def fit(self, network: Network, trials: Sequence[Trial], schedule: Schedule) -> list[Fit]:
        """Run rounds until one fails to improve on validation, and keep the last that did."""

        def next_round(trial: Trial, weights: np.ndarray | None) -> Run:
            if weights is None:
                raise ValueError(f"{self.name} starts from the separately trained nets")
            return trial.run(*self.refit(network, weights, trial.settings))

        runs = [next_round(trial, trial.separate_weights) for trial in trials]
        best = self.train(network, runs, schedule)
        improving = [index for index, fit in enumerate(best) if fit.status != "diverged"]
        rounds = 1
        while improving := [i for i in improving if rounds < trials[i].settings["max_rounds"]]:
            runs = [next_round(trials[index], best[index].weights) for index in improving]
            fits = dict(zip(improving, self.train(network, runs, schedule), strict=True))
            improving = []
            for index, fit in fits.items():
                kept = best[index]
                if rank(fit.score, schedule.criterion) < rank(kept.score, schedule.criterion):
                    improving.append(index)
                    best[index] = replace(fit, best_epoch=kept.epochs + fit.best_epoch)
                best[index] = replace(best[index], epochs=kept.epochs + fit.epochs)
            rounds += 1
        return best
