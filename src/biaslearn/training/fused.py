"""Trains runs one after another in the fused CPU kernel, whose source is in kernel/.

The kernel has the nets, the optimiser and the loop. A method's map and penalty are traced by JAX,
differentiated, and written on a tape for it. If a tape cannot say what they do, the kernel calls
their compiled JAX functions instead, which is slower for small nets.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from biaslearn.training import paths
from biaslearn.training.lowering import UnsupportedError, lower
from biaslearn.training.network import Network
from biaslearn.training.packing import pack
from biaslearn.training.progress import N_COLUMNS, factors_of, fits_of
from biaslearn.training.rewriting import without_repeats
from biaslearn.training.runs import Fit, Run, Schedule, Sharing, Signature, Values, check_weights
from biaslearn.training.tape import Section, Shape, Tape, View


def _map_and_gradient(sharing: Sharing, learned: Values, fixed: Values, net_gradient: Any) -> Any:
    """Every task's weights, and the whole cost's gradient by what is learned."""

    def weights_and_penalty(learned: Values) -> Any:
        parts = sharing.weights(learned, fixed), sharing.penalty(learned, fixed)
        return tuple(jnp.asarray(part, jnp.float32) for part in parts)

    (weights, _), pull_back = jax.vjp(without_repeats(weights_and_penalty), learned)
    check_weights(sharing, weights.shape, net_gradient.shape)
    return weights, pull_back((net_gradient, np.float32(1)))[0]


class TracedSharing:
    """A way of sharing, for runs of one signature, in the form that the kernel takes.

    Attributes:
        weights, net_gradient: where the kernel reads and writes them, each [tasks, parameters].
        learned_size: the floats at the start of memory that hold the learned arrays.
        in_python: the tape only calls Python.
    """

    def __init__(self, sharing: Sharing, signature: Signature, weights_shape: Shape) -> None:
        learned = {name: jax.ShapeDtypeStruct(s, np.float32) for name, s in signature.learned}
        fixed = {name: jax.ShapeDtypeStruct(s, dtype) for name, s, dtype in signature.fixed}
        step = partial(_map_and_gradient, sharing)
        program = jax.make_jaxpr(step)(learned, fixed, jax.ShapeDtypeStruct(weights_shape, "f"))
        try:
            self._lay_out(signature, weights_shape)
            inputs = [*self.learned.values(), *self.fixed.values(), self.net_gradient]
            weights, *gradients = lower(self.tape, program, inputs)
            self.in_python = False
        except UnsupportedError:
            self._lay_out(signature, weights_shape)
            weights = self.tape.allocate(weights_shape, Section.FORWARD)
            gradients = [self.tape.allocate(s, Section.BACKWARD) for _, s in signature.learned]
            self.tape.call_python(Section.FORWARD)
            self.tape.call_python(Section.BACKWARD)
            self._compiled = jax.jit(sharing.weights), jax.jit(lambda *inputs: step(*inputs)[1])
            self.in_python = True
        self.weights = self.tape.dense(weights)
        # A gradient that is itself a learned array would change during the update.
        self._gradients = [
            self.tape.copy(view) if view.offset < self.learned_size else self.tape.dense(view)
            for view in gradients
        ]
        for values, gradient in zip(self.learned.values(), self._gradients, strict=True):
            self.tape.update(values, gradient)
        self.instructions = self.tape.instructions()

    def _lay_out(self, signature: Signature, weights_shape: Shape) -> None:
        self.tape = tape = Tape()
        self.learned: dict[str, View] = {
            name: tape.allocate(shape, Section.FORWARD) for name, shape in signature.learned
        }
        self.learned_size = tape.size
        tape.allocate((2, self.learned_size), Section.BACKWARD)  # the optimiser's moments
        self.fixed = {name: tape.allocate(s, Section.SETUP) for name, s, _ in signature.fixed}
        self.net_gradient = tape.allocate(weights_shape, Section.BACKWARD)

    def callback(self, memory: np.ndarray, run: Run) -> Callable[[int], None] | None:
        """What the kernel calls in place of a section's instructions."""
        if not self.in_python:
            return None
        weights_of, gradient_of = self._compiled
        learned = {name: view.within(memory) for name, view in self.learned.items()}
        weights, net_gradient = self.weights.within(memory), self.net_gradient.within(memory)
        gradients = dict(zip(learned, (v.within(memory) for v in self._gradients), strict=True))
        cpu = jax.devices("cpu")[0]
        fixed = {name: jax.device_put(np.asarray(value), cpu) for name, value in run.fixed.items()}

        def call(section: int) -> None:
            with jax.default_device(cpu):
                if section == Section.FORWARD:
                    weights[...] = weights_of(learned, fixed)
                    return
                for name, gradient in gradient_of(learned, fixed, net_gradient).items():
                    gradients[name][...] = gradient

        return call


trace = lru_cache(maxsize=512)(TracedSharing)


def train(
    sharing: Sharing,
    traced: TracedSharing,
    network: Network,
    runs: Sequence[Run],
    schedule: Schedule,
) -> list[Fit]:
    """Train runs of one signature."""
    examples, held_out = (
        pack(task_sets, network.n_inputs, network.n_outputs)
        for task_sets in ([run.train for run in runs], [run.validation for run in runs])
    )
    factors = factors_of(runs, examples.labelled, held_out.labelled)
    memory = traced.tape.new_memory()
    instructions, forward, backward = traced.instructions
    train_one = partial(
        paths.extension().train,
        instruction_set=paths.instruction_set(),
        widths=np.array(network.widths, np.int32),
        logistic=network.activation == "logistic",
        train_inputs=examples.pool.inputs,
        train_labels=examples.pool.labels,
        validation_inputs=held_out.pool.inputs,
        validation_labels=held_out.pool.labels,
        learning_rate=schedule.learning_rate,
        momentum=schedule.momentum,
        weight_decay=schedule.weight_decay,
        adam=schedule.optimiser == "adam",
        max_epochs=int(schedule.max_epochs),
        patience=int(schedule.patience),
        check_every=int(schedule.check_every),
        error_counts=schedule.criterion == "error",
        stops_tasks_apart=sharing.stops_tasks_apart,
        instructions=instructions,
        forward=forward,
        backward=backward,
        learned_size=traced.learned_size,
        weights_at=traced.weights.offset,
        net_gradient_at=traced.net_gradient.offset,
        memory=memory,
    )
    learned_in, fixed_in = (
        {name: view.within(memory) for name, view in views.items()}
        for views in (traced.learned, traced.fixed)
    )
    best = np.empty((len(runs), traced.learned_size), np.float32)
    weights = np.empty((len(runs), *traced.weights.shape), np.float32)
    progress = np.empty((*weights.shape[:2], N_COLUMNS), np.float32)

    for index, run in enumerate(runs):
        for name, array in learned_in.items():
            array[...] = run.learned[name]
        for name, array in fixed_in.items():
            array[...] = run.fixed[name]
        train_one(
            shared_layers=min(max(sharing.common_layers(network, run.fixed), 0), network.n_layers),
            train_spans=examples.spans[index],
            validation_spans=held_out.spans[index],
            factors=factors[index],
            callback=traced.callback(memory, run),
            best_learned=best[index],
            best_weights=weights[index],
            progress=progress[index],
        )
    learned = [{name: view.within(row) for name, view in traced.learned.items()} for row in best]
    return fits_of(weights, learned, progress, factors, schedule)
