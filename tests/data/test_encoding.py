import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biaslearn.data.encoding import MAX_LEVELS, Encoder
from biaslearn.errors import InputError

FRAME = pd.DataFrame(
    {
        "x": [1, 3, np.nan, 100],
        "same": [0.1, 0.1, 0.1, 7],
        "colour": pd.Categorical(["red", None, "blue", "green"]),
    }
)
TRAIN = np.arange(3)


def test_matrix_by_hand():
    encoder = Encoder.fit(FRAME, TRAIN)
    matrix = encoder.transform(FRAME)
    assert matrix.dtype == np.float32
    assert dict(zip(encoder.names, matrix.T.tolist(), strict=True)) == {
        "x": [-1, 1, 0, 98],
        "x:missing": [0, 0, 1, 0],
        "same": [0, 0, 0, 0],
        "colour=blue": [0, 0, 1, 0],
        "colour=red": [1, 0, 0, 0],
        "colour:missing": [0, 1, 0, 0],
    }
    np.testing.assert_array_equal(encoder.transform(FRAME, np.array([3, 0])), matrix[[3, 0]])
    assert encoder.unseen(FRAME) == {"colour": ["green"]}


def test_rows_outside_training_teach_it_nothing():
    other = pd.concat([FRAME[:3], pd.DataFrame({"x": [-5.0], "same": np.nan, "colour": "amber"})])
    assert Encoder.fit(other, TRAIN) == Encoder.fit(FRAME, TRAIN) == Encoder.fit(FRAME[:3])


def test_new_data_is_matched_by_name():
    encoder = Encoder.fit(FRAME, TRAIN)
    new = pd.DataFrame({"extra": ["?"], "Colour": ["RED"], "same": [np.nan], "x": [3]})
    assert encoder.transform(new).tolist() == [[1, 0, 0, 0, 1, 0]]
    with pytest.raises(InputError, match="lacks columns that training had: 'x'"):
        encoder.transform(new.drop(columns="x"))
    with pytest.raises(InputError, match="'x' must hold numbers"):
        encoder.transform(new.assign(x="three"))


def test_rare_and_unseen_levels_share_a_column():
    common = [f"level {index}" for index in range(MAX_LEVELS)]
    encoder = Encoder.fit(pd.DataFrame({"c": [*common, *common, "a rare one"]}))
    new = pd.DataFrame({"c": ["a rare one", "new", "level 0"]})
    assert encoder.names[MAX_LEVELS:] == ["c:rare"]
    assert encoder.transform(new).argmax(axis=1).tolist() == [MAX_LEVELS, MAX_LEVELS, 0]
    assert encoder.unseen(new) == {"c": ["new"]}


def test_dates_give_a_trend_and_the_cycles_that_training_covers():
    days = pd.DataFrame({"d": pd.date_range("2024-01-01", periods=30)})
    encoder = Encoder.fit(days)
    matrix = encoder.transform(days)
    assert encoder.names == ["d", "d:week_sin", "d:week_cos"]
    np.testing.assert_allclose(matrix[:, 0], (np.arange(30) - 14.5) / np.arange(30).std(), 1e-5)
    np.testing.assert_allclose(matrix[7:, 1:], matrix[:-7, 1:], atol=1e-6)
    assert len(np.unique(matrix[:, 1:].round(3), axis=0)) == 7
    assert encoder.transform(pd.DataFrame({"d": [pd.NaT]})).tolist() == [[0, 0, 0]]


@given(st.lists(st.none() | st.floats(-1e150, 1e150), min_size=4, max_size=4))
def test_the_matrix_is_finite_and_survives_json(values):
    frame = FRAME.assign(x=np.array(values, float), d=pd.date_range("2024-01-01", periods=4))
    encoder = Encoder.fit(frame, TRAIN)
    restored = Encoder.from_json(json.loads(json.dumps(encoder.to_json(), allow_nan=False)))
    assert np.isfinite(encoder.transform(frame)).all()
    np.testing.assert_array_equal(restored.transform(frame), encoder.transform(frame))
