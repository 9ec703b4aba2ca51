"""A method's part in one epoch, as JAX functions of one run. Both kernels are built from these."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from biaslearn.training.rewriting import without_repeats
from biaslearn.training.runs import Sharing, Values


class Feedback(NamedTuple):
    """What the method's `objective` and `combine` are told."""

    losses: Any  # each task's mean training loss, [tasks]
    epoch: Any  # the number of steps taken so far


def _counting(fixed: Values, feedback: Feedback) -> Values:
    return {**fixed, "epoch": feedback.epoch} if "epoch" in fixed else fixed


def check_shape(sharing: Sharing, member: str, found: Any, wanted: tuple[int, ...]) -> None:
    if (shape := jnp.shape(found)) != wanted:
        name = type(sharing).__name__
        raise ValueError(f"{name}.{member} gives {shape}, where [tasks, n_parameters] is {wanted}")


def loss_factors(sharing: Sharing, learned: Values, fixed: Values, feedback: Feedback) -> Any:
    """The factor that the objective puts on each task's gradient, which is 1 for the mean."""

    def objective(losses: Any) -> Any:
        value = sharing.objective(losses, learned, _counting(fixed, feedback))
        return jnp.asarray(value, jnp.float32)

    return len(feedback.losses) * jax.grad(objective)(feedback.losses)


def weights_and_gradient(
    sharing: Sharing,
    learned: Values,
    fixed: Values,
    feedback: Feedback,
    net_gradient: Any,
    decay: Any = None,
) -> tuple[Any, Values]:
    """Every task's weights, and the whole cost's gradient by what is learned.

    Args:
        net_gradient: of the weighted losses by every task's weights, [tasks, n_parameters].
        decay: this times the weights is added to that gradient, after the method has combined it.
    """

    def weights_and_own_cost(learned: Values) -> Any:
        weights, cost = sharing.weights(learned, fixed), sharing.penalty(learned, fixed)
        if sharing.overrides("objective"):
            cost += sharing.objective(feedback.losses, learned, _counting(fixed, feedback))
        return jnp.asarray(weights, jnp.float32), jnp.asarray(cost, jnp.float32)

    (weights, _), pull_back = jax.vjp(without_repeats(weights_and_own_cost), learned)
    check_shape(sharing, "weights", weights, net_gradient.shape)
    if sharing.overrides("combine"):
        combined = sharing.combine(net_gradient, learned, _counting(fixed, feedback))
        check_shape(sharing, "combine", combined, net_gradient.shape)
        net_gradient = jnp.asarray(combined, jnp.float32)
    if decay is not None:
        net_gradient += decay * weights
    return weights, pull_back((net_gradient, np.float32(1)))[0]
