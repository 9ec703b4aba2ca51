"""What a run does with the folder that it finds. The results here are stand-ins, not trained."""

import json

import numpy as np
import pytest
from tiny_study import KIND, keys, snapshot, tiny

from biaslearn.errors import InputError, JobFailedError
from biaslearn.files import checksum
from biaslearn.outputs import BACKUP, manifest_path, publishing
from biaslearn.pipeline import failures, progress
from biaslearn.pipeline.folder import OUTDATED, lock, prepare
from biaslearn.pipeline.scan import scan
from biaslearn.pipeline.store import Store
from biaslearn.pipeline.worker import do_stored_job
from biaslearn.studies.kinds import KINDS

CONFIG = tiny()
KEY = keys(CONFIG)[0]
SEPARATE, FAMILY = "train-separate-20-1", "train-family_discovery-20-1"
STEPS = {"score", "anova", "tables", "page"}


def start(folder, config=CONFIG):
    found = scan(KIND, config, folder, cores=1)
    stale = found.stale()
    prepare(found, stale, stale)
    return found.plan, stale


def finish(folder, config=CONFIG):
    (plan, stale), store = start(folder, config), Store(folder)
    for job in (job for job in plan.jobs.values() if job.name in stale):
        for key in set(job.keys) - store.keys():
            store.save(plan.batches[key], {"error": np.zeros(3)})
        noted = {"batches": {key: checksum(store.path(key)) for key in job.keys}}
        if not job.keys:
            noted = {"inputs": {n: checksum(folder / n) for n in job.inputs if job.rule != "score"}}
        with publishing(folder, job.name, digest=job.digest, **noted) as staging:
            for name in job.outputs:
                path = staging / (f"{name}one.csv" if name.endswith("/") else name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text('{"format_version": 1}')
    return stale


@pytest.fixture
def folder(tmp_path):
    finish(tmp_path)
    return tmp_path


def test_a_finished_folder_is_left_as_it_is_however_the_jobs_would_be_cut(folder):
    before = snapshot(folder)
    assert scan(KIND, tiny(job_seconds=0.01), folder, cores=64).stale() == set()
    assert snapshot(folder) == before


@pytest.mark.parametrize("with_manifest", [True, False])
@pytest.mark.parametrize("length", [0, 100, -1])
def test_a_truncated_batch_is_named_dropped_and_redone(folder, capsys, length, with_manifest):
    path = Store(folder).path(KEY)
    path.write_bytes(path.read_bytes()[:length])
    if not with_manifest:
        manifest_path(folder, "train-affine_manifold-20-1").unlink()
    others = snapshot(folder, "batches/*")
    del others[f"batches/{KEY}.npz"]
    assert start(folder)[1] >= STEPS
    assert f"{path} is truncated or altered" in capsys.readouterr().err
    assert snapshot(folder, "batches/*") == others
    assert not (folder / "scores.csv").exists()


def test_a_truncated_manifest_is_named_and_costs_no_training(folder, capsys):
    path, before = manifest_path(folder, SEPARATE), snapshot(folder, "batches/*")
    path.write_bytes(path.read_bytes()[:20])
    assert finish(folder) == {SEPARATE, FAMILY, *STEPS}
    assert str(path) in capsys.readouterr().err
    assert snapshot(folder, "batches/*") == before


@pytest.mark.parametrize(
    ("name", "redone"), [("scores.csv", STEPS), ("anova/one.csv", {"anova", "tables"})]
)
def test_an_altered_result_is_kept_and_made_again_without_training(folder, name, redone):
    (folder / name).write_text("edited")
    assert finish(folder) == redone
    assert (folder / BACKUP / "1" / name).read_text() == "edited"


def test_a_report_is_stale_once_the_scores_that_it_read_are_replaced(folder):
    manifest = json.loads(manifest_path(folder, "score").read_text())
    (folder / "scores.csv").write_text("new")
    manifest["files"]["scores.csv"] = checksum(folder / "scores.csv")
    manifest_path(folder, "score").write_text(json.dumps(manifest))
    assert start(folder)[1] == STEPS - {"score"}


def test_old_results_leave_before_a_changed_study_starts_and_the_users_files_stay(folder):
    (folder / "notes.txt").write_text("mine")
    start(folder, tiny(seed=4))
    assert {path.name for path in folder.iterdir() if path.is_file()} == {"notes.txt"}
    assert (folder / OUTDATED / "scores.csv").exists()
    assert not (folder / BACKUP).exists()
    # Going back trains nothing.
    assert scan(KIND, CONFIG, folder, cores=1).stored == set(keys(CONFIG))


def test_the_scores_of_a_dropped_method_leave_with_it(folder):
    finish(folder, tiny(methods=["separate", "affine_manifold"]))
    assert {p.parent.name for p in folder.glob("runs/*/*")} == {"separate", "affine_manifold"}


def test_the_users_files_are_out_of_snakemakes_way_before_it_starts(tmp_path, capsys):
    names = {"scores.csv", "anova/notes.txt", "logs/score.log", "benchmarks/page.tsv"}
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("mine")
    start(tmp_path)
    assert snapshot(tmp_path / BACKUP / "1").keys() == names
    assert "'scores.csv'" in capsys.readouterr().err


def test_the_results_of_the_first_release_are_kept_for_good(tmp_path, capsys):
    (tmp_path / "transfer.csv").write_text("old")
    (tmp_path / "jobs").mkdir()
    manifest = {"format_version": 1, "files": {"transfer.csv": checksum(tmp_path / "transfer.csv")}}
    (tmp_path / "jobs" / "collect-0123.json").write_text(json.dumps(manifest))
    finish(tmp_path)
    assert (tmp_path / BACKUP / "1" / "transfer.csv").read_text() == "old"
    assert "the results of biaslearn 0.1.0 are kept" in capsys.readouterr().err


def test_a_job_of_another_plan_is_refused(folder):
    with pytest.raises(InputError, match="its plan changed while the study was running"):
        do_stored_job(KINDS, folder, SEPARATE, "another digest")


def test_a_lock_lasts_as_long_as_its_holder(tmp_path):
    held = lock(tmp_path)
    with pytest.raises(InputError, match=r"another run .*\(process \d+ on "):
        lock(tmp_path)
    held.release()
    lock(tmp_path).release()


def test_the_time_left_comes_from_this_runs_own_pace(tmp_path):
    store, (first, second, *_) = Store(tmp_path), KIND.plan(CONFIG)
    store.save(first, {})
    line = progress.line({first.key: 1, second.key: 3}, store, elapsed=10)
    assert line == "1 of 2 batches done (25% of the work), 00:30 left"


@pytest.mark.parametrize(
    ("cause", "expected", "message"),
    [
        (InputError("no such luck"), InputError, "^no such luck$"),
        (OSError(28, "No space", "a.npz"), InputError, "^a.npz: No space$"),
        (KeyError("biaslearn: error: 7"), JobFailedError, "(?s)Traceback.*KeyError"),
        (KeyboardInterrupt(), JobFailedError, "want of memory"),
    ],
)
def test_a_failed_job_leaves_its_error(tmp_path, cause, expected, message):
    with failures.recorded(tmp_path, FAMILY):
        pass
    with pytest.raises(type(cause)), failures.recorded(tmp_path, SEPARATE):
        raise cause
    assert failures.failed_jobs(tmp_path) == [SEPARATE]
    with pytest.raises(expected, match=message):
        raise failures.error_of(tmp_path, [SEPARATE])
