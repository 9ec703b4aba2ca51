import math

import numpy as np
import pytest
from scipy import signal, stats

from biaslearn.errors import InputError
from biaslearn.stats.adjust import benjamini_hochberg, holm
from biaslearn.stats.paired import block_bootstrap, corrected_resampled_t, paired_t


def tenfold(first, second=0.0, **options):
    return corrected_resampled_t(first, second, test_to_train=1 / 9, **options)


every_test = pytest.mark.parametrize("test", [paired_t, tenfold, block_bootstrap])


@pytest.mark.parametrize("alternative", ["less", "greater", "two-sided"])
def test_paired_t_equals_scipy(alternative):
    first, second = np.random.default_rng(0).normal(size=(2, 12))
    result = paired_t(first, second, alternative=alternative)
    expected = stats.ttest_rel(first, second, alternative=alternative).pvalue
    assert result.p_value == pytest.approx(expected)
    interval = stats.ttest_rel(first, second).confidence_interval()
    assert (result.ci_low, result.ci_high) == pytest.approx(interval)


def test_corrected_variance_by_hand():
    result = corrected_resampled_t([1, 2, 3, 4, 5], test_to_train=1 / 4)
    assert result.std_error == pytest.approx(math.sqrt((1 / 5 + 1 / 4) * 2.5))
    assert (result.mean_difference, result.df) == (3, 4)


@pytest.mark.parametrize(("alternative", "level"), [("greater", 0.95), ("two-sided", 0.975)])
def test_the_detectable_difference_has_four_fifths_power(alternative, level):
    result = tenfold(np.random.default_rng(0).normal(size=10), alternative=alternative)
    shift = result.detectable_difference / result.std_error
    assert stats.nct.sf(stats.t.ppf(level, 9), 9, shift) == pytest.approx(0.8, abs=0.01)


def test_block_variance_equals_that_of_resampled_blocks():
    rng = np.random.default_rng(0)
    # A slow wave under unlike neighbours, which only the blocks see.
    series = np.diff(rng.normal(size=401)) + np.sin(np.arange(400) / 20)
    starts = rng.integers(400, size=(10_000, 20, 1))
    resampled = series[(starts + np.arange(20)) % 400].mean(axis=(1, 2))
    result = block_bootstrap(series)
    assert result.std_error == pytest.approx(resampled.std() * math.sqrt(20 / 19), rel=0.02)


@pytest.mark.parametrize(
    ("n", "rho", "most"), [(100, 0, 0.05), (100, 0.5, 0.06), (25, 0.8, 0.06), (12, 0.8, 0.06)]
)
def test_false_rejections_in_time(n, rho, most):
    noise = np.random.default_rng(0).normal(size=(2000, 30 + n))
    series = signal.lfilter([1], [1, -rho], noise)[:, 30:]
    blocks = np.mean([block_bootstrap(row).p_value < 0.05 for row in series])
    plain = np.mean(stats.ttest_1samp(series, 0, axis=1).pvalue < 0.05)
    print(f"{n} scores, correlation {rho}: blocks {blocks:.1%}; t test {plain:.1%}")
    assert 0.015 < blocks < most


def test_blocks_of_whole_periods_give_no_false_certainty():
    assert block_bootstrap([1.0, -0.9] * 8).p_value > 0.5


@every_test
def test_equal_scores_give_one(test):
    result = test([0.3, 0.1, 0.2, 0.7], [0.1 + 0.2, 0.1, 0.2, 0.7])
    assert (result.p_value, result.mean_difference) == (1, 0)
    assert "zero" in result.note


@every_test
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_constant_difference_has_no_p_value(test, dtype):
    scores = np.random.default_rng(0).uniform(size=20).astype(dtype)
    result = test(scores + dtype(0.1), scores)
    assert math.isnan(result.p_value)
    assert math.isnan(result.detectable_difference)
    assert "variance is zero" in result.note


@every_test
@pytest.mark.parametrize(
    ("first", "second"),
    [([], []), ([1], [2]), ([1, 2], [1, 2, 3]), ([1, math.nan], [1, 2]), ([1, 2], [math.inf, 2])],
)
def test_unusable_scores_are_refused(test, first, second):
    with pytest.raises(InputError):
        test(first, second)


def test_adjustments_by_hand_leave_out_missing_values():
    p_values = [0.04, math.nan, 0.01, 0.03]
    np.testing.assert_allclose(holm(p_values), [0.06, math.nan, 0.03, 0.06])
    np.testing.assert_allclose(benjamini_hochberg(p_values), [0.04, math.nan, 0.03, 0.04])
    assert holm([]).size == 0
