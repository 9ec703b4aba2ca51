"""Times biaslearn beside its peers on a sample of the study's runs. See docs/performance.md."""

import argparse
import importlib
import multiprocessing
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import sample
from benchmarks.measuring import peak_memory_mb, use_one_core
from biaslearn.files import write_json
from biaslearn.pipeline.provenance import processor
from biaslearn.training import paths
from biaslearn.training.runs import Schedule

CONTENDERS = {
    "biaslearn": "ours.train",
    "torch_loop": "torch_loop.train",
    "torch_batched": "torch_batched.train",
    "jax_vmap": "jax_vmap.train",
    "biaslearn_pure_jax": "ours.train_in_pure_jax",
}
PEERS = ("torch_loop", "torch_batched", "jax_vmap")
SHORT_EPOCHS = 10
# Training amplifies rounding, so single runs are held together only over the first epochs.
SHORT_TOLERANCE, MEAN_TOLERANCE = 1e-3, 0.02
_groups = cache(sample.draw)


def _measure(contender: str, index: int, schedule: Schedule) -> dict[str, Any]:
    """Runs in the contender's own process: a first short call, the same again, the timed one."""
    module, function = CONTENDERS[contender].split(".")
    train = getattr(importlib.import_module(f"benchmarks.peers.{module}"), function)
    short, seconds, losses = replace(schedule, max_epochs=SHORT_EPOCHS), [], []
    group = _groups()[index]
    for each in (short, short, schedule):
        started = time.process_time()
        losses.append(train(group, each))
        seconds.append(time.process_time() - started)
    return {
        "compile_seconds": max(0.0, seconds[0] - seconds[1]),
        "seconds": seconds[2] / np.mean(~np.isnan(losses[2])),
        "short": losses[1],
        "long": losses[2],
        "peak_mb": peak_memory_mb(),
    }


def _matrix_rate() -> float:
    """FLOP/s of a 1024³ float32 product, by the faster of NumPy and XLA."""
    import jax

    matrix = np.random.default_rng(0).normal(size=(1024, 1024)).astype(np.float32)
    on_device, rates = jax.device_put(matrix), []
    for product in (lambda: matrix @ matrix, lambda: (on_device @ on_device).block_until_ready()):
        product()
        started = time.process_time()
        for _ in range(4):
            product()
        rates.append(4 * 2 * 1024**3 / (time.process_time() - started))
    return max(rates)


def _agreement(ours: list[dict[str, Any]], theirs: list[dict[str, Any]]) -> dict[str, Any]:
    short, long = (
        np.concatenate([b[key] - a[key] for a, b in zip(ours, theirs, strict=True)])
        for key in ("short", "long")
    )
    early, late = float(np.nanquantile(np.abs(short), 0.99)), float(np.nanmean(long))
    return {
        "runs": int(np.sum(~np.isnan(long))),
        "early_difference_99th_percentile": early,
        "early_difference_largest": float(np.nanmax(np.abs(short))),
        "final_mean_difference": late,
        "same": early < SHORT_TOLERANCE and abs(late) < MEAN_TOLERANCE,
    }


def _summary(results: dict[str, list[Any]], rates: list[float], schedule: Schedule) -> dict:
    groups = _groups()
    weights = np.array([group.weight for group in groups])
    epochs = np.array([len(group.runs) * schedule.max_epochs for group in groups])
    flops = [sum(sample.useful_flops(g.network, run, schedule) for run in g.runs) for g in groups]
    contenders = {}
    for name, measured in results.items():
        seconds = np.array([entry["seconds"] for entry in measured])
        contenders[name] = {
            "microseconds_per_run_epoch": 1e6 * (weights @ seconds) / (weights @ epochs),
            "useful_gflops": 1e-9 * (weights @ flops) / (weights @ seconds),
            "compile_seconds": sum(entry["compile_seconds"] for entry in measured),
            "peak_memory_mb": measured[-1]["peak_mb"],
            "agreement": _agreement(results["biaslearn"], measured),
            "by_group": dict(zip([g.name for g in groups], 1e6 * seconds / epochs, strict=True)),
        }
    ours, key = contenders["biaslearn"], "microseconds_per_run_epoch"
    ratios = {name: contenders[name][key] / ours[key] for name in PEERS}
    matmul = 1e-9 * float(np.median(rates))
    return {
        "format_version": 1,
        "ratios": ratios | {"matmul_rate": ours["useful_gflops"] / matmul},
        "matmul_gflops": matmul,
        "kernel": paths.instruction_set() or "pure JAX",
        "processor": processor(),
        "packages": {name: version(name) for name in ("jax", "torch", "numpy")},
        "sample": {"runs": sum(len(g.runs) for g in groups), "epochs": schedule.max_epochs},
        "contenders": contenders,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("results/bench/speed.json"))
    parser.add_argument("--epochs", type=int, default=500)
    parser.add_argument("--pure-jax", action="store_true", help="also time our pure JAX path")
    args = parser.parse_args()
    schedule = Schedule(learning_rate=0.05, max_epochs=args.epochs, patience=args.epochs)

    # The contenders' processes inherit the core and the settings, and take turns on each group,
    # so that a drift in the machine's speed falls on all alike.
    use_one_core()
    names = list(CONTENDERS) if args.pure_jax else ["biaslearn", *PEERS]
    results: dict[str, list[Any]] = {name: [] for name in names}
    rates = []
    with ExitStack() as stack:
        processes = {
            name: stack.enter_context(ProcessPoolExecutor(1, multiprocessing.get_context("spawn")))
            for name in [*results, "matmul"]
        }
        for index, group in enumerate(_groups()):
            rates.append(processes["matmul"].submit(_matrix_rate).result())
            for name, measured in results.items():
                measured.append(processes[name].submit(_measure, name, index, schedule).result())
            scale = 1e6 / len(group.runs) / args.epochs
            times = ", ".join(f"{k} {v[-1]['seconds'] * scale:.1f}" for k, v in results.items())
            print(f"{index + 1}/{len(_groups())} {group.name}: {times} µs", file=sys.stderr)

    summary = _summary(results, rates, schedule)
    write_json(args.out, summary)
    for name, ratio in summary["ratios"].items():
        print(f"{name}: {ratio:.3g}")
    differing = [k for k, v in summary["contenders"].items() if not v["agreement"]["same"]]
    if differing:
        print(f"losses differ from biaslearn's: {', '.join(differing)}", file=sys.stderr)
    return bool(differing)


if __name__ == "__main__":
    sys.exit(main())
