"""A study's steps: its batches packed into jobs, then collecting and reporting.

Each step is named by a digest of all that it depends on, and is done when a receipt of that name
exists. Snakemake thus needs no timestamps, and a moved or copied folder stays done.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from biaslearn.study import fingerprint
from biaslearn.study.batches import Batch, digest
from biaslearn.study.config import without_placement
from biaslearn.study.kinds import Config, kind_of


@dataclass(frozen=True)
class Job:
    name: str
    batches: list[Batch]
    needs: list[str]

    @property
    def seconds(self) -> float:
        return sum(batch.seconds for batch in self.batches)


@dataclass(frozen=True)
class Plan:
    batches: list[Batch]
    jobs: dict[str, Job]
    collect: str
    report: str

    @property
    def steps(self) -> list[str]:
        return [*self.jobs, self.collect, self.report]

    @cached_property
    def distinct(self) -> list[Batch]:
        return [batch for job in self.jobs.values() for batch in job.batches]

    def needs(self, step: str) -> list[str]:
        if step in self.jobs:
            return self.jobs[step].needs
        # A step that this plan lacks needs nothing here; its job will say that the plan changed.
        return {self.collect: list(self.jobs), self.report: [self.collect]}.get(step, [])


def make_plan(config: Config) -> Plan:
    kind = kind_of(config)
    batches = kind.plan(config)
    keys = sorted(batch.key for batch in batches)
    collect = digest(without_placement(config), keys, fingerprint.of(*kind.COLLECT_SOURCE))
    report = digest(collect, fingerprint.of(*kind.REPORT_SOURCE))
    jobs = _pack(batches, config["job_seconds"])
    return Plan(batches, jobs, f"collect-{collect}", f"report-{report}")


def _pack(batches: list[Batch], job_seconds: float) -> dict[str, Job]:
    """Cut the batches of each label into even, consecutive parts of about `job_seconds`."""
    seen, by_label = set(), defaultdict(list)
    for batch in batches:
        if batch.key not in seen:
            seen.add(batch.key)
            by_label[batch.job].append(batch)

    parts = {}
    for label, members in by_label.items():
        total = sum(batch.seconds for batch in members) or 1.0
        count, done, cut = max(1, round(total / job_seconds)), 0.0, defaultdict(list)
        for batch in members:
            cut[min(count - 1, math.floor((done + batch.seconds / 2) / total * count))].append(
                batch
            )
            done += batch.seconds
        for part in cut.values():
            parts[f"{label}-{digest(sorted(batch.key for batch in part))[:12]}"] = part

    owner = {batch.key: name for name, part in parts.items() for batch in part}
    return {
        name: Job(name, part, sorted({owner[n.key] for b in part for n in b.needs} - {name}))
        for name, part in parts.items()
    }
