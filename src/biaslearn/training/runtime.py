"""Sets up JAX for a process that is one of several: one busy thread, and compiled code on disk.

It imports neither NumPy nor JAX, since it must act before they load.
"""

import contextlib
import json
import os
import sys
import time
import zlib
from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

MAX_CACHE_BYTES = 500 * 2**20
_CACHE_ENTRY = f"*-{'[0-9a-f]' * 64}-cache"
_ONE_THREAD = {
    # XLA sizes its pool from this, and otherwise from the cores that it may use.
    "PJRT_NPROC": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "JAX_CPU_ENABLE_ASYNC_DISPATCH": "false",
}


def use_one_thread() -> None:
    """Call before NumPy and JAX are imported. It also makes rounding independent of the cores."""
    os.environ.update(_ONE_THREAD)


def use_compilation_cache() -> None:
    """Call before JAX is imported. The cache is the user's own, never part of a study's folder,
    since it holds machine code. JAX_COMPILATION_CACHE_DIR moves it, and lifts its bound."""
    ours = user_cache_path("biaslearn") / "xla"
    folder = Path(os.environ.get("JAX_COMPILATION_CACHE_DIR") or ours)
    # Where it cannot be written, each process compiles for itself.
    with contextlib.suppress(OSError):
        if folder == ours:
            folder.mkdir(parents=True, exist_ok=True)
            os.environ.setdefault("JAX_COMPILATION_CACHE_MAX_SIZE", str(MAX_CACHE_BYTES))
        if os.access(folder, os.W_OK):
            os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder)
            _remove_damaged(folder, is_bounded=folder == ours)
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")


def _entries(folder: Path) -> dict[Path, os.stat_result]:
    found = {}
    for path in folder.glob(_CACHE_ENTRY):
        with contextlib.suppress(FileNotFoundError):  # Another job may be tidying too.
            found[path] = path.stat()
    return found


def _remove_damaged(folder: Path, is_bounded: bool) -> None:
    """JAX warns of a cut entry at every use, and never writes it again. Each is checked once."""
    marker, now = folder / ".biaslearn-checked", time.time()
    since = marker.stat().st_mtime if marker.exists() else 0
    for path, status in _entries(folder).items():
        # JAX adds nothing to a bounded cache while an entry lacks the file with its time of use.
        lacks_time = is_bounded and not Path(f"{str(path).removesuffix('cache')}atime").exists()
        # File times can lag the clock by a tick.
        if lacks_time or (status.st_ctime >= since - 1 and not _is_whole(path.read_bytes())):
            path.unlink(missing_ok=True)
    marker.touch()
    os.utime(marker, (now, now))


def _is_whole(entry: bytes) -> bool:
    """JAX compresses with Zstandard where it can import that, and otherwise with zlib."""
    for name in ("compression.zstd", "zstandard") if entry.startswith(b"\x28\xb5") else ():
        with contextlib.suppress(ImportError):
            return _succeeds(import_module(name).decompress, entry)
    return _succeeds(zlib.decompress, entry)


def _succeeds(decompress: Any, entry: bytes) -> bool:
    with contextlib.suppress(Exception):  # Each library has an error class of its own.
        return bool(decompress(entry))
    return False


def use_device(device: str, memory_mb: int) -> None:
    from biaslearn.training import paths

    paths.use_device(device, memory_mb)


def job_environment() -> dict[str, str]:
    """Jobs use the kernel and the instruction set of the plan, or say why they cannot."""
    from biaslearn.training import paths

    return {
        paths.KERNEL_VARIABLE: paths.automatic_kernel(),
        paths.INSTRUCTIONS_VARIABLE: paths.instruction_set() or "",
    }


def warnings(settings: Iterable[Mapping[str, Any]]) -> list[str]:
    from biaslearn.training import paths

    if paths.instruction_set() or not any("kernel_source" in json.dumps(one) for one in settings):
        return []
    return [
        "the fused kernel is not built, so training uses pure JAX, which is slower on a CPU; "
        "to build it, install biaslearn again where there is a C++ compiler"
    ]


def usage() -> dict[str, Any]:
    """Which kernel this process has trained with, and its CPU seconds of compiling so far."""
    trainer = sys.modules.get("biaslearn.training.trainer")
    return dict(trainer.USAGE) if trainer else {"kernel": "", "compile_seconds": 0.0}
