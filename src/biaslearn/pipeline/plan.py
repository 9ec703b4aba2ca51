"""A study's steps: its batches packed into jobs, then collecting and reporting.

Each step is named by a digest of all that it depends on, and is done when a receipt of that name
exists. Snakemake thus needs no timestamps, and a moved or copied folder stays done.
"""

from dataclasses import dataclass
from functools import cached_property

from biaslearn.digests import digest
from biaslearn.pipeline import fingerprint
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.config import without_placement
from biaslearn.pipeline.jobs import Job, pack
from biaslearn.pipeline.kinds import Config, kind_of


@dataclass(frozen=True)
class Plan:
    config: Config
    batches: list[Batch]
    jobs: dict[str, Job]

    # These two read the source of the whole report, which a training job has no need of.
    @cached_property
    def collect(self) -> str:
        keys = sorted(batch.key for batch in self.batches)
        source = fingerprint.of(*kind_of(self.config).COLLECT_SOURCE)
        return f"collect-{digest(without_placement(self.config), keys, source)}"

    @cached_property
    def report(self) -> str:
        source = fingerprint.of(*kind_of(self.config).REPORT_SOURCE)
        return f"report-{digest(self.collect, source)}"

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
    batches = kind_of(config).plan(config)
    return Plan(config, batches, pack(batches, config["job_seconds"], config["min_job_seconds"]))
