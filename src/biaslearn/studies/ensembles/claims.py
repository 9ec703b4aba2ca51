"""What Caruana's talk reports, and the rules that judge it here."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from biaslearn.algorithms.ensembles.metrics import OF_CLASSES
from biaslearn.studies.common.claims import Claim, Protocol, verdict_of
from biaslearn.studies.common.protocols import Gain, Headline, judge_gain
from biaslearn.studies.common.rules import (
    WHOLE_INTERVAL,
    Condition,
    at_least,
    rule,
    significant,
    under,
)
from biaslearn.studies.ensembles.analysis import (
    ALL,
    BASELINES,
    COSTS,
    NETS,
    TUNED,
    WITHOUT,
    Analysis,
)

# Mean normalised scores.
PUBLISHED = {
    "selection": 0.9777,
    "bayesian_average": 0.9566,
    "best": 0.9533,
    "average": 0.9067,
    "stacking": 0.4982,
}
# Selection's normalised score and the best single model's, for each metric.
PUBLISHED_BY_METRIC = {
    "accuracy": (0.9560, 0.9283),
    "f_score": (0.9442, 0.9188),
    "lift": (0.9916, 0.9754),
    "roc_area": (0.9965, 0.9876),
    "average_precision": (0.9846, 0.9588),
    "break_even": (0.9786, 0.9581),
    "squared_error": (0.9795, 0.9194),
    "cross_entropy": (0.9808, 0.9443),
    "calibration": (0.9877, 0.9891),
}
OTHER_DATA = "our data cannot refute a figure that was measured on other data"
_RIVALS = {name: BASELINES[name] for name in TUNED} | {
    "average": "averaging",
    "stacking": "stacking",
}
_PROTOCOLS: dict[str, Protocol] = {"baselines": "source", "tuned": "tuned"}
_SHARE, _NEAR_SHARE, _RATIO = 0.97, 0.90, 1000


def headlines(analysis: Analysis) -> list[Headline]:
    scores, found = analysis.by_split(analysis.normalised), []
    for rival, tuned in TUNED.items():
        margin = PUBLISHED["selection"] - PUBLISHED[rival]
        leads: dict[Protocol, pd.Series] = {
            "source": scores["selection"] - scores[rival],
            "tuned": scores["tuned_selection"] - scores[tuned],
        }
        found.append(
            Headline(
                f"Selection beats {_RIVALS[rival]}",
                f"by {margin:.3f} in normalised score",
                {protocol: _gain(analysis.test(lead)) for protocol, lead in leads.items()},
                figure=margin,
                private=True,
                caveat=OTHER_DATA,
                shift=_gain(analysis.test(leads["source"] - leads["tuned"])),
                baseline=_gain(analysis.test(scores[tuned] - scores[rival])),
            )
        )
    return found


def compression_row(analysis: Analysis) -> list[str]:
    """The mimic's line in the opening table."""
    cells = [f"{claim.measured}: {claim.verdict.replace('_', ' ')}" for claim in _shares(analysis)]
    why = (
        "The source's share is of the gain over a constant, and the tuned one of the gain over a "
        f"net that is tuned on the true labels; {OTHER_DATA}."
    )
    return ["A mimic keeps the ensemble's gain", f"over {_SHARE:.0%}", *cells, why]


def further_claims(analysis: Analysis) -> Iterator[Claim]:
    """Those beside the headlines."""
    row: Any
    for row in analysis.by_metric.query("versus == 'best' and family in @_PROTOCOLS").itertuples():
        ours, best = PUBLISHED_BY_METRIC[row.metric]
        if (margin := ours - best) > 0:
            yield Claim(
                f"In {OF_CLASSES[row.metric].title}, selection beats the best single model",
                f"by {margin:.3f} in normalised score",
                gain_text(row),
                *judge_gain(_gain(row), margin, private=True, caveat=OTHER_DATA),
                _PROTOCOLS[row.family],
            )
    for row in overall_rows(analysis.comparisons):
        if row.family in RULES:
            protocol: Protocol = "tuned" if row.versus == "true_labels" else "source"
            yield replace(RULES[row.family](row), protocol=protocol)
    yield from _shares(analysis)
    yield from (_on_other_data(ratio_claim(row), "source") for row in overall_rows(analysis.ratios))


def overall_rows(frame: pd.DataFrame) -> Iterator[Any]:
    return iter(frame[frame["dataset"] == ALL].itertuples())


def _gain(test: Any) -> Gain:
    return Gain.of_difference(test, gain_text(test))


def _shares(analysis: Analysis) -> list[Claim]:
    return [
        _on_other_data(share_claim(row), "source" if row.over == "constant" else "tuned")
        for row in overall_rows(analysis.shares)
        if row.net == "munge"
    ]


def _on_other_data(claim: Claim, protocol: Protocol) -> Claim:
    return replace(
        claim,
        verdict="replicated" if claim.verdict == "replicated" else "inconclusive",
        rule=f"{claim.rule.partition(';')[0]}; otherwise inconclusive, as {OTHER_DATA}.",
        protocol=protocol,
    )


def _guard_claim(row: Any) -> Claim:
    claim = f"Selection is worse without {WITHOUT[row.versus]}"
    return gain_claim(claim, "reduces overfitting; no figure", row)


def _rows_claim(row: Any) -> Claim:
    claim = f"A net trained on MUNGE rows beats one trained on {NETS[row.versus]}"
    return gain_claim(claim, "no figure", row, " of a constant's RMS error")


def gain_claim(claim: str, published: str, row: Any, unit: str = "") -> Claim:
    ruling = rule(significant(row.p_holm), under(WHOLE_INTERVAL, row.ci_high, 0))
    return Claim(claim, published, gain_text(row, unit), *ruling)


def _control_claim(row: Any) -> Claim:
    return Claim(
        "Control: selecting on shuffled validation labels is worse than the best single model",
        "no figure",
        gain_text(row),
        verdict_of(bool(row.ci_high < 0)),
        "Replicated if the whole 95% interval is under 0, and otherwise not.",
    )


def share_claim(row: Any) -> Claim:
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


def ratio_claim(row: Any) -> Claim:
    short = Condition(row.ci_high < _RATIO, "its 95% interval is under that")
    return Claim(
        f"The ensemble's {COSTS[row.cost]} is {_RATIO:,} times the mimic's",
        f"{_RATIO:,} times",
        f"{row.ratio:,.0f} times (95% interval {row.ci_low:,.0f} to {row.ci_high:,.0f})",
        *rule(at_least("the geometric mean", row.ratio, _RATIO, ","), short),
    )


def gain_text(row: Any, unit: str = "") -> str:
    # A cell that began with a sign would be taken for a formula by a spreadsheet.
    interval = f"95% interval {row.ci_low:+.3f} to {row.ci_high:+.3f}"
    return f"gain {row.mean_difference:+.3f}{unit} ({interval})".replace("-0", "−0")


# The rule for each family of `Analysis.comparisons` that has no published figure.
RULES = {"guards": _guard_claim, "control": _control_claim, "compression": _rows_claim}
