"""The unit of work of every study: a batch, named by everything that decides its result."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from biaslearn.digests import digest


@dataclass(frozen=True, eq=False)
class Batch:
    """Work that is computed and stored as one piece, and never again while its key stays the same.

    Attributes:
        settings: JSON values that, with `needs`, are all that the result depends on. They hold no
            path; a data file enters as the digest of its content.
        source: `fingerprint.of(...)` the code that computes it.
        job: batches with the same label run in one process. A plain word: letters, digits, `_-`.
        seconds: a rough cost on one core, for progress, scheduling and cluster time limits.
        needs: batches whose results this one reads; they are in this job or an earlier one.
    """

    settings: Mapping[str, Any]
    source: str
    job: str
    seconds: float = 1.0
    needs: tuple["Batch", ...] = ()

    @cached_property
    def key(self) -> str:
        return digest(self.settings, self.source, sorted(batch.key for batch in self.needs))
