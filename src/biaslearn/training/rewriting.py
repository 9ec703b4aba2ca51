"""Speeds up a method's traced program, so that the method itself can be written plainly."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.extend.core import JaxprEqn, Literal

_Function = Callable[..., Any]
_Rule = Callable[[JaxprEqn, list[Any]], Any]


def _bind(equation: JaxprEqn, inputs: list[Any]) -> Any:
    primitive = equation.primitive
    return primitive.bind(*inputs, **primitive.get_bind_params(equation.params))


def _replay(function: _Function, arguments: tuple[Any, ...], rule: _Rule) -> Any:
    """Trace the function, then evaluate each of its equations through `rule`."""
    program, shapes = jax.make_jaxpr(function, return_shape=True)(*arguments)
    values = dict(zip(program.jaxpr.constvars, program.consts, strict=True))
    values.update(zip(program.jaxpr.invars, jax.tree.leaves(arguments), strict=True))

    def read(variable: Any) -> Any:
        return variable.val if isinstance(variable, Literal) else values[variable]

    for equation in program.jaxpr.eqns:
        result = rule(equation, [read(variable) for variable in equation.invars])
        results = result if equation.primitive.multiple_results else [result]
        values.update(zip(equation.outvars, results, strict=True))
    outputs = [read(variable) for variable in program.jaxpr.outvars]
    return jax.tree.unflatten(jax.tree.structure(shapes), outputs)


def without_repeats(function: _Function) -> _Function:
    """Compute a repeated expression once.

    XLA does this too, but only after differentiation has given each copy its own backward pass.
    """

    def rewritten(*arguments: Any) -> Any:
        seen: dict[Any, tuple[Any, list[Any]]] = {}

        def once(equation: JaxprEqn, inputs: list[Any]) -> Any:
            key = (equation.primitive, *map(id, inputs), *equation.params.items())
            if key not in seen or equation.effects:
                seen[key] = _bind(equation, inputs), inputs  # held, so that no id is reused
            return seen[key][0]

        return _replay(function, arguments, once)

    return rewritten


def with_fused_products(function: _Function) -> _Function:
    """Send batched matrix products to the fused kernel; differentiate before wrapping.

    At these sizes XLA's CPU backend spends more on setting a product up than on its arithmetic.
    """

    def rewritten(*arguments: Any) -> Any:
        factors: dict[Any, tuple[Array, int, Array, int]] = {}

        def fuse(equation: JaxprEqn, inputs: list[Any]) -> Any:
            name = equation.primitive.name
            if name == "dot_general" and (inner := _inner_axes(equation, *inputs)):
                factors[equation.outvars[0]] = (inputs[0], inner[0], inputs[1], inner[1])
                return _product(*factors[equation.outvars[0]])
            source = equation.invars[0] if name == "transpose" else None
            if not isinstance(source, Literal) and source in factors:
                a, a_inner, b, b_inner = factors[source]
                if equation.params["permutation"] == (*range(a.ndim - 2), a.ndim - 1, a.ndim - 2):
                    return _product(b, b_inner, a, a_inner)
            return _bind(equation, inputs)

        return _replay(function, arguments, fuse)

    return rewritten


def _inner_axes(equation: JaxprEqn, a: Array, b: Array) -> tuple[int, int] | None:
    """The contracted axes, from the end, if this is a batched product of two float32 matrices."""
    (a_inner, b_inner), (a_batch, b_batch) = equation.params["dimension_numbers"]
    if (
        len(a_inner) == 1
        and a.ndim == b.ndim > 2
        and tuple(a_batch) == tuple(b_batch) == tuple(range(a.ndim - 2))
        and a.dtype == b.dtype == equation.outvars[0].aval.dtype == jnp.float32  # type: ignore[attr-defined]
        and a.size
        and b.size
    ):
        return a_inner[0] - a.ndim, b_inner[0] - b.ndim
    return None


def _product(a: Array, a_inner: int, b: Array, b_inner: int) -> Array:
    if a_inner == -2 and b_inner == -1:
        a, a_inner = a.mT, -1
    shape = (*a.shape[:-2], a.shape[-3 - a_inner], b.shape[-3 - b_inner])
    target = f"biaslearn_product_{(a_inner == -2) + 2 * (b_inner == -1)}"
    return jax.ffi.ffi_call(target, jax.ShapeDtypeStruct(shape, jnp.float32))(a, b)
