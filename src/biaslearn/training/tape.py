"""Array arithmetic as a list of instructions that the fused kernel runs, with nothing to compile.

All arrays lie in one block of floats. Slicing, transposing and broadcasting only make another view
of it. Booleans are 0 and 1.
"""

import math
from collections.abc import Sequence
from enum import IntEnum, auto
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from biaslearn.training.packing import LANES, aligned_zeros, whole_vectors

Shape = tuple[int, ...]
QUICK_TANH_ERROR = 2e-6


class Op(IntEnum):
    """What an instruction writes to `out`. kernel/kernel.h lists the same, in this order."""

    COPY = 0
    ADD = auto()
    SUBTRACT = auto()
    MULTIPLY = auto()
    DIVIDE = auto()
    MAXIMUM = auto()
    MINIMUM = auto()
    LESS = auto()
    EQUAL = auto()
    SELECT = auto()  # b where a is 0, and c elsewhere
    ABS = auto()
    SIGN = auto()
    SQRT = auto()
    TANH = auto()
    QUICK_TANH = auto()  # that of the nets' units
    EXP = auto()
    LOG = auto()
    LOG1P = auto()
    POWER = auto()
    REMAINDER = auto()
    TAKE = auto()  # a[b], where b holds flat positions, and −1 for none
    PUT = auto()  # out[b] = a
    ADD_AT = auto()  # out[b] += a
    PRODUCT = auto()  # a stack of matrix products
    UPDATE = auto()  # the optimiser's step, where a is the gradient
    CALL = auto()  # whatever Python writes, which is told the section


class Section(IntEnum):
    """When an instruction runs: whenever something that it reads has changed."""

    SETUP = 0  # once for a run
    FORWARD = 1  # after the learned arrays change
    OBJECTIVE = 2  # after the tasks' losses and the epoch change
    BACKWARD = 3  # after the nets' gradient changes


def dense_strides(shape: Shape) -> Shape:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


class View(NamedTuple):
    """An array in the tape's memory, and the section that last writes it."""

    offset: int
    shape: Shape
    strides: Shape
    section: Section

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_dense(self) -> bool:
        axes = zip(self.shape, self.strides, dense_strides(self.shape), strict=True)
        return not self.size or all(size == 1 or own == dense for size, own, dense in axes)

    def transposed(self, *axes: int) -> "View":
        shape, strides = (tuple(part[a] for a in axes) for part in (self.shape, self.strides))
        return self._replace(shape=shape, strides=strides)

    def broadcast(self, shape: Shape, axes: Sequence[int] | None = None) -> "View":
        """`axes` says where in `shape` each present axis goes; by default, to the end."""
        strides = [0] * len(shape)
        axes = range(len(shape) - len(self.shape), len(shape)) if axes is None else axes
        for axis, size, stride in zip(axes, self.shape, self.strides, strict=True):
            strides[axis] = 0 if size == 1 else stride
        return self._replace(shape=shape, strides=tuple(strides))

    def sliced(self, axis: int, start: int, count: int, step: int = 1) -> "View":
        shape, strides = list(self.shape), list(self.strides)
        shape[axis], strides[axis] = count, step * self.strides[axis]
        offset = self.offset + start * self.strides[axis]
        return View(offset, tuple(shape), tuple(strides), self.section)

    def within(self, memory: np.ndarray) -> np.ndarray:
        """A dense view's values, which can be written."""
        return memory[self.offset : self.offset + self.size].reshape(self.shape)


class Tape:
    """Instructions, and the layout of the memory that they work on."""

    def __init__(self) -> None:
        self.size = 0
        self._sections: list[list[list[int]]] = [[] for _ in Section]
        self._constants: list[tuple[View, np.ndarray]] = []

    def allocate(self, shape: Shape, section: Section) -> View:
        view = View(self.size, shape, dense_strides(shape), section)
        self.size += whole_vectors(view.size)
        return view

    def constant(self, value: np.ndarray | float) -> View:
        array = np.asarray(value, np.float32)
        view = self.allocate(array.shape, Section.SETUP)
        self._constants.append((view, array))
        return view

    def new_memory(self) -> np.ndarray:
        memory = aligned_zeros(self.size + LANES)  # the kernel reads whole vectors
        for view, array in self._constants:
            view.within(memory)[...] = array
        return memory

    def instructions(self) -> tuple[np.ndarray, list[int]]:
        """The table of instructions, and the row at which each section but the first starts."""
        table = np.array([row for section in self._sections for row in section], np.int64)
        return table, list(accumulate(map(len, self._sections[:-1])))

    def _append(
        self, section: Section, op: Op, shape: Shape, views: Sequence[View], depth: int = 0
    ) -> None:
        """`views` are the result and up to three operands, each with three axes."""
        operands = [number for view in views for number in (view.offset, *view.strides)]
        self._sections[section].append([op, *shape, depth, *operands, *[0] * (16 - len(operands))])

    def write(self, out: View, op: Op, *operands: View) -> None:
        """An elementwise operation into an existing view, in that view's section."""
        if not out.size:
            return
        views = [out, *(operand.broadcast(out.shape) for operand in operands)]
        # Axes along which every view runs on without a gap are merged, for longer inner loops.
        shape, strides = [1, 1, 1], [[0] * len(views)] * 3
        for axis, size in enumerate(out.shape):
            own = [view.strides[axis] for view in views]
            if size > 1 and strides[-1] == [size * stride for stride in own]:
                shape[-1], strides[-1] = shape[-1] * size, own
            elif size > 1:
                shape, strides = [*shape, size], [*strides, own]
        by_view, inner = list(zip(*strides, strict=True)), tuple(shape[-3:])
        for index in np.ndindex(*shape[:-3]):
            parts = [
                View(view.offset + int(np.dot(index, steps[:-3])), inner, steps[-3:], out.section)
                for view, steps in zip(views, by_view, strict=True)
            ]
            self._append(out.section, op, inner, parts)

    def apply(self, op: Op, *operands: View | float) -> View:
        """An elementwise operation, done once along an axis where no operand varies."""
        views = [x if isinstance(x, View) else self.constant(x) for x in operands]
        shape = np.broadcast_shapes(*(view.shape for view in views))
        views = [view.broadcast(shape) for view in views]
        varying = tuple(
            size if any(view.strides[axis] for view in views) else min(size, 1)
            for axis, size in enumerate(shape)
        )
        out = self.allocate(varying, max(view.section for view in views))
        self.write(out, op, *(view._replace(shape=varying) for view in views))
        return out.broadcast(shape)

    def copy(self, view: View) -> View:
        out = self.allocate(view.shape, view.section)
        self.write(out, Op.COPY, view)
        return out

    def dense(self, view: View) -> View:
        view = view if view.is_dense else self.copy(view)
        return view._replace(strides=dense_strides(view.shape))

    def reshape(self, view: View, shape: Shape) -> View:
        if [n for n in view.shape if n != 1] == [n for n in shape if n != 1]:
            kept = (s for n, s in zip(view.shape, view.strides, strict=True) if n != 1)
            strides = tuple(0 if n == 1 else next(kept) for n in shape)
            return view._replace(shape=shape, strides=strides)
        return self.dense(view)._replace(shape=shape, strides=dense_strides(shape))

    def product(self, a: View, b: View) -> View:
        """[planes, rows, depth] times [planes, depth, columns]."""
        (planes, rows, depth), columns = a.shape, b.shape[2]
        if columns == 1 and rows > 1:
            return self.product(b.transposed(0, 2, 1), a.transposed(0, 2, 1)).transposed(0, 2, 1)
        # The kernel adds up b's rows if they are contiguous, and otherwise takes dot products.
        if columns == 1:
            b = self.dense(b)._replace(strides=(depth, 1, 0))
        if b.strides[2] != 1:
            if b.strides[1] != 1:
                b = self.dense(b)
            elif a.strides[2] != 1:
                a = self.dense(a)
        out = self.allocate((planes, rows, columns), max(a.section, b.section))
        if out.size:
            self._append(out.section, Op.PRODUCT, out.shape, [out, a, b], depth)
        return out

    def take(self, x: View, positions: View) -> View:
        """The elements of `x` at these flat positions."""
        out = self.allocate(positions.shape, max(x.section, positions.section))
        views = [out, self.dense(x), self.dense(positions)]
        self._move(Op.TAKE, views, x.size)
        return out

    def put(self, op: Op, x: View, positions: View, values: View) -> View:
        """A copy of `x` with the values put, or added, at these flat positions."""
        out = self.allocate(x.shape, max(view.section for view in (x, positions, values)))
        self.write(out, Op.COPY, x)
        self._move(op, [out, self.dense(values), self.dense(positions)], x.size)
        return out

    def _move(self, op: Op, views: Sequence[View], indexed_size: int) -> None:
        flat = [self.reshape(view, (1, 1, view.size)) for view in views]
        self._append(views[0].section, op, flat[2].shape, flat, indexed_size)

    def update(self, learned: View, gradient: View) -> None:
        """The optimiser's step for one array. Both are dense, and no instruction may follow."""
        shape = (1, 1, learned.size)
        views = [self.reshape(view, shape) for view in (learned, gradient)]
        self._append(Section.BACKWARD, Op.UPDATE, shape, views)

    def call_python(self, section: Section) -> None:
        self._append(section, Op.CALL, (0, 0, 0), [], depth=section)
