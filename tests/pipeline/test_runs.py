"""The tiny study, run for real through Snakemake."""

import contextlib
import csv
import importlib.metadata
import json
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import time
import zipfile

import numpy as np
import pandas as pd
import psutil
import pytest
from tiny_study import ROOT, TINY, snapshot, wait_until_ended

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
    options = ["--no-hooks", "--report", "report.zip", "--report-after-run"]
    done = call(*SNAKEMAKE, "--cores", "2", *options, "--configfile", TINY, cwd=home)
    assert done.returncode == 0, done.stderr
    (home / "said.txt").write_text(done.stderr)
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

    # The user's own files lie there, some with names that Snakemake or Python would act on.
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')"
    mine = {
        **dict.fromkeys(["random.py", "snakemake.py", "Snakefile", "workflow/Snakefile"], trap),
        ".snakemake/pip-deployments/snakemake_executor_plugin_x/__init__.py": trap,
        "profiles/default/config.yaml": "dry-run: true",
        **dict.fromkeys(["jobs/config.json", ".draft.partial", "runs/notes.txt"], "mine"),
    }
    for name, text in (mine | {"scores.csv": "my scores", "logs/page.log": "my log"}).items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_text(text)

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
        children = psutil.Process(run.pid).children(recursive=True)
        run.kill()
        os.killpg(run.pid, signal.SIGCONT)
        wait_until_ended(children)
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
    assert list(out.rglob("*.partial")) == [out / ".draft.partial"]
    assert {name: (out / name).read_text() for name in mine} == mine
    assert not (tmp_path / "ran").exists()
    backups = {path.read_text() for path in out.glob("biaslearn-backup/**/*.*")}
    assert backups == {"my scores", "my log"}


@pytest.fixture
def copied(unbroken, tmp_path):
    """The finished study, under another working folder."""
    return shutil.copytree(unbroken, tmp_path / "results" / "tiny")


def would_run(folder, *arguments):
    """The rules of the jobs that a dry run lists."""
    done = call(*SNAKEMAKE, *arguments, "-n", "--configfile", TINY, cwd=folder.parents[1])
    assert done.returncode == 0, done.stderr
    return sorted(re.findall(r"^(?:local)?rule (\w+):", done.stdout, re.MULTILINE))


def test_a_copied_folder_is_done_whatever_its_timestamps_and_the_cores(copied, tmp_path):
    for age, path in enumerate(sorted(copied.rglob("*"), reverse=True)):
        os.utime(path, (1e9 - age, 1e9 - age))
    before = snapshot(copied)
    done = call(*SNAKEMAKE, "--cores", "64", "--configfile", TINY, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "Nothing to be done" in done.stderr
    assert snapshot(copied) == before


def test_a_result_is_a_target_and_needs_only_the_scores(copied):
    for name in "batches", "runs":
        shutil.rmtree(copied / name)
    for name in "table1.tex", "report.html", "runs.parquet":
        (copied / name).unlink()
    assert would_run(copied, "results/tiny/table1.tex") == ["tables"]


def test_forcing_a_rule_redoes_what_follows_it_as_far_as_asked(copied):
    arguments = ["--forcerun", "train", "--until", "anova"]
    assert would_run(copied, *arguments) == ["anova", "score", "train", "train", "train"]


def test_one_more_lambda_is_one_more_job_wherever_the_folder_was_made(copied):
    before = snapshot(copied)
    (copied.parents[1] / "more.yaml").write_text(
        TINY.read_text().replace("[0, 0.1]", "[0, 0.1, 1]")
    )
    done = call(*SNAKEMAKE, "tables", "-n", "--configfile", "more.yaml", cwd=copied.parents[1])
    assert re.findall(r"wildcards: (.*)", done.stdout) == [
        "method=affine_manifold, train_size=20, part=2"
    ]
    assert re.findall(r"rule (\w+):", done.stdout) == ["train", "score", "anova", "tables"]
    assert snapshot(copied) == before


def test_the_jobs_files_hold_every_runs_scores(unbroken):
    parts = pd.concat(map(pd.read_parquet, unbroken.glob("runs/*/*.parquet")))
    whole = pd.read_parquet(unbroken / "runs.parquet")
    assert {path.name for path in unbroken.glob("runs/*")} == set(whole["method"])
    order = ["method", "dataset", "task", "lambda"]
    parts, whole = (frame.sort_values(order, ignore_index=True) for frame in (parts, whole))
    pd.testing.assert_frame_equal(parts, whole, check_like=True)


def test_snakemakes_report_holds_the_tables_and_figures_with_captions(unbroken):
    with zipfile.ZipFile(unbroken.parents[1] / "report.zip") as archive:
        names = {name.rpartition("/")[2] for name in archive.namelist()}
        page = archive.read("report/report.html").decode()
    figures = {path.name for path in unbroken.glob("report_figures/*.svg")}
    assert figures
    assert names >= {"table1.csv", "table2.csv", "claims.csv", *figures}
    assert "Each method against the baseline" in page
    assert not re.findall("(?i).*warning.*", (unbroken.parents[1] / "said.txt").read_text())
    for caption in unbroken.glob("report_figures/*.caption.html"):
        assert re.search(r"<p>([A-Za-z_ ]+)", caption.read_text())[1] in page


OWN_RULE = """
onstart:
    print("my hook ran")

rule all:
    input: "{folder}/table1.md"
    output: "mine.txt"
    shell: "echo ${{{{JAX_PLATFORMS:-unset}}}} > {{output}}"
"""
MODULE = """
module study:
    snakefile: biaslearn.snakefile()
    config: {"biaslearn": "tiny.yaml"}
    prefix: "inner"
use rule * from study as study_*
"""
INCLUDE = """
config.update(my_key=1, biaslearn="tiny.yaml")
include: biaslearn.snakefile()
"""


@pytest.mark.parametrize(
    ("head", "folder"),
    [(MODULE, "inner/results/tiny"), (INCLUDE, "results/tiny")],
    ids=["module", "include"],
)
def test_a_users_workflow_remakes_a_stale_result_before_it_reads_it(
    unbroken, tmp_path, head, folder
):
    out = shutil.copytree(unbroken, tmp_path / folder)
    shutil.copy(TINY, tmp_path)
    (out / "table1.md").write_text("edited")
    (out / ".biaslearn/plan.json").unlink()
    (tmp_path / "Snakefile").write_text(f"import biaslearn{head}{OWN_RULE.format(folder=folder)}")
    environment = {name: value for name, value in os.environ.items() if name != "JAX_PLATFORMS"}
    done = call(*SNAKEMAKE[:3], "mine.txt", "--cores", "1", cwd=tmp_path, env=environment)
    assert done.returncode == 0, done.stderr
    assert "my hook ran" in done.stdout
    assert "2 of 2 steps" in done.stderr
    assert (out / "table1.md").read_text() == (unbroken / "table1.md").read_text()
    assert (tmp_path / "mine.txt").read_text() == "unset\n"


def test_only_the_tested_minor_version_of_snakemake_is_allowed():
    major, minor, *_ = map(int, importlib.metadata.version("snakemake").split("."))
    bound = f'"snakemake>={major}.{minor},<{major}.{minor + 1}"'
    assert bound in (ROOT / "pyproject.toml").read_text()


def test_a_clusters_inner_snakemake_reads_the_stored_plan(copied):
    # Planning this config would fail.
    job = ["--mode", "remote", "--target-jobs", "tables:", "--force", "--config", "n_bits=0"]
    done = call(*SNAKEMAKE, "-n", *job, "name=tiny", cwd=copied.parents[1])
    assert done.returncode == 0, done.stderr
    assert "results/tiny/table1.tex" in done.stdout + done.stderr


def test_provenance_holds_no_path(unbroken):
    text = (unbroken / "provenance.json").read_text()
    assert not re.search(r'[" =]/\w', text)
    assert json.loads(text).keys() >= {"config", "seeds", "commit", "packages", "hardware"}


def test_a_jobs_refusal_reaches_the_user_as_a_plain_message(tmp_path):
    plugin = (TINY.parent / "plugin.py").read_text() + (
        "\n    def fit(self, network, trials, schedule):\n"
        "        if schedule.max_epochs == 1:  # the trial before the run\n"
        "            return super().fit(network, trials, schedule)\n"
        "        from biaslearn import InputError\n"
        "        raise InputError('no such luck')\n"
    )
    (tmp_path / "refusing.py").write_text(plugin)
    changes = ["methods=[halved, other]", "baseline=other", "grids.other.method=halved"]
    command = [*BIASLEARN, "run", TINY, "--out", "out", "--plugin", "refusing.py"]
    # Nor does it need a home folder that can be written.
    environment = os.environ | {"HOME": "/dev/null/home"}
    del environment["XDG_CACHE_HOME"]
    done = call(*command, "--config", *changes, cwd=tmp_path, env=environment)
    assert done.returncode == 2
    assert "set XDG_CACHE_HOME" in done.stderr
    assert done.stderr.splitlines()[-1] == "biaslearn: error: no such luck"


def test_plain_snakemake_refuses_a_bad_key_and_makes_no_folder(tmp_path):
    done = call(*SNAKEMAKE, "--cores", "1", "--config", "n_dataset=3", cwd=tmp_path)
    assert done.returncode == 2
    assert "n_dataset: unknown key; did you mean n_datasets?" in done.stderr
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--snakemake=--resources gpu=2"], "4 jobs on the CPU"),
        (["--profile", "gpu", "--snakemake=--config seed=1 --resources mem_mb=9000"], "on the GPU"),
        (["--profile", "slurm", "--snakemake=--config seed=1"], "3 jobs on the CPU"),
    ],
)
def test_a_dry_run_keeps_its_profile_imports_no_jax_and_makes_no_folder(
    tmp_path, options, expected
):
    if "slurm" in options:
        pytest.importorskip("snakemake_executor_plugin_slurm")
    (tmp_path / "jax.py").write_text("raise SystemExit('JAX was imported')")
    path = os.pathsep.join([str(tmp_path), *filter(None, [os.environ.get("PYTHONPATH")])])
    command = [*BIASLEARN, "run", TINY, "--out", tmp_path / "out", "--dry-run", *options]
    done = call(*command, "--config", "job_seconds=0.01", env=os.environ | {"PYTHONPATH": path})
    assert done.returncode == 0, done.stderr
    assert "4 of 4 batches to compute" in done.stderr
    assert expected in done.stderr
    assert ("gpu=1" in done.stderr) == ("GPU" in expected)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("command", [[], ["run"], ["verify"]])
def test_help_imports_no_heavy_library_and_nothing_from_the_working_folder(command, tmp_path):
    for name in "argparse", "random", "yaml":
        (tmp_path / f"{name}.py").write_text("raise SystemExit('it was run')")
    python = [sys.executable, "-X", "importtime"]
    done = call(*python, "-m", "biaslearn", *command, "--help", cwd=tmp_path)
    assert done.stdout.startswith("usage: biaslearn")
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "argparse" in imported
    assert not imported & {"jax", "numpy", "pandas", "snakemake"}


def rewrite_index(folder, change):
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
    rewrite_index(tmp_path, lambda line: line.update(key="0" * 20))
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

    rewrite_index(out, nudge)
    (out / "scores.csv").write_text("error\n0\n")
    done = call(*BIASLEARN, "verify", out)
    assert done.returncode == 1, done.stderr
    assert "3 of 4 are identical" in done.stdout
    assert "weights: 1 of 396 differ, by at most 0.25" in done.stdout
    assert "should be identical" in done.stdout
    assert "scores.csv is not as the study wrote it" in done.stdout
    assert "matched by settings" not in done.stdout
