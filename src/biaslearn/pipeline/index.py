"""batches.csv: one line for each batch, small enough to publish where batches/ is not."""

import csv
import hashlib
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from biaslearn.errors import InputError
from biaslearn.files import Arrays, write_text
from biaslearn.pipeline.batches import Batch

FILE = "batches.csv"
_COLUMNS = ("settings", "key", "label", "checksum", "mean_error", "cpu_seconds", "compile_seconds")


def results(arrays: Arrays) -> Arrays:
    """A batch's arrays less its timings, which no replay repeats."""
    return {name: np.asarray(a) for name, a in arrays.items() if not name.endswith("seconds")}


def checksum(arrays: Arrays) -> str:
    total = hashlib.sha256()
    for name, array in sorted(results(arrays).items()):
        # The dtype as a file gives it back: a record array's has another name before it is stored.
        dtype = descr_to_dtype(dtype_to_descr(array.dtype))
        total.update(f"{name} {dtype} {array.shape}".encode() + array.tobytes())
    return total.hexdigest()[:12]


def mean_error(arrays: Arrays) -> str:
    """One number by which to judge a replay that is not identical, if the batch has `error`."""
    errors = np.asarray(arrays.get("error", []))
    errors = errors[np.isfinite(errors)] if errors.dtype.kind == "f" else np.empty(0)
    return f"{errors.mean():.5g}" if errors.size else ""


def line(batch: Batch, arrays: Arrays, record: Mapping[str, Any]) -> list[str]:
    names = [batch.settings_digest, batch.key, batch.method, checksum(arrays), mean_error(arrays)]
    return names + [f"{record.get(cost, 0):.3f}" for cost in _COLUMNS[-2:]]


def write(folder: Path, lines: Sequence[list[str]]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([_COLUMNS, *sorted(lines)])
    write_text(folder / FILE, text.getvalue())


def read(folder: Path) -> dict[str, dict[str, str]]:
    """The lines by their digest of settings. provenance.json holds the format's version."""
    path = folder / FILE
    with path.open(encoding="utf-8", errors="replace", newline="") as stream:
        lines = list(csv.DictReader(stream))
    if not lines or any(row.get(column) is None for row in lines for column in _COLUMNS):
        raise InputError(f"{path}: is truncated or damaged; it needs {', '.join(_COLUMNS)}")
    return {row["settings"]: row for row in lines}
