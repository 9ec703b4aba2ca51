"""How often each of the paper's cells and claims holds, over seeds."""

from collections.abc import Mapping

import pandas as pd

from biaslearn.stats.result import ALPHA
from biaslearn.studies.common.claims import Claim
from biaslearn.studies.common.rules import decide
from biaslearn.studies.paper.claims.assessment import Assessment
from biaslearn.studies.paper.claims.cells import AGREES
from biaslearn.studies.paper.report import tables

CELL = ["table", "method", "versus", "combination_size", "train_size"]
_OVER_SEEDS = "Over seeds, the verdict is that of more than half of them, or else inconclusive."


def over_seeds(frames: Mapping[int, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames, names=["seed"]).reset_index(0).reset_index(drop=True)


def count_cells(cells: pd.DataFrame) -> pd.DataFrame:
    """From every seed's cells, one row for each cell, with a column of p-values for each seed."""
    significant = cells["p_value"] < ALPHA
    counts = (
        cells.assign(
            compared=cells["agreement"] != "",
            agrees=cells["agreement"] == AGREES,
            lower=significant & (cells["mean_difference"] < 0),
            higher=significant & (cells["mean_difference"] > 0),
        )
        .groupby(CELL)
        .agg(
            published_p=("published_p", "first"),
            mean_difference=("mean_difference", "mean"),
            seeds=("seed", "size"),
            seeds_compared=("compared", "sum"),
            seeds_agreeing=("agrees", "sum"),
            seeds_lower=("lower", "sum"),
            seeds_higher=("higher", "sum"),
        )
    )
    p_values = cells.pivot(index=CELL, columns="seed", values="p_value").add_prefix("p_")
    return tables.sorted_cells(counts.join(p_values).reset_index())


def count_claims(outcomes: Mapping[int, Assessment]) -> list[Claim]:
    counted = []
    for claims in zip(*(outcome.claims for outcome in outcomes.values()), strict=True):
        verdicts = [claim.verdict for claim in claims]
        held, failed = verdicts.count("replicated"), verdicts.count("not_replicated")
        measured = f"holds in {held} of {len(claims)} seeds, fails in {failed}"
        if any(outcome.departures for outcome in outcomes.values()):
            measured += " [not the paper's design]"
        verdict = decide(replicated=2 * held > len(claims), refuted=2 * failed > len(claims))
        first = claims[0]
        rule = f"In each seed: {first.rule} {_OVER_SEEDS}"
        counted.append(Claim(first.claim, first.published, measured, verdict, rule))
    return counted
