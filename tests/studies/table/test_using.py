"""New tasks, intervals, importance, the user's estimators, and what the page says."""

import copy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from small_tables import LINEAR, LONG, collected, configure, reported, sites

from biaslearn import InputError, load_model, plugins
from biaslearn.cli import main
from biaslearn.report.page import Page
from biaslearn.studies.table.evidence import TOO_SMALL, Evidence
from biaslearn.studies.table.report import wording
from biaslearn.studies.table.report.model import calibration
from biaslearn.studies.table.verdict import Outcome

ONCE = ("--folds", 3, "--repeats", 1)


def levels(n_tasks=16, rows=40, seed=0):
    """Tasks with a level each. x0 matters most, x2 not at all, and s0 and s1 are noisy."""
    rng = np.random.default_rng(seed)
    task = np.tile(np.arange(n_tasks), rows)
    frame = pd.DataFrame(rng.normal(size=(len(task), 3))).add_prefix("x")
    noise = np.where(task < 2, 2, 0.5) * rng.normal(size=len(task))
    level = 3 * np.cos(task * 2.4)
    return frame.assign(
        site=[f"s{index}" for index in task], y=level + 2 * frame["x0"] + frame["x1"] + noise
    )


def rmse(found, rows):
    return np.sqrt(np.mean((found["prediction"] - rows["y"]) ** 2))


def run(*arguments):
    return main(list(map(str, arguments)))


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return reported(
        levels(), tmp_path_factory.mktemp("levels"), *LONG, *LINEAR, *ONCE, "--new-tasks"
    )[0]


def test_an_unseen_task_is_an_error_that_names_the_flag_and_with_it_is_marked(
    out, tmp_path, capsys
):
    rows = levels(18, 2)
    rows.to_csv(data := tmp_path / "new.csv", index=False)
    assert run("predict", out, data, "--out", tmp_path / "p.csv") == 2
    assert "--new-tasks" in capsys.readouterr().err
    assert run("predict", out, data, "--out", tmp_path / "p.csv", "--new-tasks") == 0
    found, is_new = pd.read_csv(tmp_path / "p.csv"), rows["site"].isin(["s16", "s17"])
    assert found["new_task"].tolist() == is_new.tolist()
    known = load_model(out).predict(rows[~is_new])
    np.testing.assert_allclose(found["prediction"][~is_new], known["prediction"], rtol=1e-6)
    shared = 2 * rows["x0"] + rows["x1"]
    np.testing.assert_allclose(found["prediction"][is_new], shared[is_new], atol=0.5)
    with pytest.raises(InputError, match="has no task"):
        load_model(out).predict(rows.assign(site=["s0", None] * 18), new_tasks=True)


def test_intervals_cover_at_their_level_and_are_wider_for_noisy_and_new_tasks(out):
    model, rows = load_model(out), levels(60, 100, seed=1)
    for level in (0.5, 0.9):
        found = model.predict(rows, interval=level, new_tasks=True)
        inside = rows["y"].between(found["prediction_low"], found["prediction_high"])
        assert inside[~found["new_task"]].mean() == pytest.approx(level, abs=0.04)
        # Sixteen tasks say little of how tasks vary, so the interval errs on the wide side.
        assert level - 0.05 < inside[found["new_task"]].mean() < level + 0.095
    widths = (found["prediction_high"] - found["prediction_low"]).groupby(rows["site"]).mean()
    assert min(widths["s0"], widths["s59"]) > 2 * widths["s5"]
    for level, message in [(90, "between 0 and 1"), (np.nan, "between"), (0.9999, "at most")]:
        with pytest.raises(InputError, match=message):
            model.predict(rows[:3], interval=level)


def test_adapt_learns_new_tasks_and_changes_nothing_old(out, tmp_path, capsys):
    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    levels(30, 4, seed=2).to_csv(data := tmp_path / "few.csv", index=False)
    assert run("adapt", out, data, "--out", tmp_path / "more") == 0
    assert "rows of known tasks were not used" in capsys.readouterr().err
    assert run("adapt", out, data, "--out", out) == 2
    assert run("adapt", tmp_path / "more", data, "--out", tmp_path / "again") == 2
    assert "no labelled row of a new task" in capsys.readouterr().err
    assert before == {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}

    old, new, rows = load_model(out), load_model(tmp_path / "more"), levels(30, 60, seed=3)
    known, fresh = rows[rows["site"].isin(old.tasks)], rows[~rows["site"].isin(old.tasks)]
    assert new.predict(known, interval=0.9).equals(old.predict(known, interval=0.9))
    found = new.predict(fresh, interval=0.9)
    assert rmse(found, fresh) < 0.7 < 1.8 < rmse(old.predict(fresh, new_tasks=True), fresh)
    assert fresh["y"].between(found["prediction_low"], found["prediction_high"]).mean() > 0.87

    # With enough rows, a task may lie where no known one does.
    odd = rows.assign(site="odd", y=100 - 5 * rows["x2"])
    twice = new.adapt(odd[:40])
    assert rmse(twice.predict(odd), odd) < 0.3
    assert twice.predict(fresh).equals(new.predict(fresh))


def test_a_held_out_task_gains_from_rows_and_from_the_other_tasks(out):
    curve = pd.read_csv(out / "new_tasks.csv").set_index("rows")
    assert curve.index.tolist() == [0, 1, 2, 4, 8, 16]
    assert curve["adapted"][16] < curve["adapted"][1] < curve["adapted"][0]
    assert (curve["adapted"] < curve["alone"])[[1, 2, 4, 8]].all()
    assert "Labelled rows that the new task brings" in "".join(
        path.read_text() for path in out.glob("report_figures/*.svg")
    )


def test_holding_out_tasks_changes_no_score(out, tmp_path):
    plain = collected(levels(), tmp_path, *LONG, *LINEAR, *ONCE)
    assert (plain / "scores.csv").read_bytes() == (out / "scores.csv").read_bytes()
    with pytest.raises(InputError, match="three tasks or more"):
        configure(levels(2), tmp_path, *LONG, "--new-tasks")


def test_importance_and_differences_find_what_the_data_was_made_of(out):
    importance = pd.read_csv(out / "importance.csv").set_index("feature")["importance"]
    assert importance.index.tolist() == ["x0", "x1", "x2"]
    noise = 2 / 16 * 2**2 + 14 / 16 * 0.5**2
    assert importance["x0"] == pytest.approx(np.sqrt(noise + 8) - np.sqrt(noise), rel=0.1)
    assert abs(importance["x2"]) < 0.03
    about = Evidence.load(out).about
    true = 3 * np.cos(np.array([int(name[1:]) for name in about["tasks"]]) * 2.4)
    found = [task["level"] for task in about["model"]["differences"]]
    assert np.corrcoef(true, found)[0, 1] > 0.99


def test_classes_are_adapted_and_their_calibration_is_shown(tmp_path):
    def classes(frame):
        return frame.assign(y=np.array(["low", "mid", "high"])[np.digitize(frame["y"], [-1, 1])])

    out = collected(classes(levels(8)), tmp_path, *LONG, *LINEAR, "--folds", 2, "--repeats", 1)
    calibration(page := Page(""), Outcome(Evidence.load(out)))
    assert "expected calibration error" in page.html()
    bins = pd.DataFrame(Evidence.load(out).about["model"]["reliability"])
    assert bins["share"] @ bins["predicted"] == pytest.approx(1 / 3)
    assert bins["share"] @ bins["observed"] == pytest.approx(1 / 3)
    model, rows = load_model(out), classes(levels(12, 100, seed=1))
    rows = rows[~rows["site"].isin(model.tasks)]
    found = model.predict(rows, new_tasks=True), model.adapt(rows[:40]).predict(rows)
    np.testing.assert_allclose(found[1].filter(like="probability").sum(axis=1), 1)
    unseen, adapted = ((one["prediction"] == rows["y"]).mean() for one in found)
    assert adapted > unseen + 0.1
    with pytest.raises(InputError, match="predicts classes"):
        model.predict(rows, interval=0.9, new_tasks=True)


def test_a_wide_table_gets_intervals_in_each_real_targets_units(tmp_path):
    frame = sites(n_tasks=1, rows=600).drop(columns="site")
    frame = frame.assign(z=1000 * frame["y"], flag=frame["x0"] > 0)
    options = ["--targets", "y,z,flag", "--methods", "linear", *ONCE]
    model = load_model(collected(frame[:300], tmp_path, *options))
    found = model.predict(frame[300:], interval=0.9)
    names = [f"prediction_{name}{end}" for name in "yz" for end in ("", "_low", "_high")]
    assert found.columns[:7].tolist() == [*names, "prediction_flag"]
    inside = frame["z"][300:].between(found["prediction_z_low"], found["prediction_z_high"])
    assert inside.mean() == pytest.approx(0.9, abs=0.05)
    with pytest.raises(InputError, match="needs a long table"):
        model.adapt(frame)


def test_a_plug_ins_estimators_enter_on_both_sides_and_are_kept_without_code(tmp_path, monkeypatch):
    (plugin := tmp_path / "mine.py").write_text(
        "from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor\n"
        "from sklearn.tree import ExtraTreeRegressor\n"
        "ESTIMATORS = {'tree': ExtraTreeRegressor(max_features=2), 'near': KNeighborsRegressor(),\n"
        "              'votes': KNeighborsClassifier(), 'bad': ExtraTreeRegressor(max_depth=0)}\n"
    )
    monkeypatch.setenv(plugins.PLUGINS_VARIABLE, str(plugin))
    frame = sites(n_tasks=3, rows=60, n_features=1)[:-56]
    frame["y"] = np.abs(frame["x0"]) > 0.6
    frame["y"] += 0.01 * frame["x0"]
    out = collected(frame, tmp_path, *LONG, "--methods", "mean", "--folds", 2, "--repeats", 1)
    verdict = Outcome(Evidence.load(out)).to_json()
    assert {"tree", "pooled_tree", "near", "pooled_near"} < set(verdict["scores"])
    assert "classifier" in verdict["skipped"]["pooled_votes"]
    assert all("'max_depth' parameter" in verdict["skipped"][n] for n in ("bad", "pooled_bad"))
    assert verdict["recommended"].endswith(("tree", "near"))
    first = load_model(out).predict(frame)
    monkeypatch.delenv(plugins.PLUGINS_VARIABLE)
    assert load_model(out).predict(frame).equals(first)
    assert rmse(first, frame) < 0.25
    with pytest.warns(UserWarning, match="does not predict as it did"):
        load_model(out, estimators={"tree": Ridge(), "near": Ridge()}).predict(frame)


def test_a_tasks_verdict_rests_on_its_distinct_rows(tmp_path):
    frame = sites(n_tasks=6, rows=30, related=False, n_features=2)
    frame = frame[(frame["site"] != "s0") | (frame.index < 2)]
    few, many = (
        Outcome(Evidence.load(collected(frame, tmp_path, *LONG, *LINEAR, "--repeats", count)))
        for count in (1, 3)
    )
    tiny = many.tasks.set_index("task").loc["s0"]
    assert (tiny["verdict"], tiny["note"]) == ("no_evidence", TOO_SMALL)
    assert np.isnan(tiny[["p_value", "ci_low"]].astype(float)).all()
    assert "1 task is too small to judge" in wording.who_gains(many)
    widths = [one.tasks["ci_high"] - one.tasks["ci_low"] for one in (few, many)]
    assert widths[1].mean() == pytest.approx(widths[0].mean(), rel=0.2)
    assert many.evidence.compare_sharing(1).df == 29
    assert [one["units"] for one in many.about["by_task"]] == [2, 30, 30, 30, 30, 30]


def test_the_page_says_why_where_its_parts_seem_to_disagree(out):
    stored, wobble = Evidence.load(out), np.array([[1], [0], [-1]])

    def said(choice, **gains):
        base = stored.counts * 1.0
        totals = {name: base * (1 - gains.get(name, 0) + 0.01 * wobble) for name in stored.totals}
        about = copy.deepcopy(stored.about)
        about["final_choices"]["recommended"] = choice
        totals |= {"best_separate": base, "linear": base}
        return " ".join(wording.answer(Outcome(replace(stored, about=about, totals=totals))))

    agreed = said("pooled_linear", best_sharing=0.2, pooled_linear=0.2, recommended=0.2)
    assert "verdict" not in agreed
    assert "happened to" not in agreed
    assert "No single method's test" in said("pooled_linear", best_sharing=0.2, pooled_linear=0.01)
    assert "although no gain is proven" in said("pooled_linear")
    assert "goes against the verdict" in said("linear", best_sharing=0.2, pooled_linear=0.2)
    text = said("linear", pooled_linear=0.2)
    assert "Taken alone, pooled_linear beats" in text
    assert "pooled_linear happened to test better" in text
