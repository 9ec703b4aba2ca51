"""Feeds runs through the pure JAX loop, giving each finished run's slot to the next in line."""

from collections import deque
from collections.abc import Callable

import jax
import numpy as np

from biaslearn.training import loop
from biaslearn.training.network import Network
from biaslearn.training.packing import pack
from biaslearn.training.progress import N_COLUMNS, N_FACTORS, RUNNING, factors_of, fits_of
from biaslearn.training.runs import Fit, Run, Schedule, narrowed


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


class SlotBatch:
    """A fixed number of slots, and the runs of one compiled shape that wait for them."""

    def __init__(
        self, program: loop.Program, network: Network, runs: list[Run], schedule: Schedule
    ) -> None:
        self.program, self.runs, self.schedule = program, runs, schedule
        self.packed = [
            pack(task_sets, network.n_inputs, network.n_outputs, few_shapes=True)
            for task_sets in ([run.train for run in runs], [run.validation for run in runs])
        ]
        self.factors = factors_of(runs, *(part.labelled for part in self.packed))
        numbers = [schedule.learning_rate, schedule.max_epochs, schedule.patience]
        numbers += [schedule.check_every, schedule.criterion == "error", schedule.weight_decay]
        numbers += [schedule.momentum]
        pools = (self.packed[0].pool, self.packed[1].pool)
        self.common = jax.device_put(loop.Common(pools, np.array(numbers, np.float32)))

        first, n_tasks = runs[0], len(runs[0].train)
        self.width = width = batch_width(network, first, schedule)

        def blank(*shape: int) -> np.ndarray:
            return np.zeros((width, *shape), np.float32)

        shapes = dict(first.signature().learned)
        self.slots = loop.Slots(
            {name: tuple(blank(*shape) for _ in range(3)) for name, shape in shapes.items()},
            {name: blank(*shape) for name, shape in shapes.items()},
            blank(n_tasks, network.n_parameters),
            blank(n_tasks, N_COLUMNS),
        )
        self.inputs = loop.Inputs(
            {name: np.stack([narrowed(value)] * width) for name, value in first.fixed.items()},
            np.zeros((width, 2, n_tasks, 5), np.int32),
            blank(n_tasks, N_FACTORS),
        )

    def compile(self) -> Callable[..., loop.Slots]:
        return loop.compiled(self.program, self.slots, self.inputs, self.common)

    def finish(self, advance: Callable[..., loop.Slots]) -> list[Fit]:
        waiting = deque(range(len(self.runs)))
        occupants: dict[int, int] = {}
        fits: dict[int, Fit] = {}
        while waiting or occupants:
            for slot in range(self.width):
                if waiting and slot not in occupants:
                    occupants[slot] = waiting.popleft()
                    self._start(slot, occupants[slot])
            self.slots = jax.tree.map(np.array, advance(self.slots, self.inputs, self.common))
            flags = self.slots.progress[..., RUNNING].max(axis=1)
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
        self.inputs.factors[slot] = self.factors[index]

    def _take(self, slot: int) -> Fit:
        learned = {name: values[slot].copy() for name, values in self.slots.best_learned.items()}
        weights, progress = self.slots.best_weights[[slot]], self.slots.progress[[slot]]
        self.slots.progress[slot, :, RUNNING] = 0
        return fits_of(weights, [learned], progress, self.inputs.factors[[slot]], self.schedule)[0]
