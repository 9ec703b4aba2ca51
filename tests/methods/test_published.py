"""PCGrad, uncertainty weighting, cross-stitch, MMoE and Reptile, each held to its definition."""

import ast
import inspect
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from small_tasks import NETWORK, example_scores, gradient_in_training, trial

from biaslearn import Loss, Network, Schedule, Task, Trial, methods

NAMES = ("pcgrad", "uncertainty_weighting", "cross_stitch", "mmoe", "reptile")
PCGRAD, UNCERTAINTY, CROSS_STITCH, MMOE, REPTILE = map(methods.get, NAMES)
INPUTS = np.random.default_rng(0).normal(size=(7, NETWORK.n_inputs))


@pytest.mark.parametrize("name", NAMES)
def test_it_is_written_on_the_public_interface_alone(name):
    tree = ast.parse(inspect.getsource(inspect.getmodule(methods.get(name))))
    modules = [node.module for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    assert [module for module in modules if module.startswith("biaslearn")] == ["biaslearn"]


def test_pcgrad_projects_conflicts_in_the_shared_weights_alone():
    fixed = {"is_shared": np.array([True, True, False]), "orders": np.array([[0, 1]]), "epoch": 0}
    conflicting, agreeing = np.float32([[[1, 0, 5], [-1, 1, -5]], [[1, 0, 5], [1, 1, -5]]])
    assert_allclose(PCGRAD.combine(conflicting, {}, fixed), [[0.5, 0.5, 5], [0, 1, -5]], atol=1e-6)
    assert_allclose(PCGRAD.combine(agreeing, {}, fixed), agreeing)
    assert_allclose(PCGRAD.combine(conflicting * [[1], [0]], {}, fixed), conflicting * [[1], [0]])


def test_pcgrad_trains_as_the_papers_algorithm_does():
    start = PCGRAD.start(np.random.default_rng(0), NETWORK, 4, {"layers_shared": 2})
    labels = np.random.default_rng(1).integers(2, size=(4, len(INPUTS))).astype(float)
    tasks = [Task(INPUTS, targets) for targets in labels]
    run, is_shared = Trial(tasks, tasks, {}, 0).run(*start), start[1]["is_shared"]
    apart = replace(run, learned={"private": np.array(PCGRAD.weights(*start))}, fixed={})
    plain = gradient_in_training(methods.get("separate"), NETWORK, apart, "auto")["private"]
    projected = plain * is_shared
    for task, own in enumerate(projected):
        for other in start[1]["orders"][0]:
            theirs = plain[other] * is_shared
            own -= (other != task) * min(own @ theirs, 0) / (theirs @ theirs) * theirs
    assert np.abs(projected - plain * is_shared).max() > 1e-3
    found = gradient_in_training(PCGRAD, NETWORK, run, "auto")
    assert_allclose(found["shared"], projected.sum(axis=0), atol=1e-6)
    assert_allclose(found["private"], plain * ~is_shared, atol=1e-6)


def test_pcgrad_equals_torchjds(monkeypatch):
    torch = pytest.importorskip("torch", reason="needs the bench extra")
    aggregation = pytest.importorskip("torchjd.aggregation", reason="needs the bench extra")
    learned, fixed = PCGRAD.start(np.random.default_rng(0), NETWORK, 6, {"layers_shared": 3})
    for epoch in range(5):
        gradients = np.random.default_rng(epoch).normal(size=learned["private"].shape).astype("f")
        order = torch.tensor(fixed["orders"][epoch])
        monkeypatch.setattr(torch, "randperm", lambda *_, order=order, **__: order)
        found = PCGRAD.combine(gradients, learned, fixed | {"epoch": epoch})
        assert_allclose(found.sum(axis=0), aggregation.PCGrad()(torch.tensor(gradients)), atol=1e-5)


def test_uncertainty_weighting_learns_each_tasks_noise():
    rng, network = np.random.default_rng(0), Network(2, ())
    inputs = rng.normal(size=(200, 2))
    targets = inputs.sum(axis=1) + np.array([[0.1], [1], [3]]) * rng.normal(size=(3, 200))
    tasks = [Task(inputs, one, Loss.SQUARED) for one in targets]
    schedule = Schedule(0.03, 1500, 1500, 1500)
    [fit] = UNCERTAINTY.fit(network, [Trial(tasks, tasks, {"layers_shared": 1}, 0)], schedule)
    # At the optimum each variance is its task's loss, and the line is a weighted least squares.
    assert_allclose(np.exp(fit.learned["log_variances"]), fit.loss, rtol=0.02)
    pooled = np.average(targets, axis=0, weights=1 / fit.loss)
    line = np.linalg.lstsq(np.c_[inputs, np.ones(200)], pooled)[0]
    assert_allclose(fit.weights[0], line, atol=3e-3)


def test_uncertainty_weighting_survives_a_task_with_no_loss():
    tasks = [Task(INPUTS, INPUTS[:, 0], Loss.SQUARED), Task(INPUTS[:0], np.zeros(0))]
    schedule = Schedule(0.1, 3000, 3000, 100)
    [fit] = UNCERTAINTY.fit(NETWORK, [Trial(tasks, tasks, {"layers_shared": 1}, 0)], schedule)
    assert fit.status == "capped"


def test_cross_stitchs_wide_net_is_the_columns_with_their_stitches():
    rng, base = np.random.default_rng(0), replace(NETWORK, n_outputs=2)
    network = CROSS_STITCH.network(base, 3, {})
    learned, fixed = CROSS_STITCH.start(rng, network, 3, {"own_share": 0.9})
    assert_allclose(learned["alpha_1"][0, :, 0], [0.9, 0.05, 0.05])
    learned = {name: rng.normal(size=value.shape) for name, value in learned.items()}

    def layer(depth, values):  # [columns, examples, units]
        matrices = learned[f"layer_{depth}"]
        return values @ matrices[..., :-1].mT + matrices[:, None, :, -1]

    values = layer(0, INPUTS)
    for depth in (1, 2):
        values = layer(depth, np.einsum("iju,jeu->ieu", learned[f"alpha_{depth}"], np.tanh(values)))
    found = [network.outputs(w, INPUTS, np) for w in np.array(CROSS_STITCH.weights(learned, fixed))]
    assert_allclose(found, values, atol=1e-5)


def test_mmoe_equals_a_hand_calculation():
    network = MMOE.network(Network(1, (1,)), 1, {"experts": 2, "layers_shared": 1})
    # The experts are tanh(x) and tanh(2x + 1), the gate's odds are 3 to 1, and the tower is 4h − 1.
    weights = np.array([1, 0, 2, 1, np.log(3) / 2, 0, 0, 0, 4, -1])
    expected = 4 * (0.75 * np.tanh(2) + 0.25 * np.tanh(5)) - 1
    assert_allclose(network.outputs(weights, np.array([[2.0]]), np), [[expected]])


def test_mmoe_with_one_expert_is_shared_layers():
    settings = {"experts": 1, "layers_shared": 1}
    network = MMOE.network(NETWORK, 3, settings)
    weights = np.array(
        MMOE.weights(*MMOE.start(np.random.default_rng(0), network, 3, settings)), float
    )
    expert, gate, _ = (part.n_parameters for part in network.parts)
    plain = np.delete(weights, np.s_[expert : expert + gate], axis=1)
    assert ((plain == plain[0]).all(axis=0) == (NETWORK.layer_of == 0)).all()
    for own, same in zip(weights, plain, strict=True):
        assert_allclose(network.outputs(own, INPUTS, np), NETWORK.outputs(same, INPUTS, np))


def test_reptiles_start_follows_the_papers_update():
    """For a constant's squared error, k steps leave (1 − 2 rate)^k of the way to a task's mean."""
    means, rate, steps, rounds = np.array([1.0, 2.0, 6.0]), 0.1, 4, 3
    tasks = [Task(np.zeros((2, 1)), np.full(2, mean), Loss.SQUARED) for mean in means]
    network, own = Network(1, ()), Trial(tasks, [], {}, 0, task_weights=[1, 1, 1])
    inner = Schedule(rate, steps, steps, steps, optimiser="momentum", momentum=0)
    [start] = REPTILE.learn_starts(network, [own], inner, rounds)
    bias = network.random_weights(np.random.default_rng(0))[1]
    for share in (1, 2 / 3, 1 / 3):
        bias += share * (1 - (1 - 2 * rate) ** steps) * (means.mean() - bias)
    assert_allclose(start[:, 1], bias, rtol=1e-5)


def test_reptiles_start_is_better_than_a_random_one_before_any_training():
    def loss_after_one_step(rounds):
        own = trial({"inner_steps": 5, "rounds": rounds})
        [fit] = REPTILE.fit(NETWORK, [own], Schedule(max_epochs=1, check_every=1))
        return example_scores(NETWORK, fit.weights[1], own.validation[1])[1].mean()

    assert loss_after_one_step(20) < loss_after_one_step(0) / 2
