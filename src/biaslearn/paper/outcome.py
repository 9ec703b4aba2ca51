"""Everything that a study's scores say about the paper, computed without touching a file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from biaslearn.paper.cells import paper_cells
from biaslearn.paper.claims import judge_claims
from biaslearn.paper.evidence import Evidence
from biaslearn.paper.scope import departures
from biaslearn.report.claims import Claim
from biaslearn.stats.comparisons import Comparisons, compare_designs
from biaslearn.stats.design import Design, arrange


@dataclass(frozen=True, eq=False)
class Outcome:
    """`cells` is the frame of `paper_cells`; `departures` is empty for the paper's full design."""

    evidence: Evidence
    designs: Sequence[Design]
    comparisons: Comparisons
    cells: pd.DataFrame
    claims: Sequence[Claim]
    departures: Sequence[str]


def assess(config: Mapping[str, Any], scores: pd.DataFrame, diagnostics: pd.DataFrame) -> Outcome:
    designs = arrange(scores)
    comparisons = compare_designs(designs, config["baseline"])
    return Outcome(
        Evidence(config, scores, diagnostics),
        designs,
        comparisons,
        paper_cells(comparisons.frame),
        judge_claims(config, scores, diagnostics),
        departures(config, diagnostics),
    )
