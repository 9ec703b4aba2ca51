"""Which way of sharing helps, and for which tasks."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.model_selection import KFold, cross_val_predict
from small_tables import LONG, collected, configure, reported, sites

from biaslearn.stats.adjust import adaptive_by_sign
from biaslearn.stats.shrinkage import shrunk
from biaslearn.studies.table.evidence import Evidence
from biaslearn.studies.table.report import wording
from biaslearn.studies.table.request import read_request
from biaslearn.studies.table.verdict import Outcome

WAYS = (*LONG, "--methods", "linear,pooled_linear,mixed_model")


def test_one_model_is_enough_for_tasks_that_are_the_same(tmp_path):
    sizes = np.repeat([6, 12, 24, 48], 5)
    frame = sites(n_tasks=20, rows=48)
    frame = frame[frame.groupby("site", sort=False).cumcount() < np.repeat(sizes, 48)]
    out, verdict = reported(frame, tmp_path, *WAYS)
    assert (verdict["simplest"], verdict["split"]) == ("pooled_linear", "random")
    page = (out / "report.html").read_text()
    assert "One model for all tasks is enough" in page
    assert "--task site --target y" in page

    ways, bands, tasks = (pd.read_csv(out / f"{name}.csv") for name in ("ways", "sizes", "tasks"))
    assert ways["method"].tolist() == ["pooled_linear", "mixed_model"]
    assert (ways["ci_low"] > 0).all()
    assert bands[["rows_from", "tasks"]].to_numpy().tolist() == [[6, 5], [12, 5], [24, 5], [48, 5]]
    assert bands["gain"].is_monotonic_decreasing
    assert tasks["shrunk_gain"].is_monotonic_decreasing
    assert tasks["shrunk_gain"].std() < tasks["gain"].std()


def test_tasks_with_random_slopes_need_their_own(tmp_path):
    frame, rng = sites(n_tasks=30, rows=15), np.random.default_rng(1)
    frame["y"] += frame["x0"] * np.repeat(rng.normal(size=30), 15)
    outcome = Outcome(Evidence.load(collected(frame, tmp_path, *WAYS)))
    assert outcome.simplest == "mixed_model"
    assert wording.which_way(outcome).startswith("Tasks need slopes of their own")


def test_a_forest_on_repeated_visits_is_scored_and_chosen_as_it_is_saved(tmp_path):
    rng, visit = np.random.default_rng(0), np.repeat(np.arange(24.0), 4)
    parts = [
        pd.DataFrame(rng.normal(size=(96, 8)))
        .add_prefix("v")
        .assign(site=site, t=visit, y=np.interp(visit, [0, 11, 23], rng.normal(0, 5, 3)))
        for site in range(6)
    ]
    options = ("--methods", "extra_trees,pooled_linear", "--repeats", 1, "--split", "random")
    outcome = Outcome(Evidence.load(collected(pd.concat(parts), tmp_path, *LONG, *options)))
    folds, forest = KFold(5, shuffle=True, random_state=0), ExtraTreesRegressor(20, random_state=0)
    errors = [cross_val_predict(forest, one.iloc[:, :-1], one.y, cv=folds) - one.y for one in parts]
    assert outcome.evidence.score("extra_trees") < 1.25 * np.sqrt(np.mean(np.square(errors)))
    assert outcome.recommended == "extra_trees"


def test_shrunk_gains_are_nearer_the_truth_and_their_intervals_hold():
    rng = np.random.default_rng(0)
    truth, errors = rng.normal(1, 0.5, (40, 60)), rng.uniform(0.3, 2, 60)
    estimates = rng.normal(truth, errors)
    means, spreads = np.swapaxes([shrunk(one, errors) for one in estimates], 0, 1)
    assert np.mean((means - truth) ** 2) < 0.25 * np.mean((estimates - truth) ** 2)
    assert np.mean(np.abs(means - truth) < 1.96 * spreads) == pytest.approx(0.95, abs=0.04)


def test_the_test_of_single_tasks_keeps_its_level_and_gains_power_where_all_gain():
    def flagged(scores):
        return adaptive_by_sign(2 * norm.sf(np.abs(scores)), scores) < 0.05

    noise = np.random.default_rng(0).normal(size=(1000, 30))
    assert np.mean([flagged(one).any() for one in noise]) < 0.06
    assert np.mean([flagged(one + 1.5) for one in noise]) > 0.4


def test_skewed_counts_are_chosen_by_their_deviance_and_scored_as_asked(tmp_path):
    amounts = sites()
    counts = amounts.assign(y=np.random.default_rng(0).poisson(np.exp(1 + amounts["x0"])))
    for index, (frame, expected) in enumerate([(counts, "poisson_deviance"), (amounts, "rmse")]):
        request = read_request(configure(frame, tmp_path / str(index), *WAYS))
        assert (request.metric.name, request.choosing_metric.name) == ("rmse", expected)
