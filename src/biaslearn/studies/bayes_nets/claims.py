"""Comparisons of joint search with each baseline, and the rules that judge them."""

from typing import Any

import pandas as pd

from biaslearn.stats.adjust import holm_table
from biaslearn.stats.paired import paired_t
from biaslearn.studies.common.claims import Claim
from biaslearn.studies.common.rules import (
    WHOLE_INTERVAL,
    Condition,
    at_least,
    decide,
    rule,
    significant,
    under,
)

MEASURES = {"edit_distance": "edit distance", "kl_divergence": "KL divergence"}
BASELINES = {
    "separate_plain": "plain separate search",
    "separate": "tuned separate search",
    "pooled": "one pooled network",
    "pooled_graph": "one pooled graph",
}
# The reductions against single-task search that Niculescu-Mizil and Caruana published.
PUBLISHED = {"edit_distance": (0.20, 0.57), "kl_divergence": (0.06, 0.26)}


def compare(scores: pd.DataFrame) -> pd.DataFrame:
    """Paired t tests over trials of the mean over tasks, with Holm's adjustment in each relation.

    `reduction` and its interval are those of the difference, as a share of the baseline's mean.
    """
    tests, means = {}, []
    for (relation, network), own in scores.groupby(["relation", "network"]):
        for measure in MEASURES:
            trials = own.pivot_table(measure, index="trial", columns="method")
            for baseline in BASELINES:
                test = paired_t(trials["together"], trials[baseline], alternative="less")
                tests[relation, network, measure, "together", baseline] = test
                means.append(trials[baseline].mean() or float("nan"))
    frame = holm_table(["relation", "network", "measure", "method", "versus"], tests, ["relation"])
    return frame.assign(
        reduction=-frame["mean_difference"] / means,
        reduction_low=-frame["ci_high"] / means,
        reduction_high=-frame["ci_low"] / means,
    )


def judge(comparisons: pd.DataFrame) -> list[Claim]:
    rules = [
        ("related", "separate_plain", _published_gain),
        ("related", "separate", _published_gain),
        ("related", "pooled", _any_gain),
        ("related", "pooled_graph", _any_gain),
        ("unrelated", "separate", _no_gain),
    ]
    return [
        claim_of(row)
        for relation, baseline, claim_of in rules
        for row in comparisons.itertuples()
        if (row.relation, row.versus) == (relation, baseline)
    ]


def _published_gain(row: Any) -> Claim:
    least, most = PUBLISHED[row.measure]
    ruling = rule(
        at_least("the mean reduction", row.reduction, least, ".0%") & significant(row.p_holm),
        under(WHOLE_INTERVAL, row.reduction_high, least, ".0%"),
    )
    return Claim(_lower(row), f"{100 * least:.0f}–{most:.0%} lower", _measured(row), *ruling)


def _any_gain(row: Any) -> Claim:
    worse = Condition(row.reduction_high < 0, f"{WHOLE_INTERVAL} shows an increase")
    return Claim(_lower(row), "no figure", _measured(row), *rule(significant(row.p_holm), worse))


def _no_gain(row: Any) -> Claim:
    least = PUBLISHED[row.measure][0]
    gains = row.reduction_low > 0
    return Claim(
        f"Control, {row.network.upper()}: on unrelated tasks, the gain in {MEASURES[row.measure]} "
        f"over {BASELINES[row.versus]} goes",
        "no figure",
        _measured(row),
        decide(replicated=not gains and row.reduction_high < least, refuted=gains),
        "Not replicated if the whole 95% interval shows a reduction; otherwise replicated if it "
        f"excludes the least published reduction, {least:.0%}.",
    )


def _lower(row: Any) -> str:
    return (
        f"{row.network.upper()}: {MEASURES[row.measure]} is lower than with {BASELINES[row.versus]}"
    )


def _measured(row: Any) -> str:
    if pd.isna(row.reduction_low):
        return f"difference {row.mean_difference:.3g}, with no interval"
    sign, word = (1, "lower") if row.reduction >= 0 else (-1, "higher")
    low, high = sorted([sign * row.reduction_low + 0.0, sign * row.reduction_high + 0.0])
    text = f"{abs(row.reduction):.1%} {word} (95% interval {low:.1%} to {high:.1%})"
    return text.replace("-", "−")
