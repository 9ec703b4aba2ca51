"""The opening of a report that is not about the paper: which methods beat the baseline."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from biaslearn.families import BOOLEAN
from biaslearn.messages import counted
from biaslearn.report.page import Page, Tone
from biaslearn.report.tables import ReportTable, state_p
from biaslearn.stats.result import ALPHA
from biaslearn.studies.common.claims import Claim
from biaslearn.studies.common.rules import decide
from biaslearn.studies.paper.report.tables import sorted_cells
from biaslearn.studies.paper.report.units import ErrorUnit

_RULE = (
    "Supported if the one-sided p-value is under 5% after Holm's adjustment over all of Table 1. "
    "Contradicted if the whole 95% interval of the difference is above zero. Otherwise "
    "inconclusive."
)
_WORDS = {"replicated": "supported", "not_replicated": "contradicted"}
_TONES: dict[str, Tone] = {"supported": "good", "contradicted": "bad", "inconclusive": "neutral"}


def findings(cells: pd.DataFrame, unit: ErrorUnit) -> list[Claim]:
    """A claim for each cell of Table 1."""
    claims = []
    for cell in sorted_cells(cells[cells["table"] == 1]).itertuples():
        claim = (
            f"{cell.method} has lower test {unit.measure} than {cell.versus} with "
            f"{cell.train_size} examples, in combinations of {cell.combination_size}"
        )
        measured = f"difference {unit.difference(cell.mean_difference)}{unit.difference_axis}"
        if pd.notna(cell.p_holm):
            measured += f", Holm {state_p(cell.p_holm)}"
        verdict = decide(replicated=cell.p_holm < ALPHA, refuted=cell.ci_low > 0)
        claims.append(Claim(claim, "not tested", measured, verdict, _RULE))
    return claims


def show_findings(page: Page, claims: Sequence[Claim], baseline: str) -> None:
    verdicts = [_WORDS.get(claim.verdict, claim.verdict) for claim in claims]
    page.callout(
        f"Of {counted(len(claims), 'comparison')} with {baseline}, the other method is better in "
        f"{verdicts.count('supported')} and worse in {verdicts.count('contradicted')}. That "
        f"leaves {verdicts.count('inconclusive')} inconclusive."
    )
    frame = pd.DataFrame(
        {
            "Claim": [claim.claim for claim in claims],
            "Verdict": verdicts,
            "Measured": [claim.measured for claim in claims],
        }
    )
    page.table(ReportTable(frame, _RULE), name="claims", tones=_TONES)


def describe_tasks(config: Mapping[str, Any]) -> str:
    """Such as "12 regression tasks of the family waves on 3 data sets"."""
    family, count = config.get("family", BOOLEAN), config["n_functions"]
    datasets = f"on {config['n_datasets']} data sets"
    if family == BOOLEAN:
        groups = f" in {config['n_families']} families" if config.get("n_families", 1) > 1 else ""
        return f"{count} Boolean functions{groups} {datasets}, with {config['input_coding']} inputs"
    kind = "regression" if config["task_kind"] == "regression" else "two-class"
    if isinstance(family, str):
        return f"{count} {kind} tasks of the family {family} {datasets}"
    targets = "standardised targets" if family.get("standardise") else "targets"
    return f"{count} {kind} {targets} of {family['data']} {datasets}"
