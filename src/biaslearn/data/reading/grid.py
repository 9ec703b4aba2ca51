"""Rows of text cells, before anything is known of which row is the header."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from biaslearn.data.reading.limits import check_limit

NumberedRow = tuple[int, list[str]]


@dataclass(frozen=True)
class Grid:
    """Row i lies on `lines[i]` of its file and holds `cells[starts[i] : starts[i + 1]]`."""

    cells: pa.Array
    starts: np.ndarray
    lines: np.ndarray

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    def row(self, index: int) -> list[str]:
        return [
            cell.strip()
            for cell in self.cells[self.starts[index] : self.starts[index + 1]].to_pylist()
        ]

    def column(self, index: int, rows: np.ndarray) -> pa.Array:
        """Cell `index` of each of `rows`; empty where a row is too short to have one."""
        positions = self.starts[rows] + index
        absent = positions >= self.starts[rows + 1]
        return self.cells.take(pa.array(positions, mask=absent)).fill_null("")


def collect(rows: Iterable[NumberedRow], source: str) -> Grid:
    """Move rows into Arrow a few at a time: Python's strings take ten times the memory."""
    rows = iter(rows)
    chunks = [pa.array([], pa.large_string())]
    lines: list[int] = []
    lengths = [0]
    cell_count = 0
    while chunk := list(itertools.islice(rows, 250)):
        numbers, cells = zip(*chunk, strict=True)
        lines += numbers
        lengths += map(len, cells)
        chunks.append(pa.array(list(itertools.chain.from_iterable(cells)), pa.large_string()))
        cell_count += len(chunks[-1])
        check_limit(source, "rows", len(lines) - 1)
        check_limit(source, "cells", cell_count)
    return Grid(pa.concat_arrays(chunks), np.cumsum(lengths), np.array(lines, np.int64))
