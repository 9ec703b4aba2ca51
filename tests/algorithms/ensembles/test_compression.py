import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

from biaslearn import EnsembleSelectionClassifier, InputError, compress, munge
from biaslearn.algorithms.ensembles.synthetic import uniform_rows

RNG = np.random.default_rng(0)
ROWS, NEW = RNG.normal(size=(2, 150, 3))
QUICK = {"synthetic_rows": 1000, "epochs": 300, "hidden": 12}


def mixed():
    return pd.DataFrame(
        {
            "length": np.where(np.arange(150) % 10, ROWS[:, 0], np.nan),
            "count": np.arange(150) % 7,
            "code": 10 * (np.arange(150) % 3),
            "colour": pd.Categorical(np.where(ROWS[:, 1] > 0, "red", None)),
            "day": pd.date_range("2020-01-01", periods=150),
        },
        index=np.arange(150) // 2,
    )


def test_munge_draws_as_published():
    # The middle pair lies far from the ends of the range, so none of its draws is clipped.
    rows = np.array([[-1000.0], [-999.5], [0.0], [1.0], [999.5], [1000.0]])
    made = munge(rows, 30000, probability=0.25, spread=2)[:, 0]
    middle = made[np.abs(made) < 100]
    drawn = middle[~np.isin(middle, (0, 1))]
    assert len(drawn) / len(middle) == pytest.approx(0.25, abs=0.02)
    # An even mixture of normals at 0 and 1, each with deviation 1 / 2.
    assert (drawn.mean(), drawn.var()) == pytest.approx((0.5, 0.25 + 0.25), abs=0.04)


def test_munge_stays_near_the_data_where_uniform_rows_do_not():
    angles = RNG.uniform(0, 2 * np.pi, 300)
    ring = np.repeat(np.column_stack([np.cos(angles), np.sin(angles)]), 2, axis=0)
    near, far = (make(ring, 2000) for make in (munge, uniform_rows))
    assert np.abs(np.hypot(*near.T) - 1).mean() < 0.02 < 0.2 < np.abs(np.hypot(*far.T) - 1).mean()
    assert len(np.unique(near, axis=0)) > 1400


@pytest.mark.parametrize("make", [munge, uniform_rows])
def test_synthetic_rows_keep_types_levels_and_ranges(make):
    frame = mixed()
    made = make(frame, 500, nominal=["code"])
    assert made.dtypes.tolist() == frame.dtypes.tolist()
    for name in ("count", "code", "colour", "day"):
        assert made[name].isin(frame[name]).all()
    assert made["length"].dropna().between(frame["length"].min(), frame["length"].max()).all()
    assert made.equals(make(frame, 500, nominal=["code"]))


def test_a_mimic_gives_a_classifiers_probabilities_and_labels():
    for cuts in ([0], [-0.5, 0.5]):
        labels = np.array(["low", "middle", "top"])[np.digitize(ROWS[:, 0] + ROWS[:, 1], cuts)]
        model = GaussianNB().fit(ROWS, labels)
        mimic = compress(model, ROWS, **QUICK)
        assert np.abs(mimic.predict_proba(NEW) - model.predict_proba(NEW)).mean() < 0.02
        assert (mimic.predict(NEW) == model.predict(NEW)).mean() > 0.95


def test_a_mimic_gives_each_value_in_its_own_units():
    def model(rows):
        return np.column_stack([1e9 + np.tanh(rows[:, 0]), 1e-6 * rows[:, 1], 0 * rows[:, 0] + 7])

    misses = compress(model, ROWS, **QUICK).predict(NEW) - model(NEW)
    assert (np.abs(misses).mean(axis=0) <= 0.05 * model(NEW).std(axis=0)).all()


def test_unlabelled_rows_teach_what_the_training_rows_do_not_show():
    def model(frame):
        return (frame["code"] == 10) + 2.0 * (frame["colour"] == "red") + frame["length"].isna()

    frame = mixed()
    known, errors = frame[frame["code"] != 10], []
    for unlabelled in (None, frame.iloc[:, ::-1]):
        mimic = compress(model, known, unlabelled=unlabelled, nominal=["code"], **QUICK)
        errors.append(np.abs(mimic.predict(frame) - model(frame)).mean())
    assert errors[1] < 0.05 < 0.2 < errors[0]
    with pytest.raises(InputError, match="'day' is absent"):
        mimic.predict(frame.drop(columns="day"))


@pytest.mark.parametrize(
    ("model", "rows", "options", "message"),
    [
        (object(), ROWS, {}, "must have a predict method"),
        (np.sum, ROWS, {}, "predicted the shape"),
        (lambda rows: rows * np.nan, ROWS, {}, "missing or infinite"),
        (np.abs, ROWS[0], {}, "a DataFrame or a dense array"),
        (np.abs, ROWS[:2], {}, "5 or more"),
        (np.abs, ROWS, {"unlabelled": NEW[:, :2]}, "2 columns, and not 3"),
        (np.abs, ROWS, {"nominal": ["age"]}, "no column 'age'"),
        (np.abs, ROWS, {"hidden": 0}, "hidden must be"),
    ],
)
def test_bad_input_is_named(model, rows, options, message):
    with pytest.raises(InputError, match=message):
        compress(model, rows, **QUICK | options)


def test_a_selected_ensemble_is_compressed():
    ensemble = EnsembleSelectionClassifier([GaussianNB()]).fit(ROWS, ROWS[:, 0] > 0)
    small = compress(ensemble, ROWS, **QUICK)
    assert np.mean(small.predict(NEW) == ensemble.predict(NEW)) > 0.9
