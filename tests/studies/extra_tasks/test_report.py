from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from biaslearn.pipeline import config as configs
from biaslearn.pipeline.provenance import stored_config
from biaslearn.studies.extra_tasks.report import extra_tasks, inputs_as_outputs
from biaslearn.studies.extra_tasks.report.scores import TrialScores
from biaslearn.studies.kinds import KINDS, run_in_process

KIND = KINDS["talk"]

REFERENCES = Path(__file__).parents[3] / "results" / "reference"
SMALL = {
    "peaks": {"train_rows": 16, "more_train_rows": [20], "validation_rows": 16, "test_rows": 16},
    "inputs_as_outputs": {"noise": [0, 0.2, 0.3], "validation_rows": 20, "test_rows": 20},
    "sites": {"site_cases": [20, 60], "test_rows": 50},
    "extra_tasks": {"train_rows": 60, "validation_rows": 40, "test_rows": 100},
}


def results_of(folder, errors, **config):
    """`errors` gives each (level, method) a mean, to which a trial adds a little noise."""
    rng = np.random.default_rng(0)
    rows = [
        (level, trial, method, "task", mean + rng.normal(0, 0.01))
        for (level, method), mean in errors.items()
        for trial in range(10)
    ]
    frame = pd.DataFrame(rows, columns=["level", "trial", "method", "task", "error"])
    frame.to_csv(folder / "scores.csv", index=False)
    return TrialScores.read({"train_rows": 1, "validation_rows": 1, **config}, folder)


@pytest.mark.parametrize(
    ("extra", "shuffled", "verdicts"),
    [
        (0.8, 1.0, ["replicated", "replicated", "replicated"]),
        (0.95, 1.05, ["replicated", "inconclusive", "replicated"]),
        (0.8, 0.9, ["replicated", "replicated", "not_replicated"]),
        (1.1, 1.05, ["inconclusive", "inconclusive", "inconclusive"]),
    ],
)
def test_each_rule_can_fail_but_none_refutes_a_figure_of_private_data(
    tmp_path, extra, shuffled, verdicts
):
    means = {"alone": 1.0, "extra": extra, "shuffled": shuffled}
    errors = {(0, f"{kind}_{arm}"): mean for kind in ("net", "knn") for arm, mean in means.items()}
    claims = extra_tasks.report_spec(results_of(tmp_path, errors)).claims
    assert [claim.verdict for claim in claims] == 2 * verdicts


@pytest.mark.parametrize(("outputs", "verdict"), [(0.8, "replicated"), (1.05, "not_replicated")])
def test_the_middle_band_must_beat_both_other_arms(tmp_path, outputs, verdict):
    arms = ("unused", "as_inputs", "as_outputs", "shuffled")
    means = {0: (1, 0.1, 0.7, 1), 1: (1, 1.2, outputs, 1)}
    errors = {(level, arm): means[level][i] for level in means for i, arm in enumerate(arms)}
    assert inputs_as_outputs.report_spec(results_of(tmp_path, errors)).claims[1].verdict == verdict


def test_a_headline_says_when_the_tuned_baseline_catches_up(tmp_path):
    means = {"source": (1.0, 0.8), "tuned": (0.5, 0.6)}
    errors = {(p, arm): means[p][i] for p in means for i, arm in enumerate(("alone", "together"))}
    results = results_of(tmp_path, errors)
    results = replace(results, scores=results.scores.assign(protocol=results.scores["level"]))
    headline = results.headline("", "", "together", "alone")
    verdicts = {claim.protocol: claim.verdict for claim in headline.claims()}
    assert verdicts == {"source": "replicated", "tuned": "not_replicated"}
    assert (headline.shift.mean, headline.baseline.mean) == pytest.approx((0.4, 0.5), abs=0.02)
    assert "helps the baseline more" in headline.explanation()


def test_folds_of_one_table_get_wider_intervals(tmp_path):
    errors = {(0, "a"): 1.0, (0, "b"): 0.9}
    fresh, folded = (
        results_of(tmp_path, errors, **c).contrast("b", "a") for c in ({}, {"folds": 5})
    )
    assert folded.test.std_error == pytest.approx(fresh.test.std_error * (1 + 10 / 4) ** 0.5)
    assert fresh.gain.low < 0.1 < fresh.gain.high


@pytest.mark.parametrize(
    ("name", "left_out"),
    [*((name, ()) for name in SMALL), ("peaks", ("source", "six_tasks", "more_train_rows"))],
)
def test_a_small_study_goes_from_config_to_claims(name, left_out, tmp_path):
    """Without the keys `left_out`, the study file is one of the first release."""
    grid = {"hidden": [3], "decays": [1], "extra_weights": [1], "penalties": [0]}
    changes = SMALL[name] | {"trials": 2, "grid": grid, "training": {"max_epochs": 10}}
    given = configs.merged(configs.read(configs.find(name)), changes)
    if "source" in given:
        given["source"] = {"hidden": 3, "learning_rate": 0.01}
    config = run_in_process({key: given[key] for key in given if key not in left_out}, tmp_path)
    scores, claims = (pd.read_csv(tmp_path / f"{file}.csv") for file in ("scores", "claims"))
    assert scores["error"].between(0, 5).all()
    place = scores.filter(["protocol", "level", "train_rows", "trial", "method", "task"])
    assert not place.duplicated().any()
    protocols = ["source", "tuned"] if "source" in config else ["tuned"]
    assert claims.groupby("claim")["protocol"].agg(list).map(protocols.__eq__).all()
    assert claims["claim"].str.startswith("Control").any()
    page = (tmp_path / "report.html").read_text()
    assert page.index("What explains the difference") < page.index("<h2")
    assert ("Not known of the source" in page) == ("source" in config)


@pytest.mark.parametrize(
    "name",
    ["parity", "peaks", "inputs_as_outputs", "sites", "extra_tasks", "extra_tasks_myocardial"],
)
def test_a_reference_is_its_study_and_its_claims_follow_from_its_scores(name, tmp_path):
    config = stored_config(KINDS, REFERENCES / name)
    given = configs.read(configs.find(name))
    assert configs.merged(config, given) == config
    KIND.report(config, REFERENCES / name, tmp_path)
    assert (tmp_path / "claims.csv").read_text() == (REFERENCES / name / "claims.csv").read_text()
