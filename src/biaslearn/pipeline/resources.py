"""The memory and time that a step asks a cluster for. Both double with each retry."""

import math

from biaslearn.pipeline.kinds import Config, kind_of
from biaslearn.pipeline.plan import Plan

# At least twice the peaks in the paper's study (docs/cluster.md). A cluster job also holds two
# Snakemake processes.
_TRAIN_MB, _FINISH_MB = 1500, 1000
# Starting and compiling, and room for a slower processor than the one behind `Batch.seconds`.
_FIXED_MINUTES, _SLOWER = 5, 4


def memory_mb(config: Config, plan: Plan, step: str, attempt: int) -> int:
    for_data = getattr(kind_of(config), "memory_mb", lambda config: 0)(config)
    base = _TRAIN_MB if step in plan.jobs else _FINISH_MB
    return math.ceil(base + for_data) * 2 ** (attempt - 1)


def minutes(plan: Plan, step: str, attempt: int) -> int:
    seconds = plan.jobs[step].seconds if step in plan.jobs else 0.01 * len(plan.batches)
    return math.ceil(_FIXED_MINUTES + _SLOWER * seconds / 60) * 2 ** (attempt - 1)
