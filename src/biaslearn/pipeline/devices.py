"""Gives each job a GPU of its own."""

import contextlib
import fcntl
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from biaslearn.errors import InputError


def _visible_gpus() -> list[str]:
    if listed := os.environ.get("CUDA_VISIBLE_DEVICES"):
        return listed.split(",")
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    with contextlib.suppress(OSError, subprocess.CalledProcessError):
        if found := subprocess.run(
            query, capture_output=True, text=True, check=True
        ).stdout.split():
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
    while True:
        for gpu in gpus:
            name = f"biaslearn-{os.getuid()}-gpu-{gpu.replace('/', '-')}.lock"
            with Path(tempfile.gettempdir(), name).open("a") as stream:
                try:
                    fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    continue
                os.environ["CUDA_VISIBLE_DEVICES"] = gpu
                yield
                return
        time.sleep(1)
