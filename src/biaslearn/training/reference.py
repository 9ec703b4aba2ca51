"""The nets in pure JAX: the reference for the fused kernel, and the path for a GPU."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from biaslearn.data.tasks import Loss, TaskSet
from biaslearn.training.network import Network
from biaslearn.training.packing import Pool

# A GPU would otherwise round the factors to fewer bits than float32 has.
_einsum = partial(jnp.einsum, precision="highest")
# A CPU takes about this many of a run's examples at a time, since more fall out of its cache.
_BLOCK = 4096
_ACTIVATIONS = {"tanh": jnp.tanh, "logistic": jax.nn.sigmoid}


class _Chunks(NamedTuple):
    inputs: Array  # [runs, chunks or 1, features, examples]
    targets: Array  # [runs, chunks, examples]
    mask: Array
    loss: Array  # [runs, chunks, 1]
    classes: Array


def _on_cpu() -> bool:
    return jax.default_backend() == "cpu"


def _bucket(count: int) -> int:
    """Round up to three significant bits: few shapes to compile, at most a quarter padding."""
    unit = 1 << max(count.bit_length() - 3, 3)
    return max(1, math.ceil(count / unit)) * unit


@dataclass(frozen=True)
class ReferenceNets:
    """Cuts tasks into chunks of one length, so that a large task does not pad the small ones."""

    network: Network
    length: int
    chunks_per_task: tuple[int, ...]
    shared_inputs: bool
    losses: frozenset[Loss]

    @classmethod
    def for_tasks(cls, network: Network, tasks: TaskSet) -> "ReferenceNets":
        sizes = [len(task.targets) for task in tasks]
        mean = math.ceil(sum(sizes) / len(sizes))
        length = max(sizes) if max(sizes) <= 2 * mean else mean
        if length > _BLOCK and _on_cpu():
            length = math.ceil(length / math.ceil(length / _BLOCK))
        length = _bucket(length)
        return cls(
            network,
            length,
            tuple(max(1, math.ceil(size / length)) for size in sizes),
            max(sizes) <= length and all(task.inputs is tasks[0].inputs for task in tasks),
            frozenset(task.loss for task in tasks),
        )

    @property
    def _owners(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.chunks_per_task)), self.chunks_per_task)

    def _by_chunk(self, values: Array) -> Array:
        return values if max(self.chunks_per_task) == 1 else values[:, self._owners]

    def examples(self, pool: Pool, spans: Array) -> _Chunks:
        skipped = np.concatenate([np.arange(count) for count in self.chunks_per_task])
        along = (skipped[:, None] * self.length + np.arange(self.length))[None]
        input_start, label_start, count, loss, classes = jnp.split(self._by_chunk(spans), 5, -1)
        inside = along < count
        offsets = jnp.where(inside, along, 0)
        targets, mask = jnp.asarray(pool.labels)[:, label_start + offsets] * inside[None]
        rows = (input_start + offsets)[:, : 1 if self.shared_inputs else None]
        inputs = jnp.moveaxis(jnp.asarray(pool.inputs)[:, rows], 0, 2)
        return _Chunks(inputs, targets, mask, loss, classes)

    def _outputs(self, weights: Array, inputs: Array) -> Array:
        if not self.network.is_perceptron:
            return self._own_outputs(weights, inputs)
        values = inputs
        for depth, layer in enumerate(self.network.layers(weights)):
            if depth == 0 and self.shared_inputs:
                sums = _einsum("rcoi,rie->rcoe", layer[..., :-1], values[:, 0])
            else:
                sums = _einsum("rcoi,rcie->rcoe", layer[..., :-1], values)
            values = sums + layer[..., -1:]
            if depth < len(self.network.hidden):
                values = _ACTIVATIONS[self.network.activation](values)
        return values

    def _own_outputs(self, weights: Array, inputs: Array) -> Array:
        def of_chunk(weights: Array, inputs: Array) -> Array:
            return self.network.outputs(weights, inputs.T, jnp).T

        of_run = jax.vmap(of_chunk, in_axes=(0, None if self.shared_inputs else 0))
        with jax.default_matmul_precision("highest"):
            return jax.vmap(of_run)(weights, inputs[:, 0] if self.shared_inputs else inputs)

    def _scores(self, weights: Array, scales: Array, chunks: _Chunks) -> Array:
        """Each chunk's scaled error and loss, [runs, chunks, 2]."""
        outputs = self._outputs(weights, chunks.inputs)
        errors = losses = jnp.zeros_like(chunks.targets)
        for kind in sorted(self.losses):
            applies = (chunks.loss == int(kind)) & (chunks.mask > 0)
            error, loss = _error_and_loss(kind, outputs, chunks)
            errors, losses = jnp.where(applies, error, errors), jnp.where(applies, loss, losses)
        errors, losses = errors * chunks.mask, losses * chunks.mask
        return jnp.stack([errors.sum(axis=-1) * scales, losses.sum(axis=-1) * scales], axis=-1)

    def _by_task(
        self, of_chunks: Callable[..., Array], weights: Array, scales: Array, chunks: _Chunks
    ) -> Array:
        """Apply a function to every chunk with its task's weights, and sum over each task."""
        arguments = (self._by_chunk(weights), self._by_chunk(scales), chunks)
        count, block = len(self._owners), max(_BLOCK // self.length, 1)
        if count > 2 * block and _on_cpu():
            values = _in_blocks(of_chunks, arguments, count, block)
        else:
            values = of_chunks(*arguments)
        if max(self.chunks_per_task) == 1:
            return values
        return jnp.zeros((*scales.shape, values.shape[-1])).at[:, self._owners].add(values)

    def gradient(self, weights: Array, scales: Array, chunks: _Chunks) -> Array:
        slope = jax.grad(lambda *arguments: self._scores(*arguments)[..., 1].sum())
        return self._by_task(slope, weights, scales, chunks)

    def score(self, weights: Array, scales: Array, chunks: _Chunks) -> Array:
        return self._by_task(self._scores, weights, scales, chunks)


def _in_blocks(function: Callable[..., Array], arguments: Any, count: int, block: int) -> Array:
    """The same as `function(*arguments)`, where axis 1 runs over chunks or is shared by them."""

    def fill(index: Array, found: Array) -> Array:
        def cut(array: Array) -> Array:
            shared = array.shape[1] != count
            return array if shared else lax.dynamic_slice_in_dim(array, index * block, block, 1)

        # A last block that would overrun is moved back, both here and in `cut`.
        part = function(*jax.tree.map(cut, arguments))
        return lax.dynamic_update_slice_in_dim(found, part, index * block, 1)

    blank = jnp.zeros(jax.eval_shape(function, *arguments).shape)
    return lax.fori_loop(0, math.ceil(count / block), fill, blank)


def _error_and_loss(kind: Loss, outputs: Array, chunks: _Chunks) -> tuple[Array, Array]:
    """Each example's error and loss."""
    first, targets = outputs[:, :, 0], chunks.targets
    if kind == Loss.SQUARED:
        return (first - targets) ** 2, (first - targets) ** 2
    if kind == Loss.SOFTMAX:
        classes = jnp.arange(outputs.shape[2]).reshape(1, 1, -1, 1)
        logits = jnp.where(classes < chunks.classes[..., None], outputs, -1e30)
        right = jnp.where(classes == targets[:, :, None], outputs, 0).sum(axis=2)
        return logits.argmax(axis=2) != targets, jax.nn.logsumexp(logits, axis=2) - right
    wrong = (first > 0) != (targets > 0.5)
    if kind == Loss.LOGISTIC:
        return wrong, jax.nn.softplus(first) - first * targets
    return wrong, (jax.nn.sigmoid(first) - targets) ** 2
