"""The paper's tasks: Boolean functions that depend only on how many input bits are 1."""

from dataclasses import dataclass
from functools import cache, cached_property
from math import comb
from typing import Literal

import numpy as np

from biaslearn.data.tasks import Task
from biaslearn.seeds import rng_at

Part = Literal["test", "validation", "train"]


@dataclass(frozen=True)
class BooleanTasks:
    """Everything that one seed draws. The fields are the config keys of the same names.

    A function is named by its truth table: `f0110100` is 0 for the lowest count of ones, 1 for the
    next two, and so on.

    The functions are dealt into `n_families` families. Each family after the first sees its own
    random half of the bits inverted, so its tasks are as hard as before but count something else.
    """

    seed: int
    n_bits: int
    min_ones: int
    max_ones: int
    n_functions: int
    n_datasets: int
    n_test: int
    n_validation: int
    n_train: int
    input_coding: str
    n_families: int = 1

    @property
    def counts(self) -> range:
        return range(self.min_ones, self.max_ones + 1)

    @property
    def n_possible_inputs(self) -> int:
        return sum(comb(self.n_bits, count) for count in self.counts)

    @property
    def n_possible_functions(self) -> int:
        return 2 ** len(self.counts) - 2

    @property
    def dataset_size(self) -> int:
        return self.n_test + self.n_validation + self.n_train

    @cached_property
    def functions(self) -> list[str]:
        tables = 1 + rng_at(self.seed, "functions").permutation(self.n_possible_functions)
        return [f"f{table:0{len(self.counts)}b}" for table in tables[: self.n_functions]]

    def combinations(self, size: int) -> list[list[str]]:
        """The functions cut into disjoint groups, afresh for each size."""
        order = rng_at(self.seed, "combinations", size).permutation(self.n_functions)
        return [[self.functions[index] for index in group] for group in order.reshape(-1, size)]

    def family(self, function: str) -> int:
        return self.functions.index(function) % self.n_families if self.n_families > 1 else 0

    def task(self, function: str, dataset: int, part: Part, size: int | None = None) -> Task:
        """One function on a part of a data set (counted from 1), or on its first `size` rows."""
        return _task(self, function, dataset, part, size)


@cache
def _shuffled_bits(tasks: BooleanTasks) -> np.ndarray:
    numbers = np.arange(2**tasks.n_bits)
    numbers = numbers[np.isin(np.bitwise_count(numbers), tasks.counts)]
    drawn = rng_at(tasks.seed, "inputs").permutation(numbers)
    return (drawn[: tasks.n_datasets * tasks.dataset_size, None] >> np.arange(tasks.n_bits)) & 1


def _bits(tasks: BooleanTasks, dataset: int, part: Part, size: int | None) -> np.ndarray:
    bits = _shuffled_bits(tasks).reshape(tasks.n_datasets, -1, tasks.n_bits)[dataset - 1]
    test, validation, train = np.split(bits, [tasks.n_test, tasks.n_test + tasks.n_validation])
    return {"test": test, "validation": validation, "train": train}[part][:size]


@cache
def _inputs(
    tasks: BooleanTasks, family: int, dataset: int, part: Part, size: int | None
) -> np.ndarray:
    bits = _bits(tasks, dataset, part, size)
    if family:
        bits = bits ^ (rng_at(tasks.seed, "family", family).permutation(tasks.n_bits) % 2)
    return (2 * bits - 1 if tasks.input_coding == "centred" else bits).astype(np.float32)


@cache
def _task(tasks: BooleanTasks, function: str, dataset: int, part: Part, size: int | None) -> Task:
    ones = _bits(tasks, dataset, part, size).sum(axis=1)
    table = np.array(list(function.removeprefix("f")), np.float32)
    inputs = _inputs(tasks, tasks.family(function), dataset, part, size)
    return Task(inputs, table[ones - tasks.min_ones])
