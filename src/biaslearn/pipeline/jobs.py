"""Packs batches into jobs. The packing decides how long a study takes, and never its results."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter

from biaslearn.digests import digest
from biaslearn.pipeline.batches import Batch


@dataclass(frozen=True)
class Job:
    name: str
    batches: list[Batch]
    needs: list[str]

    @property
    def seconds(self) -> float:
        return sum(batch.seconds for batch in self.batches)


def pack(batches: Sequence[Batch], job_seconds: float, min_seconds: float = 0) -> dict[str, Job]:
    """Cut each label's batches into jobs of about `job_seconds`, then join those that are short."""
    distinct: dict[str, Batch] = {}
    for batch in batches:
        distinct.setdefault(batch.key, batch)
    by_label = defaultdict(list)
    for batch in distinct.values():
        by_label[batch.job].append(batch)
    jobs = _named([part for members in by_label.values() for part in _cut(members, job_seconds)])

    place = {key: index for index, key in enumerate(distinct)}
    while len(jobs) > 1 and (short := min(jobs.values(), key=_length)).seconds < min_seconds:
        depth = _depths(jobs)
        del jobs[short.name]
        # No third job can lie between two that are at most one deep apart, so no cycle arises.
        other = min(
            jobs.values(), key=lambda j: (abs(depth[j.name] - depth[short.name]), j.seconds)
        )
        del jobs[other.name]
        joined = sorted(short.batches + other.batches, key=lambda batch: place[batch.key])
        jobs = _named([*(job.batches for job in jobs.values()), joined])
    return jobs


def _length(job: Job) -> float:
    return job.seconds


def _cut(batches: list[Batch], job_seconds: float) -> Iterator[list[Batch]]:
    """Even, consecutive parts."""
    total = sum(batch.seconds for batch in batches) or 1.0
    count, done, parts = max(1, round(min(total / job_seconds, 1e9))), 0.0, defaultdict(list)
    for batch in batches:
        parts[min(count - 1, math.floor((done + batch.seconds / 2) / total * count))].append(batch)
        done += batch.seconds
    yield from parts.values()


def _named(parts: Sequence[list[Batch]]) -> dict[str, Job]:
    named = {}
    for part in parts:
        label = part[0].job if len({batch.job for batch in part}) == 1 else "mixed"
        named[f"{label}-{digest(sorted(batch.key for batch in part))[:12]}"] = part
    owner = {batch.key: name for name, part in named.items() for batch in part}
    return {
        name: Job(name, part, sorted({owner[n.key] for b in part for n in b.needs} - {name}))
        for name, part in named.items()
    }


def _depths(jobs: Mapping[str, Job]) -> dict[str, int]:
    """The length of the longest chain of jobs that each one waits for."""
    depth: dict[str, int] = {}
    for name in TopologicalSorter({job.name: job.needs for job in jobs.values()}).static_order():
        depth[name] = max((depth[need] + 1 for need in jobs[name].needs), default=0)
    return depth
