"""The paper's tasks: Boolean functions that depend only on how many input bits are 1."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb

import numpy as np

from biaslearn.families.base import TaskFamily
from biaslearn.seeds import rng_at


@dataclass(frozen=True)
class BooleanFunctions(TaskFamily):
    """The fields are the study keys of the same names.

    A task is its truth table: `0110100` is 0 for the lowest count of ones, 1 for the next two, and
    so on.

    The tasks are dealt into `n_families` groups. Each group after the first sees its own random
    half of the bits inverted, so its tasks are as hard as before but count something else.
    """

    name = "boolean"
    kind = "binary"

    seed: int
    n_bits: int
    min_ones: int
    max_ones: int
    input_coding: str
    n_families: int

    @property
    def counts(self) -> range:
        return range(self.min_ones, self.max_ones + 1)

    @property
    def n_possible_inputs(self) -> int:
        return sum(comb(self.n_bits, count) for count in self.counts)

    @property
    def n_possible_functions(self) -> int:
        return 2 ** len(self.counts) - 2

    def tasks(self, rng: np.random.Generator, n: int) -> list[str]:
        tables = 1 + rng.permutation(self.n_possible_functions)[:n]
        return [f"{table:0{len(self.counts)}b}" for table in tables]

    def inputs(self, rng: np.random.Generator, n: int) -> np.ndarray:
        numbers = np.arange(2**self.n_bits)
        drawn = rng.permutation(numbers[np.isin(np.bitwise_count(numbers), self.counts)])[:n]
        return (drawn[:, None] >> np.arange(self.n_bits)) & 1

    def labels(self, task: str, inputs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return np.array(list(task), int)[inputs.sum(axis=1) - self.min_ones]

    def task_names(self, tasks: Sequence[str]) -> list[str]:
        return [f"f{table}" for table in tasks]

    def task_inputs(self, tasks: Sequence[str], inputs: np.ndarray) -> list[np.ndarray]:
        seen = [inputs]
        for group in range(1, self.n_families):
            inverted = rng_at(self.seed, "family", group).permutation(self.n_bits) % 2
            seen.append(inputs ^ inverted)
        if self.input_coding == "centred":
            seen = [2 * bits - 1 for bits in seen]
        return [seen[index % self.n_families] for index in range(len(tasks))]
