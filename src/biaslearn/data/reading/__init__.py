"""The one reader of users' tables: CSV, TSV, gzip, xlsx, Parquet and ARFF.

A file becomes a `Table` of its original cells. Columns get their types only when they are asked
for, so a column that nobody uses cannot cause an error.
"""

from biaslearn.data.reading.formats import read_table, table_from_frame
from biaslearn.data.reading.options import ReadOptions
from biaslearn.data.reading.table import Table

__all__ = ["ReadOptions", "Table", "read_table", "table_from_frame"]
