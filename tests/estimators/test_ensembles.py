import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from biaslearn import EnsembleSelectionClassifier, EnsembleSelectionRegressor, InputError


@parametrize_with_checks(
    [
        EnsembleSelectionClassifier([SVC(), DecisionTreeClassifier(random_state=0)], cv=2),
        EnsembleSelectionRegressor([Ridge(), DecisionTreeRegressor(random_state=0)], cv=2),
    ]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_model_that_memorises_gets_no_credit_for_it():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3))
    library = {"memory": KNeighborsRegressor(1), "line": LinearRegression()}
    model = EnsembleSelectionRegressor(library).fit(X, X[:, 0] + rng.normal(size=200))
    assert model.weights_["line"] > 0.8


def test_frames_reach_pipelines_and_labels_come_back():
    frame = pd.DataFrame({"colour": ["red", "green", "blue"] * 10, "size": np.arange(30.0)})
    labels = frame["colour"].str.upper()
    encode = make_column_transformer((OneHotEncoder(sparse_output=False), ["colour"]))
    library = [
        ("svm", make_pipeline(encode, SVC())),
        ("bayes", make_pipeline(encode, GaussianNB())),
    ]
    model = EnsembleSelectionClassifier(library, metric="f_score").fit(frame, labels)
    assert model.predict(frame).tolist() == labels.tolist()
    with pytest.raises(InputError, match="no name twice"):
        EnsembleSelectionClassifier(library[:1] * 2).fit(frame, labels)


def test_frozen_models_are_not_trained_again():
    X = np.arange(12.0)[:, None]
    library = [FrozenEstimator(LinearRegression().fit(X, slope * X[:, 0])) for slope in (1, 3)]
    model = EnsembleSelectionRegressor(library).fit(X, 2 * X[:, 0])
    assert model.weights_ == {0: 0.5, 1: 0.5}


def test_the_default_library_learns():
    X, y = load_iris(return_X_y=True)
    model = EnsembleSelectionClassifier(cv=2, bags=1).fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.9


def test_groups_keep_repeated_rows_from_flattering_a_model():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), 4)
    X = rng.normal(size=(60, 3))[groups]
    y = X[:, 0] + rng.normal(size=60)[groups]
    model = EnsembleSelectionRegressor([KNeighborsRegressor(1), LinearRegression()])
    assert model.fit(X, y).weights_[0] > 0.5 > model.fit(X, y, groups).weights_.get(0, 0)
