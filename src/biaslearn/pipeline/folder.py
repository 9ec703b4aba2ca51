"""Makes a study's folder ready for a run: takes it, and clears the way for the jobs."""

import contextlib
import os
import shutil
import socket
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from biaslearn import outputs
from biaslearn.errors import InputError, say
from biaslearn.files import PARTIAL_SUFFIX, replacing, write_text
from biaslearn.pipeline import failures
from biaslearn.pipeline.jobs import BENCHMARK, LOG
from biaslearn.pipeline.scan import Scan
from biaslearn.pipeline.store import Store

OUTDATED = f"{outputs.STATE}/outdated"


def lock(folder: Path, name: str = "run") -> BaseFileLock:
    """Hold the folder until the lock is released or this process ends, however it ends."""
    state = outputs.state_folder(folder)
    state.mkdir(parents=True, exist_ok=True)
    held, holder = FileLock(state / f"{name}.lock", timeout=0), state / f"{name}.holder"
    try:
        held.acquire()
    except Timeout:
        who = holder.read_text(errors="replace") if holder.exists() else "starting now"
        raise InputError(
            f"{folder}: another run is using this folder ({who}); wait for it or stop it"
        ) from None
    except PermissionError:
        raise
    except (OSError, NotImplementedError):
        say(f"{folder}: this file system has no locks, so take care to start one run at a time")
    with contextlib.suppress(OSError):
        write_text(holder, f"process {os.getpid()} on {socket.gethostname()}")
    return held


def prepare(scan: Scan, running: Collection[str], stale: Collection[str]) -> None:
    """Clear the way for the `running` jobs, and store the plan. The caller holds the lock.

    Snakemake deletes a job's files before it starts the job, so those files are moved aside first.
    So are the results of `stale` jobs, so that no old number is left beside new ones.
    """
    folder, jobs, store = scan.folder, scan.plan.jobs, Store(scan.folder)
    for name in ("batches", "benchmarks", "logs", "runs"):
        (folder / name).mkdir(exist_ok=True)
    for leftover in (folder / outputs.STATE).glob(f"*{PARTIAL_SUFFIX}"):
        shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
    for leftover in folder.glob(f"batches/.{'[0-9a-f]' * 20}.npz.*{PARTIAL_SUFFIX}"):
        leftover.unlink()
    # These are damaged, or the user has forced their job.
    for key in scan.damaged | ({key for name in running for key in jobs[name].keys} - scan.stored):
        store.path(key).unlink(missing_ok=True)
    failures.forget(folder)

    if "score" in running:
        outputs.back_up(folder, _released_results(folder), "the results of biaslearn 0.1.0")
    dropped = [
        name
        for name, manifest in scan.manifests.items()
        if name in running or name in stale or ("digest" in manifest and name not in jobs)
    ]
    in_the_way = _files_at(folder, (file for name in running for file in jobs[name].outputs))
    listed = {file for name in dropped for file in scan.manifests[name]["files"]}
    ours = {
        name
        for name in in_the_way | listed
        if outputs.is_as_written(folder, name, scan.manifests.values())
        and (name in in_the_way or outputs.lies_in(folder, name))
    }
    for name in ours:
        _set_aside(folder, name)
    for name in dropped:
        outputs.manifest_path(folder, name).unlink(missing_ok=True)

    # Snakemake writes these, so they are ours by name and not by checksum.
    logs = {pattern.format(name) for name in running for pattern in (LOG, BENCHMARK)}
    known = scan.manifests.get("logs", {}).get("files", {})
    outputs.back_up(folder, (in_the_way - ours) | _files_at(folder, logs - known.keys()))
    outputs.write_manifest(folder, "logs", known | dict.fromkeys(sorted(logs), ""))
    scan.plan.save(folder)


def _files_at(folder: Path, names: Iterable[str]) -> set[str]:
    """The files and links that have these names, or lie in folders that have them."""
    found = set()
    for path in (folder / name for name in names):
        inner = path.rglob("*") if path.is_dir() and not path.is_symlink() else [path]
        found |= {p for p in inner if p.is_symlink() or (p.exists() and not p.is_dir())}
    return {path.relative_to(folder).as_posix() for path in found}


def _set_aside(folder: Path, name: str) -> None:
    if name.startswith("runs/"):
        (folder / name).unlink()  # The batches give it again.
        return
    with replacing(folder / OUTDATED / name) as scratch:
        shutil.move(folder / name, scratch)


def _released_results(folder: Path) -> set[str]:
    """The results that release 0.1.0 left, by its manifests in jobs/."""
    paths = [*folder.glob("jobs/collect-*.json"), *folder.glob("jobs/report-*.json")]
    manifests: list[dict[str, Any]] = []
    for path in paths:
        with contextlib.suppress(InputError):
            manifests += filter(None, [outputs.read_manifest(path)])
    current = outputs.read_manifests(folder).values()
    return {
        name
        for manifest in manifests
        for name in manifest["files"]
        if outputs.lies_in(folder, name)
        and outputs.is_as_written(folder, name, [manifest])
        and not outputs.is_as_written(folder, name, current)
    }
