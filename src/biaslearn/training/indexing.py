"""Writes JAX's indexing onto a tape: gathers, scatters and dynamic slices.

Each reads or writes windows of an array. The tape works out the flat position of every element of
every window, once for a run if the indices are fixed, and one instruction then moves the elements.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from jax.lax import GatherScatterMode

from biaslearn.training.exactness import MAX_WHOLE, UnsupportedError
from biaslearn.training.tape import Op, Shape, Tape, View, dense_strides

_Parameters = dict[str, Any]


class _Windows(NamedTuple):
    """Windows of an array, whose elements make up a second array of the shape `shape`.

    Attributes:
        sizes: of one window, along each axis of the first array.
        starts: for each indexed axis, where the window of each element starts.
        axes: for each other axis, and each along which a window has room, the axis of the second
            array that runs along it.
    """

    shape: Shape
    sizes: Sequence[int]
    starts: dict[int, View]
    axes: dict[int, int]


def _positions(tape: Tape, array: Shape, windows: _Windows, clamps: bool) -> View:
    """A window that overruns the array is moved back in if it `clamps`, and otherwise gets −1."""
    if not 0 < np.prod(array) <= MAX_WHOLE:
        raise UnsupportedError("indexing an empty or a huge array")
    strides, offsets = dense_strides(array), np.zeros(windows.shape)
    along = np.indices(windows.shape, sparse=True)
    for axis, own in windows.axes.items():
        offsets += strides[axis] * along[own]
    positions, fits = tape.constant(offsets), tape.constant(1)
    for axis, start in windows.starts.items():
        last = array[axis] - windows.sizes[axis]
        clamped = tape.apply(Op.MINIMUM, tape.apply(Op.MAXIMUM, start, 0), last)
        positions = tape.apply(Op.ADD, positions, tape.apply(Op.MULTIPLY, clamped, strides[axis]))
        if not clamps:
            fits = tape.apply(Op.MULTIPLY, fits, tape.apply(Op.EQUAL, clamped, start))
    return positions if clamps else tape.apply(Op.SELECT, fits, -1, positions)


def _indexed_windows(
    shape: Shape,
    sizes: Sequence[int],
    indices: View,
    indexed: Sequence[int],
    window_axes: dict[int, int],
    batch_axes: dict[int, int],
) -> _Windows:
    """The windows of a gather or a scatter, whose `indices` are [*batch, len(indexed)].

    Args:
        window_axes: from the array's axes that a window keeps, to those of `shape`.
        batch_axes: from the array's axes that run along with the indices, to the indices' axes.
    """
    batch = [axis for axis in range(len(shape)) if axis not in window_axes.values()]
    starts = {}
    for column, axis in enumerate(indexed):
        own = indices.sliced(len(batch), column, 1)
        own = own._replace(shape=own.shape[:-1], strides=own.strides[:-1])
        starts[axis] = own.broadcast(shape, batch)
    axes = window_axes | {axis: batch[own] for axis, own in batch_axes.items()}
    return _Windows(shape, sizes, starts, axes)


def _window_axes(x: View, dropped: Sequence[int], own: Sequence[int]) -> dict[int, int]:
    kept = [axis for axis in range(len(x.shape)) if axis not in dropped]
    return dict(zip(kept, own, strict=True))


def _checked_mode(parameters: _Parameters) -> GatherScatterMode:
    if parameters["mode"].name not in ("CLIP", "FILL_OR_DROP", "PROMISE_IN_BOUNDS"):
        raise UnsupportedError(f"indexing in the mode {parameters['mode']}")
    return parameters["mode"]


def _gather(tape: Tape, operands: list[View], parameters: _Parameters, shape: Shape) -> View:
    (x, indices), axes = operands, parameters["dimension_numbers"]
    windows = _indexed_windows(
        shape,
        parameters["slice_sizes"],
        indices,
        axes.start_index_map,
        _window_axes(
            x, [*axes.collapsed_slice_dims, *axes.operand_batching_dims], axes.offset_dims
        ),
        dict(zip(axes.operand_batching_dims, axes.start_indices_batching_dims, strict=True)),
    )
    fills = _checked_mode(parameters) == GatherScatterMode.FILL_OR_DROP
    positions = _positions(tape, x.shape, windows, clamps=not fills)
    taken = tape.take(x, positions)
    if not fills:
        return taken
    outside = tape.apply(Op.LESS, positions, 0)
    return tape.apply(Op.SELECT, outside, taken, float(parameters["fill_value"]))


def _scatter(
    op: Op, tape: Tape, operands: list[View], parameters: _Parameters, shape: Shape
) -> View:
    (x, indices, updates), axes = operands, parameters["dimension_numbers"]
    if op == Op.PUT and (parameters["update_jaxpr"] or not parameters["unique_indices"]):
        raise UnsupportedError("a scatter that applies a function, or may write a place twice")
    dropped = [*axes.inserted_window_dims, *axes.operand_batching_dims]
    window_axes = _window_axes(x, dropped, axes.update_window_dims)
    windows = _indexed_windows(
        updates.shape,
        [updates.shape[window_axes[a]] if a in window_axes else 1 for a in range(len(shape))],
        indices,
        axes.scatter_dims_to_operand_dims,
        window_axes,
        dict(zip(axes.operand_batching_dims, axes.scatter_indices_batching_dims, strict=True)),
    )
    # Unlike a gather, a scatter drops a window that breaks its promise to be in bounds.
    clamps = _checked_mode(parameters) == GatherScatterMode.CLIP
    return tape.put(op, x, _positions(tape, shape, windows, clamps), updates)


def _slice_positions(tape: Tape, array: Shape, starts: Sequence[View], shape: Shape) -> View:
    windows = _Windows(shape, shape, dict(enumerate(starts)), {a: a for a in range(len(shape))})
    return _positions(tape, array, windows, clamps=True)


def _dynamic_slice(tape: Tape, operands: list[View], parameters: _Parameters, shape: Shape) -> View:
    x, *starts = operands
    return tape.take(x, _slice_positions(tape, x.shape, starts, shape))


def _dynamic_update(
    tape: Tape, operands: list[View], parameters: _Parameters, shape: Shape
) -> View:
    x, update, *starts = operands
    return tape.put(Op.PUT, x, _slice_positions(tape, shape, starts, update.shape), update)


INDEXING: dict[str, Callable[[Tape, list[View], _Parameters, Shape], View]] = {
    "gather": _gather,
    "scatter": partial(_scatter, Op.PUT),
    "scatter-add": partial(_scatter, Op.ADD_AT),
    "dynamic_slice": _dynamic_slice,
    "dynamic_update_slice": _dynamic_update,
}
