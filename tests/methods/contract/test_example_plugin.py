"""The example of docs/your-method.md, used as that page says."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pandas as pd

from biaslearn import plugins
from biaslearn.cli import main

ROOT = Path(__file__).parents[3]
EXAMPLE = ROOT / "examples" / "plugin"
PLUGIN = EXAMPLE / "sparse_offsets.py"


def run_study(out, *options, **environment):
    command = [sys.executable, "-m", "biaslearn", "run", EXAMPLE / "study.yaml", "--out", out]
    command += ["--cores", "1", "--config", "methods=[separate, sparse_offsets]", *options]
    environment = os.environ | {plugins.PLUGINS_VARIABLE: ""} | environment
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def installed(folder):
    """Lay out what installing the example's package leaves behind."""
    points = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]["entry-points"]
    record = folder / "sparse_offsets-1.0.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: sparse-offsets\nVersion: 1.0\n")
    lines = [f"[{group}]\n{k} = {v}\n" for group, own in points.items() for k, v in own.items()]
    (record / "entry_points.txt").write_text("".join(lines))
    shutil.copy(PLUGIN, folder)
    return os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))


def test_the_page_shows_the_file():
    assert PLUGIN.read_text() in (ROOT / "docs" / "your-method.md").read_text()


def test_it_keeps_the_contract(monkeypatch):
    monkeypatch.setenv(plugins.PLUGINS_VARIABLE, "")
    assert main(["check-method", "sparse_offsets", "--plugin", str(PLUGIN)]) == 0


def test_it_runs_by_plugin_and_then_by_entry_point_from_the_same_cache(tmp_path):
    out = tmp_path / "out"
    unknown = run_study(out)
    assert unknown.returncode == 2
    assert "sparse_offsets" in unknown.stderr

    done = run_study(out, "--plugin", PLUGIN)
    assert done.returncode == 0, done.stderr
    assert pd.read_csv(out / "table1.csv")["method"].tolist() == ["sparse_offsets"]
    before = {file: file.stat().st_mtime_ns for file in (out / "batches").iterdir()}

    wider = "grids.sparse_offsets.strengths=[1.0e-5, 1.0e-4, 1.0e-3, 0.5]"
    done = run_study(out, wider, PYTHONPATH=installed(tmp_path / "site"))
    assert done.returncode == 0, done.stderr
    after = {file: file.stat().st_mtime_ns for file in (out / "batches").iterdir()}
    assert before.items() < after.items()
    assert len(after) == len(before) + 1
