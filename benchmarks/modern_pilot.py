"""Settles the study `modern`. It has its own seed, and never computes a test error.

Settings are scored as in `benchmarks.pilot`: by the validation error of the models that they
choose, averaged over the training sizes. The Boolean functions keep the training that that pilot
settled. Each step keeps the choices of the steps before it.

1. On `waves`, all methods get the learning rate with the best mean score over the methods.
2. The manifold gets the best of three values of λ.
3. Each method gets its best architectures, as many as give it 12 candidates. Family discovery
   starts from the separate nets, and so has their architectures.
"""

import argparse
from functools import reduce
from pathlib import Path

from benchmarks.pilot import Pilot, best_first
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.config import merged
from biaslearn.pipeline.kinds import Config
from biaslearn.studies.paper.plan import choices
from biaslearn.studies.paper.published import FAMILY, MANIFOLD
from biaslearn.studies.paper.train import architecture_name
from biaslearn.studies.paper.variants.designs import complete_design
from biaslearn.training import runtime

N_CANDIDATES = 12
# Those of the paper's study that have two hidden layers.
ARCHITECTURES = [[1, 4], [1, 8], [2, 4], [2, 8], [3, 3], [3, 6], [5, 5]]
GRIDS: Config = {
    "separate": {"restarts": 3},
    "shared_layers": {},
    FAMILY: {"weights": [3e-6, 1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1]},
    MANIFOLD: {"architectures": None, "dimensions": [1, 11, "N"], "lambdas": [0.01]},
    "pcgrad": {},
    "uncertainty_weighting": {},
    "cross_stitch": {"own_shares": [0.4, 0.7, 0.9]},
    "mmoe": {"experts": [2]},
    "reptile": {"inner_steps": [3, 10, 30], "rounds": 100},
}
SMALL: Config = {
    "seed": 31,
    "n_functions": 12,
    "n_datasets": 2,
    "combination_sizes": [3],
    "architectures": ARCHITECTURES,
    "activation": "tanh",
    "start_scale": 1,
    "same_start": False,
    "methods": list(GRIDS),
    "grids": GRIDS,
}
PARTS: dict[str, Config] = {
    "boolean": {
        "input_coding": "raw",
        "train_sizes": [50, 100],
        "training": {"learning_rate": 0.03, "max_epochs": 12_000, "patience": 4_000},
    },
    "waves": {
        "family": "waves",
        "train_sizes": [20, 50],
        "training": {"max_epochs": 3_000, "patience": 1_000},
    },
}
RATES = [0.003, 0.01, 0.03]
LAMBDAS = [0.001, 0.01, 0.1]
# The first two steps try this architecture alone.
FIRST: Config = {"architectures": [[2, 8]]}


def groups(*changes: Config) -> dict[tuple[str, int, int], list[Batch]]:
    return choices(complete_design("pilot", reduce(merged, changes, SMALL), study={}))


def best(pilot: Pilot, step: str, settled: Config, key: str, levels: dict[float, Config]) -> float:
    """The level of `key` that scores best. Only the manifold has a λ, so only it is asked."""
    table = pilot.score(
        ({key: level, "method": method, "train_size": size}, batches)
        for level, change in levels.items()
        for (method, size, _), batches in groups(settled, FIRST, change).items()
        if key != "lambda" or method == MANIFOLD
    )
    winner = best_first(table, key)[0]
    pilot.record(step, table.assign(kept=table[key] == winner))
    return winner


def settle_architectures(pilot: Pilot, step: str, settled: Config) -> None:
    planned = {group: batches for group, batches in groups(settled).items() if group[0] != FAMILY}
    table = pilot.score(
        (
            {"method": method, "architecture": architecture_name(hidden), "train_size": size},
            [batch for batch in batches if batch.settings["hidden"] == hidden],
        )
        for (method, size, _), batches in planned.items()
        for hidden in ARCHITECTURES
    )
    kept = {}
    for (method, _, _), batches in planned.items():
        ranked = best_first(table[table["method"] == method], "architecture")
        kept[method] = ranked[: N_CANDIDATES * len(ARCHITECTURES) // len(batches)]
    is_kept = [row.architecture in kept[row.method] for row in table.itertuples()]
    pilot.record(step, table.assign(kept=is_kept))


def with_rate(rate: float) -> Config:
    return {"training": {"learning_rate": rate}}


def with_lambda(value: float) -> Config:
    return {"grids": {MANIFOLD: {"lambdas": [value]}}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("results/modern_pilot"))
    parser.add_argument("--cores", type=int, default=1)
    parser.add_argument("--parts", nargs="+", choices=list(PARTS), default=list(PARTS))
    args = parser.parse_args()
    runtime.use_one_thread()
    pilot = Pilot(args.out, args.cores)

    for part in args.parts:
        settled = PARTS[part]
        if part == "waves":
            rates = {rate: with_rate(rate) for rate in RATES}
            rate = best(pilot, f"{part}_learning_rate", settled, "learning_rate", rates)
            settled = merged(settled, rates[rate])
        lambdas = {value: with_lambda(value) for value in LAMBDAS}
        value = best(pilot, f"{part}_lambda", settled, "lambda", lambdas)
        settle_architectures(pilot, f"{part}_architectures", merged(settled, lambdas[value]))


if __name__ == "__main__":
    main()
