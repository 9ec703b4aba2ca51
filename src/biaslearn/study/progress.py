"""Prints how far a study is and the time left, from the batches that have reached the store."""

import sys
import threading
import time

from biaslearn.study.batches import Batch
from biaslearn.study.store import Store

_SECONDS_BETWEEN_LINES = 15


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Progress:
    def __init__(self, batches: list[Batch], store: Store) -> None:
        distinct = {batch.key: batch for batch in batches}.values()
        self._store, self._count = store, len(distinct)
        self._total = sum(batch.seconds for batch in distinct) or 1.0
        self._waiting = [batch for batch in distinct if not store.has(batch)]
        self._at_start = sum(batch.seconds for batch in self._waiting)

    def line(self, elapsed: float) -> str:
        self._waiting = [batch for batch in self._waiting if not self._store.has(batch)]
        left = sum(batch.seconds for batch in self._waiting)
        text = f"{self._count - len(self._waiting)} of {self._count} batches done"
        if not self._waiting:
            return f"{text}; scoring and writing the report"
        text += f" ({1 - left / self._total:.0%} of the work)"
        if left < self._at_start:
            text += f", about {duration(elapsed * left / (self._at_start - left))} left"
        return text

    def show(self) -> None:
        """Print in the background until training is over or the process ends."""

        def watch() -> None:
            started = time.monotonic()
            while True:
                print(f"biaslearn: {self.line(time.monotonic() - started)}", file=sys.stderr)
                if not self._waiting:
                    return
                time.sleep(_SECONDS_BETWEEN_LINES)

        threading.Thread(target=watch, daemon=True).start()
