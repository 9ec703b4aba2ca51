"""Makes a study's folder ready for a run: takes it, and clears what a broken run left behind."""

import contextlib
import fcntl
import os
import shutil
import socket
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from biaslearn.digests import digest
from biaslearn.errors import DamagedFileError, InputError
from biaslearn.files import PARTIAL_SUFFIX, read_json, write_json
from biaslearn.pipeline import manifests, provenance
from biaslearn.pipeline.kinds import Config
from biaslearn.pipeline.plan import Plan
from biaslearn.pipeline.store import Store

FORMAT_VERSION = 1
_CONFIG = "jobs/config.json"


@dataclass(frozen=True)
class State:
    """What a plan still needs in a folder: steps to do, keys to compute, damaged files to drop."""

    steps: list[str]
    pending: set[str]
    damaged: list[Path]


def lock(folder: Path) -> IO[bytes]:
    """Hold the folder until the returned file is closed or this process ends, however it ends."""
    (folder / "jobs").mkdir(parents=True, exist_ok=True)
    stream = (folder / "jobs" / "lock").open("a+b", buffering=0)
    try:
        fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        with stream:
            stream.seek(0)
            holder = stream.read().decode(errors="replace").strip() or "starting now"
        raise InputError(
            f"{folder}: another run is using this folder ({holder}); wait for it or stop it"
        ) from None
    except OSError:
        warning = "this file system has no locks, so take care to start one run at a time"
        print(f"biaslearn: {folder}: {warning}", file=sys.stderr)
    with contextlib.suppress(OSError):
        stream.truncate(0)
        stream.write(f"process {os.getpid()} on {socket.gethostname()}\n".encode())
    return stream


def survey(folder: Path, plan: Plan) -> State:
    """Check every file that the plan would reuse, and name the faulty ones. It changes nothing."""
    provenance.refuse_newer(folder)
    store = Store(folder)
    faults = {step: manifests.faults(folder, step) for step in plan.steps}
    done = {s for s in plan.steps if (folder / manifests.receipt(s)).exists() and not faults[s]}
    faulty = [file for files in faults.values() for file in files]
    pending = set()
    for job in (job for job in plan.jobs.values() if job.name not in done):
        for batch in job.batches:
            if store.path(batch) in faulty or not store.has(batch):
                pending.add(batch.key)
                continue
            try:
                store.load(batch)
            except DamagedFileError:
                faulty.append(store.path(batch))
                pending.add(batch.key)
    for file in faulty:
        state = "is truncated or altered" if file.exists() else "is missing"
        print(f"biaslearn: {file} {state}, and will be made again", file=sys.stderr)

    steps = [job.name for job in plan.jobs.values() if pending & {b.key for b in job.batches}]
    if steps or plan.collect not in done:
        steps.append(plan.collect)
    if steps or plan.report not in done:
        steps.append(plan.report)
    return State(steps, pending, [file for file in faulty if file.parent.name == "batches"])


def prepare(folder: Path, config: Config, plan: Plan) -> State:
    """Call with the lock held: whatever looks busy or half-written is then a dead run's."""
    state = survey(folder, plan)
    for name in ("locks", "incomplete"):
        shutil.rmtree(folder / ".snakemake" / name, ignore_errors=True)
    for place in (folder, folder / "jobs", folder / "batches"):
        for leftover in place.glob(f".*{PARTIAL_SUFFIX}"):
            shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
    for file in state.damaged:
        file.unlink(missing_ok=True)

    # No old number may stand in the folder while its successor is being made, or has failed.
    for stage, step in (("report", plan.report), ("collect", plan.collect)):
        if step in state.steps:
            manifests.set_aside(folder, stage)
    for job in plan.jobs.values():
        path = folder / manifests.receipt(job.name)
        if job.name in state.steps:
            path.unlink(missing_ok=True)
        elif not manifests.is_readable(folder, job.name):
            # Its batches were made by jobs that were cut differently, or that died at the end.
            manifests.write(folder, job.name, map(Store(folder).path, job.batches))

    if not _is_current(folder, config):
        write_json(folder / _CONFIG, {"format_version": FORMAT_VERSION, "config": config})
    return state


def _is_current(folder: Path, config: Config) -> bool:
    with contextlib.suppress(FileNotFoundError, DamagedFileError):
        return digest(running_config(folder)) == digest(config)
    return False


def running_config(folder: Path) -> Config:
    """The config that `prepare` left for the jobs."""
    return read_json(folder / _CONFIG, FORMAT_VERSION)["config"]
