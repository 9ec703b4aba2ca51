from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from biaslearn import InputError
from biaslearn.studies.kinds import KINDS, resolve, run_in_process
from biaslearn.studies.paper.claims.cells import paper_cells
from biaslearn.studies.paper.plan import plan
from biaslearn.studies.paper.published import BOLD, P_VALUES
from biaslearn.studies.paper.variants.multiverse import distance, effects
from biaslearn.studies.paper.variants.multiverse.factorial import ROWS
from biaslearn.studies.paper.variants.multiverse.plan import controls_of, designs_of

KIND = KINDS["multiverse"]
LEVELS = np.array(ROWS)
FACTORS = [{"name": name, "levels": [{"name": "off"}, {"name": "on"}]} for name in "abcdefg"]


def study(**design):
    small = {
        "n_functions": 6,
        "n_datasets": 3,
        "train_sizes": [50],
        "combination_sizes": [3],
        "architectures": [[], [2]],
        "training": {"max_epochs": 20, "patience": 20},
        "grids": {
            "family_discovery": {"weights": [0.1], "max_rounds": 1},
            "affine_manifold": {"architectures": [[2]], "dimensions": [1], "lambdas": [0, 0.1]},
        },
    }
    seeds = list(range(16))
    return {"kind": "multiverse", "seeds": seeds, "factors": FACTORS, "design": small | design}


def judged(holds, support):
    return effects.dependence(holds, effects.factor_effects(support, list("abcdefg")), FACTORS)


def test_the_design_is_balanced_and_of_resolution_four():
    signs = 2 * LEVELS - 1
    assert len(set(ROWS)) == 16
    for order in (1, 2, 3):
        for factors in combinations(range(7), order):
            assert signs[:, factors].prod(axis=1).sum() == 0


def test_an_effect_is_a_difference_of_means_tested_against_the_residual():
    signs = 2 * LEVELS - 1
    found = effects.factor_effects(3 * LEVELS[:, 4] + signs[:, 0] * signs[:, 1], list("abcdefg"))
    assert found["effect"].tolist() == pytest.approx([0, 0, 0, 0, 3, 0, 0])
    # The residual is 16 squares of 1 on 8 degrees of freedom, and each mean is of 8.
    assert found["std_error"].tolist() == pytest.approx([np.sqrt(2 * (1 / 8 + 1 / 8))] * 7)
    assert found["p_holm"][4] == pytest.approx(7 * 0.002827, rel=1e-3)


@pytest.mark.parametrize(
    ("holds", "pattern", "depends_on", "by_level"),
    [
        (np.arange(16) > 1, "nearly all", "", ""),
        (np.arange(16) < 2, "nearly none", "", ""),
        (LEVELS[:, 5] == 0, "depends", "f", "off 8 of 8, on 0 of 8"),
        (LEVELS[:, 0] != LEVELS[:, 1], "varies", "", ""),
    ],
)
def test_the_rule_of_dependence(holds, pattern, depends_on, by_level):
    assert list(judged(holds, holds).values()) == [pattern, depends_on, by_level]


@pytest.mark.parametrize("measure", [np.positive, np.sign], ids=["cells", "claims"])
def test_pure_noise_seldom_names_a_factor(measure):
    noise = measure(np.random.default_rng(0).normal(size=(100, 16)))
    named = sum(bool(judged(support > 0, support)["depends_on"]) for support in noise)
    assert named <= 9  # A rate of 5% gives more in 1 of 35 samples.


def test_the_published_results_lie_at_distance_zero():
    rows = pd.DataFrame([key._asdict() | {"p_value": p} for key, p in P_VALUES.items()])
    won = [row.method in BOLD[row.combination_size, row.train_size] for row in rows.itertuples()]
    rows["mean_difference"] = np.where(won, -0.1, 0.1)
    figures = {figure: figure.value for figure in distance.FIGURES}
    same = distance.with_normal_scores(paper_cells(rows))
    assert distance.distance(same, figures) == 0
    assert distance.distance(same, figures | {distance.FIGURES[0]: 0.0915}) == pytest.approx(1 / 7)

    rows["mean_difference"] *= -1
    turned = distance.with_normal_scores(paper_cells(rows))
    assert distance.distance(turned, figures) > 0.5
    rows["p_value"] = np.random.default_rng(0).uniform(0, 0.1, 36)
    for cells in (same, turned, distance.with_normal_scores(paper_cells(rows))):
        assert (cells["support"] > 0).equals(cells["agreement"] == "agrees")


@pytest.fixture(scope="module")
def tiny_run(tmp_path_factory):
    """A tiny multiverse's config and folder, trained and scored."""
    folder = tmp_path_factory.mktemp("multiverse")
    return run_in_process(study(), folder, report=False), folder


def test_a_tiny_run_keeps_the_controls_apart_from_the_four_methods(tiny_run):
    _, folder = tiny_run
    scores = pd.read_parquet(folder / "scores.parquet")
    assert scores.groupby(["specification", "method"]).size().tolist() == [18] * 16 * 4
    assert pd.read_parquet(folder / "runs.parquet")["specification"].nunique() == 16
    controls = pd.read_parquet(folder / "control_scores.parquet").set_index("method")
    assert set(scores.query("method == 'shared_layers'")["architecture"]) == {"none", "2"}
    assert set(controls["architecture"]["shared_layers_matched"]) == {"2"}
    assert set(controls["weight"]["family_control"]) == {0}
    starts = scores.query("method == 'family_discovery'")["architecture"]
    assert controls["architecture"]["family_control"].tolist() == starts.tolist()


def test_the_controls_add_only_the_batches_of_weight_zero(tiny_run):
    design = designs_of(tiny_run[0])[1]
    own = {batch.key for batch in plan(design)}
    [added] = [batch for batch in plan(controls_of(design)) if batch.key not in own]
    assert (added.method, added.settings["candidate"]["weight"]) == ("family_discovery", 0)


def test_the_report_recovers_effects_planted_in_the_stored_scores(tiny_run, tmp_path):
    config, folder = tiny_run
    diagnostics = pd.read_csv(folder / "diagnostics.csv")
    diverged = diagnostics.eval("measurement == 'diverged' and specification == 2")
    diagnostics.loc[diverged, "value"] = 3
    diagnostics.to_csv(tmp_path / "diagnostics.csv", index=False)
    rng = np.random.default_rng(1)
    for name in ("scores.parquet", "control_scores.parquet"):
        rows = pd.read_parquet(folder / name)
        levels = LEVELS[rows["specification"] - 1]
        # The manifold always gains 10 points, and shared layers do at the second level of c.
        gains = rows["method"].eq("affine_manifold") | rows["method"].eq("shared_layers") & (
            levels[:, 2] == 1
        )
        rows["error"] = 0.3 - 0.1 * gains + rng.normal(0, 0.01, len(rows))
        rows["lambda"] = 0.1 * levels[:, 4]
        rows.to_parquet(tmp_path / name)
    KIND.report(config, tmp_path, tmp_path / "out")

    def table(name, *index):
        return pd.read_csv(tmp_path / "out" / f"{name}.csv").fillna("").set_index(list(index))

    written = {path.name for path in (tmp_path / "out").iterdir()}
    assert written == {name.rstrip("/") for name in KIND.steps[1].files}
    cells = table("cells", "method", "versus")
    assert cells["pattern"]["affine_manifold", "separate"] == "nearly all"
    assert cells["depends_on"]["shared_layers", "separate"] == "c"
    assert cells["depends_on"]["family_discovery", "separate"] == ""
    on_error = table("effects", "subject")["effect"]["shared_layers, n = 50"]
    assert on_error.tolist() == pytest.approx([0, 0, -0.1, 0, 0, 0, 0], abs=0.005)
    matched = table("matched", "method")
    assert matched["mean_difference"].tolist() == pytest.approx([-0.1, 0, 0], abs=0.005)
    assert matched["lower"]["affine_manifold"] == 16
    claims = table("claims", "claim")
    # Claim 1 is about 300 examples, which this study lacks.
    assert claims["pattern"].iloc[0] == "unsettled"
    large_lambda = claims.iloc[10]
    assert large_lambda[["verdict", "depends_on"]].tolist() == ["inconclusive", "e"]
    specifications = table("specifications", "specification")
    assert specifications["manifold_diverged"].tolist() == [0, 3 / 12] + [0] * 14
    assert specifications["cells_agreeing"].sum() == 16 * cells["share_agreeing"].sum()
    assert specifications.query("closest").index.tolist() == [specifications["distance"].idxmin()]


def test_scores_that_lack_a_specification_are_refused(tiny_run, tmp_path):
    config, folder = tiny_run
    scores = pd.read_parquet(folder / "scores.parquet")
    scores.query("specification != 7").to_parquet(tmp_path / "scores.parquet")
    with pytest.raises(InputError, match=r"scores\.parquet: has no rows for specification 7"):
        KIND.report(config, tmp_path, tmp_path / "out")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (study(seed=1), "design.seed"),
        (study(n_function=3), "specification 1: design.n_function: unknown key"),
        (study(methods=["separate", "shared_layers"]), "has the paper's methods"),
        (study(train_sizes=[60]), "must be among the paper's"),
        ({"specifications": [{"train_sizes": [100]}] + [{}] * 15}, "2: design.train_sizes"),
        ({"factors": FACTORS[:6] + FACTORS[:1]}, r"factors\[6\].name: a is taken"),
        ({"seeds": [1] * 16}, "seeds: lists a value twice"),
    ],
)
def test_a_fault_names_its_key(changes, message):
    with pytest.raises(InputError, match=message):
        resolve(study() | changes, "")
