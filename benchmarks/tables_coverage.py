"""How often 90% intervals hold unseen rows, on every regression table of a suite.

    python benchmarks/tables_coverage.py SUITE_DIR --out results/tables/coverage.csv

SUITE_DIR has the tables, and an index.csv with the columns name, file, form, task, targets (joined
by |), kind and group. Each table is split at random, by group if it has them: `compare --quick`
sees 70% of the rows, and `predict --interval` the rest. A fifth of a long table's tasks are kept
from `compare` altogether; they are predicted as new, and again after `adapt` on five rows each.

To stay within minutes, it runs in one process, with the linear methods (on long tables, pooled
boosting too) and at most 3,000 training rows. A small table is split several times.
"""

import argparse
import math
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from biaslearn import TableModel, load_model
from biaslearn.data.problem import ProblemOptions
from biaslearn.report.tables import write_csv
from biaslearn.studies.kinds import run_in_process
from biaslearn.studies.table.options import CompareOptions
from biaslearn.training import runtime

LEVEL, METHODS = 0.9, ["linear", "pooled_linear", "pooled_boosting"]
TRAINING_SHARE, MAX_TRAINING_ROWS, TEST_ROWS_WANTED, MAX_SPLITS = 0.7, 3000, 500, 5
SMALL_TASK_ROWS, ROWS_TO_ADAPT, MIN_TASKS_TO_HOLD_OUT = 20, 5, 10


def fitted(rows: pd.DataFrame, columns: ProblemOptions, seed: int) -> TableModel:
    methods = METHODS if columns.task else METHODS[:2]
    with tempfile.TemporaryDirectory() as name:
        rows.to_parquet(data := Path(name, "table.parquet"))
        request = CompareOptions(columns, methods=methods, quick=True, repeats=1, seed=seed).config(
            data
        )
        run_in_process(request, Path(name), report=False)
        return load_model(name)


def inside(model: TableModel, rows: pd.DataFrame, target: str, suffix: str = "") -> pd.Series:
    found = model.predict(rows, interval=LEVEL, new_tasks=not suffix)
    low, high = (found[f"prediction{suffix}_{end}"] for end in ("low", "high"))
    return rows[target].between(low, high)[rows[target].notna()]


def one_split(table: pd.DataFrame, entry: Any, seed: int) -> dict[str, pd.Series]:
    """For each kind of row, whether each one's interval held it."""
    rng, targets, task = np.random.default_rng(seed), entry.targets.split("|"), entry.task
    table = table.sample(frac=1, random_state=seed)
    new = table[:0]
    if task and table[task].nunique() >= MIN_TASKS_TO_HOLD_OUT:
        names = np.sort(table[task].unique())
        is_new = table[task].isin(rng.permutation(names)[: len(names) // 5])
        table, new = table[~is_new], table[is_new]
    units = pd.factorize(table[entry.group] if entry.group else table.index)[0]
    share = min(TRAINING_SHARE, MAX_TRAINING_ROWS / len(table))
    trains = rng.permutation(units.max() + 1)[units] < share * (units.max() + 1)
    train, test = table[trains], table[~trains]

    common = {"kind": ("regression",), "group": entry.group or None}
    if not task:
        model = fitted(train, ProblemOptions(targets=tuple(targets), **common), seed)
        return {"all": pd.concat(inside(model, test, one, f"_{one}") for one in targets)}
    model = fitted(train, ProblemOptions(task=task, target=targets[0], **common), seed)
    sizes = test[task].map(train[task].value_counts())
    found = {"all": inside(model, test[sizes > 0], targets[0])}
    found["small"] = found["all"][sizes[found["all"].index] <= SMALL_TASK_ROWS]
    if len(new):
        found["new"] = inside(model, new, targets[0])
        brought = new.groupby(task).cumcount() < ROWS_TO_ADAPT
        found["adapted"] = inside(model.adapt(new[brought]), new[~brought], targets[0])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("suite", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    args = parser.parse_args()
    runtime.use_one_thread()
    warnings.simplefilter("ignore", UserWarning)
    index, records = pd.read_csv(args.suite / "index.csv", keep_default_na=False), []
    for entry in index.query("kind == 'regression'").itertuples():
        table, started = pd.read_csv(args.suite / entry.file), time.process_time()
        labels = len(table) * len(entry.targets.split("|"))
        count = min(math.ceil(TEST_ROWS_WANTED / (labels * (1 - TRAINING_SHARE))), MAX_SPLITS)
        splits = [one_split(table, entry, seed) for seed in range(count)]
        record = {"table": entry.name, "form": entry.form, "level": LEVEL, "splits": count}
        for kind in ("all", "small", "new", "adapted"):
            held = np.concatenate([split.get(kind, []) for split in splits])
            record[f"{kind}_labels"] = len(held)
            record[f"{kind}_coverage"] = round(held.mean(), 4) if len(held) else np.nan
        records.append(record)
        print(*record.values(), f"{time.process_time() - started:.0f} s", flush=True)
    write_csv(args.out, pd.DataFrame(records))


if __name__ == "__main__":
    main()
