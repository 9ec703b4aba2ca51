"""Parquet files."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from biaslearn.data.reading.limits import check_limit, check_shape
from biaslearn.errors import InputError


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
        names = schema.names
        flat = [column.name for column in schema if not column.type.num_fields]
        table = pq.ParquetFile(pa.BufferReader(content), read_dictionary=flat).read()
        check_limit(source, "bytes", sum(map(_text_size, table.columns)))
        # An index that pandas stored comes back as a column, which is how a CSV would show it.
        frame = table.cast(schema).to_pandas(ignore_metadata=True, integer_object_nulls=True)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        raise InputError(f"{source}: the Parquet file is truncated or damaged ({error})") from None
    return frame.drop(columns=[name for name in names if name.startswith("__index_level_")])


def _text_size(column: pa.ChunkedArray) -> int:
    if not pa.types.is_dictionary(column.type) or pa.types.is_primitive(column.type.value_type):
        return 0
    return sum(
        pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0
        for chunk in column.chunks
    )
