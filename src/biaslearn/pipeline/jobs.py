"""Cuts batches into training jobs. The cut decides how long a study takes, and never its scores."""

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from biaslearn.digests import digest
from biaslearn.pipeline.batches import Batch
from biaslearn.pipeline.kinds import Config

TRAIN_NAME = "train-{method}-{train_size}-{part}"
TRAIN_OUTPUT = "runs/{method}/size-{train_size}.part-{part}.parquet"
LOG, BENCHMARK = "logs/{}.log", "benchmarks/{}.tsv"
# Few jobs waste little on starting; several for each core even out the finish.
_JOBS_PER_CORE = 3
# A study with less work than this in each round of jobs gets fewer rounds.
_MIN_ROUND_SECONDS = 60
_MAX_SECONDS = 600
# A job lasts several times as long as its start, and a place in a cluster's queue takes longer.
_MIN_STARTS, _MIN_CLUSTER_SECONDS = 6, 30


@dataclass(frozen=True)
class Job:
    """One of Snakemake's jobs. Its files are named within the study's folder.

    Attributes:
        digest: of all that its outputs depend on.
        keys: the batches of a training job.
        seconds: the rough cost of those that are not yet stored.
    """

    name: str
    rule: str
    digest: str
    inputs: list[str]
    outputs: list[str]
    keys: list[str] = field(default_factory=list)
    seconds: float = 0.0


def job_seconds(
    config: Config, total: float, cores: int, on_cluster: bool, start: float = 1.0
) -> float:
    """The length to aim at, where `total` seconds of work are left for so many cores."""
    asked, shortest = config["job_seconds"], config["min_job_seconds"]
    if shortest is None:
        shortest = _MIN_CLUSTER_SECONDS if on_cluster else 0
    if config.get("minutes"):
        # All jobs must run at once, to go through the stages together.
        return max(total / cores, start, shortest)
    rounds = min(max(round(total / _MIN_ROUND_SECONDS), 1), _JOBS_PER_CORE)
    fitted = min(max(total / rounds / cores, _MIN_STARTS * start), _MAX_SECONDS)
    return max(asked or fitted, shortest)


def pack(
    batches: Sequence[Batch],
    seconds: float,
    stored: Collection[str] = (),
    finished: Mapping[str, Collection[str]] | None = None,
) -> list[Job]:
    """Cut each method and training size into jobs of about `seconds`, each after those it needs.

    A job in `finished`, by name, keeps its batches while all are still planned. So a finished
    study is finished for any number of cores, and a new candidate goes into a new job.
    """
    groups = defaultdict(list)
    for batch in batches:
        groups[batch.method, batch.train_size].append(batch)
    jobs = []
    output_of: dict[str, str] = {}
    for (method, size), group in sorted(groups.items(), key=lambda item: _depth(item[1])):
        prefix = TRAIN_NAME.format(method=method, train_size=size, part="")
        rest, parts = {batch.key: batch for batch in group}, {}
        for name, keys in (finished or {}).items():
            if name.removeprefix(prefix).isdecimal() and keys and rest.keys() >= set(keys):
                parts[name.removeprefix(prefix)] = [rest.pop(key) for key in keys]
        numbers = (number for number in map(str, itertools.count(1)) if number not in parts)
        parts |= dict(zip(numbers, _cut(list(rest.values()), seconds, stored), strict=False))
        for number, part in parts.items():
            output = TRAIN_OUTPUT.format(method=method, train_size=size, part=number)
            keys = [batch.key for batch in part]
            output_of |= dict.fromkeys(keys, output)
            jobs.append(
                Job(
                    name=prefix + number,
                    rule="train",
                    digest=digest(sorted(keys)),
                    inputs=sorted({output_of[need.key] for batch in part for need in batch.needs}),
                    outputs=[output],
                    keys=keys,
                    seconds=sum(batch.seconds for batch in part if batch.key not in stored),
                )
            )
    return jobs


def _depth(batches: Collection[Batch]) -> int:
    needs = {need for batch in batches for need in batch.needs}
    return 1 + _depth(needs) if needs else 0


def _cut(batches: list[Batch], seconds: float, stored: Collection[str]) -> Iterator[list[Batch]]:
    """Even parts. They are consecutive, since neighbours share their compiled code.

    Batches in stages are dealt out instead, so that each part has its share of each stage.
    """
    costs = [0 if batch.key in stored else batch.seconds for batch in batches]
    total = sum(costs)
    count = max(1, round(min(total / seconds, 1e9))) if total else 1
    parts, done, loads = defaultdict(list), 0.0, [0.0] * min(count, len(batches))
    in_stages = any(batch.stage for batch in batches)
    for batch, cost in zip(batches, costs, strict=True):
        if in_stages:
            part = loads.index(min(loads))
            loads[part] += cost
        else:
            part = min(count - 1, math.floor((done + cost / 2) / (total or 1) * count))
        parts[part].append(batch)
        done += cost
    yield from parts.values()


def priorities(jobs: Sequence[Job]) -> dict[str, float]:
    """For each job, the seconds of the longest chain that it starts. The longest go first."""
    waiting: dict[str, float] = defaultdict(float)
    found = {}
    for job in reversed(jobs):
        found[job.name] = job.seconds + max(waiting[file] for file in job.outputs)
        for file in job.inputs:
            waiting[file] = max(waiting[file], found[job.name])
    return found
