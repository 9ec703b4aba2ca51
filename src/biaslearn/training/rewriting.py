"""Speeds up a method's traced program, so that the method itself can be written plainly."""

from collections.abc import Callable
from typing import Any

import jax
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
