"""How often 90% intervals hold unseen rows, later rows, and the rows of new tasks.

    python -m benchmarks.tables_coverage DATA_DIR --out results/tables/coverage.csv

DATA_DIR has as-published/AirQualityUCI.csv, and suite/ with its tables and an index.csv.

- Each regression table of the suite is split at random, by group if it has groups. `compare` sees
  70% of the rows, 2,000 at most. A fifth of a long table's tasks are kept from it altogether. They
  are predicted as new, and again after `adapt` on five rows each.
- Tables in time are cut at one moment. The later rows are also counted in two halves.
- Invented tables are drawn several times, since one draw of few tasks says little.

It runs `compare --quick` in one process, with the linear methods and the last value.
"""

import argparse
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from biaslearn import TableModel, load_model
from biaslearn.report.tables import write_csv
from biaslearn.studies.kinds import run_in_process
from biaslearn.studies.table.options import CompareOptions
from biaslearn.training import runtime

LEVEL = 0.9
TRAINING_SHARE, MAX_TRAINING_ROWS = 0.7, 2000
ROWS_TO_ADAPT, MIN_TASKS_TO_HOLD_OUT = 5, 10
LONG = {"task": "task", "target": "y"}
# For each set of rows, whether each label lay in its interval.
Held = dict[str, pd.Series]


def fitted(rows: pd.DataFrame, seed: int, **columns: Any) -> TableModel:
    methods = ["linear", "pooled_linear"]
    fixed = {"methods": methods, "kind": "regression", "quick": True, "folds": 3, "repeats": 1}
    options = CompareOptions.from_keywords(columns | fixed | {"seed": seed})
    with tempfile.TemporaryDirectory() as folder:
        rows.to_parquet(data := Path(folder, "table.parquet"))
        run_in_process(options.config(data), Path(folder, "out"), report=False)
        return load_model(Path(folder, "out"))


def inside(model: TableModel, rows: pd.DataFrame, columns: dict[str, Any]) -> pd.Series:
    is_long = "task" in columns
    found, held = model.predict(rows, interval=LEVEL, new_tasks=is_long), []
    for target in [columns["target"]] if is_long else columns["targets"]:
        name = "prediction" if is_long else f"prediction_{target}"
        is_inside = rows[target].between(found[f"{name}_low"], found[f"{name}_high"])
        held.append(is_inside[rows[target].notna()])
    return pd.concat(held)


def at_random(table: pd.DataFrame, columns: dict[str, Any], seed: int) -> Held:
    rng, task = np.random.default_rng(seed), columns.get("task")
    table, new = table.sample(frac=1, random_state=seed), table[:0]
    if task and table[task].nunique() >= MIN_TASKS_TO_HOLD_OUT:
        names = np.sort(table[task].unique())
        is_new = table[task].isin(rng.permutation(names)[: len(names) // 5])
        table, new = table[~is_new], table[is_new]
    units = pd.factorize(table[columns["group"]] if "group" in columns else table.index)[0]
    share = min(TRAINING_SHARE, MAX_TRAINING_ROWS / len(table))
    trains = rng.permutation(units.max() + 1)[units] < share * (units.max() + 1)
    train, test = table[trains], table[~trains]
    model = fitted(train, seed, **columns)
    held = {"unseen": inside(model, test[test[task].isin(train[task])] if task else test, columns)}
    if len(new):
        brought = new.groupby(task).cumcount() < ROWS_TO_ADAPT
        held["new tasks"] = inside(model, new, columns)
        held["adapted"] = inside(model.adapt(new[brought]), new[~brought], columns)
    return held


def in_time(table: pd.DataFrame, columns: dict[str, Any], seed: int) -> Held:
    times = table[columns["time"]].rank(method="dense", pct=True)
    model = fitted(table[times <= TRAINING_SHARE], seed, **columns)
    held = inside(model, table[times > TRAINING_SHARE], columns)
    is_near = times[held.index].to_numpy() <= (1 + TRAINING_SHARE) / 2
    return {"later": held, "later, first half": held[is_near], "later, second half": held[~is_near]}


def series(kind: str, n_tasks: int, seed: int) -> Held:
    """100 steps of each task, with one feature that matters."""
    rng, steps = np.random.default_rng(seed), np.arange(100)
    shocks, x = rng.normal(size=(2, n_tasks, len(steps)))
    lags = steps - steps[:, None]
    paths = {
        "no drift": shocks,
        "random walks": shocks.cumsum(axis=1),
        "fading shocks": shocks @ np.triu(0.9 ** np.abs(lags)),
        "bending trends": shocks + rng.normal(size=(n_tasks, 1)) * (steps / 30) ** 2,
        "one shared walk": shocks + 0.5 * rng.normal(size=len(steps)).cumsum(),
    }[kind]
    task, time = (one.ravel() for one in np.indices(shocks.shape))
    table = pd.DataFrame({"task": task, "time": time, "x": x.ravel(), "y": (paths + x).ravel()})
    return in_time(table, LONG | {"time": "time"}, seed)


def sites(n_tasks: int, n_facts: int, seed: int) -> Held:
    """Each task has a level of its own, and columns that describe it but do not tell that level."""
    rng = np.random.default_rng(seed)
    task = np.repeat(np.arange(n_tasks + 300), [30] * n_tasks + [3] * 300)
    table = pd.DataFrame(rng.normal(size=(task.max() + 1, n_facts))[task]).add_prefix("fact")
    x, noise = rng.normal(size=(2, len(task)))
    y = 2 * rng.normal(size=task.max() + 1)[task] + 2 * x + noise / 2
    table = table.assign(task=task, x=x, y=y)
    model = fitted(table[task < n_tasks], seed, **LONG)
    return {"new tasks": inside(model, table[task >= n_tasks], LONG)}


def growing_noise(seed: int) -> Held:
    """The noise is a fifth of the mean, which runs from 1 to 21."""
    rng = np.random.default_rng(seed)
    x, task = rng.random(4000), rng.integers(10, size=4000)
    y = (1 + 20 * x) * rng.normal(1, 0.2, len(x))
    table = pd.DataFrame({"task": task, "x": x, "y": y})
    held = inside(fitted(table[:800], seed, **LONG), table[800:], LONG)
    return {"lowest quarter": held[x[800:] < 0.25], "highest quarter": held[x[800:] > 0.75]}


def invented() -> Iterator[tuple[str, Callable[[int], Held]]]:
    for kind in ("no drift", "random walks", "fading shocks", "bending trends", "one shared walk"):
        yield f"20 tasks, {kind}", partial(series, kind, 20)
    for kind in ("random walks", "fading shocks"):
        yield f"3 tasks, {kind}", partial(series, kind, 3)
    for n_tasks, n_facts in (5, 0), (12, 0), (12, 8), (40, 8):
        yield f"{n_tasks} tasks, {n_facts} task columns", partial(sites, n_tasks, n_facts)
    yield "growing noise", growing_noise


def public(data: Path) -> Iterator[tuple[str, Callable[[int], Held]]]:
    index = pd.read_csv(data / "suite" / "index.csv", keep_default_na=False)
    for entry in index.query("kind == 'regression'").itertuples():
        columns = {"targets": entry.targets.split("|")}
        if entry.task:
            columns = {"task": entry.task, "target": entry.targets}
        columns |= {"group": entry.group} if entry.group else {}
        table = pd.read_csv(data / "suite" / entry.file)
        yield entry.name, partial(at_random, table, columns)
        if entry.name == "sleepstudy":
            yield "sleepstudy in time", partial(in_time, table, columns | {"time": "Days"})

    air = pd.read_csv(data / "as-published" / "AirQualityUCI.csv", sep=";", decimal=",")
    air = air.dropna(how="all").dropna(axis="columns").replace(-200, np.nan)
    air = air.assign(Date=pd.to_datetime(air["Date"], dayfirst=True)).drop(columns="NMHC(GT)")
    gases = [name for name in air if name.endswith("(GT)")]
    yield "air quality in time", partial(in_time, air[::3], {"targets": gases, "time": "Date"})


def coverage(name: str, draws: list[Held]) -> Iterator[dict[str, Any]]:
    for rows in draws[0]:
        shares = np.array([draw[rows].mean() for draw in draws])
        error = shares.std(ddof=1) / np.sqrt(len(draws)) if len(draws) > 1 else np.nan
        yield {
            "table": name,
            "rows": rows,
            "draws": len(draws),
            "labels": sum(len(draw[rows]) for draw in draws),
            "coverage": round(shares.mean(), 3),
            "std_error": round(error, 3),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--draws", type=int, default=12, help="of each invented table")
    parser.add_argument("--seed", type=int, default=0, help="of the first draw")
    args = parser.parse_args()
    runtime.use_one_thread()
    warnings.simplefilter("ignore", UserWarning)
    records = []
    for tables, count in (invented(), args.draws), (public(args.data), 1):
        for name, draw in tables:
            for record in coverage(name, [draw(args.seed + index) for index in range(count)]):
                print(*record.values(), sep="\t", flush=True)
                records.append(record)
    write_csv(args.out, pd.DataFrame(records))


if __name__ == "__main__":
    main()
