"""Gives each job a GPU of its own."""

import contextlib
import itertools
import os
import subprocess
import tempfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from filelock import FileLock, Timeout

from biaslearn.errors import InputError

_DETERMINISTIC = "--xla_gpu_deterministic_ops=true"


def _visible_gpus() -> list[str]:
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        # As CUDA reads it: an empty or negative entry ends the list.
        entries = map(str.strip, listed.split(","))
        if found := list(itertools.takewhile(lambda gpu: gpu[:1].isalnum(), entries)):
            return found
        raise InputError(f"device: is gpu, but CUDA_VISIBLE_DEVICES={listed!r} gives none")
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    with contextlib.suppress(OSError, subprocess.CalledProcessError):
        if found := subprocess.check_output(query, text=True).split():
            return found
    raise InputError("device: is gpu, but this machine shows no NVIDIA GPU")


@contextlib.contextmanager
def claim_device(device: str) -> Iterator[None]:
    """Wait for a GPU that no other job holds, and hide the rest. Enter before JAX is imported."""
    if device == "cpu":
        yield
        return
    gpus = _visible_gpus()
    if find_spec("jax_plugins") is None:
        raise InputError(
            'device: is gpu, but JAX has no CUDA build here; pip install "jax[cuda12]"'
        )
    # Slurm gives each of its jobs other GPUs, and under cgroups numbers them all from 0.
    owner = f"{os.getuid()}-{os.environ.get('SLURM_JOB_ID', 'local')}"
    for gpu in itertools.cycle(gpus):
        name = f"biaslearn-{owner}-gpu-{gpu.replace('/', '-')}.lock"
        try:
            held = FileLock(Path(tempfile.gettempdir(), name)).acquire(timeout=0.2)
        except Timeout:
            continue
        with held:
            os.environ["CUDA_VISIBLE_DEVICES"] = gpu
            os.environ["XLA_FLAGS"] = f"{_DETERMINISTIC} {os.environ.get('XLA_FLAGS', '')}".strip()
            yield
            return
