"""The models of the study `public_tables` beside lightly tuned rivals, on rows that none has seen.

    python -m benchmarks.tables_rivals DATA_DIR --out results/rivals [--only radon,wq] [--develop]

The tables lie in DATA_DIR or in folders below it. Each is split, by group if it has groups. The
study and the rivals get 70% of the rows, and their models are scored on the rest. A table with
under 100 test rows is split several times, and its losses are averaged. `--develop` drops the first
split's 30% and splits the 70% again, and is the only mode to make choices by.

The study's results for the first split are in OUT/split_0/study. A second run goes on where the
first stopped.
"""

import argparse
import json
import math
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.measuring import cpu_seconds
from benchmarks.peers.table_rivals import RIVALS, Rows, loss, predictions_of
from biaslearn import load_model
from biaslearn.data.encoding import Encoder
from biaslearn.data.splits import grouped_folds, stratified_folds
from biaslearn.files import write_json, write_text
from biaslearn.pipeline import config
from biaslearn.report.tables import write_csv
from biaslearn.seeds import rng_at

OURS = "biaslearn"
TESTED_SHARE, FEW_TEST_ROWS, TEST_ROWS_WANTED = 0.3, 100, 200


@dataclass(frozen=True)
class Table:
    name: str
    task: str | None
    targets: list[str]
    kind: str
    group: str | None

    @classmethod
    def of(cls, entry: dict[str, Any]) -> "Table":
        targets = entry.get("targets") or [entry["target"]]
        return cls(entry["name"], entry.get("task"), targets, entry["kind"], entry.get("group"))

    def folds(self, rows: pd.DataFrame, count: int, *purpose: object) -> np.ndarray:
        strata = pd.factorize(rows[self.task])[0] if self.task else np.zeros(len(rows), int)
        rng = rng_at(self.name, *purpose)
        if self.group:
            return grouped_folds(strata, rows[self.group].to_numpy(), count, rng)
        return stratified_folds(strata, count, rng)

    def splits(self, rows: pd.DataFrame, develop: bool) -> list["Split"]:
        def is_tested(rows: pd.DataFrame, *purpose: object) -> np.ndarray:
            # These folds are spread out, so that a small task keeps most of its rows too.
            return np.isin(self.folds(rows, 10, *purpose), (1, 4, 8))

        if develop:
            rows = rows[~is_tested(rows, "test")]
        tested = TESTED_SHARE * len(rows)
        count = math.ceil(TEST_ROWS_WANTED / tested) if tested < FEW_TEST_ROWS else 1
        mode = "develop" if develop else "test"
        purposes = [(mode,), *((mode, number) for number in range(1, count))]
        masks = [is_tested(rows, *purpose) for purpose in purposes]
        return [Split(self, rows[~mask], rows[mask]) for mask in masks]


class Split:
    """A table's two parts, as files for `compare` and as arrays for the rivals."""

    def __init__(self, table: Table, train: pd.DataFrame, test: pd.DataFrame) -> None:
        self.table, self.train, self.test = table, train, test
        both, count = pd.concat([train, test]), len(train)
        features = both.drop(columns=[*table.targets, *filter(None, (table.task, table.group))])
        labels, self.classes = both[table.targets].to_numpy(), []
        self.shift, self.scale = 0, np.ones(1)
        if table.kind == "regression":
            self.shift, self.scale = labels[:count].mean(axis=0), labels[:count].std(axis=0)
            targets = (labels - self.shift) / self.scale
        else:
            self.classes, targets = np.unique(labels, return_inverse=True)
        rows = Rows(
            inputs=Encoder.fit(features, np.arange(count)).transform(features),
            task=pd.factorize(both[table.task])[0] if table.task else None,
            targets=targets.astype(float),
            classes=len(self.classes),
        )
        self.train_rows, self.test_rows = rows[:count], rows[count:]

    def loss(self, predictions: np.ndarray) -> float:
        """In the units of the table's metric."""
        return loss(self.test_rows, predictions) * (self.scale[0] if self.table.task else 1)

    def rival(self, name: str) -> dict[str, Any]:
        started, validates = cpu_seconds(), self.table.folds(self.train, 4, "validate") == 1
        found = predictions_of(name, self.train_rows, validates, self.test_rows)
        return {} if found is None else {"loss": self.loss(found), "cpu": cpu_seconds() - started}

    def ours(self, folder: Path) -> dict[str, Any]:
        """`folder` is the table's own, within the study's."""
        rows = self.test.drop(columns=self.table.targets)
        columns = load_model(folder).predict(rows, new_tasks=bool(self.table.task))
        cost = json.loads((folder / "provenance.json").read_bytes())["cost"]
        return {"loss": self.loss(self.predictions_in(columns)), "cpu": cost["cpu_seconds"]}

    def predictions_in(self, columns: pd.DataFrame) -> np.ndarray:
        suffixes = [""] if self.table.task else [f"_{name}" for name in self.table.targets]
        if not len(self.classes):
            values = columns[[f"prediction{suffix}" for suffix in suffixes]].to_numpy()
            return ((values - self.shift) / self.scale)[:, :, None]
        names = [f"probability{suffix}_{label}" for suffix in suffixes for label in self.classes]
        return columns[names].to_numpy().reshape(len(columns), len(suffixes), -1)


def run_study(study: dict[str, Any], splits: dict[str, Split], folder: Path, cores: int) -> None:
    """Run the study on the training rows of these splits, into `folder`/study."""
    tables = [
        one | {"data": f"{one['name']}.csv"} for one in study["tables"] if one["name"] in splits
    ]
    for name, split in splits.items():
        write_text(folder / f"{name}.csv", split.train.to_csv(index=False))
    write_json(file := folder / "study.yaml", study | {"tables": tables})
    command = ["run", str(file), "--out", str(folder / "study"), "--cores", str(cores)]
    subprocess.run([sys.executable, "-m", "biaslearn", *command], check=True)


def measure(split: Split, folder: Path) -> dict[str, dict[str, Any]]:
    """Each tool's loss and time. The rivals' are kept, so that they are measured once."""
    name = split.table.name
    if not (file := folder / f"{name}.rivals.json").exists():
        with threadpool_limits(1):
            write_json(file, {rival: split.rival(rival) for rival in RIVALS})
    return {OURS: split.ours(folder / "study/tables" / name)} | json.loads(file.read_bytes())


def results(measured: pd.DataFrame) -> pd.DataFrame:
    """A row for each table. A rival that cannot apply has empty cells."""
    by_table = measured.groupby(["table", "tool"], sort=False)[["loss", "cpu"]].mean()
    losses, seconds = (
        by_table[key].unstack(sort=False)[[OURS, *RIVALS]] for key in ("loss", "cpu")
    )
    rivals = losses.drop(columns=OURS)
    found = {
        "splits": measured.groupby("table")["split"].nunique(),
        "best_rival": rivals.idxmin(axis="columns"),
        "gap": losses[OURS] / rivals.min(axis="columns") - 1,
    }
    parts = {"loss_": losses, "rank_": losses.rank(axis="columns"), "cpu_": seconds}
    frames = [frame.add_prefix(prefix) for prefix, frame in parts.items()]
    return pd.DataFrame(found, losses.index).join(frames).reset_index()


def ranks(found: pd.DataFrame) -> pd.DataFrame:
    """Each tool on the tables where it applies. `gap` is to the best of the other tools."""
    losses, rows = found.filter(regex="^loss_").dropna(how="all"), []
    for tool in (OURS, *RIVALS):
        own = f"loss_{tool}"
        gaps = (losses[own] / losses.drop(columns=own).min(axis=1) - 1).dropna()
        rows.append(
            {
                "tool": tool,
                "tables": len(gaps),
                "mean_rank": found[f"rank_{tool}"].mean(),
                "best": (gaps < 0).sum(),
                "within_2_percent": (gaps <= 0.02).sum(),
                "worst_gap": gaps.max(),
                "median_cpu": found.loc[gaps.index, f"cpu_{tool}"].median(),
            }
        )
    return pd.DataFrame(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=Path("results/rivals"))
    parser.add_argument("--only", type=lambda text: text.split(","))
    parser.add_argument("--develop", action="store_true")
    parser.add_argument("--cores", type=int, default=1)
    args = parser.parse_args()
    study = config.read(config.find("public_tables"))
    entries = {entry["name"]: entry for entry in study["tables"]}
    if unknown := sorted(set(args.only or ()) - set(entries)):
        parser.error(f"--only: the study has no {', '.join(unknown)}")
    splits = {}
    for name in args.only or entries:
        rows = pd.read_csv(next(args.data.rglob(entries[name]["data"])))
        splits[name] = Table.of(entries[name]).splits(rows, args.develop)

    out, measured = args.out / "develop" if args.develop else args.out, []
    for number in range(max(map(len, splits.values()))):
        folder = out / f"split_{number}"
        own = {name: each[number] for name, each in splits.items() if number < len(each)}
        run_study(study, own, folder, args.cores)
        for name, split in own.items():
            for tool, found in measure(split, folder).items():
                measured.append({"table": name, "split": number, "tool": tool, **found})
    write_csv(out / "rivals.csv", found := results(pd.DataFrame(measured)))
    write_csv(out / "rivals_ranks.csv", ranks(found))
    print(found[["table", "best_rival", "gap", f"cpu_{OURS}"]].round(3).to_string(index=False))


if __name__ == "__main__":
    main()
