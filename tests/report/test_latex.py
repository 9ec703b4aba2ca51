import itertools

import numpy as np
import pandas as pd
import pytest
from latex_paper import compiled_text, needs_latex, paper_of

from biaslearn.cli import main
from biaslearn.report.latex import write_document, write_fragments
from biaslearn.report.page import Page
from biaslearn.report.tables import ReportTable

TEXTS = ["[1em]", "*", "(l)", r"\input{absent}", "50% & #1_{~^", '$`"<|>--', "λé中\x00\n\nx"]


def awkward(repeats):
    columns = pd.MultiIndex.from_product([TEXTS[:3], TEXTS])
    frame = pd.DataFrame([[text] * len(columns) for text in TEXTS * repeats], columns=columns)
    return ReportTable(frame, " ".join(TEXTS), bold=frame == "*")


@needs_latex
def test_a_document_has_one_page_whatever_the_text(tmp_path):
    write_document(tmp_path / "t.tex", awkward(9))
    assert compiled_text(tmp_path / "t.tex").count("\f") == 1


@needs_latex
@pytest.mark.parametrize("packages", ["booktabs,graphicx", "ifthen"])
def test_fragments_need_no_package_and_lose_no_row(tmp_path, packages):
    long = pd.DataFrame({"row": [f"row{n}." for n in range(150)], "note": "a few words " * 8})
    tables = {"awkward": awkward(1), "long": ReportTable(long), "empty": ReportTable(long[:0])}
    write_fragments(tmp_path, tables)
    text = paper_of(tmp_path, packages)
    assert all(row in text for row in long["row"])
    assert "input{absent}" in text


@needs_latex
def test_anova_writes_fragments_with_any_names(tmp_path):
    methods = ["plain", "50% & #1_{~^", r"\input{absent}"]
    scores = pd.DataFrame(
        itertools.product(methods, [1, 2, 3], [1, 2]), columns=["method", "dataset", "combination"]
    )
    scores = scores.assign(task=scores["combination"], error=np.random.default_rng(0).random(18))
    scores.to_csv(path := tmp_path / "scores.csv", index=False)
    assert main(["anova", str(path), "--baseline", "plain", "--out", str(tmp_path / "out")]) == 0
    assert {path.stem for path in tmp_path.glob("out/latex/*")} == {"anova", "comparisons"}
    text = paper_of(tmp_path / "out")
    assert "50% & #1" in text
    assert all(f"{p:.4f}" in text for p in pd.read_csv(tmp_path / "out/comparisons.csv")["p_value"])


def test_every_table_of_a_page_gets_a_safe_name_of_its_own(tmp_path):
    page, frame = Page("title"), pd.DataFrame({"x": [1]})
    page.section("../Tasks")
    page.table(frame)
    page.table(frame, folded="Every λ, at once")
    page.table(frame.assign(x="as shown"), name="errors")
    page.write_latex(tmp_path, {"tasks": frame, "errors": frame})
    names = {path.name for path in tmp_path.rglob("*.tex")}
    assert names == {"errors.tex", "tasks.tex", "tasks_2.tex", "every_at_once.tex"}
    assert "as shown" in (tmp_path / "latex" / "errors.tex").read_text()
