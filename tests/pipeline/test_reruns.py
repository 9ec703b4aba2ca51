"""What each change redoes. A batch or step is redone when its digest changes, or its input."""

import importlib.util
import os
import shutil
import sys
import time

import grimp
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from small_tables import LINEAR, LONG, configure, sites
from tiny_study import KIND, ROOT, TINY, keys, tiny

from biaslearn.api.plugins import plugged_in
from biaslearn.digests import digest
from biaslearn.errors import InputError
from biaslearn.pipeline import bundle, config, fingerprint
from biaslearn.pipeline.plan import step_digest
from biaslearn.pipeline.python_files import summary_of
from biaslearn.pipeline.scan import scan
from biaslearn.pipeline.worker import do_job
from biaslearn.plugins import plugin_estimators
from biaslearn.studies.kinds import KINDS, resolve
from biaslearn.studies.table import source
from biaslearn.studies.table.keys import source_digest
from biaslearn.tabular import learners

METHODS = {"separate", "family_discovery", "affine_manifold"}
STEPS = {"score", "anova", "tables", "page"}
PACKAGE = ROOT / "src" / "biaslearn"


@pytest.fixture(autouse=True)
def forget_afterwards():
    yield
    fingerprint.forget()


@pytest.fixture(scope="module")
def import_graph():
    return grimp.build_graph("biaslearn", exclude_type_checking_imports=True, cache_dir=None)


def names_in(study):
    kind = KINDS[study["kind"]]
    batches = kind.plan(study)
    names = {b.key: b.settings.get("method", b.method) for b in batches}
    return names | {step_digest(kind, s, study, batches) + s.rule: s.rule for s in kind.steps}


def redone(study, before=None):
    before = before or names_in(tiny())
    return sorted(label for name, label in names_in(study).items() if name not in before)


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
        fingerprint.forget()
        try:
            return set(redone(study, before))
        finally:
            edited.clear()
            fingerprint.forget()

    return measure


@pytest.mark.parametrize(
    ("file", "change", "expected"),
    [
        ("training/loop.py", "# A comment.", set()),
        ("methods/shared_layers.py", "EDIT = 1", set()),
        ("studies/kinds.py", "EDIT = 1", set()),
        ("methods/affine_manifold.py", "EDIT = 1", {"affine_manifold", *STEPS}),
        ("methods/separate.py", "EDIT = 1", {"separate", "family_discovery", *STEPS}),
        ("training/loop.py", "EDIT = 1", METHODS | STEPS),
        ("methods/base.py", "EDIT = 1", METHODS | STEPS),
        ("studies/paper/evaluation.py", "EDIT = 1", {"score"}),
        ("stats/crossed.py", "EDIT = 1", {"anova", "page"}),
        ("studies/paper/report/figures.py", "EDIT = 1", {"page"}),
        ("report/page.html.j2", "<hr>", {"page"}),
    ],
)
def test_an_edit_redoes_only_what_depends_on_it(redone_by_edit, file, change, expected):
    assert redone_by_edit(tiny(), file, change) == expected


def test_a_new_built_in_method_or_release_retrains_nothing(redone_by_edit):
    assert redone_by_edit(tiny(), "__init__.py", '__version__ = "9"') <= STEPS
    assert redone_by_edit(tiny(), "methods/__init__.py", 'BUILT_IN["new"] = ""') <= STEPS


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
def test_a_batch_covers_what_its_training_imports_and_no_report(kind, import_graph):
    train = kind.train or f"{kind.package}.train"
    left_out = ("biaslearn.pipeline", *kind.unhashed)
    imported, waiting = set(), [train]
    while waiting:
        if (module := waiting.pop()) not in imported and not module.startswith(left_out):
            imported.add(module)
            waiting += import_graph.find_modules_directly_imported_by(module)
    fingerprint.forget()
    fingerprint.of(train, kind.unhashed)
    files = [file.relative_to(PACKAGE.parent).with_suffix("") for file in fingerprint._sources]
    covered = {".".join(file.parts).removesuffix(".__init__") for file in files}
    assert len(imported) > 5
    assert imported - {"biaslearn._moved"} <= covered
    assert not [module for module in covered if "report" in module]
    # An `__init__` is left out of the digest, so it must compute nothing.
    sources = fingerprint._sources.items()
    assert not [file for file, one in sources if file.name == "__init__.py" and one.versions]


def test_our_code_imports_by_name_only_where_that_is_accounted_for():
    """If this fails, make the user of the new name add its fingerprint to the batch's `source`."""
    files = [file for file in PACKAGE.rglob("*.py") if summary_of(file).named]
    by_name = {file.relative_to(PACKAGE).as_posix() for file in files}
    assert by_name <= {
        # The plan of each kind fingerprints the class or the module that these give.
        *("plugins.py", "pipeline/kinds.py", "tabular/learners/__init__.py"),
        *("studies/table/relations/__init__.py", "studies/extra_tasks/systems/__init__.py"),
        # The learner that makes a model imports its class, and the settings name the kernel.
        *("tabular/saving.py", "training/paths.py"),
        # The compiled trees give the bits of the Python that is fingerprinted.
        "tabular/forests.py",
        # These load libraries, commands and old pickles.
        *("methods/base.py", "training/runtime.py", "cli/__init__.py", "_moved.py"),
    }


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Put a version of a distribution ahead of the installed ones."""
    (site := tmp_path / "site-packages").mkdir()
    monkeypatch.syspath_prepend(site)

    def write(name, version, requires="", code=None):
        (info := site / f"{name.replace('-', '_')}-0.dist-info").mkdir(exist_ok=True)
        required = f"Requires-Dist: {requires}\n" if requires else ""
        (info / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n{required}")
        if code is not None:
            (site / f"{name}.py").write_text(code)
            (info / "RECORD").write_text(f"{name}.py,sha256={digest(code)},1\n")
        importlib.invalidate_caches()
        os.utime(site, ns=(0, time.time_ns()))
        fingerprint.forget()

    return write


@pytest.mark.parametrize(
    ("library", "expected"),
    [
        ("jaxlib", METHODS | STEPS),
        ("numpy", METHODS | STEPS),
        ("statsmodels", {"anova", "page"}),
        ("tqdm", set()),
    ],
)
def test_an_upgrade_redoes_what_the_library_decides(install, library, expected):
    before = names_in(tiny())
    install(library, "99.0")
    found = set(redone(tiny(), before))
    assert found >= expected
    assert found & METHODS == expected & METHODS
    assert bool(found) == bool(expected)


def test_a_job_refuses_to_run_after_an_upgrade(install, tmp_path):
    plan = scan(KIND, tiny(), tmp_path, cores=1).plan
    install("jax", "99.0")
    with pytest.raises(InputError, match="version of jax changed while the study was running"):
        do_job(KIND, tmp_path, plan, plan.jobs["score"])


def test_a_plugins_library_counts_with_its_files_and_what_it_requires(install, tmp_path):
    (plugin := tmp_path / "plugin.py").write_text("from booster import Booster")
    install("engine", "1")
    states = [("booster", "1", "engine>=1", "a"), ("booster", "2", "engine>=1", "a")]
    states += [("booster", "2", "engine>=1", "b"), ("engine", "2")]
    found = set()
    for state in states:
        install(*state)
        found.add(fingerprint.of_file(plugin))
    assert len(found) == len(states)
    install("unrelated", "1", code="")
    assert fingerprint.of_file(plugin) in found


@pytest.mark.parametrize(
    "definition",
    [
        "from my_features import expand",
        "import my_features\ndef expand(x): return my_features.expand(x)",
        "def expand(x):\n  import my_features\n  return my_features.expand(x)",
    ],
)
def test_a_module_that_an_estimator_calls_counts(tmp_path, monkeypatch, definition):
    (tmp_path / "my_features.py").write_text("from my_powers import expand")
    (tmp_path / "my_powers.py").write_text("def expand(x): return x")
    monkeypatch.syspath_prepend(tmp_path)
    script = {"__name__": "__main__"}
    exec(definition, script)
    mine = make_pipeline(FunctionTransformer(script["expand"]), Ridge())

    def source():
        fingerprint.forget()
        with plugged_in([], {"mine": mine}):
            return source_digest(learners.get("pooled_mine"), "")

    try:
        before = source()
        assert source() == before
        (tmp_path / "my_powers.py").write_text("def expand(x): return x**2")
        assert source() != before
    finally:
        for name in "my_features", "my_powers":
            sys.modules.pop(name, None)


def test_an_edited_plugin_is_run_again(tmp_path):
    for alpha in 1, 20:
        (plugin := tmp_path / "plugin.py").write_text(
            f"from sklearn.linear_model import Ridge\nESTIMATORS = {{'mine': Ridge({alpha})}}"
        )
        os.utime(plugin, (alpha, alpha))
        with plugged_in([plugin], None):
            assert plugin_estimators()["mine"].estimator.alpha == alpha


def test_another_checkout_of_any_commit_has_the_same_fingerprints(tmp_path, monkeypatch):
    before = fingerprint.of("biaslearn.studies.paper.train")
    copy = shutil.copytree(PACKAGE, tmp_path / "biaslearn", ignore=lambda *_: ["__pycache__"])
    monkeypatch.setattr(fingerprint, "_PACKAGE", copy)
    fingerprint.forget()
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
        ("from beside import x", "beside.py", True),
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
    fingerprint.forget()
    before = fingerprint.of_class(module.Mine)
    assert all(file.is_relative_to(tmp_path) for file in fingerprint._sources)
    (tmp_path / file).write_text("x = 2")
    fingerprint.forget()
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
        digests.append(summary_of(tmp_path / name).digest)
    assert (digests[0] == digests[1]) == same
