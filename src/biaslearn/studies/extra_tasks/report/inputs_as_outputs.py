"""The claims on features that serve better as outputs."""

from dataclasses import replace

import numpy as np

from biaslearn.stats.adjust import holm
from biaslearn.stats.result import ALPHA
from biaslearn.studies.common.claims import Claim
from biaslearn.studies.common.rules import decide
from biaslearn.studies.extra_tasks.report.scores import Pair, ReportSpec, TrialScores

_ARMS = {
    "unused": "the net sees only the 20 bits.",
    "as_inputs": "it also sees the two features, in training and in the test.",
    "as_outputs": "it is trained to predict them as well.",
    "shuffled": "the control, as outputs but shuffled among the rows.",
}
_PUBLISHED = "outputs win in a middle band"
# Where an exploratory run on other seeds found outputs at their best.
_BAND = (0.2, 0.3)
_UNKNOWN = (
    "The talk's plots are lost, and with them the size of the gain and the place of the band. The "
    "band here was fixed beforehand, from a run on other seeds; a claim below searches all levels.",
    "The rows, trials and hidden units are those of a like problem in Caruana (1997), section 4.9.",
    "The weight and scale of the extra outputs. Here each is standardised, and weighs as much as "
    "the main one.",
)


def report_spec(results: TrialScores) -> ReportSpec:
    config, least = results.config, results.levels[0]
    cleanest = results.at(level=least)
    low_noise = f"At the least noise, λ = {least:g}, inputs beat outputs"
    headlines = [cleanest.headline(low_noise, "inputs win at low noise", "as_inputs", "as_outputs")]
    band = replace(results, scores=results.scores[results.scores["level"].between(*_BAND)])
    if len(band.levels) > 1:
        where = f"On the mean over λ = {band.levels[0]:g} to {band.levels[-1]:g}, outputs beat"
        headlines += [
            band.headline(f"{where} leaving the features out", _PUBLISHED, "as_outputs", "unused"),
            band.headline(f"{where} inputs", _PUBLISHED, "as_outputs", "as_inputs"),
        ]
    control = f"at λ = {least:g}, shuffled outputs bring no gain"
    return ReportSpec(
        title="Are some inputs better as outputs?",
        setting="The target is sigmoid(A) + sigmoid(B), with A and B in (−5, 5) and each given as "
        "10 bits. Two more features are sigmoid(A) and sigmoid(B), each plus λ times noise from "
        f"(−1, 1). A trial has {config['train_rows']:,} training rows and "
        f"{config['validation_rows']:,} that validate.",
        arms=_ARMS,
        pairs=[
            *(Pair(arm, "unused") for arm in list(_ARMS)[1:]),
            Pair("as_outputs", "shuffled"),
            Pair("as_outputs", "as_inputs"),
        ],
        headlines=headlines,
        claims=[
            *(claim for headline in headlines for claim in headline.claims()),
            *results.each_protocol(_band),
            *cleanest.controls(control, "shuffled", "unused", "as_outputs"),
        ],
        axis="noise, λ",
        unknown=_UNKNOWN,
    )


def _band(results: TrialScores) -> Claim:
    levels = results.levels
    found = [
        [results.contrast("as_outputs", other, level) for other in ("unused", "as_inputs")]
        for level in levels
    ]
    p_values = [
        max(one.test.p_value if one.test.mean_difference < 0 else 1.0 for one in both)
        for both in found
    ]
    wins = [level for level, p in zip(levels, holm(p_values), strict=True) if p < ALPHA]
    never = all(any(one.test.ci_low > 0 for one in both) for both in found)
    best = int(np.argmax([min(one.gain.mean for one in both) for both in found]))
    return Claim(
        "At some noise, outputs beat both inputs and leaving the features out",
        _PUBLISHED,
        f"they win at λ = {', '.join(f'{level:g}' for level in wins) or 'none'}; at their best, "
        f"λ = {levels[best]:g}, against unused: {found[best][0]}; against inputs: {found[best][1]}",
        decide(replicated=bool(wins), refuted=never),
        "Replicated if at some λ the larger of the two two-sided p-values is under 5% after Holm's "
        "adjustment over the λs; not replicated if at every λ one of the other arms is better, by "
        "its 95% interval; else inconclusive",
    )
