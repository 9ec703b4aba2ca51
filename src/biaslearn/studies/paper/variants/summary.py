"""One summary over the parts of a study, where each part is the paper's study: a seed of a
replication, or a specification of a multiverse."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from biaslearn.pipeline.kinds import Config
from biaslearn.studies.common.claims import Claim, claims_frame
from biaslearn.studies.common.rules import decide
from biaslearn.studies.paper.claims.assessment import Assessment, assess
from biaslearn.studies.paper.collect import stack_parts
from biaslearn.studies.paper.report.stored import read_all_diagnostics, read_all_scores


def assess_parts(
    designs: Mapping[int, Config], scores_file: Path, column: str
) -> dict[int, Assessment]:
    """Compare each part with the paper. `column` numbers the parts in the stored files."""
    scores = read_all_scores(scores_file, designs, column)
    diagnostics = read_all_diagnostics(scores_file.with_name("diagnostics.csv"), designs, column)
    return {n: assess(design, scores[n], diagnostics[n]) for n, design in designs.items()}


def claims_by_part(parts: Mapping[int, Assessment], column: str) -> pd.DataFrame:
    return stack_parts({n: claims_frame(part.claims) for n, part in parts.items()}, column)


def departures_of(parts: Mapping[int, Assessment]) -> list[str]:
    """How any of the parts differs from the paper's design."""
    return list(dict.fromkeys(one for part in parts.values() for one in part.departures))


def count_claim(rows: pd.DataFrame, noun: str, needed: int, needed_in_words: str) -> Claim:
    """One claim over all parts, from its row in each. A verdict takes `needed` parts."""
    held, failed = ((rows["verdict"] == one).sum() for one in ("replicated", "not_replicated"))
    first = rows.iloc[0]
    return Claim(
        first["claim"],
        first["published"],
        f"holds in {held} of {len(rows)} {noun}s, fails in {failed}",
        decide(replicated=held >= needed, refuted=failed >= needed),
        f"In each {noun}: {first['rule']} Over {noun}s, the verdict is that of {needed_in_words} "
        "of them, or else inconclusive.",
    )


def with_caveat(claims: Sequence[Claim], caveat: str) -> list[Claim]:
    """claims.csv is read on its own too, so each of its measurements carries the caveat."""
    return [replace(claim, measured=f"{claim.measured} [{caveat}]") for claim in claims]


def by_claim(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of `claims_by_part`, with those of each claim together."""
    return rows.sort_values("claim", key=lambda names: names.factorize()[0], kind="stable")
