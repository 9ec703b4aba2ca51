import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.special import expit
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from biaslearn.algorithms.ensembles.metrics import OF_CLASSES
from biaslearn.algorithms.scikit import unconverged_allowed
from biaslearn.errors import InputError
from biaslearn.pipeline.store import Store
from biaslearn.studies.ensembles import libraries, v1
from biaslearn.studies.ensembles import train as training
from biaslearn.studies.ensembles.analysis import BASELINES, NETS, TUNED, WITHOUT, Analysis
from biaslearn.studies.ensembles.claims import further_claims, headlines
from biaslearn.studies.ensembles.compression import array_bytes
from biaslearn.studies.ensembles.data import load, split
from biaslearn.studies.kinds import KINDS, resolve, run_in_process

KIND = KINDS["ensembles"]

ROOT = Path(__file__).parents[3]
STUDY = yaml.safe_load((ROOT / "workflow/studies/ensembles.yaml").read_text())


def test_a_study_of_a_users_file_runs_from_plan_to_report(tmp_path, monkeypatch):
    trees = {f"tree {n}": DecisionTreeClassifier(max_depth=n, random_state=0) for n in (1, 2, 4)}
    monkeypatch.setattr(libraries, "default_library", lambda *_: trees)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(240, 3)), columns=["a", "b", "c"])
    frame["sick"] = np.where(frame["a"] + rng.normal(0, 0.5, 240) > 0, "yes", "no")
    frame.to_csv(tmp_path / "mine.csv", index=False)
    small = {
        "datasets": [],
        "data_dir": str(tmp_path),
        "files": {"mine": {"file": "mine.csv", "target": "sick"}},
        "folds": 3,
        "library": "small",
        "repeats": 1,
        "compression": {"synthetic_rows": 200, "hidden": 12, "epochs": 30},
    }
    config = run_in_process(STUDY | small, tmp_path)
    scores = pd.read_csv(tmp_path / "scores.csv").pivot_table("score", "metric", "method")
    assert scores.loc["roc_area", "selection"] > 0.8
    assert scores.loc["squared_error", "munge"] < scores.loc["squared_error", "constant"]
    assert set(pd.read_csv(tmp_path / "claims.csv")["protocol"]) == {"source", "tuned"}
    assert set(pd.read_csv(tmp_path / "by_metric.csv")["metric"]) == set(OF_CLASSES)

    # Inverting the test labels mirrors every accuracy only if it changes no choice.
    batch = KIND.plan(config)[0]
    train, validation, test = split(load("mine", config), batch.settings)
    inverted = type(test)(test.features, 1 - test.labels)
    other = training.run_split(train, validation, inverted, batch.settings | {"compression": 0})
    stored = Store(tmp_path).load(batch)
    first, second = (one["score"][one["metric"] == "accuracy"] for one in (stored, other))
    assert first + second == pytest.approx(1)


def test_identical_rows_never_lie_on_two_sides():
    config = resolve(STUDY, "")
    settings = next(b.settings for b in KIND.plan(config) if b.settings["dataset"] == "fair")
    parts = split(load("fair", config), settings)
    distinct = [part.features.drop_duplicates() for part in parts]
    assert not pd.concat(distinct).duplicated().any()
    assert [len(part.labels) for part in parts[:2]] == [1000, 1000]


def test_the_large_library_has_500_models_that_predict_as_they_would_alone():
    rng = np.random.default_rng(0)
    X, new = rng.normal(size=(2, 120, 4))
    y = (X[:, 0] * X[:, 1] + X[:, 2] + rng.normal(size=120) > 0).astype(int)
    with unconverged_allowed():
        fits = list(libraries.large_library(X, y, 0))
    names = [name for fit in fits for name in fit.names]
    found = dict(zip(names, libraries.predictions(fits, new), strict=True))
    assert len(found) == len(names) >= 500
    assert len(np.unique(list(found.values()), axis=0)) > 0.9 * len(names)
    boosting = GradientBoostingClassifier(
        learning_rate=0.2, n_estimators=6, max_depth=2, min_samples_leaf=5, max_features="sqrt"
    ).set_params(random_state=0)
    for name, model in {
        "boosting, depth 2, 6 trees": boosting,
        "neighbours, 7, plain, power 0": KNeighborsClassifier(7),
    }.items():
        assert found[name] == pytest.approx(model.fit(X, y).predict_proba(new)[:, 1])
    margins = SVC(C=3, gamma=0.5).fit(X, y).decision_function(new)
    assert found["SVM, gamma 2, C 3"] == pytest.approx(expit(margins), abs=0.01)


def test_a_study_without_protocols_has_the_released_batches():
    batches = KIND.plan(resolve({"kind": "ensembles"}, ""))
    assert len(batches) == 25
    assert "0e86b4972a48" in {batch.settings_digest for batch in batches}


def test_an_unknown_data_set_is_named():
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
    now, then = (pd.read_csv(folder / "claims.csv") for folder in (tmp_path, reference))
    pd.testing.assert_frame_equal(now[then.columns], then)


def analysed(ours, datasets=("set",), **further):
    """Errors are 0.3 for the rivals and 0.5 for a constant."""
    errors = dict.fromkeys([*BASELINES, *WITHOUT, *NETS], 0.3) | {"constant": 0.5} | further
    errors |= {"selection": ours, "munge": ours * ours / 0.2 / 1.01, "shuffled": 0.6 - ours}
    errors["true_labels"], rng = 0.45, np.random.default_rng(0)
    rows = [
        (dataset, 0, fold, method, "squared_error", error + rng.normal(0, 1e-4))
        for dataset in datasets
        for fold in range(5)
        for method, error in errors.items()
    ]
    scores = pd.DataFrame(rows, columns=["dataset", "repeat", "fold", "method", "metric", "score"])
    models = pd.DataFrame({"dataset": datasets, **dict.fromkeys(OF_CLASSES, 0.3)})
    splits = scores[["dataset", "repeat", "fold"]].drop_duplicates().assign(members=9)
    for cost in ("bytes", "batch_seconds", "row_seconds"):
        splits[f"ensemble_{cost}"], splits[f"mimic_{cost}"] = 300 / ours + splits["fold"], 1
    analysis = Analysis if further else v1.OneProtocolAnalysis
    return analysis(scores, models, splits, 5)


@pytest.mark.parametrize(("ours", "verdict"), [(0.2, "replicated"), (0.4, "not_replicated")])
def test_every_rule_can_pass_and_fail(ours, verdict):
    assert [claim.verdict for claim in v1.claims(analysed(ours))] == [verdict] * 20


def test_other_data_can_confirm_a_published_figure_but_not_refute_it():
    tuned = dict.fromkeys(list(TUNED.values())[1:], 0.15)
    analysis = analysed(0.2, ("one", "two"), tuned_selection=0.2, **tuned)
    average = headlines(analysis)[1]
    assert [claim.verdict for claim in average.claims()] == ["replicated", "inconclusive"]
    assert "the tuned one a loss; tuning helps the baseline more" in average.explanation()
    worse = further_claims(analysed(0.4, tuned_selection=0.4, **tuned))
    assert {claim.verdict for claim in worse if "no figure" not in claim.published} == {
        "inconclusive"
    }


def test_the_variances_of_independent_data_sets_add():
    index = pd.MultiIndex.from_product(
        [["one", "two"], [0], range(5)], names=["dataset", "repeat", "fold"]
    )
    test = analysed(0.2).test(pd.Series([0, 1, 2, 3, 4, 6, 2, 3, 4, 5.0], index))
    assert (test.mean_difference, test.df) == pytest.approx((3, 8))
    assert test.std_error == pytest.approx(np.sqrt(2 * (1 / 5 + 1 / 4) * 2.5) / 2)
