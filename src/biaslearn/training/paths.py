"""Which kernel will train, settled without importing JAX so that it can be part of a plan."""

import os
from collections.abc import Mapping
from dataclasses import asdict, replace
from importlib import import_module
from typing import Any

from biaslearn.errors import InputError
from biaslearn.training.runs import Schedule

# Wider batches fall out of a CPU's cache; a GPU wants every run of a batch at once.
_CPU_WIDTH, _GPU_WIDTH = 8, 256
_device = {"memory_mb": 0}


def instruction_set() -> str | None:
    """The instruction set that the fused kernel uses here, or None if it is not built."""
    try:
        return import_module("biaslearn.training._kernel").instruction_set()
    except ImportError:
        return None


def kernel_source() -> int:
    """A digest of the source that the fused kernel was built from."""
    return import_module("biaslearn.training._kernel").source_digest()


def use_device(device: str, memory_mb: int) -> None:
    """Choose `cpu` or `gpu` for this process. Call it before JAX is imported."""
    os.environ["JAX_PLATFORMS"] = {"cpu": "cpu", "gpu": "cuda"}[device]
    _device["memory_mb"] = memory_mb


def settle(schedule: Schedule) -> Schedule:
    """Replace the automatic kernel, batch width and memory by those that will be used here."""
    on_gpu = os.environ.get("JAX_PLATFORMS", "").split(",")[0] not in ("", "cpu")
    kernel = schedule.kernel
    if kernel == "auto":
        kernel = "fused" if instruction_set() and not on_gpu else "jax"
    elif kernel == "fused" and (on_gpu or not instruction_set()):
        cause = "runs on a CPU only" if on_gpu else "is not built, for want of a C++ compiler"
        raise InputError(f"training.kernel: the fused kernel {cause}; use auto or jax")
    return replace(
        schedule,
        kernel=kernel,
        batch_width=schedule.batch_width or (_GPU_WIDTH if on_gpu else _CPU_WIDTH),
        memory_mb=schedule.memory_mb or (_device["memory_mb"] if on_gpu else 0),
    )


def identity(schedule: Schedule) -> dict[str, Any]:
    """The settled schedule as a batch's settings; `schedule_of` reads it back."""
    schedule = settle(schedule)
    return asdict(schedule) | {"kernel_source": schedule.kernel == "fused" and kernel_source()}


def schedule_of(settings: Mapping[str, Any]) -> Schedule:
    return Schedule(**{key: value for key, value in settings.items() if key != "kernel_source"})
