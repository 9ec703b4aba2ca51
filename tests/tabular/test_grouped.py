"""Counts, categories of many levels, and new tasks: against known truths and reference fits."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import PoissonRegressor
from sklearn.metrics import mean_poisson_deviance
from statsmodels.regression.mixed_linear_model import MixedLM

from biaslearn.data.problem import ProblemOptions, read_problem
from biaslearn.errors import InputError
from biaslearn.tabular import learners
from biaslearn.tabular.budget import budget_for
from biaslearn.tabular.encoding import encoder_for, examples_of, layout_of
from biaslearn.tabular.examples import Examples, Layout
from biaslearn.tabular.levels import cross_fitted_effects
from biaslearn.tabular.metrics import METRICS
from biaslearn.tabular.mixed import MixedModel
from biaslearn.tabular.models import Constant, Nets, predict_examples
from biaslearn.tabular.new_tasks import NEW_TASK, Adapted, ready_for_new_tasks
from biaslearn.tabular.penalised import fit_each_task
from biaslearn.tabular.saving import from_arrays, to_arrays
from biaslearn.tabular.tuning import tune


def examples(frame, **options):
    options = options if "targets" in options else {"task": "t", "target": "y"} | options
    problem = read_problem(frame, ProblemOptions(**options))
    rows = np.arange(len(frame))
    return examples_of(problem, rows, layout_of(problem), encoder_for(problem, rows))


def tuned(method, train):
    budget = budget_for(len(train), train.inputs.shape[1], quick=True)
    folds = np.random.default_rng(0).permutation(len(train.inputs))[train.row] % 3
    return tune(learners.get(method), train, folds, METRICS["relative_loss"], budget, seed=0)


def visits(rng, exposure=1):
    task = np.repeat(np.arange(20), 20)
    frame = pd.DataFrame({"t": task, "x": rng.normal(size=400), "years": exposure})
    mean = exposure * np.exp(0.5 + frame["x"] + 0.7 * rng.normal(size=20)[task])
    return frame.assign(y=rng.poisson(mean)), mean.to_numpy()


def products(rng, rows=1500, levels=100):
    task, level = np.sort(rng.integers(0, 3, rows)), rng.integers(0, levels, rows)
    frame = pd.DataFrame(
        {"t": task, "product": [f"p{k}" for k in level], "x": rng.normal(size=rows)}
    )
    return frame.assign(y=3 * rng.normal(size=levels)[level] + frame["x"] + rng.normal(size=rows))


def rms(errors):
    return np.sqrt(np.mean(np.square(errors)))


def test_poisson_regression_and_its_deviance_are_scikit_learns():
    frame, _ = visits(np.random.default_rng(0))
    inputs, counts = frame[["x"]].to_numpy(), frame["y"].to_numpy(float)
    train = Examples(
        Layout((0,), log_link=True), inputs, np.arange(400), np.zeros(400, int), counts
    )
    [[[layer]]] = fit_each_task(train, [10])
    expected = PoissonRegressor(alpha=10 * counts.mean() / 400).fit(inputs, counts)
    assert layer == pytest.approx([*expected.coef_, expected.intercept_], abs=1e-3)
    means = expected.predict(inputs)
    deviances = METRICS["poisson_deviance"].by_example(counts, means[:, None])
    assert deviances.mean() == pytest.approx(mean_poisson_deviance(counts, means))


@pytest.mark.parametrize("method", ["linear", "pooled_linear", "mixed_model", "mixed_boosting"])
def test_counts_get_the_log_link_by_default(method):
    frame, truth = visits(np.random.default_rng(0))
    found = tuned(method, train := examples(frame))
    assert found.settings["link"] == "log"
    assert rms(np.log(predict_examples(found.model, train)[:, 0] / truth)) < 0.45


@pytest.mark.parametrize("method", ["mean", "extra_trees", "pooled_boosting", "mixed_model"])
def test_a_count_is_proportional_to_its_exposure(method):
    rng = np.random.default_rng(0)
    train = examples(visits(rng, rng.uniform(0.2, 5, 400))[0], exposure="years")
    model = from_arrays(to_arrays(tuned(method, train).model, "model"), "model")
    once = predict_examples(model, train)
    doubled = predict_examples(model, replace(train, inputs=train.inputs * np.float32([1, 2])))
    np.testing.assert_allclose(doubled, 2 * once)
    assert once.min() > 0
    assert once.sum() == pytest.approx(train.targets.sum(), rel=0.15)


def test_a_regression_may_be_negative_only_if_the_user_says_it_is_no_count():
    frame, far = visits(np.random.default_rng(0))[0], np.float32([[-5]])
    assert tuned("linear", examples(frame)).model.predict(far, 0) > 0
    assert tuned("pooled_linear", examples(frame, kind="regression")).model.predict(far, 0) < 0


def test_small_counts_are_not_taken_for_classes():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"t": rng.integers(0, 3, 300), "x": rng.normal(size=300)})
    for labels, classes in ((rng.poisson(1.5, 300), 0), (rng.integers(0, 6, 300), 6)):
        assert examples(frame.assign(y=labels)).layout.classes[0] == classes


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("y", -1, "row 3, column 'y': -1 is not a count"),
        ("y", 2.5, "2.5 is not a count"),
        ("years", np.nan, "row 3, column 'years': the exposure is missing"),
        ("years", 0, "the exposure is 0, but the count is not"),
    ],
)
def test_a_faulty_count_or_exposure_is_refused(column, value, message):
    frame = visits(np.random.default_rng(0))[0].astype(float)
    frame.loc[2, "y"] = 4
    frame.loc[2, column] = value
    with pytest.raises(InputError, match=message):
        examples(frame, exposure="years")


def test_crossed_effects_are_those_of_statsmodels():
    rng = np.random.default_rng(0)
    task, item = np.repeat(np.arange(25), 12), rng.integers(0, 60, 300)
    frame = pd.DataFrame({"t": task, "item": [f"i{k}" for k in item], "x": rng.normal(size=300)})
    frame["y"] = rng.normal(size=25)[task] + 0.7 * rng.normal(size=60)[item] + rng.normal(size=300)
    frame["y"] += frame["x"]
    train = examples(frame)
    model = MixedModel(train, train.targets[:, None], np.arange(0))
    model.fit()

    crossed = {"t": "0 + C(t)", "item": "0 + C(item)"}
    expected = MixedLM.from_formula("y ~ x", frame, groups=np.ones(300), vc_formula=crossed).fit()
    [output] = model.outputs
    assert output.noise / output.level_penalties[0] == pytest.approx(expected.vcomp[0], rel=0.1)
    assert rms(model.fitted[:, 0] - expected.fittedvalues) < 0.03


@pytest.mark.parametrize(
    ("method", "most"),
    [
        ("pooled_linear", 1.1),
        ("mixed_boosting", 1.15),
        ("pooled_extra_trees", 1.25),
        ("linear", 1.6),
    ],
)
def test_every_level_counts(method, most):
    assert (train := examples(products(np.random.default_rng(0)))).inputs.shape[1] == 2
    assert rms(tuned(method, train).held_out[:, 0] - train.targets) < most


def test_levels_count_for_classes_and_with_no_other_feature():
    frame = products(np.random.default_rng(0)).drop(columns="x")
    frame["y"] = np.select([frame["y"] < -2, frame["y"] > 2], ["low", "high"], "middle")
    for method in ("mixed_model", "mixed_boosting"):
        found = tuned(method, train := examples(frame))
        assert np.mean(found.held_out.argmax(axis=1) == train.targets) > 0.65


@pytest.mark.parametrize("method", ["linear", "mixed_model", "joint_extra_trees"])
def test_each_target_of_a_wide_table_has_its_own_effects(method):
    frame = products(np.random.default_rng(0)).assign(z=lambda rows: -rows["y"])
    train = examples(frame.drop(columns="t"), targets="y,z")
    assert rms(tuned(method, train).held_out[:, 0] - train.targets) < 1.3


def test_a_separate_learner_sees_no_other_tasks_levels():
    frame = products(np.random.default_rng(0))
    train = examples(frame[(frame["t"] > 0) | (frame["product"] != "p1")].reset_index(drop=True))
    only_in_others = np.setdiff1d(train.of(1)[0][:, 1], train.of(0)[0][:, 1])[:1]
    row = np.float32([[0, *only_in_others]])
    for shares in (False, True):
        step, _ = cross_fitted_effects(train, shares, np.random.default_rng(0))
        assert (step.inputs(row, np.array([0]))[0, 1] != 0) == shares


def test_memory_is_linear_in_the_levels():
    train = examples(products(np.random.default_rng(0), rows=30_000, levels=10_000))
    tracemalloc.start()
    MixedModel(train, train.targets[:, None] / 3, np.arange(0)).fit()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500 * len(train)


@pytest.mark.parametrize("method", ["mean", "linear", "extra_trees", "mixed_model"])
@pytest.mark.parametrize("kind", ["real", "count", "class"])
def test_a_new_task_is_predicted_from_the_columns_that_describe_it(method, kind):
    rng, task = np.random.default_rng(0), np.repeat(np.arange(40), 12)
    frame = pd.DataFrame({"t": task, "size": rng.normal(size=40)[task], "x": rng.normal(size=480)})
    size = (frame["size"] - frame["size"].mean()) / frame["size"].std()
    frame["y"], expected = {
        "real": (10 * size + rng.normal(size=480), [-10, 10]),
        "count": (rng.poisson(np.exp(2 + size)), np.exp([1, 3])),
        "class": (2 * size + rng.logistic(size=480) > 0, [0.12, 0.88]),
    }[kind]
    train = examples(frame)
    model = ready_for_new_tasks(tuned(method, train).model, train)
    found = model.predict(np.float32([[-1, 0], [1, 0]]), NEW_TASK)[:, -1]
    assert found == pytest.approx(expected, rel=0.2, abs=0.15)


@pytest.mark.parametrize(
    ("level", "slope", "noise"),
    [(2000, 20, 1), (1e9, 20, 1), (0, 0, 1), (0, -20, 1), (0, 2000, 100), (500, 0, 300)],
)
@pytest.mark.parametrize("rows", [3, 10])
def test_adapting_is_never_clearly_worse_than_the_rows_mean(level, slope, noise, rows):
    rng = np.random.default_rng(0)
    weights = np.array([20, 0, 0, 0]) + 0.3 * rng.normal(size=(8, 4))
    known = Adapted(Nets((0,) * 8, (3, 1), weights, np.zeros(8), np.ones(8)), tuple(range(8)), 8)
    errors = []
    for _ in range(10):
        inputs = rng.normal(size=(100, 3))
        targets = level + slope * inputs[:, 0] + noise * rng.normal(size=100)
        new = known.new_task_rows(inputs)
        learned = new.at(np.arange(rows)).fit(targets[:rows], np.ones(rows), noise=1.0)
        errors.append([new.predict(learned)[:, 0] - targets, targets[:rows].mean() - targets])
    adapted, mean = np.swapaxes(errors, 0, 1)
    assert rms(adapted) < 1.25 * rms(mean)


def test_adapting_learns_a_class_that_the_known_tasks_seldom_have():
    known = Adapted(Constant((2,) * 4, np.tile([0.999, 0.001], (4, 1))), (0, 1, 2, 3), 4)
    new = known.new_task_rows(np.random.default_rng(0).normal(size=(8, 3)))
    assert new.predict(new.fit(np.ones(8), np.ones(8), 1.0))[:, 1].min() > 0.85
