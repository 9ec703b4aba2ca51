"""How often `biaslearn compare --quick` claims a gain that is not there, and finds one that is.

    python -m benchmarks.tables_calibration --tables 30 --out results/tables

Each generated table goes through the study's own plan, training, collecting and verdict, in this
process. A second call carries on where the first stopped.

Unrelated tasks can still gain a little, since they have a noise level and a kind of function in
common. Every `helps` on them is counted as false all the same.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from biaslearn.startup import collect_garbage_seldom
from biaslearn.training import runtime

if __name__ == "__main__":
    collect_garbage_seldom()
    runtime.use_one_thread()  # Before NumPy is imported.

import numpy as np
import pandas as pd

from biaslearn.report.tables import write_csv
from biaslearn.studies.kinds import run_in_process
from biaslearn.studies.table.evidence import Evidence
from biaslearn.studies.table.options import CompareOptions
from biaslearn.studies.table.verdict import Outcome

NO_GAIN = (
    *("unrelated_linear", "unrelated_steps", "tiny_tasks", "heavy_tails"),
    *("repeated_subjects", "copies", "drift"),
)
# For each kind with a gain, the simplest way of sharing that is right.
WITH_GAIN = {"related": "pooled_linear", "random_slopes": "mixed_model"}
SCENARIOS = (*NO_GAIN, *WITH_GAIN)
TASKS, ROWS, FEATURES = 6, 40, 6
TINY_TASKS, MAX_TINY_ROWS, TINY_FEATURES = 40, 15, 2
SLOPED_TASKS, SLOPED_ROWS, VISITS = 24, 15, 3

Sampler = Callable[[np.ndarray], pd.DataFrame]


def population(scenario: str, rng: np.random.Generator) -> tuple[np.ndarray, Sampler]:
    """Each task's rows, and a function that draws so many independent rows of the same tasks."""
    sizes, n_features = np.full(TASKS, ROWS), FEATURES
    if scenario == "tiny_tasks":
        sizes, n_features = rng.integers(1, MAX_TINY_ROWS + 1, TINY_TASKS), TINY_FEATURES
    elif scenario == "random_slopes":
        sizes = np.full(SLOPED_TASKS, SLOPED_ROWS)
    levels, steps = rng.normal(0, 0.5, len(sizes)), rng.normal(0, 0.5, (len(sizes), n_features))
    # Orthogonal slopes: what one task has learned says nothing of another.
    slopes = np.linalg.qr(rng.normal(size=(FEATURES, TASKS)))[0].T
    heights = 2 * np.eye(TASKS, FEATURES) * rng.choice([-1, 1], (TASKS, 1))

    def sample(counts: np.ndarray) -> pd.DataFrame:
        task = np.repeat(np.arange(len(sizes)), counts)
        inputs = rng.normal(size=(len(task), n_features))
        noise = rng.standard_t(2.5, len(task)) if scenario == "heavy_tails" else None
        targets = levels[task] + (rng.normal(size=len(task)) if noise is None else noise)
        if scenario in ("unrelated_linear", "heavy_tails"):
            targets += (inputs * slopes[task]).sum(axis=1)
        elif scenario == "unrelated_steps":
            targets += (((inputs > steps[task]) - 0.5) * heights[task]).sum(axis=1)
        elif scenario == "related":
            targets += inputs @ slopes[0]
        elif scenario == "random_slopes":
            targets += 1.5 * inputs @ slopes[0] + 2 * (inputs * steps[task])[:, :2].sum(axis=1)
        return pd.DataFrame(inputs).add_prefix("x").assign(task=task, y=targets)

    return sizes, sample


def with_dependence(scenario: str, frame: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Rows that give each other away across tasks, while nothing carries over to new ones."""
    features, size = frame.columns[:FEATURES], len(frame)
    if scenario == "repeated_subjects":
        subject = rng.permutation(size) // VISITS
        frame[features[1:]] = frame[features[1:]].to_numpy()[subject]
        frame["y"] += 2 * rng.normal(size=size)[subject]
        # Half of the tables name their subjects, and in the others only the features show them.
        return frame.assign(patient=[f"P{i}" for i in subject]) if rng.random() < 0.5 else frame
    if scenario == "copies":
        return pd.concat([frame, frame.sample(frac=0.5, random_state=rng)])
    if scenario == "drift":
        week = frame.groupby("task").cumcount().to_numpy()
        walks = rng.normal(0, 0.6, (TASKS, ROWS)).cumsum(axis=1)
        date = pd.Timestamp("2020-01-06") + pd.to_timedelta(7 * week, "D")
        return frame.assign(date=date, y=frame["y"] + walks[frame["task"], week])
    return frame


def compared(frame: pd.DataFrame) -> Outcome:
    with tempfile.TemporaryDirectory() as name:
        frame.to_csv(data := Path(name, "data.csv"), index=False)
        options = CompareOptions.from_keywords({"task": "task", "target": "y", "quick": True})
        run_in_process(options.config(data), Path(name), report=False)
        return Outcome(Evidence.load(Path(name)))


def trial(scenario: str, rng: np.random.Generator) -> dict[str, Any]:
    sizes, sample = population(scenario, rng)
    found = compared(frame := with_dependence(scenario, sample(sizes), rng))
    claims = found.tasks["verdict"].map({"gains": 1, "harmed": -1}).fillna(0)
    row = {key: found.to_json()[key] for key in ("split", "verdict", "simplest", "gain", "p_value")}
    row |= {"tasks": len(sizes), "tasks_gaining": (claims > 0).sum()}
    return row | {"tasks_harmed": (claims < 0).sum(), "rows": len(frame)}


def rates(results: pd.DataFrame) -> pd.DataFrame:
    """The tables with each kind of claim, and the exact 95% interval of their share."""
    from scipy.stats import binomtest

    events = {
        "helps": results["verdict"] == "helps",
        "harms": results["verdict"] == "harms",
        "task_gains": results["tasks_gaining"] > 0,
        "simplest_right": results["simplest"] == results["scenario"].map(WITH_GAIN),
    }
    groups = {name: results["scenario"] == name for name in results["scenario"].unique()}
    groups["all_with_no_gain"] = results["scenario"].isin(NO_GAIN)
    rows = []
    for scenario, chosen in groups.items():
        for event, happened in events.items():
            count, tables = int(happened[chosen].sum()), int(chosen.sum())
            rows.append([scenario, event, count, tables, *binomtest(count, tables).proportion_ci()])
    return pd.DataFrame(rows, columns=["scenario", "event", "count", "tables", "low", "high"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=30, help="for each scenario")
    parser.add_argument("--cpu-minutes", type=float, default=np.inf, help="begin no round later")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("results/tables"))
    args = parser.parse_args()
    path = args.out / "calibration.csv"
    rows = pd.read_csv(path).to_dict("records") if path.exists() else []
    done = {(row.get("seed"), row["scenario"], row["table"]) for row in rows}
    for number in range(args.tables):
        if time.process_time() > 60 * args.cpu_minutes:
            break
        for index, scenario in enumerate(SCENARIOS):
            if (args.seed, scenario, number) not in done:
                found = trial(scenario, np.random.default_rng([args.seed, index, number]))
                rows.append({"seed": args.seed, "scenario": scenario, "table": number, **found})
                write_csv(path, pd.DataFrame(rows))
    write_csv(args.out / "calibration_rates.csv", found_rates := rates(pd.DataFrame(rows)))
    print(found_rates.round(3).to_string(index=False))


if __name__ == "__main__":
    main()
