"""Large values are data, and a suspected missing code is named alike by every entry point."""

import numpy as np
import pandas as pd
import pytest

from biaslearn import MultiTaskKNNRegressor, MultiTaskRegressor
from biaslearn.data.encoding import Encoder
from biaslearn.data.outliers import far_values
from biaslearn.data.problem import ProblemOptions, read_problem
from biaslearn.data.reading import ReadOptions
from biaslearn.errors import FarValueWarning

CODE = "999999 lies far from the other values and looks like a code for a missing value"


def line(rows=120, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"t": rng.choice(list("abc"), rows), "x": rng.uniform(10, 100, rows)})
    return frame.assign(y=3 * frame["x"] + rng.normal(size=rows))


def fitted(frame):
    return MultiTaskRegressor("pooled_linear", task="t").fit(frame[["t", "x"]], frame["y"])


@pytest.mark.parametrize(
    ("extra", "named"),
    [
        ([999, 9999, -9], ["-9", "999", "9999"]),
        ([1e7], ["10000000"]),
        ([99, 140], []),
    ],
)
def test_codes_and_far_values_are_named(extra, named):
    column = pd.DataFrame({"age": np.append(np.arange(20.0, 90), extra)})
    assert [text.split()[3] for text in far_values(column, str)] == named
    assert far_values(column, str, real=named) == []


def test_a_sparse_count_or_a_long_tail_is_not_named():
    skewed = np.exp(2 * np.random.default_rng(0).normal(size=200))
    assert far_values(pd.DataFrame({"a": skewed, "b": [16.0] + [1] * 5 + [0] * 194}), str) == []


@pytest.mark.parametrize("column", ["x", "y"])
def test_every_entry_point_names_a_code_and_keeps_it(column):
    frame = line()
    frame.loc[3, column] = 999999
    problem = read_problem(frame, ProblemOptions("t", "y"))
    assert sum(task.targets.sum() for task in problem.tasks) == pytest.approx(frame["y"].sum())
    assert f"row 4, column '{column}': {CODE}" in problem.warnings[-1]
    real = ProblemOptions("t", "y", reading=ReadOptions(not_missing="999999"))
    assert CODE not in str(read_problem(frame, real).warnings)
    with pytest.warns(FarValueWarning, match=f"row 3, column '{column}': {CODE}"):
        fitted(frame)
    with pytest.warns(FarValueWarning, match=CODE):
        MultiTaskKNNRegressor(max_iter=1).fit(frame[["x"]], frame["y"])


def test_the_encoding_is_linear_and_keeps_small_differences_beside_a_huge_value():
    frame = pd.DataFrame({"x": np.append(np.arange(50.0), 1e12)})
    encoded = Encoder.fit(frame).transform(frame)[:, 0].astype(float)
    np.testing.assert_allclose((encoded - encoded[0]) / (encoded[1] - encoded[0]), frame["x"], 1e-4)


def test_a_trend_goes_on():
    far = pd.DataFrame({"t": "a", "x": [1e3, 1e4, 1e7]})
    with pytest.warns(UserWarning, match="far outside"):
        np.testing.assert_allclose(fitted(line()).predict(far), 3 * far["x"], rtol=0.01)


@pytest.mark.filterwarnings("ignore::biaslearn.errors.FarValueWarning")
@pytest.mark.parametrize(("is_true", "tails"), [(True, "raw"), (False, "smooth")])
def test_validation_tells_a_true_large_value_from_a_slip(is_true, tails):
    frame, new = line(), line(seed=1)
    frame.loc[:2, "x"] = [5e4, 7e4, 9e4]
    if is_true:
        frame.loc[:2, "y"] = 3 * frame["x"]
    model = fitted(frame)
    assert model.settings_["tails"] == tails
    assert model.score(new[["t", "x"]], new["y"]) > 0.8
