"""A study without the key `protocols`, as version 1 had it: its analysis, and its own rules.

Such a study tunes only the stacking, and takes each guard from selection with bags.
"""

from typing import Any

import pandas as pd

from biaslearn.studies.common.claims import Claim, under_protocol
from biaslearn.studies.common.rules import rule, significant, under
from biaslearn.studies.ensembles.analysis import BASELINES, SPLIT, WITHOUT, Analysis
from biaslearn.studies.ensembles.claims import (
    PUBLISHED,
    RULES,
    gain_claim,
    gain_text,
    overall_rows,
    ratio_claim,
    share_claim,
)


class OneProtocolAnalysis(Analysis):
    def by_split(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The variance of a figure for all data sets is that of their mean within each fold."""
        return frame.dropna(how="all").groupby(SPLIT).mean()

    def pairs(self) -> list[tuple[str, str, str]]:
        return [
            *(("baselines", "selection", other) for other in BASELINES),
            *(("guards", "selection", other) for other in WITHOUT),
            ("control", "shuffled", "best"),
        ]


def claims(analysis: Analysis) -> list[Claim]:
    rules = RULES | {"baselines": _baseline_claim}
    found = [
        *(rules[row.family](row) for row in overall_rows(analysis.comparisons)),
        *(share_claim(row) for row in overall_rows(analysis.shares) if row.net == "munge"),
        *(ratio_claim(row) for row in overall_rows(analysis.ratios)),
    ]
    return under_protocol("tuned", found)


def _baseline_claim(row: Any) -> Claim:
    claim = f"Selection beats {BASELINES[row.versus]}"
    if row.versus not in PUBLISHED:
        return gain_claim(claim, "no figure", row)
    margin = PUBLISHED["selection"] - PUBLISHED[row.versus]
    short = under("the 95% interval", row.ci_high, margin, ".3f")
    ruling = rule(significant(row.p_holm), short, may_overlap=True)
    return Claim(claim, f"by {margin:.3f} in normalised score", gain_text(row), *ruling)
