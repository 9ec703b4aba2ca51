"""Trains runs, in the fused kernel or in pure JAX."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import jax

from biaslearn.training import fused, loop, slots
from biaslearn.training.network import Network
from biaslearn.training.paths import instruction_set, resolve
from biaslearn.training.reference import ReferenceNets
from biaslearn.training.runs import Fit, Run, Schedule, Sharing

# What this process has trained with, and its CPU time in tracing and compiling, for a run's record.
USAGE: dict[str, Any] = {"kernel": "", "compile_seconds": 0.0}


def train(sharing: Sharing, network: Network, runs: Sequence[Run], schedule: Schedule) -> list[Fit]:
    """Train every run. No run's result depends on the others."""
    schedule = resolve(schedule)
    is_fused = schedule.kernel == "fused" and network.is_perceptron
    groups = defaultdict(list)
    for index, run in enumerate(runs):
        if len(run.train) != len(run.validation):
            raise ValueError("a run needs one validation task for each training task")
        program = None if is_fused else _program(sharing, network, run, schedule)
        groups[run.signature(), program].append(index)

    fits: dict[int, Fit] = {}
    for (_, program), indices in groups.items():
        group = [runs[index] for index in indices]
        if program is None:
            USAGE["kernel"] = f"fused ({instruction_set()})"
            with _counted_as_compiling():
                traced = fused.trace(sharing, network, group[0], schedule)
            trained = fused.train(sharing, traced, network, group, schedule)
        else:
            USAGE["kernel"] = f"jax ({jax.default_backend()})"
            batch = slots.SlotBatch(program, network, group, schedule)
            with _counted_as_compiling():
                advance = batch.compile()
            trained = batch.finish(advance)
        fits.update(zip(indices, trained, strict=True))
    return [fits[index] for index in range(len(runs))]


def _program(sharing: Sharing, network: Network, run: Run, schedule: Schedule) -> loop.Program:
    return loop.Program(
        sharing,
        train=ReferenceNets.for_tasks(network, run.train),
        validation=ReferenceNets.for_tasks(network, run.validation),
        decays=schedule.weight_decay != 0,
        optimiser=schedule.optimiser,
    )


@contextmanager
def _counted_as_compiling() -> Iterator[None]:
    started = time.process_time()
    yield
    USAGE["compile_seconds"] += time.process_time() - started
