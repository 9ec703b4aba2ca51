"""Estimates a study's wall time on more cores, from the times that its batches.csv records.

    python scripts/estimate_wall_time.py results/reference/paper

It packs the batches into jobs as the workflow does, and plays the jobs out on cores as fast as
those measured. It allows nothing for a queue or for a slow file system.
"""

import argparse
import heapq
from collections.abc import Mapping
from graphlib import TopologicalSorter
from pathlib import Path

from biaslearn.errors import exit_status
from biaslearn.pipeline.jobs import Job, pack
from biaslearn.pipeline.replay import Replay


def wall_seconds(jobs: Mapping[str, Job], seconds: Mapping[str, float], cores: int) -> float:
    """Start each job as soon as a core is free and those that it needs are over."""
    order = TopologicalSorter({name: job.needs for name, job in jobs.items()})
    order.prepare()
    now, ready, running = 0.0, [], []
    while order.is_active():
        ready += order.get_ready()
        while ready and len(running) < cores:
            name = ready.pop(0)
            heapq.heappush(running, (now + seconds[name], name))
        now, name = heapq.heappop(running)
        order.done(name)
    return now


def estimate(args: argparse.Namespace) -> None:
    study = Replay(args.folder, args.data_dir)
    print(f"Minutes, estimated from {len(study.batches)} of {study.n_stored} measured batches\n")
    print("| job_seconds | jobs |", " | ".join(f"{n} cores" for n in args.cores), "|")
    print("|---" * (2 + len(args.cores)) + "|")
    for job_seconds in args.job_seconds:
        jobs = pack(study.batches, job_seconds)
        seconds = {
            name: args.start + sum(map(study.cpu_seconds, job.batches))
            for name, job in jobs.items()
        }
        times = [wall_seconds(jobs, seconds, cores) + args.finish for cores in args.cores]
        print(f"| {job_seconds:g} | {len(jobs)} |", " | ".join(f"{t / 60:.1f}" for t in times), "|")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--data-dir", type=Path)
    parser.add_argument("--cores", type=int, nargs="+", default=[2, 16, 64, 256])
    parser.add_argument("--job-seconds", type=float, nargs="+", default=[60, 30, 10, 3])
    parser.add_argument("--start", type=float, default=7, help="seconds for a job to start")
    parser.add_argument("--finish", type=float, default=25, help="seconds to collect and report")
    raise SystemExit(exit_status(lambda: estimate(parser.parse_args())))
