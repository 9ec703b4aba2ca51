"""Writes a traced JAX program onto a tape, primitive by primitive."""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
from jax.extend.core import ClosedJaxpr, Jaxpr, JaxprEqn, Literal
from jax.lax import GatherScatterMode

from biaslearn.training.tape import Op, Section, Shape, Tape, View

_Parameters = dict[str, Any]
# A larger table of indices costs more than a call to Python.
_MAX_ONE_HOT = 2**14


class UnsupportedError(Exception):
    """The program does something that a tape cannot."""


def lower(tape: Tape, program: ClosedJaxpr, inputs: Sequence[View]) -> list[View]:
    """The views of the program's outputs."""
    equations = _needed(program.jaxpr)
    transposed = {id(e.invars[0]) for e in equations if e.primitive.name == "transpose"}
    values: dict[Any, View] = dict(zip(program.jaxpr.invars, inputs, strict=True))
    constants = dict(zip(program.jaxpr.constvars, program.consts, strict=True))

    def read(variable: Any) -> View:
        _check_type(variable.aval)
        if isinstance(variable, Literal):
            return tape.constant(variable.val)
        if variable not in values:
            values[variable] = tape.constant(constants[variable])
        return values[variable]

    for equation in equations:
        operands = [read(variable) for variable in equation.invars]
        results = _lower_equation(tape, equation, operands, id(equation.outvars[0]) in transposed)
        values.update(zip(equation.outvars, results, strict=True))
    return [read(variable) for variable in program.jaxpr.outvars]


def _needed(program: Jaxpr) -> list[JaxprEqn]:
    """The equations that the outputs depend on."""
    if program.effects:
        raise UnsupportedError("a side effect")
    live, needed = set(map(id, program.outvars)), []
    for equation in reversed(program.eqns):
        if live & set(map(id, equation.outvars)):
            live.update(map(id, equation.invars))
            needed.append(equation)
    return needed[::-1]


def _check_type(aval: Any) -> None:
    if str(aval.dtype) not in ("float32", "float64", "int32", "int64", "bool"):
        raise UnsupportedError(f"the type {aval.dtype}")


def _lower_equation(
    tape: Tape, equation: JaxprEqn, operands: list[View], then_transposed: bool
) -> Sequence[View]:
    name, parameters = equation.primitive.name, equation.params
    if name in ("jit", "closed_call", "custom_jvp_call", "custom_vjp_call"):
        return lower(tape, parameters.get("jaxpr") or parameters["call_jaxpr"], operands)
    result: Any = equation.outvars[0].aval
    _check_type(result)
    if not _floats_can_stand_in(equation):
        raise UnsupportedError(f"{name} to {result.dtype}")
    if name == "split":
        return _split(operands[0], parameters)
    if name == "unstack":
        [x], axis = operands, parameters["axis"]
        return [tape.reshape(x.sliced(axis, at, 1), result.shape) for at in range(x.shape[axis])]
    if name == "dot_general":
        return [_dot(tape, operands, parameters, result.shape, then_transposed)]
    if name in _ELEMENTWISE:
        return [_ELEMENTWISE[name](tape, *operands).broadcast(result.shape)]
    if name in _OTHERS:
        return [_OTHERS[name](tape, operands, parameters, result.shape)]
    raise UnsupportedError(name)


def _floats_can_stand_in(equation: JaxprEqn) -> bool:
    """Whether float arithmetic gives this equation's result, where that is of another type."""
    name = equation.primitive.name
    variables: list[Any] = [*equation.outvars[:1], *equation.invars[:1]]
    result, *operand = (variable.aval.dtype.kind for variable in variables)
    if name == "convert_element_type":
        return "bif".index(result) >= "bif".index(operand[0])
    if name in ("and", "or", "not"):
        return result == "b"
    return result == "f" or name not in ("div", "pow", "dot_general")


def _direct(op: Op) -> Callable[..., View]:
    return lambda tape, *operands: tape.apply(op, *operands)


def _negative(tape: Tape, x: View) -> View:
    return tape.apply(Op.MULTIPLY, x, -1)


def _not(tape: Tape, x: View) -> View:
    return tape.apply(Op.SUBTRACT, 1, x)


def _at_most(tape: Tape, a: View, b: View) -> View:
    return tape.apply(Op.MAXIMUM, tape.apply(Op.LESS, a, b), tape.apply(Op.EQUAL, a, b))


def _minimum(tape: Tape, a: View, b: View) -> View:
    return _negative(tape, tape.apply(Op.MAXIMUM, _negative(tape, a), _negative(tape, b)))


def _sign(tape: Tape, x: View) -> View:
    return tape.apply(Op.SUBTRACT, tape.apply(Op.LESS, 0, x), tape.apply(Op.LESS, x, 0))


def _logistic(tape: Tape, x: View) -> View:
    return tape.apply(Op.DIVIDE, 1, tape.apply(Op.ADD, 1, tape.apply(Op.EXP, _negative(tape, x))))


def _select(tape: Tape, which: View, *cases: View) -> View:
    if len(cases) != 2:
        raise UnsupportedError("a choice among more than two")
    return tape.apply(Op.SELECT, which, *cases)


_ELEMENTWISE: dict[str, Callable[..., View]] = {
    **dict.fromkeys(("convert_element_type", "copy", "stop_gradient"), lambda tape, x: x),
    **dict.fromkeys(("add", "add_any"), _direct(Op.ADD)),
    **dict.fromkeys(("mul", "and"), _direct(Op.MULTIPLY)),
    **dict.fromkeys(("max", "or"), _direct(Op.MAXIMUM)),
    **{name: _direct(Op[name.upper()]) for name in ("sqrt", "tanh", "exp", "log", "log1p")},
    "sub": _direct(Op.SUBTRACT),
    "div": _direct(Op.DIVIDE),
    "pow": _direct(Op.POWER),
    "lt": _direct(Op.LESS),
    "eq": _direct(Op.EQUAL),
    "le": _at_most,
    "gt": lambda tape, a, b: tape.apply(Op.LESS, b, a),
    "ge": lambda tape, a, b: _at_most(tape, b, a),
    "ne": lambda tape, a, b: _not(tape, tape.apply(Op.EQUAL, a, b)),
    "not": _not,
    "neg": _negative,
    "min": _minimum,
    "sign": _sign,
    "abs": lambda tape, x: tape.apply(Op.MAXIMUM, x, _negative(tape, x)),
    "square": lambda tape, x: tape.apply(Op.MULTIPLY, x, x),
    "rsqrt": lambda tape, x: tape.apply(Op.DIVIDE, 1, tape.apply(Op.SQRT, x)),
    "logistic": _logistic,
    "select_n": _select,
}


def _grouped(tape: Tape, x: View, *groups: Sequence[int]) -> View:
    """`x` with one axis for each group of its axes."""
    shape = tuple(math.prod(x.shape[axis] for axis in group) for group in groups)
    return tape.reshape(x.transposed(*(axis for group in groups for axis in group)), shape)


def _other_axes(x: View, axes: Sequence[int]) -> list[int]:
    return [axis for axis in range(len(x.shape)) if axis not in axes]


def _dot(
    tape: Tape, operands: list[View], parameters: _Parameters, shape: Shape, then_transposed: bool
) -> View:
    inner_axes, batch_axes = parameters["dimension_numbers"]
    a, b = (
        _grouped(tape, x, batch, _other_axes(x, [*batch, *inner]), inner)
        for x, batch, inner in zip(operands, batch_axes, inner_axes, strict=True)
    )
    # A gradient is often a transposed product, which is best written in that order at once.
    if then_transposed:
        return tape.reshape(tape.product(b, a.transposed(0, 2, 1)).transposed(0, 2, 1), shape)
    return tape.reshape(tape.product(a, b.transposed(0, 2, 1)), shape)


def _sum(tape: Tape, operands: list[View], parameters: _Parameters, shape: Shape) -> View:
    [x], axes = operands, parameters["axes"]
    x = _grouped(tape, x, [], axes, _other_axes(x, axes))
    if x.shape[1] != 1:
        x = tape.product(tape.constant(np.ones((1, 1, x.shape[1]))), x)
    return tape.reshape(x, shape)


def _max(tape: Tape, operands: list[View], parameters: _Parameters, shape: Shape) -> View:
    [x], axes = operands, parameters["axes"]
    x = _grouped(tape, x, axes, _other_axes(x, axes))
    while (count := x.shape[0]) > 1:
        half = math.ceil(count / 2)
        x = tape.apply(Op.MAXIMUM, x.sliced(0, 0, half), x.sliced(0, count - half, half))
    if not count:
        raise UnsupportedError("the maximum of nothing")
    return tape.reshape(x, shape)


def _power(tape: Tape, operands: list[View], parameters: _Parameters, shape: Shape) -> View:
    [x], exponent = operands, parameters["y"]
    if not 1 <= abs(exponent) <= 4:
        return tape.apply(Op.POWER, x, exponent)
    power = reduce(partial(tape.apply, Op.MULTIPLY), [x] * abs(exponent))
    return power if exponent > 0 else tape.apply(Op.DIVIDE, 1, power)


def _reshape(tape: Tape, operands: list[View], parameters: _Parameters, shape: Shape) -> View:
    [x], order = operands, parameters["dimensions"]
    return tape.reshape(x if order is None else x.transposed(*order), shape)


def _slice(tape: Tape, operands: list[View], parameters: _Parameters, shape: Shape) -> View:
    [x], steps = operands, parameters["strides"] or [1] * len(shape)
    for axis, start in enumerate(parameters["start_indices"]):
        x = x.sliced(axis, start, shape[axis], steps[axis])
    return x


def _reverse(tape: Tape, operands: list[View], parameters: _Parameters, shape: Shape) -> View:
    [x] = operands
    for axis in parameters["dimensions"]:
        x = x.sliced(axis, shape[axis] - 1, shape[axis], -1)
    return x


def _split(x: View, parameters: _Parameters) -> list[View]:
    parts, start = [], 0
    for size in map(int, parameters["sizes"]):
        parts.append(x.sliced(parameters["axis"], start, size))
        start += size
    return parts


def _concatenate(tape: Tape, operands: list[View], parameters: _Parameters, shape: Shape) -> View:
    axis, parts = parameters["dimension"], [x for x in operands if x.size]
    if len(parts) == 1:
        return parts[0]
    out = tape.allocate(shape, max((x.section for x in parts), default=Section.SETUP))
    sizes = [x.shape[axis] for x in parts]
    for to, x in zip(_split(out, {"axis": axis, "sizes": sizes}), parts, strict=True):
        tape.write(to, Op.COPY, x)
    return out


def _stack(tape: Tape, operands: list[View], parameters: _Parameters, shape: Shape) -> View:
    axis = parameters["axis"]
    parts = [tape.reshape(x, (*shape[:axis], 1, *shape[axis + 1 :])) for x in operands]
    return _concatenate(tape, parts, {"dimension": axis}, shape)


def _tile(tape: Tape, operands: list[View], parameters: _Parameters, shape: Shape) -> View:
    [x] = operands
    pairs = tuple(n for pair in zip(parameters["reps"], x.shape, strict=True) for n in pair)
    return tape.reshape(x.broadcast(pairs, range(1, len(pairs), 2)), shape)


def _pad(tape: Tape, operands: list[View], parameters: _Parameters, shape: Shape) -> View:
    x, filler = operands
    out = inside = tape.allocate(shape, max(x.section, filler.section))
    for axis, (before, _, between) in enumerate(parameters["padding_config"]):
        # Negative padding drops the elements that would fall outside.
        step = between + 1
        first = max(math.ceil(-before / step), 0)
        count = max(min(x.shape[axis], math.ceil((shape[axis] - before) / step)) - first, 0)
        x = x.sliced(axis, first, count)
        inside = inside.sliced(axis, before + first * step, count, step)
    tape.write(out._replace(section=filler.section), Op.COPY, filler)
    tape.write(inside, Op.COPY, x)
    return out


def _one_hot(tape: Tape, indices: View, size: int, mode: GatherScatterMode) -> View:
    """[1, indices, size], which makes indexing along one axis a product."""
    if indices.size * size > _MAX_ONE_HOT:
        raise UnsupportedError("a long array of indices")
    if mode != GatherScatterMode.FILL_OR_DROP:
        indices = _minimum(tape, tape.apply(Op.MAXIMUM, indices, 0), tape.constant(size - 1))
    column = tape.reshape(indices, (1, indices.size, 1))
    return tape.apply(Op.EQUAL, column, tape.constant(np.arange(size)))


def _only_axis(indexed: Sequence[int], dropped: Sequence[int], batched: Sequence[int]) -> int:
    if batched or len(indexed) != 1 or tuple(indexed) != tuple(dropped):
        raise UnsupportedError("indexing other than along one axis")
    return indexed[0]


def _ungrouped(tape: Tape, x: View, shape: Shape, axes: Sequence[int]) -> View:
    """The inverse of `_grouped`: `x` holds these axes of `shape`, in this order."""
    return tape.reshape(x, tuple(shape[axis] for axis in axes)).transposed(*np.argsort(axes))


def _gather(tape: Tape, operands: list[View], parameters: _Parameters, shape: Shape) -> View:
    (x, indices), axes = operands, parameters["dimension_numbers"]
    axis = _only_axis(axes.start_index_map, axes.collapsed_slice_dims, axes.operand_batching_dims)
    rows = _grouped(tape, x, [], [axis], _other_axes(x, [axis]))
    if math.prod(parameters["slice_sizes"]) != rows.shape[2]:
        raise UnsupportedError("indexing and slicing at once")
    picked = tape.product(_one_hot(tape, indices, x.shape[axis], parameters["mode"]), rows)
    of_indices = [other for other in range(len(shape)) if other not in axes.offset_dims]
    return _ungrouped(tape, picked, shape, [*of_indices, *axes.offset_dims])


def _scatter_add(tape: Tape, operands: list[View], parameters: _Parameters, shape: Shape) -> View:
    (x, indices, updates), axes = operands, parameters["dimension_numbers"]
    axis = _only_axis(
        axes.scatter_dims_to_operand_dims, axes.inserted_window_dims, axes.operand_batching_dims
    )
    window = axes.update_window_dims
    rows = _grouped(tape, updates, [], _other_axes(updates, window), window)
    if rows.shape[2] * shape[axis] != x.size:
        raise UnsupportedError("indexing and slicing at once")
    one_hot = _one_hot(tape, indices, shape[axis], parameters["mode"])
    sums = tape.product(one_hot.transposed(0, 2, 1), rows)
    return tape.apply(Op.ADD, x, _ungrouped(tape, sums, shape, [axis, *_other_axes(x, [axis])]))


def _iota(tape: Tape, operands: list[View], parameters: _Parameters, shape: Shape) -> View:
    axis = parameters["dimension"]
    return tape.constant(np.arange(shape[axis])).broadcast(shape, [axis])


_OTHERS: dict[str, Callable[[Tape, list[View], _Parameters, Shape], View]] = {
    "broadcast_in_dim": lambda tape, xs, p, shape: xs[0].broadcast(
        shape, p["broadcast_dimensions"]
    ),
    "transpose": lambda tape, xs, p, shape: xs[0].transposed(*p["permutation"]),
    "squeeze": lambda tape, xs, p, shape: tape.reshape(xs[0], shape),
    "reshape": _reshape,
    "slice": _slice,
    "rev": _reverse,
    "concatenate": _concatenate,
    "stack": _stack,
    "tile": _tile,
    "pad": _pad,
    "iota": _iota,
    "gather": _gather,
    "scatter-add": _scatter_add,
    "reduce_sum": _sum,
    "reduce_max": _max,
    "integer_pow": _power,
}
