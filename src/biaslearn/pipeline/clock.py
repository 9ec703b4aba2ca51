"""All that a run asks of the clock: this machine's speed, and keeping to a limit of `minutes`."""

import contextlib
import signal
import time
from collections.abc import Collection, Iterator, Sequence
from functools import cache

from biaslearn.pipeline.batches import Batch

_PROBE_STEPS, _PROBE_SECONDS = 1_000_000, 0.11
# Costs are rough, so a stage is begun even if it is expected to overrun by this factor.
_ALLOWED_OVERRUN = 1.5
# A job's measured pace is shrunk towards 1, as if it had done this much more work on schedule.
_PRIOR_SECONDS = 5


class OutOfTime(BaseException):
    """The deadline has passed. It is no Exception, so that the interrupted code cannot catch it."""


@cache
def slowness() -> float:
    """Wall seconds here and now for each second of `Batch.seconds`."""
    started = time.perf_counter()
    sum(step * step for step in range(_PROBE_STEPS))
    return (time.perf_counter() - started) / _PROBE_SECONDS


def in_time(batches: Sequence[Batch], deadline: float | None) -> Iterator[Batch]:
    """The batches by stage, until the rest of an optional stage would end well past `deadline`."""
    started, done = time.time(), 0.0
    ordered = sorted(batches, key=lambda batch: batch.stage)
    for index, batch in enumerate(ordered):
        if batch.stage and deadline is not None:
            rest = sum(one.seconds for one in ordered[index:] if one.stage == batch.stage)
            pace = (time.time() - started + _PRIOR_SECONDS) / (done + _PRIOR_SECONDS)
            if rest * pace > _ALLOWED_OVERRUN * (deadline - time.time()):
                return
        yield batch
        done += batch.seconds


@contextlib.contextmanager
def until(deadline: float | None) -> Iterator[None]:
    """Raise `OutOfTime` in the block at the deadline, or as soon after as Python has control."""
    if deadline is None:
        yield
        return

    def stop(*_: object) -> None:
        raise OutOfTime

    previous = signal.signal(signal.SIGALRM, stop)
    try:
        # The timer repeats, since Python ignores an exception that is raised in a finaliser.
        signal.setitimer(signal.ITIMER_REAL, max(deadline - time.time(), 1e-3), 1)
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def whole_stages(batches: Collection[Batch], stored: Collection[str]) -> list[Batch]:
    """Stage 0, and those that follow it as far as they are stored in full."""
    unfinished = [batch.stage for batch in batches if batch.stage and batch.key not in stored]
    first = min(unfinished, default=float("inf"))
    return [batch for batch in batches if batch.stage < first]
