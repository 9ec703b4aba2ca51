"""Whole numbers that were read as amounts, but act as labels."""

import numpy as np
import pandas as pd

from biaslearn.data.dependence.choice import labelled_cells, some_targets
from biaslearn.data.dependence.copies import codes_of
from biaslearn.data.dependence.residuals import Residuals
from biaslearn.data.problem import Problem
from biaslearn.messages import shown

_MIN_LEVELS, _MAX_COLUMNS = 8, 50


def codes_read_as_amounts(problem: Problem) -> list[str]:
    """A warning for each column whose values differ in the target as much as any two do.

    An amount such as an age moves the target smoothly, so that neighbouring values are alike.
    """
    options, cells = problem.schema.options, labelled_cells(problem)
    if problem.groups is not None:
        # A subject's rows share their age and their level, which would pass for a jump.
        cells = cells[~pd.Series(problem.groups[cells.index]).duplicated().to_numpy()]
    features = problem.features.loc[cells.index]
    whole = {
        str(name): column
        for name, column in features.select_dtypes(np.float64).items()
        if name not in (*options.numeric, options.time, options.exposure)
        and not (column % 1 != 0).any()
        and _MIN_LEVELS <= column.nunique() <= len(column) / 3
    }
    if not whole:
        return []
    residuals = Residuals.of(some_targets(cells, problem), codes_of(cells["task"])).after(features)
    return [
        f"column {shown(name)} was read as an amount, but its numbers act like codes: the target "
        f"jumps from each to the next. If they are codes, pass --categorical {shown(name)}"
        for name, column in list(whole.items())[:_MAX_COLUMNS]
        if residuals.are_alike_within(codes_of(column), column.to_numpy())
    ]
