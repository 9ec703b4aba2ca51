import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from biaslearn.algorithms.ensembles.metrics import OF_CLASSES
from biaslearn.errors import InputError
from biaslearn.pipeline.store import Store
from biaslearn.studies.ensembles import train as training
from biaslearn.studies.ensembles.analysis import BASELINES, NETS, WITHOUT, Analysis
from biaslearn.studies.ensembles.claims import judge
from biaslearn.studies.ensembles.compression import array_bytes
from biaslearn.studies.ensembles.data import load, split
from biaslearn.studies.kinds import KINDS, resolve

KIND = KINDS["ensembles"]

ROOT = Path(__file__).parents[3]
STUDY = yaml.safe_load((ROOT / "workflow/studies/ensembles.yaml").read_text())


def test_a_study_of_a_users_file_runs_from_plan_to_scores(tmp_path, monkeypatch):
    trees = {f"tree {n}": DecisionTreeClassifier(max_depth=n, random_state=0) for n in (1, 2, 4)}
    monkeypatch.setattr(training, "default_library", lambda *_: trees)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(240, 3)), columns=["a", "b", "c"])
    frame["sick"] = np.where(frame["a"] + rng.normal(0, 0.5, 240) > 0, "yes", "no")
    frame.to_csv(tmp_path / "mine.csv", index=False)
    small = {
        "datasets": [],
        "data_dir": str(tmp_path),
        "files": {"mine": {"file": "mine.csv", "target": "sick"}},
        "folds": 3,
        "repeats": 1,
        "compression": {"synthetic_rows": 200, "hidden": 12, "epochs": 30},
    }
    config, store = resolve(STUDY | small, ""), Store(tmp_path)
    batches = KIND.plan(config)
    for batch in batches:
        store.save(batch, KIND.compute(config, batch, store))
    KIND.collect(config, batches, store, tmp_path)
    scores = pd.read_csv(tmp_path / "scores.csv").pivot_table("score", "metric", "method")
    assert scores.loc["roc_area", "selection"] > 0.8
    assert scores.loc["squared_error", "munge"] < scores.loc["squared_error", "constant"]

    # Inverting the test labels mirrors every accuracy only if it changes no choice.
    train, validation, test = split(load("mine", config), batches[0].settings)
    inverted = type(test)(test.features, 1 - test.labels)
    other = training.run_split(
        train, validation, inverted, batches[0].settings | {"compression": 0}
    )
    stored = store.load(batches[0])
    first, second = (one["score"][one["metric"] == "accuracy"] for one in (stored, other))
    assert first + second == pytest.approx(1)


def test_identical_rows_never_lie_on_two_sides():
    config = resolve(STUDY, "")
    settings = next(b.settings for b in KIND.plan(config) if b.settings["dataset"] == "fair")
    parts = split(load("fair", config), settings)
    distinct = [part.features.drop_duplicates() for part in parts]
    assert not pd.concat(distinct).duplicated().any()
    assert [len(part.labels) for part in parts[:2]] == [1000, 500]


def test_the_schemas_defaults_are_the_bundled_study():
    assert resolve({"kind": "ensembles", "name": "ensembles"}, "") == resolve(STUDY, "")
    with pytest.raises(InputError, match="'iris' is not described under files"):
        resolve(STUDY | {"datasets": ["iris"]}, "")


def test_size_counts_a_shared_array_once():
    X, y = np.zeros((1000, 10)), np.arange(1000) % 2
    models = [KNeighborsClassifier(n, algorithm="brute").fit(X, y) for n in (1, 2)]
    assert X.nbytes < array_bytes(models) < 1.3 * X.nbytes
    assert array_bytes(DecisionTreeClassifier().fit(np.arange(1000)[:, None], y)) > 1999 * 32


def test_the_reference_follows_from_its_scores(tmp_path):
    reference = ROOT / "results/reference/ensembles"
    KIND.report(resolve(STUDY, ""), shutil.copytree(reference, tmp_path / "copy"), tmp_path)
    assert (tmp_path / "claims.csv").read_text() == (reference / "claims.csv").read_text()


@pytest.mark.parametrize(("ours", "verdict"), [(0.2, "replicated"), (0.4, "not_replicated")])
def test_every_rule_can_pass_and_fail(ours, verdict):
    """Errors are 0.3 for the rivals and 0.5 for a constant."""
    errors = dict.fromkeys([*BASELINES, *WITHOUT, *NETS], 0.3) | {"constant": 0.5}
    errors |= {"selection": ours, "munge": ours * ours / 0.2 / 1.01, "shuffled": 0.6 - ours}
    errors["true_labels"], rng = 0.45, np.random.default_rng(0)
    rows = [
        ("set", 0, fold, method, "squared_error", error + rng.normal(0, 1e-4))
        for fold in range(5)
        for method, error in errors.items()
    ]
    scores = pd.DataFrame(rows, columns=["dataset", "repeat", "fold", "method", "metric", "score"])
    models = pd.DataFrame({"dataset": ["set"], **dict.fromkeys(OF_CLASSES, 0.3)})
    splits = pd.DataFrame({"dataset": "set", "repeat": 0, "fold": range(5), "members": 9})
    for cost in ("bytes", "batch_seconds", "row_seconds"):
        splits[f"ensemble_{cost}"], splits[f"mimic_{cost}"] = 300 / ours + np.arange(5), 1
    claims = judge(Analysis(scores, models, splits, 5))
    assert [claim.verdict for claim in claims] == [verdict] * 20
