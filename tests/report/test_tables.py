import csv

import numpy as np
import pandas as pd
import pytest

from biaslearn.report.tables import ReportTable, format_p, write_csv


def read_back(path):
    with path.open(newline="", encoding="utf-8") as stream:
        return list(csv.reader(stream))


@pytest.mark.parametrize("dtype", ["str", "category", object])
def test_csv_defuses_formulas_and_keeps_all_else(tmp_path, dtype):
    formulas = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", " =1", "\t=1"]
    plain = ["-3", "+1.5e-3", "-1,5", "-20%", "-", "a=b", "007", 'a,"b"\nc', "a\r=1", "λ"]
    frame = pd.DataFrame({"=name": pd.Series(formulas + plain, dtype=dtype), "x": -0.1 - 0.2})
    write_csv(tmp_path / "t.csv", frame)
    header, *rows = read_back(tmp_path / "t.csv")
    assert header == ["'=name", "x"]
    assert [row[0] for row in rows] == ["'" + text for text in formulas] + plain
    assert {float(row[1]) for row in rows} == {-0.1 - 0.2}
    assert frame.iloc[0, 0] == "=1+1"


def test_markdown():
    frame = pd.DataFrame({"a|b": ["*x*\n<i>", "[a](b) shared_layers _y_"], "p": [0.25, np.nan]})
    table = ReportTable(frame, "$1", {"p": ".0%"}, bold=frame[["p"]] > 0)
    assert table.markdown().splitlines() == [
        r"\$1",
        "",
        r"| a\|b | p |",
        "| --- | ---: |",
        r"| \*x\* &lt;i&gt; | **25%** |",
        r"| \[a\](b) shared_layers \_y\_ |  |",
    ]


def test_p_values_are_never_shown_as_zero():
    assert list(map(format_p, [1e-9, 0.03071, 1.0, np.nan])) == ["<0.0001", "0.0307", "1", "–"]
