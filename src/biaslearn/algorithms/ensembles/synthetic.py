"""Synthetic rows for a model to label: MUNGE (Bucilă, Caruana and Niculescu-Mizil), or uniform."""

from collections.abc import Collection
from numbers import Integral
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.neighbors import NearestNeighbors

from biaslearn.data.encoding import Encoder
from biaslearn.data.frames import FrameReader
from biaslearn.data.reading.frames import as_pandas, is_frame
from biaslearn.errors import InputError

# The search for neighbours is quadratic, and more rows than this leave few gaps to fill.
_MAX_SEEDS = 20_000


def munge(
    rows: Any,
    count: int,
    *,
    nominal: Collection[Any] = (),
    probability: float = 0.5,
    spread: float = 1.0,
    seed: int = 0,
) -> Any:
    """Make `count` rows like these, each a blend of a row and its nearest different neighbour.

    With the given probability, a nominal attribute is taken from the other row of the pair, and a
    continuous one is drawn from a normal centred on the other's value, with a deviation of their
    difference over `spread`. Drawn values stay within the column's range, and whole if it is.

    Args:
        rows: a frame (pandas, polars or Arrow) or a 2-D array; the result is of the same kind.
        nominal: the names or positions of numeric columns that hold codes. Text, categories, dates
            and columns with two values or fewer count as nominal anyway.
        probability, spread: as above.
        seed: of the pairs and the draws.

    Example:
        >>> rows = pd.DataFrame({"age": [30, 34, 61, 70], "ward": ["a", "a", "b", "b"]})
        >>> made = munge(rows, 100)
        >>> len(made), bool(made.age.between(30, 70).all()), sorted(set(made.ward))
        (100, True, ['a', 'b'])
    """
    if not 0 <= probability <= 1 or not spread > 0:
        raise InputError("probability must be from 0 to 1, and spread above 0")
    frame, rng = as_frame(rows), np.random.default_rng(seed)
    continuous = _continuous(frame, nominal, count)
    seeds = frame.sample(_MAX_SEEDS, random_state=rng) if len(frame) > _MAX_SEEDS else frame
    # Each row is used equally often. Either it or its neighbour is the row that is altered.
    own = np.resize(rng.permutation(len(seeds)), count)
    pair = np.stack([own, _neighbours(seeds, nominal)[own]])
    own, other = np.where(rng.random(count) < 0.5, pair, pair[::-1])

    columns = []
    for (_, column), is_continuous in zip(seeds.items(), continuous, strict=True):
        taken = rng.random(count) < probability
        made = column.iloc[np.where(taken, other, own)].reset_index(drop=True)
        if is_continuous:
            values = column.to_numpy(np.float64, na_value=np.nan)
            # Where one of the pair is missing there is no difference, and so only a swap.
            deviations = np.nan_to_num(np.abs(values[own] - values[other])) * taken / spread
            drawn = rng.normal(values[np.where(taken, other, own)], deviations)
            made = _as_column(drawn, column)
        columns.append(made)
    return like(rows, pd.concat(columns, axis="columns").set_axis(frame.columns, axis="columns"))


def uniform_rows(rows: Any, count: int, *, nominal: Collection[Any] = (), seed: int = 0) -> Any:
    """Each attribute drawn on its own, evenly over its range or its values."""
    frame, rng = as_frame(rows), np.random.default_rng(seed)
    columns = []
    for (_, column), drawn in zip(frame.items(), _continuous(frame, nominal, count), strict=True):
        if drawn:
            columns.append(_as_column(rng.uniform(column.min(), column.max(), count), column))
        else:
            values = column.drop_duplicates()
            columns.append(values.iloc[rng.integers(len(values), size=count)])
    made = pd.concat([column.reset_index(drop=True) for column in columns], axis="columns")
    return like(rows, made.set_axis(frame.columns, axis="columns"))


def as_frame(rows: Any) -> pd.DataFrame:
    if is_frame(rows) and not isinstance(rows, pd.DataFrame):
        rows = as_pandas(rows)
    elif not is_frame(rows):
        if np.ndim(rows) != 2 or hasattr(rows, "toarray"):
            raise InputError("rows: must be a DataFrame or a dense array, [rows, features]")
        rows = pd.DataFrame(rows).infer_objects()
    if 0 in rows.shape:
        raise InputError(f"rows: it takes at least one row and one column, not {rows.shape}")
    if not rows.columns.is_unique:
        raise InputError("rows: two columns have the same name")
    return rows


def like(rows: Any, frame: pd.DataFrame) -> Any:
    """The frame as the kind of thing that `rows` is: a frame of its library, or an array."""
    if isinstance(rows, pd.DataFrame):
        return frame
    if not is_frame(rows):
        return frame.to_numpy()
    given = nw.from_native(rows).lazy().collect()
    made = nw.from_arrow(
        pa.Table.from_pandas(frame, preserve_index=False), backend=given.implementation
    )
    changed = {name: dtype for name, dtype in given.schema.items() if made.schema[name] != dtype}
    return made.with_columns(
        nw.col(name).cast(dtype) for name, dtype in changed.items()
    ).to_native()


def with_categories(frame: pd.DataFrame, nominal: Collection[Any]) -> pd.DataFrame:
    """Codes as text, which the encoder gives a column for each level."""

    def spelled(value: Any) -> Any:
        return f"{value:.17g}" if isinstance(value, int | float | np.number) else value

    frame = frame.copy()
    for name in nominal:
        frame[name] = frame[name].astype(object).map(spelled, na_action="ignore").astype("category")
    return frame


def check_columns(frame: pd.DataFrame, names: Collection[Any]) -> None:
    if absent := [name for name in names if name not in frame.columns]:
        raise InputError(f"nominal: the rows have no column {absent[0]!r}")


def _continuous(frame: pd.DataFrame, nominal: Collection[Any], count: int) -> list[bool]:
    if not isinstance(count, Integral) or count < 0:
        raise InputError(f"the number of synthetic rows must be whole and 0 or more, not {count!r}")
    check_columns(frame, nominal)
    return [
        name not in nominal and column.dtype.kind in "iuf" and column.nunique() > 2
        for name, column in frame.items()
    ]


def _as_column(drawn: np.ndarray, column: pd.Series) -> pd.Series:
    known = column.dropna().to_numpy(np.float64)
    drawn = drawn.clip(known.min(), known.max())
    return pd.Series(drawn.round() if (known % 1 == 0).all() else drawn).astype(column.dtype)


def _neighbours(frame: pd.DataFrame, nominal: Collection[Any]) -> np.ndarray:
    """Each row's nearest that differs from it, with every attribute scaled to a range of one."""
    frame = with_categories(frame, nominal)
    features = FrameReader.fit(frame).read(frame)
    points = Encoder.fit(features).transform(features)
    if not points.any():
        return np.arange(len(frame))
    points /= np.where((spans := np.ptp(points, axis=0)) > 0, spans, 1)
    distinct, first, inverse = np.unique(points, axis=0, return_index=True, return_inverse=True)
    if len(distinct) == 1:
        return np.arange(len(frame))
    nearest = NearestNeighbors(n_neighbors=1).fit(distinct).kneighbors(return_distance=False)
    return first[nearest[inverse, 0]]
