"""Writes a traced JAX program that exactness.py has passed onto a tape, primitive by primitive."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from jax.extend.core import ClosedJaxpr, JaxprEqn, Literal

from biaslearn.training.exactness import CALLS, UnsupportedError, called, needed
from biaslearn.training.indexing import INDEXING
from biaslearn.training.tape import QUICK_TANH_ERROR, Op, Section, Shape, Tape, View

_Parameters = dict[str, Any]


def lower(tape: Tape, program: ClosedJaxpr, inputs: Sequence[View]) -> list[View]:
    """The views of the program's outputs."""
    equations = needed(program.jaxpr)
    transposed = {id(e.invars[0]) for e in equations if e.primitive.name == "transpose"}
    values: dict[Any, View] = dict(zip(program.jaxpr.invars, inputs, strict=True))
    constants = dict(zip(program.jaxpr.constvars, program.consts, strict=True))

    def read(variable: Any) -> View:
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


def _lower_equation(
    tape: Tape, equation: JaxprEqn, operands: list[View], then_transposed: bool
) -> Sequence[View]:
    name, parameters = equation.primitive.name, equation.params
    if name in CALLS:
        return lower(tape, called(equation), operands)
    arrays: list[Any] = [variable.aval for variable in (equation.outvars[0], *equation.invars)]
    shape, kinds = arrays[0].shape, "".join(array.dtype.kind for array in arrays)
    if name == "split":
        return _split(operands[0], parameters)
    if name == "unstack":
        [x], axis = operands, parameters["axis"]
        return [tape.reshape(x.sliced(axis, at, 1), shape) for at in range(x.shape[axis])]
    if name == "dot_general":
        return [_dot(tape, operands, parameters, shape, then_transposed)]
    if name == "convert_element_type":
        return [_converted(tape, operands[0], to_from=kinds)]
    if name == "select_n" and (kinds[1] != "b" or len(operands) != 3):
        raise UnsupportedError("a choice by number")
    if name == "rem" and kinds[0] == "i":
        return [_whole_remainder(tape, *operands).broadcast(shape)]
    if name in _ELEMENTWISE:
        return [_ELEMENTWISE[name](tape, *operands).broadcast(shape)]
    if name in _OTHERS:
        return [_OTHERS[name](tape, operands, parameters, shape)]
    raise UnsupportedError(name)


def _converted(tape: Tape, x: View, to_from: str) -> View:
    if to_from in ("bf", "bi"):
        return _differ(tape, x, tape.constant(0))
    # Arithmetic on whole numbers may have left a zero negative, and adding 0 mends that.
    return tape.apply(Op.ADD, x, 0) if to_from == "fi" else x


def _direct(op: Op) -> Callable[..., View]:
    return lambda tape, *operands: tape.apply(op, *operands)


def _negative(tape: Tape, x: View) -> View:
    return tape.apply(Op.MULTIPLY, x, -1)


def _not(tape: Tape, x: View) -> View:
    return tape.apply(Op.SUBTRACT, 1, x)


def _at_most(tape: Tape, a: View, b: View) -> View:
    return tape.apply(Op.MAXIMUM, tape.apply(Op.LESS, a, b), tape.apply(Op.EQUAL, a, b))


def _differ(tape: Tape, a: View, b: View) -> View:
    return _not(tape, tape.apply(Op.EQUAL, a, b))


def _whole_remainder(tape: Tape, a: View, b: View) -> View:
    """In JAX a whole number's remainder by 0 is that number."""
    return tape.apply(Op.SELECT, b, a, tape.apply(Op.REMAINDER, a, b))


def _logistic(tape: Tape, x: View) -> View:
    return tape.apply(Op.DIVIDE, 1, tape.apply(Op.ADD, 1, tape.apply(Op.EXP, _negative(tape, x))))


_ELEMENTWISE: dict[str, Callable[..., View]] = {
    **dict.fromkeys(("copy", "stop_gradient"), lambda tape, x: x),
    **dict.fromkeys(("add", "add_any"), _direct(Op.ADD)),
    **dict.fromkeys(("mul", "and"), _direct(Op.MULTIPLY)),
    **dict.fromkeys(("max", "or"), _direct(Op.MAXIMUM)),
    **dict.fromkeys(("ne", "xor"), _differ),
    **{name: _direct(Op[name.upper()]) for name in ("abs", "sign", "sqrt", "exp", "log", "log1p")},
    "min": _direct(Op.MINIMUM),
    "sub": _direct(Op.SUBTRACT),
    "div": _direct(Op.DIVIDE),
    "rem": _direct(Op.REMAINDER),
    "pow": _direct(Op.POWER),
    "select_n": _direct(Op.SELECT),
    "lt": _direct(Op.LESS),
    "eq": _direct(Op.EQUAL),
    "le": _at_most,
    "gt": lambda tape, a, b: tape.apply(Op.LESS, b, a),
    "ge": lambda tape, a, b: _at_most(tape, b, a),
    "is_finite": lambda tape, x: tape.apply(Op.LESS, tape.apply(Op.ABS, x), math.inf),
    "not": _not,
    "neg": _negative,
    "square": lambda tape, x: tape.apply(Op.MULTIPLY, x, x),
    "rsqrt": lambda tape, x: tape.apply(Op.DIVIDE, 1, tape.apply(Op.SQRT, x)),
    "logistic": _logistic,
}


def _tanh(tape: Tape, operands: list[View], parameters: _Parameters, shape: Shape) -> View:
    may_be_quick = getattr(parameters["accuracy"], "atol", 0) >= QUICK_TANH_ERROR
    return tape.apply(Op.QUICK_TANH if may_be_quick else Op.TANH, *operands)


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


def _extreme(
    op: Op, tape: Tape, operands: list[View], parameters: _Parameters, shape: Shape
) -> View:
    [x], axes = operands, parameters["axes"]
    x = _grouped(tape, x, axes, _other_axes(x, axes))
    while (count := x.shape[0]) > 1:
        half = math.ceil(count / 2)
        x = tape.apply(op, x.sliced(0, 0, half), x.sliced(0, count - half, half))
    if not count:
        raise UnsupportedError("the extreme of nothing")
    return tape.reshape(x, shape)


def _power(tape: Tape, operands: list[View], parameters: _Parameters, shape: Shape) -> View:
    """By repeated squaring, as JAX does, so that the two overflow alike."""
    [square], exponent, power = operands, parameters["y"], None
    for place, bit in enumerate(reversed(f"{abs(exponent):b}")):
        square = tape.apply(Op.MULTIPLY, square, square) if place else square
        if bit == "1":
            power = square if power is None else tape.apply(Op.MULTIPLY, power, square)
    if power is None:
        return tape.constant(1).broadcast(shape)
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
    "reduce_sum": _sum,
    **dict.fromkeys(("reduce_max", "reduce_or"), partial(_extreme, Op.MAXIMUM)),
    **dict.fromkeys(("reduce_min", "reduce_and"), partial(_extreme, Op.MINIMUM)),
    "integer_pow": _power,
    "tanh": _tanh,
    **INDEXING,
}
