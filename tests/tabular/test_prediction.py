"""A later file is read as the training file was, and its predictions suit its spreadsheet."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from small_tables import LINEAR, LONG, collected, sites

from biaslearn import TableModel, load_model
from biaslearn.cli import main
from biaslearn.data.encoding import Encoder
from biaslearn.data.problem import ProblemOptions, Schema, read_problem
from biaslearn.data.reading import ReadOptions, read_table
from biaslearn.studies.table.evidence import Evidence
from biaslearn.studies.table.verdict import Outcome
from biaslearn.tabular.adapting import adapt
from biaslearn.tabular.models import Constant
from biaslearn.tabular.prediction import predict
from biaslearn.tabular.saving import SavedModel, json_array, json_of

FILES = Path(__file__).parents[1] / "data" / "faults"
SMALL = (*LONG, *LINEAR, "--folds", 2, "--repeats", 1)
RATES = ("--encoding", "cp1251", "--categorical", "code")


@pytest.fixture(scope="module")
def rates(tmp_path_factory):
    return collected(FILES / "rates_train.csv", tmp_path_factory.mktemp("rates"), *SMALL, *RATES)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def written(model, data, folder, *options):
    assert main(["predict", str(model), str(data), "--out", str(folder / "p.csv"), *options]) == 0
    return (folder / "p.csv").read_bytes()


@pytest.mark.parametrize(
    ("name", "warning"),
    [
        ("rates_row.csv", None),
        ("rates_row_cp1251.csv", None),
        ("rates_row_tabs.csv", None),
        ("rates_rows_month_first.csv", "'day' was read in the order mdy, but had dmy"),
        ("rates_row_no_percent.csv", "line 2, column 'rate': 12 lies far outside"),
    ],
)
def test_a_later_file_is_read_as_training_was_or_is_warned_of(rates, name, warning):
    found = predict(SavedModel.load(rates), FILES / name)
    assert found.table.numbers("amount")[0] == 1250
    if warning:
        assert warning in "\n".join(found.warnings)
    else:
        assert found.warnings == []
        assert found.columns["prediction"][0] == pytest.approx(39.1, abs=0.6)


def test_any_frame_predicts_as_its_file_does(rates):
    saved = SavedModel.load(rates)
    row = {"site": "01", "code": "007", "amount": 1250, "rate": 0.12, "dose": 1.5, "city": "Москва"}
    frame = pd.DataFrame([row | {"day": pd.Timestamp("2024-11-03")}])
    expected = predict(saved, FILES / "rates_row.csv").columns
    for source in (frame, pl.from_pandas(frame), pl.from_pandas(frame).to_arrow()):
        pd.testing.assert_frame_equal(predict(saved, source).columns, expected)


def test_every_reading_option_reaches_the_test_file(tmp_path):
    scores = []
    for name in ("cp1251_test.csv", "utf8_test.csv"):
        options = (*LONG, *LINEAR, *RATES, "--test", FILES / name)
        outcome = Outcome(Evidence.load(collected(FILES / "cp1251_train.csv", tmp_path, *options)))
        scores.append((outcome.verdict, outcome.evidence.score("recommended")))
    assert scores[0] == scores[1] == ("helps", pytest.approx(0.3, abs=0.02))


def test_the_layout_carries_over_where_it_fits_and_a_test_file_is_checked(tmp_path):
    frame = sites(n_tasks=2, n_features=2)
    for name, rows in (("train", frame), ("test", frame.assign(x0=frame["x0"] * 100))):
        (tmp_path / name).write_text("a~b~c~d\n" + rows.to_csv(index=False, sep="~"))
    layout = ("--delimiter", "~", "--header-line", 2, "--test", tmp_path / "test")
    out = collected(tmp_path / "train", tmp_path, *LONG, *LINEAR, *layout)
    assert "far outside training's range" in json.dumps(
        Outcome(Evidence.load(out)).about["warnings"]
    )
    frame.to_csv(tmp_path / "plain.csv", index=False)
    first, second = (predict(SavedModel.load(out), tmp_path / n) for n in ("train", "plain.csv"))
    pd.testing.assert_frame_equal(first.columns, second.columns)


@pytest.mark.parametrize("name", ["rates_row_cp1251.csv", "rates_row_tabs.csv"])
def test_predictions_keep_the_spreadsheets_convention(rates, tmp_path, name):
    content = written(rates, FILES / name, tmp_path)
    assert content.startswith(b"\xef\xbb\xbfsite;code;")
    found = pd.read_csv(io.BytesIO(content), sep=";", decimal=",", thousands=".").iloc[0]
    assert (found["city"], found["amount"]) == ("Москва", 1250)
    assert found["prediction"] == pytest.approx(39.1, abs=0.6)


def test_the_formula_guard_is_announced_optional_and_undone(tmp_path, capsys):
    frame = sites(n_tasks=2, n_features=2).rename(columns={"x0": "=x0"})
    frame["y"] = np.where(frame["y"] > 0, "+ve", "-ve")
    model = collected(frame, tmp_path, *SMALL)
    frame.assign(note='a, "b"\nc', z=-1.5).to_csv(data := tmp_path / "new.csv", index=False)
    plain = pd.read_csv(io.BytesIO(written(model, data, tmp_path, "--no-formula-guard")))
    assert set(plain["prediction"]) == {"+ve", "-ve"}
    assert set(plain["note"]) == {'a, "b"\nc'}
    assert "apostrophe" not in capsys.readouterr().err

    guarded = written(model, data, tmp_path)
    assert guarded.startswith(b"'=x0,") and b",-1.5,'+ve," in guarded
    assert "apostrophe was put before 81 cells" in capsys.readouterr().err
    assert (
        read_table(tmp_path / "p.csv").labels("prediction").tolist() == plain["prediction"].tolist()
    )
    again = predict(SavedModel.load(model), tmp_path / "p.csv").columns
    np.testing.assert_allclose(again["probability_+ve"], plain["probability_+ve"])


def test_the_saved_model_survives_one_wild_cell(tmp_path):
    saved = SavedModel.load(collected(FILES / "wild_value.csv", tmp_path, *SMALL))
    clean = pd.read_csv(FILES / "plain.csv")
    errors = predict(saved, clean).columns["prediction"] - clean["y"]
    assert errors.std() < 0.5 * clean["y"].std()


def test_a_model_of_format_1_gets_a_dialect_and_a_range(rates, tmp_path):
    with np.load(rates / "model.npz") as archive:
        arrays = dict(archive)
    about = json_of(arrays["about"])
    dialect = about["schema"].pop("dialect")
    about["schema"] |= {key: dialect[key] for key in ("delimiter", "decimal", "date_order")}
    for rule in about["encoder"]["columns"]:
        for key in ("low", "high", "margin"):
            rule.pop(key, None)
    np.savez(tmp_path / "model.npz", **arrays | {"about": json_array(about), "format_version": 1})
    old, new = SavedModel.load(tmp_path), SavedModel.load(rates)
    for name in ("rates_row_cp1251.csv", "rates_row_tabs.csv"):
        pd.testing.assert_frame_equal(*(predict(one, FILES / name).columns for one in (old, new)))
    assert "far outside" in predict(old, FILES / "rates_row_no_percent.csv").warnings[0]


@pytest.mark.parametrize(
    "labels", [(0, 1), (False, True), ("0", "1"), ("no", "yes"), (1.0, 2.0), (" a", "b ")]
)
def test_classes_come_back_as_the_frame_had_them(labels):
    frame = sites(n_tasks=2, n_features=1).assign(y=pd.Series(labels * 20))
    problem = read_problem(frame, ProblemOptions("site", "y"))
    schema = Schema.from_json(problem.schema.to_json())
    model = Constant((2, 2), np.eye(2))
    saved = SavedModel("mean", schema, Encoder.fit(problem.features), model, (0, 1))
    found = TableModel(saved).predict(frame)["prediction"]
    assert set(found) == set(labels)
    assert found.dtype == frame["y"].dtype


def test_adapt_names_a_missing_code_among_two_rows(rates):
    rows = pd.concat([read_table(FILES / "rates_row.csv").cells] * 2).assign(site="new")
    rows = rows.assign(y=[39.0, 999999.0])
    with pytest.warns(UserWarning, match="row 2, column 'y': 999999 .* code for a missing value"):
        load_model(rates).adapt(rows)
    assert "999999" not in str(
        adapt(SavedModel.load(rates), rows, ReadOptions(not_missing="999999")).warnings
    )
