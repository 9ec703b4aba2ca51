"""Times biaslearn beside its peers on a sample of the study's runs. See docs/performance.md."""

import argparse
import importlib
import multiprocessing
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import sample
from benchmarks.measuring import available_cores, cpu_seconds, peak_memory_mb, use_one_core
from biaslearn.files import write_json
from biaslearn.pipeline.provenance import processor
from biaslearn.training import paths
from biaslearn.training.runs import Schedule

CONTENDERS = {
    "biaslearn": "ours.train",
    "biaslearn_pure_jax": "ours.train_in_pure_jax",
    "jax_vmap": "jax_vmap.train",
    "torch_loop": "torch_loop.train",
    "torch_by_hand": "torch_batched.train",
    "torch_vmap": "torch_functional.train",
    "torch_compile": "torch_functional.train_compiled",
}
# Compiling one group takes as long as all else that is done with it, so by default these two are
# tried on every fifth group.
TRANSFORMS, TRANSFORMED_GROUPS = ("torch_vmap", "torch_compile"), slice(1, None, 5)
SHORT_EPOCHS = 10
# Training amplifies rounding, so single runs are held together only over the first epochs.
SHORT_TOLERANCE, MEAN_TOLERANCE = 1e-3, 0.02
_groups = cache(sample.draw)


@dataclass(frozen=True)
class Timing:
    """One contender on one group. `seconds` is for all its runs; an untrained run's loss is NaN."""

    seconds: float
    compile_seconds: float
    peak_mb: float
    early_losses: np.ndarray
    final_losses: np.ndarray


# By contender, then by the group's index.
Timings = dict[str, dict[int, Timing]]


def _measure(contender: str, group: sample.Group, schedule: Schedule) -> Timing:
    """Runs in the contender's process: a first short call, the same again, the timed one."""
    module, function = CONTENDERS[contender].split(".")
    train = getattr(importlib.import_module(f"benchmarks.peers.{module}"), function)
    short, seconds, losses = replace(schedule, max_epochs=SHORT_EPOCHS), [], []
    for each in (short, short, schedule):
        started = cpu_seconds()
        losses.append(train(group, each))
        seconds.append(cpu_seconds() - started)
    return Timing(
        seconds=seconds[2] / np.mean(~np.isnan(losses[2])),
        compile_seconds=max(0.0, seconds[0] - seconds[1]),
        peak_mb=peak_memory_mb(),
        early_losses=losses[1],
        final_losses=losses[2],
    )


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


def _process_of(contender: str) -> str:
    """Peers share a process with their library, and so a peak of memory. Ours have their own."""
    return contender if contender.startswith("biaslearn") else contender.split("_")[0]


def _take_turns(
    core: int, work: Iterator[tuple[int, list[str]]], schedule: Schedule, timings: Timings
) -> list[float]:
    """A group's contenders follow each other on one core, so a drift in its speed falls on all.

    Returns the matrix rates that were measured in between.
    """
    rates, spawn = [], multiprocessing.get_context("spawn")
    with ExitStack() as stack:
        processes = {
            name: stack.enter_context(ProcessPoolExecutor(1, spawn, use_one_core, (core,)))
            for name in set(map(_process_of, CONTENDERS))
        }
        for index, names in work:
            group = _groups()[index]
            rates.append(processes["jax"].submit(_matrix_rate).result())
            for name in names:
                timing = (
                    processes[_process_of(name)].submit(_measure, name, group, schedule).result()
                )
                timings[name][index] = timing
            scale = 1e6 / len(group.runs) / schedule.max_epochs
            times = ", ".join(f"{n} {timings[n][index].seconds * scale:.1f}" for n in names)
            print(f"{index + 1}/{len(_groups())} {group.name}: {times} µs", file=sys.stderr)
    return rates


def _agreement(ours: dict[int, Timing], theirs: dict[int, Timing]) -> dict[str, Any]:
    early = np.concatenate([t.early_losses - ours[i].early_losses for i, t in theirs.items()])
    final = np.concatenate([t.final_losses - ours[i].final_losses for i, t in theirs.items()])
    most_early, mean_final = float(np.nanquantile(np.abs(early), 0.99)), float(np.nanmean(final))
    return {
        "runs": int(np.sum(~np.isnan(final))),
        "early_difference_99th_percentile": most_early,
        "early_difference_largest": float(np.nanmax(np.abs(early))),
        "final_mean_difference": mean_final,
        "same": most_early < SHORT_TOLERANCE and abs(mean_final) < MEAN_TOLERANCE,
    }


def fastest_batched(timings: Timings) -> dict[int, Timing]:
    """Each group's fastest batched PyTorch.

    Where the transforms were not tried, they are taken to gain what they gained on average.
    """
    by_hand = timings["torch_by_hand"]
    tried = {
        i: min((timings[n][i] for n in ("torch_by_hand", *TRANSFORMS)), key=lambda t: t.seconds)
        for i in timings[TRANSFORMS[0]]
    }
    share = np.mean([best.seconds / by_hand[i].seconds for i, best in tried.items()])
    return {i: replace(own, seconds=share * own.seconds) for i, own in by_hand.items()} | tried


def _contender(own: dict[int, Timing], ours: dict[int, Timing], schedule: Schedule) -> dict:
    indices = sorted(own)
    groups = [_groups()[index] for index in indices]
    weights = np.array([group.weight for group in groups])
    epochs = np.array([len(group.runs) * schedule.max_epochs for group in groups])
    flops = [sum(sample.useful_flops(g.network, run, schedule) for run in g.runs) for g in groups]
    seconds, our_seconds = (np.array([each[i].seconds for i in indices]) for each in (own, ours))
    return {
        "microseconds_per_run_epoch": 1e6 * (weights @ seconds) / (weights @ epochs),
        "time_over_ours": (weights @ seconds) / (weights @ our_seconds),
        "useful_gflops": 1e-9 * (weights @ flops) / (weights @ seconds),
        "compile_seconds": sum(timing.compile_seconds for timing in own.values()),
        "peak_memory_mb": max(timing.peak_mb for timing in own.values()),
        "agreement": _agreement(ours, own),
        "by_group": dict(zip([g.name for g in groups], 1e6 * seconds / epochs, strict=True)),
    }


def _summary(timings: Timings, rates: list[float], schedule: Schedule) -> dict[str, Any]:
    timings = timings | {"torch_batched": fastest_batched(timings)}
    contenders = {n: _contender(own, timings["biaslearn"], schedule) for n, own in timings.items()}
    compared = ("torch_loop", "torch_batched", "jax_vmap", "biaslearn_pure_jax")
    ratios = {name: contenders[name]["time_over_ours"] for name in compared}
    matmul = 1e-9 * float(np.median(rates))
    return {
        "format_version": 1,
        "ratios": ratios | {"matmul_rate": contenders["biaslearn"]["useful_gflops"] / matmul},
        "matmul_gflops": matmul,
        "kernel": paths.instruction_set() or "pure JAX",
        "processor": processor(),
        "packages": {name: version(name) for name in ("jax", "torch", "numpy")},
        "sample": {
            "runs": sum(len(group.runs) for group in _groups()),
            "epochs": schedule.max_epochs,
            "groups": len(_groups()),
            "groups_with_torch_transforms": len(timings[TRANSFORMS[0]]),
        },
        "contenders": contenders,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("results/bench/speed.json"))
    parser.add_argument("--epochs", type=int, default=300)
    parser.add_argument("--cores", type=int, default=2, help="groups timed at once, one a core")
    parser.add_argument("--compile-all", action="store_true", help="torch.compile every group")
    parser.add_argument("--pure-jax", action="store_true", help=argparse.SUPPRESS)  # always on
    args = parser.parse_args()
    schedule = Schedule(learning_rate=0.05, max_epochs=args.epochs, patience=args.epochs)

    indices = range(len(_groups()))
    transformed = indices if args.compile_all else indices[TRANSFORMED_GROUPS]
    others = [name for name in CONTENDERS if name not in TRANSFORMS]
    # The first core takes all the compiling, whose first use is slow; the rest goes to any core.
    first = [(index, list(CONTENDERS)) for index in transformed]
    rest = iter([(index, others) for index in indices if index not in transformed])
    cores = available_cores()[-max(args.cores, 1) :]
    timings: Timings = {name: {} for name in CONTENDERS}
    use_one_core()
    with tempfile.TemporaryDirectory() as empty, ThreadPoolExecutor(len(cores)) as threads:
        os.environ.update(TORCHINDUCTOR_CACHE_DIR=empty, TORCHINDUCTOR_COMPILE_THREADS="1")
        work = [chain(first, rest), *[rest] * (len(cores) - 1)]
        turns = [
            threads.submit(_take_turns, core, own, schedule, timings)
            for core, own in zip(cores, work, strict=True)
        ]
        rates = [rate for turn in turns for rate in turn.result()]

    summary = _summary(timings, rates, schedule)
    write_json(args.out, summary)
    for name, ratio in summary["ratios"].items():
        print(f"{name}: {ratio:.3g}")
    differing = [k for k, v in summary["contenders"].items() if not v["agreement"]["same"]]
    if differing:
        print(f"losses differ from biaslearn's: {', '.join(differing)}", file=sys.stderr)
    return bool(differing)


if __name__ == "__main__":
    sys.exit(main())
