"""Finds what a study's folder still needs. It changes nothing.

Snakemake's own notes lie in the working folder, and go by timestamps. A study's folder may be
moved, copied or run from elsewhere, so its manifests decide which results are current.
"""

import contextlib
import time
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from biaslearn.digests import digest
from biaslearn.errors import DamagedFileError, InputError, say
from biaslearn.files import checksum, read_json
from biaslearn.outputs import is_as_written, manifest_path, read_manifests, state_folder
from biaslearn.pipeline import clock, fingerprint, index, provenance
from biaslearn.pipeline.batches import without_kernel
from biaslearn.pipeline.config import MAX_NESTING, merged, without_placement
from biaslearn.pipeline.jobs import Job, job_seconds, pack
from biaslearn.pipeline.kinds import Config, Kind
from biaslearn.pipeline.plan import Plan, make_plan
from biaslearn.pipeline.store import Store


@dataclass(frozen=True)
class Scan:
    """A plan for this folder. `stored` and `damaged` are keys of the plan's batches.

    Attributes:
        start, finish: as in `Overhead`.
    """

    folder: Path
    plan: Plan
    manifests: dict[str, dict[str, Any]]
    stored: set[str]
    damaged: set[str]
    cores: int
    start: float
    finish: float

    def forecast(self, jobs: Collection[float]) -> float:
        """The wall seconds from now to the report, given the cost of each training job."""
        lengths = [self.start + seconds for seconds in jobs]
        training = max(*lengths, sum(lengths) / self.cores)
        return clock.slowness() * (training + self.finish)

    def stale(self, whole: bool = True) -> set[str]:
        """The jobs whose files are missing or cannot be trusted.

        If only reports are wanted, and not the `whole` study, missing batches are not trained
        again as long as the scores are current.
        """
        jobs = list(self.plan.jobs.values())
        if not whole and self._scores_are_current():
            runs = [job for job in jobs if job.keys and (self.folder / job.outputs[0]).exists()]
            report = [job for job in jobs if job.rule not in ("train", "score")]
            return {job.name for job in runs if not self._is_current(job)} | with_dependents(
                report, {job.name for job in report if not self._is_current(job)}
            )
        stale = {j.name for j in jobs if not (self._is_current(j) and self.stored >= set(j.keys))}
        return with_dependents(jobs, stale)

    def _is_current(self, job: Job, optional: Collection[str] = ()) -> bool:
        manifest = self.manifests.get(job.name)
        if manifest is None and manifest_path(self.folder, job.name).exists():
            say(f"{manifest_path(self.folder, job.name)} is damaged, and will be made again")
        if manifest is None or manifest.get("digest") != job.digest:
            return False
        for name in manifest["files"]:
            if not (self.folder / name).exists():
                if name not in optional:
                    return False
            elif not is_as_written(self.folder, name, [manifest]):
                say(f"{self.folder / name} is truncated or altered, and will be made again")
                return False
        inputs = [{"files": manifest.get("inputs", {})}]
        return all(is_as_written(self.folder, name, inputs) for name in inputs[0]["files"])

    def _scores_are_current(self) -> bool:
        score, read = self.plan.jobs["score"], self.plan.jobs["page"].inputs
        if score.name in self.manifests:
            return self._is_current(score, optional=set(score.outputs) - set(read))
        # A published study, or one from commit ed7b112, has no manifests.
        with contextlib.suppress(FileNotFoundError, InputError):
            then = read_json(self.folder / provenance.FILE, provenance.FORMAT_VERSION).get("config")
            now = without_placement(self.plan.config)
            return (
                isinstance(then, dict)
                # Keys that are newer than the study do not count, unless they change a batch.
                and digest(merged(now, then, MAX_NESTING)) == digest(now)
                and index.read(self.folder).keys()
                == {batch.settings_digest for batch in self.plan.batches.values()}
                and all((self.folder / name).exists() for name in read)
                and not provenance.altered(self.folder)
            )
        return False

    def count_superseded(self, pending: Collection[str]) -> int:
        """How many of these batches are stored under the key of another source or kernel."""
        store, found = Store(self.folder), set()
        for key in store.keys() - self.plan.batches.keys():
            with contextlib.suppress(InputError):
                found.add(digest(without_kernel(store.read(key)[1].get("settings"))))
        batches = (self.plan.batches[key] for key in pending if found)
        return sum(digest(without_kernel(batch.settings)) in found for batch in batches)


def with_dependents(jobs: Collection[Job], names: Collection[str]) -> set[str]:
    """These jobs, and all that read their files. `jobs` is in the plan's order."""
    found = set()
    files: set[str] = set()
    for job in jobs:
        if job.name in names or not files.isdisjoint(job.inputs):
            found.add(job.name)
            files.update(job.outputs)
    return found


def scan(
    kind: Kind,
    config: Config,
    folder: Path,
    cores: int,
    on_cluster: bool = False,
    started: float | None = None,
) -> Scan:
    """Plan the study, check every stored batch that it would reuse, and cut the rest into jobs.

    A limit of `minutes` counts from `started`, or else from now.
    """
    started, config = started or time.time(), kind.within_time(config, cores)
    state_folder(folder)
    provenance.refuse_newer(folder)
    fingerprint.forget()
    batches, store, manifests = kind.plan(config), Store(folder), read_manifests(folder)
    finished = {name: m["batches"] for name, m in manifests.items() if "batches" in m}
    checksums = {key: value for listed in finished.values() for key, value in listed.items()}
    present = store.keys() & {batch.key for batch in batches}
    damaged = {key for key in present if not is_sound(store, key, checksums.get(key))}
    for key in sorted(damaged):
        say(f"{store.path(key)} is truncated or altered, and will be made again")

    stored = present - damaged
    left = sum(batch.seconds for batch in batches if batch.key not in stored)
    start, finish = kind.overhead(config)
    training = pack(batches, job_seconds(config, left, cores, on_cluster, start), stored, finished)
    plan = make_plan(kind, config, batches, training)
    if minutes := config.get("minutes"):
        plan = replace(plan, deadline=started + 60 * minutes - clock.slowness() * finish)
    return Scan(folder, plan, manifests, stored, damaged, cores, start, finish)


def is_sound(store: Store, key: str, expected: str | None = None) -> bool:
    """Whether a batch has the expected checksum, or failing one, whether it can be read."""
    if expected and checksum(store.path(key)) == expected:
        return True
    try:
        store.read(key)
    except DamagedFileError:
        return False
    return expected is None
