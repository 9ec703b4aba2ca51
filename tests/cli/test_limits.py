"""Commands that read a table refuse a size past their limit before any work."""

import pandas as pd
import pytest

from biaslearn.cli import main

SCORES = {"method": range(201), "dataset": 1, "combination": 1, "task": 1, "error": 0.5}
WIDE = {f"v{number}": ["a", "b"] for number in range(502)}


@pytest.mark.parametrize(
    ("columns", "command", "message"),
    [
        (SCORES, ["anova", "--baseline", "0"], "201 methods, and the most is 200"),
        (WIDE, ["structure", "--task", "v0"], "501 variables, and the most is 500"),
        ({"t": range(1001), "a": 1, "b": 2}, ["structure", "--task", "t"], "1,001 tasks"),
    ],
)
def test_too_large_a_table_is_refused(tmp_path, capsys, columns, command, message):
    if command[0] == "structure":
        pytest.importorskip("pgmpy")
    pd.DataFrame(columns).to_csv(tmp_path / "t.csv", index=False)
    assert main([*command, str(tmp_path / "t.csv"), "--out", str(tmp_path / "out")]) == 2
    assert message in capsys.readouterr().err
