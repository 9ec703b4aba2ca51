"""Prints what a run has to do, how far it is and the time left."""

import json
import sys
import threading
import time
from pathlib import Path

from biaslearn.pipeline.folder import State
from biaslearn.pipeline.plan import Plan
from biaslearn.pipeline.store import Store
from biaslearn.training.paths import instruction_set

_SECONDS_BETWEEN_LINES = 15
_LEFT_TO_FORECAST = 0.97


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def _say(text: str) -> None:
    print(f"biaslearn: {text}", file=sys.stderr, flush=True)


def announce(plan: Plan, state: State, dry_run: bool = False) -> None:
    pending = [batch for batch in plan.distinct if batch.key in state.pending]
    if not pending:
        stages = [step.split("-")[0] for step in state.steps]
        what = f"nothing to train; steps left: {', '.join(stages)}"
        _say(what if stages else "nothing to do: every result is up to date")
        return
    jobs = [plan.jobs[step] for step in state.steps if step in plan.jobs]
    _say(
        f"{len(pending)} of {len(plan.distinct)} batches to compute in {len(jobs)} "
        f"job{'s' * (len(jobs) > 1)}, roughly {duration(sum(b.seconds for b in pending))} "
        "on one core, plus compiling"
    )
    for job in jobs if dry_run else []:
        own = [batch.seconds for batch in job.batches if batch.key in state.pending]
        _say(f"  {job.name}: {len(own)} to compute, {duration(sum(own))}")
    if not instruction_set() and any("kernel_source" in json.dumps(b.settings) for b in pending):
        _say(
            "the fused kernel is not built, so training uses pure JAX, which is slower on a CPU; "
            "to build it, install biaslearn again where there is a C++ compiler"
        )


class Progress:
    """Counts the batches that have reached the store."""

    def __init__(self, plan: Plan, folder: Path) -> None:
        self._store, self._count = Store(folder), len(plan.distinct)
        self._total = sum(batch.seconds for batch in plan.distinct) or 1.0
        self._waiting = [batch for batch in plan.distinct if not self._store.has(batch)]
        self._at_start = sum(batch.seconds for batch in self._waiting)

    def line(self, elapsed: float) -> str:
        self._waiting = [batch for batch in self._waiting if not self._store.has(batch)]
        left = sum(batch.seconds for batch in self._waiting)
        text = f"{self._count - len(self._waiting)} of {self._count} batches done"
        if not self._waiting:
            return f"{text}; scoring and writing the report"
        text += f" ({1 - left / self._total:.0%} of the work)"
        # The first batches are mostly compiling, and would promise hours.
        if left < _LEFT_TO_FORECAST * self._at_start:
            text += f", about {duration(elapsed * left / (self._at_start - left))} left"
        return text

    def show(self) -> None:
        """Print in the background until training is over or the process ends."""

        def watch() -> None:
            started = time.monotonic()
            while self._waiting:
                time.sleep(_SECONDS_BETWEEN_LINES)
                _say(self.line(time.monotonic() - started))

        threading.Thread(target=watch, daemon=True).start()
