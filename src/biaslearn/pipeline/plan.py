"""A run's plan: its batches and its jobs. It is made once, and stored for the jobs to read."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from biaslearn.digests import digest
from biaslearn.files import read_json, write_text
from biaslearn.outputs import STATE
from biaslearn.pipeline import fingerprint, index, libraries, provenance
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.config import without_placement
from biaslearn.pipeline.jobs import Job
from biaslearn.pipeline.kinds import Config, Kind, Step

FORMAT_VERSION = 1
FILE = f"{STATE}/plan.json"
# At least twice the peaks in the paper's study. A cluster job also holds two Snakemakes.
_TRAIN_MB, _REPORT_MB = 1500, 1000
# Starting and compiling, and room for a slower processor than the one behind `Batch.seconds`.
_FIXED_MINUTES, _SLOWER = 5, 4


@dataclass(frozen=True)
class Plan:
    """Batches by key, and jobs by name, each after those that it needs.

    Attributes:
        data_mb: the memory that a job needs beyond the libraries.
        sources: the files behind the batches' keys, so that a job notices an edit.
        environment: variables that make a job train as planned.
        all_sources: `sources`, and the files behind the later steps.
        versions: of the numerical libraries, so that a job notices an upgrade.
        deadline: the time, as of `time.time`, at which optional stages end.
    """

    config: Config
    batches: dict[str, Batch]
    jobs: dict[str, Job]
    data_mb: int
    sources: fingerprint.Snapshot
    environment: dict[str, str]
    all_sources: fingerprint.Snapshot = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    deadline: float | None = None

    def memory_mb(self, job: Job, attempt: int) -> int:
        """What the job asks a cluster for. Like `minutes`, it doubles with each retry."""
        base = _TRAIN_MB if job.rule == "train" else _REPORT_MB
        return (base + self.data_mb) * 2 ** (attempt - 1)

    def minutes(self, job: Job, attempt: int) -> int:
        # A forced job computes its stored batches too.
        seconds = sum(self.batches[key].seconds for key in job.keys) or 0.01 * len(self.batches)
        return math.ceil(_FIXED_MINUTES + _SLOWER * seconds / 60) * 2 ** (attempt - 1)

    def save(self, folder: Path) -> None:
        batches = [
            {
                "settings": _with_tuples_marked(batch.settings),
                **{
                    key: getattr(batch, key)
                    for key in ("method", "train_size", "source", "seconds", "stage")
                },
                "needs": [need.key for need in batch.needs],
            }
            for batch in self.batches.values()
        ]
        jobs = [asdict(job) for job in self.jobs.values()]
        content = {"format_version": FORMAT_VERSION, **vars(self), "batches": batches, "jobs": jobs}
        write_text(folder / FILE, json.dumps(content))

    @classmethod
    def load(cls, folder: Path) -> "Plan":
        content = read_json(folder / FILE, FORMAT_VERSION, object_hook=_tuple_if_marked)
        batches: dict[str, Batch] = {}
        for fields in content["batches"]:
            batch = Batch(**fields | {"needs": tuple(batches[key] for key in fields["needs"])})
            batches[batch.key] = batch
        jobs = {fields["name"]: Job(**fields) for fields in content["jobs"]}
        del content["format_version"]
        content.update(batches=batches, jobs=jobs)
        return cls(**content)


def _with_tuples_marked(value: Any) -> Any:
    """JSON has only lists, and a plug-in may rely on a tuple among its settings."""
    if isinstance(value, Mapping):
        return {key: _with_tuples_marked(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        items = [_with_tuples_marked(part) for part in value]
        return {"()": items} if isinstance(value, tuple) else items
    return value


def _tuple_if_marked(value: dict[str, Any]) -> Any:
    return tuple(value["()"]) if "()" in value else value


def make_plan(kind: Kind, config: Config, batches: list[Batch], training: list[Job]) -> Plan:
    """Add the jobs that follow `training`."""
    sources = fingerprint.snapshot()  # Before the report's files join them.
    score, *report = kind.steps_for(config)
    scores = [*score.files, index.FILE, provenance.FILE]
    runs = [file for job in training for file in job.outputs]
    digests = {step.rule: step_digest(kind, step, config, batches) for step in kind.steps}
    jobs = [*training, Job(score.rule, score.rule, digests[score.rule], runs, scores)]
    # A published study may lack the large files, so the report reads none.
    published = [file for file in scores if file.endswith((".csv", ".json"))]
    jobs += [
        Job(step.rule, step.rule, digests[step.rule], [*published, *step.reads], list(step.files))
        for step in report
    ]
    return Plan(
        config=config,
        batches={batch.key: batch for batch in batches},
        jobs={job.name: job for job in jobs},
        data_mb=kind.memory_mb(config),
        sources=sources,
        environment=kind.runtime.job_environment(),
        all_sources=fingerprint.snapshot(),
        versions=libraries.snapshot(),
    )


def step_digest(kind: Kind, step: Step, config: Config, batches: list[Batch]) -> str:
    keys = sorted(batch.key for batch in batches)
    return digest(without_placement(config), keys, kind.source_of(step))


def last_config(folder: Path) -> Config:
    """The config of the latest run in `folder`, with the places of its data."""
    # Release 0.1.0 kept it in a file of its own.
    path = folder / FILE if (folder / FILE).exists() else folder / "jobs" / "config.json"
    return read_json(path, FORMAT_VERSION)["config"]
