"""Trains runs one after another in the fused CPU kernel, whose source is in kernel/.

The kernel has the nets, the optimiser and the loop. A method's own functions are traced by JAX,
differentiated, and written on a tape for it. If a tape cannot say exactly what they do, the kernel
calls their compiled JAX functions instead, which is slower for small nets.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import jax
import numpy as np

from biaslearn.training import cost, paths
from biaslearn.training.exactness import UnsupportedError, check_exact
from biaslearn.training.lowering import lower
from biaslearn.training.network import Network
from biaslearn.training.packing import pack
from biaslearn.training.progress import N_COLUMNS, factors_of, fits_of
from biaslearn.training.runs import Fit, Run, Schedule, Sharing, Signature, Values, narrowed
from biaslearn.training.tape import Section, Shape, Tape, View

# A method can count this many epochs exactly, and still add to the count.
_MAX_EPOCHS = 2**23


class TracedSharing:
    """A way of sharing, for runs of one signature, in the form that the kernel takes.

    Attributes:
        weights, net_gradient: where the kernel reads and writes them, each [tasks, parameters].
        feedback: where the kernel writes the tasks' losses and the epoch.
        loss_factors: where it reads those of the method's objective; None if that is the mean.
        decay: where the tape reads it; None if the kernel adds the decay itself.
        learned_size: the floats at the start of memory that hold the learned arrays.
        in_python: the tape only calls Python.
    """

    def __init__(
        self, sharing: Sharing, signature: Signature, weights_shape: Shape, decays: bool
    ) -> None:
        self._sharing, self._signature = sharing, signature
        self._shape, self._decays = weights_shape, decays
        try:
            weights, self.loss_factors, gradients = self._on_tape()
            self.in_python = False
        except UnsupportedError:
            weights, self.loss_factors, gradients = self._calling_python()
            self.in_python = True
        tape = self.tape
        self.weights = tape.dense(weights)
        # A gradient that is itself a learned array would change during the update.
        self._gradients = {
            name: tape.copy(view) if view.offset < self.learned_size else tape.dense(view)
            for name, view in gradients.items()
        }
        for name, gradient in self._gradients.items():
            tape.update(self.learned[name], gradient)
        self.instructions = tape.instructions()

    def _lay_out(self) -> None:
        self.tape = tape = Tape()
        learned, fixed = self._signature.learned, self._signature.fixed
        self.learned = {name: tape.allocate(shape, Section.FORWARD) for name, shape in learned}
        self.learned_size = tape.size
        tape.allocate((2, self.learned_size), Section.BACKWARD)  # the optimiser's moments
        self.fixed = {one.name: tape.allocate(one.shape, Section.SETUP) for one in fixed}
        self.feedback = cost.Feedback(
            tape.allocate(self._shape[:1], Section.OBJECTIVE), tape.allocate((), Section.OBJECTIVE)
        )
        self.net_gradient = tape.allocate(self._shape, Section.BACKWARD)
        self.decay = tape.allocate((), Section.SETUP) if self._decays else None

    def _epoch(self, learned: Values, fixed: Values, feedback: cost.Feedback, *rest: Any) -> Any:
        sharing = self._sharing
        weights, gradients = cost.weights_and_gradient(sharing, learned, fixed, feedback, *rest)
        if not sharing.overrides("objective"):
            return weights, None, gradients
        return weights, cost.loss_factors(sharing, learned, fixed, feedback), gradients

    def _on_tape(self) -> tuple[View, View | None, dict[str, View]]:
        self._lay_out()
        inputs = self.learned, self.fixed, self.feedback, self.net_gradient, self.decay
        views, structure = jax.tree.flatten(inputs, is_leaf=lambda part: isinstance(part, View))
        # The type of each input that is not a float, and the largest magnitude that it may hold.
        others = {self.feedback.epoch: (np.dtype(np.int32), _MAX_EPOCHS)}
        others |= {self.fixed[one.name]: (one.dtype, one.largest) for one in self._signature.fixed}
        types, largest = zip(*(others.get(view, (np.float32, 0)) for view in views), strict=True)
        arrays = map(jax.ShapeDtypeStruct, (view.shape for view in views), types)
        program, results = jax.make_jaxpr(self._epoch, return_shape=True)(
            *jax.tree.unflatten(structure, arrays)
        )
        check_exact(program, largest)
        outputs = lower(self.tape, program, views)
        weights, factors, gradients = jax.tree.unflatten(jax.tree.structure(results), outputs)
        return weights, factors and self.tape.dense(factors), gradients

    def _calling_python(self) -> tuple[View, View | None, dict[str, View]]:
        self._lay_out()
        tape, sharing, factors = self.tape, self._sharing, None
        self._weights_in_jax = jax.jit(sharing.weights)
        self._factors_in_jax = jax.jit(partial(cost.loss_factors, sharing))
        self._gradients_in_jax = jax.jit(lambda *inputs: self._epoch(*inputs)[2])
        tape.call_python(Section.FORWARD)
        tape.call_python(Section.BACKWARD)
        if sharing.overrides("objective"):
            tape.call_python(Section.OBJECTIVE)
            factors = tape.allocate(self._shape[:1], Section.OBJECTIVE)
        gradients = {
            name: tape.allocate(s, Section.BACKWARD) for name, s in self._signature.learned
        }
        return tape.allocate(self._shape, Section.FORWARD), factors, gradients

    def callback(self, memory: np.ndarray, run: Run) -> Callable[[int], None] | None:
        """What the kernel calls in place of a section's instructions."""
        if not self.in_python:
            return None
        learned = {name: view.within(memory) for name, view in self.learned.items()}
        losses, epoch = (view.within(memory) for view in self.feedback)
        rest = self.net_gradient.within(memory), self.decay and self.decay.within(memory)
        cpu = jax.devices("cpu")[0]
        fixed = {name: jax.device_put(narrowed(value), cpu) for name, value in run.fixed.items()}

        def call(section: int) -> None:
            inputs = learned, fixed, cost.Feedback(losses, epoch.astype(np.int32))
            with jax.default_device(cpu):
                if section == Section.FORWARD:
                    self.weights.within(memory)[...] = self._weights_in_jax(learned, fixed)
                elif section == Section.BACKWARD:
                    for name, gradient in self._gradients_in_jax(*inputs, *rest).items():
                        self._gradients[name].within(memory)[...] = gradient
                elif self.loss_factors:
                    self.loss_factors.within(memory)[...] = self._factors_in_jax(*inputs)

        return call


_traced = lru_cache(maxsize=512)(TracedSharing)


def trace(sharing: Sharing, network: Network, run: Run, schedule: Schedule) -> TracedSharing:
    """The method on a tape, which serves every run of this one's signature."""
    # The kernel would add the decay before the method has combined the gradients.
    decays = schedule.weight_decay != 0 and sharing.overrides("combine")
    return _traced(sharing, run.signature(), (len(run.train), network.n_parameters), decays)


def _shared_layers(sharing: Sharing, network: Network, run: Run) -> int:
    # The kernel adds up the tasks' gradients of a shared layer, and `combine` needs them apart.
    if sharing.overrides("combine"):
        return 0
    return min(max(sharing.common_layers(network, run.fixed), 0), network.n_layers)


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
    if traced.decay:
        traced.decay.within(memory)[...] = 2 * schedule.weight_decay / len(runs[0].train)
    instructions, (forward, objective, backward) = traced.instructions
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
        weight_decay=0 if traced.decay else schedule.weight_decay,
        adam=schedule.optimiser == "adam",
        max_epochs=int(schedule.max_epochs),
        patience=int(schedule.patience),
        check_every=int(schedule.check_every),
        error_counts=schedule.criterion == "error",
        stops_tasks_apart=sharing.stops_tasks_apart,
        instructions=instructions,
        forward=forward,
        objective=objective,
        backward=backward,
        learned_size=traced.learned_size,
        weights_at=traced.weights.offset,
        net_gradient_at=traced.net_gradient.offset,
        epoch_at=traced.feedback.epoch.offset,
        losses_at=traced.feedback.losses.offset,
        loss_factors_at=traced.loss_factors.offset if traced.loss_factors else -1,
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
            shared_layers=_shared_layers(sharing, network, run),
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
