"""How often `compare --quick --transfer` says that pure noise helps, and that a related task does.

    python benchmarks/transfer_calibration.py

Each table has a task with few labels, a related one with many, and three of pure noise. Either of
the first two is the main task; only the one with few labels has anything to gain from the other.
`beats_alone` is how often a helper would be called helpful without the control.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from biaslearn.seeds import rng_at
from biaslearn.stats.result import ALPHA
from biaslearn.studies.kinds import run_in_process

SCHEMES = ("folds", "test_file")
ROWS, LABELLED, TEST_ROWS, FEATURES = 300, 60, 1000, 16
NOISE = ["noise 1", "noise 2", "noise 3"]


def table(rows: int, labelled: int, rng: np.random.Generator) -> pd.DataFrame:
    frame = pd.DataFrame(rng.normal(size=(rows, FEATURES))).add_prefix("x")
    signal = np.tanh(2 * (frame["x0"] + frame["x1"])) - np.tanh(2 * (frame["x2"] - frame["x3"]))
    frame["few"] = (signal + rng.normal(0, 0.1, rows))[:labelled]
    frame["many"] = -signal + rng.normal(0, 0.1, rows)
    frame[NOISE] = rng.normal(size=(rows, len(NOISE)))
    return frame


def pairs(scheme: str, main: str, rng: np.random.Generator) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        request = {"kind": "table", "data_dir": name, "data": "data.csv", "quick": True}
        request |= {"columns": {"targets": ["few", "many", *NOISE]}, "main": main}
        table(ROWS, LABELLED, rng).to_csv(folder / "data.csv", index=False)
        if scheme == "test_file":
            table(TEST_ROWS, TEST_ROWS, rng).to_csv(folder / "test.csv", index=False)
            request["test"] = str(folder / "test.csv")
        run_in_process(request | {"methods": ["mean"], "transfer": True}, folder, report=False)
        return pd.read_csv(folder / "transfer.csv")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, nargs=2, default=[6, 12], metavar=SCHEMES)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    found = pd.concat(
        pairs(scheme, main, rng_at(args.seed, scheme, main, number)).assign(scheme=scheme)
        for index, scheme in enumerate(SCHEMES)
        for main in ("few", "many")
        for number in range(args.tables[index])
    )
    found = found.assign(
        helper=found["helper"].str.split().str[0],
        pairs=1,
        beats_alone=(found["gain"] > 0) & (found["p_adjusted"] < ALPHA),
        helps=found["verdict"] == "helps",
    )
    print(found.groupby(["scheme", "helped", "helper"])[["pairs", "beats_alone", "helps"]].sum())


if __name__ == "__main__":
    main()
