"""Sets up JAX for a process that is one of several: one busy thread, and compiled code on disk."""

import os
import sys
from pathlib import Path
from typing import Any

_ONE_THREAD = {
    # XLA sizes its pool from this, and otherwise from the cores that it may use.
    "PJRT_NPROC": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "JAX_CPU_ENABLE_ASYNC_DISPATCH": "false",
}


def use_one_thread() -> None:
    """Call before NumPy and JAX are imported. It also makes rounding independent of the cores."""
    os.environ.update(_ONE_THREAD)


def use_compilation_cache() -> None:
    """Call before JAX is imported. The cache is the user's own, never part of a study's folder,
    since it holds machine code. JAX_COMPILATION_CACHE_DIR moves it."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(home / "biaslearn" / "xla"))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")


def usage() -> dict[str, Any]:
    """Which kernel this process has trained with, and its CPU seconds of compiling so far."""
    trainer = sys.modules.get("biaslearn.training.trainer")
    return dict(trainer.USAGE) if trainer else {"kernel": "", "compile_seconds": 0.0}
