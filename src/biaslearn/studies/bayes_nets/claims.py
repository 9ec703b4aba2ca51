"""Comparisons of joint search with each baseline, and the rules that judge them."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from biaslearn.stats.adjust import holm
from biaslearn.stats.paired import paired_t
from biaslearn.stats.result import ALPHA
from biaslearn.studies.common.claims import Claim, verdict_of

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
    rows = []
    for (relation, network), own in scores.groupby(["relation", "network"]):
        for measure in MEASURES:
            trials = own.pivot_table(measure, index="trial", columns="method")
            for baseline in BASELINES:
                test = paired_t(trials["together"], trials[baseline], alternative="less")
                base = trials[baseline].mean() or float("nan")
                rows.append(
                    {
                        "relation": relation,
                        "network": network,
                        "measure": measure,
                        "method": "together",
                        "versus": baseline,
                        **asdict(test),
                        "reduction": -test.mean_difference / base,
                        "reduction_low": -test.ci_high / base,
                        "reduction_high": -test.ci_low / base,
                    }
                )
    frame = pd.DataFrame(rows)
    adjusted = frame.groupby("relation")["p_value"].transform(lambda p: holm(p.to_numpy()))
    return pd.concat(
        [frame.loc[:, :"p_value"], adjusted.rename("p_holm"), frame.loc[:, "ci_low":]], axis=1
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
        rule(row)
        for relation, baseline, rule in rules
        for row in comparisons.itertuples()
        if (row.relation, row.versus) == (relation, baseline)
    ]


def _published_gain(row: Any) -> Claim:
    least, most = PUBLISHED[row.measure]
    reached = row.p_holm < ALPHA and row.reduction >= least
    return Claim(
        _lower(row),
        f"{100 * least:.0f}–{most:.0%} lower",
        _measured(row),
        verdict_of(True if reached else False if row.reduction_high < least else None),
        f"Replicated if the mean reduction is at least {least:.0%} and the one-sided Holm p is "
        f"under {ALPHA}; not replicated if the whole 95% interval is under {least:.0%}.",
    )


def _any_gain(row: Any) -> Claim:
    return Claim(
        _lower(row),
        "no figure",
        _measured(row),
        verdict_of(True if row.p_holm < ALPHA else False if row.reduction_high < 0 else None),
        f"Replicated if the one-sided Holm p is under {ALPHA}; not replicated if the whole 95% "
        "interval shows an increase.",
    )


def _no_gain(row: Any) -> Claim:
    least = PUBLISHED[row.measure][0]
    absent = row.reduction_high < least
    return Claim(
        f"Control, {row.network.upper()}: on unrelated tasks, the gain in {MEASURES[row.measure]} "
        f"over {BASELINES[row.versus]} goes",
        "no figure",
        _measured(row),
        verdict_of(False if row.reduction_low > 0 else True if absent else None),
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
