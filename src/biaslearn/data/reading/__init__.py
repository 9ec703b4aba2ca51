"""The one path from a file or a frame to typed columns.

A source becomes a `Table` of its original cells. A column is typed only when it is asked for.
"""

from biaslearn.data.options import ReadOptions
from biaslearn.data.reading.dialect import Dialect
from biaslearn.data.reading.formats import read_source, read_table
from biaslearn.data.reading.frames import table_from_frame
from biaslearn.data.reading.table import Table

__all__ = ["Dialect", "ReadOptions", "Table", "read_source", "read_table", "table_from_frame"]
