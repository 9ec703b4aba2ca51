"""Which kernel will train, settled without importing JAX so that it can be part of a plan."""

import os
from dataclasses import replace
from importlib import import_module

from biaslearn.errors import InputError
from biaslearn.training.runs import Schedule

_WIDTHS = {"fused": 4, "jax": 8}


def instruction_set() -> str | None:
    """The instruction set that the fused kernel uses here, or None if it is not built."""
    try:
        return import_module("biaslearn.training._kernel").instruction_set()
    except ImportError:
        return None


def _wants_accelerator() -> bool:
    return os.environ.get("JAX_PLATFORMS", "cpu").split(",")[0] not in ("", "cpu")


def settle(schedule: Schedule) -> Schedule:
    """Replace the automatic kernel and batch width by those that this machine will use."""
    kernel = schedule.kernel
    if kernel == "auto":
        kernel = "fused" if instruction_set() and not _wants_accelerator() else "jax"
    elif kernel == "fused" and not instruction_set():
        raise InputError(
            "training.kernel: the fused kernel is not built; install a C++ compiler and "
            "reinstall biaslearn, or set the kernel to auto or jax"
        )
    return replace(schedule, kernel=kernel, batch_width=schedule.batch_width or _WIDTHS[kernel])
