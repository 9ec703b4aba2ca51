"""Runs the pilot and settles the paper's open choices. It reads validation scores only.

The rules:
- the manifold's architectures are those whose best candidates have the lowest validation error;
- family discovery's weights are the five neighbours whose best candidates have the lowest;
- the learning rate is the one with the lower validation error over all methods and sizes;
- the cap and patience stand if doubling the cap and dropping the patience reverses no gap of more
  than one point between two methods.
"""

import argparse
import sys
from itertools import combinations
from pathlib import Path

import pandas as pd

from biaslearn.pipeline import config
from biaslearn.pipeline.launch import Options, launch
from biaslearn.report.tables import write_csv
from biaslearn.studies.kinds import KINDS

SCORE = ["validation_error", "validation_mse"]
CELL = ["method", "train_size", "combination_size", "dataset", "combination"]
N_ARCHITECTURES = {50: 8, 100: 10, 300: 1}
# The variations train a part of the pilot's grid, so the first of them is already in its store.
NARROWED = {
    "architectures": [[5], [1, 4], [1, 8], [2, 4], [1, 6, 6], [2, 5, 5]],
    "combination_sizes": [3],
}
VARIATIONS = {
    "base": {},
    "rate_0.05": {"learning_rate": 0.05},
    "patience_500": {"patience": 500},
    "cap_6000_no_patience": {"max_epochs": 6000, "patience": 6000},
}


def candidates(folder: Path) -> pd.DataFrame:
    """One row for each trained run, with its mean validation scores."""
    runs = pd.read_parquet(folder / "runs.parquet")
    outcome = {"task", "status", "best_epoch", "epochs", *SCORE}
    keys = [column for column in runs if column not in outcome]
    return runs.groupby(keys, dropna=False)[SCORE].mean().round(9).reset_index()


def chosen(runs: pd.DataFrame, *within: str) -> pd.DataFrame:
    return runs.sort_values(SCORE).drop_duplicates([*CELL, *within])


def architectures(runs: pd.DataFrame) -> pd.DataFrame:
    best = chosen(runs[runs["method"] == "affine_manifold"], "architecture")
    means = best.groupby(["train_size", "architecture"])[SCORE].mean().round(9).reset_index()
    means = means.sort_values(["train_size", *SCORE])
    rank = means.groupby("train_size").cumcount()
    return means.assign(kept=rank < means["train_size"].map(N_ARCHITECTURES))


def family_weights(runs: pd.DataFrame) -> pd.DataFrame:
    runs = runs[runs["method"] == "family_discovery"]
    weights = sorted(runs["weight"].unique())
    rows = [
        {"from": low, "to": high, **chosen(runs[runs["weight"].between(low, high)])[SCORE].mean()}
        for low, high in zip(weights, weights[4:], strict=False)
    ]
    return pd.DataFrame(rows).sort_values(SCORE)


def schedules(folders: dict[str, Path]) -> pd.DataFrame:
    means = {
        name: chosen(candidates(folder)).groupby(["train_size", "method"])[SCORE[0]].mean()
        for name, folder in folders.items()
    }
    return pd.DataFrame(means).round(5)


def reversed_gaps(means: pd.DataFrame) -> list[str]:
    found = []
    for first, second in combinations(means.index, 2):
        gaps = means.loc[first] - means.loc[second]
        base, long = gaps["base"], gaps["cap_6000_no_patience"]
        if first[0] == second[0] and base * long < 0 and max(abs(base), abs(long)) > 0.01:
            found.append(f"{first[1]} and {second[1]} at {first[0]}: {base:+.3f}, then {long:+.3f}")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("results/pilot"))
    parser.add_argument("--cores", type=int)
    args = parser.parse_args()

    def run(study: dict, folder: Path) -> Path:
        if status := launch(KINDS, study, folder, Options(cores=args.cores)):
            sys.exit(status)
        return folder

    pilot = config.read(config.find("pilot"))
    runs = candidates(run(pilot, args.out))
    folders = {}
    for name, training in VARIATIONS.items():
        folder = args.out / "variations" / name
        folder.mkdir(parents=True, exist_ok=True)
        if name == "base" and not (folder / "batches").exists():
            (folder / "batches").symlink_to("../../batches")
        folders[name] = run(config.merged(pilot, NARROWED | {"training": training}), folder)

    means = schedules(folders)
    tables = {
        "architectures": architectures(runs),
        "family_weights": family_weights(runs),
        "schedules": means.reset_index(),
    }
    for name, table in tables.items():
        write_csv(args.out / "choices" / f"{name}.csv", table)
        print(f"\n{name}\n{table.to_string(index=False)}")
    print(f"\nmean validation error\n{means.mean().to_string()}")
    print("\ngaps reversed by longer training:", "; ".join(reversed_gaps(means)) or "none")


if __name__ == "__main__":
    main()
