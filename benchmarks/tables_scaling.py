"""The CPU time and memory of `biaslearn compare --quick` on School, and on ten times its rows.

    python benchmarks/tables_scaling.py DATA_DIR --out results/tables

The larger table repeats each pupil with noise added to the score. Each size is fitted once, and
tested on a file of 1,000 rows.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from biaslearn.report.tables import write_csv


def measure(frame: pd.DataFrame, test: pd.DataFrame) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(Path(folder, "data.csv"), index=False)
        test.to_csv(Path(folder, "test.csv"), index=False)
        options = "data.csv --task school --target score --test test.csv --quick --cores 1 --out o"
        command = [sys.executable, "-m", "biaslearn", "compare", *options.split()]
        # An empty cache for each size, or the first would compile for the second.
        env = os.environ | {"JAX_COMPILATION_CACHE_DIR": str(Path(folder, "cache"))}
        process = subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("compare failed")
    return {
        "rows": len(frame),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 1),
        "largest_process_mb": usage.ru_maxrss // 1024,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--out", type=Path, default=Path("results/tables"))
    args = parser.parse_args()
    school = pd.read_csv(args.data_dir / "school.csv")
    larger = pd.concat([school] * 10, ignore_index=True)
    larger["score"] += np.random.default_rng(0).normal(0, 5, len(larger)).round(1)
    test = school.sample(1000, random_state=0)
    results = pd.DataFrame([measure(frame, test) for frame in (school, larger)])
    write_csv(args.out / "scaling.csv", results)
    print(results.to_string(index=False))


if __name__ == "__main__":
    main()
