from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from biaslearn import InputError
from biaslearn.stats.crossed import crossed_anova
from biaslearn.stats.design import Design
from biaslearn.studies.kinds import KINDS, resolve, run_in_process
from biaslearn.studies.paper.claims.cells import paper_cells
from biaslearn.studies.paper.plan import plan
from biaslearn.studies.paper.published import BOLD, P_VALUES
from biaslearn.studies.paper.variants.multiverse import distance, effects, patterns
from biaslearn.studies.paper.variants.multiverse.factorial import combinations_of, level_matrix
from biaslearn.studies.paper.variants.multiverse.plan import controls_of, designs_of

KIND = KINDS["multiverse"]
FACTORS = [{"name": name, "levels": [{"name": "off"}, {"name": "on"}]} for name in "abcdefg"]
OWN_SEEDS = {"factors": FACTORS, "seeds": list(range(16))}
PAIRED = {"factors": FACTORS[:3], "seeds": [7, 9], "paired": True}
LEVELS, PAIRED_LEVELS = level_matrix(OWN_SEEDS), level_matrix(PAIRED)
ON_SECOND_SEED = np.arange(16) % 2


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
    return {"kind": "multiverse", **OWN_SEEDS, "design": small | design}


def effects_on(config, errors):
    """`errors` is specifications × data sets × combinations."""
    designs = [Design({}, {"method": one}, np.arange(one.shape[1])) for one in errors]
    return effects.factor_effects(config, designs, "method")


def noise(rng, count):
    """Tables in which data sets and combinations have effects of their own."""
    return sum(rng.normal(size=(count, *shape)) for shape in [(5, 1), (1, 10), (5, 10)])


@pytest.mark.parametrize(("n_factors", "count"), [(3, 8), (4, 16), (7, 16)])
def test_the_design_is_balanced_and_of_resolution_four(n_factors, count):
    rows = combinations_of(n_factors)
    assert len(set(rows)) == len(rows) == count
    signs = 2 * np.array(rows) - 1
    for order in (1, 2, 3):
        for factors in combinations(range(n_factors), order):
            assert signs[:, factors].prod(axis=1).sum() == 0


def test_with_a_seed_each_the_specifications_variances_add():
    errors = noise(np.random.default_rng(0), 16)
    each = [crossed_anova(table).comparison for table in errors]
    variances = np.array([(one.std_error / 8) ** 2 for one in each])
    found = effects_on(OWN_SEEDS, errors).iloc[4]
    is_on = LEVELS[:, 4] == 1
    assert found["effect"] == pytest.approx(errors[is_on].mean() - errors[~is_on].mean())
    assert found["std_error"] == pytest.approx(np.sqrt(variances.sum()))
    satterthwaite = variances.sum() ** 2 / (variances**2 / [one.df for one in each]).sum()
    assert found["df"] == pytest.approx(satterthwaite)


def test_pairing_shows_an_effect_far_smaller_than_the_luck_of_a_seed():
    rng = np.random.default_rng(0)
    luck = 10 * noise(rng, 2)[ON_SECOND_SEED]
    # As for the manifold under a common start, the factor c changes nothing at all.
    training = 0.1 * noise(rng, 8)[2 * (np.arange(16) // 4) + ON_SECOND_SEED]
    errors = luck + training + 0.3 * PAIRED_LEVELS[:, 1, None, None]
    found = effects_on(PAIRED, errors)
    assert found["effect"].tolist() == pytest.approx([0, 0.3, 0], abs=0.1)
    assert (found["p_holm"] < 0.05).tolist() == [False, True, False]
    assert found.loc[2, ["effect", "p_value"]].tolist() == [0, 1]


def test_copies_of_a_run_do_not_count_as_evidence():
    """Where two factors change nothing, each seed has two distinct runs, and not eight."""
    runs = noise(np.random.default_rng(0), 2)
    config = PAIRED | {"seeds": [7]}
    found = effects_on(config, runs[level_matrix(config)[:, 0]]).iloc[0]
    assert found["p_value"] == pytest.approx(crossed_anova(runs[1] - runs[0]).comparison.p_value)


def test_pure_noise_seldom_shows_an_effect():
    rng = np.random.default_rng(0)
    shown = sum(effects_on(PAIRED, noise(rng, 16))["p_holm"].min() < 0.05 for _ in range(60))
    assert shown <= 6  # A rate of 5% gives more in 1 of 34 samples.


def test_one_data_set_gives_effects_with_no_test():
    found = effects_on(PAIRED, noise(np.random.default_rng(0), 16)[:, :1])
    assert found["effect"].notna().all()
    assert found["p_holm"].isna().all()


A, B = PAIRED_LEVELS[:, 0] == 1, PAIRED_LEVELS[:, 1] == 1


@pytest.mark.parametrize(
    ("holds", "p_of_a", "expected"),
    [
        (np.arange(16) > 1, 0.01, ["nearly all", "", ""]),
        (np.arange(16) < 2, 0.01, ["nearly none", "", ""]),
        (A & B, 0.01, ["depends", "a", "off 0 of 8, on 4 of 8"]),
        (A & B, 0.06, ["varies", "", ""]),
        (A != B, 0.01, ["varies", "", ""]),
        (ON_SECOND_SEED, 0.01, ["depends", "seed", "seed 7 in 0 of 8, seed 9 in 8 of 8"]),
        # A claim has no test, and so needs a wider gap.
        (A & B, None, ["varies", "", ""]),
        (A, None, ["depends", "a", "off 0 of 8, on 8 of 8"]),
    ],
)
def test_the_rule_of_dependence(holds, p_of_a, expected):
    p_values = [p_of_a, 1, 1]
    tests = pd.DataFrame({"factor": list("abc"), "p_value": p_values, "p_holm": p_values})
    found = patterns.pattern_of(PAIRED, holds, tests if p_of_a else None)
    assert list(found.values()) == expected


def test_pure_noise_seldom_names_a_factor_for_a_claim():
    verdicts = np.random.default_rng(0).normal(size=(100, 16)) > 0
    named = sum(bool(patterns.pattern_of(OWN_SEEDS, holds)["depends_on"]) for holds in verdicts)
    assert named <= 9  # A rate of 5% gives more in 1 of 35 samples.


def test_a_seed_is_not_blamed_where_each_specification_has_its_own():
    assert patterns.pattern_of(OWN_SEEDS, LEVELS[:, 0] != LEVELS[:, 1])["pattern"] == "varies"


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
        return pd.read_csv(tmp_path / "out" / f"{name}.csv", keep_default_na=False, index_col=index)

    written = {path.name for path in (tmp_path / "out").iterdir()}
    assert written == {name.rstrip("/") for name in KIND.steps[1].files}
    cells = table("cells", "method", "versus")
    assert cells["pattern"]["affine_manifold", "separate"] == "nearly all"
    assert cells["depends_on"]["shared_layers", "separate"] == "c"
    assert cells["depends_on"]["family_discovery", "separate"] == ""
    on_error = table("effects", "subject")["effect"]["shared_layers, M = 3, n = 50"]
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


def test_a_paired_study_trains_once_what_a_factor_does_not_touch(tmp_path):
    start = {
        "name": "c",
        "levels": [{"name": "own"}, {"name": "same", "design": {"same_start": True}}],
    }
    config = run_in_process(study() | PAIRED | {"factors": [*FACTORS[:2], start]}, tmp_path)
    designs = designs_of(config)
    assert [design["seed"] for design in designs.values()] == [7, 9] * 8
    own = {batch.key for batch in plan(designs[1])}
    added = {batch.method for batch in plan(designs[3]) if batch.key not in own}
    assert added == {"separate", "family_discovery"}

    found = pd.read_csv(tmp_path / "effects.csv").query("measure == 'error' and effect != 0")
    assert set(found["factor"]) == {"c"}
    assert set(found["subject"].str.split(",").str[0]) == added
    specifications = pd.read_csv(tmp_path / "specifications.csv")
    closest = specifications.query("closest")
    assert closest["seed"].tolist() == [7, 9]
    means = specifications.groupby(["a", "b", "c"])["distance"].mean()
    assert closest["distance"].mean() == pytest.approx(means.min())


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
        ({"specifications": [{}] * 8}, "specifications: has 8, but the study has 16"),
        ({"seeds": [1, 2]}, "seeds: has 2, but 7 factors give 16 combinations"),
        (PAIRED | {"specifications": [{"n_datasets": 4}] + [{}] * 15}, "2: design.n_datasets"),
        ({"seeds": [1] * 16}, "seeds: lists a value twice"),
    ],
)
def test_a_fault_names_its_key(changes, message):
    with pytest.raises(InputError, match=message):
        resolve(study() | changes, "")
