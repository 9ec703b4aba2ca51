import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from biaslearn.errors import InputError
from biaslearn.studies.bayes_nets import v1
from biaslearn.studies.bayes_nets.claims import headlines
from biaslearn.studies.bayes_nets.comparisons import BASELINES, MEASURES, compare
from biaslearn.studies.kinds import KINDS, resolve, run_in_process

KIND = KINDS["bayes_nets"]

pytest.importorskip("pgmpy")

ROOT = Path(__file__).parents[3]
STUDY = yaml.safe_load((ROOT / "workflow/studies/bayes_nets.yaml").read_text())
SMALL = STUDY | {
    "networks": ["asia"],
    "trials": 2,
    "control_trials": 2,
    "tasks": 3,
    "train_rows": 200,
    "test_rows": 2000,
    "penalties": [8, 0],
    "prior_sizes": [3],
    "protocols": {
        "source_prior_size": 1,
        "table_prior_sizes": [30],
        "sweep": {"deletion_probabilities": [1], "trials": 2},
    },
}
RELEASED = resolve({"kind": "bayes_nets"}, "")


def test_a_small_study_runs_from_plan_to_report(tmp_path):
    run_in_process(SMALL, tmp_path)
    scores = pd.read_csv(tmp_path / "scores.csv")
    assert len(scores) == 2 * 3 * (2 * 10 + 5)
    assert (scores["kl_divergence"] > 0).all()
    assert (scores.query("method == 'separate_plain'")["penalty"] == 0).all()
    source = scores.query("method.str.endswith('_at_1') or relation == 'sweep'")
    assert (source[["prior_size", "table_prior_size", "arc_cost"]] == [1, 1, 0]).all(axis=None)
    assert (scores["prior_size"] != scores["table_prior_size"]).any()
    assert (scores.query("relation == 'sweep'")["missing_arcs"] == 0).all()
    claims = pd.read_csv(tmp_path / "claims.csv")
    assert claims["protocol"].value_counts().to_dict() == {"source": 5, "tuned": 14}
    page = (tmp_path / "report.html").read_text()
    assert page.index("Ours: source") < page.index("<figure")
    assert "Control: unrelated tasks" in page


def test_verify_finds_a_replay_of_record_arrays_identical(tmp_path):
    study, out = tmp_path / "small.yaml", tmp_path / "out"
    study.write_text(yaml.safe_dump(SMALL))
    for arguments in ["run", study, "--out", out], ["verify", out]:
        command = [sys.executable, "-m", "biaslearn", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
    assert "5 of 5 are identical" in done.stdout


def test_other_test_rows_change_no_choice():
    configs = [KIND.complete(SMALL | {"test_rows": count}) for count in (100, 300)]
    first, second = (KIND.compute(c, KIND.plan(c)[0], None)["scores"] for c in configs)
    assert (first["kl_divergence"] != second["kl_divergence"]).all()
    for column in "penalty", "prior_size", "edit_distance":
        assert (first[column] == second[column]).all()


def test_order_changes_no_batch_and_more_trials_keep_the_old_ones():
    def keys(**changes):
        return {batch.key for batch in KIND.plan(KIND.complete(SMALL | changes))}

    assert keys(penalties=[0.0, 8]) == keys() < keys(trials=3)
    assert not keys(seed=1) & keys()
    with pytest.raises(InputError, match="penalties: must include 0"):
        keys(penalties=[1, 2])


def test_a_study_without_protocols_has_the_released_batches():
    batches = KIND.plan(RELEASED)
    assert len(batches) == 40
    assert "01c8fa919e70" in {batch.settings_digest for batch in batches}


def test_the_headline_tells_a_gain_that_a_tuned_baseline_matches():
    means = {"together_at_1": 7, "separate_at_1": 10, "together": 6, "separate": 6}
    rng = np.random.default_rng(0)
    rows = [
        {"trial": trial, "method": method, **dict.fromkeys(MEASURES, mean + rng.normal(0, 0.05))}
        for trial in range(10)
        for method, mean in means.items()
    ]
    scores = pd.DataFrame(rows).assign(relation="related", network="net")
    edits = headlines(scores, SMALL)[0]
    assert [claim.verdict for claim in edits.claims()] == ["replicated", "not_replicated"]
    assert edits.gains["source"].mean == pytest.approx(0.3, abs=0.01)
    assert "helps the baseline more: edit distance -39.9%" in edits.explanation().replace("−", "-")


@pytest.mark.parametrize(
    ("ratio", "noise", "published", "pooling", "control"),
    [
        (0.7, 0.001, "replicated", "replicated", "not_replicated"),
        (0.97, 0.001, "not_replicated", "replicated", "not_replicated"),
        (1.1, 0.001, "not_replicated", "not_replicated", "replicated"),
        (1.0, 0.0, "not_replicated", "inconclusive", "replicated"),
        (0.9, 0.8, "inconclusive", "inconclusive", "inconclusive"),
    ],
)
def test_every_rule_can_fail(ratio, noise, published, pooling, control):
    together = ratio + noise * np.resize([1, -1], 10)
    rows = [
        (relation, "net", trial, method, value, value)
        for relation in ("related", "unrelated")
        for trial in range(10)
        for method, value in (dict.fromkeys(BASELINES, 1.0) | {"together": together[trial]}).items()
    ]
    columns = ["relation", "network", "trial", "method", "edit_distance", "kl_divergence"]
    scores = pd.DataFrame(rows, columns=columns).assign(deletion_probability=0.05)
    verdicts = [claim.verdict for claim in v1.claims(compare(scores, RELEASED))]
    assert verdicts == [published] * 4 + [pooling] * 4 + [control] * 2
