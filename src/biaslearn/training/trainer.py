"""Feeds runs through the compiled loop, giving each finished run's slot to the next in line."""

import contextlib
import time
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import jax
import numpy as np

from biaslearn.training import loop
from biaslearn.training.fused import FusedNets
from biaslearn.training.network import Network
from biaslearn.training.packing import Packed, pack
from biaslearn.training.paths import instruction_set, resolve
from biaslearn.training.reference import ReferenceNets
from biaslearn.training.runs import Fit, Run, Schedule, Sharing, Values

# Where a method allows it, weight vectors grow to a multiple of this, so that one compiled program
# serves many architectures.
_PADDING = 64

# What this process has trained with, for the record of a run.
USAGE: dict[str, Any] = {"kernel": "", "compile_seconds": 0.0}


def train(sharing: Sharing, network: Network, runs: Sequence[Run], schedule: Schedule) -> list[Fit]:
    """Train every run, batching those of one shape. No run's result depends on the others."""
    schedule = resolve(schedule)
    nets = FusedNets if schedule.kernel == "fused" else ReferenceNets
    size = network.n_parameters
    extra = -size % _PADDING if schedule.kernel == "fused" and sharing.allows_padding else 0
    if extra:
        runs = [_padded(run, size, extra) for run in runs]
    groups = defaultdict(list)
    for index, run in enumerate(runs):
        if len(run.train) != len(run.validation):
            raise ValueError("a run needs one validation task for each training task")
        program = loop.Program(
            sharing,
            nets.for_tasks(network, run.train),
            nets.for_tasks(network, run.validation),
            schedule.weight_decay != 0,
            schedule.optimiser,
        )
        groups[program, len(run.train), _shapes(run.learned), _shapes(run.fixed)].append(index)

    fits: dict[int, Fit] = {}
    on_cpu = schedule.kernel == "fused"
    USAGE["kernel"] = f"fused ({instruction_set()})" if on_cpu else f"jax ({jax.default_backend()})"
    with jax.default_device(jax.devices("cpu")[0]) if on_cpu else contextlib.nullcontext():
        for (program, *_), indices in groups.items():
            batch = _Batch(program, network, size + extra, [runs[i] for i in indices], schedule)
            fits.update(zip(indices, batch.finish(), strict=True))
    return [_trimmed(fits[i], size) if extra else fits[i] for i in range(len(runs))]


def _padded(run: Run, size: int, extra: int) -> Run:
    def pad(value: Any) -> Any:
        if np.ndim(value) == 0:
            return value
        longer = np.zeros_like(value, shape=(*value.shape[:-1], size + extra))
        longer[..., :size] = value
        return longer

    learned, fixed = ({k: pad(v) for k, v in part.items()} for part in (run.learned, run.fixed))
    return replace(run, learned=learned, fixed=fixed)


def _trimmed(fit: Fit, size: int) -> Fit:
    learned = {name: values[..., :size] for name, values in fit.learned.items()}
    return replace(fit, weights=fit.weights[:, :size], learned=learned)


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


def batch_width(network: Network, run: Run, schedule: Schedule) -> int:
    """The schedule's width, halved until a batch of such runs fits in the memory allowed."""
    examples = sum(len(task.targets) for task in (*run.train, *run.validation))
    learned = sum(np.size(value) for value in run.learned.values())
    # Activations, their gradients and padding; values, moments, gradient and best, in and out.
    run_bytes = 4 * (6 * examples * sum(network.widths) + 10 * learned)
    width = schedule.batch_width
    while width > 1 and 0 < schedule.memory_mb * 2**20 < width * run_bytes:
        width //= 2
    return width


class _Batch:
    """A fixed number of slots, and the runs of one compiled shape that wait for them."""

    def __init__(
        self,
        program: loop.Program,
        network: Network,
        size: int,
        runs: list[Run],
        schedule: Schedule,
    ) -> None:
        self.program, self.runs, self.schedule = program, runs, schedule
        self.packed: list[Packed] = [
            pack(task_sets, network.n_inputs, network.n_outputs)
            for task_sets in ([run.train for run in runs], [run.validation for run in runs])
        ]
        numbers = [schedule.learning_rate, schedule.max_epochs, schedule.patience]
        numbers += [schedule.check_every, schedule.criterion == "error", schedule.weight_decay]
        numbers += [schedule.momentum]
        self.common = jax.device_put(
            loop.Common(
                program.train.describe(network),
                (self.packed[0].pool, self.packed[1].pool),
                np.array(numbers, np.float32),
            )
        )

        first, n_tasks = runs[0], len(runs[0].train)
        self.width = width = batch_width(network, first, schedule)

        def blank(*shape: int) -> np.ndarray:
            return np.zeros((width, *shape), np.float32)

        shapes = dict(_shapes(first.learned))
        self.slots = loop.Slots(
            {name: tuple(blank(*shape) for _ in range(3)) for name, shape in shapes.items()},
            {name: blank(*shape) for name, shape in shapes.items()},
            blank(n_tasks, size),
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
        started = time.process_time()
        advance = loop.compiled(self.program, self.slots, self.inputs, self.common)
        USAGE["compile_seconds"] += time.process_time() - started
        while waiting or occupants:
            for slot in range(self.width):
                if waiting and slot not in occupants:
                    occupants[slot] = waiting.popleft()
                    self._start(slot, occupants[slot])
            advanced = advance(self.slots, self.inputs, self.common)
            self.slots = jax.tree.map(np.array, advanced)
            flags = self.slots.progress[..., loop.RUNNING].max(axis=1)
            for slot in [slot for slot in occupants if flags[slot] <= 0]:
                fits[occupants.pop(slot)] = self._take(slot)
        return [fits[index] for index in range(len(self.runs))]

    def _start(self, slot: int, index: int) -> None:
        run = self.runs[index]
        for name, (values, first, second) in self.slots.state.items():
            values[slot] = self.slots.best_learned[name][slot] = run.learned[name]
            first[slot] = second[slot] = 0
        self.slots.best_weights[slot] = 0
        self.slots.progress[slot] = [np.inf, np.inf, np.inf, np.inf, 0, 0, 1]
        for name, values in self.inputs.fixed.items():
            values[slot] = run.fixed[name]
        self.inputs.spans[slot] = [packed.spans[index] for packed in self.packed]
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
