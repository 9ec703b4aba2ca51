"""What each change redoes. A step or batch is redone exactly when its name changes."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from tiny_study import ROOT, TINY, tiny

from biaslearn.pipeline import config, fingerprint
from biaslearn.pipeline.plan import make_plan

PRINT_PLAN = """
import json, sys
from pathlib import Path
from biaslearn.pipeline import config, plan
assert plan.__file__.startswith(sys.argv[2])
made = plan.make_plan(config.resolve(config.read(Path(sys.argv[1])), ""))
names = {batch.key: batch.job for batch in made.batches}
print(json.dumps(names | {made.collect: "collect", made.report: "report"}))
"""
METHODS = {"separate", "family_discovery", "affine_manifold"}


def names_in(plan):
    names = {batch.key: batch.job for batch in plan.batches}
    return names | {plan.collect: "collect", plan.report: "report"}


def redone(names):
    before = names_in(make_plan(tiny()))
    return sorted(label for name, label in names.items() if name not in before)


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("another checkout")
    for name in "src", "workflow":
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "config.yaml", folder)
    return folder


def redone_in(checkout):
    done = subprocess.run(
        [sys.executable, "-c", PRINT_PLAN, TINY, checkout],
        env=os.environ | {"PYTHONPATH": str(checkout / "src")},
        stdout=subprocess.PIPE,
        check=True,
    )
    return set(redone(json.loads(done.stdout)))


@pytest.mark.parametrize(
    ("file", "addition", "expected"),
    [
        ("training/loop.py", "# A comment.", set()),
        ("methods/shared_layers.py", "EDIT = 1", set()),
        ("methods/affine_manifold.py", "EDIT = 1", {"affine_manifold", "collect", "report"}),
        ("methods/separate.py", "EDIT = 1", {"separate", "family_discovery", "collect", "report"}),
        ("training/loop.py", "EDIT = 1", {*METHODS, "collect", "report"}),
        ("studies/paper/evaluation.py", "EDIT = 1", {"collect", "report"}),
        ("studies/paper/report/figures.py", "EDIT = 1", {"report"}),
        ("report/page.html.j2", "<hr>", {"report"}),
    ],
)
def test_an_edit_redoes_only_what_depends_on_it(checkout, file, addition, expected):
    path = checkout / "src" / "biaslearn" / file
    original = path.read_text()
    path.write_text(f"{original}\n{addition}\n")
    try:
        assert redone_in(checkout) == expected
    finally:
        path.write_text(original)


def test_a_new_commit_in_another_folder_redoes_nothing(checkout):
    git = ["git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    subprocess.run([*git, "init", "--quiet"], check=True)
    subprocess.run([*git, "commit", "-qm", "New", "--allow-empty", "--no-gpg-sign"], check=True)
    assert redone_in(checkout) == set()


def test_a_comment_or_a_reordered_list_redoes_nothing(tmp_path):
    text = TINY.read_text().replace("[0, 0.1]", "[0.1, 0]") + "# A comment.\n"
    text = text.replace("[separate, family_discovery,", "[family_discovery, separate,")
    assert text.count("[0.1, 0]") == text.count("[family_discovery, separate") == 1
    (tmp_path / "study.yaml").write_text(text)
    plan = make_plan(config.resolve(config.read(tmp_path / "study.yaml"), ""))
    assert plan.steps == make_plan(tiny()).steps

    lists = {"architectures": [[2], [], [3]], "train_sizes": [20, 10]}
    backwards = {key: value[::-1] for key, value in lists.items()}
    assert make_plan(tiny(**lists)).steps == make_plan(tiny(**backwards)).steps


def test_where_and_in_what_pieces_it_runs_redoes_nothing():
    plan = make_plan(tiny(out="elsewhere", job_seconds=0.01, min_job_seconds=0.1))
    assert plan.jobs.keys() != make_plan(tiny()).jobs.keys()
    assert redone(names_in(plan)) == []


def test_one_more_lambda_trains_only_the_new_candidate():
    plan = make_plan(tiny(grids={"affine_manifold": {"lambdas": [0, 0.1, 1]}}))
    assert redone(names_in(plan)) == ["affine_manifold", "collect", "report"]


@pytest.mark.parametrize("change", [{"seed": 4}, {"training": {"learning_rate": 0.5}}])
def test_a_setting_that_matters_retrains_everything(change):
    plan = make_plan(tiny(**change))
    assert len(redone(names_in(plan))) == len(plan.batches) + 2


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ('def f():\n    "Old."\n    return (1,\n 2)', "def f():\n    return 1, 2  # New.", True),
        ("x = 1", "x = 1.0", False),
        ("x = 0", "x = False", False),
        ("x = ''", "x = None", False),
        ("x = a[1:]", "x = a[:1]", False),
        ("x = f'{a!r}'", "x = f'{a}'", False),
        ("x = {**a}", "x = {None: a}", False),
    ],
)
def test_a_files_digest_follows_its_meaning(tmp_path, first, second, same):
    digests = []
    for name, text in ("first.py", first), ("second.py", second):
        (tmp_path / name).write_text(text)
        digests.append(fingerprint._closure([tmp_path / name]))
    assert (digests[0] == digests[1]) == same
