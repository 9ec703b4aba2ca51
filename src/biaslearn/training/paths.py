"""Which kernel will train, resolved without importing JAX so that it can be part of a plan."""

import os
from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any, Literal

from biaslearn.errors import InputError
from biaslearn.training.runs import Schedule

# What `kernel: auto` means in this process and in those that it starts: fused or jax.
KERNEL_VARIABLE = "BIASLEARN_KERNEL"
# Holds the kernel to avx2 or portable, so that unlike processors round alike.
INSTRUCTIONS_VARIABLE = "BIASLEARN_INSTRUCTIONS"
_EXTENSION = "biaslearn.training._kernel"
# Wider batches fall out of a CPU's cache; a GPU wants every run of a batch at once.
_CPU_WIDTH, _GPU_WIDTH = 8, 256
_device = {"memory_mb": 0}


@cache
def _import_extension() -> ModuleType | ImportError:
    try:
        module = import_module(_EXTENSION)
    except ImportError as error:
        return error
    return module if hasattr(module, "train") else ImportError("it was built from older source")


def _is_built() -> bool:
    found = _import_extension()
    return not (isinstance(found, ModuleNotFoundError) and found.name == _EXTENSION)


def extension() -> ModuleType:
    """The fused kernel's module, or an InputError that says why it cannot be used."""
    found = _import_extension()
    if isinstance(found, ModuleType):
        return found
    cause = f"cannot be loaded ({found})" if _is_built() else "is not built"
    raise InputError(
        f"the fused kernel {cause}; install biaslearn again here with a C++ compiler, or train in "
        f"pure JAX, with training.kernel: jax or {KERNEL_VARIABLE}=jax"
    )


def instruction_set() -> str | None:
    """The instruction set that the fused kernel uses here, or None if it cannot be used."""
    found = _import_extension()
    if not isinstance(found, ModuleType):
        return None
    asked, available = os.environ.get(INSTRUCTIONS_VARIABLE), found.instruction_sets()
    return asked if asked in available else available[0]


def use_device(device: str, memory_mb: int) -> None:
    """Choose `cpu` or `gpu` for this process. Call it before JAX is imported."""
    os.environ["JAX_PLATFORMS"] = {"cpu": "cpu", "gpu": "cuda"}[device]
    _device["memory_mb"] = memory_mb


def on_gpu() -> bool:
    return os.environ.get("JAX_PLATFORMS", "").split(",")[0] not in ("", "cpu")


def automatic_kernel() -> Literal["fused", "jax"]:
    """What `kernel: auto` means here. A run asks once, and gives its jobs the answer.

    A kernel that is built but does not load still counts, so that using it is an error: the other
    path rounds differently, and would make every stored result stale.
    """
    asked = os.environ.get(KERNEL_VARIABLE, "")
    if asked not in ("", "fused", "jax"):
        raise InputError(f"{KERNEL_VARIABLE}: is {asked!r}, and must be fused or jax")
    if asked:
        return "fused" if asked == "fused" else "jax"
    return "fused" if _is_built() and not on_gpu() else "jax"


def resolve(schedule: Schedule) -> Schedule:
    """Replace the automatic kernel, batch width and memory by those that will be used here."""
    kernel = automatic_kernel() if schedule.kernel == "auto" else schedule.kernel
    if kernel == "fused":
        if on_gpu():
            raise InputError(
                "training.kernel: the fused kernel runs on a CPU only; use auto or jax"
            )
        available = extension().instruction_sets()
        if (asked := os.environ.get(INSTRUCTIONS_VARIABLE)) and asked not in available:
            raise InputError(
                f"{INSTRUCTIONS_VARIABLE}: is {asked!r}; this processor has "
                f"{', '.join(available)}. All jobs of a run use one instruction set, so set this "
                "variable to one that every machine has"
            )
    return replace(
        schedule,
        kernel=kernel,
        batch_width=schedule.batch_width or (_GPU_WIDTH if on_gpu() else _CPU_WIDTH),
        memory_mb=schedule.memory_mb or (_device["memory_mb"] if on_gpu() else 0),
    )


def identity(schedule: Schedule) -> dict[str, Any]:
    """The resolved schedule as a batch's settings; `schedule_of` reads it back."""
    settings = asdict(resolve(schedule))
    if schedule.optimiser == "adam":
        # Stored studies are matched by their settings, and the first release had Adam alone.
        del settings["optimiser"], settings["momentum"]
    is_fused = settings["kernel"] == "fused"
    return settings | {"kernel_source": is_fused and extension().source_digest()}


def schedule_of(settings: Mapping[str, Any]) -> Schedule:
    return Schedule(**{key: value for key, value in settings.items() if key != "kernel_source"})
