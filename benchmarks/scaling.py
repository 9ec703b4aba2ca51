"""Shows how training's time and memory grow with ten times the examples, or the tasks."""

import argparse
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import peak_memory_mb, use_one_core
from biaslearn import methods
from biaslearn.data.tasks import Task
from biaslearn.methods.base import Trial
from biaslearn.report.tables import write_csv
from biaslearn.training.network import Network
from biaslearn.training.runs import Schedule

NETWORK = Network(14, (2, 5, 5))
SETTINGS = {"d": 11, "lambda": 0.1, "deviation": 0.1}
SIZES = {"base": (12, 1000), "10 x examples": (12, 10_000), "10 x tasks": (120, 1000)}
EPOCHS = {"fused": 100, "jax": 10}
TURNS = 3


def _measure(kernel: str, n_tasks: int, n_examples: int) -> tuple[float, float]:
    """Seconds an epoch for eight manifold runs whose tasks each have their own inputs; peak MB."""
    rng = np.random.default_rng(0)

    def tasks(count: int) -> list[Task]:
        inputs = rng.standard_normal((n_tasks, count, NETWORK.n_inputs), np.float32)
        return [Task(each, np.float32(each.sum(axis=1) > 0)) for each in inputs]

    train, validation = tasks(n_examples), tasks(n_examples // 2)
    trials = [Trial(train, validation, SETTINGS, seed) for seed in range(8)]
    for epochs in (10, EPOCHS[kernel]):  # the first call compiles
        started = time.process_time()
        schedule = Schedule(max_epochs=epochs, kernel=kernel)
        methods.get("affine_manifold").fit(NETWORK, trials, schedule)
    return (time.process_time() - started) / epochs, peak_memory_mb()


def _best_of_turns(kernel: str) -> dict[str, tuple[float, float]]:
    """Each size has a process. They take turns, so that a drift in speed falls on all alike."""
    sizes = {"floor": (2, 16), **SIZES}  # the smallest gives the memory of the libraries alone
    spawn = multiprocessing.get_context("spawn")
    with ExitStack() as stack:
        processes = {name: stack.enter_context(ProcessPoolExecutor(1, spawn)) for name in sizes}
        turns = [
            [
                processes[name].submit(_measure, kernel, *size).result()
                for name, size in sizes.items()
            ]
            for _ in range(TURNS)
        ]
    return dict(zip(sizes, map(tuple, np.min(turns, axis=0)), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("results/bench/scaling.csv"))
    parser.add_argument("--kernels", nargs="+", choices=list(EPOCHS), default=list(EPOCHS))
    args = parser.parse_args()
    use_one_core()
    rows = []
    for kernel in args.kernels:
        found = _best_of_turns(kernel)
        for name, (n_tasks, n_examples) in SIZES.items():
            seconds, peak = found[name]
            rows.append(
                {
                    "kernel": kernel,
                    "tasks": n_tasks,
                    "examples": n_examples,
                    "ms_per_epoch": round(1e3 * seconds, 2),
                    "time_ratio": round(seconds / found["base"][0], 1),
                    "peak_mb": round(peak),
                    "above_libraries_mb": round(peak - found["floor"][1]),
                }
            )
    table = pd.DataFrame(rows)
    write_csv(args.out, table)
    print(table.to_string(index=False))


if __name__ == "__main__":
    main()
