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
from small_tables import LINEAR, LONG, collected, sites

import biaslearn
from biaslearn import InputError, compare_table, load_model, plugins
from biaslearn.cli import main
from biaslearn.studies.kinds import KINDS, run_in_process
from biaslearn.studies.table.evidence import Evidence
from biaslearn.studies.table.verdict import Outcome

KIND = KINDS["table"]
ROOT = Path(__file__).parents[2]
V1 = ROOT / "tests" / "formats" / "v1"

# A class that only the kernel knows joins the example's run, so that one run tests both.
CURVED = """
import functools, json
import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
import biaslearn

class Curved(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.slopes_ = np.polyfit(X[:, 0], y, 2)
        return self

    def predict(self, X):
        return np.polyval(self.slopes_, X[:, 0])
"""
JOINING = """
biaslearn.compare_table = functools.partial(
    biaslearn.compare_table, estimators={"mine": Curved()}, cores=1
)
"""


@pytest.fixture
def in_process(monkeypatch):
    """Spares the start of the worker processes."""

    def launch(kinds, request, out, options):
        run_in_process(request, out)
        return 0

    monkeypatch.setattr("biaslearn.api.request.launch", launch)


def test_the_worked_example_and_an_estimator_of_the_notebook_run_in_jupyter(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "examples"), prepend=os.pathsep)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    facts = "print(json.dumps([result.verdict, result.details['scores'], covered, *errors]))"
    cells = [CURVED + JOINING, (ROOT / "examples" / "new_clinic.py").read_text(), "result", facts]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, timeout=600, kernel_name="python3").execute(cwd=tmp_path)

    shown = notebook.cells[2].outputs[-1]["data"]
    assert "Sharing helps." in shown["text/html"]
    assert shown["text/plain"].startswith("Sharing helps.")
    verdict, scores, covered, unseen, adapted = json.loads(notebook.cells[3].outputs[-1]["text"])
    assert verdict == "helps"
    assert max(scores["mine"], scores["pooled_mine"]) < scores["mean"]
    assert covered == pytest.approx(0.9, abs=0.04)
    assert adapted < unseen


def test_a_class_of_the_users_is_not_stored_and_must_be_given_again(tmp_path, in_process):
    exec(CURVED, names := {"__name__": "__main__"})
    own, frame = {"mine": names["Curved"]()}, sites(n_tasks=4, n_features=1)
    frame["y"] = frame["x0"] ** 2
    options = {"methods": "mean", "folds": 2, "repeats": 1, "estimators": own, "out": tmp_path}
    result = compare_table(frame, task="site", target="y", quick=True, **options)
    found = load_model(tmp_path, estimators=own).predict(frame)
    assert found.equals(result.model.predict(frame))
    np.testing.assert_allclose(found["prediction"], frame["y"], atol=1e-4)
    with pytest.raises(InputError, match=r"own estimator 'mine'.*--plugin"):
        load_model(tmp_path).predict(frame)


def test_a_frame_gives_the_numbers_of_the_command(tmp_path, in_process):
    frame = sites().replace({"site": {"s0": "007", "s1": "+ve"}}).round(6)
    frame["ward"] = np.resize(["red", "blue", "grey"], len(frame))
    out = collected(frame, tmp_path, *LONG, *LINEAR, "--folds", 3, "--repeats", 1)
    outcome = Outcome(Evidence.load(out))
    options = {"methods": ["linear", "pooled_linear"], "folds": 3, "repeats": 1, "cores": 1}
    result = compare_table(pl.from_pandas(frame), task="site", target="y", quick=True, **options)
    assert result.details == outcome.to_json()
    assert result.folder is None
    assert set(result.scores["task"]) == set(result.tasks["task"]) == set(frame["site"])
    np.testing.assert_allclose(result.scores["score"], pd.read_csv(out / "scores.csv")["score"])
    pd.testing.assert_frame_equal(result.importance, outcome.importance)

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
        ({"estimators": {"mean": Ridge()}}, InputError, "needs another name"),
        ({"estimators": [Ridge()]}, InputError, "must be a dict"),
        ({"metric": "auc"}, InputError, "not a metric"),
        ({"cores": 0}, InputError, "cores"),
    ],
)
def test_a_bad_request_is_refused_and_leaves_no_plug_in(options, error, message):
    with pytest.raises(error, match=message):
        compare_table(sites(), task="site", target="y", **options)
    assert not plugins.plugin_estimators()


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
