"""How often `biaslearn compare --quick` says "helps" on tables where sharing has nothing to give.

    python benchmarks/tables_calibration.py --tables 20 --out results/tables

The last scenario has a true gain, and shows that the verdict can find one.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from biaslearn.pipeline.store import Store
from biaslearn.report.tables import write_csv
from biaslearn.studies.kinds import KINDS, resolve
from biaslearn.studies.table.evidence import Evidence
from biaslearn.studies.table.verdict import Outcome

KIND = KINDS["table"]

SCENARIOS = ("noise", "noise_binary", "unrelated", "related")
TASKS, ROWS, FEATURES = 6, 40, 6


def table(scenario: str, rng: np.random.Generator) -> pd.DataFrame:
    task = np.repeat(np.arange(TASKS), ROWS)
    inputs, noise = rng.normal(size=(len(task), FEATURES)), rng.normal(size=len(task))
    # Orthogonal slopes: what one task has learned says nothing of another.
    slopes = np.linalg.qr(rng.normal(size=(FEATURES, TASKS)))[0].T
    level = rng.normal(0, 0.5, TASKS)[task]
    targets = {
        "noise": level + noise,
        "noise_binary": (level + noise > 0).astype(int),
        "unrelated": level + (inputs * slopes[task]).sum(axis=1) + noise,
        "related": level + inputs @ slopes[0] + noise,
    }
    return pd.DataFrame(inputs).add_prefix("x").assign(task=task, y=targets[scenario])


def verdict(frame: pd.DataFrame) -> dict[str, object]:
    """Run the study's steps in this process, so that all tables share its compiled programs."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        frame.to_csv(folder / "data.csv", index=False)
        request = {"kind": "table", "data_dir": name, "data": "data.csv", "quick": True}
        config = resolve(request | {"columns": {"task": "task", "target": "y"}}, "")
        batches, store = KIND.plan(config), Store(folder)
        for batch in batches:
            store.save(batch, KIND.compute(config, batch, store), {})
        KIND.collect(config, batches, store, folder)
        found = Outcome(Evidence.load(folder)).to_json()
    return {key: found[key] for key in ("verdict", "recommended", "metric", "gain", "p_value")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=20, help="for each scenario")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path("results/tables"))
    args = parser.parse_args()
    rows = []
    for index, scenario in enumerate(SCENARIOS):
        for number in range(args.tables):
            frame = table(scenario, np.random.default_rng([args.seed, index, number]))
            rows.append({"scenario": scenario, "table": number, **verdict(frame)})
    results = pd.DataFrame(rows)
    write_csv(args.out / "calibration.csv", results)
    print(pd.crosstab(results["scenario"], results["verdict"]))


if __name__ == "__main__":
    main()
