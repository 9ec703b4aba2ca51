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
from tiny_study import KIND, TINY, keys, snapshot, tiny

from biaslearn import outputs
from biaslearn.cli import main
from biaslearn.errors import InputError
from biaslearn.files import read_arrays, write_arrays
from biaslearn.pipeline import index, provenance
from biaslearn.pipeline.plan import FILE as PLAN_FILE
from biaslearn.pipeline.plan import Plan, last_config
from biaslearn.pipeline.replay import Replay
from biaslearn.pipeline.scan import scan
from biaslearn.pipeline.store import Store
from biaslearn.studies.kinds import KINDS
from biaslearn.studies.paper.collect import MODELS_VERSION
from biaslearn.studies.paper.evaluation import error_on_test
from biaslearn.studies.paper.tasks import tasks_of
from biaslearn.studies.paper.train import network_named

V1 = Path(__file__).parent / "formats" / "v1"
NEWER = "format version 2 is newer than this biaslearn reads"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(V1, tmp_path / "study")


def make_newer(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".npz":
        write_arrays(path, {}, version=2)
    else:
        path.write_text(json.dumps({"format_version": 2}))


def test_batches_match_their_index_and_manifests():
    lines = index.read(V1).values()
    assert len(lines) == 4
    for line in lines:
        arrays = Store(V1).read(line["key"])[0]
        assert index.checksum(arrays) == line["checksum"]
        assert index.mean_error(arrays) == line["mean_error"]
    manifest = outputs.read_manifest(*V1.glob("jobs/separate-*.json"))
    assert outputs.is_as_written(V1, *manifest["files"], [manifest])
    assert provenance.altered(V1) == []
    assert last_config(V1)["name"] == "tiny"


def test_todays_plan_still_finds_the_stored_batches_by_their_settings():
    replay = Replay(KINDS, V1)
    assert len(replay.batches) == replay.n_stored == replay.n_planned == 4


def test_the_stored_models_give_the_stored_scores():
    tasks = tasks_of(provenance.stored_config(KINDS, V1))
    models, scores = read_arrays(V1 / "models.npz", MODELS_VERSION), pd.read_csv(V1 / "scores.csv")
    settings = Replay(KINDS, V1).batches[0].settings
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


@pytest.mark.parametrize("file", ["batch", "manifest"])
def test_a_newer_job_file_is_refused_and_not_redone(tmp_path, capsys, file):
    paths = {
        "batch": Store(tmp_path).path(keys(tiny())[0]),
        "manifest": outputs.manifest_path(tmp_path, "score"),
    }
    make_newer(paths[file])
    assert main(["run", str(TINY), "--out", str(tmp_path), "--dry-run"]) == 2
    assert f"{paths[file]}: {NEWER}" in capsys.readouterr().err


def test_newer_models_and_a_newer_last_config_are_refused(folder):
    make_newer(folder / "models.npz")
    make_newer(folder / "jobs" / "config.json")
    with pytest.raises(InputError, match=NEWER):
        read_arrays(folder / "models.npz", MODELS_VERSION)
    with pytest.raises(InputError, match=NEWER):
        last_config(folder)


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
        Replay(KINDS, folder)


def test_a_stored_plan_is_read_back_whole_and_a_newer_one_is_refused(tmp_path):
    plan = scan(KIND, tiny(), tmp_path, cores=1).plan
    next(iter(plan.batches.values())).settings["hidden"] = (2,)
    plan.save(tmp_path)
    loaded = Plan.load(tmp_path)
    assert (loaded.jobs, loaded.config) == (plan.jobs, plan.config)
    assert [(b.key, b.settings) for b in loaded.batches.values()] == [
        (b.key, b.settings) for b in plan.batches.values()
    ]
    make_newer(tmp_path / PLAN_FILE)
    with pytest.raises(InputError, match=NEWER):
        Plan.load(tmp_path)


def test_a_released_folders_scores_serve_the_tables_and_its_batches_are_stale(folder):
    as_released = tiny(input_coding="centred", training={"learning_rate": 0.03})
    found = scan(KIND, as_released, folder, cores=1)
    assert found.stale(whole=False) == {"anova", "tables", "page"}
    assert found.stale() == found.plan.jobs.keys()
    assert found.count_superseded(found.plan.batches) == 4
    assert "score" in scan(KIND, tiny(), folder, cores=1).stale(whole=False)


def test_tables_keeps_a_report_of_the_users(tmp_path, capsys):
    (tmp_path / "report.html").write_text("mine")
    with mock.patch("biaslearn.pipeline.kinds.Kind.report") as report:
        report.side_effect = lambda config, folder, out: (out / "report.html").write_text("ours")
        assert main(["tables", str(V1), "--out", str(tmp_path)]) == 0
    assert (tmp_path / outputs.BACKUP / "1" / "report.html").read_text() == "mine"
    assert "'report.html'" in capsys.readouterr().err
