"""Runs a study on this machine without Snakemake, into the same folder and with the same scores.

Starting Snakemake, and a new Python for each job, would take as long as a small study itself.
"""

import contextlib
import datetime
import multiprocessing
import os
import signal
import subprocess
import sys
import time
import traceback
from collections.abc import Collection, Iterator, Mapping
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

from biaslearn.files import write_text
from biaslearn.pipeline import bundle, failures, progress, worker
from biaslearn.pipeline.config import resolve
from biaslearn.pipeline.folder import prepare
from biaslearn.pipeline.jobs import BENCHMARK, LOG, Job, priorities
from biaslearn.pipeline.kinds import Config, Kinds
from biaslearn.pipeline.scan import Scan, scan
from biaslearn.startup import end_with_parent


def run_in_process(
    kinds: Kinds, study: Mapping[str, Any], folder: Path, report: bool = True
) -> Config:
    """Run any study in the calling process, one job after another, and give its complete config.

    It prints nothing, takes no lock, and lets a job's exception through. Stored batches are reused.
    Without `report`, it stops at the scores.
    """
    config = resolve(kinds, study, "")
    kind = kinds[config["kind"]]
    found = scan(kind, config, folder, cores=1)
    stale = found.stale()
    jobs = [job for job in found.plan.jobs.values() if job.name in stale]
    jobs = [job for job in jobs if report or job.rule in ("train", "score")]
    folder.mkdir(parents=True, exist_ok=True)
    prepare(found, [job.name for job in jobs], stale)
    for job in jobs:
        worker.do_job(kind, folder, found.plan, job)
    return found.plan.config


def run_on_cores(kinds: Kinds, found: Scan, can_fork: bool) -> None:
    """Do the stale jobs in a worker process for each core. The caller holds the folder's lock.

    `can_fork` says that this process was set up as a job is, before it imported NumPy.
    """
    running = found.stale()
    progress.announce(kinds[found.plan.config["kind"]], found, running)
    if not running:
        return
    prepare(found, running, running)
    n_training = sum(found.plan.jobs[name].rule == "train" for name in running)
    # Neither JAX, which a plug-in may have started, nor macOS's own libraries survive a fork.
    can_fork = can_fork and sys.platform == "linux" and "jax" not in sys.modules
    with contextlib.ExitStack() as stack:
        workers = [
            stack.enter_context(_worker(kinds, found.folder, can_fork))
            for _ in range(min(found.cores, max(n_training, 1)))
        ]
        stack.enter_context(progress.shown(found, running))
        _dispatch(found, running, workers)


def _dispatch(found: Scan, running: Collection[str], idle: list[Connection]) -> None:
    """Give each job to an idle worker once its inputs are written, longest chain first."""
    jobs = [job for job in found.plan.jobs.values() if job.name in running]
    priority = priorities(jobs)
    waiting = sorted(jobs, key=lambda job: -priority[job.name])
    unwritten = {file for job in jobs for file in job.outputs}
    busy: dict[Any, Job] = {}
    while waiting or busy:
        ready = [job for job in waiting if unwritten.isdisjoint(job.inputs)]
        for job in ready[: len(idle)]:
            waiting.remove(job)
            busy[connection := idle.pop()] = job
            with contextlib.suppress(ConnectionError):  # `_succeeded` notices a dead worker.
                connection.send((job.name, job.digest))
        for answered in wait(busy):
            assert isinstance(answered, Connection)
            job = busy.pop(answered)
            if not _succeeded(answered):
                raise failures.error_of(found.folder, [job.name])
            unwritten.difference_update(job.outputs)
            idle.append(answered)


def _succeeded(connection: Connection) -> bool:
    try:
        return connection.recv()
    except (EOFError, ConnectionError):
        return False


@contextlib.contextmanager
def _worker(kinds: Kinds, folder: Path, can_fork: bool) -> Iterator[Connection]:
    """Start a process that runs `serve`, and yield the connection to it.

    A fresh process is not started by multiprocessing, which would run the user's script again.
    """
    ours, theirs = multiprocessing.Pipe()
    process: Any
    if can_fork:
        arguments = (os.getpid(), kinds, folder, theirs)
        process = multiprocessing.get_context("fork").Process(target=_serve_forked, args=arguments)
        process.start()
    else:
        command = [sys.executable, "-P", str(bundle.JOB_SCRIPT), str(folder), str(theirs.fileno())]
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()])
    theirs.close()
    try:
        yield ours
        with contextlib.suppress(ConnectionError):
            ours.send(None)
    except BaseException:
        process.kill()
        raise
    finally:
        process.join() if can_fork else process.wait()
        ours.close()


def _serve_forked(parent: int, kinds: Kinds, folder: Path, connection: Connection) -> None:
    end_with_parent(parent)
    serve(kinds, folder, connection)


def serve(kinds: Kinds, folder: Path, connection: Connection) -> None:
    """Do each job that the connection names, and answer whether it succeeded, until None comes."""
    # Ctrl-C reaches the parent too, which then stops its workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for name, digest in iter(connection.recv, None):
        try:
            _log_to(folder / LOG.format(name))
            with _measured(folder / BENCHMARK.format(name)):
                worker.do_stored_job(kinds, folder, name, digest)
        except Exception:
            traceback.print_exc()
            connection.send(False)
        else:
            connection.send(True)


def _log_to(path: Path) -> None:
    """Send this process's output to the file from now on, that of compiled libraries included."""
    with path.open("wb") as log:
        for stream in sys.stdout, sys.stderr:
            stream.flush()
            os.dup2(log.fileno(), stream.fileno())


@contextlib.contextmanager
def _measured(path: Path) -> Iterator[None]:
    """Write the block's time and memory under the names that Snakemake's benchmarks have."""
    started, cpu_started = time.monotonic(), time.process_time()
    yield
    seconds = time.monotonic() - started
    columns = {
        "s": f"{seconds:.2f}",
        "h:m:s": str(datetime.timedelta(seconds=round(seconds))),
        "max_rss": str(worker.peak_mb()),
        "cpu_time": f"{time.process_time() - cpu_started:.2f}",
    }
    write_text(path, "".join("\t".join(row) + "\n" for row in (columns, columns.values())))
