"""How often `biaslearn compare --quick` claims a gain that is not there, and finds one that is.

    python -m benchmarks.tables_calibration --tables 20 --out results/tables

Each generated table goes through the study's own plan, training, collecting and verdict, in this
process. A second call carries on where the first stopped.

Unrelated tasks can still gain, since they have a noise level and a kind of function in common. So a
claim is checked: the same procedures are trained on the whole table and tested on many fresh rows.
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
from biaslearn.studies.table.evidence import BEST_SEPARATE, BEST_SHARING, Evidence
from biaslearn.studies.table.verdict import Outcome

SCENARIOS = ("unrelated_linear", "unrelated_steps", "tiny_tasks", "related")
TASKS, ROWS, FEATURES = 6, 40, 6
TINY_TASKS, MAX_TINY_ROWS, TINY_FEATURES = 40, 15, 2
FRESH_ROWS = 6000

Sampler = Callable[[np.ndarray], pd.DataFrame]


def population(scenario: str, rng: np.random.Generator) -> tuple[np.ndarray, Sampler]:
    """Each task's rows, and a function that draws so many rows of the same tasks."""
    is_tiny = scenario == "tiny_tasks"
    n_tasks, n_features = (TINY_TASKS, TINY_FEATURES) if is_tiny else (TASKS, FEATURES)
    sizes = rng.integers(1, MAX_TINY_ROWS + 1, n_tasks) if is_tiny else np.full(n_tasks, ROWS)
    levels, steps = rng.normal(0, 0.5, n_tasks), rng.normal(0, 0.5, (n_tasks, n_features))
    # Orthogonal slopes: what one task has learned says nothing of another.
    slopes = np.linalg.qr(rng.normal(size=(FEATURES, TASKS)))[0].T
    heights = 2 * np.eye(TASKS, FEATURES) * rng.choice([-1, 1], (TASKS, 1))

    def sample(counts: np.ndarray) -> pd.DataFrame:
        task = np.repeat(np.arange(n_tasks), counts)
        inputs = rng.normal(size=(len(task), n_features))
        targets = levels[task] + rng.normal(size=len(task))
        if scenario == "unrelated_linear":
            targets += (inputs * slopes[task]).sum(axis=1)
        elif scenario == "unrelated_steps":
            targets += (((inputs > steps[task]) - 0.5) * heights[task]).sum(axis=1)
        elif scenario == "related":
            targets += inputs @ slopes[0]
        return pd.DataFrame(inputs).add_prefix("x").assign(task=task, y=targets)

    return sizes, sample


def compared(frame: pd.DataFrame, test: pd.DataFrame | None = None) -> Outcome:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        request = {"kind": "table", "data_dir": name, "quick": True}
        for key, rows in {"data": frame, "test": test}.items():
            if rows is not None:
                rows.to_csv(folder / f"{key}.csv", index=False)
                request[key] = f"{key}.csv"
        run_in_process(request | {"columns": {"task": "task", "target": "y"}}, folder, report=False)
        return Outcome(Evidence.load(folder))


def trial(scenario: str, rng: np.random.Generator) -> dict[str, Any]:
    sizes, sample = population(scenario, rng)
    found = compared(frame := sample(sizes))
    claims = found.tasks["verdict"].map({"gains": 1, "harmed": -1}).fillna(0)
    row = {key: found.to_json()[key] for key in ("verdict", "recommended", "gain", "p_value")}
    row |= {"tasks_gaining": (claims > 0).sum(), "tasks_harmed": (claims < 0).sum()}
    row |= {"fresh_gain": np.nan, "tasks_wrong": 0}
    if claims.any() or (found.verdict == "helps" and scenario != "related"):
        fresh = compared(frame, sample(sizes * (FRESH_ROWS // sizes.sum())))
        # Help is a gain over both the separate procedure and the control.
        scores = [fresh.evidence.score(name) for name in (BEST_SEPARATE, fresh.control)]
        row["fresh_gain"] = min(scores) - fresh.evidence.score(BEST_SHARING)
        row["tasks_wrong"] = ((claims != 0) & (claims * fresh.tasks["gain"] <= 0)).sum()
    return row


def rates(results: pd.DataFrame) -> pd.DataFrame:
    """The tables with each kind of claim, and the exact 95% interval of their share."""
    from scipy.stats import binomtest

    helps = results["verdict"] == "helps"
    events = {
        "helps": helps,
        "false_helps": helps & (results["fresh_gain"] <= 0),
        "harms": results["verdict"] == "harms",
        "task_gains": results["tasks_gaining"] > 0,
        "false_task_claim": results["tasks_wrong"] > 0,
    }
    groups = {name: results["scenario"] == name for name in results["scenario"].unique()}
    groups["all_unrelated"] = results["scenario"] != "related"
    rows = []
    for scenario, chosen in groups.items():
        for event, happened in events.items():
            count, tables = int(happened[chosen].sum()), int(chosen.sum())
            rows.append([scenario, event, count, tables, *binomtest(count, tables).proportion_ci()])
    return pd.DataFrame(rows, columns=["scenario", "event", "count", "tables", "low", "high"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=20, help="for each scenario")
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
