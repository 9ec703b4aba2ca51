"""What the benchmarks of training share."""

import os
import resource
import sys

from biaslearn.training import runtime


def use_one_core() -> None:
    """Pin this process, and those that it starts, to one core, one thread and no compiled cache."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    runtime.use_one_thread()
    os.environ["JAX_ENABLE_COMPILATION_CACHE"] = "false"


def peak_memory_mb() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)
