"""Learning one more task on a frozen manifold: only its α is trained."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from biaslearn.errors import InputError
from biaslearn.methods.base import Method, jnp
from biaslearn.tabular.examples import Examples
from biaslearn.tabular.learners import net_training as training
from biaslearn.tabular.models import Model, Nets, Prepared
from biaslearn.training.runs import Run, Values

_EPOCHS = 400


class _OnManifold(Method):
    """P = centre + z · basis, where z is α in units in which the known tasks' α are standard."""

    def weights(self, learned: Values, fixed: Values) -> Any:
        return fixed["centre"][None] + learned["z"] @ fixed["basis"]

    def penalty(self, learned: Values, fixed: Values) -> Any:
        return fixed["strength"] * jnp.sum(learned["z"] ** 2)


def fit_alpha(nets: Model, learned: Mapping[str, Any], examples: Examples, noise: float) -> Model:
    """The most probable α, if it is drawn from a normal distribution fitted to the known tasks'.

    `noise` is the share of a known task's variance that its net leaves unexplained.
    """
    if isinstance(nets, Prepared):
        step = nets.step.for_new_task()
        return Prepared(fit_alpha(nets.model, learned, step.examples(examples), noise), step)
    assert isinstance(nets, Nets)
    alpha = learned["alpha"].astype(np.float64)
    n_tasks, d = alpha.shape
    theta = np.hstack([np.eye(d), learned["theta"]])
    centred = alpha - alpha.mean(axis=0)
    # Few tasks span few directions, so every direction keeps a little room.
    covariance = centred.T @ centred + np.eye(d) * (
        np.sum(centred**2) / max(d * n_tasks, 1) + 1e-12
    )
    root = np.linalg.cholesky(covariance / max(n_tasks - 1, 1)).T

    [classes], network = examples.layout.classes, nets.network
    shift, scale = (np.zeros(1), np.ones(1)) if classes else _scaling(nets, examples.targets)
    tasks = training.task_set(examples, network.n_inputs, shift, scale)
    fixed = {
        "centre": learned["beta"] + alpha.mean(axis=0) @ theta,
        "basis": root @ theta,
        "strength": (0.5 if classes else noise) / len(examples),
    }
    run = Run(tasks, tasks, {"z": np.zeros((1, d))}, fixed)
    [fit] = _OnManifold().train(network, [run], training.running_for(_EPOCHS, 0.0))
    if fit.status == "diverged":
        raise InputError("training diverged on the new task")
    return replace(nets, classes=(classes,), weights=fit.weights, shift=shift, scale=scale)


def _scaling(nets: Nets, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The new task's mean and deviation, shrunk towards those of the known tasks."""

    def shrunk(known: np.ndarray, own: float, variance: float) -> np.ndarray:
        weight = known.var() / (known.var() + variance)
        return np.array([known.mean() + weight * (own - known.mean())])

    logs = np.log(nets.scale)
    own = np.log(targets.std(ddof=1)) if np.ptp(targets) > 0 else logs.mean()
    scale = np.exp(shrunk(logs, own, 0.5 / max(len(targets) - 1, 1)))
    return shrunk(nets.shift, targets.mean(), scale[0] ** 2 / len(targets)), scale
