"""Studies of a user's generator and of a user's table."""

import numpy as np
import pandas as pd
import pytest
from latex_paper import needs_latex, paper_of

from biaslearn import InputError, Network, plugins
from biaslearn.pipeline.store import Store
from biaslearn.studies.kinds import KINDS, resolve
from biaslearn.studies.paper.tasks import tasks_of

DESIGN = {
    "n_functions": 4,
    "n_datasets": 2,
    "n_test": 60,
    "n_validation": 20,
    "n_train": 20,
    "train_sizes": [20],
    "combination_sizes": [2],
    "architectures": [[]],
    "methods": ["separate", "pooled"],
    "training": {"learning_rate": 0.05, "max_epochs": 300, "patience": 300},
}
PLUGIN = """import numpy as np
from biaslearn import TaskFamily
class Planes(TaskFamily):
    name = "planes"
    kind = "regression"
    def tasks(self, rng, n):
        return rng.normal(size=(n, 3))
    def inputs(self, rng, n):
        return rng.normal(size=(n, 3))
    def labels(self, task, inputs, rng):
        return 5000 + 100 * inputs @ task + rng.normal(0, 10, len(inputs))
"""
TARGETS = ["=yield & 50%", "NA", "c_1", "größe"]


@pytest.fixture
def plug_in(tmp_path, monkeypatch):
    def load(source=PLUGIN):
        (tmp_path / "planes.py").write_text(source)
        monkeypatch.setenv(plugins.PLUGINS_VARIABLE, str(tmp_path / "planes.py"))
        return DESIGN | {"family": "planes"}

    return load


@pytest.fixture
def table(tmp_path):
    def write(change=lambda frame: frame, **keys):
        rng = np.random.default_rng(0)
        frame = pd.DataFrame({"x": rng.normal(50, 9, 260), "side": rng.choice(["l", "r"], 260)})
        for slope, name in enumerate(TARGETS, start=3):
            frame[name] = slope * frame["x"] + 9 * (frame["side"] == "l") + rng.normal(0, 2, 260)
        change(frame).to_csv(tmp_path / "wide.csv", index=False)
        family = {"data": "wide.csv", "targets": TARGETS, **keys}
        return DESIGN | {"family": family, "data_dir": str(tmp_path)}

    return write


def scores_of(given, folder, *, report=False):
    config, store = resolve(given, "study.yaml"), Store(folder)
    kind = KINDS[config["kind"]]
    batches = kind.plan(config)
    for batch in batches:
        store.save(batch, kind.compute(config, batch, store))
    kind.collect(config, batches, store, folder)
    if report:
        kind.report(config, folder, folder)
    return pd.read_csv(folder / "scores.csv")


def test_a_regression_is_scored_by_its_mse_in_its_own_units(plug_in, tmp_path):
    given = plug_in()
    scores, tasks = scores_of(given, tmp_path), tasks_of(resolve(given, ""))
    # The noise has a variance of 100, and one plane cannot serve two tasks.
    assert 90 < scores.query("method == 'separate'")["error"].mean() < 160
    assert scores.query("method == 'pooled'")["error"].mean() > 1000
    with np.load(tmp_path / "models.npz") as models:
        nets = np.split(models["weights"], models["start"][1:-1])
        rescaled = zip(nets, models["centre"], models["scale"], strict=True)
    for (weights, centre, scale), row in zip(rescaled, scores.itertuples(), strict=True):
        for part, error in (("test", row.error), ("validation", row.validation_error)):
            rows = tasks.sampling.rows(row.dataset, part)
            outputs = Network(3, ()).predict(weights, tasks.examples.inputs[0][rows], tasks.loss)
            labels = tasks.examples.labels[tasks.position[row.task], rows]
            assert np.mean((centre + scale * outputs - labels) ** 2) == pytest.approx(error, 1e-3)


def test_two_classes_are_scored_by_their_error_rate(plug_in, tmp_path):
    source = PLUGIN.replace('"regression"', '"binary"').split("5000")[0] + "inputs @ task > 0\n"
    errors = scores_of(plug_in(source), tmp_path).query("method == 'separate'")["error"]
    np.testing.assert_allclose(60 * errors, np.rint(60 * errors))
    assert errors.mean() < 0.2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"regression"', '"counts"', r"planes.py: Planes.kind is 'counts'"),
        ('"regression"', '"binary"', r"Planes.labels gives [\d.]+ for task_1, but a binary"),
        ("def tasks", "def task", "Planes.tasks is not defined"),
        ("def labels(self, task,", "def labels(self,", "Planes.labels raised TypeError"),
        ("(n, 3))\n    def inputs", "(3, 3))\n    def inputs", "tasks gives 3 items for 4 tasks"),
        ("(n, 3))\n    def labels", "n)\n    def labels", r"inputs gives the shape \(200,\)"),
        ("5000", "np.nan", "planes.py: Planes.labels gives NaN for task_1 in row 0"),
        ("@ task", "@ task[:2]", "planes.py, line 11: Planes.labels raised ValueError"),
        ("return 5000", "5000", "Planes.labels gives None"),
        ("len(inputs))", "(len(inputs), 1))", r"labels gives the shape \(200, 200\)"),
        ("+ rng.normal", "+ np.random.normal", "labels gives other values .* from `rng`"),
        ('"planes"', '"boolean"', "must be new"),
        ('"planes"', '"plane"', "no family is named 'planes'; there are boolean, waves, plane"),
    ],
)
def test_a_bad_family_is_refused_with_its_file_member_and_cause(plug_in, old, new, message):
    with pytest.raises(InputError, match=message):
        resolve(plug_in(PLUGIN.replace(old, new)), "study.yaml")


def test_a_plug_in_may_take_the_examples_name(plug_in):
    given = plug_in(PLUGIN.replace('"planes"', '"waves"')) | {"family": "waves"}
    assert tasks_of(resolve(given, "")).n_inputs == 3


def test_a_tables_data_sets_are_disjoint_and_its_test_rows_decide_nothing(table):
    before = tasks_of(resolve(table(), "")).examples
    assert len(np.unique(before.inputs[0][:, 0])) == 200
    tested = np.r_[before.labels[2, :60], before.labels[2, 100:160]]

    def spoil(frame):
        is_tested = np.isclose(frame[["c_1"]].to_numpy(), tested, rtol=1e-12).any(axis=1)
        assert is_tested.sum() == 120
        frame.loc[is_tested, ["x", *TARGETS]] *= 1.5
        return frame

    after = tasks_of(resolve(table(spoil), "")).examples
    assert (after.centre.tolist(), after.scale.tolist()) == (
        before.centre.tolist(),
        before.scale.tolist(),
    )
    assert after.inputs[0][60:100].tolist() == before.inputs[0][60:100].tolist()
    assert after.digest != before.digest


@needs_latex
def test_a_table_with_gaps_and_awkward_names_reports_its_own_findings(table, tmp_path):
    given = table(lambda frame: frame.assign(c_1=frame["c_1"].mask(frame.index % 4 == 0)))
    del given["n_functions"]
    scores = scores_of(given, out := tmp_path / "out", report=True)
    assert 3 < scores.query("method == 'separate'")["error"].mean() < 7
    [claim] = pd.read_csv(out / "claims.csv")["claim"]
    assert claim.startswith("pooled has lower test MSE than separate with 20 examples")
    for name in ("report.html", "table1.csv", "table1.md", "table1.tex"):
        text = (out / name).read_text().lower()
        assert [
            word for word in ("ghosn", "publish", "replicat", "the paper") if word in text
        ] == []
    assert "pooled" in paper_of(out)


def test_a_table_of_two_classes(table, tmp_path):
    def classes(frame):
        return frame.assign(**{name: np.where(frame["x"] > 50, "yes", "no") for name in TARGETS})

    errors = scores_of(table(classes), tmp_path / "out")["error"]
    np.testing.assert_allclose(60 * errors, np.rint(60 * errors))
    assert errors.mean() < 0.15


def test_targets_of_unlike_scales_are_warned_of_or_standardised(table, capsys):
    def stretch(frame):
        return frame.assign(c_1=1000 * frame["c_1"])

    resolve(table(stretch), "")
    assert "'c_1' has" in capsys.readouterr().err
    examples = tasks_of(resolve(table(stretch, standardise=True), "")).examples
    assert examples.labels.std(axis=1) == pytest.approx(1, abs=0.3)
    assert "variance" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "keys", "message"),
    [
        (lambda frame: frame[:150], {}, "has 150 labelled rows, but .* is 200"),
        (lambda frame: frame.drop(columns="c_1"), {}, "no column 'c_1'"),
        (lambda frame: frame.assign(c_1=frame["side"]), {}, "'c_1' is binary"),
        (lambda frame: frame.assign(c_1=frame["c_1"][:4]), {}, "no label for 'c_1'"),
        (lambda frame: frame, {"targets": TARGETS[:3]}, "n_functions: is 4, but family has 3"),
        (lambda frame: frame, {"reading": {"sheat": "a"}}, "family.reading.sheat: unknown key"),
    ],
)
def test_a_table_that_cannot_serve_is_refused(table, change, keys, message):
    with pytest.raises(InputError, match=message):
        resolve(table(change, **keys), "")


def test_a_table_that_changes_during_the_run_is_noticed(table, tmp_path):
    config, kind = resolve(table(), ""), KINDS["boolean"]
    batches = kind.plan(config)
    table(lambda frame: frame[::-1])
    with pytest.raises(InputError, match="changed during the run"):
        kind.compute(config, batches[0], Store(tmp_path))
    with pytest.raises(InputError, match="changed during the run"):
        kind.collect(config, batches, Store(tmp_path), tmp_path)


def test_contrasts_take_a_family_for_each_part(table, tmp_path):
    parts = [{"name": "bits"}, {"name": "wide", "design": {"family": table()["family"]}}]
    claim = {"claim": "c", "method": "separate", "versus": ["pooled"]}
    given = {"kind": "contrasts", "seed": 1, "design": DESIGN, "parts": parts}
    given |= {"claims": [claim | {"part": part["name"]} for part in parts]}
    scores_of(given | {"data_dir": str(tmp_path)}, tmp_path / "out", report=True)
    measured = pd.read_csv(tmp_path / "out" / "claims.csv")["measured"]
    assert ["%" in text for text in measured] == [True, False]


def test_the_papers_own_kinds_refuse_another_family():
    with pytest.raises(InputError, match=r"design.family: .* Boolean functions only"):
        resolve({"kind": "replication", "seeds": [1, 2], "design": {"family": "waves"}}, "")
