"""What the trials of several kinds of study do alike."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from biaslearn.errors import InputError


def as_records(rows: Sequence[Mapping[str, Any]], **dtypes: str) -> np.ndarray:
    """Rows with the same keys as one array, which `Store.table` reads back."""
    columns = {key: np.array([row[key] for row in rows], dtypes.get(key)) for key in rows[0]}
    return np.rec.fromarrays(list(columns.values()), [(k, c.dtype) for k, c in columns.items()])


def scores_at(
    settings: Mapping[str, Any], coordinates: Sequence[str], records: np.ndarray
) -> dict[str, Any]:
    """The columns of these records, after the trial's coordinates."""
    columns = {name: records[name] for name in records.dtype.names or ()}
    return {key: settings[key] for key in coordinates} | columns


def check_unchanged(data: object, planned: object, found: object) -> None:
    """Compare a digest of the data with the one in a batch's settings."""
    if found != planned:
        raise InputError(f"{data}: the data changed during the run; run the command again")
