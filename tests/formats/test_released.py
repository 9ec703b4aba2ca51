"""What release ed7b112 stored still opens, and gives the same numbers. Never regenerate `v1/`."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import biaslearn
from biaslearn.cli import main

V1 = Path(__file__).with_name("v1")
ROWS = pd.read_csv(V1 / "sites.csv")
with np.load(V1 / "pickles" / "predictions.npz") as stored:
    PREDICTED = dict(stored)


def unpickled(name):
    return pickle.loads((V1 / "pickles" / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("name", PREDICTED)
def test_a_pickled_estimator_predicts_the_same(name):
    model = unpickled(name)
    if name.startswith(("regressor", "classifier")):
        inputs = ROWS[["site", "x", "z", "ward"]]
    else:
        inputs = ROWS[["x", "z"]].to_numpy()
    predict = model.predict_proba if "classifier" in name else model.predict
    np.testing.assert_allclose(predict(inputs), PREDICTED[name], rtol=1e-5, atol=1e-6)
    assert type(model) is getattr(biaslearn, type(model).__name__)
    assert type(pickle.loads(pickle.dumps(model))) is type(model)


def test_a_pickled_estimator_learns_a_new_task():
    rows = ROWS[ROWS["site"] == "b"]
    inputs = rows[["x", "z", "ward"]]
    adapted = unpickled("regressor_affine_manifold").fit_new_task(inputs[:10], rows["y"][:10])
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


@pytest.mark.parametrize("name", ["recommended", "ensemble", "compressed"])
def test_a_saved_model_predicts_the_same(name, tmp_path):
    folder, out = V1 / "models" / name, tmp_path / "predictions.csv"
    assert main(["predict", str(folder), str(V1 / "sites.csv"), "--out", str(out)]) == 0
    pd.testing.assert_frame_equal(pd.read_csv(out), pd.read_csv(folder / out.name), atol=1e-5)


@pytest.mark.parametrize("folder", sorted((V1 / "studies").iterdir()), ids=lambda path: path.name)
def test_a_stored_study_gives_the_same_claims(folder, tmp_path):
    assert main(["tables", str(folder), "--out", str(tmp_path)]) == 0
    then, now = (pd.read_csv(place / "claims.csv") for place in (folder, tmp_path))
    columns = ["claim", "measured", "verdict"]
    pd.testing.assert_frame_equal(now[columns], then[columns])
