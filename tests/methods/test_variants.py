"""What each variant does, beyond the contract that all methods keep."""

from dataclasses import replace

import numpy as np
import pytest

from biaslearn import methods
from biaslearn.data.tasks import Loss, Task
from biaslearn.methods.base import Trial
from biaslearn.methods.contract.checks import Subject
from biaslearn.methods.family_mixture import cluster
from biaslearn.methods.inverse_regression import directions
from biaslearn.training.network import Network
from biaslearn.training.runs import Schedule

FAMILY = np.array([0, 1, 1, 0, 0, 0, 1, 0, 1, 1, 1, 0])


def subject(name):
    return Subject(methods.get(name))


def same_groups(found, planted=FAMILY):
    return np.array_equal(found[:, None] == found, planted[:, None] == planted)


def two_lines(rng, size):
    """A point for each task, on one of two random lines."""
    centres, slopes = rng.normal(size=(2, 2, size))
    return centres[FAMILY] + rng.uniform(-1, 1, (len(FAMILY), 1)) * slopes[FAMILY]


def rank(weights):
    return np.linalg.matrix_rank(weights - weights.mean(axis=0), tol=1e-4)


def test_shared_last_layers_differ_only_before_them():
    trained = subject("shared_last_layers")
    network, trial = trained.network, trained.trial()
    [fit] = trained.fit(replace(trial, settings={"layers_shared": 2}))
    assert np.array_equal(np.ptp(fit.weights, axis=0) == 0, network.layer_of >= 1)
    assert trained.candidates(Network(5, ())) == []


def test_a_task_stopped_apart_keeps_its_own_best_epoch():
    together, apart = subject("affine_manifold"), subject("manifold_stopped_apart")
    trial, contrary = apart.trial(), apart.trial(contrary_validation=True).validation
    trial = replace(trial, validation=[contrary[0], *trial.validation[1:]])
    [one], [other] = together.fit(trial), apart.fit(trial)
    assert np.all(other.loss <= one.loss + 1e-6)
    assert other.loss[0] < 0.7 * one.loss[0]


def test_random_manifold_keeps_its_directions():
    trained = subject("random_manifold")
    theta = next(trained.starts())[1][1]["theta"]
    offsets = trained.first.weights - trained.first.weights[0]
    assert np.allclose(offsets[:, :2] @ theta, offsets[:, 2:], atol=1e-5)
    assert rank(offsets) == 2


def test_common_start_starts_alike_and_parts():
    trained = subject("common_start")
    assert rank(next(trained.starts())[1][0]["private"]) == 0
    assert rank(trained.first.weights) == 5


def test_curved_manifold_leaves_every_plane_of_its_dimension():
    trained = subject("curved_manifold")
    assert trained.first.learned["alpha"].shape == (6, 2)
    assert rank(trained.first.weights) > 2


@pytest.mark.parametrize("name", ["frozen_manifold", "frozen_layers"])
def test_a_new_task_has_no_say_in_what_is_frozen(name):
    trained = subject(name)
    trial = trained.trial()
    train = [replace(trial.train[0], targets=1 - trial.train[0].targets), *trial.train[1:]]
    [changed] = trained.fit(replace(trial, train=train))
    moved = np.any(changed.weights != trained.first.weights, axis=1)
    # Tasks 2 and 4 are new together with task 0; the odd ones have it for a source.
    assert moved.tolist() == [True, True, False, True, False, True]


@pytest.mark.parametrize("name", ["family_mixture", "manifold_mixture", "frozen_layers"])
def test_a_method_with_groups_survives_one_task(name):
    """`compare --main` tries the main task alone, under settings that were listed for all."""
    trained = subject(name)
    trial = trained.trial()
    start = None if trial.separate_weights is None else trial.separate_weights[:1]
    alone = replace(trial, train=trial.train[:1], validation=trial.validation[:1])
    [fit] = trained.fit(replace(alone, separate_weights=start))
    assert fit.error.shape == (1,)
    assert fit.score[0] < 0.5


def test_frozen_layers_are_those_of_the_source():
    trained = subject("frozen_layers")
    network, trial, schedule = trained.network, trained.trial(), Schedule(max_epochs=50)
    [source] = trained.method.source.fit(network, [trial], schedule)
    [new] = trained.method.adapt(network, [trained.trial(1)], [source], schedule)
    assert np.array_equal(np.all(new.weights == source.weights, axis=0), network.layer_of == 0)


def test_mixture_recovers_two_planted_families():
    network, trials = Network(8, ()), []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        planted = two_lines(rng, network.n_parameters)

        def task(weights, rng=rng):
            inputs = rng.normal(size=(20, 8))
            targets = network.predict(weights, inputs, Loss.SQUARED) + rng.normal(0, 0.1, 20)
            return Task(inputs, targets, Loss.SQUARED)

        settings = {"d": 1, "lambda": 1e-3, "deviation": 0.1, "groups": 2, "max_rounds": 8}
        trials += [
            Trial(train, validation, settings, restart)
            for train, validation in [([*map(task, planted)], [*map(task, planted)])]
            for restart in range(4)
        ]
    fits = methods.get("manifold_mixture").fit(network, trials, Schedule(max_epochs=1000))
    chosen = [min(fits[at : at + 4], key=lambda fit: fit.score) for at in range(0, len(fits), 4)]
    assert sum(same_groups(fit.learned["group"]) for fit in chosen) >= 7


@pytest.mark.parametrize("seed", range(4))
def test_family_mixture_recovers_two_planted_families(seed):
    rng = np.random.default_rng(seed)
    planted = two_lines(rng, 20)
    assert same_groups(cluster(planted + rng.normal(0, 0.02, planted.shape), 2, 1)[0])

    method, settings = methods.get("family_mixture"), {"groups": 2, "components": 1, "weight": 1}
    learned, fixed = method.refit(None, planted, settings)
    assert method.penalty(learned, fixed) < 1e-6
    assert method.penalty({"private": planted[::-1]}, fixed) > 1


def test_inverse_regression_finds_a_direction_that_no_label_is_correlated_with():
    rng = np.random.default_rng(0)
    hidden, inputs = rng.normal(size=8), rng.normal(3, np.arange(1, 9), (400, 8))
    along = (inputs - 3) @ hidden
    tasks = [Task(inputs, 1.0 * (abs(along) > cut * along.std())) for cut in (0.4, 1.0)]
    centre, found = directions(rng, tasks, 2)
    projections = (inputs - centre) @ found.T
    assert abs(np.corrcoef(projections[:, 0], along)[0, 1]) > 0.98
    assert np.allclose(np.cov(projections.T), np.eye(2), atol=0.2)


def test_inverse_regression_passes_over_a_feature_that_only_names_the_task():
    rng, tasks = np.random.default_rng(0), []
    for level in range(4):
        inputs = np.column_stack([rng.normal(size=(100, 2)), np.full(100, level)])
        tasks.append(Task(inputs, inputs[:, 0] + rng.normal(0, 0.5, 100), Loss.SQUARED))
    assert np.allclose(abs(directions(rng, tasks, 1)[1]), [[1, 0, 0]], atol=0.2)


def test_inverse_regression_gives_up_on_inputs_that_do_not_vary():
    rng, constant = np.random.default_rng(0), np.ones((4, 3))
    assert directions(rng, [Task(constant, np.arange(4) % 2.0)], 1) is None
    assert directions(rng, [Task(constant, np.full(4, np.nan))], 1) is None


def test_common_subspace_gives_all_first_layers_one_row_space():
    trained = subject("common_subspace")
    first = trained.network.layers(trained.first.weights)[0][..., :-1]
    assert np.linalg.matrix_rank(first.reshape(-1, first.shape[-1]), tol=1e-4) == 1
