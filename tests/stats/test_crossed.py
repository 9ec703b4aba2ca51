import itertools
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from biaslearn.stats.crossed import MeanSquare, anova_table, crossed_anova, mean_square_of_mean
from biaslearn.stats.result import t_p_value

ROWS = np.array([[-1.0], [0.0], [1.0]])
COLUMNS = np.array([[-3.0, -1.0, 1.0, 3.0]])
# Orthogonal to both factors, with mean square 4/3. Those of ROWS and COLUMNS are 4 and 20.
RESIDUALS = ROWS * np.array([[1.0, -1.0, -1.0, 1.0]])


# A double holds only four of the digits that vary in SmLs07.
@pytest.mark.parametrize(
    ("whole_part", "tolerance"),
    [(1, 1e-8), (10**6, 1e-8), (10**12, 2e-4)],
    ids=["SmLs01", "SmLs04", "SmLs07"],
)
def test_nist_certified_results_for_generated_tables(whole_part, tolerance):
    """Simon and Lesage's tables (1989), from NIST's Statistical Reference Datasets.

    Each of nine groups has its mean once, and then ten values on each side of it, 0.1 away.
    """
    means = [4, *[3, 5] * 4]
    tenths = [mean + step for mean in means for step in (0, *[-1, 1] * 10)]
    values = np.array([float(f"{whole_part}.{digit}") for digit in tenths])
    table = anova_table(values, pd.DataFrame({"group": np.repeat(range(9), 21)}))
    assert table["df"].tolist() == [8, 180]
    found = [*table["sum_sq"], table["F"].iloc[0]]
    assert found == pytest.approx([1.68, 1.8, 21], rel=tolerance, abs=0)


@pytest.mark.parametrize("name", ["SiRstv", "AtmWtAg"])
def test_nist_certified_results_for_measured_tables(shared_data, name):
    certified = pd.read_csv(shared_data / "anova" / "certified.csv", index_col="name").loc[name]
    data = pd.read_csv(shared_data / "anova" / f"{name}.csv")
    table = anova_table(data["value"].to_numpy(), data[["group"]])
    assert table["df"].tolist() == certified[["df_between", "df_within"]].tolist()
    expected = certified[["ss_between", "ss_within", "F"]].tolist()
    assert [*table["sum_sq"], table["F"].iloc[0]] == pytest.approx(expected, rel=1e-8, abs=0)


def test_penicillin(shared_data):
    data = pd.read_csv(shared_data / "anova" / "Penicillin.csv")
    result = crossed_anova(data.pivot(index="plate", columns="sample", values="diameter"))
    plate, sample, residual = result.table["mean_sq"]
    components = [(plate - residual) / 6, (sample - residual) / 24, residual]
    assert components == pytest.approx([0.7169, 3.7311, 0.3024], rel=1e-3)
    assert result.comparison.std_error == pytest.approx(0.8086, rel=1e-3)


def test_dyestuff2_has_its_negative_component_set_to_zero(shared_data):
    data = pd.read_csv(shared_data / "anova" / "Dyestuff2.csv")
    one_way = anova_table(data["Yield"].to_numpy(), data[["Batch"]])
    assert one_way["mean_sq"].tolist() == pytest.approx([8.3363, 14.9459], rel=1e-4)
    data["position"] = data.groupby("Batch").cumcount()
    result = crossed_anova(data.pivot(index="Batch", columns="position", values="Yield"))
    batch, position, residual = result.table["mean_sq"]
    assert batch < residual
    assert result.comparison.std_error == pytest.approx(math.sqrt(max(position, residual) / 30))


@pytest.mark.parametrize(
    ("rows", "columns", "residuals", "variance", "df"),
    [
        (1, 1, 1, 68 / 3, (68 / 3) ** 2 / (4**2 / 2 + 20**2 / 3 + (4 / 3) ** 2 / 6)),
        (1, 0.1, 1, 4, 2),
        (0.1, 1, 1, 20, 3),
        (0.1, 0.1, 1, 4 / 3, 6),
        (1, 0, 0, 4, 2),
        (0, 1, 0, 20, 3),
        (0, 0, 1, 4 / 3, 6),
        (1, 1, 0, 24, 24**2 / (4**2 / 2 + 20**2 / 3)),
    ],
)
def test_each_mix_of_components_by_hand(rows, columns, residuals, variance, df):
    table = 0.1 * (-2 + rows * ROWS + columns * COLUMNS + residuals * RESIDUALS)
    result = crossed_anova(table, alternative="less")
    std_error = 0.1 * math.sqrt(variance / 12)
    assert (result.comparison.std_error, result.comparison.df) == pytest.approx((std_error, df))
    assert result.comparison.p_value == pytest.approx(stats.t.cdf(-0.2 / std_error, df))
    assert result.comparison.ci_high == pytest.approx(-0.2 + stats.t.ppf(0.975, df) * std_error)
    assert math.isnan(result.p_fixed) == (residuals == 0)
    assert math.isnan(result.p_quasi_f) == (rows == columns == 0)


def test_the_other_tests_by_hand():
    table = -2 + ROWS + COLUMNS + RESIDUALS
    above = 48 + 4 / 3
    degrees = above**2 / (48**2 + (4 / 3) ** 2 / 6), 24**2 / (4**2 / 2 + 20**2 / 3)
    quasi_f = stats.f.sf(above / 24, *degrees)
    assert crossed_anova(table).p_quasi_f == pytest.approx(quasi_f)
    assert crossed_anova(table).p_fixed == pytest.approx(stats.f.sf(36, 1, 6))
    assert crossed_anova(table, alternative="less").p_quasi_f == pytest.approx(quasi_f / 2)
    assert crossed_anova(-table, alternative="less").p_quasi_f == pytest.approx(1 - quasi_f / 2)


def test_rounding_does_not_break_the_tie_of_a_lone_error():
    for position in range(0, 50, 7):
        table = np.zeros((5, 10))
        table.flat[position] = 0.002 / 3
        assert crossed_anova(table).comparison.df == 36


SIDES = ("less", "two-sided")


def p_values(tables):
    """[tables, alternatives], with statsmodels' mean squares replaced by their closed form."""
    _, d, c = tables.shape
    means = tables.mean(axis=(1, 2), keepdims=True)
    rows, columns = tables.mean(2, keepdims=True) - means, tables.mean(1, keepdims=True) - means
    effects = c**0.5 * rows, d**0.5 * columns, tables - means - rows - columns
    degrees = d - 1, c - 1, (d - 1) * (c - 1)
    squares = np.transpose([(effect**2).sum(axis=(1, 2)) for effect in effects]) / degrees
    found = []
    for mean, row in zip(means.ravel().tolist(), squares.tolist(), strict=True):
        pooled = mean_square_of_mean(*map(MeanSquare, row, degrees), tolerance=1e-12)
        t = mean / math.sqrt(pooled.value / (d * c)) if pooled.value else None
        found.append([1.0 if t is None else t_p_value(t, pooled.df, side) for side in SIDES])
    for table, both in zip(tables[:2], found, strict=False):
        real = [crossed_anova(table, alternative=side).comparison.p_value for side in SIDES]
        assert both == pytest.approx(real)
    return np.array(found)


def gaussian_tables(rng, n, combinations, dataset, combination):
    return (
        dataset * rng.normal(size=(n, 5, 1))
        + combination * rng.normal(size=(n, 1, combinations))
        + rng.normal(size=(n, 5, combinations))
    )


def count_tables(rng, n, combinations, mean_count, spread):
    """Differences of two equally good methods that each make few errors in 1,500 predictions."""
    shape = (2, n, 5, combinations)
    luck = np.exp(spread * gaussian_tables(rng, 2 * n, combinations, 1, 1).reshape(shape))
    first, second = rng.binomial(1500, np.minimum(mean_count / 1500 * luck, 0.5)) / 1500
    return first - second


@pytest.mark.parametrize("combinations", [5, 10])
def test_false_rejections(combinations):
    rng, n = np.random.default_rng(0), 4000
    mixes = itertools.product([0, 0.5, 3], repeat=2)
    nulls = [gaussian_tables(rng, n, combinations, *mix) for mix in mixes]
    counts = itertools.product([0.02, 0.2, 2], [0, 1])
    nulls += [count_tables(rng, n, combinations, *mix) for mix in counts]
    by_side = np.transpose([np.mean(p_values(tables) < 0.05, axis=0) for tables in nulls])
    for side, rates in zip(SIDES, by_side, strict=True):
        print(f"{side}: Gaussian {min(rates[:9]):.1%} to {max(rates[:9]):.1%}", end="; ")
        print(f"counts {min(rates[9:]):.1%} to {max(rates[9:]):.1%}")
        # Three standard errors above 5%; and a test that never rejects is no use either.
        assert 0.04 < max(rates) < 0.0605, rates
