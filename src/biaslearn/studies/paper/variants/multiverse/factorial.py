"""A multiverse's specifications: the combinations of its factors' levels, and the seed of each.

Three or four factors are fully crossed. Five to seven take the first columns of a 2^(7−3)
factorial, in which no factor's effect is confounded with another's, or with the interaction of
any two.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from biaslearn.pipeline.kinds import Config


class Specification(NamedTuple):
    """`levels` has 0 or 1 for each factor."""

    levels: tuple[int, ...]
    seed: int


def combinations_of(n_factors: int) -> list[tuple[int, ...]]:
    # The generators are E = ABC, F = BCD and G = ACD.
    rows = [
        (a, b, c, d, a ^ b ^ c, b ^ c ^ d, a ^ c ^ d) for a, b, c, d in product((0, 1), repeat=4)
    ]
    return list(dict.fromkeys(row[:n_factors] for row in rows))


def specifications_of(config: Config) -> dict[int, Specification]:
    """The specifications, counted from 1."""
    combinations, seeds = combinations_of(len(config["factors"])), config["seeds"]
    pairs = (
        product(combinations, seeds)
        if config.get("paired")
        else zip(combinations, seeds, strict=True)
    )
    return {number: Specification(*pair) for number, pair in enumerate(pairs, start=1)}


def level_matrix(config: Config) -> np.ndarray:
    """Specifications × factors: 0 for a factor's first level, and 1 for its second."""
    return np.array([one.levels for one in specifications_of(config).values()])


def levels_of(config: Config) -> dict[int, dict[str, Config]]:
    """For each specification, each factor's level: its `name` and its `design`."""
    return {
        number: {
            factor["name"]: factor["levels"][level]
            for factor, level in zip(config["factors"], one.levels, strict=True)
        }
        for number, one in specifications_of(config).items()
    }


def level_names(config: Config) -> dict[int, dict[str, str]]:
    return {
        number: {factor: level["name"] for factor, level in levels.items()}
        for number, levels in levels_of(config).items()
    }
