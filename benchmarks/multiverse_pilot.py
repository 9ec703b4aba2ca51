"""Settles the multiverse's learning rates and the manifold's architectures, on validation alone.

It trains every specification on another seed, with 12 functions in threes and 2 data sets.

The rules:
- A rate is tried with separate training, one shared layer and the manifold, on two architectures.
  Each optimiser and kind of unit gets the rate whose chosen models have the lowest validation
  error, over its four specifications, the methods and the sizes. While that rate is the smallest or
  the largest tried, the next one beyond it is tried too.
- At that rate, each specification ranks its 23 architectures at each size by validation error,
  under the manifold or in separate training as its level says. The manifold gets the best 8, 10
  and 1.
- Ties go to validation MSE. Where every candidate diverges, the error counts as that of a coin.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from biaslearn.pipeline.config import find, read
from biaslearn.pipeline.kinds import Config
from biaslearn.report.tables import write_csv
from biaslearn.selection import choose
from biaslearn.studies.paper.plan import choices
from biaslearn.studies.paper.published import (
    MANIFOLD,
    N_MANIFOLD_ARCHITECTURES,
    SEPARATE,
    SHARED,
)
from biaslearn.studies.paper.train import architecture_name, mean_scores, train_batch
from biaslearn.studies.paper.variants.designs import complete_design
from biaslearn.studies.paper.variants.multiverse.factorial import levels_of

SCORE = ["validation_error", "validation_mse"]
COIN = (0.5, 0.25)
SMALL = {
    "seed": 9,
    "n_functions": 12,
    "n_datasets": 2,
    "combination_sizes": [3],
    "methods": [SEPARATE, SHARED, MANIFOLD],
    "grids": {MANIFOLD: {"architectures": None, "dimensions": ["N"], "lambdas": [0.01, 0.1]}},
}
# The middle four are always tried.
RATES = {
    "adam": [0.003, 0.006, 0.0125, 0.025, 0.05, 0.1, 0.2, 0.4],
    "momentum": [0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30],
}
RATE_ARCHITECTURES = {"narrow": [[2, 4], [1, 4, 4]], "wide": [[4, 4], [3, 4, 4]]}
RANKED_UNDER = {"best_on_manifold": MANIFOLD, "best_apart": SEPARATE}
Levels = dict[str, Config]


def small_design(levels: Levels, rate: float, *changes: Config) -> Config:
    own = [level.get("design", {}) for level in levels.values()]
    return complete_design("pilot", *own, SMALL, {"training": {"learning_rate": rate}}, *changes)


def validation_score(candidates: list[Config]) -> dict[str, float]:
    """Train the candidates, choose among them for each run, and average the chosen scores."""
    runs = np.stack([mean_scores(train_batch(settings, [])) for settings in candidates], axis=1)
    chosen = [COIN if (best := choose(run)) is None else run[best] for run in runs.tolist()]
    return dict(zip(SCORE, np.mean(chosen, axis=0).round(6), strict=True))


def try_rate(levels: Levels, rate: float) -> Iterator[dict]:
    changes = {
        "architectures": RATE_ARCHITECTURES[levels["architectures"]["name"]],
        "grids": {MANIFOLD: {"dimensions": [31]}},
    }
    for (method, size, _), batches in choices(small_design(levels, rate, changes)).items():
        kept = [b.settings for b in batches if b.settings["candidate"].get("layers_shared", 1) == 1]
        yield {"learning_rate": rate, "method": method, "train_size": size} | validation_score(kept)


def search_rates(specifications: dict[int, Levels], ladder: list[float]) -> pd.DataFrame:
    rows: list[dict] = []
    untried = ladder[2:-2]
    while untried:
        rows += [
            {"specification": number} | row
            for rate in untried
            for number, levels in specifications.items()
            for row in try_rate(levels, rate)
        ]
        tried = pd.DataFrame(rows)
        means = tried.groupby("learning_rate")[SCORE].mean()
        best = ladder.index(means.sort_values(SCORE).index[0])
        untried = [rate for rate in ladder[max(best - 1, 0) : best + 2] if rate not in means.index]
    return tried.assign(kept=tried["learning_rate"] == ladder[best])


def rank_architectures(levels: Levels, rate: float) -> Iterator[dict]:
    design, method = (
        small_design(levels, rate),
        RANKED_UNDER[levels["manifold_architectures"]["name"]],
    )
    planned = choices(design)
    for size, count in N_MANIFOLD_ARCHITECTURES.items():
        candidates = [batch.settings for batch in planned[method, size, 3]]
        rows = [
            {"train_size": size, "architecture": architecture_name(hidden)}
            | validation_score([one for one in candidates if one["hidden"] == hidden])
            for hidden in design["architectures"]
        ]
        for rank, row in enumerate(sorted(rows, key=lambda row: [row[key] for key in SCORE])):
            yield row | {"kept": rank < count}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("results/multiverse_pilot"))
    out = parser.parse_args().out

    specifications = levels_of(read(find("multiverse")))
    groups: dict[tuple[str, str], dict[int, Levels]] = {}
    for number, levels in specifications.items():
        pair = levels["optimiser"]["name"], levels["activation"]["name"]
        groups.setdefault(pair, {})[number] = levels
    searches = []
    for (optimiser, activation), group in groups.items():
        search = search_rates(group, RATES[optimiser])
        searches.append(search.assign(optimiser=optimiser, activation=activation))
        write_csv(out / "learning_rates.csv", pd.concat(searches))

    rates = pd.concat(searches).query("kept").groupby("specification")["learning_rate"].first()
    ranked: list[dict] = []
    for number, levels in specifications.items():
        rows = rank_architectures(levels, float(rates[number]))
        ranked += [{"specification": number} | row for row in rows]
        write_csv(out / "architectures.csv", pd.DataFrame(ranked))


if __name__ == "__main__":
    main()
