"""Everything that a study's scores say about the paper, computed without touching a file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from biaslearn.stats.comparisons import Comparisons, compare_designs
from biaslearn.stats.design import Design, arrange
from biaslearn.studies.common.claims import Claim
from biaslearn.studies.paper.claims.cells import paper_cells
from biaslearn.studies.paper.claims.rules import judge_claims
from biaslearn.studies.paper.claims.scope import departures
from biaslearn.studies.paper.claims.study_data import StudyData


@dataclass(frozen=True, eq=False)
class Assessment:
    """`cells` is the frame of `paper_cells`; `departures` is empty for the paper's full design.

    A study that is not `about_paper` has neither claims nor departures.
    """

    evidence: StudyData
    designs: Sequence[Design]
    comparisons: Comparisons
    cells: pd.DataFrame
    claims: Sequence[Claim]
    departures: Sequence[str]
    about_paper: bool


def assess(
    config: Mapping[str, Any],
    scores: pd.DataFrame,
    diagnostics: pd.DataFrame,
    *,
    about_paper: bool = True,
) -> Assessment:
    designs = arrange(scores)
    comparisons = compare_designs(designs, config["baseline"])
    return Assessment(
        StudyData(config, scores, diagnostics),
        designs,
        comparisons,
        paper_cells(comparisons.frame, about_paper=about_paper),
        judge_claims(config, scores, diagnostics) if about_paper else [],
        departures(config, diagnostics) if about_paper else [],
        about_paper,
    )
