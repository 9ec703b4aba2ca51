import itertools

import numpy as np
import pandas as pd
import pytest

from biaslearn.errors import InputError
from biaslearn.stats.adjust import holm
from biaslearn.stats.comparisons import compare_methods
from biaslearn.stats.crossed import crossed_anova


@pytest.fixture
def scores():
    """Numbers as labels, and the same task names in every combination."""
    cells = itertools.product(["base", "good", "poor"], [1, 2, 10], [1, 2, 3, 40], ["a", "b"])
    frame = pd.DataFrame(cells, columns=["method", "dataset", "combination", "task"])
    level = frame["method"].map({"base": 0.3, "good": 0.25, "poor": 0.35})
    return frame.assign(error=level + np.random.default_rng(0).normal(0, 0.05, len(frame)))


def compared(scores):
    return compare_methods(scores, "base").frame


def test_pairs_signs_and_degrees_of_freedom(scores):
    result = compare_methods(scores, "base")
    assert result.frame[["method", "versus", "alternative"]].to_numpy().tolist() == [
        ["good", "base", "less"],
        ["poor", "base", "less"],
        ["good", "poor", "two-sided"],
    ]
    base, good, _ = scores["error"].to_numpy().reshape(3, 3, 4, 2).mean(axis=3)
    expected = crossed_anova(good - base, alternative="less").comparison
    assert result.frame.loc[0, "p_value"] == pytest.approx(expected.p_value)
    assert result.frame.loc[0, "mean_difference"] == pytest.approx((good - base).mean())
    assert result.frame.loc[1, "p_value"] > 0.5
    assert result.tables[0]["df"].tolist() == [2, 3, 6]


def test_order_changes_nothing(scores):
    shuffled = scores.sample(frac=1, random_state=0).iloc[:, ::-1]
    pd.testing.assert_frame_equal(compared(shuffled), compared(scores), check_exact=True)


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e9), (1e-12, 0), (1e12, 0)])
def test_units_and_offsets_change_no_p_value(scores, scale, offset):
    moved = scores.assign(error=scale * scores["error"] + offset)
    np.testing.assert_allclose(compared(moved)["p_value"], compared(scores)["p_value"], rtol=1e-4)


@pytest.mark.parametrize("offset", [0, 1e6])
def test_equal_and_constant_differences(scores, offset):
    base = scores["error"].to_numpy()[:24] + offset
    result = compared(scores.assign(error=np.concatenate([base, base, base + 0.1])))
    assert result.loc[0, ["p_value", "p_holm", "note"]].tolist() == [
        1,
        1,
        "all differences are zero",
    ]
    assert result.loc[1:, ["p_value", "p_holm", "p_quasi_f", "p_fixed"]].isna().all(axis=None)
    assert result.loc[1:, "note"].str.contains("variance is zero").all()
    assert result.loc[1, "mean_difference"] == pytest.approx(0.1)


def test_splits_are_analysed_apart_and_adjusted_together(scores):
    squared = scores.assign(train_size=100, error=scores["error"] ** 2)
    result = compared(pd.concat([squared, scores.assign(train_size=50.0)]))
    assert result["train_size"].tolist() == [50] * 3 + [100] * 3
    assert result["p_value"][:3].tolist() == compared(scores)["p_value"].tolist()
    for _, table in result.groupby("alternative"):
        np.testing.assert_array_equal(table["p_holm"], holm(table["p_value"]))


@pytest.mark.parametrize(
    ("rows", "cell"),
    [
        ([27], "method=good, dataset=1, combination=2, task=b"),
        ([26, 27], "method=good, dataset=1, combination=2, task=a"),
        ([2, 3, 26, 27, 50, 51], "method=base, dataset=1, combination=2, task=a"),
    ],
)
def test_absent_and_empty_cells_get_the_same_error(scores, rows, cell):
    with pytest.raises(InputError, match=f"{cell} is missing") as absent:
        compared(scores.drop(index=rows))
    scores.loc[rows, "error"] = np.nan
    with pytest.raises(InputError) as empty:
        compared(scores)
    assert str(absent.value) == str(empty.value)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda s: pd.concat([s, s[3:4]]), "dataset=1, combination=2, task=b is given twice"),
        (lambda s: s[s["dataset"] == 1], "factor dataset needs at least two levels"),
        (lambda s: s[s["combination"] == 1], "factor combination needs at least two levels"),
        (lambda s: s.assign(error=s["error"].mask(s.index == 1, np.inf)), "task=b is inf"),
        (lambda s: s.assign(error="low"), "'low', which is not a number"),
        (lambda s: s.assign(task=s["task"].mask(s.index == 4)), "row 5 has no task"),
        (lambda s: s.drop(columns="task"), "has no column task"),
        (lambda s: s[:0], "no rows"),
        (lambda s: s[24:], "baseline 'base' is not among the methods: 'good', 'poor'"),
        (lambda s: s[:24], "no method to compare"),
        (
            lambda s: pd.concat([s.assign(train_size=1), s[:48].assign(train_size=2)]),
            "train_size=2, method=poor, .* is missing",
        ),
    ],
)
def test_unusable_scores_are_refused(scores, damage, message):
    with pytest.raises(InputError, match=message):
        compared(damage(scores))
