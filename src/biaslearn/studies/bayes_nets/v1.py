"""A study without the key `protocols`, as version 1 had it: its scores, and its own rules.

Such a study runs only the tuned protocol, with one prior for both a graph and its tables.
"""

from typing import Any

import pandas as pd

from biaslearn.pipeline.kinds import Config
from biaslearn.studies.bayes_nets.claims import (
    PUBLISHED,
    claim_text,
    control_claim,
    measured_reduction,
    published_range,
)
from biaslearn.studies.common.claims import Claim, under_protocol
from biaslearn.studies.common.rules import (
    WHOLE_INTERVAL,
    Condition,
    at_least,
    rule,
    significant,
    under,
)


def upgraded(scores: pd.DataFrame, config: Config) -> pd.DataFrame:
    """Version 1 had one deletion probability, and no column for it."""
    return scores.assign(deletion_probability=config["deletion_probability"])


def claims(comparisons: pd.DataFrame) -> list[Claim]:
    rules = [
        ("related", "separate_plain", _published_gain),
        ("related", "separate", _published_gain),
        ("related", "pooled", _any_gain),
        ("related", "pooled_graph", _any_gain),
        ("unrelated", "separate", control_claim),
    ]
    found = (
        claim_of(row)
        for relation, baseline, claim_of in rules
        for row in comparisons.itertuples()
        if (row.relation, row.versus) == (relation, baseline)
    )
    return under_protocol("tuned", found)


def _published_gain(row: Any) -> Claim:
    least = PUBLISHED[row.measure][0]
    ruling = rule(
        at_least("the mean reduction", row.reduction, least, ".0%") & significant(row.p_holm),
        under(WHOLE_INTERVAL, row.reduction_high, least, ".0%"),
    )
    return Claim(claim_text(row), published_range(row.measure), measured_reduction(row), *ruling)


def _any_gain(row: Any) -> Claim:
    worse = Condition(row.reduction_high < 0, f"{WHOLE_INTERVAL} shows an increase")
    return Claim(
        claim_text(row), "no figure", measured_reduction(row), *rule(significant(row.p_holm), worse)
    )
