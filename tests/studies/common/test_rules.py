import math

import pytest

from biaslearn.studies.common.rules import at_least, rule, significant, under


@pytest.mark.parametrize(
    ("mean", "high", "p_holm", "verdict"),
    [
        (0.2, 0.3, 0.01, "replicated"),
        (0.2, 0.5, 0.05, "inconclusive"),
        (0.1, 0.2, 0.01, "inconclusive"),
        (0.1, 0.15, 0.01, "not_replicated"),
        (0.3, math.nan, math.nan, "inconclusive"),
    ],
)
def test_a_rule_states_the_thresholds_that_it_applies(mean, high, p_holm, verdict):
    reached = at_least("the mean", mean, 0.2, ".0%") & significant(p_holm)
    assert rule(reached, under("its interval", high, 0.2, ".0%")) == (
        verdict,
        "Replicated if the mean is at least 20% and the one-sided Holm p is under 0.05; "
        "not replicated if its interval is under 20%.",
    )
