import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.neighbors import KNeighborsClassifier

from biaslearn import InputError
from biaslearn.data.tasks import Task
from biaslearn.pipeline.config import find, read
from biaslearn.stats.design import Design
from biaslearn.studies.kinds import KINDS, resolve
from biaslearn.studies.paper.plan import choices
from biaslearn.studies.paper.report.units import RATE
from biaslearn.studies.paper.tasks import tasks_of
from biaslearn.studies.paper.variants.claim_tests import judge
from biaslearn.studies.paper.variants.designs import complete_claims
from biaslearn.studies.paper.variants.neighbour import nearest_along

CLAIM = {"claim": "c", "method": "a", "versus": ["b"]}


def verdicts(errors_by_size, combinations=4, **claim):
    """Judge a claim on methods with these mean errors and a little noise."""
    rng = np.random.default_rng(0)
    designs = [
        Design(
            {"train_size": size, "combination_size": 3},
            {name: rng.normal(mean, 0.005, (5, 4)) for name, mean in errors.items()},
            np.arange(4) % combinations,
        )
        for size, errors in errors_by_size.items()
    ]
    part = {"methods": list(designs[0].errors), "train_sizes": list(errors_by_size)}
    claims, tests = judge(
        complete_claims([CLAIM | claim], {"p": part}), {"p": designs}, {"p": RATE}
    )
    return [claim.verdict for claim in claims], tests, designs


@pytest.mark.parametrize(
    ("errors", "claim", "verdict"),
    [
        ({"a": 0.1, "b": 0.15}, {}, "replicated"),
        ({"a": 0.2, "b": 0.15}, {}, "not_replicated"),
        ({"a": 0.1, "b": 0.1}, {}, "inconclusive"),
        ({"a": 0.11, "b": 0.1}, {"margin": 0.03}, "replicated"),
        ({"a": 0.1, "b": 0.15}, {"factor": 0.5}, "not_replicated"),
        ({"a": 0.05, "b": 0.15}, {"factor": 0.5}, "replicated"),
        ({"a": 0.1, "b": 0.15, "c": 0.05}, {"versus": ["b", "c"]}, "not_replicated"),
    ],
)
def test_verdict(errors, claim, verdict):
    assert verdicts({50: errors}, **claim)[0] == [verdict]


def test_sizes_are_judged_apart_or_together():
    errors = {50: {"a": 0.1, "b": 0.2}, 100: {"a": 0.2, "b": 0.1}}
    assert verdicts(errors)[0] == ["replicated", "not_replicated"]
    assert verdicts(errors, each_size=False)[0] == ["not_replicated"]
    assert verdicts(errors, train_sizes=[50])[0] == ["replicated"]


def test_one_combination_takes_the_paired_t_test():
    _, tests, [design] = verdicts({50: {"a": 0.1, "b": 0.101}}, combinations=1)
    means = [errors.mean(axis=1) for errors in design.errors.values()]
    assert tests["p_value"][0] == pytest.approx(stats.ttest_rel(*means, alternative="less").pvalue)


@pytest.fixture(scope="module")
def given(tiny):
    design = {"train_sizes": [50], "combination_sizes": [3], "methods": ["separate", "again"]}
    return {
        "kind": "contrasts",
        "seed": 3,
        "design": tiny | design | {"grids": {"again": {"method": "shared_layers", "restarts": 2}}},
        "parts": [
            {"name": "none", "seeds": [8, 3], "subspace_neighbour": True},
            {"name": "all", "design": {"combination_sizes": [6]}},
        ],
        "claims": [{"claim": "<b>", "part": "all", "method": "again", "versus": ["separate"]}],
    }


@pytest.fixture(scope="module")
def study(given, run_study):
    return run_study(given)


def test_the_tables_agree_with_the_scores(study):
    _, folder = study
    scores, errors = (pd.read_csv(folder / name) for name in ("scores.csv", "errors.csv"))
    means = scores.groupby(["part", "method"])["error"].mean().to_dict()
    errors = errors.set_index(["part", "method"])
    assert errors["error"].to_dict() == pytest.approx(means)
    assert errors["candidates"]["all"].to_dict() == {"again": 6, "separate": 1}
    [test] = pd.read_csv(folder / "claim_tests.csv").itertuples()
    assert (test.error, test.df) == (pytest.approx(means["all", "again"]), 1)
    assert "&lt;b&gt;" in (folder / "report.html").read_text()


def test_a_part_with_seeds_is_tested_over_them(study):
    _, folder = study
    scores = pd.read_csv(folder / "scores.csv").query("part == 'none'")
    means = scores.pivot_table("error", "seed", "method")
    assert list(means) == ["again", "separate", "subspace_neighbour"]
    assert list(means.index) == [3, 8]
    errors, tests = (
        pd.read_csv(folder / name).query("part == 'none'").set_index("method")
        for name in ("errors.csv", "comparisons.csv")
    )
    assert errors["lowest"].to_dict() == pytest.approx(means.min().to_dict())
    assert errors["highest"].to_dict() == pytest.approx(means.max().to_dict())
    expected = stats.ttest_rel(means["subspace_neighbour"], means["separate"], alternative="less")
    assert tests["p_value"]["subspace_neighbour"] == pytest.approx(expected.pvalue)


def test_rows_with_no_net_keep_the_models_in_step_with_the_scores(study):
    _, folder = study
    sizes = pd.read_csv(folder / "scores.csv")["n_parameters"].fillna(0)
    assert np.diff(np.load(folder / "models.npz")["start"]).tolist() == sizes.tolist()


def test_the_control_is_one_nearest_neighbour_along_a_direction():
    rng = np.random.default_rng(0)
    known, new, u = rng.normal(size=(30, 4)), rng.normal(size=(50, 4)), rng.normal(size=(4, 1))
    labels = rng.integers(2, size=30).astype(float)
    expected = KNeighborsClassifier(1).fit(known @ u, labels).predict(new @ u)
    assert np.array_equal(nearest_along(u.ravel(), Task(known, labels))(new), expected)


def test_a_report_refuses_scores_that_lack_a_part(study, tmp_path):
    config, folder = study
    shutil.copy(folder / "diagnostics.csv", tmp_path)
    pd.read_csv(folder / "scores.csv").query("part == 'none'").to_csv(tmp_path / "scores.csv")
    with pytest.raises(InputError, match="no rows for part all"):
        KINDS[config["kind"]].report(config, tmp_path, tmp_path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"part": "al"}, r"claims\[0\].part: .* did you mean all"),
        ({"versus": ["pooled"]}, r"claims\[0\].versus: all does not run pooled"),
        ({"versus": ["again"]}, "the method itself"),
        ({"train_sizes": [100]}, "does not train on 100"),
        ({"margn": 1}, "did you mean margin"),
    ],
)
def test_a_claim_that_cannot_be_judged_is_refused_before_training(given, change, message):
    with pytest.raises(InputError, match=message):
        resolve(given | {"claims": [given["claims"][0] | change]}, "")


def test_restarts_add_to_the_stored_batches(given):
    def keys(restarts):
        grids = {"again": {"method": "shared_layers", "restarts": restarts}}
        config = resolve(given["design"] | {"grids": grids}, "")
        return {batch.key for batch in choices(config)["again", 50, 3]}

    assert keys(1) < keys(3)
    assert len(keys(3)) == 3 * len(keys(1))


def test_other_families_keep_the_labels_and_invert_half_of_the_bits(given):
    related, unrelated = (
        tasks_of(resolve(given["design"] | {"n_families": n}, "")) for n in (1, 3)
    )
    flips = []
    for function in related.names:
        before, after = (tasks.task(function, 1, "train") for tasks in (related, unrelated))
        assert np.array_equal(before.targets, after.targets)
        [flip] = np.unique(before.inputs != after.inputs, axis=0)
        flips.append(tuple(flip))
    assert [sum(flip) for flip in flips] == [0, 7, 7] * 2
    assert len(set(flips)) == 3


@pytest.mark.parametrize("name", ["ablations", "extensions", "transfer", "replication", "subspace"])
def test_a_bundled_study_is_valid_and_its_stored_config_is_too(name):
    config = resolve(read(find(name)), name)
    assert resolve(config, name) == config


def test_every_control_has_as_many_candidates_as_the_manifold():
    parts = {p["name"]: p["design"] for p in resolve(read(find("ablations")), "")["parts"]}
    papers = {"separate", "shared_layers", "family_discovery"}
    for name in ("full_grid", "controls"):
        groups = choices(parts[name])
        for (label, *sizes), batches in groups.items():
            assert label in papers or len(batches) >= len(groups["affine_manifold", *sizes])


def test_in_modern_every_method_has_twelve_candidates_and_the_pilots_architectures():
    pilot = Path(__file__).parents[4] / "results/reference/modern_pilot"
    for part in resolve(read(find("modern")), "")["parts"]:
        kept = pd.read_csv(pilot / f"{part['name']}_architectures.csv").query("kept")
        for (method, *_), batches in choices(part["design"]).items():
            assert len(batches) == 12, method
            if method != "family_discovery":
                tried = {"-".join(map(str, batch.settings["hidden"])) for batch in batches}
                assert tried == set(kept["architecture"][kept["method"] == method])
