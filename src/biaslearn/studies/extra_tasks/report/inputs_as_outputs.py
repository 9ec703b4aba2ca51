"""The claims on features that serve better as outputs."""

import numpy as np

from biaslearn.stats.adjust import holm
from biaslearn.stats.result import ALPHA
from biaslearn.studies.common.claims import Claim
from biaslearn.studies.common.rules import decide
from biaslearn.studies.extra_tasks.report.results import Pair, Results, control_claim, gain_claim
from biaslearn.studies.extra_tasks.report.spec import ReportSpec

_ARMS = {
    "unused": "the net sees only the 20 bits.",
    "as_inputs": "it also sees the two features, in training and in the test.",
    "as_outputs": "it is trained to predict them as well.",
    "shuffled": "the control, as outputs but shuffled among the rows.",
}


def report_spec(results: Results) -> ReportSpec:
    config, least = results.config, results.levels[0]
    return ReportSpec(
        "Are some inputs better as outputs?",
        "The target is sigmoid(A) + sigmoid(B), with A and B in (−5, 5) and each given as 10 bits. "
        "Two more features are sigmoid(A) and sigmoid(B), each plus λ times noise from (−1, 1). "
        f"A trial has {config['train_rows']:,} training rows and {config['validation_rows']:,} "
        "that validate.",
        _ARMS,
        [*(Pair(arm, "unused") for arm in list(_ARMS)[1:]), Pair("as_outputs", "shuffled")],
        [
            gain_claim(
                f"At the least noise, λ = {least:g}, inputs beat outputs",
                "inputs win at low noise",
                results.contrast("as_inputs", "as_outputs", least),
            ),
            _band(results),
            control_claim(
                f"at λ = {least:g}, shuffled outputs bring no gain",
                results.contrast("shuffled", "unused", least),
                results.contrast("as_outputs", "shuffled", least),
            ),
        ],
        "noise, λ",
    )


def _band(results: Results) -> Claim:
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
    best = int(np.argmax([min(one.reduction[0] for one in both) for both in found]))
    return Claim(
        "At some noise, outputs beat both inputs and leaving the features out",
        "outputs win in a middle band",
        f"they win at λ = {', '.join(f'{level:g}' for level in wins) or 'none'}; at their best, "
        f"λ = {levels[best]:g}, against unused: {found[best][0]}; against inputs: {found[best][1]}",
        decide(replicated=bool(wins), refuted=never),
        "Replicated if at some λ the larger of the two two-sided p-values is under 5% after Holm's "
        "adjustment over the λs; not replicated if at every λ one of the other arms is better, by "
        "its 95% interval; else inconclusive",
    )
