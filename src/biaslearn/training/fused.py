"""The nets and Adam as calls into the fused CPU kernel, whose source is in kernel/."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from biaslearn.data.tasks import TaskSet
from biaslearn.training.network import Network
from biaslearn.training.packing import Pool
from biaslearn.training.rewriting import with_fused_products
from biaslearn.training.runs import OptimiserState, Values


@cache
def _register() -> None:
    for name, handler in import_module("biaslearn.training._kernel").handlers().items():
        jax.ffi.register_ffi_target(f"biaslearn_{name}", handler, platform="cpu")


def _like(array: Array) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(array.shape, jnp.float32)


@dataclass(frozen=True)
class FusedNets:
    """The kernel reads layer widths and task sizes at run time, so they cause no compiling."""

    # What is left for XLA is many tiny loops. Its older emitter compiles them in under half the
    # time, and its vector library costs more to call than it saves.
    compiler_options: ClassVar[dict[str, Any]] = {
        "xla_cpu_use_fusion_emitters": False,
        "xla_cpu_parallel_codegen_split_count": 1,
        "xla_cpu_experimental_ynn_fusion_type": "",
    }

    @classmethod
    def for_tasks(cls, network: Network, tasks: TaskSet) -> "FusedNets":
        _register()
        return cls()

    def describe(self, network: Network) -> np.ndarray:
        """1 for logistic units, then the layer widths, ended by at least one zero."""
        widths = np.array([network.activation == "logistic", *network.widths], np.int32)
        return np.pad(widths, (0, 8 - len(widths) % 8))

    def examples(self, description: Array, pool: Pool, spans: Array) -> tuple[Any, ...]:
        return (description, *pool, spans)

    def gradient(self, weights: Array, scales: Array, examples: tuple[Array, ...]) -> Array:
        """The gradient of the sum over tasks of scale times summed loss; a zero scale is free."""
        return jax.ffi.ffi_call("biaslearn_gradient", _like(weights))(weights, scales, *examples)

    def score(self, weights: Array, scales: Array, examples: tuple[Array, ...]) -> Array:
        """Scale times each task's summed error and summed loss, [runs, tasks, 2]."""
        result = jax.ShapeDtypeStruct((*scales.shape, 2), jnp.float32)
        return jax.ffi.ffi_call("biaslearn_score", result)(weights, scales, *examples)

    @staticmethod
    def adam(settings: Array, gradient: Values, state: OptimiserState) -> OptimiserState:
        """Update every array in place; a zero rate is free.

        It is one call because XLA copies an array that it cannot prove has no later reader.
        """
        flat, structure = jax.tree.flatten(state)
        gradients = [gradient[name] for name in sorted(state)]
        aliases = {1 + len(gradients) + index: index for index in range(len(flat))}
        results = [_like(array) for array in flat]
        call = jax.ffi.ffi_call("biaslearn_adam", results, input_output_aliases=aliases)
        return jax.tree.unflatten(structure, call(settings, *gradients, *flat))

    @staticmethod
    def tuned(function: Callable[..., Any]) -> Callable[..., Any]:
        return with_fused_products(function)
