"""What the benchmarks of training share."""

import os
import resource
import sys
import time

from biaslearn.training import runtime


def available_cores() -> list[int]:
    if hasattr(os, "sched_getaffinity"):
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def use_one_core(core: int | None = None) -> None:
    """Pin this process, and those that it starts, to one core, one thread and no compiled cache."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {available_cores()[-1] if core is None else core})
    runtime.use_one_thread()
    os.environ["JAX_ENABLE_COMPILATION_CACHE"] = "false"


def cpu_seconds() -> float:
    """Of this process and of its finished children, such as a compiler."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def peak_memory_mb() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)
