"""The tiny study, run for real through Snakemake."""

import contextlib
import csv
import json
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from tiny_study import ROOT, TINY, snapshot

from biaslearn.files import read_arrays, write_arrays
from biaslearn.pipeline import index

BIASLEARN = [sys.executable, "-m", "biaslearn"]
SNAKEMAKE = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile"]


@pytest.fixture(scope="module", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("BIASLEARN_PLUGINS", raising=False)
        yield


def call(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=900, **options)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory, own_cache):
    home = tmp_path_factory.mktemp("plain")
    done = call(*SNAKEMAKE, "--cores", "2", "--configfile", TINY, cwd=home)
    assert done.returncode == 0, done.stderr
    return home / "results" / "tiny"


@contextlib.contextmanager
def after_one_more_batch(command, out):
    """A run in a process group of its own, as from a terminal, frozen once it has stored one."""
    before = len(list(out.glob("batches/*.npz")))
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        try:
            while len(list(out.glob("batches/*.npz"))) == before:
                assert run.poll() is None, run.stderr.read()
                time.sleep(0.02)
            os.killpg(run.pid, signal.SIGSTOP)
            yield run
        finally:
            if run.poll() is None:
                os.killpg(run.pid, signal.SIGKILL)


def test_a_study_broken_in_every_way_ends_with_the_scores_of_an_unbroken_one(unbroken, tmp_path):
    # Unlike the unbroken run, it has one core and a job for each batch.
    out = tmp_path / "l'étude {1} $HOME"
    command = [
        *BIASLEARN,
        "run",
        TINY,
        "--out",
        out,
        "--cores",
        "1",
        "--config",
        "job_seconds=0.01",
    ]

    with after_one_more_batch(command, out) as run:
        second = call(*command)
        assert second.returncode == 2
        assert "another run is using this folder" in second.stderr
        os.killpg(run.pid, signal.SIGINT)
        os.killpg(run.pid, signal.SIGCONT)
        said = run.communicate(timeout=300)[1]
        assert run.returncode == 130
        assert said.endswith("biaslearn: interrupted; the same command carries on\n")
        assert "fail" not in said

    with after_one_more_batch(command, out) as run:
        os.killpg(run.pid, signal.SIGKILL)
    kept = snapshot(out, "batches/*.npz")
    assert len(kept) == 2

    # As on a full disk, no batch can be written whole.
    limit = min(path.stat().st_size for path in unbroken.glob("batches/*")) - 100
    full = call(
        *command,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert full.returncode == 2, full.stderr
    assert "File too large" in full.stderr
    assert snapshot(out, "batches/*.npz") == kept

    name, (_, content) = kept.popitem()
    (out / name).write_bytes(content[: len(content) // 2])
    last = call(*command)
    assert last.returncode == 0, last.stderr
    assert f"{name} is truncated or altered" in last.stderr
    assert "3 of 4 batches to compute" in last.stderr
    assert all(line.startswith("biaslearn: ") for line in last.stderr.splitlines())
    assert kept.items() <= snapshot(out, "batches/*.npz").items()
    for name in "scores.csv", "diagnostics.csv", "claims.csv":
        assert (out / name).read_bytes() == (unbroken / name).read_bytes()
    assert not list(out.rglob("*.partial"))


def test_a_copied_folder_is_done_whatever_its_timestamps(unbroken, tmp_path):
    out = shutil.copytree(unbroken, tmp_path / "moved")
    for age, path in enumerate(sorted(out.glob("jobs/*"), reverse=True)):
        os.utime(path, (1e9 - age, 1e9 - age))
    before = snapshot(out)
    done = call(*SNAKEMAKE, "--cores", "1", "--configfile", TINY, "--config", f"out={out}", cwd=out)
    assert done.returncode == 0, done.stderr
    assert "Nothing to be done" in done.stderr
    assert {name for name, _ in snapshot(out).items() ^ before.items()} <= {"jobs/config.json"}


def test_provenance_holds_no_path(unbroken):
    text = (unbroken / "provenance.json").read_text()
    assert not re.search(r'[" =]/\w', text)
    assert json.loads(text).keys() >= {"config", "seeds", "commit", "packages", "hardware"}


def test_a_jobs_refusal_reaches_the_user_as_a_plain_message(tmp_path):
    plugin = (TINY.parent / "plugin.py").read_text() + (
        "\n    def fit(self, *arguments):\n"
        "        from biaslearn import InputError\n"
        "        raise InputError('no such luck')\n"
    )
    (tmp_path / "refusing.py").write_text(plugin)
    changes = ["methods=[halved, other]", "baseline=other", "grids.other.method=halved"]
    command = [*BIASLEARN, "run", TINY, "--out", "out", "--plugin", "refusing.py"]
    done = call(*command, "--config", *changes, cwd=tmp_path)
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1] == "biaslearn: error: no such luck"


def test_plain_snakemake_refuses_a_bad_key_and_makes_no_folder(tmp_path):
    done = call(*SNAKEMAKE, "--cores", "1", "--config", "n_dataset=3", cwd=tmp_path)
    assert done.returncode == 2
    assert "n_dataset: unknown key; did you mean n_datasets?" in done.stderr
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(("profile", "jobs"), [(None, 3), ("gpu", 3), ("slurm", 1)])
def test_a_dry_run_imports_no_jax_and_makes_no_folder(tmp_path, profile, jobs):
    (tmp_path / "jax.py").write_text("raise SystemExit('JAX was imported')")
    path = os.pathsep.join([str(tmp_path), *filter(None, [os.environ.get("PYTHONPATH")])])
    command = [*BIASLEARN, "run", TINY, "--out", tmp_path / "out", "--dry-run"]
    command += ["--profile", profile] if profile else []
    done = call(*command, env=os.environ | {"PYTHONPATH": path})
    assert done.returncode == 0, done.stderr
    assert f"4 of 4 batches to compute in {jobs} job" in done.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("command", [[], ["run"], ["verify"]])
def test_help_imports_no_heavy_library(command):
    done = call(sys.executable, "-X", "importtime", "-m", "biaslearn", *command, "--help")
    assert done.stdout.startswith("usage: biaslearn")
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "argparse" in imported
    assert not imported & {"jax", "numpy", "pandas", "snakemake"}


def rewrite_ledger(folder, change):
    lines = list(index.read(folder).values())
    for line in lines:
        change(line)
    with (folder / index.FILE).open("w") as stream:
        writer = csv.DictWriter(stream, lines[0])
        writer.writeheader()
        writer.writerows(lines)
    stored = json.loads((folder / "provenance.json").read_text())
    del stored["checksums"][index.FILE]
    (folder / "provenance.json").write_text(json.dumps(stored))


def test_verify_needs_no_batches_and_matches_by_settings_after_an_edit(unbroken, tmp_path):
    for name in "provenance.json", "batches.csv", "scores.csv":
        shutil.copy(unbroken / name, tmp_path)
    rewrite_ledger(tmp_path, lambda line: line.update(key="0" * 20))
    before = snapshot(tmp_path)
    done = call(*BIASLEARN, "verify", tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "4 of 4 are identical" in done.stdout
    assert "matched by settings" in done.stdout
    assert snapshot(tmp_path) == before


def test_verify_measures_a_difference_and_notices_edited_scores(unbroken, tmp_path):
    out = shutil.copytree(unbroken, tmp_path / "out")

    def nudge(line):
        if line["label"] == "family_discovery":
            path = out / "batches" / f"{line['key']}.npz"
            arrays = read_arrays(path, 1)
            del arrays["_record"]
            arrays["weights"].flat[0] += np.float32(0.25)
            write_arrays(path, arrays, 1)
            line["checksum"] = index.checksum(arrays)

    rewrite_ledger(out, nudge)
    (out / "scores.csv").write_text("error\n0\n")
    done = call(*BIASLEARN, "verify", out)
    assert done.returncode == 1, done.stderr
    assert "3 of 4 are identical" in done.stdout
    assert "weights: 1 of 396 differ, by at most 0.25" in done.stdout
    assert "should be identical" in done.stdout
    assert "scores.csv is not as the study wrote it" in done.stdout
    assert "matched by settings" not in done.stdout
