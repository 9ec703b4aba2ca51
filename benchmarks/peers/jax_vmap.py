"""Plain JAX: one run written in the usual way, then `vmap` and `jit` around its epoch loop."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.sample import Group, stacked
from biaslearn import methods
from biaslearn.methods.base import Method
from biaslearn.training.network import Network
from biaslearn.training.runs import Schedule


def _one_run(method: Method, network: Network, schedule: Schedule, run: Any, checks: Any) -> Any:
    def net(weights: Any, values: Any) -> Any:
        *hidden, last = network.layers(weights)
        for layer in hidden:
            values = jnp.tanh(values @ layer[:, :-1].T + layer[:, -1])
        return jax.nn.sigmoid(values @ last[0, :-1] + last[0, -1])

    def outputs(learned: Any, inputs: Any) -> Any:
        return jax.vmap(net, (0, None))(method.weights(learned, run["fixed"]), inputs)

    def cost(learned: Any) -> Any:
        inputs, targets = run["train"]
        error = jnp.mean((outputs(learned, inputs) - targets) ** 2)
        return error + method.penalty(learned, run["fixed"])

    def epoch(index: Any, state: Any) -> Any:
        learned, first, second = state
        gradient = jax.grad(cost)(learned)
        first = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, first, gradient)
        second = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, second, gradient)
        rate, correction = schedule.learning_rate / (1 - 0.9**index), 1 - 0.999**index

        def step(value: Any, m: Any, v: Any) -> Any:
            return value - rate * m / (jnp.sqrt(v / correction) + 1e-8)

        return jax.tree.map(step, learned, first, second), first, second

    def check(index: Any, carried: Any) -> Any:
        state, best = carried
        start = index * schedule.check_every + 1
        state = jax.lax.fori_loop(
            0, schedule.check_every, lambda i, state: epoch(start + i, state), state
        )
        inputs, targets = run["validation"]
        predicted = outputs(state[0], inputs)
        wrong = jnp.sum((predicted > 0.5) != (targets > 0.5))
        loss = jnp.mean((predicted - targets) ** 2)
        better = (wrong < best[0]) | ((wrong == best[0]) & (loss < best[1]))
        return state, jax.tree.map(partial(jnp.where, better), (wrong, loss, state[0]), best)

    zeros = jax.tree.map(jnp.zeros_like, run["learned"])
    start = (run["learned"], zeros, zeros), (2**30, jnp.inf, run["learned"])
    return jax.lax.fori_loop(0, checks, check, start)[1]


@partial(jax.jit, static_argnums=(0, 1, 2))
def _many_runs(method: Method, network: Network, schedule: Schedule, runs: Any, checks: Any) -> Any:
    return jax.vmap(partial(_one_run, method, network, schedule), (0, None))(runs, checks)


def train(group: Group, schedule: Schedule) -> np.ndarray:
    """One candidate's runs are a batch, since wider ones fall out of the cache.

    A group's candidates all cost the same here, so the first stands for the rest.
    """
    # The number of epochs is an argument, so that the warm-up compiles what is timed.
    static = Schedule(learning_rate=schedule.learning_rate, check_every=schedule.check_every)
    run = partial(_many_runs, methods.get(group.method), group.network, static)
    checks = schedule.max_epochs // schedule.check_every
    return group.standing_for_all(np.array(run(stacked(group.batches[0]), checks)[1]))
