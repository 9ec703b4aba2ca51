import json

import numpy as np
import pandas as pd
import pytest
from small_tables import LINEAR, LONG, Memory, arguments, collected, configure, reported, sites

from biaslearn import plugins
from biaslearn.cli import main
from biaslearn.studies.kinds import KINDS
from biaslearn.studies.table.evidence import Evidence
from biaslearn.studies.table.verdict import Outcome
from biaslearn.tabular.saving import from_arrays, json_of

KIND = KINDS["table"]


def predicted(model, frame, folder):
    frame.to_csv(folder / "new.csv", index=False)
    status = main(["predict", str(model), str(folder / "new.csv"), "--out", str(folder / "p.csv")])
    return pd.read_csv(folder / "p.csv", dtype={"site": str}) if status == 0 else status


def test_compare_runs_through_the_workflow_and_predict_uses_its_model(tmp_path, capfd):
    frame = sites().replace({"site": {"s0": "007", "s1": "<b>$x$"}})
    frame["colour"] = np.resize(["red", "blue", "grey"], len(frame))
    assert main(["compare", *arguments(frame, tmp_path, *LONG, *LINEAR, "--cores", 1)]) == 0
    assert "Sharing helps." in capfd.readouterr().out

    out = tmp_path / "out"
    verdict = json.loads((out / "verdict.json").read_text())
    assert (verdict["verdict"], verdict["recommended"]) == ("helps", "pooled_linear")
    assert list(verdict["scores"]) == ["mean", "linear", "pooled_linear"]
    scores = pd.read_csv(out / "scores.csv").query("method == 'linear'")
    by_fold = scores.assign(total=scores["score"] ** 2 * scores["rows"]).groupby("fold").sum()
    assert by_fold["rows"].sum() == 2 * len(frame)
    rmse = np.sqrt(by_fold["total"] / by_fold["rows"]).mean()
    assert verdict["scores"]["linear"] == pytest.approx(rmse)
    first = pd.read_csv(out / "comparisons.csv").iloc[0]
    assert (first["method"], first["versus"]) == ("best_sharing", "best_separate")
    assert first["mean_difference"] == pytest.approx(-verdict["gain"])
    assert set(pd.read_csv(out / "tasks.csv")["task"]) == set(frame["site"])
    assert "<b>$x$" not in (out / "report.html").read_text()

    plain = predicted(out, frame, tmp_path)
    assert np.std(plain["prediction"] - frame["y"]) < 0.55
    reordered = frame.drop(columns="y").iloc[::-1, ::-1].assign(extra="x", prediction="mine")
    found = predicted(out, reordered, tmp_path)
    assert found["site"].tolist() == reordered["site"].tolist()
    assert set(found["prediction_input"]) == {"mine"}
    np.testing.assert_allclose(found["prediction"][::-1], plain["prediction"])
    assert np.isfinite(predicted(out, frame.assign(colour="pink"), tmp_path)["prediction"]).all()
    assert "'pink'" in capfd.readouterr().err
    for bad, name in [(frame.assign(site="s99"), "'s99'"), (frame.drop(columns="x3"), "'x3'")]:
        assert predicted(out, bad, tmp_path) == 2
        assert name in capfd.readouterr().err


def test_tiny_and_one_class_tasks_beside_large_ones_with_every_method(tmp_path):
    frame = sites(n_tasks=4, rows=60)
    frame["y"] = np.array(["low", "mid", "high"])[np.digitize(frame["y"], [-1, 1])]
    frame.loc[frame["site"] == "s0", "y"] = "low"
    frame = frame.drop(frame.index[frame["site"] == "s1"][1:])
    out, verdict = reported(frame, tmp_path, *LONG, "--folds", 2, "--repeats", 1)
    assert not verdict["skipped"]
    assert {"separate_blend", "sharing_blend"} < set(verdict["scores"])
    assert all(0 < score < 1.1 for score in verdict["scores"].values())
    found = predicted(out, frame, tmp_path)
    np.testing.assert_allclose(found.filter(like="probability_").sum(axis=1), 1)
    assert (found["prediction"] == found["y"]).mean() > 0.75


def wide_table(rows=120, n_features=6):
    frame = sites(n_tasks=1, rows=rows, noise=0, n_features=n_features).drop(columns="site")
    noise = np.random.default_rng(5).normal(size=rows)
    return frame.assign(
        y=frame["y"] + noise, z=1000 * frame["y"], flag=np.where(frame["y"] > 0, "yes", "no")
    )


def test_mixed_targets_with_missing_labels_skip_what_cannot_apply(tmp_path):
    frame = wide_table()
    frame.loc[::2, "z"] = np.nan
    chosen = ["--methods", "linear,pooled_linear,family_discovery"]
    out, verdict = reported(frame.drop(columns="y"), tmp_path, "--targets", "z,flag", *chosen)
    assert (verdict["verdict"], verdict["metric"]) == ("no_evidence", "relative_loss")
    assert "different kinds" in verdict["skipped"]["pooled_linear"]
    assert "2 tasks" in verdict["skipped"]["family_discovery"]
    found = predicted(out, frame.filter(like="x"), tmp_path)
    assert found.columns[6:].tolist() == [
        *("prediction_z", "prediction_flag", "probability_flag_no", "probability_flag_yes")
    ]
    assert found["prediction_z"].corr(frame["z"]) > 0.99


def test_extra_outputs_help_a_main_task_that_has_few_labels(tmp_path):
    frame = wide_table(400, n_features=30)
    frame[60:].drop(columns=["z", "flag"]).to_csv(tmp_path / "test.csv", index=False)
    frame.loc[60:, "y"] = np.nan
    options = ["--main", "y", "--targets", "z,flag", "--methods", "linear,affine_manifold"]
    out = collected(frame, tmp_path, *options, "--test", tmp_path / "test.csv")
    outcome = Outcome(Evidence.load(out))
    assert outcome.verdict == "helps"
    assert outcome.tasks["task"].tolist() == ["y"]
    assert outcome.about["methods"]["affine_manifold"]["settings"]["extra_weight"] > 0
    found = predicted(out, frame.filter(like="x"), tmp_path)
    assert found.filter(like="prediction").columns.tolist() == ["prediction_y"]


def test_a_doubtful_column_that_carries_the_noise_serves_as_an_input(tmp_path):
    frame = wide_table().drop(columns="flag")
    frame["z"] = frame["y"] - frame["z"] / 1000
    _, verdict = reported(frame, tmp_path, "--main", "y", "--doubtful", "z", "--methods", "linear")
    found = verdict["doubtful"]["z"]
    assert found["role"] == "input"
    assert found["scores"]["input"] < 0.1 < found["scores"]["unused"] == found["scores"]["output"]


def test_a_plug_in_keeps_its_own_settings_and_its_candidates_can_be_kept(tmp_path, monkeypatch):
    plugin = tmp_path / "mine.py"
    plugin.write_text(
        "from biaslearn.methods.pooled import Pooled\n"
        "class Mine(Pooled):\n"
        "    name = 'mine'\n"
        "    def candidates(self, grid, network, n_tasks):\n"
        "        return [{'scaling': value} for value in range(20)]\n"
        "    def start(self, rng, network, n_tasks, settings):\n"
        "        assert settings['scaling'] in range(20)\n"
        "        return super().start(rng, network, n_tasks, settings)\n"
    )
    monkeypatch.setenv(plugins.PLUGINS_VARIABLE, str(plugin))
    config = configure(sites(), tmp_path, *LONG, "--methods", "mine", "--keep-candidates")
    assert {"mean", "linear", "separate", "mine"} < set(config["methods"])
    batch = KIND.plan(config)[-1]
    arrays = Memory(config).load(batch)
    count = batch.settings["budget"]["candidates"]
    assert len(json_of(arrays["candidates"])) == len(arrays["candidates_validation"]) == count
    assert from_arrays(arrays, "candidate_0").predict(np.zeros((2, 6)), 0).shape == (2, 1)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ((160,), ["--methods", "manifold"], "no method is named 'manifold'"),
        ((160,), ["--metric", "auc"], "not a metric for regression"),
        ((160,), ["--folds", "1"], "folds"),
        ((160,), ["--minutes", "0"], "minutes"),
        ((160,), ["--minutes", "nan"], "minutes"),
        ((160,), ["--main", "s99"], "none of the tasks"),
        ((160,), ["--doubtful", "x0"], "--main"),
        ((160,), ["--test", "absent.csv"], "no such file"),
        ((160,), ["--group", "half"], "2 groups, which are too few"),
        ((160,), ["--time", "half"], "2 different times are too few"),
        ((160,), ["--time", "x0", "--group", "half"], "leave out --group"),
        ((160,), ["--time", "x0", "--repeats", "2"], "cannot be repeated"),
        ((20,), [], "only one task"),
        ((16, 24), [], "too few"),
    ],
)
def test_bad_requests_are_refused_before_any_work(tmp_path, capsys, rows, options, message):
    frame = sites().assign(half=np.arange(160) % 2)
    frame = frame[slice(*rows)]
    assert main(["compare", *arguments(frame, tmp_path, *LONG, *options)]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_no_command_writes_over_its_input(tmp_path, capsys):
    out = collected(sites(), tmp_path, *LONG, "--methods", "mean")
    data = tmp_path / "data.csv"
    assert main(["predict", str(out), str(data), "--out", str(data)]) == 2
    data.replace(out / "scores.csv")
    assert main(["compare", str(out / "scores.csv"), *LONG, "--out", str(out)]) == 2
    assert "would be replaced" in capsys.readouterr().err
    assert len(pd.read_csv(out / "scores.csv")) == 160
