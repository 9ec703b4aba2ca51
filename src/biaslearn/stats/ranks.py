"""Methods over many tables, as Demšar (2006) compares them: by ranks and by Wilcoxon's test.

`losses` has a row for each table and a column for each method, with NaN where it did not run.
"""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from biaslearn.stats.adjust import holm_table
from biaslearn.stats.paired import paired_t
from biaslearn.stats.result import ALPHA, Comparison


def mean_ranks(losses: pd.DataFrame) -> pd.DataFrame:
    """Each method's mean rank over the tables on which it ran, best first. Ties share a rank."""
    ranks = losses.rank(axis="columns")
    frame = pd.DataFrame({"mean_rank": ranks.mean(), "tables": ranks.count()})
    return frame.sort_values("mean_rank", kind="stable").rename_axis("method").reset_index()


def wilcoxon_tests(losses: pd.DataFrame) -> pd.DataFrame:
    """Every pair of methods, the better ranked first, with Holm's adjustment over all pairs."""
    pairs = combinations(mean_ranks(losses)["method"], 2)
    tests = {pair: _wilcoxon(*losses[list(pair)].dropna().to_numpy().T) for pair in pairs}
    return holm_table(["method", "versus"], tests)


def _wilcoxon(first: np.ndarray, second: np.ndarray) -> Comparison:
    """Tables have their own units, so each difference is a share of the two losses' mean."""
    from scipy.stats import wilcoxon

    sizes = (np.abs(first) + np.abs(second)) / 2
    differences = (first - second) / np.where(sizes > 0, sizes, 1)
    if len(differences) < 2:
        mean = float(differences[0]) if len(differences) else np.nan
        undefined = (np.nan, np.nan, np.nan, np.nan, np.nan)
        return Comparison("two-sided", mean, *undefined, "both ran on fewer than two tables")
    of_mean = paired_t(differences)
    if not differences.any():
        return of_mean
    return replace(of_mean, p_value=float(wilcoxon(differences).pvalue), note="")


def cliques(methods: list[str], tests: pd.DataFrame) -> list[tuple[int, int]]:
    """The first and last place of each longest run of `methods` in which no two differ."""
    clear = tests[tests["p_holm"] < ALPHA]
    differ = set(map(frozenset, zip(clear["method"], clear["versus"], strict=True)))
    found: list[tuple[int, int]] = []
    for first in range(len(methods)):
        last = first
        while last + 1 < len(methods) and not any(
            frozenset((one, methods[last + 1])) in differ for one in methods[first : last + 1]
        ):
            last += 1
        if last > max(first, found[-1][1] if found else 0):
            found.append((first, last))
    return found
