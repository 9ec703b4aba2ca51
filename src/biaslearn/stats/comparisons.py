"""Every method against a baseline, and against each other, in crossed designs."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from biaslearn.errors import InputError
from biaslearn.stats.adjust import holm_table
from biaslearn.stats.crossed import CrossedAnova, crossed_anova, too_few_levels
from biaslearn.stats.design import Design, arrange, describe
from biaslearn.stats.result import Alternative, Comparison


@dataclass(frozen=True, eq=False)
class Comparisons:
    """`frame` has a row for each comparison, and `tables` the ANOVA table of each row.

    `names` are the columns that tell the rows apart.
    """

    frame: pd.DataFrame
    tables: Sequence[pd.DataFrame]
    names: Sequence[str]


def compare_methods(scores: pd.DataFrame, baseline: str) -> Comparisons:
    """Compare the methods in long scores: one-sided against `baseline`, else two-sided."""
    designs = arrange(scores)
    for design in designs:
        if problem := too_few_levels(design.cells(next(iter(design.errors)))[0]):
            raise InputError(f"{problem} at {describe(design.split)}" if design.split else problem)
    comparisons = compare_designs(designs, baseline)
    if comparisons.frame.empty:
        raise InputError(f"has no method to compare with the baseline {baseline!r}")
    return comparisons


def compare_designs(designs: Sequence[Design], baseline: str) -> Comparisons:
    """As `compare_methods`, but a design too small to test gives its means and a note."""
    results = {}
    for design in designs:
        if baseline not in design.errors:
            methods = ", ".join(map(repr, design.errors))
            raise InputError(f"the baseline {baseline!r} is not among the methods: {methods}")
        others = sorted(set(design.errors) - {baseline})
        pairs = [*((other, baseline) for other in others), *itertools.combinations(others, 2)]
        for method, versus in pairs:
            result = analyse(design, method, versus, "less" if versus == baseline else "two-sided")
            results[*design.split.values(), method, versus] = result
    names = [*designs[0].split, "method", "versus"]
    tests = {key: result.comparison for key, result in results.items()}
    # Each alternative is one table, and so one family of tests, across all of the splits.
    frame = holm_table(names, tests, within=["alternative"])
    frame["p_quasi_f"] = [result.p_quasi_f for result in results.values()]
    frame["p_fixed"] = [result.p_fixed for result in results.values()]
    return Comparisons(frame, [result.table for result in results.values()], names)


def analyse(
    design: Design, method: str, versus: str | None = None, alternative: Alternative = "two-sided"
) -> CrossedAnova:
    """Analyse a method's errors less those of `versus`, or, for an interval, its errors alone."""
    cells, noise = design.cells(method, versus)
    if problem := too_few_levels(cells):
        nan = math.nan
        untested = Comparison(alternative, float(np.mean(cells)), nan, nan, nan, nan, nan, problem)
        return CrossedAnova(untested, pd.DataFrame(), nan, nan)
    return crossed_anova(cells, alternative=alternative, noise=noise)
