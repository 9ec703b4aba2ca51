"""`compare_table`, the estimators and a Parquet file type the same frame alike."""

import datetime
import decimal
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from biaslearn.data.frames import FrameReader
from biaslearn.data.reading import read_table, table_from_frame
from biaslearn.data.reading.frames import write_parquet

START = pd.Timestamp("2024-01-31")


def days(numbers):
    return START + pd.to_timedelta(numbers, "D")


def objects(cells):
    return pd.Series(list(cells), dtype=object)


def alternating(first, second):
    return objects(pair[row % 2] for row, pair in enumerate(zip(first, second, strict=True)))


# Each kind of column is made from small whole numbers. Arrow can hold these kinds.
PORTABLE = {
    "int8": ("numeric", lambda n: n.astype(np.int8)),
    "uint64": ("numeric", lambda n: n.astype(np.uint64)),
    "nullable integers": ("numeric", lambda n: pd.array(n, "Int32")),
    "float32": ("numeric", lambda n: (n + 1.125).astype(np.float32)),
    "booleans": ("numeric", lambda n: pd.array(n % 2 == 0, "boolean")),
    "decimals": ("numeric", lambda n: objects(decimal.Decimal(f"{i}.125") for i in n)),
    "durations": ("numeric", lambda n: pd.to_timedelta(n, "min")),
    "numbers as text": ("numeric", lambda n: [f"{i}.5" for i in n]),
    "moments": ("date", days),
    "zoned moments": ("date", lambda n: days(n).tz_localize("Asia/Tokyo")),
    "days": ("date", lambda n: objects(days(n).date)),
    "dates as text": ("date", lambda n: days(n).strftime("%Y-%m-%d")),
    "times": ("time", lambda n: objects(datetime.time(i, 30) for i in n)),
    "text": ("categorical", lambda n: [f"ward {i}" for i in n]),
    "categories of text": ("categorical", lambda n: pd.Categorical([f"w{i}" for i in n])),
}
# Polars has no categories but those of text.
ARROW_ONLY = {
    "categories of integers": ("categorical", lambda n: pd.Categorical(n + 101)),
    "categories of fractions": ("categorical", lambda n: pd.Categorical(n / 8 + 3, ordered=True)),
    "categories of moments": ("categorical", lambda n: pd.Categorical(days(n))),
}
PANDAS_ONLY = {
    "bins": ("categorical", lambda n: pd.cut(n, [-1, 2, 5, 9])),
    "intervals": ("categorical", lambda n: pd.arrays.IntervalArray.from_arrays(n, n + 0.5)),
    "months": ("date", lambda n: days(31 * n).to_period("M")),
    "sparse": ("numeric", lambda n: pd.arrays.SparseArray(n * 1.5, fill_value=0)),
    "big-endian": ("numeric", lambda n: n.astype(">f8")),
    "float16": ("numeric", lambda n: n.astype(np.float16)),
    "long double": ("numeric", lambda n: n.astype(np.longdouble)),
    "huge integers": ("numeric", lambda n: objects(int(i) * 10**30 for i in n)),
    "integers and fractions": ("numeric", lambda n: alternating(n.tolist(), n / 4)),
    "numbers and text": ("numeric", lambda n: alternating(n + 0.5, map(str, n + 0.5))),
    "days and moments": ("date", lambda n: alternating(days(n).date, days(n + 0.5))),
    "moments and text": ("date", lambda n: alternating(days(n), days(n).astype(str))),
    "two zones": ("date", lambda n: alternating(*map(days(n).tz_localize, ["UTC", "EST"]))),
    "mixed categories": ("categorical", lambda n: pd.Categorical(alternating(n, "x" * len(n)))),
    "lists": ("categorical", lambda n: objects([int(i), "a"] for i in n)),
    "uuids": ("categorical", lambda n: objects(uuid.UUID(int=int(i) + 2**127) for i in n)),
    "complex": ("categorical", lambda n: n * 1j + 1),
}
KINDS = PORTABLE | ARROW_ONLY | PANDAS_ONLY
LIBRARIES = {
    "pandas": (KINDS, lambda frame: frame),
    "Arrow": (PORTABLE | ARROW_ONLY, pa.Table.from_pandas),
    "pandas on Arrow": (
        PORTABLE | ARROW_ONLY,
        lambda frame: pa.Table.from_pandas(frame).to_pandas(types_mapper=pd.ArrowDtype),
    ),
    "polars": (PORTABLE, pl.from_pandas),
}


def frame_of(kinds, numbers, gap):
    frame = pd.DataFrame({kind: KINDS[kind][1](np.array(numbers)) for kind in kinds})
    if gap:
        for kind in frame.columns.difference(["big-endian", "float16", "long double"]):
            frame[kind] = frame[kind].where(frame.index > 0)
    return frame


def typed(table):
    types = {name: table.type_of(name) for name in table.names}
    return types, pd.DataFrame({name: table.column(name) for name in table.names})


@pytest.mark.parametrize("library", LIBRARIES)
@given(numbers=st.lists(st.integers(0, 9), min_size=2, max_size=8), gap=st.booleans())
@settings(
    max_examples=3,
    phases=[Phase.generate],
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
def test_every_route_types_a_frame_alike(tmp_path, library, numbers, gap):
    kinds, convert = LIBRARIES[library]
    original = frame_of(kinds, [*numbers, 3, 8], gap)
    frame = convert(original)
    types, values = typed(table_from_frame(frame))
    assert types == {kind: type_ for kind, (type_, _) in kinds.items()}
    pd.testing.assert_frame_equal(values.isna(), original.isna().astype(bool))

    reader = FrameReader.fit(frame)
    routes = [(reader.types, reader.read(frame))]
    write_parquet(frame, path := tmp_path / "t.parquet")
    routes.append(typed(read_table(path)))
    if library in ("Arrow", "polars"):
        pq.write_table(frame, path) if library == "Arrow" else frame.write_parquet(path)
        routes.append(typed(read_table(path)))
    for found_types, found_values in routes:
        assert found_types == types
        pd.testing.assert_frame_equal(found_values, values)
