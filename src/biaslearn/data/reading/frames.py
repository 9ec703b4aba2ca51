"""Sources that store their types: pandas, polars, Arrow and Parquet."""

import base64
import datetime
from pathlib import Path
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from biaslearn.data.options import ReadOptions
from biaslearn.data.reading.dialect import Dialect
from biaslearn.data.reading.limits import check_limit, check_shape
from biaslearn.data.reading.table import Table
from biaslearn.errors import InputError

# What pandas calls the contents of a column of Python objects.
_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")
_MOMENTS = ("date", "datetime", "datetime64")
_OTHERS_THAT_ARROW_HOLDS = ("boolean", "time", "timedelta", "timedelta64", "bytes", "empty")


def table_from_frame(
    frame: Any,
    options: ReadOptions | None = None,
    source: str = "the table",
    expected: Dialect | None = None,
) -> Table:
    """Stored types are kept, and text is read as a file's would be. Every row is kept."""
    frame = with_plain_types(frame, source)
    check_shape(source, *frame.shape)
    if frame.empty:
        raise InputError(f"{source}: has no {'columns' if len(frame) else 'rows'}")
    table = Table(source, options or ReadOptions(), expected or Dialect())
    cells = pd.DataFrame(frame.set_axis(range(1, len(frame) + 1)))
    table.set_cells(cells.set_axis(range(frame.shape[1]), axis=1), list(map(str, frame.columns)))
    return table


def with_plain_types(frame: Any, source: str = "the table") -> pd.DataFrame:
    """A pandas frame whose columns all have types that `write_parquet` keeps.

    Every frame is read through this, so it is typed alike in memory and after a trip to disk.
    """
    if not is_frame(frame):
        raise InputError(f"{source}: must be a path or a data frame, not {type(frame).__name__}")
    frame = as_pandas(frame)
    columns = {at: _plain(column).array for at, (_, column) in enumerate(frame.items())}
    return pd.DataFrame(columns, frame.index, copy=False).set_axis(frame.columns, axis="columns")


def _plain(column: pd.Series) -> pd.Series:
    dtype = column.dtype
    if isinstance(dtype, pd.SparseDtype):
        return _plain(column.sparse.to_dense())
    if isinstance(dtype, pd.CategoricalDtype):
        # The levels 1 and "1" become one, since both are written as "1".
        codes, levels = pd.factorize(_plain(as_pandas(dtype.categories.to_frame()).iloc[:, 0]))
        return pd.Series(pd.Categorical.from_codes(np.append(codes, -1)[column.cat.codes], levels))
    if isinstance(dtype, np.dtype) and not dtype.isnative:
        return _plain(column.astype(dtype.newbyteorder("=")))
    if dtype.kind == "f" and dtype.itemsize not in (4, 8):
        return column.astype(np.float64)
    if dtype.kind in "biufmM":
        return column
    return _plain_objects(column) if dtype == np.dtype(object) else column.astype("str")


def _plain_objects(column: pd.Series) -> pd.Series:
    column = column.where(column.notna(), None)
    held = pd.api.types.infer_dtype(column.dropna())
    if held in _MOMENTS:
        are_days = all(type(cell) is datetime.date for cell in column.dropna())
        return column if are_days else pd.to_datetime(column, utc=True).dt.tz_localize(None)
    if held not in _NUMBERS + _OTHERS_THAT_ARROW_HOLDS:
        return column.astype("str")
    try:
        return _from_arrow(pa.array(column, from_pandas=True))
    except (pa.ArrowException, OverflowError, TypeError):
        return column.astype(np.float64 if held in _NUMBERS else "str")


def is_frame(source: Any) -> bool:
    if isinstance(source, pd.DataFrame):
        return True
    return isinstance(nw.from_native(source, pass_through=True), nw.DataFrame | nw.LazyFrame)


def as_pandas(frame: Any) -> pd.DataFrame:
    """Any frame that narwhals reads, with Arrow's types turned into their pandas equals."""
    if not isinstance(frame, pd.DataFrame):
        frame = nw.from_native(frame).lazy().collect()
        # Arrow has no integers this wide.
        wide = [name for name, dtype in frame.schema.items() if dtype in (nw.Int128, nw.UInt128)]
        table = frame.with_columns(nw.col(name).cast(nw.Float64) for name in wide).to_arrow()
        return pd.DataFrame({name: _from_arrow(table[name]) for name in table.column_names})
    frame = frame.copy(deep=False)
    for position, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, pd.ArrowDtype):
            frame.isetitem(position, _from_arrow(pa.array(frame.iloc[:, position])).array)
    return frame


def _from_arrow(column: pa.Array | pa.ChunkedArray) -> pd.Series:
    if pa.types.is_dictionary(column.type):
        parts = pa.chunked_array(column).combine_chunks()
        return (
            _from_arrow(parts.dictionary)
            .reindex(parts.indices.to_pandas())
            .astype("category")
            .reset_index(drop=True)
        )
    if pa.types.is_string_view(column.type):
        column = column.cast(pa.large_string())
    return column.to_pandas(integer_object_nulls=True)


def write_parquet(frame: Any, path: Path, source: str = "the table") -> None:
    """Store a frame so that `read_table` types the file as `table_from_frame` types the frame."""
    import pyarrow.parquet as pq

    frame = with_plain_types(frame, source)
    columns = [pa.array(column, from_pandas=True) for _, column in frame.items()]
    pq.write_table(pa.table(columns, names=list(map(str, frame.columns))), path)


def read_parquet(content: bytes, source: str) -> pd.DataFrame:
    import pyarrow.parquet as pq

    try:
        metadata = pq.read_metadata(pa.BufferReader(content))
        check_shape(source, metadata.num_rows, metadata.num_columns)
        groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
        check_limit(source, "bytes", sum(group.total_byte_size for group in groups))
        values = (g.column(index).num_values for g in groups for index in range(g.num_columns))
        check_limit(source, "cells", sum(values))
        # Text stays in dictionaries until its full size is known: one long value can fill a column.
        schema = metadata.schema.to_arrow_schema()
        text = [column.name for column in schema if column.type in ("string", "large_string")]
        table = pq.ParquetFile(pa.BufferReader(content), read_dictionary=text).read()
        chunks = (chunk for name in text for chunk in table[name].chunks)
        sizes = (pc.sum(pc.binary_length(c.dictionary).take(c.indices)).as_py() for c in chunks)
        check_limit(source, "bytes", sum(filter(None, sizes)))
        # A named index that pandas stored comes back as a column, as a CSV would show it.
        unnamed = [name for name in schema.names if name.startswith("__index_level_")]
        frame = as_pandas(table.cast(schema).drop_columns(unnamed))
        return frame.astype(
            dict.fromkeys(frame.columns.intersection(_categories(metadata)), "category")
        )
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, OverflowError) as error:
        raise InputError(f"{source}: the Parquet file is truncated or damaged ({error})") from None


def _categories(metadata: Any) -> list[str]:
    """The columns that were categories when written. Arrow restores only those of text."""
    stored = (metadata.metadata or {}).get(b"ARROW:schema")
    schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(stored))) if stored else []
    return [column.name for column in schema if pa.types.is_dictionary(column.type)]
