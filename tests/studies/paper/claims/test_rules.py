"""Each rule must be able to give each of its verdicts."""

import numpy as np
import pandas as pd
import pytest
from synthetic_study import make_config, make_study, small_config

from biaslearn.studies.paper.claims import choice_claims, error_claims
from biaslearn.studies.paper.claims.rules import judge_claims
from biaslearn.studies.paper.claims.scope import departures
from biaslearn.studies.paper.claims.study_data import CHOICE, StudyData


@pytest.fixture(scope="module")
def study():
    return make_study(make_config())


@pytest.fixture
def evidence(study):
    return StudyData(make_config(), *(frame.copy() for frame in study))


def assign(frame, query, **values):
    rows = frame.query(query).index
    for name, value in values.items():
        frame.loc[rows, name] = value(frame.loc[rows]) if callable(value) else value


def in_first(share, then, otherwise):
    """`then` in that share of the choices, and `otherwise` in the rest."""

    def values(rows):
        number = rows.groupby(CHOICE).ngroup()
        return np.where(number < round(share * number.nunique()), then, otherwise)

    return values


@pytest.mark.parametrize("column", ["error", "validation_error"])
def test_one_error_decides_claims_1_and_2(evidence, column):
    assign(evidence.scores, "train_size == 300", error=0.0, validation_error=0.0)
    assert error_claims.sharing_is_perfect(evidence)[1] is True
    assert error_claims.family_is_imperfect(evidence)[1] is False
    one = "train_size == 300 and dataset == 2 and task == 'f0000001' and combination_size == 6"
    assign(evidence.scores, f"{one} and method != 'affine_manifold'", **{column: 0.002})
    text, holds = error_claims.sharing_is_perfect(evidence)
    assert holds is False
    assert "shared layers errorless in 74 of 75" in text
    assert error_claims.family_is_imperfect(evidence)[1] is True


@pytest.mark.parametrize(
    ("mean", "slope", "holds"),
    [(0.036, 0.001, True), (0.076, 0.001, True), (0.08, 0.001, False), (0.08, 0.03, None)],
)
def test_claim_3(evidence, mean, slope, holds):
    assign(evidence.scores, "train_size == 300", error=lambda s: mean + slope * (s["dataset"] - 3))
    text, found = error_claims.separate_error(evidence)
    assert found is holds
    assert text.startswith(f"{mean:.2%}")
    assert "not independent" not in text
    evidence.config["input_coding"] = "centred"
    assert "not independent" in error_claims.separate_error(evidence)[0]


@pytest.mark.parametrize(
    ("at_50", "at_100", "against_shared", "against_family"),
    [(50, 35, True, False), (47, 62, False, True), (36, 62, False, False), (75, 75, False, False)],
)
def test_claims_4_and_5(evidence, at_50, at_100, against_shared, against_family):
    evidence.scores["error"] = 0.2
    for size, wins in {50: at_50, 100: at_100}.items():
        rows = f"method == 'affine_manifold' and train_size == {size}"
        assign(evidence.scores, rows, error=in_first(wins / 75, 0.1, 0.3))
    text, holds = error_claims.manifold_against_shared(evidence)
    assert f"wins {at_50 / 75:.2%} and ties 0.00% of 75 at 50" in text
    assert holds is against_shared
    assert error_claims.manifold_against_family(evidence)[1] is against_family


def test_equal_counts_of_errors_tie_despite_rounding(evidence):
    evidence.scores["error"] = np.resize([0.1, 0.2, 0.3], len(evidence.scores))
    assign(evidence.scores, "method == 'affine_manifold'", error=0.2)
    assert error_claims.manifold_against_shared(evidence)[0].count("ties 100.00%") == 2


@pytest.mark.parametrize(("share", "holds"), [(0.9, True), (0.52, None), (0.49, False)])
@pytest.mark.parametrize(
    ("judge", "method", "column", "hit", "miss"),
    [
        (choice_claims.deep_and_narrow, "shared_layers", "architecture", "2-6", "2-8"),
        (choice_claims.deep_and_narrow, "shared_layers", "architecture", "1-3-3", "none"),
        (choice_claims.few_components, "family_discovery", "components", 2, 3),
        (choice_claims.extreme_dimension, "affine_manifold", "d", 29, 30),
        (choice_claims.extreme_dimension, "affine_manifold", "d", 71, 70),
        (choice_claims.large_lambda, "affine_manifold", "lambda", 1, 0.01),
    ],
)
def test_mostly_must_beat_blind_choice(evidence, judge, method, column, hit, miss, share, holds):
    evidence.scores["n_parameters"] = 100
    rows = f"method == '{method}'" + (" and combination_size == 6" * (column == "components"))
    assign(evidence.scores, rows, **{column: in_first(share, hit, miss)})
    assert judge(evidence)[1] is holds


def test_claim_7(evidence):
    evidence.scores["n_layers"] = 3
    assert choice_claims.shares_everything(evidence) == ("0 of 225 choices", False)
    few = StudyData(evidence.config, evidence.scores.query("combination == 10"), pd.DataFrame())
    assert choice_claims.shares_everything(few) == ("0 of 15 choices", None)
    assign(evidence.scores, "method == 'shared_layers'", layers_shared=in_first(1 / 225, 3, 2))
    assert choice_claims.shares_everything(evidence) == ("1 of 225 choices", True)


@pytest.mark.parametrize(
    ("warm", "fresh", "holds"), [(0.3, 0.1, True), (0.3, 0.2, False), (0.05, 0, False)]
)
def test_claim_9(evidence, warm, fresh, holds):
    assign(evidence.diagnostics, "measurement == 'start_saturation'", value=warm)
    assign(evidence.diagnostics, "measurement == 'fresh_saturation'", value=fresh)
    assert choice_claims.warm_starts_saturate(evidence)[1] is holds


def test_claim_12(evidence):
    assert choice_claims.lambda_helps_midway(evidence)[1] is True
    grid = evidence.diagnostics
    one = grid.query("train_size == 300 and combination_size == 3")
    alone = StudyData(evidence.config, evidence.scores, one)
    assert choice_claims.lambda_helps_midway(alone)[1] is None
    assign(grid, "`lambda` >= 0.1 and d > 0.7 * n_parameters", value=0.0)
    assert choice_claims.lambda_helps_midway(evidence)[1] is False


def test_what_a_small_study_cannot_address_is_inconclusive():
    config = small_config(architectures=[[2, 4], [3, 3]])
    scores, diagnostics = make_study(config)
    claims = judge_claims(config, scores, diagnostics.query("`lambda` not in [0, 0.01]"))
    unmeasured = [n for n, claim in enumerate(claims, 1) if claim.measured.startswith("not meas")]
    assert unmeasured == [1, 2, 3, 6, 8, 11, 12]
    assert {claims[n - 1].verdict for n in [*unmeasured, 4, 5]} == {"inconclusive"}
    assert claims[8].measured.endswith("[not the paper's design]")


def test_departures_from_the_papers_design(study):
    _, diagnostics = study
    assert departures(make_config(), diagnostics) == []
    assert departures(make_config(n_datasets=2), diagnostics) == ["data sets: 2 (paper: 5)"]
    for thinned in ("d != 11", "`lambda` != 1", "architecture != '1-3-3'"):
        (departure,) = departures(make_config(), diagnostics.query(thinned))
        assert "grid" in departure


@pytest.mark.parametrize(
    ("method", "grid"),
    [
        ("separate", {"restarts": 10}),
        ("shared_layers", {"architectures": {str(size): [[2]] for size in (50, 100, 300)}}),
        ("family_discovery", {"weights": [0.1]}),
        ("family_discovery", {"max_components": 3}),
    ],
)
def test_another_grid_is_a_departure(study, method, grid):
    config = make_config(grids={method: grid})
    assert departures(config, study[1]) == [f"other grids for {method}"]


def test_blind_choice_is_from_the_methods_own_grid(evidence):
    evidence.config["grids"] = {
        "shared_layers": {"architectures": [[], [2, 4]]},
        "family_discovery": {"max_components": 2},
    }
    assert choice_claims.deep_and_narrow(evidence)[0].endswith("blind choice gives 75%")
    text, holds = choice_claims.few_components(evidence)
    assert text.endswith("blind choice gives 100%")
    assert holds is None
