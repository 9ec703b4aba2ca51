"""Frames of every library reach every estimator through the reader's types."""

import datetime
import decimal
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.linear_model import Ridge

from biaslearn import (
    EnsembleSelectionRegressor,
    InputError,
    MultiTaskKNNRegressor,
    MultiTaskRegressor,
    compress,
    munge,
)
from biaslearn.data.frames import FrameReader
from biaslearn.data.reading.frames import as_pandas

RNG = np.random.default_rng(0)
DAYS = RNG.permutation(120)
FRAME = pd.DataFrame(
    {
        "shop": np.resize([1, 5, 9], 120),
        "day": [datetime.date(2024, 1, 1) + datetime.timedelta(int(day)) for day in DAYS],
        "code": pd.Categorical(RNG.integers(1, 4, 120)),
        "empty": np.nan,
    }
)
Y = DAYS / 30 + (FRAME["code"] == 2).to_numpy()
ESTIMATORS = {
    "multi-task": lambda: MultiTaskRegressor("linear", task="shop"),
    "neighbours": lambda: MultiTaskKNNRegressor(max_iter=10),
    "ensemble": lambda: EnsembleSelectionRegressor([Ridge(0.1), Ridge(30)], bags=1),
}


def as_polars(frame):
    return pl.from_pandas(frame.astype({"code": str}).astype({"code": "category"}))


@pytest.fixture(scope="module", params=ESTIMATORS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def fitted(name):
    return ESTIMATORS[name]().fit(FRAME, Y)


def test_dates_are_dates_in_every_library(name, fitted):
    for frame in (as_polars(FRAME), as_polars(FRAME).to_arrow()):
        np.testing.assert_allclose(fitted.predict(frame), fitted.predict(FRAME))
    model = ESTIMATORS[name]().fit(as_polars(FRAME[:80]), pl.Series(Y[:80]))
    assert model.score(FRAME[80:], Y[80:]) > 0.9


def test_columns_are_matched_by_name_and_an_empty_one_is_ignored(fitted):
    later = FRAME.iloc[:, ::-1].assign(empty="text", extra=1)
    np.testing.assert_array_equal(fitted.predict(later), fitted.predict(FRAME))
    with pytest.raises(InputError, match="lacks columns that training had: 'day'"):
        fitted.predict(FRAME.drop(columns="day"))


def test_codes_that_turn_into_floats_keep_their_meaning(fitted):
    later = FRAME.astype({"code": float, "shop": float})
    later.loc[0, "code"] = np.nan
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        np.testing.assert_array_equal(fitted.predict(later)[1:], fitted.predict(FRAME)[1:])
    with pytest.warns(UserWarning, match="never saw.*'4'"):
        fitted.predict(FRAME.assign(code=4))


def test_compress_and_munge_keep_tasks_and_the_frames_library():
    model, frame = ESTIMATORS["multi-task"]().fit(FRAME, Y), as_polars(FRAME)
    mimic = compress(model, frame, synthetic_rows=300, hidden=4, epochs=20)
    assert "shop=5" in mimic._encoder.names
    np.testing.assert_array_equal(mimic.predict(FRAME), mimic.predict(frame))
    assert munge(frame, 5).schema == frame.schema
    assert munge(pa.Table.from_pandas(FRAME), 5)["day"].type == pa.date32()


@pytest.mark.parametrize(
    ("values", "type_", "first"),
    [
        *(
            (pa.array(["a", None], kind), "categorical", "a")
            for kind in ("string", pa.string_view())
        ),
        (pa.array(["NA", None], pa.large_string()).dictionary_encode(), "categorical", "NA"),
        (pa.array([decimal.Decimal("1.250"), None]), "numeric", 1.25),
        (pa.array([3, None], "uint8"), "numeric", 3),
        (pa.array([True, None]), "numeric", 1),
        (pa.array([datetime.time(6, 30), None]), "time", 6.5),
        (pa.array([datetime.timedelta(days=2), None]), "numeric", 172_800),
        (pa.array([0, None], pa.timestamp("s", "Asia/Tokyo")), "date", pd.Timestamp(0)),
        (pa.array(["2024-01-31", None]), "date", pd.Timestamp("2024-01-31")),
        (pa.array(["1,5", None]), "numeric", 1.5),
        (pa.array(["12", None]), "categorical", "12"),
    ],
    ids=lambda value: str(getattr(value, "type", "")),
)
def test_stored_types_are_kept_in_every_library(values, type_, first):
    table = pa.table({"x": values})
    for frame in (
        table,
        pl.from_arrow(table),
        pd.DataFrame({"x": pd.arrays.ArrowExtensionArray(values)}),
    ):
        reader = FrameReader.fit(frame)
        found = reader.read(frame)["x"]
        assert (reader.types["x"], found[0], pd.isna(found[1])) == (type_, first, True)


def test_integers_too_wide_for_arrow_are_numbers():
    frame = pl.DataFrame({"count": pl.Series([2**100, 3, None], dtype=pl.Int128), "x": [1, 2, 3]})
    np.testing.assert_array_equal(as_pandas(frame)["count"], [2.0**100, 3, np.nan])
