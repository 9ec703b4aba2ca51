import json

import pytest

from biaslearn.cli import main


@pytest.fixture
def inspect(tmp_path, capsys):
    def inspect(text, *options):
        (path := tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return main(["inspect", str(path), *options]), *capsys.readouterr()

    return inspect


def test_inspect_prints_what_was_read(inspect):
    text = "Trial\nsite;x;c;k;y\n007;1,5;u;0;1\n007;-200,0;v;0;2,5\n7;2,5;;0;4\n7;5;u;0;\n"
    code, out, err = inspect(text, "--task", "site", "--target", "Y", "--missing", "-200")
    assert code == 0
    assert json.loads(out) == {
        "rows": 4,
        "tasks": {"007": 2, "7": 1},
        "kind": "regression",
        "targets": {"y": {"kind": "regression", "missing": 1, "mean": 2.5}},
        "features": {
            "x": {"type": "numeric", "missing": 1, "mean": 3},
            "c": {"type": "categorical", "missing": 1, "levels": ["u", "v"]},
        },
        "dropped": {"k": "is constant"},
        "warnings": ["tasks with fewer than 5 labelled rows: '007', '7'"],
    }
    assert "note: skipped 1 title row" in err


def test_a_stray_word_is_an_error_that_each_option_it_names_settles(inspect):
    text = "x,a,b\n1,0,no\noops,1,yes\n3,1,\n"
    code, out, err = inspect(text, "--targets", "a,b")
    assert (code, out) == (2, "")
    assert "line 3, column 'x': 'oops' is not a number" in err
    for option, type_ in (("--missing=oops", "numeric"), ("--categorical=x", "categorical")):
        summary = json.loads(inspect(text, "--targets", "a,b", option)[1])
        assert (summary["tasks"], summary["features"]["x"]["type"]) == ({"a": 3, "b": 2}, type_)
