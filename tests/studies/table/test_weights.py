import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from small_tables import LINEAR, LONG, arguments, collected, sites

from biaslearn import InputError, MultiTaskClassifier, MultiTaskRegressor, load_model
from biaslearn.cli import main
from biaslearn.studies.table.evidence import Evidence
from biaslearn.studies.table.verdict import Outcome
from biaslearn.tabular.metrics import METRICS

ONCE = ("--folds", 2, "--repeats", 1)


def two_kinds(rows=80):
    """Half of the rows follow y = x0, and the others y = −x0 with a hundredth of the weight."""
    frame = sites(n_tasks=3, rows=rows, n_features=1)
    heavy = np.arange(len(frame)) % 2 == 0
    return frame.assign(y=np.where(heavy, 1, -1) * frame["x0"], w=np.where(heavy, 100, 1))


@pytest.mark.parametrize(
    "method",
    ["linear", "pooled_linear", "pooled_boosting", "separate", "pooled", "affine_manifold"],
)
def test_an_estimator_follows_the_heavy_rows(method):
    frame = two_kinds()
    X, heavy = frame[["site", "x0"]], frame["w"] > 1
    model = MultiTaskRegressor(method, task="site").fit(X, frame["y"], sample_weight=frame["w"])
    assert model.score(X[heavy], frame["y"][heavy]) > 0.9
    model = MultiTaskClassifier(method, task="site").fit(X, frame["y"] > 0, frame["w"])
    assert model.score(X[heavy], frame["y"][heavy] > 0) > 0.9


def test_an_estimator_refuses_weights_that_it_cannot_use():
    frame = two_kinds(10)
    X, y = frame[["site", "x0"]], frame["y"]
    with pytest.raises(InputError, match="cannot use row weights"):
        MultiTaskRegressor("neighbours", task="site").fit(X, y, frame["w"])
    with pytest.raises(InputError, match="row 3: is nan"):
        MultiTaskRegressor(task="site").fit(X, y, frame["w"].mask(frame.index == 3))


def test_compare_weighs_training_and_scoring_and_skips_what_cannot(tmp_path):
    frame = two_kinds()
    frame[1::3].to_csv(test := tmp_path / "test.csv", index=False)
    options = ["--methods", "linear,boosting,pooled_linear,neighbours", "--weight", "w"]
    out = collected(frame.drop(frame.index[1::3]), tmp_path, *LONG, *options, "--test", test)
    verdict = Outcome(Evidence.load(out)).to_json()
    assert verdict["skipped"] == {"neighbours": "it cannot use row weights"}
    rows = frame[1::3]
    errors = load_model(out).predict(rows.drop(columns="w"))["prediction"] - rows["y"]
    weighted = np.sqrt(np.average(errors**2, weights=rows["w"]))
    assert verdict["recommended_score"] == pytest.approx(weighted)
    assert max(verdict["scores"][name] for name in ("linear", "pooled_linear")) < 0.3
    assert pd.read_csv(out / "scores.csv").query("method == 'mean'")["rows"].sum() == len(rows)


def test_only_ratios_matter_and_weight_zero_leaves_a_row_out(tmp_path):
    def scores(frame, *options):
        out = collected(frame, tmp_path, *LONG, *LINEAR, *ONCE, *options)
        return pd.read_csv(out / "scores.csv")

    frame = two_kinds(20)
    extra = frame[:5].assign(y=1e3, w=0)
    found = scores(pd.concat([frame.assign(w=frame["w"] * 1e6), extra]), "--weight", "w")
    pd.testing.assert_frame_equal(found, scores(frame, "--weight", "w"))
    plain = scores(frame.drop(columns="w"))
    pd.testing.assert_frame_equal(scores(frame.assign(w=3), "--weight", "w"), plain)


@pytest.mark.parametrize(("bad", "cause"), [(-1, "negative"), (None, "missing"), ("x", "'x'")])
def test_a_bad_weight_is_an_error_that_names_its_line(tmp_path, capsys, bad, cause):
    frame = two_kinds(20).astype({"w": object})
    frame.loc[5, "w"] = bad
    assert main(["compare", *arguments(frame, tmp_path, *LONG, "--weight", "w")]) == 2
    message = capsys.readouterr().err
    assert "line 7" in message
    assert cause in message


def test_weighted_auc_is_scikit_learns():
    rng = np.random.default_rng(0)
    targets, scores, weights = rng.integers(0, 2, 50), rng.random(50).round(1), rng.random(50)
    values = METRICS["auc"].of_task(targets, np.column_stack([1 - scores, scores]), weights, 1)
    expected = roc_auc_score(targets, scores, sample_weight=weights)
    assert np.average(values, weights=weights) == pytest.approx(expected)
