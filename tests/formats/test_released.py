"""What each release stored still opens, and gives the same numbers.

`v1/` was written by ed7b112, and `8e7a589/` by that commit. Neither is ever made anew.
"""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import biaslearn
from biaslearn.cli import main

V1, V2 = (Path(__file__).with_name(name) for name in ("v1", "8e7a589"))
ROWS = pd.read_csv(V1 / "sites.csv")


def stored(pattern):
    """Run a test on what matches in each release."""
    paths = [path for release in (V1, V2) for path in sorted(release.glob(pattern))]
    names = [f"{path.parents[1].name}-{path.stem}" for path in paths]
    return pytest.mark.parametrize("path", paths, ids=names)


def unpickled(name, release=V1):
    return pickle.loads((release / "pickles" / f"{name}.pickle").read_bytes())


def estimators_in(release):
    with np.load(release / "pickles" / "predictions.npz") as predictions:
        return [
            pytest.param(release, name, predicted, id=f"{release.name}-{name}")
            for name, predicted in predictions.items()
        ]


@pytest.mark.parametrize(("release", "name", "predicted"), estimators_in(V1) + estimators_in(V2))
def test_a_pickled_estimator_predicts_the_same(release, name, predicted):
    model = unpickled(name, release)
    if name.startswith(("regressor", "classifier")):
        inputs = ROWS[["site", "x", "z", "ward"]]
    else:
        inputs = ROWS[["x", "z"]].to_numpy()
    predict = model.predict_proba if "classifier" in name else model.predict
    np.testing.assert_allclose(predict(inputs), predicted, rtol=1e-5, atol=1e-6)
    assert type(model) is getattr(biaslearn, type(model).__name__)
    assert type(pickle.loads(pickle.dumps(model))) is type(model)


@pytest.mark.parametrize("release", [V1, V2], ids=lambda path: path.name)
def test_a_pickled_estimator_learns_a_new_task(release):
    rows = ROWS[ROWS["site"] == "b"]
    inputs = rows[["x", "z", "ward"]]
    model = unpickled("regressor_affine_manifold", release)
    adapted = model.fit_new_task(inputs[:10], rows["y"][:10])
    assert adapted.score(inputs[10:], rows["y"][10:]) > 0.8


def test_other_pickled_results_are_whole():
    assert unpickled("network") == biaslearn.Network(2, (3,), 1)
    assert unpickled("network").n_parameters == 13
    assert unpickled("selection").predict(np.full((2, 3), 5.0)) == pytest.approx([5, 5, 5])


def test_a_pickled_structure_saves(tmp_path):
    pytest.importorskip("pgmpy")
    learned = unpickled("structure")
    assert isinstance(learned, biaslearn.LearnedStructure)
    learned.save(tmp_path)
    assert sorted(path.stem for path in tmp_path.glob("networks/*.bif")) == ["a", "b", "c"]


@stored("models/*")
def test_a_saved_model_predicts_the_same(path, tmp_path):
    then, out = pd.read_csv(path / "predictions.csv"), tmp_path / "predictions.csv"
    places = (path / "rows.csv", path.parents[1] / "few_rows.csv", V1 / "sites.csv")
    rows = next(place for place in places if place.exists())
    interval = ["--interval", "0.9"] if "prediction_low" in then else []
    assert main(["predict", str(path), str(rows), "--out", str(out), *interval]) == 0
    pd.testing.assert_frame_equal(pd.read_csv(out), then, atol=1e-5)


def test_a_saved_model_learns_a_new_task():
    rows = pd.read_csv(V2 / "new_task.csv")
    adapted = biaslearn.load_model(V2 / "models" / "nets").adapt(rows)
    assert np.abs(np.ravel(adapted.predict(rows)) - rows["y"]).mean() < 0.5 * rows["y"].std()


@stored("studies/*")
def test_a_stored_study_gives_the_same_claims(path, tmp_path):
    assert main(["tables", str(path), "--out", str(tmp_path)]) == 0
    then, now = (pd.read_csv(place / "claims.csv") for place in (path, tmp_path))
    columns = ["claim", "measured", "verdict"]
    pd.testing.assert_frame_equal(now[columns], then[columns])


def test_a_stored_studys_folder_can_be_run_again(tmp_path, capsys):
    folder = shutil.copytree(V2 / "studies" / "boolean", tmp_path / "study")
    config = json.loads((folder / "provenance.json").read_text())["config"]
    (tmp_path / "study.yaml").write_text(json.dumps(config))
    assert main(["run", str(tmp_path / "study.yaml"), "--out", str(folder), "--dry-run"]) == 0
    said = capsys.readouterr().err
    assert "4 of 4 batches to compute" in said
    assert "are stored but out of date" in said
