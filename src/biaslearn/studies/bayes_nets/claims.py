"""What Niculescu-Mizil and Caruana published, and the rules that judge it."""

from itertools import product
from typing import Any

import pandas as pd

from biaslearn.pipeline.kinds import Config
from biaslearn.stats.paired import paired_t
from biaslearn.studies.bayes_nets.candidates import at_prior
from biaslearn.studies.bayes_nets.comparisons import BASELINES, MEASURES
from biaslearn.studies.common.claims import Claim, Protocol, under_protocol
from biaslearn.studies.common.protocols import Gain, Headline, judge_gain
from biaslearn.studies.common.rules import (
    decide,
)

# The least and the greatest reductions against single-task search.
PUBLISHED = {"edit_distance": (0.20, 0.57), "kl_divergence": (0.06, 0.26)}


def arms(config: Config) -> dict[Protocol, tuple[str, str]]:
    """Each protocol's joint and separate search."""
    source = at_prior(config["protocols"]["source_prior_size"])
    return {"source": source, "tuned": ("together", "separate")}


def headlines(scores: pd.DataFrame, config: Config) -> list[Headline]:
    related, found = scores[scores["relation"] == "related"], []
    for (network, own), measure in product(related.groupby("network"), MEASURES):
        trials = own.pivot_table(measure, index="trial", columns="method")
        pairs = {name: (trials[ours], trials[base]) for name, (ours, base) in arms(config).items()}
        shares = {name: (base - ours) / (base.mean() or 1) for name, (ours, base) in pairs.items()}
        found.append(
            Headline(
                f"{str(network).upper()}: {MEASURES[measure]} is lower than with separate search",
                published_range(measure),
                {name: _reduction(*pair, measure) for name, pair in pairs.items()},
                figure=PUBLISHED.get(measure, [None])[0],
                care="tuning the priors and an arc's cost",
                shift=Gain.of_difference(paired_t(shares["source"], shares["tuned"])),
                baseline=_reduction(pairs["tuned"][1], pairs["source"][1], measure),
            )
        )
    return found


def _reduction(ours: pd.Series, base: pd.Series, measure: str) -> Gain:
    return Gain.of_reduction(paired_t(ours, base), base.mean(), MEASURES[measure])


def published_range(measure: str) -> str:
    if measure not in PUBLISHED:
        return "no figure"
    least, most = PUBLISHED[measure]
    return f"{100 * least:.0f}–{most:.0%} lower"


def further_claims(comparisons: pd.DataFrame, config: Config) -> list[Claim]:
    """Those beside the headlines: the other baselines, and the controls."""
    claims = []
    others = comparisons["versus"].isin(["pooled", "pooled_graph", "together_one_prior"])
    row: Any
    for row in comparisons[others & (comparisons["relation"] == "related")].itertuples():
        gain = Gain.of_reduction(row, row.baseline_mean, MEASURES[row.measure])
        claims.append(Claim(claim_text(row), "no figure", gain.text, *judge_gain(gain), "tuned"))
    controls = comparisons.query("relation == 'unrelated' and measure in @PUBLISHED")
    for protocol, (_, baseline) in arms(config).items():
        rows = controls[controls["versus"] == baseline].itertuples()
        claims += under_protocol(protocol, (control_claim(row, "separate search") for row in rows))
    return claims


def control_claim(row: Any, baseline: str = BASELINES["separate"]) -> Claim:
    least = PUBLISHED[row.measure][0]
    gains = row.reduction_low > 0
    return Claim(
        f"Control, {row.network.upper()}: on unrelated tasks, the gain in {MEASURES[row.measure]} "
        f"over {baseline} goes",
        "no figure",
        measured_reduction(row),
        decide(replicated=not gains and row.reduction_high < least, refuted=gains),
        "Not replicated if the whole 95% interval shows a reduction; otherwise replicated if it "
        f"excludes the least published reduction, {least:.0%}.",
    )


def claim_text(row: Any) -> str:
    return (
        f"{row.network.upper()}: {MEASURES[row.measure]} is lower than with {BASELINES[row.versus]}"
    )


def measured_reduction(row: Any) -> str:
    if pd.isna(row.reduction_low):
        return f"difference {row.mean_difference:.3g}, with no interval"
    sign, word = (1, "lower") if row.reduction >= 0 else (-1, "higher")
    low, high = sorted([sign * row.reduction_low + 0.0, sign * row.reduction_high + 0.0])
    text = f"{abs(row.reduction):.1%} {word} (95% interval {low:.1%} to {high:.1%})"
    return text.replace("-", "−")
