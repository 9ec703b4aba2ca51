"""Makes a study's folder ready for a run: takes it, and clears what a broken run left behind."""

import fcntl
import os
import shutil
import socket
import sys
from pathlib import Path
from typing import IO

from biaslearn.errors import InputError
from biaslearn.files import PARTIAL_SUFFIX, read_json, write_json
from biaslearn.study import provenance, receipts
from biaslearn.study.kinds import Config
from biaslearn.study.plan import Plan

FORMAT_VERSION = 1
_CONFIG = "jobs/config.json"


def lock(folder: Path) -> IO[str]:
    """Hold the folder until the returned file is closed or this process ends, however it ends."""
    (folder / "jobs").mkdir(parents=True, exist_ok=True)
    stream = (folder / "jobs" / "lock").open("a+")
    try:
        fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        with stream:
            stream.seek(0)
            holder = stream.read().strip() or "starting now"
        raise InputError(
            f"{folder}: another run is using this folder ({holder}); wait for it or stop it"
        ) from None
    stream.truncate(0)
    print(f"process {os.getpid()} on {socket.gethostname()}", file=stream, flush=True)
    return stream


def prepare(folder: Path, config: Config, plan: Plan) -> None:
    """Call with the lock held: whatever looks busy or half-written is then a dead run's."""
    provenance.refuse_newer(folder)
    for name in ("locks", "incomplete"):
        shutil.rmtree(folder / ".snakemake" / name, ignore_errors=True)
    for place in (folder, folder / "jobs", folder / "batches"):
        for leftover in place.glob(f".*{PARTIAL_SUFFIX}"):
            shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()

    faults = report_faults(folder, plan)
    for step in faults.keys() & plan.jobs.keys():
        for file in faults[step]:
            file.unlink(missing_ok=True)
    redo = set(faults)
    if redo - {plan.report}:
        redo |= {plan.collect, plan.report}
    for step in redo:
        (folder / receipts.receipt(step)).unlink(missing_ok=True)

    write_json(folder / _CONFIG, {"format_version": FORMAT_VERSION, "config": config})


def report_faults(folder: Path, plan: Plan) -> dict[str, list[Path]]:
    faults = {step: files for step in plan.steps if (files := receipts.faults(folder, step))}
    for files in faults.values():
        for file in files:
            state = "is truncated or altered" if file.exists() else "is missing"
            print(f"biaslearn: {file} {state}, and will be made again", file=sys.stderr)
    return faults


def running_config(folder: Path) -> Config:
    """The config that `prepare` left for the jobs."""
    return read_json(folder / _CONFIG, FORMAT_VERSION)["config"]
