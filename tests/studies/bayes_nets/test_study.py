import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from biaslearn.errors import InputError
from biaslearn.pipeline.store import Store
from biaslearn.studies.bayes_nets.claims import BASELINES, compare, judge
from biaslearn.studies.kinds import KINDS

KIND = KINDS["bayes_nets"]

pytest.importorskip("pgmpy")

ROOT = Path(__file__).parents[3]
STUDY = yaml.safe_load((ROOT / "workflow/studies/bayes_nets.yaml").read_text())
SMALL = STUDY | {
    "networks": ["asia"],
    "trials": 2,
    "tasks": 3,
    "train_rows": 200,
    "test_rows": 2000,
    "penalties": [8, 0],
    "prior_sizes": [3],
}


def test_a_small_study_runs_from_plan_to_report(tmp_path):
    config, store = KIND.complete(SMALL), Store(tmp_path)
    batches = KIND.plan(config)
    for batch in batches:
        store.save(batch, KIND.compute(config, batch, store))
    KIND.collect(config, batches, store, tmp_path)
    KIND.report(config, tmp_path, tmp_path)
    scores = pd.read_csv(tmp_path / "scores.csv")
    assert len(scores) == 2 * 2 * 5 * 3
    assert (scores["kl_divergence"] > 0).all()
    assert (scores.query("method == 'separate_plain'")["penalty"] == 0).all()
    assert len(pd.read_csv(tmp_path / "claims.csv")) == 10
    assert "Control: unrelated tasks" in (tmp_path / "report.html").read_text()


def test_verify_finds_a_replay_of_record_arrays_identical(tmp_path):
    study, out = tmp_path / "small.yaml", tmp_path / "out"
    study.write_text(yaml.safe_dump(SMALL))
    for arguments in ["run", study, "--out", out], ["verify", out]:
        command = [sys.executable, "-m", "biaslearn", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
    assert "4 of 4 are identical" in done.stdout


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


def test_the_schemas_defaults_are_the_bundled_study():
    schema = yaml.safe_load((ROOT / "workflow/schemas/bayes_nets.schema.yaml").read_text())
    assert all(STUDY[key] == entry["default"] for key, entry in schema["properties"].items())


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
    verdicts = [claim.verdict for claim in judge(compare(pd.DataFrame(rows, columns=columns)))]
    assert verdicts == [published] * 4 + [pooling] * 4 + [control] * 2
