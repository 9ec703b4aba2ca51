"""What a run does with the folder that it finds. The batches here are stand-ins, not trained."""

import json

import numpy as np
import pytest
from tiny_study import snapshot, tiny

from biaslearn.errors import InputError
from biaslearn.pipeline import failures, manifests
from biaslearn.pipeline.folder import lock, prepare, survey
from biaslearn.pipeline.plan import make_plan
from biaslearn.pipeline.progress import Progress
from biaslearn.pipeline.store import Store

CONFIG = tiny()
PLAN = make_plan(CONFIG)
BATCH = PLAN.batches[0]


@pytest.fixture
def folder(tmp_path):
    for batch in PLAN.batches:
        Store(tmp_path).save(batch, {"error": np.zeros(3)})
    prepare(tmp_path, CONFIG, PLAN)
    for step, name in (PLAN.collect, "scores.csv"), (PLAN.report, "anova/table.csv"):
        with manifests.publishing(tmp_path, step) as staging:
            (staging / name).parent.mkdir(exist_ok=True)
            (staging / name).write_text("old\n")
    return tmp_path


def test_a_finished_folder_is_left_as_it_is_however_the_jobs_are_cut(folder):
    before = snapshot(folder)
    assert prepare(folder, CONFIG, PLAN).steps == []
    assert snapshot(folder) == before

    recut = make_plan(tiny(job_seconds=0.01))
    assert prepare(folder, CONFIG, recut).steps == []
    assert all((folder / manifests.receipt(step)).exists() for step in recut.steps)


@pytest.mark.parametrize("with_receipt", [True, False])
@pytest.mark.parametrize("length", [0, 100, -1])
def test_a_truncated_batch_is_named_dropped_and_redone(folder, capsys, length, with_receipt):
    path = Store(folder).path(BATCH)
    path.write_bytes(path.read_bytes()[:length])
    job = next(job.name for job in PLAN.jobs.values() if BATCH in job.batches)
    if not with_receipt:
        (folder / manifests.receipt(job)).unlink()
    state = prepare(folder, CONFIG, PLAN)
    assert f"{path} is truncated or altered" in capsys.readouterr().err
    assert (state.steps, state.pending) == ([job, PLAN.collect, PLAN.report], {BATCH.key})
    assert not path.exists()
    assert not (folder / "scores.csv").exists()


def test_a_truncated_receipt_is_named_and_costs_no_training(folder, capsys):
    path = folder / manifests.receipt(PLAN.steps[0])
    whole = path.read_bytes()
    path.write_bytes(whole[:20])
    assert prepare(folder, CONFIG, PLAN).steps == []
    assert str(path) in capsys.readouterr().err
    assert path.read_bytes() == whole


@pytest.mark.parametrize(("name", "first"), [("scores.csv", -2), ("anova/table.csv", -1)])
def test_an_altered_result_is_made_again_without_training(folder, name, first):
    (folder / name).write_text("ol")
    assert survey(folder, PLAN).steps == PLAN.steps[first:]


def test_old_results_leave_before_a_changed_study_starts_and_the_users_files_stay(folder):
    (folder / "notes.txt").write_text("mine")
    prepare(folder, tiny(seed=4), make_plan(tiny(seed=4)))
    assert {path.name for path in folder.iterdir()} == {"batches", "jobs", "notes.txt"}
    assert (folder / "jobs" / "outdated" / "scores.csv").read_text() == "old\n"
    # Going back trains nothing.
    assert survey(folder, PLAN).steps == [PLAN.collect, PLAN.report]


def test_a_file_of_the_users_with_a_results_name_is_kept(tmp_path):
    (tmp_path / "scores.csv").write_text("mine")
    with manifests.publishing(tmp_path, PLAN.collect) as staging:
        (staging / "scores.csv").write_text("new")
    assert (tmp_path / "scores.csv").read_text() == "new"
    assert (tmp_path / "jobs" / "replaced" / "scores.csv").read_text() == "mine"


def test_a_receipt_cannot_reach_outside_its_folder(folder, tmp_path_factory):
    other = tmp_path_factory.mktemp("other") / "file"
    other.write_text("mine")
    for name in str(other), f"../{other.parent.name}/file":
        content = {"format_version": 1, "files": {name: "0"}}
        (folder / manifests.receipt(PLAN.report)).write_text(json.dumps(content))
        prepare(folder, CONFIG, PLAN)
        assert other.exists()


def test_a_failed_step_publishes_nothing(tmp_path):
    with pytest.raises(RuntimeError), manifests.publishing(tmp_path, PLAN.collect) as staging:
        (staging / "scores.csv").write_text("half")
        raise RuntimeError
    assert list(tmp_path.iterdir()) == []


def test_a_lock_lasts_as_long_as_its_holder(tmp_path):
    with lock(tmp_path), pytest.raises(InputError, match=r"another run .*\(process \d+ on "):
        lock(tmp_path)
    lock(tmp_path).close()


def test_the_time_left_comes_from_this_runs_own_pace(tmp_path):
    store, (first, second, *rest) = Store(tmp_path), PLAN.batches
    store.save(first, {})
    progress = Progress(PLAN, tmp_path)
    assert "left" not in progress.line(10)
    store.save(second, {})
    left = 10 * sum(batch.seconds for batch in rest) / second.seconds
    assert progress.line(10).startswith("2 of 4 batches done")
    assert progress.line(10).endswith(f"about {left:.0f} s left")


@pytest.mark.parametrize(
    ("log", "shown"),
    [("Traceback (most recent call last):\nKeyError: 7", "KeyError: 7"), ("", "want of memory")],
)
def test_a_crashed_or_killed_job_is_explained(tmp_path, capsys, log, shown):
    assert failures.explain(tmp_path, PLAN, since=0) is None
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs" / f"{PLAN.steps[0]}.log").write_text(log)
    assert failures.explain(tmp_path, PLAN, since=0) == failures.EXPLAINED
    assert shown in capsys.readouterr().err
