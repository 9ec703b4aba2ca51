"""The batched linear solvers, against scikit-learn's and statsmodels' own."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV
from statsmodels.regression.mixed_linear_model import MixedLM, MixedLMParams

from biaslearn.tabular.examples import Examples, Layout
from biaslearn.tabular.links import link_for
from biaslearn.tabular.mixed import MixedModel
from biaslearn.tabular.penalised import AUTO, fit_each_task


def long_form(inputs, task, targets, classes=0, weights=None):
    layout = Layout((classes,) * (task.max() + 1))
    return Examples(layout, inputs, np.arange(len(task)), task, targets.astype(float), weights)


def test_ridge_is_scikit_learns_for_tall_wide_and_weighted_tasks():
    rng, task = np.random.default_rng(0), np.repeat([0, 1, 2], [4, 50, 60])
    inputs, weights = rng.normal(2, 1, (len(task), 7)), rng.uniform(0.2, 2, len(task))
    targets = inputs[:, 0] + rng.normal(size=len(task))
    layers = fit_each_task(long_form(inputs, task, targets, weights=weights), [1e-6, 30])
    for penalty, found in zip([1e-6, 30], layers, strict=True):
        for own, [layer] in zip(task == np.arange(3)[:, None], found, strict=True):
            ridge = Ridge(penalty).fit(inputs[own], targets[own], weights[own])
            assert layer == pytest.approx([*ridge.coef_, ridge.intercept_], abs=1e-6)


def test_on_collinear_features_leave_one_out_reaches_a_tiny_penalty():
    rng = np.random.default_rng(0)
    faint = rng.normal(size=(135, 5))
    inputs = rng.normal(size=(135, 1)) + 1e-3 * faint @ rng.normal(size=(5, 100))
    inputs += 1e-4 * rng.normal(size=inputs.shape)
    targets = faint[:, 0] + 0.1 * rng.normal(size=135)
    [[[layer]]] = fit_each_task(long_form(inputs, np.zeros(135, int), targets), [AUTO])
    ridge = RidgeCV(np.geomspace(1e-6, 1e5, 34)).fit(inputs, targets)
    assert ridge.alpha_ < 1e-3
    assert inputs @ layer[:-1] + layer[-1] == pytest.approx(ridge.predict(inputs), abs=1e-3)


@pytest.mark.parametrize("classes", [2, 3])
def test_logistic_regression_is_scikit_learns(classes):
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(300, 5))
    labels = (inputs[:, :classes] + rng.gumbel(size=(300, classes))).argmax(axis=1)
    [[layer]] = fit_each_task(long_form(inputs, np.zeros(300, int), labels, classes), [2])
    found = link_for(classes).means(inputs @ layer[:, :-1].T + layer[:, -1])
    expected = LogisticRegression(C=0.5).fit(inputs, labels).predict_proba(inputs)
    assert found == pytest.approx(expected[:, -found.shape[1] :], abs=0.01)


def test_the_mixed_model_learns_the_variances_and_effects_that_statsmodels_does():
    rng, task = np.random.default_rng(0), np.repeat(np.arange(40), 12)
    inputs = rng.normal(size=(len(task), 1))
    inputs -= inputs.mean()
    slopes, levels = rng.normal(1, 0.4, 40), rng.normal(0, 0.8, 40)
    targets = levels[task] + slopes[task] * inputs[:, 0] + rng.normal(0, 0.5, len(task))
    model = MixedModel(long_form(inputs, task, targets), targets[:, None], np.arange(1))
    model.fit()

    design = np.column_stack([inputs, np.ones(len(task))])
    independent = MixedLMParams.from_components(np.ones(2), np.eye(2))
    expected = MixedLM(targets, design, task, design).fit(free=independent)
    [output] = model.outputs
    assert np.diag(output.covariance) == pytest.approx(np.diag(expected.cov_re), rel=0.02)
    assert output.noise == pytest.approx(expected.scale, rel=0.02)
    assert model.fitted[:, 0] == pytest.approx(expected.fittedvalues, abs=0.02)
