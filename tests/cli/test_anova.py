import itertools

import numpy as np
import pandas as pd
import pytest

from biaslearn.cli import main
from biaslearn.stats.comparisons import compare_methods


def make_scores(methods):
    cells = itertools.product(methods, ["1.1", "1.10", "007"], [1, 2], ["a", "b"])
    frame = pd.DataFrame(cells, columns=["method", "dataset", "combination", "task"])
    return frame.assign(error=np.random.default_rng(0).uniform(size=len(frame)))


def anova(folder, scores, baseline, name="scores.csv"):
    scores.to_csv(folder / name, index=False)
    return main(["anova", str(folder / name), f"--baseline={baseline}", "--out", str(folder)])


def test_writes_comparisons_and_tables(tmp_path, capsys):
    scores = make_scores(["none", "new"]).assign(train_size=50)
    assert anova(tmp_path, scores, "none") == 0
    written = pd.read_csv(tmp_path / "comparisons.csv").drop(columns="note")
    expected = compare_methods(scores, "none").frame.drop(columns="note")
    pd.testing.assert_frame_equal(written, expected)
    table = pd.read_csv(tmp_path / "anova" / "new.vs.none.train_size-50.csv", index_col="source")
    assert table["df"].to_dict() == {"dataset": 2, "combination": 1, "residual": 2}
    assert f"{written.loc[0, 'p_value']:.3g}" in capsys.readouterr().out


def test_any_name_gets_its_own_file_and_old_tables_go(tmp_path):
    assert anova(tmp_path, make_scores(["1", "../a", "..\\a", "=" + "x" * 300]), "1") == 0
    assert len(list((tmp_path / "anova").iterdir())) == 6
    assert "\n=" not in (tmp_path / "comparisons.csv").read_text()
    (tmp_path / "anova" / "mine.vs.yours.csv").write_text("keep")
    assert anova(tmp_path, make_scores(["a", "b"]), "a") == 0
    names = {path.name for path in (tmp_path / "anova").iterdir()}
    assert names == {"b.vs.a.csv", "mine.vs.yours.csv"}


@pytest.mark.parametrize(
    ("error", "baseline", "message"),
    [
        (np.nan, "a", "method=a, dataset=1.1, combination=1, task=b is missing"),
        (np.inf, "a", "line 3"),
        (0.5, "c", "baseline 'c' is not among"),
    ],
)
def test_bad_input_names_the_file_and_writes_nothing(tmp_path, capsys, error, baseline, message):
    scores = make_scores(["a", "b"])
    scores.loc[1, "error"] = error
    assert anova(tmp_path, scores, baseline) == 2
    printed = capsys.readouterr().err
    assert "scores.csv" in printed
    assert message in printed
    assert [path.name for path in tmp_path.iterdir()] == ["scores.csv"]


def test_no_method_is_taken_for_a_total_or_a_missing_value(tmp_path):
    scores = make_scores(["a", "NA", "mean"])
    scores.loc[24:, "error"] = (scores.error[:12].to_numpy() + scores.error[12:24].to_numpy()) / 2
    scores = scores.sort_values(["dataset", "combination", "task"], kind="stable")
    assert anova(tmp_path, scores, "mean") == 0
    written = pd.read_csv(tmp_path / "comparisons.csv", keep_default_na=False)
    assert {*written["method"], *written["versus"]} == {"a", "NA", "mean"}


def test_a_closing_total_is_no_score(tmp_path):
    scores = make_scores(["a", "b"])
    total = pd.DataFrame({"method": ["Total"], "error": scores.error.sum()})
    assert anova(tmp_path, pd.concat([scores.astype(object), total]), "a") == 0


def test_never_overwrites_its_input(tmp_path):
    assert anova(tmp_path, make_scores(["a", "b"]), "a", name="comparisons.csv") == 2
    assert "error" in pd.read_csv(tmp_path / "comparisons.csv")
