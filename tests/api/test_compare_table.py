"""`compare_table` and `load_model` agree with the commands, in a real Jupyter kernel too."""

import json
import os
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import polars as pl
import pytest
from nbclient import NotebookClient
from sklearn.linear_model import Ridge
from small_tables import LINEAR, LONG, reported, sites

import biaslearn
from biaslearn import InputError, compare_table, load_model, methods
from biaslearn.cli import main

ROOT = Path(__file__).parents[2]
V1 = ROOT / "tests" / "formats" / "v1"

OWN_ESTIMATOR = """
import numpy as np, pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin

class Curved(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.slopes_ = np.polyfit(X[:, 0], y, 2)
        return self

    def predict(self, X):
        return np.polyval(self.slopes_, X[:, 0])

rng = np.random.default_rng(0)
frame = pd.DataFrame({"site": np.arange(96) % 8, "x": rng.normal(size=96)})
frame["y"] = frame["x"] ** 2 + rng.normal(0, 0.2, 96)
own = biaslearn.compare_table(
    frame, task="site", target="y", quick=True, methods="linear", estimators={"mine": Curved()},
    out="own", cores=1,
)
assert own.recommended == "pooled_mine" and "mine" in set(own.scores["method"])
again = biaslearn.load_model("own", estimators={"mine": Curved()})
assert again.predict(frame).equals(own.model.predict(frame))
"""


def test_the_worked_example_and_an_estimator_of_the_notebook_run_in_jupyter(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "examples"), prepend=os.pathsep)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    facts = "import json; print(json.dumps([result.verdict, covered, *errors]))"
    cells = [(ROOT / "examples" / "new_clinic.py").read_text(), "result", facts, OWN_ESTIMATOR]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, timeout=600, kernel_name="python3").execute(cwd=tmp_path)

    shown = notebook.cells[1].outputs[-1]["data"]
    assert "Sharing helps." in shown["text/html"]
    assert shown["text/plain"].startswith("Sharing helps.")
    verdict, covered, unseen, adapted = json.loads(notebook.cells[2].outputs[-1]["text"])
    assert verdict == "helps"
    assert covered == pytest.approx(0.9, abs=0.04)
    assert adapted < unseen

    assert not [path for path in (tmp_path / "own").rglob("*") if path.suffix in (".py", ".pkl")]
    with pytest.raises(InputError, match=r"own estimator 'mine'.*--plugin"):
        load_model(tmp_path / "own").predict(pd.DataFrame({"site": [0], "x": [1.0]}))


def test_a_frame_gives_the_numbers_of_the_command(tmp_path):
    frame = sites().replace({"site": {"s0": "007", "s1": "+ve"}}).round(6)
    frame["ward"] = np.resize(["red", "blue", "grey"], len(frame))
    out, verdict = reported(frame, tmp_path, *LONG, *LINEAR, "--folds", 3, "--repeats", 1)
    options = {"methods": ["linear", "pooled_linear"], "folds": 3, "repeats": 1, "cores": 1}
    result = compare_table(pl.from_pandas(frame), task="site", target="y", quick=True, **options)
    assert result.details == verdict
    assert result.folder is None
    assert set(result.scores["task"]) == set(result.tasks["task"]) == set(frame["site"])
    np.testing.assert_allclose(result.scores["score"], pd.read_csv(out / "scores.csv")["score"])
    pd.testing.assert_frame_equal(result.importance, pd.read_csv(out / "importance.csv"))

    written = tmp_path / "p.csv"
    command = ["predict", out, tmp_path / "data.csv", "--out", written, "--interval", 0.8]
    assert main(list(map(str, command))) == 0
    found = result.model.predict(frame[::-1], interval=0.8)
    assert found.columns.tolist() == ["prediction", "prediction_low", "prediction_high"]
    pd.testing.assert_frame_equal(found[::-1], pd.read_csv(written)[found.columns])
    result.model.save(tmp_path / "kept")
    assert load_model(tmp_path / "kept").predict(frame[::-1], interval=0.8).equals(found)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"fold": 3}, TypeError, "no option 'fold'.*folds"),
        ({"weight": "x0"}, InputError, r"the table, row \d+, column 'x0'.*negative"),
        ({"weight": np.ones(160)}, InputError, "weight: must be one name"),
        ({"estimators": {"mine": Ridge}}, InputError, "must be a scikit-learn estimator"),
        ({"estimators": {"linear": Ridge()}}, InputError, "needs another name"),
        ({"estimators": [Ridge()]}, InputError, "must be a dict"),
        ({"metric": "auc"}, InputError, "not a metric"),
        ({"cores": 0}, InputError, "cores"),
    ],
)
def test_a_bad_request_is_refused_and_leaves_no_plug_in(options, error, message):
    with pytest.raises(error, match=message):
        compare_table(sites(), task="site", target="y", **options)
    assert not methods.plugin_estimators()


@pytest.mark.parametrize("name", ["recommended", "ensemble", "compressed"])
def test_a_released_model_opens_and_says_what_it_lacks(name):
    model, rows = biaslearn.load_model(V1 / "models" / name), pd.read_csv(V1 / "sites.csv")
    then = pd.read_csv(V1 / "models" / name / "predictions.csv")["prediction"]
    np.testing.assert_allclose(model.predict(rows)["prediction"], then, atol=1e-5)
    by_task = [model.predict(rows.assign(site=task))["prediction"] for task in model.tasks]
    found = model.predict(rows.assign(site="new"), new_tasks=True)
    np.testing.assert_allclose(found["prediction"], np.mean(by_task, axis=0), atol=1e-5)
    with pytest.raises(InputError, match="run compare again"):
        model.predict(rows, interval=0.9)
    with pytest.raises(InputError, match="run compare again"):
        model.adapt(rows.assign(site="new"))
