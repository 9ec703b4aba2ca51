import math

import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from biaslearn.stats.adjust import holm, holm_table
from biaslearn.stats.result import Comparison

P_VALUES = {("x", "a"): 0.01, ("y", "a"): 0.03, ("x", "b"): 0.04, ("x", "c"): math.nan}
TESTS = {key: Comparison("less", -1, 1, 9, p, -2, 0) for key, p in P_VALUES.items()}


@pytest.mark.parametrize(
    ("within", "adjusted"), [([], [0.03, 0.06, 0.06]), (["family"], [0.02, 0.03, 0.04])]
)
def test_holms_adjustment_counts_the_tests_of_a_family_that_have_a_p_value(within, adjusted):
    frame = holm_table(["family", "method"], TESTS, within)
    assert frame["p_holm"].tolist() == pytest.approx([*adjusted, math.nan], nan_ok=True)
    assert list(frame.loc[:, "p_value":"ci_low"]) == ["p_value", "p_holm", "ci_low"]


@pytest.mark.parametrize("within", [[], ["method"]])
def test_no_tests_give_the_same_columns(within):
    names = ["family", "method"]
    assert list(holm_table(names, {}, within)) == list(holm_table(names, TESTS, within))


def test_holm_equals_statsmodels_to_the_bit():
    p_values = np.random.default_rng(0).choice([0, 1, *np.geomspace(1e-5, 0.9, 30)], 50)
    assert holm(p_values).tolist() == multipletests(p_values, method="holm")[1].tolist()
