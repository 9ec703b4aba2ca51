"""Each contender of `compare` learns what it is for, and is the same once stored."""

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor

from biaslearn.tabular import learners
from biaslearn.tabular.blending import blend
from biaslearn.tabular.budget import budget_for
from biaslearn.tabular.examples import Examples, Layout
from biaslearn.tabular.metrics import METRICS
from biaslearn.tabular.models import predict_examples
from biaslearn.tabular.results import Result
from biaslearn.tabular.saving import from_arrays, to_arrays
from biaslearn.tabular.tuning import tune

APART = ["linear", "extra_trees", "boosting"]
LONG = ["mixed_model", "pooled_linear", "pooled_extra_trees", "mixed_boosting", "pooled_boosting"]
WIDE = ["joint_extra_trees", "stacking"]


def drawn(signal, tasks, rows, wide=False, classes=0, noise=0.3):
    """Training and test examples; `signal` takes the inputs and tasks of all examples."""
    rng, parts = np.random.default_rng(0), []
    for count in (rows, 200):
        task = np.repeat(np.arange(tasks), count)
        row = np.arange(len(task)) % (count if wide else len(task))
        inputs = rng.normal(size=(row.max() + 1, 4)).astype(np.float32)
        targets = signal(inputs[row], task) + rng.normal(0, noise, len(task))
        if classes:
            targets = np.digitize(targets, [0, 1][: classes - 1]).astype(float)
        parts.append(Examples(Layout((classes,) * tasks, wide), inputs, row, task, targets))
    return parts


def loss_of(name, train, test):
    metric = METRICS["log_loss" if any(train.layout.classes) else "mse"]
    budget = budget_for(len(train), train.inputs.shape[1], quick=True)
    model = tune(learners.get(name), train, train.row % 3, metric, budget, 0, is_saved=True).model
    found = predict_examples(model, test)
    assert (predict_examples(from_arrays(to_arrays(model, "m"), "m"), test) == found).all()
    if not any(train.layout.classes):
        return np.mean((found[:, 0] - test.targets) ** 2)
    assert found.sum(axis=1) == pytest.approx(1, abs=1e-4)
    return -np.log(found[np.arange(len(test)), test.targets.astype(int)]).mean()


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("name", [*APART, *LONG, *WIDE])
def test_each_learns_every_kind_of_target(name, classes):
    parts = drawn(lambda x, task: x[:, 0] + task / 4, 3, 90, name in WIDE, classes)
    assert loss_of(name, *parts) < 0.7 * loss_of("mean", *parts)


def test_forests_apart_are_as_good_as_scikit_learns():
    train, test = drawn(lambda x, task: np.sin(2 * x[:, 0] + task) * x[:, 1], 3, 150, noise=0.05)
    forest = ExtraTreesRegressor(random_state=0)
    found = [forest.fit(*train.of(task)).predict(test.of(task)[0]) for task in range(3)]
    theirs = np.mean((np.concatenate(found) - test.targets) ** 2)
    assert loss_of("extra_trees", train, test) < 1.1 * theirs


def test_random_slopes_beat_both_pooling_and_training_apart():
    slopes = np.random.default_rng(1).normal(1, 0.3, (40, 4))
    parts = drawn(lambda x, task: (x * slopes[task]).sum(axis=1), 40, 8, noise=0.6)
    others = min(loss_of(name, *parts) for name in ("linear", "pooled_linear"))
    assert loss_of("mixed_model", *parts) < 0.9 * others


def test_boosting_with_random_effects_beats_each_of_its_parts():
    levels = np.random.default_rng(1).normal(0, 1, 80)
    parts = drawn(lambda x, task: 2 * np.abs(x[:, 0]) + levels[task], 80, 6)
    others = min(loss_of(name, *parts) for name in ("mixed_model", "pooled_boosting"))
    assert loss_of("mixed_boosting", *parts) < 0.9 * others


@pytest.mark.parametrize("name", WIDE)
def test_noisy_targets_with_one_cause_gain_from_each_other(name):
    parts = drawn(lambda x, task: 2.0 * (x[:, 0] > 0), 12, 60, wide=True, noise=1)
    assert loss_of(name, *parts) < min(loss_of(apart, *parts) for apart in APART)


def test_weak_members_do_not_spoil_a_blend_and_equal_ones_improve_it():
    train, _ = drawn(lambda x, task: x[:, 0], 3, 100)
    rng, truth = np.random.default_rng(1), train.targets[:, None]

    def blended(**errors):
        made = {name: truth + rng.normal(0, sd, truth.shape) for name, sd in errors.items()}
        results = {name: Result((0, 0), {}, one, one) for name, one in made.items()}
        found = blend(results, train, train.row % 3, METRICS["rmse"])
        return list(found.weights), np.std(found.assembled(results).test - truth)

    members, error = blended(weak=3, good=0.3, weaker=5)
    assert members == ["good"]
    assert error < 0.33
    assert blended(one=0.3, other=0.3, weak=3)[1] < 0.24
