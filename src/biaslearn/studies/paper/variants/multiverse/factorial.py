"""The 16 combinations of four to seven factors: the first columns of a 2^(7−3) factorial.

Four factors are fully crossed. With more, the design has resolution IV.
No factor's effect is confounded with another's, or with the interaction of any two.
"""

from itertools import product

from biaslearn.pipeline.kinds import Config

# Each row has a level, 0 or 1, for each factor. The generators are E = ABC, F = BCD and G = ACD.
ROWS = tuple(
    (a, b, c, d, a ^ b ^ c, b ^ c ^ d, a ^ c ^ d) for a, b, c, d in product((0, 1), repeat=4)
)


def levels_of(config: Config) -> dict[int, dict[str, Config]]:
    """For each specification, counted from 1, each factor's level: its `name` and its `design`."""
    return {
        number: {
            factor["name"]: factor["levels"][level]
            for factor, level in zip(config["factors"], row, strict=False)
        }
        for number, row in enumerate(ROWS, start=1)
    }


def level_names(config: Config) -> dict[int, dict[str, str]]:
    return {
        number: {factor: level["name"] for factor, level in levels.items()}
        for number, levels in levels_of(config).items()
    }
