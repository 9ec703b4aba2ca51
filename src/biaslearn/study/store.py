"""Finished batches on disk, one file for each key."""

from dataclasses import dataclass
from pathlib import Path

from biaslearn.files import Arrays, read_arrays, write_arrays
from biaslearn.study.batches import Batch

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Store:
    folder: Path

    def path(self, batch: Batch) -> Path:
        return self.folder / "batches" / f"{batch.key}.npz"

    def has(self, batch: Batch) -> bool:
        return self.path(batch).exists()

    def load(self, batch: Batch) -> Arrays:
        return read_arrays(self.path(batch), FORMAT_VERSION)

    def save(self, batch: Batch, arrays: Arrays) -> None:
        write_arrays(self.path(batch), arrays, FORMAT_VERSION)
