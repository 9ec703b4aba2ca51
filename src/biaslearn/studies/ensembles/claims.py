"""What Caruana's talk reports, and the rules that judge it here."""

from typing import Any

import pandas as pd

from biaslearn.stats.result import ALPHA
from biaslearn.studies.common.claims import Claim, verdict_of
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
_SIGNIFICANT = f"Replicated if the one-sided Holm p is under {ALPHA}"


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
    return Claim(
        claim,
        f"by {margin:.3f} in normalised score",
        _difference(row),
        verdict_of(True if row.p_holm < ALPHA else False if row.ci_high < margin else None),
        f"{_SIGNIFICANT}; otherwise not replicated if the 95% interval is under {margin:.3f}.",
    )


def _helps(row: Any) -> Claim:
    claim = f"Selection is worse without {WITHOUT[row.versus]}"
    return _any_gain(claim, "reduces overfitting; no figure", row)


def _mimics(row: Any) -> Claim:
    claim = f"A net trained on MUNGE rows beats one trained on {NETS[row.versus]}"
    return _any_gain(claim, "no figure", row, " of a constant's RMS error")


def _any_gain(claim: str, published: str, row: Any, unit: str = "") -> Claim:
    return Claim(
        claim,
        published,
        _difference(row, unit),
        verdict_of(True if row.p_holm < ALPHA else False if row.ci_high < 0 else None),
        f"{_SIGNIFICANT}; not replicated if the whole 95% interval is under 0.",
    )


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
    reached = row.share >= _SHARE and row.ci_low > _NEAR_SHARE
    return Claim(
        f"The mimic keeps {_SHARE:.0%} of the ensemble's gain over {over}",
        f"over {_SHARE:.0%} of its performance",
        "the ensemble has no clear gain" if pd.isna(row.share) else measured.replace("-", "−"),
        verdict_of(True if reached else False if row.ci_high < _SHARE else None),
        f"Replicated if the share is at least {_SHARE:.0%} and its 95% interval is above "
        f"{_NEAR_SHARE:.0%}; not replicated if the interval is under {_SHARE:.0%}.",
    )


def _shrinks(row: Any) -> Claim:
    return Claim(
        f"The ensemble's {COSTS[row.cost]} is {_RATIO:,} times the mimic's",
        f"{_RATIO:,} times",
        f"{row.ratio:,.0f} times (95% interval {row.ci_low:,.0f} to {row.ci_high:,.0f})",
        verdict_of(True if row.ratio >= _RATIO else False if row.ci_high < _RATIO else None),
        f"Replicated if the geometric mean is at least {_RATIO:,}; not replicated if its 95% "
        "interval is under that.",
    )


def _difference(row: Any, unit: str = "") -> str:
    # A cell that began with a sign would be taken for a formula by a spreadsheet.
    interval = f"95% interval {row.ci_low:+.3f} to {row.ci_high:+.3f}"
    return f"gain {row.mean_difference:+.3f}{unit} ({interval})".replace("-0", "−0")
