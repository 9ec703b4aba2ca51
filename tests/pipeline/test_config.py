import platform
import re
import runpy
import sys
import tomllib

import pytest
from tiny_study import ROOT, TINY, keys, tiny

from biaslearn.cli import main
from biaslearn.pipeline import bundle, config, launch
from biaslearn.studies.kinds import resolve

BOMB = "a0: &a0 [0]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("n_dataset: 3", "n_dataset: unknown key; did you mean n_datasets?"),
        ("training: {patiance: 3}", "training.patiance: unknown key; did you mean patience?"),
        ("grids: {affine_manifold: {lamdas: [1]}}", "grids.affine_manifold.lamdas: unknown key"),
        ("grids: {affine_manifold: {lambdas: []}}", "grids.affine_manifold.lambdas: is empty"),
        ("train_sizes: [301]", "train_sizes: 301 is above n_train"),
        ("n_datasets: 99", "n_datasets: 99 disjoint sets"),
        ("combination_sizes: [7]", "combination_sizes: 7 must cut"),
        ("seed: 2020-01-01", "seed: 2020-01-01 reads as date"),
        ("seed: 2020-13-01", "is not YAML text"),
        ("seed: yes", "seed: True is not of type 'integer'"),
        ("seed: 1.0", "seed: 1.0 is not of type 'integer'"),
        ("job_seconds: .inf", "job_seconds: inf is not a finite number"),
        ("methods: !!set {separate}", "methods: {'separate'} reads as set"),
        ("architectures: &a [*a]", "architectures: is nested too deeply"),
        ("grids: {2020-01-01: {}}", "grids.2020-01-01: a key must be"),
        ("seed: !!python/name:os.system", "line 1"),
        ("seed: 1\nseed: 2", "line 2: the key seed is given twice"),
        ("kind: os", "kind: 'os' is unknown"),
        ("name: ../up", "name: '../up' does not match"),
        ("[1, 2]", "holds keys and values"),
        ("grids: {separate: {restarts: 1000000000}}", "restarts: gives more than the limit"),
        (
            "grids: {affine_manifold: {restarts: 90000}}",
            "affine_manifold: gives more than the limit",
        ),
        (
            "{architectures: [[999, 999]], grids: {affine_manifold: {architectures: null}}}",
            "limit of 100,000 weights",
        ),
        ("{kind: bayes_nets, trials: 1000000000}", "trials: 1000000000 is greater than"),
        ("{kind: ensembles, repeats: 1000000000}", "repeats: 1000000000 is greater than"),
        (BOMB, "limit of 100,000 values"),
    ],
)
def test_a_bad_study_is_refused_by_key_and_makes_no_folder(tmp_path, capsys, text, message):
    (tmp_path / "bad.yaml").write_text(text)
    assert main(["run", str(tmp_path / "bad.yaml"), "--out", str(tmp_path / "out")]) == 2
    error = capsys.readouterr().err
    assert "bad.yaml" in error
    assert message in error
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["quik"], "did you mean quick?"),
        (["quick", "--config", "seed"], "write KEY=VALUE"),
        (["quick", "--config", "seed.x=1"], "seed: {'x': 1} is not of type"),
        (["quick", "--profile", "slrum"], "did you mean slurm?"),
        (["quick", "--plugin", "absent.py"], "absent.py"),
    ],
)
def test_bad_arguments_are_refused(tmp_path, capsys, arguments, message):
    assert main(["run", *arguments, "--out", str(tmp_path / "out")]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_out_must_not_be_a_file(capsys):
    assert main(["run", "quick", "--out", str(TINY)]) == 2
    assert "--out needs a folder" in capsys.readouterr().err


def test_an_exponent_without_a_point_is_a_number():
    written = config.parse("{learning_rate: 1e-3}", "")
    assert tiny(training=written)["training"]["learning_rate"] == 0.001


def test_a_completed_config_can_be_run_as_it_stands():
    assert resolve(tiny(), "") == tiny()
    assert keys(resolve(tiny(), "")) == keys(tiny())


def test_the_conda_environment_has_the_pinned_versions():
    environment = config.read(ROOT / "envs" / "biaslearn.yaml")
    assert environment["channels"] == ["conda-forge"]
    *conda, pip = environment["dependencies"]
    assert conda == ["conda-forge::python=3.11", "conda-forge::pip"]

    def pins(name):
        lines = (bundle.ROOT / "envs" / name).read_text().splitlines()
        return {line.split(" ;")[0] for line in lines if ">= '3.12'" not in line}

    assert pins("requirements.txt") <= pins("requirements-dev.txt")
    assert set(pip["pip"]) <= pins("requirements-dev.txt")
    # A job needs every dependency but Snakemake.
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    needed = {re.match(r"[\w-]+", line)[0] for line in project["dependencies"]} - {"snakemake"}
    assert needed <= {pin.split("==")[0] for pin in pip["pip"]}


def test_a_study_with_too_many_batches_is_refused(tmp_path, capsys):
    changes = ["trials=10000", f"noise={list(range(100))}"]
    command = ["run", "inputs_as_outputs", "--out", str(tmp_path / "out"), "--dry-run"]
    assert main([*command, "--config", *changes]) == 2
    assert "more than the limit of 100,000 batches" in capsys.readouterr().err


def test_a_bundled_name_is_never_a_file_in_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "quick").write_text("seed: 5")
    (tmp_path / "gpu").mkdir()
    (tmp_path / "gpu" / "config.yaml").write_text("cores: 1")
    assert config.find("quick") == bundle.studies()["quick"]
    assert launch._profile("gpu") == bundle.PROFILES / "gpu"
    assert launch._profile("./gpu") == tmp_path / "gpu"


@pytest.mark.parametrize(("system", "machine"), [("win32", "AMD64"), ("darwin", "x86_64")])
def test_another_platform_is_refused_at_installation(monkeypatch, system, machine):
    pytest.importorskip("setuptools.command.build_py")
    monkeypatch.setattr(sys, "platform", system)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    with pytest.raises(SystemExit, match=f"this is {system} on {machine}"):
        runpy.run_path(str(ROOT / "setup.py"))
