"""The example of a new family and a new method, from its files to a PDF."""

import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
from latex_paper import compiled_text, needs_latex

from biaslearn.report.tables import format_p

EXAMPLE = Path(__file__).parents[2] / "examples" / "own_study"


@needs_latex
def test_a_new_family_and_method_reach_a_pdf(tmp_path, monkeypatch):
    monkeypatch.delenv("JAX_NUMPY_RANK_PROMOTION")  # A user's code may broadcast.
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True)
    command = ["run", "study.yaml", "--plugin", "dose_response.py", "--out", "results", "--cores=1"]
    subprocess.run([sys.executable, "-m", "biaslearn", *command], cwd=tmp_path, check=True)
    cells = pd.read_csv(tmp_path / "results" / "table1.csv")
    assert (cells.query("method == 'pull_to_mean'")["mean_difference"] < 0).tolist() == [True] * 2
    text = compiled_text(tmp_path / "paper.tex")
    assert all(format_p(p_value) in text for p_value in cells["p_value"])
