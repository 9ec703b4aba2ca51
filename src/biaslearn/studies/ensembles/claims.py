"""What Caruana's talk reports, and the rules that judge it here."""

from typing import Any

import pandas as pd

from biaslearn.studies.common.claims import Claim, verdict_of
from biaslearn.studies.common.rules import (
    WHOLE_INTERVAL,
    Condition,
    at_least,
    rule,
    significant,
    under,
)
from biaslearn.studies.ensembles.analysis import ALL, BASELINES, COSTS, NETS, WITHOUT, Analysis

# Mean normalised scores.
PUBLISHED = {
    "selection": 0.9777,
    "bayesian_average": 0.9566,
    "best": 0.9533,
    "average": 0.9067,
    "stacking": 0.4982,
}
_SHARE, _NEAR_SHARE, _RATIO = 0.97, 0.90, 1000


def judge(analysis: Analysis) -> list[Claim]:
    rules = {"baselines": _beats, "guards": _helps, "control": _control, "compression": _mimics}
    comparisons, shares, ratios = (
        frame[frame["dataset"] == ALL]
        for frame in (analysis.comparisons, analysis.shares, analysis.ratios)
    )
    return [
        *(rules[row.family](row) for row in comparisons.itertuples()),
        *(_keeps(row) for row in shares.itertuples() if row.net == "munge"),
        *(_shrinks(row) for row in ratios.itertuples()),
    ]


def _beats(row: Any) -> Claim:
    claim = f"Selection beats {BASELINES[row.versus]}"
    if row.versus not in PUBLISHED:
        return _any_gain(claim, "no figure", row)
    margin = PUBLISHED["selection"] - PUBLISHED[row.versus]
    short = under("the 95% interval", row.ci_high, margin, ".3f")
    ruling = rule(significant(row.p_holm), short, may_overlap=True)
    return Claim(claim, f"by {margin:.3f} in normalised score", _difference(row), *ruling)


def _helps(row: Any) -> Claim:
    claim = f"Selection is worse without {WITHOUT[row.versus]}"
    return _any_gain(claim, "reduces overfitting; no figure", row)


def _mimics(row: Any) -> Claim:
    claim = f"A net trained on MUNGE rows beats one trained on {NETS[row.versus]}"
    return _any_gain(claim, "no figure", row, " of a constant's RMS error")


def _any_gain(claim: str, published: str, row: Any, unit: str = "") -> Claim:
    ruling = rule(significant(row.p_holm), under(WHOLE_INTERVAL, row.ci_high, 0))
    return Claim(claim, published, _difference(row, unit), *ruling)


def _control(row: Any) -> Claim:
    return Claim(
        "Control: selecting on shuffled validation labels is worse than the best single model",
        "no figure",
        _difference(row),
        verdict_of(bool(row.ci_high < 0)),
        "Replicated if the whole 95% interval is under 0, and otherwise not.",
    )


def _keeps(row: Any) -> Claim:
    over = {"constant": "a constant", "true_labels": "a net trained on the true labels"}[row.over]
    measured = f"{row.share:.1%} (95% interval {row.ci_low:.1%} to {row.ci_high:.1%})"
    near = Condition(row.ci_low > _NEAR_SHARE, f"its 95% interval is above {_NEAR_SHARE:.0%}")
    reached = at_least("the share", row.share, _SHARE, ".0%") & near
    return Claim(
        f"The mimic keeps {_SHARE:.0%} of the ensemble's gain over {over}",
        f"over {_SHARE:.0%} of its performance",
        "the ensemble has no clear gain" if pd.isna(row.share) else measured.replace("-", "−"),
        *rule(reached, under("the interval", row.ci_high, _SHARE, ".0%")),
    )


def _shrinks(row: Any) -> Claim:
    short = Condition(row.ci_high < _RATIO, "its 95% interval is under that")
    return Claim(
        f"The ensemble's {COSTS[row.cost]} is {_RATIO:,} times the mimic's",
        f"{_RATIO:,} times",
        f"{row.ratio:,.0f} times (95% interval {row.ci_low:,.0f} to {row.ci_high:,.0f})",
        *rule(at_least("the geometric mean", row.ratio, _RATIO, ","), short),
    )


def _difference(row: Any, unit: str = "") -> str:
    # A cell that began with a sign would be taken for a formula by a spreadsheet.
    interval = f"95% interval {row.ci_low:+.3f} to {row.ci_high:+.3f}"
    return f"gain {row.mean_difference:+.3f}{unit} ({interval})".replace("-0", "−0")
