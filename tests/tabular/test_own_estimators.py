"""A user's estimator does in a comparison what it does in scikit-learn, and is saved as data."""

from dataclasses import replace

import numpy as np
import pytest
import sklearn
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestRegressor, VotingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import (
    LogisticRegression,
    MultiTaskLasso,
    PoissonRegressor,
    Ridge,
    RidgeClassifier,
)
from sklearn.model_selection import GridSearchCV
from sklearn.multioutput import MultiOutputClassifier
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, PolynomialFeatures, StandardScaler
from sklearn.svm import SVC

from biaslearn import InputError
from biaslearn.errors import MethodFailedError
from biaslearn.plugins import PluginEstimator
from biaslearn.tabular import refitting
from biaslearn.tabular.budget import budget_for
from biaslearn.tabular.examples import Examples, Layout
from biaslearn.tabular.learners.own import OwnEstimator, PooledOwnEstimator
from biaslearn.tabular.refitting import built, recipe_of
from biaslearn.tabular.saving import from_arrays, to_arrays

ROWS = 90
RNG = np.random.default_rng(0)
X = RNG.normal(size=(ROWS, 3))
Y = X[:, 0] ** 2 + X[:, 1] + RNG.normal(size=ROWS)
WEIGHTS = RNG.uniform(0.1, 2, ROWS)
BUDGET = budget_for(ROWS, 3, quick=True)


def one_task(targets=Y, labels=(), weights=None):
    layout = Layout((len(labels),), labels=(labels,))
    return Examples(layout, X, np.arange(ROWS), np.zeros(ROWS, int), targets * 1.0, weights)


def trained(estimator, examples):
    learner = OwnEstimator("mine", PluginEstimator("mine", estimator, ""))
    assert learner.weights_skip_reason(examples.weights) is None
    return learner.fit_one(examples, examples, {}, BUDGET, 0).model


def reopened(model):
    return from_arrays(to_arrays(model, "model"), "model")


def by_column_name(scaler):
    return make_pipeline(scaler, make_column_transformer((PolynomialFeatures(), ["x0"])), Ridge())


def routed():
    with sklearn.config_context(enable_metadata_routing=True):
        scaler, ridge = StandardScaler(), Ridge(50)
        return make_pipeline(*(one.set_fit_request(sample_weight=True) for one in (scaler, ridge)))


@pytest.mark.parametrize(
    ("labels", "estimator"),
    [
        ((1, 2, 3), LogisticRegression(class_weight={1: 20})),
        (("low", "high"), LogisticRegression(class_weight={"high": 20})),
        ((True, False), RidgeClassifier(class_weight={True: 3})),
        (("c", "a", "b"), DummyClassifier(strategy="constant", constant="c")),
        (("c", "a", "b"), SVC(decision_function_shape="ovo")),
    ],
)
def test_a_classifier_is_given_the_users_labels(labels, estimator):
    index = np.argsort(np.argsort(Y)) * len(labels) // ROWS
    found = reopened(trained(estimator, one_task(index, labels))).predict(X, 0)
    expected = sklearn.clone(estimator).fit(X, np.array(labels)[index]).predict(X)
    np.testing.assert_array_equal(np.array(labels)[found.argmax(axis=1)], expected)


@pytest.mark.parametrize(
    ("estimator", "keyword"),
    [
        (GridSearchCV(Ridge(), {"alpha": [0.1, 1]}, cv=2), "sample_weight"),
        (TransformedTargetRegressor(Ridge()), "sample_weight"),
        (VotingRegressor([("a", Ridge()), ("b", Ridge(9))]), "sample_weight"),
        (
            TransformedTargetRegressor(make_pipeline(StandardScaler(), Ridge())),
            "ridge__sample_weight",
        ),
        (routed(), "sample_weight"),
    ],
)
def test_weights_reach_a_nested_estimator(estimator, keyword):
    found = reopened(trained(estimator, one_task(weights=WEIGHTS))).predict(X, 0)
    with sklearn.config_context(enable_metadata_routing=hasattr(estimator, "steps")):
        expected = sklearn.clone(estimator).fit(X, Y, **{keyword: WEIGHTS}).predict(X)
    np.testing.assert_allclose(found[:, 0], expected)


def test_a_wrapper_of_an_estimator_that_takes_no_weights_is_skipped():
    given = PluginEstimator("mine", TransformedTargetRegressor(KNeighborsRegressor()), "")
    assert "cannot use row weights" in OwnEstimator("mine", given).weights_skip_reason(WEIGHTS)


def test_output_settings_are_kept_in_the_saved_model():
    named = by_column_name(StandardScaler().set_output(transform="pandas"))
    models = [trained(named, one_task())]
    with sklearn.config_context(transform_output="pandas"):
        models.append(trained(by_column_name(StandardScaler()), one_task()))
    for model in models:
        np.testing.assert_allclose(reopened(model).predict(X, 0)[:, 0], named.fit(X, Y).predict(X))


def test_a_frozen_estimator_is_not_fitted_again():
    frozen = FrozenEstimator(Ridge().fit(X, -Y))
    model = trained(frozen, one_task())
    np.testing.assert_allclose(model.predict(X, 0)[:, 0], frozen.predict(X))
    assert model.recipe is None


def test_an_estimator_of_many_outputs_is_given_one():
    found = trained(MultiTaskLasso(0.01), one_task()).predict(X, 0)
    np.testing.assert_allclose(found, MultiTaskLasso(0.01).fit(X, Y[:, None]).predict(X))
    above = one_task(Y > 1, ("no", "yes"))
    many, one = MultiOutputClassifier(LogisticRegression()), LogisticRegression()
    np.testing.assert_allclose(*(trained(each, above).predict(X, 0) for each in (many, one)))


def test_a_wide_tables_targets_are_pooled_as_they_are_and_standardised():
    counts = RNG.poisson(np.exp(np.append(X[:, 0], 2 + X[:, 0]))).astype(float)
    row, task = np.tile(np.arange(ROWS), 2), np.repeat([0, 1], ROWS)
    examples = Examples(Layout((0, 0), wide=True), X, row, task, counts)

    def fits(estimator):
        learner = PooledOwnEstimator("pooled_mine", PluginEstimator("mine", estimator, ""))
        return learner.fit(examples, examples, learner.candidates(examples, BUDGET), BUDGET, 0)

    as_given, standardised = fits(PoissonRegressor())
    np.testing.assert_array_equal(as_given.model.targets, counts)
    assert standardised is None
    assert fits(Ridge())[1].model.targets.std() == pytest.approx(1)


def test_only_a_small_task_may_be_refused():
    def tasks_of(*counts):
        task = np.repeat(np.arange(len(counts)), counts)
        return replace(one_task(), layout=Layout((0,) * len(counts)), task=task)

    found = trained(KNeighborsRegressor(40), tasks_of(80, 10)).predict(X, 1)
    np.testing.assert_allclose(found, Y[80:].mean())
    for counts in ((55, 35), (10,) * 9):
        with pytest.raises(MethodFailedError, match=r"'mine' could not predict .*n_neighbors"):
            trained(KNeighborsRegressor(40), tasks_of(*counts))


def test_only_scikit_learns_own_classes_are_built_from_a_recipe():
    pipeline = make_pipeline(StandardScaler(), RandomForestRegressor(7), memory="cache")
    assert repr(built(recipe_of(pipeline))) == repr(pipeline.set_params(memory=None))
    assert recipe_of(make_pipeline(FunctionTransformer(np.log), Ridge())) is None
    with pytest.raises(InputError, match="cannot build"):
        built(("Path", ("tuple", "name", "x")))


class LaterLogisticRegression(LogisticRegression):
    """Has lost `penalty` and `n_jobs`, as in scikit-learn 1.10, and `class_weight` besides."""

    def __init__(self, C=1.0, l1_ratio=0.0, solver="lbfgs", random_state=None):
        super().__init__(C=C, l1_ratio=l1_ratio, solver=solver, random_state=random_state)

    def fit(self, X, y):
        self.fitted_ = LogisticRegression(**self.get_params()).fit(X, y)
        return self

    def predict_proba(self, X):
        return self.fitted_.predict_proba(X)


@pytest.mark.filterwarnings("ignore:.*penalty")
def test_a_model_opens_under_a_later_scikit_learn_unless_it_would_change(monkeypatch):
    examples = one_task(Y > 1, (0, 1))
    usual, sparse, weighted = (
        trained(LogisticRegression(**settings), examples)
        for settings in (
            {},
            {"penalty": "l1", "C": 0.1, "solver": "liblinear"},
            {"class_weight": {1: 20}},
        )
    )
    monkeypatch.setitem(refitting._known_classes(), "LogisticRegression", LaterLogisticRegression)
    for model in (usual, sparse):
        np.testing.assert_allclose(reopened(model).predict(X, 0), model.predict(X, 0), atol=1e-6)
    with pytest.raises(InputError, match=r"has no LogisticRegression\(.*class_weight"):
        reopened(weighted).predict(X, 0)
