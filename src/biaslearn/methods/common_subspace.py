"""A common subspace: task i's first layer is V_i U, where the few rows of U are shared.

Gradient descent seldom finds such a U from few examples, so it starts from an inverse regression on
the training labels, with the first layer's units spread along it.
"""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from biaslearn.methods.base import Method, Settings, Start, Trial, jnp
from biaslearn.methods.grids import AMOUNTS, COUNTS
from biaslearn.methods.inverse_regression import directions
from biaslearn.training.network import Network
from biaslearn.training.runs import Fit, Schedule, Values

# Units start centred within this many deviations of the inputs' mean.
_SPREAD = 2
# The tasks' own weights decay this much less than U does.
_PRIVATE_DECAY = 0.01


class CommonSubspace(Method):
    name = "common_subspace"
    summary = "nets that read the same few combinations of the inputs"
    grid: ClassVar[Mapping[str, Any]] = {
        "ranks": [1, 2, 3],
        "slopes": [2, 4],
        "subspace_decays": [1e-3],
        "start": "inverse_regression",
    }
    grid_schema: ClassVar[Mapping[str, Any]] = {
        "ranks": COUNTS,
        "slopes": AMOUNTS,
        "subspace_decays": AMOUNTS,
        "start": {"enum": ["inverse_regression", "random"]},
    }

    def candidates(self, grid: Settings, network: Network, n_tasks: int) -> Sequence[Settings]:
        return [
            {"rank": rank, "slope": float(slope), "subspace_decay": float(decay)}
            | {"start": grid["start"]}
            for rank in grid["ranks"]
            for slope in grid["slopes"]
            for decay in grid["subspace_decays"]
            if network.hidden and rank <= network.n_inputs
        ]

    def start(
        self, rng: np.random.Generator, network: Network, n_tasks: int, settings: Settings
    ) -> Start:
        rank, units = settings["rank"], network.widths[1]
        slope = settings["slope"] * network.start_scale
        normals = rng.normal(size=(n_tasks * units, rank))
        learned = {
            "u": rng.normal(0, network.n_inputs**-0.5, (rank, network.n_inputs)),
            "v": slope * normals / np.linalg.norm(normals, axis=1, keepdims=True),
            "bias": slope * rng.uniform(-_SPREAD, _SPREAD, (n_tasks, units, 1)),
            "rest": network.random_weights(rng, n_tasks)[:, network.layer_of > 0],
        }
        return learned, {"decay": settings["subspace_decay"]}

    def weights(self, learned: Values, fixed: Values) -> Any:
        n_tasks, units, _ = learned["bias"].shape
        incoming = (learned["v"] @ learned["u"]).reshape(n_tasks, units, -1)
        first = jnp.concatenate([incoming, learned["bias"]], axis=2).reshape(n_tasks, -1)
        return jnp.concatenate([first, learned["rest"]], axis=1)

    def penalty(self, learned: Values, fixed: Values) -> Any:
        private = (jnp.sum(learned["v"] ** 2) + jnp.sum(learned["rest"] ** 2)) / len(
            learned["rest"]
        )
        return fixed["decay"] * (jnp.sum(learned["u"] ** 2) + _PRIVATE_DECAY * private)

    def fit(self, network: Network, trials: Sequence[Trial], schedule: Schedule) -> list[Fit]:
        runs = []
        for trial in trials:
            rng, settings = np.random.default_rng(trial.seed), trial.settings
            learned, fixed = self.start(rng, network, len(trial.train), settings)
            informed = settings["start"] == "inverse_regression"
            if informed and (found := directions(rng, trial.train, settings["rank"])):
                centre, u = found
                shift = (learned["v"] @ u @ centre).reshape(learned["bias"].shape)
                learned = {**learned, "u": u, "bias": learned["bias"] - shift}
            runs.append(trial.run(learned, fixed))
        return self.train(network, runs, schedule)
