"""formats/v1 is a tiny study's folder in version 1 of every format. It is never made anew: a new
version gets a folder of its own, and the old one must still be read."""

import json
import os
import shutil
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from tiny_study import TINY, snapshot, tiny

from biaslearn.cli import main
from biaslearn.errors import InputError
from biaslearn.files import read_arrays, write_arrays
from biaslearn.pipeline import index, manifests, provenance
from biaslearn.pipeline.folder import running_config
from biaslearn.pipeline.plan import make_plan
from biaslearn.pipeline.replay import Replay
from biaslearn.pipeline.store import Store
from biaslearn.studies.paper.collect import MODELS_VERSION
from biaslearn.studies.paper.evaluation import error_on_test
from biaslearn.studies.paper.plan import tasks_of
from biaslearn.studies.paper.train import network_named

V1 = Path(__file__).parent / "formats" / "v1"
NEWER = "format version 2 is newer than this biaslearn reads"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(V1, tmp_path / "study")


def make_newer(path):
    path.parent.mkdir(exist_ok=True)
    if path.suffix == ".npz":
        write_arrays(path, {}, version=2)
    else:
        path.write_text(json.dumps({"format_version": 2}))


def test_batches_match_their_ledger_and_receipts():
    lines = index.read(V1).values()
    assert len(lines) == 4
    for line in lines:
        arrays = Store(V1).load_key(line["key"])
        assert index.checksum(arrays) == line["checksum"]
        assert index.mean_error(arrays) == line["mean_error"]
    (receipt,) = V1.glob("jobs/separate-*.json")
    assert manifests.is_readable(V1, receipt.stem)
    assert manifests.faults(V1, receipt.stem) == []
    assert provenance.altered(V1) == []
    assert running_config(V1)["name"] == "tiny"


def test_todays_plan_still_finds_the_stored_batches_by_their_settings():
    replay = Replay(V1)
    assert len(replay.batches) == replay.n_stored == replay.n_planned == 4


def test_the_stored_models_give_the_stored_scores():
    tasks = tasks_of(provenance.stored_config(V1))
    models, scores = read_arrays(V1 / "models.npz", MODELS_VERSION), pd.read_csv(V1 / "scores.csv")
    settings = Replay(V1).batches[0].settings
    weights = np.split(models["weights"], models["start"][1:-1])
    errors = [
        error_on_test(
            tasks, row.task, row.dataset, network_named(settings, str(row.architecture)), net
        )
        for row, net in zip(scores.itertuples(), weights, strict=True)
    ]
    assert errors == pytest.approx(scores["error"].tolist())


def test_tables_are_rebuilt_from_the_stored_scores(tmp_path):
    assert main(["tables", str(V1), "--out", str(tmp_path)]) == 0
    means = pd.read_csv(V1 / "scores.csv").groupby("method")["error"].mean()
    table = pd.read_csv(tmp_path / "table1.csv").set_index("method")
    expected = means["affine_manifold"] - means["separate"]
    assert table.loc["affine_manifold", "mean_difference"] == pytest.approx(expected)
    assert (tmp_path / "report.html").is_file()


@pytest.mark.parametrize("command", ["tables", "verify", "run"])
def test_a_newer_folder_is_refused(folder, capsys, command):
    make_newer(folder / "provenance.json")
    before = snapshot(folder)
    arguments = {
        "tables": [folder, "--out", folder],
        "verify": [folder],
        "run": [TINY, "--out", folder],
    }
    with mock.patch.dict(os.environ):  # verify sets up its process as a job does.
        assert main([command, *map(str, arguments[command])]) == 2
    assert f"provenance.json: {NEWER}" in capsys.readouterr().err
    assert snapshot(folder) == before


@pytest.mark.parametrize("file", ["batch", "receipt"])
def test_a_newer_job_file_is_refused_and_not_redone(tmp_path, capsys, file):
    plan = make_plan(tiny())
    paths = {
        "batch": Store(tmp_path).path(plan.batches[0]),
        "receipt": tmp_path / manifests.receipt(plan.steps[0]),
    }
    make_newer(paths[file])
    assert main(["run", str(TINY), "--out", str(tmp_path), "--dry-run"]) == 2
    assert f"{paths[file]}: {NEWER}" in capsys.readouterr().err


def test_newer_models_and_a_newer_running_config_are_refused(folder):
    make_newer(folder / "models.npz")
    make_newer(folder / "jobs" / "config.json")
    with pytest.raises(InputError, match=NEWER):
        read_arrays(folder / "models.npz", MODELS_VERSION)
    with pytest.raises(InputError, match=NEWER):
        running_config(folder)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("batches.csv", lambda text: text[:-30], "batches.csv: is truncated"),
        ("provenance.json", lambda text: text[:-30], "provenance.json: is damaged"),
        ("provenance.json", lambda text: text.replace('"seed": 3', '"seed": 4'), "lists none"),
        ("provenance.json", lambda text: text.replace('"n_bits": 14,', ""), "has no n_bits"),
        ("provenance.json", lambda text: text.replace('"n_bits": 14', '"n_bits": []'), "n_bits"),
    ],
)
def test_a_damaged_study_is_not_replayed(folder, name, change, message):
    (folder / name).write_text(change((folder / name).read_text()))
    with pytest.raises(InputError, match=message):
        Replay(folder)
