"""Rows in time, and a limit on the time of the comparison."""

import json

import numpy as np
import pandas as pd
import pytest
from small_tables import KIND, LINEAR, LONG, Memory, arguments, collected, configure, sites

from biaslearn import load_model
from biaslearn.cli import main
from biaslearn.pipeline.replay import Replay
from biaslearn.studies.kinds import KINDS
from biaslearn.studies.table.evidence import Evidence
from biaslearn.studies.table.report import summary, wording
from biaslearn.studies.table.source import source_of
from biaslearn.studies.table.verdict import Outcome
from biaslearn.tabular import learners


def series(steps, days=40):
    """Six tasks that start far apart, with their rows in no order."""
    frame = sites(n_tasks=6, rows=days, n_features=1).assign(day=np.arange(6 * days) % days)
    frame["y"] = (np.cumsum(steps((6, days)), axis=1) + 20 * np.arange(6)[:, None]).ravel()
    return frame.sample(frac=1, random_state=0)


def test_on_random_walks_the_last_value_is_recommended_and_the_horizon_stated(tmp_path):
    frame = series(lambda shape: np.random.default_rng(3).normal(size=shape))
    frame["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(7 * frame["day"], "D")
    out = collected(frame, tmp_path, *LONG, *LINEAR, "--time", "day", "--drop", "day")
    verdict = Outcome(Evidence.load(out)).to_json()
    assert verdict["recommended"] == "last_value"
    assert verdict["horizon"] == {"column": "day", "unit": "days", "shortest": 7, "longest": 28}
    assert "7 to 28 days of 'day'" in " ".join(summary(out).split())
    latest = frame[frame["day"] == frame["day"].max()]
    found = load_model(out).predict(latest[["site", "x0"]])
    np.testing.assert_allclose(found["prediction"], latest["y"])


@pytest.mark.parametrize("spelling", [int, lambda day: f"{2000 + day // 4}-Q{day % 4 + 1}"])
def test_a_trend_is_learned_from_the_time_and_carried_forward(tmp_path, spelling):
    frame = series(lambda shape: np.random.default_rng(0).normal(1, 0.01, shape))
    frame["day"] = frame["day"].map(spelling)
    model = load_model(collected(frame, tmp_path, *LONG, *LINEAR, "--time", "day"))
    found = model.predict(pd.DataFrame({"site": ["s0"], "x0": [0.0], "day": [spelling(49)]}))
    assert found["prediction"][0] == pytest.approx(50, abs=1)


@pytest.mark.parametrize("wide", [False, True])
def test_wherever_time_runs_out_each_family_is_on_both_sides_or_neither(tmp_path, wide):
    frame, columns = sites(rows=60), ["--targets", "y,x0,x1"] if wide else LONG
    batches = KIND.plan(configure(frame, tmp_path, *columns, "--minutes", 60))
    stage = {b.settings["method"]: b.stage for b in batches if "method" in b.settings}
    assert stage["extra_trees" if wide else "linear"] == 0
    assert stage["boosting"] < min(stage["pooled_linear"], stage["affine_manifold"])
    for last in set(stage.values()):
        done = [learners.get(name) for name in stage if stage[name] <= last]
        apart, shared = ({m.family for m in done if m.side == s} for s in ("separate", "sharing"))
        assert apart - {"mean"} == shared != set()


def test_a_generous_limit_changes_no_batch(tmp_path):
    plans = [
        {batch.key for batch in KIND.plan(configure(sites(), tmp_path, *LONG, *limit))}
        for limit in ([], ["--minutes", 60])
    ]
    assert plans[0] == plans[1]


def test_costly_methods_get_shortcuts_which_are_all_named(tmp_path, monkeypatch):
    monkeypatch.setattr(
        learners.Learner, "batch_seconds", lambda _, __, counts, *___, **____: sum(counts) / 100
    )
    config = configure(sites(rows=200), tmp_path, *LONG, *LINEAR, "--minutes", 1)
    taken = config["shortcuts"]
    assert list(taken) == ["repeats", "holdout", "lean", "train_rows"]
    tested, final = source_of(config).splits
    assert len(tested.train) == len(final.train) == taken["train_rows"] < 1000
    assert not set(tested.train) & set(tested.test)
    KIND.collect(config, KIND.plan(config), Memory(config), tmp_path / "out")
    outcome = Outcome(Evidence.load(tmp_path / "out"))
    assert outcome.to_json()["time_limit"] == {"minutes": 1, "shortcuts": taken, "left_out": []}
    assert f"about {taken['train_rows']} rows" in wording.time_limit(outcome)
    assert "One row in 5 was held out" in wording.protocol(outcome)[0]


def test_with_no_time_there_is_still_an_answer_that_says_what_is_missing(tmp_path, capfd):
    methods = ["--methods", "linear,pooled_linear,separate,pooled", "--folds", 2, "--repeats", 1]
    command = arguments(sites(), tmp_path, *LONG, *methods, "--minutes", 0.001, "--cores", 1)
    assert main(["compare", *command]) == 0
    out, said = tmp_path / "out", capfd.readouterr()
    verdict = json.loads((out / "verdict.json").read_text())
    assert list(verdict["scores"]) == ["mean", "linear", "pooled_linear"]
    assert verdict["time_limit"]["left_out"] == list(verdict["skipped"]) == ["separate", "pooled"]
    assert "even the least that gives an answer takes" in said.err
    for text in " ".join(said.out.split()), (out / "report.html").read_text():
        assert "left out separate nets, pooled" in text
    replay = Replay(KINDS, out, tmp_path)
    assert len(replay.batches) == replay.n_stored == replay.n_planned == 12
