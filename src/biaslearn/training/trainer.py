"""Feeds runs through the compiled loop, giving each finished run's slot to the next in line."""

import contextlib
from collections import defaultdict, deque
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from biaslearn.training import loop
from biaslearn.training.fused import FusedNets
from biaslearn.training.network import Network
from biaslearn.training.packing import Packed, pack
from biaslearn.training.paths import settle
from biaslearn.training.reference import ReferenceNets
from biaslearn.training.runs import Fit, Run, Schedule, Sharing, Values


def train(sharing: Sharing, network: Network, runs: Sequence[Run], schedule: Schedule) -> list[Fit]:
    """Train every run, batching those of one shape. No run's result depends on the others."""
    schedule = settle(schedule)
    nets = FusedNets if schedule.kernel == "fused" else ReferenceNets
    groups = defaultdict(list)
    for index, run in enumerate(runs):
        if len(run.train) != len(run.validation):
            raise ValueError("a run needs one validation task for each training task")
        program = loop.Program(
            sharing,
            nets.for_tasks(network, run.train),
            nets.for_tasks(network, run.validation),
            schedule.weight_decay != 0,
        )
        groups[program, len(run.train), _shapes(run.learned), _shapes(run.fixed)].append(index)

    fits = {}
    on_cpu = schedule.kernel == "fused"
    with jax.default_device(jax.devices("cpu")[0]) if on_cpu else contextlib.nullcontext():
        for (program, *_), indices in groups.items():
            batch = _Batch(program, network, [runs[index] for index in indices], schedule)
            fits.update(zip(indices, batch.finish(), strict=True))
    return [fits[index] for index in range(len(runs))]


def _shapes(values: Values) -> tuple[tuple[str, tuple[int, ...]], ...]:
    return tuple(sorted((name, np.shape(value)) for name, value in values.items()))


def _narrowed(value: Any) -> np.ndarray:
    array = np.asarray(value)
    return array.astype(np.float32) if array.dtype.kind == "f" else array


def _factors(run: Run, n_train: np.ndarray, n_validation: np.ndarray) -> np.ndarray:
    n_tasks = len(run.train)
    weights = np.full(n_tasks, 1 / n_tasks) if run.task_weights is None else run.task_weights
    stop = np.asarray(1.0 if run.stop_weights is None else run.stop_weights) * (n_validation > 0)
    per_example = [weights / np.maximum(n_train, 1), 1 / np.maximum(n_validation, 1)]
    return np.stack([*per_example, stop / (stop.sum() or 1)], axis=1)


class _Batch:
    """A fixed number of slots, and the runs of one compiled shape that wait for them."""

    def __init__(
        self, program: loop.Program, network: Network, runs: list[Run], schedule: Schedule
    ) -> None:
        self.program, self.runs, self.schedule = program, runs, schedule
        self.packed: list[Packed] = [
            pack(task_sets, network.n_inputs, network.n_outputs)
            for task_sets in ([run.train for run in runs], [run.validation for run in runs])
        ]
        numbers = [schedule.learning_rate, schedule.max_epochs, schedule.patience]
        numbers += [schedule.check_every, schedule.criterion == "error", schedule.weight_decay]
        self.common = jax.device_put(
            loop.Common(
                program.train.describe(network),
                (self.packed[0].pool, self.packed[1].pool),
                np.array(numbers, np.float32),
            )
        )

        width, first, n_tasks = schedule.batch_width, runs[0], len(runs[0].train)

        def blank(*shape: int) -> np.ndarray:
            return np.zeros((width, *shape), np.float32)

        shapes = dict(_shapes(first.learned))
        self.slots = loop.Slots(
            {name: tuple(blank(*shape) for _ in range(3)) for name, shape in shapes.items()},
            {name: blank(*shape) for name, shape in shapes.items()},
            blank(n_tasks, network.n_parameters),
            blank(n_tasks, 7),
        )
        self.inputs = loop.Inputs(
            {name: np.stack([_narrowed(value)] * width) for name, value in first.fixed.items()},
            np.zeros((width, 2, n_tasks, 5), np.int32),
            blank(n_tasks, 3),
        )

    def finish(self) -> list[Fit]:
        waiting = deque(range(len(self.runs)))
        occupants: dict[int, int] = {}
        fits: dict[int, Fit] = {}
        while waiting or occupants:
            for slot in range(self.schedule.batch_width):
                if waiting and slot not in occupants:
                    occupants[slot] = waiting.popleft()
                    self._start(slot, occupants[slot])
            advanced = loop.advance(self.program, self.slots, self.inputs, self.common)
            self.slots = jax.tree.map(np.array, advanced)
            flags = self.slots.progress[..., loop.RUNNING].max(axis=1)
            for slot in [slot for slot in occupants if flags[slot] <= 0]:
                fits[occupants.pop(slot)] = self._take(slot)
        return [fits[index] for index in range(len(self.runs))]

    def _start(self, slot: int, index: int) -> None:
        run = self.runs[index]
        for name, (values, first, second) in self.slots.adam.items():
            values[slot] = self.slots.best_learned[name][slot] = run.learned[name]
            first[slot] = second[slot] = 0
        self.slots.best_weights[slot] = 0
        self.slots.progress[slot] = [np.inf, np.inf, np.inf, np.inf, 0, 0, 1]
        for name, values in self.inputs.fixed.items():
            values[slot] = run.fixed[name]
        self.inputs.places[slot] = [packed.places[index] for packed in self.packed]
        self.inputs.factors[slot] = _factors(run, *(p.labelled[index] for p in self.packed))

    def _take(self, slot: int) -> Fit:
        progress = self.slots.progress[slot].T.astype(np.float64)
        self.slots.progress[slot, :, loop.RUNNING] = 0
        epochs, best_epoch = int(progress[loop.EPOCH].max()), int(progress[loop.BEST_EPOCH].max())
        error, loss = progress[loop.ERROR], progress[loop.LOSS]
        if progress[loop.RUNNING].min() < 0:
            status, score = "diverged", (np.inf, np.inf)
        else:
            status = "stopped" if epochs - best_epoch >= self.schedule.patience else "capped"
            shares = self.inputs.factors[slot, :, loop.STOP_WEIGHT]
            score = (float(error @ shares), float(loss @ shares))
        learned = {name: values[slot].copy() for name, values in self.slots.best_learned.items()}
        weights = self.slots.best_weights[slot].copy()
        return Fit(weights, learned, error, loss, score, best_epoch, epochs, status)
