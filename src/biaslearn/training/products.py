"""Sends a function's small batched matrix products to the fused kernel.

XLA's CPU backend spends more on setting up such a product than on its arithmetic. Swapping them in
the traced program lets a method write a plain `a @ b` and know nothing of the kernel.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.extend.core import JaxprEqn, Literal


def _product(equation: JaxprEqn, a: Array, b: Array) -> Array | None:
    """The equation's result, or None if it is not a batched product of two float32 matrices."""
    (a_inner, b_inner), (a_batch, b_batch) = equation.params["dimension_numbers"]
    leading = tuple(range(a.ndim - 2))
    if not (
        len(a_inner) == 1
        and a.ndim == b.ndim > 2
        and tuple(a_batch) == tuple(b_batch) == leading
        and a.dtype == b.dtype == jnp.float32
        and a.size
        and b.size
    ):
        return None
    a_flipped, b_flipped = a_inner[0] == a.ndim - 2, b_inner[0] == b.ndim - 1
    if a_flipped and b_flipped:
        return None
    shape = (*a.shape[:-2], a.shape[-1 if a_flipped else -2], b.shape[-2 if b_flipped else -1])
    target = f"biaslearn_product_{a_flipped + 2 * b_flipped}"
    return jax.ffi.ffi_call(target, jax.ShapeDtypeStruct(shape, jnp.float32))(a, b)


def with_fused_products(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a function of arrays. The result cannot be differentiated, so differentiate first."""

    def rewritten(*arguments: Any) -> Any:
        program, shapes = jax.make_jaxpr(function, return_shape=True)(*arguments)
        values = dict(zip(program.jaxpr.constvars, program.consts, strict=True))
        values.update(zip(program.jaxpr.invars, jax.tree.leaves(arguments), strict=True))

        def read(variable: Any) -> Any:
            return variable.val if isinstance(variable, Literal) else values[variable]

        for equation in program.jaxpr.eqns:
            inputs = [read(variable) for variable in equation.invars]
            primitive, result = equation.primitive, None
            if primitive.name == "dot_general":
                result = _product(equation, *inputs)
            if result is None:
                result = primitive.bind(*inputs, **primitive.get_bind_params(equation.params))
            results: Any = result if primitive.multiple_results else [result]
            values.update(zip(equation.outvars, results, strict=True))
        outputs = [read(variable) for variable in program.jaxpr.outvars]
        return jax.tree.unflatten(jax.tree.structure(shapes), outputs)

    return rewritten
