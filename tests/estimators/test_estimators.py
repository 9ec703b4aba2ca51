import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from biaslearn import InputError, MultiTaskClassifier, MultiTaskRegressor

# One linear candidate keeps the number of programs to compile small.
ONE = {"hidden": (), "settings": {"d": 2, "lambda": 1e-4, "decay": 0.1}, "max_epochs": 300}


def family(n_tasks=12, rows=40, seed=0):
    """Tasks whose slopes lie on a line through a space of eight dimensions."""
    rng = np.random.default_rng(seed)
    centre, direction = rng.normal(size=(2, 8))
    slopes = centre + rng.normal(size=(n_tasks, 1)) * direction
    task = np.repeat(np.arange(n_tasks), rows)
    inputs = rng.normal(size=(len(task), 8))
    frame = pd.DataFrame(inputs).add_prefix("x").assign(site=[f"s{t:02}" for t in task])
    return frame, (inputs * slopes[task]).sum(axis=1) + rng.normal(0, 0.3, len(task))


@parametrize_with_checks([MultiTaskRegressor(**ONE), MultiTaskClassifier(**ONE)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("options", [ONE, {"method": "linear"}])
def test_a_new_task_is_learned_from_four_rows(options):
    frame, y = family(13)
    old = (frame["site"] != "s12").to_numpy()
    model = MultiTaskRegressor(task="site", **options).fit(frame[old], y[old])
    before = model.predict(frame[old])
    new, truth = frame[~old].drop(columns="site"), y[~old]

    adapted = model.fit_new_task(new[:4], truth[:4])

    assert adapted.score(new[4:], truth[4:]) > 0.95
    assert RidgeCV().fit(new[:4], truth[:4]).score(new[4:], truth[4:]) < 0.7
    np.testing.assert_array_equal(adapted.predict(frame[~old]), adapted.predict(new))
    np.testing.assert_array_equal(model.predict(frame[old]), before)
    with pytest.raises(InputError, match="'s12' was not seen"):
        model.predict(frame)


@pytest.mark.parametrize("options", [ONE, {"method": "mixed_model"}])
def test_a_classifier_learns_a_new_task_from_rows_of_one_class(options):
    frame, y = family(13, rows=80)
    labels, old = np.where(y > 0, "yes", "no"), (frame["site"] != "s12").to_numpy()
    model = MultiTaskClassifier(task="site", **options).fit(frame[old], labels[old])
    few = np.flatnonzero(~old & (labels == "yes"))[:10]
    adapted = model.fit_new_task(frame.iloc[few], labels[few])
    assert adapted.classes_.tolist() == ["no", "yes"]
    assert adapted.score(frame[~old], labels[~old]) > 0.8


def test_pipeline_and_grid_search_with_the_task_in_an_array():
    frame, y = family()
    array = frame.assign(site=frame["site"].str[1:].astype(int)).to_numpy(float)
    settings = [{"d": 2, "decay": 0.1, "lambda": strength} for strength in (100.0, 1e-4)]
    search = GridSearchCV(
        make_pipeline(StandardScaler(), MultiTaskRegressor(task=-1, hidden=())),
        {"multitaskregressor__settings": settings},
        cv=KFold(2, shuffle=True, random_state=0),
        error_score="raise",
    ).fit(array, y)
    assert search.best_params_["multitaskregressor__settings"] == settings[1]
    assert search.best_score_ > 0.95


def test_a_frame_may_hold_categories_and_gaps_and_y_missing_labels():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=200), "colour": rng.choice(["red", "blue"], 200)})
    y = pd.DataFrame({"a": frame["x"] + 3 * (frame["colour"] == "red"), "b": 1e6 * frame["x"]})
    frame.loc[:3, "x"], y.loc[::2, "a"] = np.nan, np.nan
    model = MultiTaskRegressor(**ONE).fit(frame, y)
    assert model.tasks_.tolist() == ["a", "b"]
    assert model.predict(frame.assign(colour="green")).shape == (200, 2)
    assert model.score(frame, y) > 0.95


@pytest.mark.parametrize("method", ["shared_layers", "private_path"])
def test_extra_tasks_of_no_weight_give_the_single_task_net(method):
    frame, y = family(1, rows=60)
    frame, labels = frame.drop(columns="site"), pd.DataFrame({"extra": -y, "main": y, "z": y**2})
    options = {"hidden": (4,), "max_epochs": 30}

    def predictions(y, **more):
        return MultiTaskRegressor(method, **options, **more).fit(frame, y).predict(frame)

    alone = predictions(y)
    np.testing.assert_array_equal(predictions(labels, main="main", extra_weight=0), alone)
    assert not np.allclose(predictions(labels, main="main", extra_weight=1), alone)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": "place"}, "no column 'place'"),
        ({"task": "site", "method": "manifold"}, "no method is named"),
        ({"task": "site", "settings": {"dd": 1}}, "no setting dd"),
        ({"task": "site", "settings": {"d": 10**6}}, "d must be"),
        ({"task": "site", "extra_weight": 1}, "without main"),
        ({"main": "other"}, "none of the tasks"),
        ({"method": "family_discovery"}, "cannot be used"),
    ],
)
def test_bad_parameters_are_named(options, message):
    with pytest.raises(InputError, match=message):
        MultiTaskRegressor(**options).fit(*family(3, 10))
