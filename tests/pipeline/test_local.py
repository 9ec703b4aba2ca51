"""A local `compare`, which runs its jobs without Snakemake."""

import subprocess
import sys
import time

import psutil
import pytest
from small_tables import LINEAR, LONG, arguments, request, sites
from tiny_study import snapshot, wait_until_ended

from biaslearn.cli import main
from biaslearn.errors import JobFailedError
from biaslearn.pipeline.launch import Options, launch
from biaslearn.studies.kinds import KINDS, run_in_process

# A job waits here for as long as the file `hold` lies beside the plug-in, and crashes at `crash`.
PLUGIN = """
import os, pathlib, time
from sklearn.linear_model import Ridge

class Waiting(Ridge):
    def fit(self, X, y):
        here = pathlib.Path(__file__).parent
        (here / "reached").touch()
        while (here / "hold").exists():
            time.sleep(0.05)
        if (here / "crash").exists():
            os._exit(9)
        return super().fit(X, y)

ESTIMATORS = {"waiting": Waiting()}
"""


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    (tmp_path / "plugin.py").write_text(PLUGIN)
    monkeypatch.setenv("BIASLEARN_PLUGINS", str(tmp_path / "plugin.py"))


def test_it_outlasts_a_kill_and_writes_what_one_process_would(tmp_path, plugin, capsys):
    options = (*LONG, LINEAR[0], f"{LINEAR[1]},waiting", "--folds", 3, "--repeats", 1)
    words, out = ["compare", *arguments(sites(n_tasks=20), tmp_path, *options)], tmp_path / "out"
    command = [sys.executable, "-X", "importtime", "-m", "biaslearn", *words, "--cores", "2"]
    (tmp_path / "hold").touch()
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as run:
        try:
            while not ((tmp_path / "reached").exists() and any(out.glob("batches/*.npz"))):
                assert run.poll() is None
                time.sleep(0.05)
            workers = psutil.Process(run.pid).children(recursive=True)
        finally:
            run.kill()
    wait_until_ended(workers)
    assert len(workers) == 2

    (tmp_path / "hold").unlink()
    kept = snapshot(out, "batches/*.npz")
    again = subprocess.run(command, capture_output=True, text=True)
    assert again.returncode == 0, again.stderr[-2000:]
    assert "batches done (100% of the work)" in again.stderr
    imported = {line.split("|")[-1].strip() for line in again.stderr.splitlines()}
    assert imported & {"numpy", "snakemake"} == {"numpy"}
    assert kept.items() <= snapshot(out, "batches/*.npz").items()

    run_in_process(request(sites(n_tasks=20), tmp_path, *options), tmp_path / "alone", report=False)
    assert (out / "scores.csv").read_bytes() == (tmp_path / "alone/scores.csv").read_bytes()
    assert main(words) == 0
    assert "every result is up to date" in capsys.readouterr().err


def test_a_worker_that_dies_is_an_error_and_no_hang(tmp_path, plugin):
    (tmp_path / "crash").touch()
    study = request(sites(), tmp_path, *LONG, "--methods", "waiting")
    with pytest.raises(JobFailedError, match=r"a job was stopped.* its log is .*\.log"):
        launch(KINDS, study, tmp_path / "out", Options(cores=1))
