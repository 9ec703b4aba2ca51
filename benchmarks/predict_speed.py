"""CPU seconds and peak memory of `biaslearn predict`, side by side with another version.

    python -m benchmarks.predict_speed OTHER_VENV/bin/biaslearn [--rows N] [--repeats N]

The other version fits the model, so that both can open it. Each figure is the least of the repeats.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

_ROWS_AT_ONCE = 50_000


def write_table(path: Path, rows: int, seed: int) -> None:
    """20 sites, ten numbers of six digits, a category, a date and the target."""
    rng = np.random.default_rng(seed)
    days = pd.date_range("2024-01-01", periods=365).strftime("%Y-%m-%d")
    # In pieces, since a child process inherits its parent's peak memory.
    for start in range(0, rows, _ROWS_AT_ONCE):
        count = min(_ROWS_AT_ONCE, rows - start)
        inputs = rng.normal(size=(count, 10))
        frame = pd.DataFrame(inputs.round(5)).add_prefix("x")
        frame["site"] = rng.choice([f"site {number}" for number in range(20)], count)
        frame["ward"] = rng.choice(["day", "general", "surgical"], count)
        frame["day"] = rng.choice(days, count)
        frame["y"] = (inputs.sum(axis=1) + rng.normal(size=count)).round(3)
        frame.to_csv(path, mode="a" if start else "w", header=not start, index=False)


def measure(command: list[object]) -> tuple[float, float]:
    """A command's CPU seconds, and its peak memory in MB."""
    process = subprocess.Popen(list(map(str, command)), stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{command[0]} ended with status {process.returncode}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )


def run(other: Path, rows: int, repeats: int, folder: Path) -> dict[str, object]:
    train, new, model = folder / "train.csv", folder / "new.csv", folder / "model"
    write_table(train, 2000, seed=0)
    write_table(new, rows, seed=1)
    options = "--task site --target y --quick --methods linear,pooled_linear --folds 2 --repeats 1"
    measure([other, "compare", train, *options.split(), "--out", model, "--cores", 1])

    programs = {"other": [other], "ours": [sys.executable, "-m", "biaslearn"]}
    costs: dict[str, list[tuple[float, float]]] = {name: [] for name in programs}
    for _ in range(repeats):
        for name, program in programs.items():
            costs[name].append(measure([*program, "predict", model, new, "--out", folder / name]))
    theirs, ours = (pd.read_csv(folder / name) for name in programs)
    pd.testing.assert_frame_equal(ours, theirs, atol=1e-5)
    seconds, memory = (
        {name: min(cost[i] for cost in costs[name]) for name in costs} for i in (0, 1)
    )
    return {
        "rows": rows,
        "cpu_seconds": seconds,
        "peak_memory_mb": memory,
        "times_faster": seconds["other"] / seconds["ours"],
        "share_of_memory": memory["ours"] / memory["other"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", type=Path, help="the other version's biaslearn executable")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=1)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(run(args.other, args.rows, args.repeats, Path(folder)), indent=2))


if __name__ == "__main__":
    main()
