"""Decides whether a tape, which holds everything as float32, computes just what JAX would.

The checks are lists of what is known to be right. A type, a parameter or an operation on whole
numbers that is not listed is left to JAX.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Literal

# float32 holds every whole number up to this one.
MAX_WHOLE = 2**24
CALLS = ("jit", "closed_call", "custom_jvp_call", "custom_vjp_call")
_TYPES = ("float32", "int32", "int64", "bool")
# The parameters that lowering.py and indexing.py obey. Any other must be None.
_OBEYED = {
    *("axes", "axis", "broadcast_dimensions", "dimension", "dimension_numbers", "dimensions"),
    *("fill_value", "limit_indices", "mode", "new_sizes", "padding_config", "permutation", "reps"),
    *("shape", "sizes", "slice_sizes", "start_indices", "strides", "unique_indices", "y"),
}
# These only give a result's type, which is checked, or only permit a faster or rougher way.
_HARMLESS = {
    *("dtype", "new_dtype", "out_dtype", "preferred_element_type", "weak_type"),
    *("accuracy", "indices_are_sorted", "precision", "update_consts", "update_jaxpr"),
}
# These give none but their operands' magnitudes.
_CHOOSING = (
    *("abs", "broadcast_in_dim", "concatenate", "copy", "dynamic_slice", "dynamic_update_slice"),
    *("max", "min", "neg", "pad", "reduce_max", "reduce_min", "rem", "reshape", "rev", "scatter"),
    *("select_n", "sign", "slice", "split", "squeeze", "stack", "stop_gradient", "tile"),
    *("transpose", "unstack"),
)
_LOGICAL = ("and", "or", "xor", "not", "reduce_and", "reduce_or")
_COMPARING = ("eq", "ne", "lt", "le", "gt", "ge", "is_finite", "convert_element_type")


class UnsupportedError(Exception):
    """The program does something that a tape cannot."""


def needed(program: Jaxpr) -> list[JaxprEqn]:
    """The equations that the outputs depend on."""
    if program.effects:
        raise UnsupportedError("a side effect")
    live, found = set(map(id, program.outvars)), []
    for equation in reversed(program.eqns):
        if live & set(map(id, equation.outvars)):
            live.update(map(id, equation.invars))
            found.append(equation)
    return found[::-1]


def called(equation: JaxprEqn) -> ClosedJaxpr:
    return equation.params.get("jaxpr") or equation.params["call_jaxpr"]


def check_exact(program: ClosedJaxpr, largest: Sequence[float]) -> list[float]:
    """From the largest magnitude that each whole-number input may have, those of the outputs."""
    bounds: dict[Any, float] = dict(zip(program.jaxpr.invars, largest, strict=True))
    constants = dict(zip(program.jaxpr.constvars, program.consts, strict=True))

    def read(variable: Any) -> float:
        dtype = variable.aval.dtype
        if str(dtype) not in _TYPES:
            raise UnsupportedError(f"the type {dtype}")
        if dtype.kind != "i":
            return 1
        if isinstance(variable, Literal) or variable in constants:
            value = variable.val if isinstance(variable, Literal) else constants[variable]
            bound = np.abs(np.asarray(value, float)).max(initial=0)
        else:
            bound = bounds[variable]
        if bound > MAX_WHOLE:
            raise UnsupportedError("a whole number that a float cannot hold")
        return bound

    for equation in needed(program.jaxpr):
        operands = [read(variable) for variable in equation.invars]
        if equation.primitive.name in CALLS:
            results = check_exact(called(equation), operands)
        else:
            results = [_largest_result(equation, operands)] * len(equation.outvars)
        bounds.update(zip(equation.outvars, results, strict=True))
    return [read(variable) for variable in program.jaxpr.outvars]


def _largest_result(equation: JaxprEqn, operands: list[float]) -> float:
    name, parameters = equation.primitive.name, equation.params
    for key in parameters.keys() - _OBEYED - _HARMLESS:
        if parameters[key] is not None:
            raise UnsupportedError(f"{name} with {key}")
    arrays: list[Any] = [variable.aval for variable in (equation.outvars[0], *equation.invars)]
    result, kinds = arrays[0], {array.dtype.kind for array in arrays[1:]}
    if result.dtype.kind == "f":
        # A float that is made of whole numbers must not inherit the sign of their zeros.
        if "i" in kinds and name in ("mul", "dot_general"):
            raise UnsupportedError(f"{name} from whole numbers to floats")
        return 1
    if result.dtype.kind == "b" and name in (*_CHOOSING, *_LOGICAL, *_COMPARING, "gather"):
        return 1
    if result.dtype.kind == "i" and "f" not in kinds:
        if name in (*_CHOOSING, "convert_element_type"):
            return max(1, *operands)
        if name in _GROWING:
            return _GROWING[name](operands, parameters, arrays)
    raise UnsupportedError(f"{name} to {result.dtype}")


# From the operands' magnitudes, the parameters, and the shapes of the result and the operands.
_GROWING: dict[str, Callable[[list[float], dict[str, Any], list[Any]], float]] = {
    **dict.fromkeys(("add", "sub"), lambda operands, *_: sum(operands)),
    "mul": lambda operands, *_: math.prod(operands),
    "iota": lambda _, parameters, arrays: arrays[0].size,
    "reduce_sum": lambda operands, _, arrays: operands[0] * arrays[1].size,
    "scatter-add": lambda operands, _, arrays: operands[0] + operands[2] * arrays[3].size,
    "gather": lambda operands, parameters, _: max(
        operands[0], abs(float(parameters["fill_value"] or 0))
    ),
}
