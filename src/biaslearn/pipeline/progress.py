"""Prints what a run has to do, how far it is and the time left."""

import contextlib
import math
import sys
import threading
import time
from collections.abc import Collection, Iterator, Mapping

from tqdm import tqdm

from biaslearn.errors import say
from biaslearn.messages import counted
from biaslearn.pipeline.kinds import Kind
from biaslearn.pipeline.scan import Scan
from biaslearn.pipeline.store import Store

_SECONDS_BETWEEN_LINES, _SECONDS_BETWEEN_BARS = 15, 0.5
_BAR = "biaslearn: {desc} |{bar}| {percentage:3.0f}%, {remaining} left"
_LINE = "{desc} ({percentage:.0f}% of the work), {remaining} left"


def pending_seconds(scan: Scan, running: Collection[str]) -> dict[str, float]:
    """The cost of each batch that these jobs will compute, by key."""
    keys = (key for name in running for key in scan.plan.jobs[name].keys)
    return {key: scan.plan.batches[key].seconds for key in keys if key not in scan.stored}


def announce(kind: Kind, scan: Scan, running: Collection[str], each_job: bool = False) -> None:
    plan, pending = scan.plan, pending_seconds(scan, running)
    jobs = [job for job in plan.jobs.values() if job.name in running]
    if not pending:
        rules = ", ".join(dict.fromkeys(job.rule for job in jobs if job.rule != "train"))
        left = f"nothing to train; left to do: {rules or 'the files of per-run scores'}"
        say(left if jobs else "nothing to do: every result is up to date")
        return
    training = {job.name: [pending[key] for key in job.keys if key in pending] for job in jobs}
    training = {name: costs for name, costs in training.items() if costs}
    seconds = scan.forecast([sum(costs) for costs in training.values()])
    cores = min(scan.cores, len(training))
    say(
        f"{len(pending)} of {len(plan.batches)} batches to compute in "
        f"{counted(len(training), 'job')} on the {plan.config['device'].upper()}, roughly "
        f"{tqdm.format_interval(seconds)} on {counted(cores, 'core')}"
    )
    if (minutes := plan.config.get("minutes")) and seconds > 60 * minutes:
        required = sum(cost for key, cost in pending.items() if not plan.batches[key].stage)
        least = scan.forecast([required / cores] * cores)
        say(
            f"even the least that gives an answer takes roughly {tqdm.format_interval(least)}"
            if least > 60 * minutes
            else f"what does not fit in {tqdm.format_interval(60 * minutes)} will be left out"
        )
    for name, costs in training.items() if each_job else []:
        say(f"  {name}: {len(costs)} to compute, {tqdm.format_interval(sum(costs) + 1)}")
    if count := scan.count_superseded(pending):
        say(
            f"{count} of them are stored but out of date, because the code or a library's version "
            "has changed. The old batches stay in the folder"
        )
    for warning in kind.runtime.warnings(plan.batches[key].settings for key in pending):
        say(warning)


def measure(pending: Mapping[str, float], store: Store) -> tuple[int, float]:
    """How many of the pending batches have reached the store, and their cost."""
    done = pending.keys() & store.keys()
    return len(done), math.fsum(pending[key] for key in done)


def _capped(layout: str, deadline: float | None) -> str:
    """Under a time limit, the time that is left is the limit's and not the work's."""
    if deadline is None:
        return layout
    left = tqdm.format_interval(max(deadline - time.time(), 0))
    return layout.replace("{remaining} left", f"up to {left} of training left")


def line(
    pending: Mapping[str, float], store: Store, elapsed: float, deadline: float | None = None
) -> str:
    count, seconds = measure(pending, store)
    done = f"{count} of {len(pending)} batches done"
    total = math.fsum(pending.values())
    return tqdm.format_meter(
        seconds, total, elapsed, prefix=done, bar_format=_capped(_LINE, deadline)
    )


@contextlib.contextmanager
def shown(scan: Scan, running: Collection[str]) -> Iterator[None]:
    """Report in the background during the block: by a bar on a terminal, and by lines in a log."""
    pending, store, deadline = (
        pending_seconds(scan, running),
        Store(scan.folder),
        scan.plan.deadline,
    )
    ended = threading.Event()

    def in_lines() -> None:
        started, is_last = time.monotonic(), not pending
        while not is_last:
            is_last = ended.wait(_SECONDS_BETWEEN_LINES)
            is_done = measure(pending, store)[0] == len(pending)
            if is_done or not is_last:
                say(line(pending, store, time.monotonic() - started, deadline))
            is_last |= is_done

    def as_bar() -> None:
        count, is_last = 0, False
        with tqdm(total=math.fsum(pending.values()), bar_format=_BAR, smoothing=0) as bar:
            while count < len(pending) and not is_last:
                is_last = ended.wait(_SECONDS_BETWEEN_BARS)
                count, seconds = measure(pending, store)
                bar.n, bar.bar_format = seconds, _capped(_BAR, deadline)
                bar.set_description_str(f"{count} of {len(pending)} batches")

    thread = threading.Thread(target=as_bar if pending and sys.stderr.isatty() else in_lines)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
