"""Each factor's effect on a method's error, or on the difference between two methods' errors."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from biaslearn.pipeline.kinds import Config
from biaslearn.stats.adjust import holm_table
from biaslearn.stats.comparisons import analyse
from biaslearn.stats.design import Design
from biaslearn.stats.result import ALL_ZERO, Comparison, satterthwaite_df, t_test
from biaslearn.studies.paper.variants.multiverse.factorial import level_matrix, specifications_of


def factor_effects(
    config: Config, designs: Sequence[Design], method: str, versus: str | None = None
) -> pd.DataFrame:
    """For each factor, the mean at its second level less that at its first, with its test.

    `designs` has each specification's errors at one size. Specifications with the same seed have
    the same data sets and tasks, so their errors are subtracted before the ANOVA, and the luck of
    that seed cancels. Different seeds are independent, so their variances add.
    """
    errors = [one.errors[method] - (one.errors[versus] if versus else 0) for one in designs]
    levels, per_level = level_matrix(config), len(designs) / 2
    by_seed = defaultdict(list)
    for row, specification in enumerate(specifications_of(config).values()):
        by_seed[specification.seed].append(row)

    # A seed with one specification has only two contrasts, however many factors there are.
    @cache
    def contrast(rows: tuple[int, ...], their_levels: tuple[int, ...]) -> Comparison:
        tables, is_second = np.array([errors[row] for row in rows]), np.array(their_levels) == 1
        first, second = (tables[at].sum(axis=0) / per_level for at in (~is_second, is_second))
        sides = replace(designs[rows[0]], errors={"first": first, "second": second})
        return analyse(sides, "second", "first").comparison

    tests = {
        (factor["name"],): _sum_of(
            [contrast(tuple(rows), tuple(levels[rows, column])) for rows in by_seed.values()]
        )
        for column, factor in enumerate(config["factors"])
    }
    table = holm_table(["factor"], tests).rename(columns={"mean_difference": "effect"})
    return table.drop(columns=["alternative", "note"])


def _sum_of(parts: Sequence[Comparison]) -> Comparison:
    """Test a sum of independent estimates, with Satterthwaite's degrees of freedom."""
    total, nan = sum(part.mean_difference for part in parts), math.nan
    if all(part.note == ALL_ZERO for part in parts):
        return parts[0]
    variance = sum(part.std_error**2 for part in parts)
    if not variance > 0:
        return Comparison("two-sided", total, math.sqrt(variance), nan, nan, nan, nan)
    df = satterthwaite_df(*((part.std_error**2, part.df) for part in parts if part.std_error > 0))
    return t_test(total, math.sqrt(variance), df, "two-sided")


def untested_effects(config: Config, values: pd.Series) -> pd.DataFrame:
    """The same difference for an outcome that has one number for each specification."""
    signs = 2 * level_matrix(config) - 1
    effects = np.asarray(values, float) @ signs / (len(signs) / 2)
    return pd.DataFrame({"factor": [one["name"] for one in config["factors"]], "effect": effects})
