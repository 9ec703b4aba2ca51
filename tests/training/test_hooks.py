"""A method's own objective, combination of gradients and network, in both kernels."""

from dataclasses import dataclass, replace

import jax.numpy as jnp
import numpy as np
import pytest
from numpy.testing import assert_allclose
from small_tasks import (
    KERNELS,
    NETWORK,
    example_scores,
    finite_differences,
    gradient_in_training,
    mean_loss,
    needs_kernel,
    trial,
    without_examples,
)

from biaslearn import Network, Schedule, SharedLayers, methods
from biaslearn.training import fused

SEPARATE = methods.get("separate")


def start(method, network=NETWORK, **more):
    learned, fixed = method.start(np.random.default_rng(0), network, 3, {"layers_shared": 1})
    return trial({}, **more).run(learned, fixed)


class Tempered(SharedLayers):
    """A soft maximum of the losses, with a learned temperature."""

    def start(self, *arguments):
        learned, fixed = super().start(*arguments)
        return {**learned, "heat": np.array(3.0)}, fixed

    def objective(self, losses, learned, fixed):
        return jnp.log(jnp.exp(learned["heat"] * losses).sum())


class TemperedInPython(Tempered):
    def objective(self, losses, learned, fixed):
        return super().objective(jnp.sort(losses), learned, fixed)


@pytest.mark.parametrize(
    ("method", "kernel"),
    [
        (Tempered(), "jax"),
        pytest.param(Tempered(), "fused", marks=needs_kernel),
        pytest.param(TemperedInPython(), "fused", marks=needs_kernel),
    ],
)
def test_training_follows_the_gradient_of_the_objective(method, kernel):
    run = start(method)

    def cost(shared, private, heat):
        weights = np.where(run.fixed["is_shared"], shared, private)
        pairs = zip(weights, run.train, strict=True)
        losses = np.array([example_scores(NETWORK, *pair)[1].mean() for pair in pairs])
        return np.log(np.exp(heat * losses).sum())

    for name, found in gradient_in_training(method, NETWORK, run, kernel).items():
        slopes = finite_differences(
            lambda x, n=name: cost(**run.learned | {n: x}), run.learned[name]
        )
        assert_allclose(found, slopes, atol=1e-5, err_msg=name)
    in_python = fused.trace(method, NETWORK, run, Schedule()).in_python
    assert in_python == isinstance(method, TemperedInPython)


class Restated(SharedLayers):
    def objective(self, losses, learned, fixed):
        return losses.mean()

    def combine(self, gradients, learned, fixed):
        return gradients


@pytest.mark.parametrize("kernel", KERNELS)
def test_hooks_that_restate_the_defaults_change_nothing(kernel):
    run = start(Restated(), task_weights=[0.7, 0.1, 0.2])
    run = replace(run, train=[*run.train[:2], *without_examples(run.train[2:])])
    schedule = Schedule(0.03, 20, 20, 20, weight_decay=0.01, kernel=kernel, batch_width=1)
    [found], [expected] = (m.train(NETWORK, [run], schedule) for m in (Restated(), SharedLayers()))
    assert_allclose(found.weights, expected.weights, atol=1e-5)


class TakingTurns(SharedLayers):
    """Only one task's gradient counts in each epoch."""

    def start(self, *arguments):
        learned, fixed = super().start(*arguments)
        return learned, {**fixed, "epoch": 0}

    def combine(self, gradients, learned, fixed):
        return gradients * (np.arange(3) == fixed["epoch"] % 3)[:, None]


@pytest.mark.parametrize("kernel", KERNELS)
def test_combine_sees_each_tasks_gradient_and_the_epoch_but_not_the_decay(kernel):
    run = start(TakingTurns())
    is_shared = run.fixed["is_shared"]
    weights = np.where(is_shared, run.learned["shared"], run.learned["private"])
    for epoch in range(4):
        slopes = finite_differences(lambda w: mean_loss(NETWORK, w, run.train), weights)
        slopes = slopes * (np.arange(3) == epoch % 3)[:, None] + 2 * 0.1 / 3 * weights
        weights = weights - np.where(is_shared, slopes.sum(axis=0), slopes)
    plain = {"optimiser": "momentum", "momentum": 0, "kernel": kernel, "batch_width": 1}
    [fit] = TakingTurns().train(NETWORK, [run], Schedule(1, 4, 4, 4, weight_decay=0.1, **plain))
    assert_allclose(fit.weights, weights, atol=1e-5)


def test_combine_must_keep_the_shape():
    class Summed(SharedLayers):
        def combine(self, gradients, learned, fixed):
            return gradients.sum(axis=0)

    with pytest.raises(ValueError, match=r"Summed.combine gives \(26,\), where .* is \(3, 26\)"):
        Summed().train(NETWORK, [start(Summed())], Schedule(weight_decay=0.1))


@dataclass(frozen=True)
class Shortcut(Network):
    """The inputs also reach the output directly."""

    @property
    def n_parameters(self):
        return len(self.layer_of) + self.n_inputs

    def outputs(self, weights, inputs, xp):
        return super().outputs(weights, inputs, xp) + inputs @ weights[-self.n_inputs :, None]


@pytest.mark.parametrize("shared_inputs", [True, False])
def test_a_subclass_of_network_trains_on_its_own_forward_pass(shared_inputs):
    network = Shortcut(4, (3,), activation="logistic")
    run = start(SEPARATE, network)
    if not shared_inputs:
        cut = [
            replace(t, inputs=t.inputs[n:], targets=t.targets[n:]) for n, t in enumerate(run.train)
        ]
        run = replace(run, train=cut)
    slopes = finite_differences(lambda w: mean_loss(network, w, run.train), run.learned["private"])
    assert_allclose(
        gradient_in_training(SEPARATE, network, run, "auto")["private"], slopes, atol=1e-6
    )
