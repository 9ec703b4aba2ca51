"""What each change redoes. A batch or step is redone when its digest changes, or its input."""

import importlib.util
import shutil
import sys

import pytest
from small_tables import LINEAR, LONG, configure, sites
from tiny_study import KIND, ROOT, TINY, keys, tiny

from biaslearn.pipeline import bundle, config, fingerprint
from biaslearn.pipeline.plan import step_digest
from biaslearn.studies.kinds import KINDS, resolve
from biaslearn.studies.table import source

METHODS = {"separate", "family_discovery", "affine_manifold"}
STEPS = {"score", "anova", "tables", "page"}
PACKAGE = ROOT / "src" / "biaslearn"


def names_in(study):
    kind = KINDS[study["kind"]]
    batches = kind.plan(study)
    names = {b.key: b.settings.get("method", b.method) for b in batches}
    return names | {step_digest(kind, s, study, batches) + s.rule: s.rule for s in kind.steps}


def redone(study, before=None):
    before = before or names_in(tiny())
    return sorted(label for name, label in names_in(study).items() if name not in before)


def forget(*files):
    """Make the next fingerprint read these files again."""
    for cached in fingerprint._closure, fingerprint._file_at:
        cached.cache_clear()
    for file in files:
        fingerprint._sources.pop(file, None)


@pytest.fixture
def redone_by_edit(monkeypatch):
    """What an edit to one of the package's files redoes. The edit is made as the file is read."""
    read, edited = type(PACKAGE).read_bytes, {}
    monkeypatch.setattr(type(PACKAGE), "read_bytes", lambda p: edited.get(p) or read(p))

    def measure(study, file, change):
        before, path = names_in(study), PACKAGE / file
        text = path.read_text()
        edited[path] = (change(text) if callable(change) else f"{text}\n{change}\n").encode()
        assert edited[path] != text.encode()
        forget(path)
        try:
            return set(redone(study, before))
        finally:
            edited.clear()
            forget(path)

    return measure


@pytest.mark.parametrize(
    ("file", "change", "expected"),
    [
        ("training/loop.py", "# A comment.", set()),
        ("methods/shared_layers.py", "EDIT = 1", set()),
        ("methods/__init__.py", lambda t: t.replace("BUILT_IN = {", 'BUILT_IN = {"a":"",'), set()),
        ("__init__.py", lambda text: text.replace('__version__ = "', '__version__ = "9'), set()),
        ("studies/kinds.py", "EDIT = 1", set()),
        ("methods/affine_manifold.py", "EDIT = 1", {"affine_manifold", *STEPS}),
        ("methods/separate.py", "EDIT = 1", {"separate", "family_discovery", *STEPS}),
        ("training/loop.py", "EDIT = 1", METHODS | STEPS),
        ("training/__init__.py", "EDIT = 1", METHODS | STEPS),
        ("methods/__init__.py", "EDIT = 1", METHODS | STEPS),
        ("studies/paper/evaluation.py", "EDIT = 1", {"score"}),
        ("stats/crossed.py", "EDIT = 1", {"anova", "page"}),
        ("studies/paper/report/figures.py", "EDIT = 1", {"page"}),
        ("report/page.html.j2", "<hr>", {"page"}),
    ],
)
def test_an_edit_redoes_only_what_depends_on_it(redone_by_edit, file, change, expected):
    assert redone_by_edit(tiny(), file, change) == expected


def test_compare_depends_on_the_parsed_table_and_not_on_the_reader(
    redone_by_edit, tmp_path, monkeypatch
):
    study = configure(sites(), tmp_path, *LONG, *LINEAR)
    assert redone_by_edit(study, "data/reading/table.py", "EDIT = 1") <= STEPS
    assert redone_by_edit(study, "algorithms/similarity/trunk.py", "EDIT = 1") <= STEPS
    assert redone_by_edit(study, "training/loop.py", "EDIT = 1") <= STEPS
    assert "linear" in redone_by_edit(study, "studies/table/train.py", "EDIT = 1")
    before = keys(study)
    source.source_of(study).problem().features.iloc[0, 0] += 1
    assert not set(keys(study)) & set(before)


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_no_edit_to_a_report_retrains(kind, monkeypatch):
    monkeypatch.setattr(fingerprint, "_sources", {})
    forget()
    fingerprint.of(kind.train or f"{kind.package}.train", kind.unhashed)
    assert len(fingerprint._sources) > 5
    assert not [file for file in fingerprint._sources if "report" in str(file.relative_to(PACKAGE))]


def test_another_checkout_of_any_commit_has_the_same_fingerprints(tmp_path, monkeypatch):
    before = fingerprint.of("biaslearn.studies.paper.train")
    copy = shutil.copytree(PACKAGE, tmp_path / "biaslearn", ignore=lambda *_: ["__pycache__"])
    monkeypatch.setattr(fingerprint, "_PACKAGE", copy)
    monkeypatch.setattr(fingerprint, "_sources", {})
    assert fingerprint.of("biaslearn.studies.paper.train") == before
    assert all(file.is_relative_to(copy) for file in fingerprint._sources)

    taken, edited = fingerprint.snapshot(), copy / "seeds.py"
    edited.write_text(edited.read_text() + "# A comment.")
    assert fingerprint.changed_since(taken) == []
    edited.write_text("EDIT = 1")
    assert fingerprint.changed_since(taken) == [edited]


@pytest.mark.parametrize(
    ("statement", "file", "counts"),
    [
        ("from . import helper", "mine/helper.py", True),
        ("from .deep.er import x", "mine/deep/er.py", True),
        ("from .deep.er import x", "mine/deep/__init__.py", True),
        ("import mine.deep.er", "mine/deep/er.py", True),
        ("import beside as b", "beside.py", True),
        ("importlib.import_module('mine.helper')", "mine/helper.py", True),
        ("import_module('.helper', __package__)", "mine/helper.py", True),
        ("import_module(f'{__package__}.helper')", "mine/helper.py", True),
        ("__import__('beside')", "beside.py", True),
        ("pass", "mine/__init__.py", True),
        ("pass", "mine/helper.py", False),
        ("if TYPE_CHECKING: from . import helper", "mine/helper.py", False),
    ],
)
def test_a_plugins_helpers_count_whatever_the_form_of_the_import(
    tmp_path, monkeypatch, statement, file, counts
):
    (tmp_path / "mine" / "deep").mkdir(parents=True)
    for name in "beside", "mine/__init__", "mine/helper", "mine/deep/__init__", "mine/deep/er":
        (tmp_path / f"{name}.py").write_text("x = 1")
    path = tmp_path / "mine" / "method.py"
    path.write_text(f"import numpy\nclass Mine:\n  def fit(self):\n    {statement}")
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.util.module_from_spec(importlib.util.spec_from_file_location("m", path))
    monkeypatch.setitem(sys.modules, "m", module)
    module.__spec__.loader.exec_module(module)
    monkeypatch.setattr(fingerprint, "_sources", {})
    before = fingerprint.of_class(module.Mine)
    assert all(file.is_relative_to(tmp_path) for file in fingerprint._sources)
    (tmp_path / file).write_text("x = 2")
    forget(tmp_path / file)
    assert (fingerprint.of_class(module.Mine) != before) == counts


def test_a_public_name_leads_to_its_module(tmp_path):
    (tmp_path / "plugin.py").write_text("from biaslearn import Network")
    assert (
        bundle.PACKAGE / "training/network.py" in fingerprint._read(tmp_path / "plugin.py").imports
    )


def test_a_comment_or_a_reordered_list_redoes_nothing(tmp_path):
    text = TINY.read_text().replace("[0, 0.1]", "[0.1, 0]") + "# A comment.\n"
    text = text.replace("[separate, family_discovery,", "[family_discovery, separate,")
    assert text.count("[0.1, 0]") == text.count("[family_discovery, separate") == 1
    (tmp_path / "study.yaml").write_text(text)
    assert redone(resolve(config.read(tmp_path / "study.yaml"), "")) == []

    lists = {"architectures": [[2], [], [3]], "train_sizes": [20, 10]}
    backwards = {key: value[::-1] for key, value in lists.items()}
    assert names_in(tiny(**lists)) == names_in(tiny(**backwards))


def test_where_and_in_what_pieces_it_runs_redoes_nothing():
    assert redone(tiny(out="elsewhere", job_seconds=0.01, min_job_seconds=0.1)) == []


def test_one_more_lambda_trains_only_the_new_candidate():
    study = tiny(grids={"affine_manifold": {"lambdas": [0, 0.1, 1]}})
    assert redone(study) == sorted(["affine_manifold", *STEPS])


@pytest.mark.parametrize("change", [{"seed": 4}, {"training": {"learning_rate": 0.5}}])
def test_a_setting_that_matters_retrains_everything(change):
    assert len(redone(tiny(**change))) == len(KIND.plan(tiny())) + len(STEPS)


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
        digests.append(fingerprint._read(tmp_path / name).digest)
    assert (digests[0] == digests[1]) == same
