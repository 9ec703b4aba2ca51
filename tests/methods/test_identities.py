"""Identities that the paper's four methods must satisfy."""

from dataclasses import replace

import jax
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from small_tasks import (
    KERNELS,
    NETWORK,
    finite_differences,
    gradient_in_training,
    mean_loss,
    task_set,
    trial,
)

from biaslearn import methods
from biaslearn.data.tasks import Task
from biaslearn.methods.family_discovery import principal_axes
from biaslearn.training.network import Network
from biaslearn.training.runs import Run, Schedule

SEPARATE, SHARED, FAMILY, MANIFOLD = map(
    methods.get, ["separate", "shared_layers", "family_discovery", "affine_manifold"]
)
N = NETWORK.n_parameters
LAST_EPOCH = Schedule(max_epochs=60, check_every=60, batch_width=4)


def manifold(d, strength):
    return {"d": d, "lambda": strength, "deviation": 0.1}


def pooled(one):
    """The fit of a single net to all the tasks' examples, from the manifold's β."""

    def joined(tasks):
        return [
            Task(*(np.concatenate([getattr(t, a) for t in tasks]) for a in ("inputs", "targets")))
        ]

    start = {"private": NETWORK.random_weights(np.random.default_rng(one.seed), 1)}
    return SEPARATE.train(
        NETWORK, [Run(joined(one.train), joined(one.validation), start)], LAST_EPOCH
    )[0]


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("d", [1, 9, N])
def test_the_manifolds_gradient_is_that_of_equation_3(kernel, d):
    tasks, strength = task_set(0, 30), 0.1
    learned, fixed = MANIFOLD.start(np.random.default_rng(1), NETWORK, 3, manifold(d, strength))
    found = gradient_in_training(MANIFOLD, NETWORK, Run(tasks, tasks, learned, fixed), kernel)

    def equation_3(alpha, theta, beta):
        offsets = alpha @ np.vstack([np.eye(d), theta.T]).T
        return mean_loss(NETWORK, offsets + beta, tasks) + strength * np.sum(offsets**2)

    for name, values in learned.items():
        slopes = finite_differences(lambda x, name=name: equation_3(**learned | {name: x}), values)
        assert_allclose(found[name], slopes, atol=1e-5)

    theta = np.vstack([np.eye(d), learned["theta"].T])
    offsets = learned["alpha"] @ theta.T
    net_gradient = finite_differences(
        lambda w: mean_loss(NETWORK, w, tasks), offsets + learned["beta"]
    )
    total = net_gradient + 2 * strength * offsets
    assert_allclose(found["beta"], net_gradient.sum(axis=0), atol=1e-5)
    assert_allclose(found["alpha"], total @ theta, atol=1e-5)
    assert_allclose(found["theta"].T, (total.T @ learned["alpha"])[d:], atol=1e-5)


def test_a_manifold_of_no_dimension_is_one_pooled_net():
    one = trial(manifold(0, 0.1))
    weights = MANIFOLD.fit(NETWORK, [one], LAST_EPOCH)[0].weights
    assert_allclose(weights, np.tile(pooled(one).weights, (3, 1)), atol=1e-3)


def test_a_very_large_lambda_approaches_the_pooled_net():
    trials = [trial(manifold(9, strength)) for strength in (0, 1e-2, 1e4)]
    fits = MANIFOLD.fit(NETWORK, trials, replace(LAST_EPOCH, max_epochs=200, check_every=200))
    spread = [np.ptp(fit.weights, axis=0).max() for fit in fits]
    assert spread[0] > spread[1] > 100 * spread[2]
    losses = [mean_loss(NETWORK, fit.weights, trials[0].train) for fit in fits]
    target = mean_loss(NETWORK, np.tile(pooled(trials[0]).weights, (3, 1)), trials[0].train)
    assert losses[2] == pytest.approx(target, abs=0.02)
    assert losses[0] < target - 0.05


def test_sharing_no_layer_is_separate_training():
    shared = SHARED.fit(NETWORK, [trial({"layers_shared": 0})], LAST_EPOCH)[0]
    assert_array_equal(shared.weights, SEPARATE.fit(NETWORK, [trial({})], LAST_EPOCH)[0].weights)


def test_exactly_the_first_layers_are_shared():
    candidates = SHARED.candidates({}, NETWORK, 3)
    assert [candidate["layers_shared"] for candidate in candidates] == [1, 2, 3]
    fits = SHARED.fit(NETWORK, [trial(candidate) for candidate in candidates], LAST_EPOCH)
    for count, fit in enumerate(fits, start=1):
        assert_array_equal(np.ptp(fit.weights, axis=0) == 0, NETWORK.layer_of < count)


@pytest.mark.parametrize("kernel", KERNELS)
def test_family_discovery_penalises_the_distance_to_the_principal_axes(kernel):
    tasks = task_set(0, 30, n_tasks=4)
    start = NETWORK.random_weights(np.random.default_rng(2), 4)
    learned, fixed = FAMILY.refit(NETWORK, start, {"components": 2, "weight": 0.5})
    eigenvalues, vectors = np.linalg.eigh(np.cov(start.T))
    assert_allclose(principal_axes(start)[1][:3], eigenvalues[:-4:-1])

    def cost(weights):
        away = (weights - start.mean(axis=0)) @ vectors[:, :-2]
        return mean_loss(NETWORK, weights, tasks) + 0.5 * np.sum(away**2)

    found = gradient_in_training(FAMILY, NETWORK, Run(tasks, tasks, learned, fixed), kernel)
    assert_allclose(found["private"], finite_differences(cost, start), atol=1e-5)


def test_family_discovery_goes_on_while_validation_improves():
    start = NETWORK.random_weights(np.random.default_rng(0), 3)
    trials = [
        trial({"components": 1, "weight": 1e-3, "max_rounds": rounds}, separate_weights=start)
        for rounds in (1, 2, 100)
    ]
    short = replace(LAST_EPOCH, max_epochs=10, check_every=10)
    one, two, many = FAMILY.fit(NETWORK, trials, short)
    assert (one.epochs, two.epochs) == (10, 20)
    assert many.score < two.score < one.score
    assert many.best_epoch == many.epochs - 10 < 990


def test_the_grids_are_the_papers():
    network = Network(14, (2, 4))
    grid = MANIFOLD.candidates(MANIFOLD.grid, network, 3)
    assert sorted({each["d"] for each in grid}) == [1, 11, 21, 31, 41, 47]
    assert sorted({each["lambda"] for each in grid}) == [0, 0.01, 0.1, 1]
    assert [len(FAMILY.candidates(FAMILY.grid, network, m)) for m in (2, 3, 6)] == [0, 5, 20]


@pytest.mark.parametrize("name", methods.BUILT_IN)
def test_the_start_scale_multiplies_every_methods_starting_nets(name):
    method, network = methods.get(name), Network(4, (4, 4))
    settings = method.candidates(method.grid, network, 6)[0]
    plain, scaled = (
        jax.jit(method.weights)(*method.start(np.random.default_rng(0), each, 6, settings))
        for base in (network, replace(network, start_scale=3))
        for each in [method.network(base, 6, settings)]
    )
    assert_allclose(scaled, 3 * np.array(plain), atol=1e-5)
