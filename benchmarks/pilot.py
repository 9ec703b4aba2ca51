"""Settles what the paper leaves open. It has its own seed, and never computes a test error.

A setting's score is the validation error of the models that it chooses, averaged with equal weight
over the four methods and the three training sizes. Ties go to validation MSE. Each step keeps the
choices of the steps before it.

1. The units, the learning rate and the start's scale are the combination with the best score.
2. The separate nets get the same start if that scores better than a start each.
3. The stopping rule is the best of three that cost about the same.
4. The length is the shortest on its ladder that is long enough, or else the longest that the study
   can afford. It is long enough if doubling the cap and the patience changes no method's error, at
   any size, by more than the standard error which that error has in the full study.
5. Family discovery's weights are the five neighbours whose chosen models score best.
6. The manifold gets the 8, 10 and 1 architectures on which its chosen models score best.
7. Those steps thin the manifold's grid. At 300 examples everything rests on one architecture, so
   the best six there are ranked again on the paper's whole grid. This step was added after the
   validation errors of step 6 were seen.

Earlier trials, which read test errors on other seeds, suggested which levels to try.
"""

import argparse
from collections.abc import Iterable, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import reduce
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory

from biaslearn.files import Arrays
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.config import merged
from biaslearn.pipeline.kinds import Config
from biaslearn.report.tables import write_csv
from biaslearn.selection import choose
from biaslearn.studies.paper import published
from biaslearn.studies.paper.plan import choices
from biaslearn.studies.paper.published import FAMILY, MANIFOLD
from biaslearn.studies.paper.train import architecture_name, mean_scores, train_batch
from biaslearn.studies.paper.variants.designs import complete_design
from biaslearn.training import runtime

SCORE = ["validation_error", "validation_mse"]
COIN = (0.5, 0.25)  # the score where every candidate diverges
# The pilot states every choice that it settles, so that config.yaml cannot change its result.
SMALL: Config = {
    "seed": 11,
    "n_functions": 24,
    "n_datasets": 2,
    "combination_sizes": [3],
    "input_coding": "raw",
    "architectures": [[5], [1, 8], [2, 5, 5]],
    "same_start": False,
    "training": {"optimiser": "adam", "max_epochs": 12_000, "patience": 4_000},
    "grids": {
        FAMILY: {"weights": [1e-4, 1e-3, 1e-2]},
        MANIFOLD: {"architectures": None, "dimensions": [1, 31, "N"], "lambdas": [0.01, 0.1]},
    },
}
RATES = {"tanh": [0.003, 0.01, 0.03], "logistic": [0.01, 0.03, 0.1]}
START_SCALES = [1, 3, 6]
# Each is a cap on epochs and a patience.
STOPPING_RULES = [(12_000, 4_000), (6_000, 6_000), (24_000, 3_000)]
# Factors on the chosen rule. At 1 the study takes all the CPU time that it may.
LENGTHS = [0.25, 0.5, 1]
FAMILY_WEIGHTS = [1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1, 1]
N_FINALISTS = 6
# The full study averages each error over this many pairs of a combination and a data set.
STUDY_PAIRS = published.COUNTS["n_datasets"] * published.COUNTS["n_functions"] // 3


def _trained(settings: Mapping, needs: list[Arrays], origin: list[str]) -> Arrays:
    """`origin` tells the cache which separate nets family discovery starts from."""
    return train_batch(settings, needs)


@dataclass
class Pilot:
    """Trains settings, and remembers each batch so that no step trains it again."""

    out: Path
    cores: int

    def trained(self, batch: Batch) -> Arrays:
        remembered = Memory(self.out / "batches", verbose=0).cache(_trained, ignore=["needs"])
        origin = [need.settings_digest for need in batch.needs]
        return remembered(batch.settings, [self.trained(need) for need in batch.needs], origin)

    def chosen(self, batches: list[Batch]) -> pd.DataFrame:
        """The validation score of the chosen candidate, for each combination and data set."""
        runs = np.stack([mean_scores(self.trained(batch)) for batch in batches], axis=1)
        best = [COIN if (index := choose(run)) is None else run[index] for run in runs.tolist()]
        # Separate training has a run for each function, and three of them make a combination.
        runs_in_pair = 3 // batches[0].settings["n_tasks"]
        return pd.DataFrame(np.reshape(best, (-1, runs_in_pair, 2)).mean(axis=1), columns=SCORE)

    def summary(self, batches: list[Batch]) -> dict[str, float]:
        chosen = self.chosen(batches)
        errors = chosen["validation_error"]
        return {
            **chosen.mean(),
            "standard_error": errors.std() / np.sqrt(STUDY_PAIRS),
            "share_without_error": (errors == 0).mean(),
        }

    def score(self, groups: Iterable[tuple[Mapping, list[Batch]]]) -> pd.DataFrame:
        """A row for each group of candidates, under the labels that it is given."""
        labels, candidates = zip(*groups, strict=True)
        with ProcessPoolExecutor(self.cores) as pool:
            summaries = list(pool.map(self.summary, candidates))
        return pd.concat([pd.DataFrame(labels), pd.DataFrame(summaries).round(6)], axis=1)

    def compare(self, settled: Config, settings: list[tuple[dict, Config]]) -> pd.DataFrame:
        """Every method at every size, under each labelled setting."""
        return self.score(
            ({"setting": number, **labels, "method": method, "train_size": size}, batches)
            for number, (labels, change) in enumerate(settings)
            for (method, size, _), batches in choices(design(settled, change)).items()
        )

    def record(self, step: str, table: pd.DataFrame) -> None:
        write_csv(self.out / f"{step}.csv", table)
        print(f"\n{step}\n{table[table['kept']].to_string(index=False)}", flush=True)

    def best(self, step: str, settled: Config, settings: list[tuple[dict, Config]]) -> Config:
        """The settled choices, with the best of these settings."""
        table = self.compare(settled, settings)
        winner = best_first(table, "setting")[0]
        self.record(step, table.assign(kept=table["setting"] == winner))
        return merged(settled, settings[winner][1])


def design(*changes: Config) -> Config:
    return complete_design("pilot", reduce(merged, changes, SMALL))


def best_first(table: pd.DataFrame, column: str) -> list:
    return table.groupby(column)[SCORE].mean().round(9).sort_values(SCORE).index.tolist()


def stopping(max_epochs: float, patience: float) -> tuple[dict, Config]:
    rule = {"max_epochs": int(max_epochs), "patience": int(patience)}
    return rule, {"training": rule}


def settle_units_rate_and_scale(pilot: Pilot) -> Config:
    settings = [
        (
            {"activation": units, "learning_rate": rate, "start_scale": scale},
            {"activation": units, "training": {"learning_rate": rate}, "start_scale": scale},
        )
        for units, rates in RATES.items()
        for rate, scale in product(rates, START_SCALES)
    ]
    return pilot.best("units_rate_scale", {}, settings)


def settle_length(pilot: Pilot, settled: Config) -> Config:
    cap, patience = (settled["training"][key] for key in ("max_epochs", "patience"))
    ladder = [stopping(cap * factor, patience * factor) for factor in (*LENGTHS, 2 * LENGTHS[-1])]
    table = pilot.compare(settled, ladder)
    doubled = table.groupby(["method", "train_size"])["validation_error"].shift(-1)
    table["change_if_doubled"] = (doubled - table["validation_error"]).round(6)
    table["long_enough"] = table["change_if_doubled"].abs() <= table["standard_error"]
    long_enough = table.groupby("setting")["long_enough"].all()
    winner = min(long_enough.index[long_enough], default=len(LENGTHS) - 1)
    pilot.record("length", table.assign(kept=table["setting"] == winner))
    return merged(settled, ladder[winner][1])


def settle_family_weights(pilot: Pilot, settled: Config) -> None:
    width = published.N_FAMILY_WEIGHTS
    windows = [FAMILY_WEIGHTS[at : at + width] for at in range(len(FAMILY_WEIGHTS) - width + 1)]
    table = pilot.score(
        ({"from": weights[0], "to": weights[-1], "train_size": size}, batches)
        for weights in windows
        for (method, size, _), batches in choices(
            design(settled, {"grids": {FAMILY: {"weights": weights}}})
        ).items()
        if method == FAMILY
    )
    pilot.record("family_weights", table.assign(kept=table["from"] == best_first(table, "from")[0]))


def ranked_for_manifold(pilot: Pilot, settled: Config, listed: list[list[int]]) -> pd.DataFrame:
    """The listed architectures, best first at each size, with the manifold's own marked `kept`."""
    study = design(settled, {"architectures": listed})
    planned = choices(study)
    table = pilot.score(
        (
            {"train_size": size, "architecture": architecture_name(hidden)},
            [batch for batch in planned[MANIFOLD, size, 3] if batch.settings["hidden"] == hidden],
        )
        for size, hidden in product(study["train_sizes"], listed)
    ).sort_values(["train_size", *SCORE])
    wanted = table["train_size"].map(published.N_MANIFOLD_ARCHITECTURES)
    return table.assign(kept=table.groupby("train_size").cumcount() < wanted)


def settle_manifold_architectures(pilot: Pilot, settled: Config) -> None:
    listed = complete_design("pilot")["architectures"]
    table = ranked_for_manifold(pilot, settled, listed)
    pilot.record("manifold_architectures", table)

    size = max(published.TRAIN_SIZES)
    names = set(table.loc[table["train_size"] == size, "architecture"].head(N_FINALISTS))
    finalists = [hidden for hidden in listed if architecture_name(hidden) in names]
    whole_grid = {"dimensions": None, "lambdas": list(published.LAMBDAS)}
    settled = merged(settled, {"train_sizes": [size], "grids": {MANIFOLD: whole_grid}})
    pilot.record("manifold_finalists", ranked_for_manifold(pilot, settled, finalists))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("results/pilot"))
    parser.add_argument("--cores", type=int, default=1)
    args = parser.parse_args()
    runtime.use_one_thread()
    pilot = Pilot(args.out, args.cores)

    settled = settle_units_rate_and_scale(pilot)
    starts = [{"same_start": same} for same in (False, True)]
    settled = pilot.best("same_start", settled, [(start, start) for start in starts])
    settled = pilot.best("stopping_rule", settled, [stopping(*rule) for rule in STOPPING_RULES])
    settled = settle_length(pilot, settled)
    settle_family_weights(pilot, settled)
    settle_manifold_architectures(pilot, settled)


if __name__ == "__main__":
    main()
