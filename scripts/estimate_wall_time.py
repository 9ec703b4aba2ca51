"""Estimates a study's wall time on more cores, from the times that its batches.csv records.

    python scripts/estimate_wall_time.py results/reference/paper

It cuts the batches into jobs as the workflow does, and plays the measured times through the graph
of jobs in Snakemake's order. It allows nothing for a queue or for a slow file system.
"""

import argparse
import heapq
from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from pathlib import Path

from biaslearn.errors import exit_status
from biaslearn.pipeline.jobs import Job, job_seconds, pack, priorities
from biaslearn.pipeline.replay import Replay
from biaslearn.studies.kinds import KINDS


def wall_seconds(jobs: Sequence[Job], seconds: Mapping[str, float], cores: int) -> float:
    """Whenever a core is free, start the job of highest priority among those that are ready."""
    maker, priority = {job.outputs[0]: job.name for job in jobs}, priorities(jobs)
    order = TopologicalSorter({job.name: [maker[file] for file in job.inputs] for job in jobs})
    order.prepare()
    now, ready, running = 0.0, [], []
    while order.is_active():
        ready = sorted([*ready, *order.get_ready()], key=priority.get)
        while ready and len(running) < cores:
            name = ready.pop()
            heapq.heappush(running, (now + seconds[name], name))
        now, name = heapq.heappop(running)
        order.done(name)
    return now


def estimate(args: argparse.Namespace) -> None:
    study = Replay(KINDS, args.folder, args.data_dir)
    measured = {batch.key: study.cpu_seconds(batch) for batch in study.batches}
    planned = sum(batch.seconds for batch in study.batches)
    print(f"From {len(measured)} of {study.n_stored} batches, {sum(measured.values()):.0f} CPU s\n")
    print("| cores | jobs | training (s) | cores busy | of which starting |")
    print("|---:" * 5 + "|")
    for cores in args.cores:
        config = {"job_seconds": args.job_seconds, "min_job_seconds": None}
        jobs = pack(study.batches, job_seconds(config, planned, cores, args.cluster))
        seconds = {job.name: args.start + sum(map(measured.get, job.keys)) for job in jobs}
        wall, busy = wall_seconds(jobs, seconds, cores), sum(seconds.values())
        shares = f"{busy / cores / wall:.0%} | {args.start * len(jobs) / busy:.0%}"
        print(f"| {cores} | {len(jobs)} | {wall:.0f} | {shares} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--data-dir", type=Path)
    parser.add_argument("--cores", type=int, nargs="+", default=[2, 16, 64, 256])
    parser.add_argument("--job-seconds", type=float, help="default: it follows the cores")
    parser.add_argument("--cluster", action="store_true", help="cut the jobs as for a cluster")
    parser.add_argument("--start", type=float, default=3, help="seconds for a job to start")
    raise SystemExit(exit_status(lambda: estimate(parser.parse_args())))
