"""Epochs, validation and early stopping for a batch of runs, in pure JAX.

This is the reference for the fused kernel's loop.inc, and the path for a GPU.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from biaslearn.training import cost
from biaslearn.training.progress import (
    BEST_EPOCH,
    EPOCH,
    MEAN_SCALE,
    RUNNING,
    SCORE_ERROR,
    SCORE_LOSS,
    STOP_WEIGHT,
    TRAIN_SCALE,
    VALIDATION_SCALE,
)
from biaslearn.training.reference import ReferenceNets
from biaslearn.training.runs import Sharing, Values

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8
# Mean error rates that differ by less than this are the same count, summed in another order.
SAME_ERROR = 5e-7

# For each learned array: its values, then Adam's two moments or the velocity and an unused array.
OptimiserState = dict[str, tuple[Any, ...]]


class Program(NamedTuple):
    """All that is compiled in, besides the arrays' shapes."""

    sharing: Sharing
    train: ReferenceNets
    validation: ReferenceNets
    decays: bool
    optimiser: str = "adam"


class Slots(NamedTuple):
    """What training changes. Every array has one row for each run in the batch."""

    state: OptimiserState
    best_learned: dict[str, Any]
    best_weights: Any  # [runs, tasks, parameters]
    progress: Any  # [runs, tasks, 7]


class Inputs(NamedTuple):
    """What training only reads, with one row for each run."""

    fixed: Values
    spans: Any  # [runs, 2, tasks, 5], for training and for validation
    factors: Any  # [runs, tasks, N_FACTORS]


class Common(NamedTuple):
    """What all runs share."""

    pools: tuple[Any, Any]
    # Learning rate, max epochs, patience, epochs a check, 1 if error counts, decay, momentum.
    schedule: Any


def _by_run(numbers: Array, like: Array) -> Array:
    return numbers.reshape(-1, *[1] * (like.ndim - 1))


def _adam_step(
    rates: Array, epoch: Array, gradient: Values, state: OptimiserState
) -> OptimiserState:
    unbias1, unbias2 = (-jnp.expm1(epoch * math.log(beta)) for beta in (BETA1, BETA2))

    def update(slope: Array, values: Array, first: Array, second: Array) -> tuple[Array, ...]:
        first = BETA1 * first + (1 - BETA1) * slope
        second = BETA2 * second + (1 - BETA2) * slope**2
        root = jnp.sqrt(second) * _by_run(lax.rsqrt(unbias2), values)
        return values - _by_run(rates / unbias1, values) * first / (root + EPSILON), first, second

    return {name: update(gradient[name], *arrays) for name, arrays in state.items()}


def _momentum_step(
    rates: Array, momentum: Array, gradient: Values, state: OptimiserState
) -> OptimiserState:
    def update(slope: Array, values: Array, velocity: Array, unused: Array) -> tuple[Array, ...]:
        velocity = momentum * velocity + slope
        return values - _by_run(rates, values) * velocity, velocity, unused

    return {name: update(gradient[name], *arrays) for name, arrays in state.items()}


def _learned(state: OptimiserState) -> dict[str, Array]:
    return {name: arrays[0] for name, arrays in state.items()}


def _in_full_precision(function: Callable[..., Any]) -> Callable[..., Any]:
    return jax.default_matmul_precision("highest")(function)


def weights_of(program: Program, learned: Values, fixed: Values) -> Array:
    return _in_full_precision(jax.vmap(program.sharing.weights))(learned, fixed)


def _for_each_run(function: Callable[..., Any], program: Program) -> Callable[..., Any]:
    return _in_full_precision(jax.vmap(partial(function, program.sharing)))


_compiled: dict[Any, Callable[..., Slots]] = {}


def compiled(program: Program, *arguments: Any) -> Callable[..., Slots]:
    """`advance`, compiled for this program and these shapes."""
    leaves, structure = jax.tree.flatten(arguments)
    key = (program, structure, *((leaf.shape, leaf.dtype) for leaf in leaves))
    if key not in _compiled:
        lowered = jax.jit(advance, static_argnums=0).lower(program, *arguments)
        _compiled[key] = lowered.compile()
    return _compiled[key]


def advance(program: Program, slots: Slots, inputs: Inputs, common: Common) -> Slots:
    """Train until one of the running runs ends, so that its slot can be given to another."""
    rate, max_epochs, patience, check_every, error_counts, decay, momentum = common.schedule
    train = program.train.examples(common.pools[0], inputs.spans[:, 0])
    validation = program.validation.examples(common.pools[1], inputs.spans[:, 1])
    factors = jnp.moveaxis(inputs.factors, -1, 0)

    def running_runs(slots: Slots) -> Array:
        return slots.progress[..., RUNNING].max(axis=1)

    def train_until_check(slots: Slots) -> tuple[OptimiserState, Array]:
        rates = rate * running_runs(slots)
        scales = factors[TRAIN_SCALE] * slots.progress[..., RUNNING]
        epochs = slots.progress[..., EPOCH].max(axis=1)

        def epoch(index: Array, state: OptimiserState) -> OptimiserState:
            learned = _learned(state)
            weights = weights_of(program, learned, inputs.fixed)
            cost.check_shape(program.sharing, "weights", weights[0], slots.best_weights.shape[1:])
            feedback, own_scales = cost.Feedback(None, (epochs + index).astype(jnp.int32)), scales
            if program.sharing.overrides("objective"):
                losses = program.train.score(weights, factors[MEAN_SCALE], train)[..., 1]
                feedback = feedback._replace(losses=losses)
                by_loss = _for_each_run(cost.loss_factors, program)(learned, inputs.fixed, feedback)
                own_scales = jnp.where(scales == 0, 0, scales * by_loss)
            net_gradient = program.train.gradient(weights, own_scales, train)
            decays = jnp.full_like(rates, 2 * decay / weights.shape[1]) if program.decays else None
            _, gradient = _for_each_run(cost.weights_and_gradient, program)(
                learned, inputs.fixed, feedback, net_gradient, decays
            )
            if program.optimiser == "momentum":
                return _momentum_step(rates, momentum, gradient, state)
            return _adam_step(rates, epochs + index + 1, gradient, state)

        return lax.fori_loop(0, check_every.astype(int), epoch, slots.state), epochs + check_every

    def train_and_check(slots: Slots) -> Slots:
        state, epochs = train_until_check(slots)
        learned, old = _learned(state), jnp.moveaxis(slots.progress, -1, 0)
        weights = weights_of(program, learned, inputs.fixed)
        scales = factors[VALIDATION_SCALE] * old[RUNNING]
        scores = program.validation.score(weights, scales, validation)
        stop_scores = scores
        if not program.sharing.stops_tasks_apart:
            stop_scores = jnp.sum(scores * factors[STOP_WEIGHT][..., None], axis=1, keepdims=True)
        stop_scores = jnp.broadcast_to(stop_scores, scores.shape)
        error, loss = stop_scores[..., 0], stop_scores[..., 1]

        running = old[RUNNING] > 0
        finite = jnp.isfinite(weights.sum(axis=(1, 2)) + loss.sum(axis=1))[:, None]
        tied = (error_counts == 0) | (jnp.abs(error - old[SCORE_ERROR]) <= SAME_ERROR)
        better = (
            running & finite & jnp.where(tied, loss < old[SCORE_LOSS], error < old[SCORE_ERROR])
        )

        if program.sharing.stops_tasks_apart:
            # A task with no say in stopping follows those that have one.
            counts = factors[STOP_WEIGHT] > 0
            better = jnp.where(counts, better, running & (better & counts).any(1, keepdims=True))

        now = jnp.broadcast_to(epochs[:, None], running.shape)
        found = jnp.stack([scores[..., 0], scores[..., 1], error, loss, now])
        best = jnp.where(better[None], found, old[:EPOCH])
        goes_on = running & (now < max_epochs) & (now - best[BEST_EPOCH] < patience)
        # A negative flag marks divergence; the host reads it before the slot is used again.
        flag = jnp.where(running & ~finite, -1.0, goes_on)
        progress = jnp.concatenate([best, jnp.stack([jnp.where(running, now, old[EPOCH]), flag])])

        def keep(new: Array, kept: Array) -> Array:
            return jnp.where(_by_run(better.any(axis=1), new), new, kept)

        return Slots(
            state,
            jax.tree.map(keep, learned, slots.best_learned),
            jnp.where(better[..., None], weights, slots.best_weights),
            jnp.moveaxis(progress, 0, -1),
        )

    at_entry = running_runs(slots)
    return lax.while_loop(
        lambda slots: jnp.all(running_runs(slots) >= at_entry), train_and_check, slots
    )
