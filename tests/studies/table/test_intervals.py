"""Intervals on rows that are unlike the training rows: later ones, new tasks', and noisier ones."""

import numpy as np
import pandas as pd
import pytest
from small_tables import LINEAR, LONG, collected

from biaslearn import load_model
from biaslearn.tabular.spread import Spread

FAST = (*LONG, *LINEAR, "--folds", 2, "--repeats", 1)


def predicted(model, rows, **options):
    found = model.predict(rows, interval=0.9, **options)
    low, high = found["prediction_low"], found["prediction_high"]
    return rows.assign(held=rows["y"].between(low, high), width=high - low)


@pytest.mark.parametrize(
    "spelt",
    [lambda t: pd.Timestamp("2020-01-01") + pd.to_timedelta(t, "D"), "week {}".format],
    ids=["dates", "labels"],
)
def test_intervals_of_random_walks_widen_with_the_root_of_the_horizon(tmp_path, spelt):
    walks = np.random.default_rng(0).normal(size=(40, 60)).cumsum(axis=1)
    site, step = (one.ravel() for one in np.indices(walks.shape))
    table = pd.DataFrame({"site": site, "when": list(map(spelt, step)), "y": walks.ravel()})
    model = load_model(collected(table[step < 40], tmp_path, *FAST, "--time", "when"))
    found = predicted(model, table[step >= 40]).groupby(step[step >= 40] - 39)
    assert found["held"].mean().mean() == pytest.approx(0.9, abs=0.06)
    widths = found["width"].mean()
    assert widths.is_monotonic_increasing
    np.testing.assert_allclose(widths[[4, 16]], 2 * 1.645 * np.sqrt([4, 16]), rtol=0.25)


def test_columns_that_name_a_task_do_not_narrow_the_intervals_of_new_ones(tmp_path):
    rng = np.random.default_rng(0)
    site = np.repeat(np.arange(330), [12] * 30 + [2] * 300)
    table = pd.DataFrame(rng.normal(size=(330, 12))[site]).add_prefix("fact").assign(site=site)
    table["y"] = 2 * rng.normal(size=330)[site] + rng.normal(0, 0.5, len(site))
    model = load_model(collected(table[site < 30], tmp_path, *FAST))
    assert 0.85 < predicted(model, table[site >= 30], new_tasks=True)["held"].mean() < 0.98


def test_intervals_follow_noise_that_grows_with_the_prediction(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"site": rng.integers(5, size=6000), "x": rng.random(6000)})
    table["y"] = (1 + 20 * table["x"]) * rng.normal(1, 0.2, 6000)
    found = predicted(load_model(collected(table[:1500], tmp_path, *FAST)), table[1500:])
    by_quarter = found.groupby(found["x"] // 0.25)["held"].mean()
    np.testing.assert_allclose(by_quarter, 0.9, atol=0.05)


def test_even_noise_gives_even_widths_and_no_error_gives_no_curve():
    rng, weights = np.random.default_rng(0), np.ones(1000)
    predictions = rng.normal(size=1000)
    for errors in np.abs(rng.normal(size=1000)), np.zeros(1000):
        spread = Spread.fit(errors, weights, predictions, None)
        np.testing.assert_allclose(spread.by_prediction(np.array([-9.0, 0, 9])), 1)
