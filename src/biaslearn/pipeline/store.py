"""Finished batches on disk, one file for each key."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from biaslearn.files import Arrays, read_arrays, write_arrays
from biaslearn.pipeline.batches import Batch

FORMAT_VERSION = 1
_RECORD = "_record"


@dataclass(frozen=True)
class Store:
    folder: Path

    def path(self, batch: Batch) -> Path:
        return self._path(batch.key)

    def _path(self, key: str) -> Path:
        return self.folder / "batches" / f"{key}.npz"

    def has(self, batch: Batch) -> bool:
        return self.path(batch).exists()

    def load(self, batch: Batch) -> Arrays:
        return self.load_key(batch.key)

    def load_key(self, key: str) -> Arrays:
        arrays = read_arrays(self._path(key), FORMAT_VERSION)
        arrays.pop(_RECORD, None)
        return arrays

    def record(self, batch: Batch) -> dict[str, Any]:
        """What was noted when the batch was computed: its settings, its cost and the machine."""
        return json.loads(read_arrays(self.path(batch), FORMAT_VERSION)[_RECORD].tobytes())

    def save(self, batch: Batch, arrays: Arrays, record: Mapping[str, Any] | None = None) -> None:
        text = json.dumps({"settings": batch.settings, **(record or {})})
        noted = {**arrays, _RECORD: np.frombuffer(text.encode(), np.uint8)}
        write_arrays(self.path(batch), noted, FORMAT_VERSION)
