import re
import shutil
import subprocess

import pandas as pd
import pytest
from synthetic_study import METHODS, make_config, small_config, write_study

from biaslearn.errors import InputError
from biaslearn.report.tables import write_csv
from biaslearn.studies.kinds import KINDS


def report(folder, config):
    write_study(folder, config)
    KINDS["boolean"].report(config, folder, folder / "out")
    return folder / "out"


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    return report(tmp_path_factory.mktemp("full"), make_config())


def test_the_tables_hold_the_comparisons_beside_the_published_values(full):
    comparisons = pd.read_csv(full / "comparisons.csv")
    cells = pd.concat([pd.read_csv(full / f"table{number}.csv") for number in (1, 2)])
    assert len(cells.merge(comparisons, on=list(comparisons.columns))) == 36
    assert len(list((full / "anova").iterdir())) == 36
    assert cells["published_p"].notna().all()

    assert "| note |" not in (full / "table1.md").read_text()
    measured, published = (full / "table1.md").read_text().splitlines()[4:6]
    assert published.startswith("|  | published | **0.0307** | **0.0015** | **0.0123** | 0.4473 |")
    row = cells.query("versus == 'separate' and combination_size == 3")
    for text, cell in zip(measured.split("|")[3:-1], row.itertuples(), strict=True):
        assert f"{max(cell.p_value, 0.0001):.4f}" in text
        assert ("**" in text, "†" in text) == (cell.bold, cell.agreement != "agrees")

    html = (full / "report.html").read_text()
    assert f"{(cells['agreement'] == 'agrees').sum()} of 36 cells" in html
    assert re.findall("<h2.*>(.*)</h2>", html)[0] == "What replicated"
    assert "not a replication" not in html
    assert len(pd.read_csv(full / "claims.csv")) == 12


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.parametrize("name", ["table1", "table2"])
def test_the_latex_compiles(full, name):
    command = ["pdflatex", "-halt-on-error", f"{name}.tex"]
    done = subprocess.run(command, cwd=full, capture_output=True, text=True, input="")
    assert f"{name}.pdf (1 page" in done.stdout, done.stdout


def test_further_methods_with_any_name(tmp_path):
    out = report(tmp_path, small_config(methods=[*METHODS, "=$<b>", "_M", "NA"]))
    first = pd.read_csv(out / "table1.csv", keep_default_na=False).set_index("method")
    assert first.index[first["published_p"] == ""].tolist() == ["'=$<b>", "NA", "_M"]
    assert len(pd.read_csv(out / "table2.csv")) == 15
    html = (out / "report.html").read_text()
    assert "=$&lt;b&gt; vs NA" in html
    assert html.index("not a replication") < html.index("<h2")
    assert "not a replication" in (out / "table1.tex").read_text()


@pytest.mark.parametrize(
    ("changes", "tested", "untested"),
    [
        ({"methods": ["separate"]}, 0, 0),
        ({"methods": METHODS[:2], "n_datasets": 1}, 0, 1),
        ({"methods": METHODS[1:3], "baseline": "shared_layers"}, 1, 0),
    ],
)
def test_the_smallest_studies(tmp_path, changes, tested, untested):
    out = report(tmp_path, small_config(**changes))
    cells = pd.read_csv(out / "table1.csv")
    assert (cells["p_value"].notna().sum(), cells["note"].notna().sum()) == (tested, untested)
    assert "No cell can be compared" in (out / "report.html").read_text()


def test_the_order_of_rows_changes_no_byte(tmp_path):
    config = small_config()
    out = report(tmp_path, config)
    for name in ("scores.csv", "diagnostics.csv"):
        header, *rows = (tmp_path / name).read_text().splitlines(keepends=True)
        (tmp_path / name).write_text("".join([header, *reversed(rows)]))
    KINDS["boolean"].report(config, tmp_path, tmp_path / "again")
    for path in out.rglob("*.*"):
        assert path.read_bytes() == (tmp_path / "again" / path.relative_to(out)).read_bytes(), path


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda s: s[:-1], "method=affine_manifold, dataset=2, combination=2, .* is missing"),
        (lambda s: pd.concat([s, s[:1]]), "given twice"),
        (lambda s: s[s["method"] != "shared_layers"], "but the study has .*shared_layers"),
        (lambda s: s[s["dataset"] == 1], "has 1 data sets"),
        (lambda s: s[s["task"] != "f0000001"], "5 tasks"),
        (lambda s: s.assign(train_size=300), "no scores for train_size=100"),
        (lambda s: s.assign(error=s["error"] * 100), "line 2: error is not a fraction"),
        (lambda s: s.assign(dataset=s["dataset"] / 2), "line 2: dataset is not"),
        (lambda s: s.assign(d=None), "d is empty"),
        (lambda s: s.assign(architecture="wide"), "architecture is not"),
        (lambda s: s.drop(columns="error"), "no column 'error'"),
        (lambda s: s[:0], ""),
    ],
)
def test_damaged_scores_are_refused_before_anything_is_written(tmp_path, damage, message):
    config = small_config()
    write_csv(tmp_path / "scores.csv", damage(write_study(tmp_path, config)))
    with pytest.raises(InputError, match=f"scores.csv.*{message}"):
        KINDS["boolean"].report(config, tmp_path, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_study_of_other_methods_reports_its_own_findings(tmp_path):
    out = report(tmp_path, small_config(methods=["separate", "shared_layers", "mine"]))
    claims = pd.read_csv(out / "claims.csv")["claim"]
    assert [claim.split()[0] for claim in claims] == ["shared_layers", "mine"]
    assert "Ghosn" not in (out / "report.html").read_text()
    assert "published" not in (out / "table1.md").read_text()
